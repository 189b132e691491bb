//! Checks: the operation that stands for each while the passes run, and the code that it becomes just before widening.
//!
//! The checks of a run of straight code move up together, so that the accesses after them can still be combined. They
//! share one branch, whose condition is a quick filter in 32 bits, and only behind it is each made exactly.

use std::mem;

use abreast_analysis::{Shapes, range};
use abreast_ir::{BranchHint, Builder, Function, Inst, InstKind, Op, Region, Scalar, Type, Value};
use abreast_runtime::checked::Cause;
use cranelift_entity::EntitySet;

use crate::arithmetic::{divide, op, op_int, wide};
use crate::host::Host;

/// How many instructions a check may move up.
const REACH: usize = 600;

/// All are `i64`.
#[derive(Clone, Copy)]
pub enum Check {
    /// `bytes` at `offset` must lie within `limit`, which is 0 for a write to what is read-only. The rest is for the message.
    Access { offset: Value, bytes: Value, limit: Value, size: Value, unit: Value, tag: Value },
    /// An unsigned one has the dividend 0. `least` is that of the type.
    Division { dividend: Value, divisor: Value, least: Value },
}

impl Check {
    pub fn division(out: &mut Builder, dividend: Value, divisor: Value) -> Check {
        let scalar = out.ty(divisor).scalar;
        let least = out.int(Type::I64, scalar.signed(scalar.sign_bit()));
        Check::Division { dividend: wide(out, dividend), divisor: wide(out, divisor), least }
    }

    pub fn of(function: &Function, inst: Inst) -> Option<Check> {
        match (&function[inst].kind, &function[inst].args[..]) {
            (InstKind::Op(Op::GuardDivision, _), &[dividend, divisor, least]) => {
                Some(Check::Division { dividend, divisor, least })
            }
            (InstKind::Op(Op::GuardAccess, _), &[offset, bytes, limit, size, unit, tag]) => {
                Some(Check::Access { offset, bytes, limit, size, unit, tag })
            }
            _ => None,
        }
    }
}

/// Builds the operation, unless the check holds whatever the program does.
pub fn mark(out: &mut Builder, check: Check) {
    let of = |value| range(out.function, value);
    match check {
        Check::Access { offset, bytes, limit, size, unit, tag } => {
            let fits =
                |limit| of(offset).is_natural() && of(bytes).is_natural() && of(offset).most + of(bytes).most <= limit;
            if !out.function.as_int(limit).is_some_and(|it| fits(it.into())) {
                out.effect(Op::GuardAccess, &[offset, bytes, limit, size, unit, tag]);
            }
        }
        Check::Division { divisor, .. } if of(divisor).least > 0 || of(divisor).most < -1 => {}
        Check::Division { dividend, divisor, least } => out.effect(Op::GuardDivision, &[dividend, divisor, least]),
    }
}

pub fn group(function: &mut Function, region: Region) {
    let (insts, mut done) = (mem::take(&mut function[region].insts), EntitySet::new());
    for (position, &inst) in insts.iter().enumerate() {
        if done.contains(inst) {
            continue;
        } else if Check::of(function, inst).is_none() {
            function[region].insts.push(inst);
            function[inst].regions.clone().into_iter().for_each(|inner| group(function, inner));
            continue;
        }
        let rest: Vec<Inst> = insts[position..].iter().copied().take(REACH).filter(|&it| !done.contains(it)).collect();
        let (operands, checks) = gather(function, &rest);
        done.extend(operands.iter().chain(&checks).copied());
        function[region].insts.extend(operands.into_iter().chain(checks));
    }
}

pub fn lower(function: &mut Function, region: Region, shapes: &Shapes, host: &mut Host) {
    let mut insts = mem::take(&mut function[region].insts).into_iter().peekable();
    while let Some(inst) = insts.next() {
        if Check::of(function, inst).is_none() {
            function[region].insts.push(inst);
            function[inst].regions.clone().into_iter().for_each(|inner| lower(function, inner, shapes, host));
            continue;
        }
        let more = std::iter::from_fn(|| insts.next_if(|&it| Check::of(function, it).is_some()));
        let checks: Vec<Inst> = [inst].into_iter().chain(more).collect();
        let mut out = Builder::at_end(function, region);
        out.span = out.function[inst].span;
        let mut is_suspect = out.bool(false);
        for check in checks.iter().filter_map(|&it| Check::of(out.function, it)).collect::<Vec<_>>() {
            let own = filter(&mut out, shapes, check).unwrap_or_else(|| fails(&mut out, check));
            is_suspect = op(&mut out, Op::Or, &[is_suspect, own]);
        }
        out.open_if(is_suspect, BranchHint::Rare, &[]);
        checks.into_iter().for_each(|check| report(&mut out, check, host));
        out.close();
    }
}

