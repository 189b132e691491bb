//! Where scalar accesses are, in memory and in the code, and whether several can be made at once.

use abreast_analysis::{Objects, without_constant};
use abreast_ir::{Function, Inst, InstKind, Layout, Op, Region, Type, Value};
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

/// How many instructions an access may move past.
const REACH: usize = 512;

/// A plain load or store of a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scalar {
    pub base: Value,
    pub ty: Type,
    pub offset: i64,
}

impl Scalar {
    pub fn of(function: &Function, inst: Inst) -> Option<Scalar> {
        let ty = match (&function[inst].kind, &function[inst].args[..]) {
            (InstKind::Load(access), &[_]) if !access.streaming => function.ty(function.result(inst)),
            (InstKind::Store(access), &[_, value]) if !access.streaming => function.ty(value),
            _ => return None,
        };
        let (base, offset) = without_constant(function, Op::PtrAdd, function[inst].args[0]);
        (!ty.is_vector() && (ty.scalar.is_int() || ty.scalar.is_float())).then_some(Scalar { base, ty, offset })
    }

    fn end(self, layout: Layout) -> i64 {
        self.offset.saturating_add(layout.bytes(self.ty.scalar) as i64)
    }
}

/// How many scalars one access may take for those of a run that ends with `last`.
pub fn extent(function: &Function, last: Inst, count: usize) -> u32 {
    let is_padded = matches!(function[last].kind, InstKind::Load(it) | InstKind::Store(it) if it.padded);
    (count + usize::from(is_padded && count == 3)) as u32
}

fn regions(function: &Function) -> impl Iterator<Item = Region> {
    function.body.into_iter().chain(function.all_insts().into_iter().flat_map(|inst| function[inst].regions.clone()))
}

/// The stores of each region that write neighbouring scalars, by rising address.
pub fn runs_of_stores(function: &Function, layout: Layout) -> Vec<Vec<Inst>> {
    let mut runs = Vec::new();
    for region in regions(function) {
        let stores = function[region].insts.iter().filter(|&&inst| function[inst].kind.is_store());
        let mut stores: Vec<_> = stores.filter_map(|&inst| Some((Scalar::of(function, inst)?, inst))).collect();
        stores.sort_by_key(|&(place, _)| place);
        let follows = |(a, _): &(Scalar, Inst), (b, _): &(Scalar, Inst)| *b == Scalar { offset: a.end(layout), ..*a };
        let long = stores.chunk_by(follows).filter(|run| run.len() > 1);
        runs.extend(long.map(|run| run.iter().map(|&(_, inst)| inst).collect()));
    }
    runs
}

pub struct Places {
    pub layout: Layout,
    objects: Objects,
    /// The region of each instruction, and its position there.
    positions: SecondaryMap<Inst, (PackedOption<Region>, usize)>,
}

impl Places {
    pub fn of(function: &Function, layout: Layout) -> Places {
        let mut positions = SecondaryMap::new();
        for region in regions(function) {
            for (position, &inst) in function[region].insts.iter().enumerate() {
                positions[inst] = (region.into(), position);
            }
        }
        Places { layout, objects: Objects::of(function), positions }
    }

    /// The last of some instructions, if all are in one region.
    pub fn last(&self, insts: &[Inst]) -> Option<Inst> {
        let share_region = insts.iter().all(|&inst| self.positions[inst].0 == self.positions[insts[0]].0);
        insts.iter().copied().max_by_key(|&inst| self.positions[inst].1).filter(|_| share_region)
    }

    /// Whether these accesses can all move down to the last of them.
    pub fn can_meet(&self, function: &Function, accesses: &[Inst]) -> bool {
        let Some((region, end)) = self.last(accesses).map(|last| self.positions[last]) else { return false };
        accesses.iter().all(|&access| {
            let passed = &function[region.unwrap()].insts[self.positions[access].1..end];
            passed.len() <= REACH
                && passed.iter().all(|&other| accesses.contains(&other) || self.commute(function, access, other))
        })
    }

    fn commute(&self, function: &Function, access: Inst, other: Inst) -> bool {
        let (ours, theirs) = (&function[access], &function[other]);
        if !theirs.kind.is_access() {
            return theirs.kind.is_pure() || matches!(theirs.kind, InstKind::Deref(_));
        }
        match (Scalar::of(function, access), Scalar::of(function, other)) {
            _ if !ours.kind.is_store() && !theirs.kind.is_store() => true,
            (Some(a), Some(b)) if a.base == b.base => a.end(self.layout) <= b.offset || b.end(self.layout) <= a.offset,
            _ => self.objects.overlap(function, ours.args[0], theirs.args[0]) == abreast_analysis::Overlap::Never,
        }
    }
}
