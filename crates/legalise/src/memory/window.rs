//! Gathers whose elements lie close together: one plain load of the window around them, and a look-up in registers.
//!
//! Either the offsets have a small range, as in `table[x & 15]`, or they rise slowly from lane to lane, as in `row[x / 3]`,
//! which a test confirms. The window must lie within one page: an active lane then vouches for all of it.

use abreast_ir::{BranchHint, Choice, Function, InstKind, Op, Scalar, Value};

use super::access::Spread;
use super::group::{Group, Member};
use super::masked::PAGE_BYTES;
use super::strided::join_members;
use super::{records, tables};
use crate::emit::Emitter;
use crate::lanes::shuffle::{Plan, SCALAR_LANE_COST};

const MOST_BYTES: u32 = 128;
/// The instructions that test the offsets, and that test the page.
const TEST_COSTS: [u32; 2] = [4, 2];
const DEPTH: u32 = 12;

/// What the members load, if this way is the cheapest.
pub fn load(emit: &mut Emitter, group: &Group) -> Option<Vec<Value>> {
    let (first, element) = (group.first, group.element_bytes);
    let (Spread::Offsets(offsets, scale), None) = (first.spread, first.stored) else { return None };
    let is_table = tables::variable_bytes(emit, first.base).is_some();
    let is_plain = scale.is_multiple_of(element) && emit.ty(offsets).scalar == Scalar::I32 && first.ty.lanes >= 4;
    (is_plain && !is_table && !emit.function.is_constant(offsets) && !first.is_absolute(emit.function)).then_some(())?;

    let (range, pitch) = (emit.range(offsets), scale / element);
    let fitting = |span: i128| {
        let entries = u32::try_from(span * i128::from(pitch) + 1).ok()?.checked_next_power_of_two()?;
        Some(entries.max(16 / element)).filter(|&it| it <= MOST_BYTES / element)
    };
    let known = fitting(range.most - range.least);
    let likely = likely_span(emit.function, offsets, DEPTH).filter(|_| known.is_none());
    // Each register has a window of its own.
    let lanes = first.ty.lanes.min(emit.register_bytes() / element.min(4));
    let entries = known.or_else(|| fitting((likely?.saturating_mul(lanes - 1).div_ceil(first.ty.lanes - 1)).into()))?;
    let lanes = if known.is_some() { first.ty.lanes } else { lanes };
    let plan = Plan::choose(emit, first.ty.with_lanes(entries), lanes)?;
    let tests = TEST_COSTS[1] + if known.is_some() { 0 } else { TEST_COSTS[0] };
    let members = group.members.len() as u32;
    (plan.cost * members + tests < (SCALAR_LANE_COST - 1 + members.min(2)) * lanes).then_some(())?;
    let window = Window { entries, plan, least: known.map(|_| range.least as i64) };
    let part = |start| {
        let part = Group { first: first.slice(emit, start, lanes), members: group.members.clone(), ..*group };
        look_up(emit, &part, window)
    };
    let parts: Vec<Vec<Value>> = (0..first.ty.lanes).step_by(lanes as usize).map(part).collect();
    Some(join_members(emit, &parts, first.ty.lanes))
}

#[derive(Clone, Copy)]
struct Window {
    entries: u32,
    plan: Plan,
    /// The least offset, unless it is the first lane's.
    least: Option<i64>,
}

