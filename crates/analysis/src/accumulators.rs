//! The work of a `foreach` on the lane variables that it carries from gang to gang, such as a sum or a maximum.

use abreast_ir::{Flags, Function, Inst, InstKind, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The accesses to those variables, and all that depends on them. Nothing else reads their results, so gangs that run
/// at once can do the rest together, and then this one after another.
#[derive(Default)]
pub struct Accumulation {
    /// In order. No region is in a loop, or reads a result of another.
    by_region: FxHashMap<Region, Vec<Inst>>,
    all: FxHashSet<Inst>,
    pub variables: Vec<Value>,
    /// Whether a variable is accessed in several regions. That is harmless only if a gang enters just one of them.
    pub is_scattered: bool,
}

impl Accumulation {
    /// `None` if what the variables hold decides anything else.
    pub fn of(function: &Function, foreach: Inst) -> Option<Accumulation> {
        let body = function[foreach].regions[0];
        let mut stored = FxHashSet::default();
        function.walk(body, &mut |inst| {
            stored.extend(function[inst].args.first().filter(|_| function[inst].kind.is_store()));
        });
        let is_variable =
            |&it: &Value| function.is_local(it) && function.as_deref(it).is_some_and(|it| it.0.ty.is_per_lane());
        let variables: Vec<Value> = stored.into_iter().filter(is_variable).collect();
        let homes = variables.iter().map(|&variable| (variable, None)).collect();
        let mut finder = Finder { function, homes, found: Accumulation { variables, ..Accumulation::default() } };
        finder.region(body, false)?;
        Some(finder.found)
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.all.contains(&inst)
    }

    pub fn in_region(&self, region: Region) -> &[Inst] {
        self.by_region.get(&region).map_or(&[], Vec::as_slice)
    }
}

struct Finder<'f> {
    function: &'f Function,
    /// The region of each variable's accesses, and of each value that depends on one.
    homes: FxHashMap<Value, Option<Region>>,
    found: Accumulation,
}

impl Finder<'_> {
    fn region(&mut self, region: Region, is_in_loop: bool) -> Option<()> {
        let function = self.function;
        for &inst in &function[region].insts {
            let data = &function[inst];
            if data.args.iter().any(|arg| self.homes.contains_key(arg)) {
                let fits = match data.kind {
                    InstKind::Op(op, _) => op.row().is_pure() && !op.row().may_trap && !op.row().reads_other_lanes(),
                    InstKind::Load(_) | InstKind::Store(_) => {
                        function.is_local(data.args[0]) && self.homes.contains_key(&data.args[0])
                    }
                    _ => false,
                };
                (fits && !is_in_loop).then_some(())?;
                for arg in &data.args {
                    let home = self.homes.get_mut(arg).map_or(region, |home| *home.get_or_insert(region));
                    (home == region || function.is_local(*arg)).then_some(())?;
                    self.found.is_scattered |= home != region;
                }
                self.homes.extend(data.results.iter().map(|&result| (result, Some(region))));
                self.found.by_region.entry(region).or_default().push(inst);
                self.found.all.insert(inst);
            }
            let is_in_loop = is_in_loop || matches!(data.kind, InstKind::Loop(_));
            data.regions.iter().try_for_each(|&inner| self.region(inner, is_in_loop))?;
        }
        Some(())
    }
}

/// The product that gives a value, if a sum of it may be fused.
pub fn fusable_product(function: &Function, value: Value) -> Option<Inst> {
    let is_fusable =
        |&inst: &Inst| matches!(function[inst].kind, InstKind::Op(Op::FMul, it) if it.has(Flags::CONTRACT));
    function.def_inst(value).filter(is_fusable)
}
