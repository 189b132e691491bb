//! What legal gang form takes, by the target's table.

use abreast_ir::{BranchHint, Function, InstData, InstKind, Op, Region, Scalar, Value};
use abreast_target::{Target, Timing};
use rustc_hash::FxHashMap;

use crate::SCALAR;

/// The work on the usual path through a function, and the cycles until its result is ready.
pub fn time(function: &Function, target: &Target) -> Timing {
    let mut total = Timing { work: 0.0, latency: 0 };
    function.body.into_iter().for_each(|body| follow(function, target, body, &mut FxHashMap::default(), &mut total));
    total
}

fn follow(
    function: &Function,
    target: &Target,
    region: Region,
    ready_at: &mut FxHashMap<Value, u32>,
    total: &mut Timing,
) {
    for data in function[region].insts.iter().map(|&inst| &function[inst]) {
        let usual = match data.kind {
            InstKind::If(BranchHint::Rare) => &data.regions[1..],
            InstKind::If(BranchHint::Likely) => &data.regions[..1],
            _ => &data.regions[..],
        };
        usual.iter().for_each(|&inner| follow(function, target, inner, ready_at, total));
        let Timing { work, latency } = instruction(function, target, data);
        let end = data.args.iter().filter_map(|arg| ready_at.get(arg)).copied().max().unwrap_or(0) + latency;
        ready_at.extend(data.results.iter().map(|&result| (result, end)));
        *total = Timing { work: total.work + work, latency: total.latency.max(end) };
    }
}

fn instruction(function: &Function, target: &Target, data: &InstData) -> Timing {
    let timings = target.timings();
    let types = || data.args.iter().chain(&data.results).map(|&value| function.ty(value));
    let lanes = types().map(|ty| ty.lanes).max().unwrap_or(1);
    let data_bits =
        types().filter(|ty| ty.is_vector() && ty.scalar != Scalar::Bool).map(|ty| ty.lanes * ty.scalar.bits()).max();
    let mask_bits = if target.has_mask_registers() { 1 } else { 32 * lanes };
    let registers = data_bits.unwrap_or(mask_bits).div_ceil(8 * target.register_bytes()) as f32;
    let simple = |work| Timing { work, latency: 1 };
    let by_lane = |work: Option<f32>| Timing {
        work: work.unwrap_or(timings.branch) * lanes as f32,
        latency: timings.load.latency + lanes,
    };
    let each = match data.kind {
        InstKind::Deref(_) | InstKind::Reinterpret | InstKind::Block | InstKind::Op(Op::PtrAdd, _) => {
            return Timing { work: 0.0, latency: 0 };
        }
        ref kind if kind.is_terminator() => return Timing { work: 0.0, latency: 0 },
        InstKind::Gather { .. } => return by_lane(timings.gather_lane),
        InstKind::Scatter { .. } => return by_lane(timings.scatter_lane),
        InstKind::Op(Op::Insert | Op::Extract, _) => return simple(1.0),
        InstKind::Load(_) if lanes == 1 => return Timing { work: SCALAR, ..timings.load },
        InstKind::Store(_) if lanes == 1 => return simple(1.0),
        // Most of this is the arithmetic of addresses, half of which the accesses take in.
        _ if lanes == 1 => return simple(SCALAR / 2.0),
        InstKind::Load(_) if data.args.len() == 2 => Timing { work: timings.masked_access[0], ..timings.load },
        InstKind::Store(_) if data.args.len() == 3 => simple(timings.masked_access[1]),
        InstKind::Load(_) => timings.load,
        InstKind::Op(Op::FDiv, _) => timings.divide,
        InstKind::Op(Op::Sqrt, _) => timings.square_root,
        InstKind::Op(op, _) if op.row().may_trap && function.is_constant(data.args[1]) => {
            Timing { work: 4.0 * timings.multiply.work, latency: 2 * timings.multiply.latency }
        }
        InstKind::Op(op, _) if op.row().may_trap => return by_lane(Some(timings.divide.work)),
        InstKind::Op(Op::Mul | Op::SMulHigh | Op::UMulHigh, _) => timings.multiply,
        InstKind::Op(Op::Select | Op::FNeg | Op::FAbs | Op::CopySign | Op::Bitcast, _)
        | InstKind::Permute(_)
        | InstKind::Splat => simple(1.0),
        _ if data.results.iter().any(|&result| function.ty(result).scalar.is_float()) => timings.float,
        _ => simple(1.0),
    };
    Timing { work: each.work * registers, ..each }
}
