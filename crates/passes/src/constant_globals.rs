//! Makes constants of the internal variables that nothing writes, so that their loads fold and leave loops.

use abreast_ir::{Address, Func, InstKind, Linkage, Mode, Module, Step, Type};
use cranelift_entity::EntitySet;

pub fn run(module: &mut Module, live: &[Func]) -> bool {
    let mut written = EntitySet::new();
    let relocations = module.globals.values().flat_map(|it| &it.initialiser).flat_map(|it| &it.relocations);
    for relocation in relocations {
        if let Address::Global(global, _) = relocation.address {
            written.insert(global);
        }
    }
    for function in live.iter().map(|&func| &module.functions[func]) {
        for data in function.all_insts().into_iter().map(|inst| &function[inst]) {
            let only_reads = matches!(data.kind, InstKind::Deref(_) | InstKind::Load(_));
            for &pointer in data.args.iter().filter(|&&arg| !only_reads && function.ty(arg) == Type::PTR) {
                if let Some(Step::Global(global)) = function.as_deref(function.root(pointer)).map(|(it, _)| &it.step) {
                    written.insert(*global);
                }
            }
        }
    }
    let mut changed = false;
    for (global, data) in &mut module.globals {
        let is_hidden = data.linkage == Linkage::Internal && data.debug.is_none();
        if data.mode == Mode::Global && is_hidden && !written.contains(global) {
            (data.mode, changed) = (Mode::Constant, true);
        }
    }
    for function in module.functions.values_mut().filter(|_| changed) {
        for inst in function.all_insts() {
            let root = function[inst].results.first().and_then(|&result| function.as_deref(function.root(result)));
            if let Some(&Step::Global(global)) = root.map(|(deref, _)| &deref.step)
                && module.globals[global].mode == Mode::Constant
                && let InstKind::Deref(deref) = &mut function[inst].kind
            {
                deref.mode = Mode::Constant;
            }
        }
    }
    changed
}
