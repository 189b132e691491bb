//! Gives a variable of its own to each scalar of a local aggregate that is only ever reached by a constant path.
//!
//! ```text
//! %p = local {f32, f32}; store (member %p, 1), %v    =>    %p1 = local f32; store %p1, %v
//! ```

use std::collections::BTreeMap;
use std::ops::Range;

use abreast_ir::{Deref, Function, Inst, InstKind, Layout, MemKind, MemType, Step, Value, rewrite};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The bytes of a local that a deref may point to.
#[derive(Clone)]
struct Place {
    local: Value,
    bytes: Range<u64>,
    /// Whether `bytes` are just the pointee's.
    exact: bool,
    /// Where pointer arithmetic may lead: the array that it is an element of, or the whole local.
    array: Range<u64>,
}

#[derive(Default)]
struct Uses {
    escapes: bool,
    /// Exact accesses by offset. The type is `None` where they disagree on it.
    exact: BTreeMap<u64, (u64, Option<MemType>, Vec<Inst>)>,
    inexact: Vec<Range<u64>>,
}

pub fn run(function: &mut Function, layout: Layout) -> bool {
    let mut uses = find_uses(function, layout);
    let mut parts = FxHashMap::default();
    rewrite(function, |builder, inst| {
        if let Some(&part) = parts.get(&inst) {
            builder.function[inst].args[0] = part;
        }
        let local = *builder.function[inst].results.first()?;
        for (ty, accesses) in uses.remove(&local)?.separable() {
            let part = builder.local(ty);
            parts.extend(accesses.into_iter().map(|access| (access, part)));
        }
        None
    });
    !parts.is_empty()
}

fn find_uses(function: &Function, layout: Layout) -> FxHashMap<Value, Uses> {
    let mut places: SecondaryMap<Value, Option<Place>> = SecondaryMap::new();
    let mut uses: FxHashMap<Value, Uses> = FxHashMap::default();
    for inst in function.all_insts() {
        let data = &function[inst];
        let address = data.args.first().and_then(|&first| places[first].clone());
        let addresses = match (&data.kind, address) {
            (InstKind::Deref(Deref { step: Step::Local(_), ty, .. }), _) if ty.as_value().is_none() => {
                let (local, bytes) = (data.results[0], 0..ty.size(layout));
                places[local] = Some(Place { local, array: bytes.clone(), bytes, exact: true });
                0
            }
            (InstKind::Deref(deref), Some(parent)) => {
                places[data.results[0]] = step(function, deref, &data.args, parent, layout);
                usize::from(places[data.results[0]].is_some())
            }
            (InstKind::Load(_) | InstKind::Store(_), Some(place)) => {
                let ty = function.as_deref(data.args[0]).map(|(deref, _)| deref.ty.clone());
                uses.entry(place.local).or_default().add(place, ty, inst);
                1
            }
            _ => 0,
        };
        for place in data.args[addresses..].iter().filter_map(|&arg| places[arg].as_ref()) {
            uses.entry(place.local).or_default().escapes = true;
        }
    }
    uses
}

/// `None` if it cannot be told, which counts as an escape.
fn step(function: &Function, deref: &Deref, args: &[Value], parent: Place, layout: Layout) -> Option<Place> {
    let parent_type = &function.as_deref(args[0])?.0.ty;
    let whole = 0..function.as_deref(parent.local)?.0.ty.size(layout);
    let size = deref.ty.size(layout);
    let index = args.get(1).map(|&index| function.as_int(index));
    // Programs do run past the end of a row into the next, and from member to member, so only an array that
    // is a member bounds an index.
    let (offset, array) = match deref.step {
        Step::Member(member) if parent.exact => {
            let offset = parent_type.offset_of(member, layout);
            let start = parent.bytes.start + offset;
            let bounds_indices = matches!(deref.ty.lane_kind(), MemKind::Array { .. }) && size > 0;
            (Some(offset as i64), if bounds_indices { start..start + size } else { whole.clone() })
        }
        Step::Member(_) => (None, parent.array),
        Step::Element => (index?.and_then(|it| it.checked_mul(parent_type.stride(layout) as i64)), parent.array),
        Step::Offset => (index?.and_then(|it| it.checked_mul(size as i64)), parent.array),
        // A width that is still a symbol would give wrong offsets across the two views.
        _ if layout.width == 1 => return None,
        _ => (Some(0), whole.clone()),
    };
    match offset.filter(|_| parent.exact) {
        Some(offset) => {
            let start = parent.bytes.start.checked_add_signed(offset)?;
            let bytes = start..start.checked_add(size).filter(|&end| end <= whole.end)?;
            Some(Place { local: parent.local, bytes, exact: true, array })
        }
        None => {
            let bytes = array.start.min(parent.bytes.start)..array.end.max(parent.bytes.end);
            Some(Place { local: parent.local, bytes, exact: false, array })
        }
    }
}

impl Uses {
    fn add(&mut self, place: Place, ty: Option<MemType>, access: Inst) {
        if !place.exact {
            return self.inexact.push(place.bytes);
        }
        let (end, agreed, accesses) = self.exact.entry(place.bytes.start).or_insert((0, ty.clone(), Vec::new()));
        *end = place.bytes.end.max(*end);
        if *agreed != ty {
            *agreed = None;
        }
        accesses.push(access);
    }

    /// The scalars that overlap nothing else, each with its accesses.
    fn separable(mut self) -> Vec<(MemType, Vec<Inst>)> {
        if self.escapes {
            return Vec::new();
        }
        self.inexact.sort_by_key(|range| (range.start, range.end));
        self.inexact.dedup();
        let mut separable = Vec::new();
        let mut covered = 0;
        let mut scalars = self.exact.into_iter().peekable();
        while let Some((start, (end, ty, accesses))) = scalars.next() {
            let alone = covered <= start
                && scalars.peek().is_none_or(|&(next, _)| end <= next)
                && self.inexact.iter().all(|range| range.end <= start || end <= range.start);
            covered = covered.max(end);
            separable.extend(ty.filter(|_| alone).map(|ty| (ty, accesses)));
        }
        separable
    }
}
