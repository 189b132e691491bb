//! The loads and stores of a `foreach`, in the order of the source.

use std::ops::Range;

use abreast_analysis::{Affine, Objects, Overlap, Shape, Shapes};
use abreast_ir::{Function, Inst, InstKind, Layout, Region, Value};
use cranelift_entity::EntitySet;
use smallvec::SmallVec;

/// Comparing accesses takes time with the square of their number.
const MOST_ACCESSES: usize = 256;

pub struct Access {
    pub inst: Inst,
    pub position: usize,
    pub address: Value,
    pub is_store: bool,
    pub root: Value,
    /// From the root. Its constant is the start of `bytes`.
    pub offset: Affine,
    pub bytes: Range<i64>,
    /// The constructs around it within the `foreach`, each with the region that holds it.
    path: SmallVec<[(Inst, Region); 4]>,
}

pub struct Accesses<'a> {
    pub foreach: Inst,
    pub shapes: &'a Shapes,
    pub objects: &'a Objects,
    pub layout: Layout,
    pub all: Vec<Access>,
    /// Whether an access may be one that must not happen.
    pub has_guard: bool,
}

impl<'a> Accesses<'a> {
    /// `None` if the body has other effects, or no store.
    pub fn of(
        function: &Function,
        shapes: &'a Shapes,
        objects: &'a Objects,
        layout: Layout,
        foreach: Inst,
    ) -> Option<Self> {
        let mut accesses = Accesses { foreach, shapes, objects, layout, all: Vec::new(), has_guard: false };
        accesses.collect(function, function[foreach].regions[0], &mut SmallVec::new())?;
        accesses.all.iter().any(|access| access.is_store).then_some(accesses)
    }

    fn collect(&mut self, function: &Function, region: Region, path: &mut SmallVec<[(Inst, Region); 4]>) -> Option<()> {
        for &inst in &function[region].insts {
            let data = &function[inst];
            if data.kind.is_access() {
                let (address, is_store) = (data.args[0], data.kind.is_store());
                let size =
                    function.as_deref(address).filter(|_| self.all.len() < MOST_ACCESSES)?.0.ty.size(self.layout);
                let (root, offset) = Affine::of_address(function, self.layout, address, &|_, _, _| true);
                let start = i64::from(i32::try_from(offset.constant).ok()?);
                let bytes = start..start + size as i64;
                self.all.push(Access {
                    inst,
                    position: self.all.len(),
                    address,
                    is_store,
                    root,
                    offset,
                    bytes,
                    path: path.clone(),
                });
            } else if data.kind.is_guard() {
                self.has_guard = true;
            } else if data.kind.has_effect() || matches!(data.kind, InstKind::Foreach(_)) {
                return None;
            }
            for &inner in &data.regions {
                path.push((inst, inner));
                self.collect(function, inner, path)?;
                path.pop();
            }
        }
        Some(())
    }

    /// The loads of one value from one address that every gang makes. An address may come from another of them, if no
    /// store precedes that one: the test of overlap comes too late to make it safe to follow.
    pub fn invariant_loads(&self, function: &Function) -> Vec<Inst> {
        let body = function[self.foreach].regions[0];
        let mut varies = EntitySet::new();
        varies.extend(function[body].params.iter().copied());
        let (mut loads, mut follows_store) = (Vec::new(), false);
        for &inst in &function[body].insts {
            let data = &function[inst];
            if data.kind.is_guard() || self.has_guard && !data.regions.is_empty() {
                break;
            }
            let is_invariant = data.args.iter().all(|&arg| !varies.contains(arg))
                && data.results.iter().all(|&result| self.shapes.is_uniform(result));
            let is_load = is_invariant
                && matches!(data.kind, InstKind::Load(_))
                && !function.is_local(function.root(data.args[0]));
            loads.extend(is_load.then_some(inst));
            if !(is_invariant && can_move(function, inst) || is_load && !follows_store) {
                varies.extend(data.results.iter().copied());
            }
            follows_store |= data.kind.is_store() || !data.regions.is_empty();
        }
        loads
    }

    /// The stores that may change what a load reads.
    pub fn rivals(&self, function: &Function, load: Inst) -> impl Iterator<Item = &Access> {
        let address = function[load].args[0];
        self.all
            .iter()
            .filter(move |it| it.is_store && self.objects.overlap(function, it.address, address) != Overlap::Never)
    }

    /// Whether two accesses that could become one are parted by a third that `would_be_apart` from them.
    pub fn would_combine(&self, function: &Function, would_be_apart: impl Fn(Value, Value) -> bool) -> bool {
        self.all.iter().enumerate().any(|(position, later)| {
            let is_spread = match self.shapes.get(later.address) {
                Shape::Uniform => false,
                Shape::Linear { stride, .. } => stride != later.bytes.end - later.bytes.start,
                Shape::Varying => true,
            };
            let combines = |earlier: &Access| {
                let is_neighbour = is_spread && earlier.is_store == later.is_store && earlier.path == later.path;
                earlier.root == later.root
                    && earlier.offset.terms == later.offset.terms
                    && (is_neighbour || earlier.bytes == later.bytes && (earlier.is_store || !later.is_store))
            };
            let between = self.all[..position].iter().skip_while(|earlier| !combines(earlier));
            !function.is_local(later.root)
                && between
                    .filter(|it| it.is_store || later.is_store)
                    .any(|it| would_be_apart(it.address, later.address))
        })
    }
}

impl Access {
    pub fn is_in_loop(&self, function: &Function) -> bool {
        self.path.iter().any(|&(construct, _)| matches!(function[construct].kind, InstKind::Loop(_)))
    }

    /// Whether the two are in different arms of one `if`.
    pub fn excludes(&self, other: &Access) -> bool {
        self.path.iter().zip(&other.path).any(|(ours, theirs)| ours.0 == theirs.0 && ours.1 != theirs.1)
    }
}

/// Whether an instruction may run where the source does not run it.
pub fn can_move(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    match data.kind {
        InstKind::Op(op, _) if op.row().may_trap => function.as_int(data.args[1]).is_some_and(|by| by > 0),
        InstKind::Op(op, _) if op.row().reads_other_lanes() => false,
        ref kind => kind.is_pure(),
    }
}
