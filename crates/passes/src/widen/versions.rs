//! Which functions gang form has, and their signatures.

use abreast_analysis::callees_first;
use abreast_cost::size;
use abreast_ir::{Func, Function, Inst, InstKind, Linkage, Module, Param, Region, Scalar, Signature, Type};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

/// The functions in gang form. One that takes a mask may have a second version, for callers with all lanes on.
#[derive(Default)]
pub(super) struct Versions {
    pub functions: PrimaryMap<Func, Function>,
    ids: FxHashMap<(Func, bool), Func>,
    /// The source, the version, and whether all lanes are on, of those that still need a body.
    pub pending: Vec<(Func, Func, bool)>,
    /// Of each function in lane form.
    pub sizes: SecondaryMap<Func, usize>,
    gains_from_all_on: EntitySet<Func>,
}

impl Versions {
    pub fn new(module: &Module) -> Versions {
        let mut versions = Versions { sizes: sizes_with_callees(module), ..Versions::default() };
        versions
            .gains_from_all_on
            .extend(module.functions.keys().filter(|&it| is_mostly_masked(&module.functions[it])));
        versions
    }

    pub fn request(&mut self, module: &Module, func: Func, all_on: bool) -> Func {
        let source = &module.functions[func];
        let all_on = all_on && self.gains_from_all_on.contains(func);
        *self.ids.entry((func, all_on)).or_insert_with(|| {
            let mut function = source.declaration();
            if all_on {
                function.source_name.get_or_insert_with(|| source.name.clone());
                function.name += ".all_on";
                function.linkage = Linkage::Internal;
                function.signature.takes_mask = false;
            }
            function.signature = widen_signature(&function.signature, module.layout().width);
            let version = self.functions.push(function);
            self.pending.extend(source.body.map(|_| (func, version, all_on)));
            version
        })
    }
}

pub(super) fn widen_signature(signature: &Signature, width: u32) -> Signature {
    let widen = |param: &Param| if param.varying { Param::uniform(param.ty.with_lanes(width)) } else { *param };
    let mask = signature.takes_mask.then(|| Param::uniform(Type::vector(Scalar::Bool, width)));
    Signature {
        params: signature.params.iter().map(widen).chain(mask).collect(),
        results: signature.results.iter().map(widen).collect(),
        ..signature.clone()
    }
}

fn sizes_with_callees(module: &Module) -> SecondaryMap<Func, usize> {
    let mut sizes = SecondaryMap::new();
    for func in callees_first(module) {
        let function = &module.functions[func];
        sizes[func] = function.body.map_or(0, |body| size_with_callees(function, body, &sizes));
    }
    sizes
}

pub(super) fn size_with_callees(function: &Function, region: Region, sizes: &SecondaryMap<Func, usize>) -> usize {
    let mut callees = Vec::new();
    function.walk(region, &mut |inst| {
        if let InstKind::Call(callee) = function[inst].kind {
            callees.push(callee);
        }
    });
    callees.sort();
    callees.dedup();
    callees.into_iter().fold(size(function, region), |total, callee| total.saturating_add(sizes[callee]))
}

/// Whether enough of a function runs under its caller's mask to pay for a copy without it.
fn is_mostly_masked(function: &Function) -> bool {
    fn unmasked_size(function: &Function, region: Region) -> usize {
        let inside = |&inst: &Inst| {
            let is_unmasked = matches!(function[inst].kind, InstKind::Unmasked | InstKind::Foreach(_));
            let measure = if is_unmasked { size } else { unmasked_size };
            function[inst].regions.iter().map(|&inner| measure(function, inner)).sum::<usize>()
        };
        function[region].insts.iter().map(inside).sum()
    }
    let is_mostly_masked = |body| 3 * unmasked_size(function, body) <= 2 * size(function, body);
    function.signature.takes_mask && function.body.is_some_and(is_mostly_masked)
}
