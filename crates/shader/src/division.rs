//! Keeps integer division from trapping. The divisor alone decides, so a uniform one stays so.
//!
//! ```text
//! udiv %a, %b    =>    udiv %a, umax(%b, 1)
//! ```

use abreast_ir::{InstKind, Module, Op};

use crate::edit::rewrite_all;

pub fn run(module: &mut Module) -> bool {
    rewrite_all(module, |builder, inst| {
        let data = &builder.function[inst];
        let (&InstKind::Op(op, _), &[dividend, divisor]) = (&data.kind, &data.args[..]) else { return None };
        if !op.row().may_trap || builder.function.as_int(divisor).is_some_and(|it| it > 0) {
            return None;
        }
        let safe = if matches!(op, Op::UDiv | Op::URem) {
            builder.op_int(Op::UMax, divisor, 1)
        } else {
            let (next, one) = (builder.op_int(Op::Add, divisor, 1), builder.int(builder.ty(divisor), 1));
            let may_trap = builder.op_int(Op::ULt, next, 2);
            builder.select(may_trap, one, divisor)
        };
        let mut result = builder.op(op, &[dividend, safe]);
        if op == Op::SDiv {
            let (is_minus_one, zero) = (builder.op_int(Op::Eq, divisor, -1), builder.int(builder.ty(divisor), 0));
            let negated = builder.op(Op::Sub, &[zero, dividend]);
            result = builder.select(is_minus_one, negated, result);
        }
        Some([result][..].into())
    })
}
