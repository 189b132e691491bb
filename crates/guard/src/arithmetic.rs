//! Integer operations that fold as they are built, so that what is known at once leaves no check behind.

use abreast_ir::{Builder, Op, Scalar, Type, Value};

/// The result, if it takes no instruction.
pub fn folded(out: &mut Builder, op: Op, args: &[Value]) -> Option<Value> {
    let known: Vec<Option<u64>> = args.iter().map(|&it| out.function.as_bits(it)).collect();
    if let Some(bits) = known.iter().copied().collect::<Option<Vec<_>>>() {
        let types: Vec<Type> = args.iter().map(|&it| out.ty(it)).collect();
        let (ty, scalars) = (op.row().result_type(&types)?, types.iter().map(|it| it.scalar).collect::<Vec<_>>());
        return op.fold(&scalars, &bits, ty.scalar).map(|bits| out.function.constant(ty, bits));
    }
    let is_bool = out.ty(args[0]) == Type::BOOL;
    match (op, &known[..]) {
        (Op::Add | Op::Sub | Op::Or | Op::AShr, [_, Some(0)]) | (Op::Mul | Op::SDiv, [_, Some(1)]) => Some(args[0]),
        (Op::Add | Op::Or, [Some(0), _]) | (Op::Mul, [Some(1), _]) => Some(args[1]),
        (Op::Mul | Op::And, [Some(0), _]) => Some(args[0]),
        (Op::Mul | Op::And, [_, Some(0)]) => Some(args[1]),
        (Op::And, [_, Some(1)]) if is_bool => Some(args[0]),
        (Op::And, [Some(1), _]) if is_bool => Some(args[1]),
        (Op::And | Op::Or | Op::SMin | Op::SMax, _) if args[0] == args[1] => Some(args[0]),
        (Op::Select, [Some(condition), ..]) => Some(args[if *condition == 0 { 2 } else { 1 }]),
        _ => None,
    }
}

pub fn op(out: &mut Builder, op: Op, args: &[Value]) -> Value {
    folded(out, op, args).unwrap_or_else(|| out.op(op, args))
}

pub fn op_int(out: &mut Builder, operation: Op, value: Value, constant: i64) -> Value {
    let constant = out.int(out.ty(value), constant);
    op(out, operation, &[value, constant])
}

/// A signed integer in 64 bits.
pub fn wide(out: &mut Builder, value: Value) -> Value {
    match out.function.as_int(value) {
        Some(number) => out.int(Type::I64, number),
        None => out.convert(Op::SExt, value, Scalar::I64),
    }
}

/// Rounded down, by a positive constant.
pub fn divide(out: &mut Builder, value: Value, by: i64) -> Value {
    if by.count_ones() == 1 {
        return op_int(out, Op::AShr, value, by.ilog2().into());
    }
    let sign = op_int(out, Op::AShr, value, 63);
    let bias = op_int(out, Op::And, sign, by - 1);
    let biased = op(out, Op::Sub, &[value, bias]);
    op_int(out, Op::SDiv, biased, by)
}
