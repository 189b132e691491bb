//! Linear values whose first lane is a multiple of the lanes' span, as the index of a `foreach` from 0 is. The lanes
//! then differ only in low bits that the first has clear, so shifts, masks and divisions act on the two parts apart.

use abreast_ir::{Flags, Function, Inst, InstKind, Op, Region, Value, ValueDef};
use rustc_hash::FxHashMap;

use super::{Shape, Shapes};
use crate::{Joins, range};

/// How many definitions back to look.
const DEPTH: u32 = 16;
const ALL_BITS: u32 = 64;

/// An operation on such an `index` and on a uniform `other`.
#[derive(Clone, Copy)]
pub struct Split {
    pub index: Value,
    pub index_stride: i64,
    pub other: Value,
    /// The bits in which the lanes of one gang differ.
    pub low_bits: i64,
    /// The result's, if it is linear; 0 for uniform.
    pub stride: Option<i64>,
}

/// The operations that can be taken apart to some gain.
pub fn splits(function: &Function, shapes: &Shapes, width: u32) -> FxHashMap<Inst, Split> {
    let mut finder = Finder { function, shapes, width, joins: None, splits: FxHashMap::default() };
    function.body.into_iter().for_each(|body| finder.region(body, width));
    finder.splits
}

/// Whether a value is made from the lane's number and constants alone.
pub fn is_of_lane(function: &Function, value: Value) -> bool {
    fn is(function: &Function, value: Value, budget: &mut u32) -> bool {
        *budget = budget.saturating_sub(1);
        match function.as_op(value) {
            Some((Op::LaneIndex, _)) => true,
            Some((op, args)) if op.row().is_pure() && !op.row().reads_other_lanes() && *budget > 0 => {
                args.iter().all(|&arg| is(function, arg, budget))
            }
            _ => function.as_bits(value).is_some(),
        }
    }
    is(function, value, &mut (4 * DEPTH))
}

struct Finder<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    width: u32,
    joins: Option<Joins>,
    splits: FxHashMap<Inst, Split>,
}

