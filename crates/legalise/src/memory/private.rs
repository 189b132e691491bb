//! Accesses under a mask to a variable that no other thread knows, such as a workgroup's shared memory. All lanes load, and a
//! store writes back what the idle lanes had. The variable gets a margin on both sides, for idle lanes that are beyond it.

use abreast_analysis::Objects;
use abreast_ir::{Function, InstKind, MemType, Op, Scalar, Step, Type, Value, Values, rewrite};

use super::access::{LaneAccess, Spread};
use super::group::{Group, Member};
use crate::emit::{Context, Emitter};

/// The most that the lanes of such an access may span.
const MARGIN_BYTES: u64 = 512;

pub fn note_private_variables(context: &mut Context, function: &Function) {
    let Context { options, target, .. } = context;
    if options.optimise && !options.exact_accesses && !target.has_mask_registers() {
        let is_plain = |&local: &Value| matches!(function.as_deref(local), Some((deref, _)) if matches!(&deref.step, Step::Local(it) if it.debug.is_none()));
        let (objects, insts) = (Objects::of(function), function.all_insts());
        let locals = insts.iter().flat_map(|&inst| function[inst].results.first()).copied().filter(is_plain);
        context.frame.private = locals.filter(|&local| !objects.escapes(local)).collect();
    }
}

/// Where each lane's element is from the first lane's, if that is known and an access can go without its mask.
pub fn places(context: &Context, function: &Function, access: &LaneAccess) -> Option<Vec<i64>> {
    let is_masked = access.ty.is_vector() && !function.is_constant(access.mask);
    (is_masked && context.frame.private.contains(&function.root(access.base))).then_some(())?;
    let by_stride = |stride: i64| (0..access.ty.lanes).map(|lane| stride.saturating_mul(lane.into())).collect();
    let places: Vec<i64> = match access.spread {
        Spread::Contiguous(_) => by_stride(context.layout.bytes(access.ty.scalar) as i64),
        Spread::Stride(stride) => by_stride(stride),
        Spread::Offsets(offsets, scale) => {
            let (scalar, lanes) = (function.ty(offsets).scalar, function.as_lanes(offsets)?);
            lanes.into_iter().map(|bits| scalar.signed(bits).saturating_mul(scale.into())).collect()
        }
    };
    (places.iter().max()?.abs_diff(*places.iter().min()?) <= MARGIN_BYTES / 2).then_some(places)
}

/// The same access by all lanes. If none is on, its own address may be anything.
fn for_all_lanes(emit: &mut Emitter, access: &LaneAccess, places: &[i64]) -> LaneAccess {
    let variable = emit.function.root(access.base);
    emit.context.frame.with_margins.insert(variable);
    let (is_any_on, start) = (emit.op(Op::Any, &[access.mask]), access.start(emit));
    let harmless = emit.add_bytes(variable, places[0].wrapping_neg());
    let base = emit.select(is_any_on, start, harmless);
    LaneAccess { base, offset: 0, mask: emit.int(access.ty.with_scalar(Scalar::Bool), 1), ..*access }
}

pub fn access_contiguous(emit: &mut Emitter, access: &LaneAccess) -> Option<Values> {
    let places =
        places(emit.context, emit.function, access).filter(|_| matches!(access.spread, Spread::Contiguous(_)))?;
    let whole = for_all_lanes(emit, access, &places);
    let old = LaneAccess { stored: None, ..whole }.load(emit);
    let Some(value) = access.stored else { return Some(Values::from_elem(emit.or_zero(access.mask, old), 1)) };
    LaneAccess { stored: Some(emit.select(access.mask, value, old)), ..whole }.emit(emit);
    Some(Values::new())
}

/// The group with all lanes on. `load` gives the members of a group that loads.
pub fn unmask(emit: &mut Emitter, group: &Group, load: impl Fn(&mut Emitter, &Group) -> Vec<Value>) -> Option<Group> {
    let (places, bytes) = (places(emit.context, emit.function, &group.first)?, i64::from(group.element_bytes));
    let of_member =
        |it: &Member| places.iter().map(|place| place.saturating_add(bytes * i64::from(it.index))).collect::<Vec<_>>();
    let mut all: Vec<i64> = group.members.iter().flat_map(of_member).collect();
    all.sort_unstable();
    // An idle lane must not undo what an active one stores.
    let are_apart = all.windows(2).all(|pair| pair[1].abs_diff(pair[0]) >= bytes as u64);
    (all[all.len() - 1].abs_diff(all[0]) < MARGIN_BYTES - 8 && (are_apart || group.first.stored.is_none()))
        .then_some(())?;

    let first = for_all_lanes(emit, &group.first, &places);
    let members = group.members.iter().map(|&member| Member { stored: None, ..member }).collect();
    let mut whole = Group { first: LaneAccess { stored: None, ..first }, members, ..*group };
    if first.stored.is_some() {
        let old = load(emit, &whole);
        for ((member, new), old) in whole.members.iter_mut().zip(group.stored()).zip(old) {
            let old = emit.retype(old, first.ty.scalar);
            member.stored = Some(emit.select(group.first.mask, new, old));
        }
        whole.first.stored = whole.members[0].stored;
    }
    Some(whole)
}

pub fn add_margins(context: &Context, function: &mut Function, variables: &rustc_hash::FxHashSet<Value>) {
    rewrite(function, |out, inst| {
        let InstKind::Deref(deref) = &out.function[inst].kind else { return None };
        let Step::Local(local) = deref.step.clone() else { return None };
        variables.contains(&out.function.result(inst)).then_some(())?;
        let margin = MARGIN_BYTES.max(local.align.into());
        let ty = MemType::array(MemType::value(Type::I8), deref.ty.size(context.layout) + 2 * margin, 1);
        let whole = out.local_with(ty, local);
        Some(Values::from_elem(out.add_bytes(whole, margin as i64), 1))
    });
}
