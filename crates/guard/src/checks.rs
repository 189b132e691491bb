//! Checks: their marks, and the code for those that no test before a loop could take away.
//!
//! The checks of a run of straight code move up to one branch, so that the accesses after it can still be combined. Its
//! condition is a quick filter in 32 bits, and only behind it is each check made exactly.

use std::mem;

use abreast_analysis::{Shapes, range};
use abreast_ir::{BranchHint, Builder, Function, Inst, InstKind, Op, Region, Scalar, Type, Value};
use abreast_runtime::checked::Cause;
use cranelift_entity::EntitySet;

use crate::arithmetic::{divide, op, op_int};
use crate::host::Host;

/// No pass sees a mark, so it can be an intrinsic that does not exist.
const MARK: &str = "check";
/// How many instructions a check may move up.
const REACH: usize = 600;

#[derive(Clone, Copy)]
pub enum Check {
    /// `bytes` at `offset` must lie within `limit`, which is 0 for a write to what is read-only. The rest is for the message.
    Access { offset: Value, bytes: Value, limit: Value, size: Value, unit: Value, tag: Value },
    /// An unsigned one has the dividend 0.
    Division { dividend: Value, divisor: Value },
}

impl Check {
    pub fn of(function: &Function, inst: Inst) -> Option<Check> {
        match (&function[inst].kind, &function[inst].args[..]) {
            (InstKind::Intrinsic { name, .. }, _) if &**name != MARK => None,
            (InstKind::Intrinsic { .. }, &[dividend, divisor]) => Some(Check::Division { dividend, divisor }),
            (InstKind::Intrinsic { .. }, &[offset, bytes, limit, size, unit, tag]) => {
                Some(Check::Access { offset, bytes, limit, size, unit, tag })
            }
            _ => None,
        }
    }
}

/// Leaves a mark, unless the check holds whatever the program does.
pub fn mark(out: &mut Builder, check: Check) {
    let of = |value| range(out.function, value);
    let (holds, args) = match check {
        Check::Access { offset, bytes, limit, size, unit, tag } => {
            let fits =
                |limit| of(offset).is_natural() && of(bytes).is_natural() && of(offset).most + of(bytes).most <= limit;
            (out.function.as_int(limit).is_some_and(|it| fits(it.into())), vec![offset, bytes, limit, size, unit, tag])
        }
        Check::Division { dividend, divisor } => {
            (of(divisor).least > 0 || of(divisor).most < -1, vec![dividend, divisor])
        }
    };
    if !holds {
        out.inst(InstKind::Intrinsic { name: MARK.into(), pure: false }, &args, &[]);
    }
}

pub fn lower(function: &mut Function, host: &mut Host) {
    let shapes = Shapes::in_module(function, host.module);
    lower_region(function, function.body.expect("a copy has a body"), &shapes, host);
}

fn lower_region(function: &mut Function, region: Region, shapes: &Shapes, host: &mut Host) {
    let (insts, mut done) = (mem::take(&mut function[region].insts), EntitySet::new());
    for (position, &inst) in insts.iter().enumerate() {
        if done.contains(inst) {
            continue;
        } else if Check::of(function, inst).is_none() {
            function[region].insts.push(inst);
            function[inst].regions.clone().into_iter().for_each(|inner| lower_region(function, inner, shapes, host));
            continue;
        }
        let rest: Vec<Inst> = insts[position..].iter().copied().take(REACH).filter(|&it| !done.contains(it)).collect();
        let (operands, checks) = gather(function, &rest);
        done.extend(operands.iter().chain(&checks).copied());
        function[region].insts.extend(operands);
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
        Check::Division { dividend, divisor } => {
            let least = out.ty(dividend).scalar.sign_bit() as i64;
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
        Check::Division { divisor, .. } => {
            let divisor = out.convert(Op::SExt, divisor, Scalar::I64);
            host.fail_if(out, fails, Cause::Division, &[divisor]);
        }
    }
}