impl Finder<'_> {
    fn region(&mut self, region: Region, lanes: u32) {
        for &inst in &self.function[region].insts {
            let split = self.split(inst, lanes);
            self.splits.extend(split.map(|split| (inst, split)));
            let lanes = self.lanes_of(inst).unwrap_or(lanes);
            self.function[inst].regions.iter().for_each(|&inner| self.region(inner, lanes));
        }
    }

    fn lanes_of(&self, foreach: Inst) -> Option<u32> {
        let InstKind::Foreach(gangs) = self.function[foreach].kind else { return None };
        Some(self.width * gangs.interleaved)
    }

    fn split(&mut self, inst: Inst, lanes: u32) -> Option<Split> {
        use Op::{AShr, And, LShr, Or, SDiv, SRem, UDiv, URem, Xor};
        let function = self.function;
        let (&InstKind::Op(op @ (LShr | AShr | And | Or | Xor | SDiv | UDiv | SRem | URem), _), &[a, b]) =
            (&function[inst].kind, &function[inst].args[..])
        else {
            return None;
        };
        let (index, other) = if op.row().commutes && self.shapes.is_uniform(a) { (b, a) } else { (a, b) };
        let Shape::Linear { stride: index_stride @ 1..=0xffff, .. } = self.shapes.get(index) else { return None };
        let span = |lanes: u32| (index_stride as u64 * u64::from(lanes - 1) + 1).next_power_of_two() as i64;
        let (scalar, low_bits, span) = (function.ty(index).scalar, span(self.width) - 1, span(lanes));
        (self.shapes.is_uniform(other) && span.ilog2() < scalar.bits() - 1).then_some(())?;
        self.joins.get_or_insert_with(|| Joins::of(function));
        let is_aligned = |value| self.zeros(value, &mut Vec::new(), &mut (8 * DEPTH)) >= span.ilog2();
        is_aligned(index).then_some(())?;

        let constant = match function.as_int(other) {
            None if matches!(op, And | Or | Xor) && is_aligned(other) => 0,
            constant => constant?,
        };
        let is_exact = match op {
            LShr | AShr => (0..scalar.bits().into()).contains(&constant),
            // Gangs that run at once must agree on the bits that it turns over.
            Xor => constant & (span - 1) & !low_bits == 0,
            And | Or => true,
            _ => {
                let divides = constant > 0 && (constant % span == 0 || span % constant == 0);
                divides && (matches!(op, UDiv | URem) || self.is_natural(index, &mut Vec::new(), &mut (8 * DEPTH)))
            }
        };
        is_exact.then_some(())?;
        let in_lane = |lane: i64| match (op, lane * index_stride) {
            (LShr | AShr, offset) => offset >> constant,
            (And, offset) => offset & constant,
            (Or, offset) => offset & !constant,
            (Xor, offset) => offset ^ (constant & low_bits),
            (SDiv | UDiv, offset) => offset / constant,
            (_, offset) => offset % constant,
        };
        let stride = Some(in_lane(1)).filter(|stride| (0..lanes.into()).all(|lane| in_lane(lane) == stride * lane));
        let split = Split { index, index_stride, other, low_bits, stride };
        (stride.is_some() || !is_of_lane(function, index)).then_some(split)
    }

    /// What may become a value that is the parameter or the result of a construct. `None` for any other.
    fn sources(&self, value: Value) -> Option<Vec<Value>> {
        Some(self.joins.as_ref()?.sources(self.function, value).to_vec()).filter(|it| !it.is_empty())
    }

    fn foreach_of(&self, index: Value) -> Option<Inst> {
        let &ValueDef::Param(region) = self.function.def(index) else { return None };
        self.joins.as_ref()?.owner(region).filter(|&owner| self.lanes_of(owner).is_some())
    }

    /// How many low bits of a uniform value, or of a linear one's first lane, are clear. The `open` joins are being
    /// asked about already, and so by induction set no limit.
    fn zeros(&self, value: Value, open: &mut Vec<Value>, budget: &mut u32) -> u32 {
        let function = self.function;
        if let Some(bits) = function.as_bits(value) {
            return bits.trailing_zeros();
        } else if open.contains(&value) {
            return ALL_BITS;
        } else if *budget == 0 || self.shapes.get(value) == Shape::Varying {
            return 0;
        }
        *budget -= 1;
        if let Some(foreach) = self.foreach_of(value) {
            return self
                .zeros(function[foreach].args[0], open, budget)
                .min(self.lanes_of(foreach).unwrap_or(1).ilog2());
        } else if let Some(sources) = self.sources(value) {
            open.push(value);
            let least = sources.into_iter().map(|source| self.zeros(source, open, budget)).min();
            open.pop();
            return least.unwrap_or(0);
        }
        let Some((op, args)) = function.as_op(value) else { return 0 };
        let constant = args.get(1).and_then(|&second| function.as_bits(second));
        // Induction holds only through operations that lose no zeros.
        let open = if matches!(op, Op::LShr | Op::AShr) { &mut Vec::new() } else { open };
        let mut of = |at: usize| self.zeros(args[at], open, budget);
        match (op, constant) {
            (Op::LaneIndex, _) => ALL_BITS,
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => of(0).min(of(1)),
            (Op::URem | Op::SRem, _) => of(0).min(of(1)),
            (Op::Select, _) => of(1).min(of(2)),
            (Op::And, _) => of(0).max(of(1)),
            (Op::Mul, _) => (of(0) + of(1)).min(ALL_BITS),
            (Op::Shl, by) => (of(0) + by.map_or(0, |by| by.min(ALL_BITS.into()) as u32)).min(ALL_BITS),
            (Op::LShr | Op::AShr, Some(by @ 0..64)) => of(0).saturating_sub(by as u32),
            (Op::SExt | Op::ZExt | Op::Trunc, _) | (Op::Extract, Some(0)) => of(0),
            _ => 0,
        }
    }

    /// Whether a value is not negative in any active lane.
    fn is_natural(&self, value: Value, open: &mut Vec<Value>, budget: &mut u32) -> bool {
        let function = self.function;
        if open.contains(&value) || range(function, value).is_natural() {
            return true;
        } else if *budget == 0 {
            return false;
        }
        *budget -= 1;
        let mut all = |values: &[Value]| {
            open.push(value);
            let all = values.iter().all(|&it| self.is_natural(it, open, budget));
            open.pop();
            all
        };
        match (self.foreach_of(value), self.sources(value), function.def_inst(value).map(|inst| &function[inst])) {
            (Some(foreach), ..) => all(&function[foreach].args[..1]),
            (_, Some(sources), _) => all(&sources),
            (.., Some(data)) => {
                matches!(data.kind, InstKind::Op(Op::Add | Op::Mul, flags) if flags.has(Flags::NO_SIGNED_WRAP))
                    && all(&data.args)
            }
            _ => false,
        }
    }
}
