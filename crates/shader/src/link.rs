//! Gives a shader's declared math routines their bodies from another module, and drops the functions that nothing calls.

use std::mem;

use abreast_analysis::callees_first;
use abreast_ir::{Address, Func, Function, Global, InstKind, Module};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::variables::renumber_globals;

/// Adds all of `library` to `module`. Calls of each named declaration go to the library's function beside it.
pub fn link(module: &mut Module, library: Module, definitions: &[(String, Func)]) {
    let (functions, globals) = (module.functions.len(), module.globals.len());
    let moved_function = |func: Func| Func::new(func.index() + functions);
    let moved_global = |global: Global| Global::new(global.index() + globals);

    let declared = |(name, func): &(String, Func)| Some((module.find_function(name)?, moved_function(*func)));
    let redirects: Vec<(Func, Func)> = definitions.iter().filter_map(declared).collect();
    for function in module.functions.values_mut() {
        renumber_functions(function, |func| {
            redirects.iter().find(|(from, _)| *from == func).map_or(func, |&(_, to)| to)
        });
    }
    for (_, mut function) in library.functions {
        renumber_functions(&mut function, moved_function);
        renumber_globals(&mut function, moved_global);
        module.functions.push(function);
    }
    for (_, mut global) in library.globals {
        for relocation in global.initialiser.iter_mut().flat_map(|it| &mut it.relocations) {
            relocation.address = match relocation.address {
                Address::Function(func) => Address::Function(moved_function(func)),
                Address::Global(global, offset) => Address::Global(moved_global(global), offset),
            };
        }
        module.globals.push(global);
    }
}

pub fn drop_dead_functions(module: &mut Module) {
    let mut live = callees_first(module);
    live.sort();
    let numbers: FxHashMap<Func, Func> = live.into_iter().zip((0..).map(Func::new)).collect();
    for (_, mut function) in mem::take(&mut module.functions).into_iter().filter(|(func, _)| numbers.contains_key(func))
    {
        renumber_functions(&mut function, |func| numbers[&func]);
        module.functions.push(function);
    }
}

fn renumber_functions(function: &mut Function, renumber: impl Fn(Func) -> Func) {
    for inst in function.all_insts() {
        if let InstKind::Call(func) | InstKind::FunctionAddress(func) = &mut function[inst].kind {
            *func = renumber(*func);
        }
    }
}
