//! Drops the bounds checks that the size of the workgroup makes needless, as most of those of shared memory are.
//!
//! ```text
//! %x = load @local_id[0]; %i = add %x, 2; %ok = ult %i, 18    =>    true, if the workgroup is 16 wide
//! ```

use abreast_analysis::{Range, Ranges};
use abreast_ir::shader::SystemValue;
use abreast_ir::{Function, InstKind, Module, Op, Value, rewrite};

use crate::variables::system_value;

pub fn run(function: &mut Function, module: &Module, size: [u32; 3]) -> bool {
    let mut ranges = Ranges::default();
    rewrite(function, |builder, inst| {
        let (function, data) = (&*builder.function, &builder.function[inst]);
        match (&data.kind, &data.args[..], &data.results[..]) {
            (InstKind::Op(op @ (Op::ULt | Op::SLt | Op::ULe | Op::SLe), _), &[a, b], _) => {
                let (a, b) = (ranges.of(function, a), ranges.of(function, b));
                let holds = a.most < b.least || (a.most == b.least && matches!(op, Op::ULe | Op::SLe));
                return (holds && a.is_natural()).then(|| [builder.bool(true)][..].into());
            }
            (InstKind::Load(_), &[address], &[id]) => {
                ranges
                    .declare(id, Range { least: 0, most: i128::from(id_count(function, module, address, size)?) - 1 });
            }
            // Asked in order, no question has far to go.
            (InstKind::Op(..), _, &[result]) => _ = ranges.of(function, result),
            _ => {}
        }
        None
    })
}

/// How many values an invocation's place in its workgroup takes.
fn id_count(function: &Function, module: &Module, address: Value, size: [u32; 3]) -> Option<u32> {
    match (system_value(function, module, address)?, function.as_deref(address)?.1) {
        (SystemValue::LocalId, &[_, axis]) => size.get(usize::try_from(function.as_int(axis)?).ok()?).copied(),
        (SystemValue::LocalIndex, _) => Some(size.iter().product()),
        _ => None,
    }
}