/// The checks that can be made before some instructions, with those among the instructions that they need.
fn gather(function: &Function, insts: &[Inst]) -> (Vec<Inst>, Vec<Inst>) {
    let (mut late, mut movable, mut checks) = (EntitySet::new(), Vec::new(), Vec::new());
    for &inst in insts {
        let data = &function[inst];
        let is_ready = data.args.iter().all(|&it| !late.contains(it));
        if Check::of(function, inst).is_some() {
            checks.extend(is_ready.then_some(inst));
        } else if !data.regions.is_empty() || data.kind.has_effect() && !data.kind.is_store() {
            break;
        } else if is_ready && data.kind.is_pure() && !matches!(data.kind, InstKind::Op(op, _) if op.row().may_trap) {
            movable.push(inst);
        } else {
            late.extend(data.results.iter().copied());
        }
    }
    let (mut needed, mut operands) = (EntitySet::new(), Vec::new());
    needed.extend(checks.iter().flat_map(|&it| &function[it].args).copied());
    for inst in movable.into_iter().rev() {
        if needed.contains(function.result(inst)) {
            needed.extend(function[inst].args.iter().copied());
            operands.push(inst);
        }
    }
    operands.reverse();
    (operands, checks)
}

/// True in the lanes that fail.
fn fails(out: &mut Builder, check: Check) -> Value {
    match check {
        Check::Access { offset, bytes, limit, .. } => {
            let past = op_int(out, Op::Add, limit, 1);
            let starts = op(out, Op::USubSat, &[past, bytes]);
            op(out, Op::ULe, &[starts, offset])
        }
        Check::Division { dividend, divisor, least } => {
            let least = out.function.as_int(least).expect("it is a constant");
            let scalar = Scalar::int_of_bits(least.trailing_zeros() + 1).expect("it is that of a type");
            let [dividend, divisor] = [dividend, divisor].map(|it| out.convert(Op::Trunc, it, scalar));
            let overflows = [op_int(out, Op::Eq, dividend, least), op_int(out, Op::Eq, divisor, -1)];
            let reasons = [op(out, Op::And, &overflows), op_int(out, Op::Eq, divisor, 0)];
            op(out, Op::Or, &reasons)
        }
    }
}

/// True at least in the lanes that fail, for an offset that is a uniform one plus a multiple of an index of 32 bits.
fn filter(out: &mut Builder, shapes: &Shapes, check: Check) -> Option<Value> {
    let Check::Access { offset, bytes, limit, .. } = check else { return None };
    let (function, mut terms, mut uniform, mut varying) = (&*out.function, vec![offset], Vec::new(), Vec::new());
    while let Some(term) = terms.pop() {
        match function.as_op(term) {
            _ if shapes.is_uniform(term) => uniform.push(term),
            Some((Op::Add, args)) if terms.len() + uniform.len() < 16 => terms.extend(args),
            _ => varying.push(term),
        }
    }
    let (&[term], true) = (&varying[..], shapes.is_uniform(bytes) && shapes.is_uniform(limit)) else { return None };
    let (extended, stride) = match function.as_op(term)? {
        (Op::Mul, &[extended, stride]) => (extended, function.as_int(stride).filter(|it| (1..1 << 30).contains(it))?),
        _ => (term, 1),
    };
    let (extension @ (Op::SExt | Op::ZExt), &[index]) = function.as_op(extended)? else { return None };
    (function.ty(index) == Type::I32 && function.is_constant(bytes)).then_some(())?;

    let zero = out.int(Type::I64, 0);
    let rest = uniform.into_iter().fold(zero, |sum, it| op(out, Op::Add, &[sum, it]));
    let (before, last) = (divide(out, rest, stride), op(out, Op::Sub, &[limit, bytes]));
    let (first, room) = (op(out, Op::Sub, &[zero, before]), op(out, Op::Sub, &[last, rest]));
    let first = op_int(out, Op::SMax, first, if extension == Op::SExt { i64::from(i32::MIN) + 1 } else { 0 });
    let last = divide(out, room, stride);
    let [first, last] = [(first, 1 << 31), (last, i32::MAX.into())].map(|(it, most)| op_int(out, Op::SMin, it, most));
    let end = op_int(out, Op::Add, last, 1);
    let end = op(out, Op::SMax, &[end, first]);
    let count = op(out, Op::Sub, &[end, first]);
    let [first, count] = [first, count].map(|it| out.convert(Op::Trunc, it, Scalar::I32));
    let position = out.op(Op::Sub, &[index, first]);
    Some(out.op(Op::ULe, &[count, position]))
}

fn report(out: &mut Builder, inst: Inst, host: &mut Host) {
    let check = Check::of(out.function, inst).expect("it is a mark");
    out.span = out.function[inst].span;
    let fails = fails(out, check);
    match check {
        Check::Access { offset, bytes, size, unit, tag, .. } => {
            host.fail_if(out, fails, Cause::Access, &[offset, bytes, size, unit, tag]);
        }
        Check::Division { divisor, .. } => host.fail_if(out, fails, Cause::Division, &[divisor]),
    }
}
