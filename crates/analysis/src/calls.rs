//! The call graph.

use abreast_ir::{Address, Func, Function, Inst, InstKind, Linkage, Module};
use cranelift_entity::EntitySet;

/// The functions that one calls or takes the address of, once for each mention.
pub fn referenced_functions(function: &Function) -> Vec<Func> {
    let mention = |inst: Inst| match function[inst].kind {
        InstKind::Call(func) | InstKind::FunctionAddress(func) => Some(func),
        _ => None,
    };
    function.all_insts().into_iter().filter_map(mention).collect()
}

/// The functions that the outside can reach, each after those that it mentions, recursion aside.
pub fn callees_first(module: &Module) -> Vec<Func> {
    let visible = module.functions.iter().filter(|(_, it)| it.linkage != Linkage::Internal && it.body.is_some());
    let relocations = module.globals.values().flat_map(|it| &it.initialiser).flat_map(|it| &it.relocations);
    let in_data = relocations.filter_map(|relocation| match relocation.address {
        Address::Function(func) => Some(func),
        Address::Global(..) => None,
    });
    let mut pending: Vec<_> = visible.map(|(func, _)| func).chain(in_data).map(|func| (func, false)).collect();
    pending.reverse();
    let (mut seen, mut order) = (EntitySet::new(), Vec::new());
    while let Some((func, callees_done)) = pending.pop() {
        if callees_done {
            order.push(func);
        } else if seen.insert(func) {
            pending.push((func, true));
            pending.extend(referenced_functions(&module.functions[func]).into_iter().map(|callee| (callee, false)));
        }
    }
    order
}
