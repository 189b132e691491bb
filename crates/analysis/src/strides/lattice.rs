//! The remainders of the lanes' offsets, in gang form.

use abreast_ir::{Flags, Function, InstKind, Op, Scalar, Value};

/// How many definitions back to look.
const DEPTH: u32 = 6;

/// Offsets of the form `period * k + remainders[lane]`, in the active lanes.
pub struct Lattice {
    /// 0 for a constant.
    pub period: u64,
    pub remainders: Vec<i64>,
}

impl Lattice {
    /// The byte offsets of a gather or a scatter.
    pub fn of(function: &Function, offsets: Value, scale: u32) -> Lattice {
        let lanes = function.ty(offsets).lanes as usize;
        Lattice::find(function, offsets, lanes, DEPTH).times(scale.into())
    }

    /// What the distance between any two lanes is a multiple of.
    pub fn spacing(&self) -> u64 {
        self.remainders.iter().fold(self.period, |spacing, it| gcd(spacing, it.abs_diff(self.remainders[0])))
    }

    fn find(function: &Function, value: Value, lanes: usize, depth: u32) -> Lattice {
        let unknown = Lattice { period: 1, remainders: vec![0; lanes] };
        if let Some(bits) = function.as_lanes(value) {
            let signed = bits.iter().map(|&bits| function.ty(value).scalar.signed(bits));
            return Lattice { period: 0, remainders: signed.cycle().take(lanes).collect() };
        }
        let Some(inst) = function.def_inst(value).filter(|_| depth > 0) else { return unknown };
        let args = &function[inst].args;
        let arg = |index: usize| Lattice::find(function, args[index], lanes, depth - 1);
        let constant = args.get(1).and_then(|&second| function.as_int(second));
        let lattice = match (&function[inst].kind, constant) {
            (InstKind::Splat, _) => return arg(0),
            (InstKind::Op(Op::SExt, _), _) if function.ty(args[0]).scalar == Scalar::I32 => return arg(0),
            (InstKind::Op(Op::Mul, _), Some(factor)) => arg(0).times(factor),
            (InstKind::Op(Op::Shl, _), Some(by @ 0..32)) => arg(0).times(1 << by),
            (InstKind::Op(Op::Add, _), _) => {
                let (a, b) = (arg(0), arg(1));
                let remainders = a.remainders.iter().zip(b.remainders).map(|(a, b)| a.wrapping_add(b)).collect();
                Lattice { period: gcd(a.period, b.period), remainders }
            }
            _ => return unknown,
        };
        let is_exact = |flags: Flags| flags.has(Flags::EXACT_IF_ACTIVE) || flags.has(Flags::NO_SIGNED_WRAP);
        match function[inst].kind {
            InstKind::Op(_, flags) if is_exact(flags) || function.ty(value).scalar == Scalar::I64 => lattice,
            // Of a period, only its power of two outlasts wrapping.
            _ => Lattice {
                period: 1 << lattice.period.trailing_zeros().min(function.ty(value).scalar.bits()),
                ..lattice
            },
        }
    }

    fn times(self, factor: i64) -> Lattice {
        let remainders = self.remainders.iter().map(|it| it.wrapping_mul(factor)).collect();
        Lattice { period: self.period.checked_mul(factor.unsigned_abs()).unwrap_or(1), remainders }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
