//! Drops what masks make needless: an `unmasked` where all lanes are on, and the mask of a store to a local that the
//! idle lanes will never read, because they were idle when it was declared or have left its scope.
//!
//! ```text
//! if %c { %a = local lanes [8 x f32]; store (element %a, %k), %v }    =>    ... store.all_lanes ...
//! ```

use abreast_ir::{Function, InstKind, Op, Region, Replacements, Type, Value};
use cranelift_entity::SecondaryMap;

use abreast_analysis::{IdleLanes, Objects, Shapes};

/// Turns `unmasked` into a block, and `active` into true, where all lanes are on.
pub fn drop_known_masks(function: &mut Function, shapes: &Shapes) -> bool {
    let all_on = !function.signature.takes_mask;
    function.body.is_some_and(|body| drop_in(function, shapes, body, all_on, &mut Replacements::default()))
}

fn drop_in(
    function: &mut Function,
    shapes: &Shapes,
    region: Region,
    mut all_on: bool,
    known: &mut Replacements,
) -> bool {
    let mut changed = false;
    for inst in function[region].insts.clone() {
        known.apply(function, inst);
        let all_on_inside = shapes.all_on_inside(function, inst, all_on);
        if all_on && function[inst].kind == InstKind::Unmasked {
            (function[inst].kind, changed) = (InstKind::Block, true);
        } else if all_on && matches!(function[inst].kind, InstKind::Op(Op::Active, _)) {
            known.insert(function.result(inst), function.constant(Type::BOOL, 1));
            changed = true;
        }
        for inner in function[inst].regions.clone() {
            changed |= drop_in(function, shapes, inner, all_on_inside, known);
        }
        all_on &= !shapes.loses_lanes(inst);
    }
    changed
}

pub fn unmask_private_stores(function: &mut Function, shapes: &Shapes, idle: &IdleLanes) -> bool {
    let Some(body) = function.body else { return false };
    let objects = Objects::of(function);
    Unmasker { function, shapes, idle, objects, declared_at: SecondaryMap::new() }.region(body, 0)
}

struct Unmasker<'a> {
    function: &'a mut Function,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    objects: Objects,
    /// For each local, how many constructs around it have lanes waiting or turn lanes on.
    declared_at: SecondaryMap<Value, Option<u32>>,
}

impl Unmasker<'_> {
    fn region(&mut self, region: Region, level: u32) -> bool {
        let mut changed = false;
        for inst in self.function[region].insts.clone() {
            let data = &self.function[inst];
            match data.kind {
                InstKind::Deref(_) if self.function.is_local(data.results[0]) => {
                    self.declared_at[data.results[0]] = Some(level);
                }
                InstKind::Store(mut access) if self.may_write_idle_lanes(data.args[0], level) => {
                    changed |= !std::mem::replace(&mut access.all_lanes, true);
                    self.function[inst].kind = InstKind::Store(access);
                }
                ref kind => {
                    let parts =
                        self.shapes.is_divergent(inst) || matches!(kind, InstKind::Unmasked | InstKind::Foreach(_));
                    for inner in data.regions.clone() {
                        changed |= self.region(inner, level + u32::from(parts));
                    }
                }
            }
        }
        changed
    }

    fn may_write_idle_lanes(&self, address: Value, level: u32) -> bool {
        let local = self.function.root(address);
        self.declared_at[local] == Some(level)
            && self.shapes.is_uniform(address)
            && self.function.as_deref(address).is_some_and(|(deref, _)| deref.ty.is_per_lane())
            && !self.idle.reads_local(local, self.objects.escapes(local))
    }
}