fn look_up(emit: &mut Emitter, group: &Group, Window { entries, plan, least: known }: Window) -> Vec<Value> {
    let (first, element) = (group.first, group.element_bytes);
    let (offsets, scale) = first.offsets(emit);
    let (pitch, least) = (
        scale / element,
        match known {
            Some(least) => emit.int(Scalar::I32, least),
            None => emit.lane(offsets, 0),
        },
    );
    let spread = emit.splat(least, first.ty.lanes);
    let positions = emit.op(Op::Sub, &[offsets, spread]);
    let bytes = emit.resize(least, Scalar::I64, true);
    let (base, bytes) = (first.start(emit), emit.op_int(Op::Mul, bytes, scale.into()));
    let (start, span) = (emit.op(Op::PtrAdd, &[base, bytes]), (entries + group.extent() - 1) * element);
    let address = emit.convert(Op::PtrToInt, start, Scalar::I32);
    let in_page = emit.op_int(Op::And, address, PAGE_BYTES - 1);
    let mut holds = emit.op_int(Op::ULe, in_page, PAGE_BYTES - i64::from(span));
    let is_near = known.is_none().then(|| {
        let are_near = emit.op_int(Op::ULt, positions, entries.div_ceil(pitch).into());
        emit.op(Op::All, &[are_near])
    });
    for test in is_near.into_iter().chain((!emit.is_all_on(first.mask)).then(|| emit.op(Op::Any, &[first.mask]))) {
        holds = emit.op(Op::And, &[holds, test]);
    }
    emit.context.frame.widest_overrun = emit.context.frame.widest_overrun.max(span.into());

    emit.open_if(holds, BranchHint::Likely, &vec![first.ty; group.members.len()]);
    group.remark(emit, Choice::Lookup, Choice::Lookup);
    let positions = emit.op_int(Op::Mul, positions, pitch.into());
    let look_up = |member: &Member| {
        let window = emit.load_at(start, (member.index * element).into(), first.ty.with_lanes(entries));
        plan.look_up(emit, window, positions)
    };
    let values: Vec<Value> = group.members.iter().map(look_up).collect();
    emit.yield_values(&values);
    emit.open_else();
    let values = records::access(emit, group);
    emit.yield_values(&values);
    emit.close().to_vec()
}

/// How far the last lane of a value that rises with the lanes is above the first, unless something wraps. A factor that is not
/// a constant is taken to be below 2.
fn likely_span(function: &Function, value: Value, depth: u32) -> Option<u32> {
    let (ty, of) = (function.ty(value), |operand| likely_span(function, operand, depth.checked_sub(1)?));
    if let Some(lanes) = function.as_lanes(value) {
        let rises = ty.scalar.is_int() && lanes.is_sorted_by_key(|&bits| ty.scalar.signed(bits));
        let span = if rises { lanes[lanes.len() - 1].wrapping_sub(lanes[0]) } else { u64::MAX };
        return if function.as_bits(value).is_some() { Some(0) } else { u32::try_from(span).ok() };
    }
    let data = &function[function.def_inst(value)?];
    let InstKind::Op(op, _) = data.kind else { return (data.kind == InstKind::Splat).then_some(0) };
    let spans: Vec<Option<u32>> = data.args.iter().map(|&arg| of(arg)).collect();
    let constant = data.args.get(1).and_then(|&it| function.as_int(it)).and_then(|it| u32::try_from(it).ok());
    match (op, &spans[..]) {
        // The offsets of idle lanes may have been cleared.
        (Op::Select, &[_, span, Some(0)]) if function.as_bits(data.args[2]) == Some(0) => span,
        _ if op.row().reads_other_lanes() => None,
        _ if spans.iter().all(|&it| it == Some(0)) => Some(0),
        (Op::Add | Op::FAdd, &[a, b]) => a?.checked_add(b?),
        (Op::Sub | Op::FSub, &[a, Some(0)]) => a,
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::FMin | Op::FMax, &[a, b]) => Some(a?.max(b?)),
        (Op::Mul, &[a, _]) => a?.checked_mul(constant?),
        (Op::Shl, &[a, _]) => a?.checked_mul(1u32.checked_shl(constant?)?),
        (Op::AShr | Op::LShr, &[a, Some(0)]) => Some(a?.div_ceil(1u32.checked_shl(constant.unwrap_or(0))?)),
        (Op::SDiv | Op::UDiv, &[a, Some(0)]) => Some(a?.div_ceil(constant.unwrap_or(1).max(1))),
        (Op::FMul | Op::FDiv, &[Some(span), Some(0)]) | (Op::FMul, &[Some(0), Some(span)]) => {
            Some(span.max(2 * ty.lanes - 1))
        }
        (Op::MulAdd, &[Some(span), Some(0), Some(0)] | &[Some(0), Some(span), Some(0)]) => {
            Some(span.max(2 * ty.lanes - 1))
        }
        (
            Op::SExt | Op::ZExt | Op::Trunc | Op::SToF | Op::UToF | Op::FToS | Op::FToU | Op::Floor | Op::FTrunc,
            &[a],
        ) => a,
        _ => None,
    }
}
