//! Makes atomics cheaper. Lanes that update one address are combined first, and shared memory needs no lock, because
//! one thread runs the whole workgroup.
//!
//! ```text
//! %old = atomic add %p, %x    =>    %first = atomic add once %p, reduce_add(%x); %old = %first + sum of lower lanes' %x
//! ```

use abreast_analysis::lanes_are_apart;
use abreast_ir::{AtomicOp, Builder, Function, InstKind, MemType, Mode, Module, Op, Scalar, Value, rewrite};
use abreast_passes::Shapes;

/// With `is_one_thread`, no memory needs a lock.
pub fn run(function: &mut Function, module: &Module, is_one_thread: bool) -> bool {
    if !function.all_insts().into_iter().any(|inst| matches!(function[inst].kind, InstKind::Atomic { .. })) {
        return false;
    }
    let (shapes, width) = (Shapes::in_module(function, module), module.layout().width);
    rewrite(function, |builder, inst| {
        let InstKind::Atomic { op, .. } = builder.function[inst].kind else { return None };
        let args = builder.function[inst].args.clone();
        let (address, is_uniform) = (args[0], shapes.is_uniform(args[0]));
        let is_own = is_one_thread || builder.deref_of(address).mode == Mode::Shared;
        let old = match (op, combiner(op, builder.ty(args[1]).scalar)) {
            (_, Some(combiner)) if is_uniform => combined(builder, op, combiner, [address, args[1]], width, is_own),
            (AtomicOp::Load, _) if is_own => builder.load(address),
            (AtomicOp::Load, _) if is_uniform => builder.atomic(op, false, address, &args[1..]),
            _ if !is_own => return None,
            (AtomicOp::Store, _) => {
                builder.store(address, args[1]);
                args[1]
            }
            _ if lanes_are_apart(builder.function, &shapes, module.layout(), address) => {
                update(builder, op, address, &args[1..])
            }
            _ => lane_by_lane(builder, op, address, &args[1..]),
        };
        Some([old][..].into())
    })
}

/// The row that joins two operands of an atomic, the row that joins all, and the operand that changes nothing.
fn combiner(op: AtomicOp, scalar: Scalar) -> Option<(Op, Op, u64)> {
    Some(match op {
        AtomicOp::Add | AtomicOp::Sub => (Op::Add, Op::ReduceAdd, 0),
        AtomicOp::And => (Op::And, Op::ReduceAnd, scalar.all_ones()),
        AtomicOp::Or => (Op::Or, Op::ReduceOr, 0),
        AtomicOp::Xor => (Op::Xor, Op::ReduceXor, 0),
        AtomicOp::SMin => (Op::SMin, Op::ReduceSMin, scalar.sign_bit() - 1),
        AtomicOp::SMax => (Op::SMax, Op::ReduceSMax, scalar.sign_bit()),
        AtomicOp::UMin => (Op::UMin, Op::ReduceUMin, scalar.all_ones()),
        AtomicOp::UMax => (Op::UMax, Op::ReduceUMax, 0),
        _ => return None,
    })
}

fn combined(
    builder: &mut Builder,
    op: AtomicOp,
    (pair, all, identity): (Op, Op, u64),
    [address, value]: [Value; 2],
    width: u32,
    is_own: bool,
) -> Value {
    let identity = builder.int(builder.ty(value), identity as i64);
    let active = builder.op(Op::Active, &[]);
    let mut scanned = builder.select(active, value, identity);
    let total = builder.op(all, &[scanned]);
    let first =
        if is_own { update(builder, op, address, &[total]) } else { builder.atomic(op, false, address, &[total]) };
    let lane = builder.op(Op::LaneIndex, &[]);
    let from_below = |builder: &mut Builder, value, distance: i64| {
        let (source, is_lowest) = (builder.op_int(Op::Sub, lane, distance), builder.op_int(Op::SLt, lane, distance));
        let moved = builder.op(Op::Shuffle, &[value, source]);
        builder.select(is_lowest, identity, moved)
    };
    scanned = from_below(builder, scanned, 1);
    for step in 0..width.ilog2() {
        let lower = from_below(builder, scanned, 1 << step);
        scanned = builder.op(pair, &[scanned, lower]);
    }
    apply(builder, op, first, &[scanned])
}

fn lane_by_lane(builder: &mut Builder, op: AtomicOp, address: Value, operands: &[Value]) -> Value {
    let result = builder.local(MemType::value(builder.ty(operands[0])).per_lane());
    let mut turn = builder.open_lanes();
    builder.open_turn(&mut turn, None);
    let old = update(builder, op, address, operands);
    builder.store(result, old);
    builder.close_lanes(turn);
    builder.load(result)
}

/// A plain load and store. Gives the old value.
fn update(builder: &mut Builder, op: AtomicOp, address: Value, operands: &[Value]) -> Value {
    let old = builder.load(address);
    let new = apply(builder, op, old, operands);
    builder.store(address, new);
    old
}

fn apply(builder: &mut Builder, op: AtomicOp, old: Value, operands: &[Value]) -> Value {
    let row = match op {
        AtomicOp::Exchange => return operands[0],
        AtomicOp::CompareExchange => {
            let int = Scalar::int_of_bits(builder.ty(old).scalar.bits()).expect("an atomic is a number");
            let bits = [old, operands[0]].map(|value| builder.convert(Op::Bitcast, value, int));
            let is_expected = builder.op(Op::Eq, &bits);
            return builder.select(is_expected, operands[1], old);
        }
        AtomicOp::Sub => Op::Sub,
        AtomicOp::FAdd => Op::FAdd,
        AtomicOp::FSub => Op::FSub,
        // A NaN on either side gives the other.
        AtomicOp::FMin | AtomicOp::FMax => {
            let is_nan = builder.op(Op::FNe, &[operands[0]; 2]);
            let new = builder.op(if op == AtomicOp::FMin { Op::FMin } else { Op::FMax }, &[old, operands[0]]);
            return builder.select(is_nan, old, new);
        }
        _ => combiner(op, builder.ty(old).scalar).expect("the other atomics combine").0,
    };
    builder.op(row, &[old, operands[0]])
}
