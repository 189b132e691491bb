//! Removes an `unmasked` that was only written to save blends in a loop. Widening makes none there anyway, and without
//! it the variables can be promoted and the gangs interleaved.
//!
//! ```text
//! loop { if %done { exit }; unmasked { store %z, (fmul (load %z), %c) } }    =>    loop { ..; block { .. } }
//! ```

use abreast_ir::{Function, Inst, InstKind, Region, Type, Value};
use cranelift_entity::SecondaryMap;

use abreast_analysis::{IdleLanes, Joins, Shapes};

/// `idle_lanes` analyses the function as it would be afterwards.
pub fn run(function: &mut Function, shapes: &Shapes, idle_lanes: impl Fn(&Function) -> IdleLanes) -> bool {
    let insts = function.all_insts();
    if !insts.iter().any(|&inst| function[inst].kind == InstKind::Unmasked) {
        return false;
    }
    let uses = Uses::of(function, &insts);
    let joins = Joins::of(function);
    let (mut needless, mut stored) = (Vec::new(), Vec::new());
    for &inst in &insts {
        if function[inst].kind == InstKind::Unmasked
            && function[inst].results.is_empty()
            && let Some(locals) = stored_locals(function, function[inst].regions[0])
            && locals.iter().all(|&local| uses.is_dead_in_idle_lanes(function, shapes, &joins, inst, local))
        {
            needless.push(inst);
            stored.extend(locals);
        }
    }
    if needless.is_empty() {
        return false;
    }
    needless.iter().for_each(|&inst| function[inst].kind = InstKind::Block);
    let idle = idle_lanes(function);
    let is_seen = stored.iter().any(|&local| idle.reads_local(local, false));
    if is_seen {
        needless.iter().for_each(|&inst| function[inst].kind = InstKind::Unmasked);
    }
    !is_seen
}

/// The lane variables that a region stores to, if it is straight arithmetic on variables.
fn stored_locals(function: &Function, region: Region) -> Option<Vec<Value>> {
    let mut locals = Vec::new();
    for data in function[region].insts.iter().map(|&inst| &function[inst]) {
        let local = data.args.first().copied().filter(|&it| function.is_local(it));
        match data.kind {
            InstKind::Op(op, _) if op.row().is_pure() && !op.row().reads_other_lanes() => {}
            InstKind::Deref(_) | InstKind::Yield => {}
            InstKind::Load(_) => _ = local?,
            InstKind::Store(_) => {
                locals.push(local.filter(|&it| function.as_deref(it).is_some_and(|(it, _)| it.ty.is_per_lane()))?);
            }
            _ => return None,
        }
    }
    Some(locals)
}

struct Uses {
    position: SecondaryMap<Inst, usize>,
    /// The position of each local's last load, or the greatest there is if its address goes elsewhere.
    last_read: SecondaryMap<Value, usize>,
}

impl Uses {
    fn of(function: &Function, insts: &[Inst]) -> Uses {
        let mut uses = Uses { position: SecondaryMap::new(), last_read: SecondaryMap::new() };
        for (position, &inst) in insts.iter().enumerate() {
            uses.position[inst] = position;
            for (index, &arg) in function[inst].args.iter().enumerate().filter(|(_, it)| function.ty(**it) == Type::PTR)
            {
                let read = match (&function[inst].kind, index) {
                    (InstKind::Store(_), 0) => 0,
                    (InstKind::Load(_), 0) => position,
                    _ => usize::MAX,
                };
                uses.last_read[arg] = uses.last_read[arg].max(read);
            }
        }
        uses
    }

    /// Whether the lanes that are off at `unmasked` have left the one loop that reads the local, for good.
    fn is_dead_in_idle_lanes(
        &self,
        function: &Function,
        shapes: &Shapes,
        joins: &Joins,
        unmasked: Inst,
        local: Value,
    ) -> bool {
        let scope = function.def_inst(local).and_then(|declaration| joins.parent(declaration));
        let around = std::iter::successors(joins.parent(unmasked), |&inner| joins.parent(inner));
        let is_loop = |inst: Inst| matches!(function[inst].kind, InstKind::Loop(_) | InstKind::Foreach(_));
        let mut between =
            around.take_while(|&it| Some(it) != scope).filter(|&it| is_loop(it) || shapes.is_divergent(it));
        match (between.next(), between.any(is_loop)) {
            _ if scope == Some(unmasked) => true,
            (Some(looping), false) if matches!(function[looping].kind, InstKind::Loop(_)) => {
                self.last_read[local] <= self.position[function.terminator(function[looping].regions[0])]
            }
            _ => false,
        }
    }
}
