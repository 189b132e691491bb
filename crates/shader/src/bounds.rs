//! Drops the bounds checks that the size of the workgroup makes needless, as most of those of shared memory are.
//!
//! ```text
//! %x = load @local_id[0]; %i = add %x, 2; %ok = ult %i, 18    =>    true, if the workgroup is 16 wide
//! ```

use abreast_ir::shader::SystemValue;
use abreast_ir::{Function, Inst, InstKind, Module, Op, Type, Value, rewrite};
use rustc_hash::FxHashMap;

use crate::surgery::system_value;

/// The least and the greatest that an `i32` can be. Neither is negative.
type Range = (i64, i64);

pub fn run(function: &mut Function, module: &Module, size: [u32; 3]) -> bool {
    let mut ranges = Ranges { known: FxHashMap::default(), module, size };
    rewrite(function, |builder, inst| {
        let (function, data) = (&*builder.function, &builder.function[inst]);
        if let (InstKind::Op(op @ (Op::ULt | Op::SLt | Op::ULe | Op::SLe), _), &[a, b]) = (&data.kind, &data.args[..]) {
            let ((_, most), (least, _)) = (ranges.get(function, a)?, ranges.get(function, b)?);
            let holds = most < least || (most == least && matches!(op, Op::ULe | Op::SLe));
            return holds.then(|| [builder.bool(true)][..].into());
        }
        if let [result] = data.results[..]
            && function.ty(result) == Type::I32
            && let Some(range @ (0.., ..=0x7fff_ffff)) = ranges.of_result(function, inst)
        {
            ranges.known.insert(result, range);
        }
        None
    })
}

struct Ranges<'a> {
    known: FxHashMap<Value, Range>,
    module: &'a Module,
    size: [u32; 3],
}

impl Ranges<'_> {
    fn get(&self, function: &Function, value: Value) -> Option<Range> {
        self.signed(function, value).filter(|&(least, _)| least >= 0)
    }

    /// A constant may be negative.
    fn signed(&self, function: &Function, value: Value) -> Option<Range> {
        let constant = function.as_int(value).filter(|_| function.ty(value) == Type::I32);
        constant.map(|it| (it, it)).or_else(|| self.known.get(&value).copied())
    }

    fn of_result(&self, function: &Function, inst: Inst) -> Option<Range> {
        let (op, a, b) = match (&function[inst].kind, &function[inst].args[..]) {
            (InstKind::Load(_), &[address]) => return self.of_system_value(function, address),
            (&InstKind::Op(op, _), &[a, b]) => (op, a, b),
            _ => return None,
        };
        let (left, right) = (self.get(function, a), self.get(function, b));
        let both = || left.zip(right);
        match op {
            Op::Add => self.signed(function, a).zip(self.signed(function, b)).map(|(a, b)| (a.0 + b.0, a.1 + b.1)),
            Op::Sub => both().map(|(a, b)| (a.0 - b.1, a.1 - b.0)),
            Op::Mul => both().map(|(a, b)| (a.0 * b.0, a.1 * b.1)),
            Op::Shl => both().filter(|(_, by)| by.1 < 32).map(|(a, by)| (a.0 << by.0, a.1 << by.1)),
            Op::LShr => right.filter(|by| by.1 < 32).map(|by| (0, left.map_or(u32::MAX.into(), |a| a.1) >> by.0)),
            Op::UDiv => both().map(|(a, by)| (0, a.1 / by.0.max(1))),
            Op::URem => right.map(|by| (0, (by.1 - 1).max(0))),
            Op::And | Op::UMin => left.into_iter().chain(right).map(|(_, most)| (0, most)).min(),
            Op::Or | Op::Xor => both().map(|(a, b)| (0, ((a.1.max(b.1) + 1) as u64).next_power_of_two() as i64 - 1)),
            _ => None,
        }
    }

    fn of_system_value(&self, function: &Function, address: Value) -> Option<Range> {
        let count = match (system_value(function, self.module, address)?, function.as_deref(address)?.1) {
            (SystemValue::LocalId, &[_, axis]) => *self.size.get(usize::try_from(function.as_int(axis)?).ok()?)?,
            (SystemValue::LocalIndex, _) => self.size.iter().product(),
            _ => return None,
        };
        Some((0, i64::from(count) - 1))
    }
}
