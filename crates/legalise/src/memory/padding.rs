//! Makes variables as large as the loads that may run past their ends. LLVM takes it that a load never reads a variable
//! smaller than itself, and would drop the stores to one.

use abreast_ir::{Func, InstKind, MemType, Member, Mode, Module, Step};

/// Each function comes with the size of its widest such load.
pub fn pad_variables(module: &mut Module, overruns: &[(Func, u64)]) {
    let layout = module.layout();
    let mut has_padded_globals = false;
    for &(func, size) in overruns {
        let function = &mut module.functions[func];
        for inst in function.all_insts() {
            let InstKind::Deref(deref) = &mut function[inst].kind else { continue };
            let (ty, is_global) = match deref.step {
                Step::Global(global) => match &mut module.globals[global] {
                    data if data.mode == Mode::Constant || data.initialiser.is_none() => continue,
                    data => (&mut data.ty, true),
                },
                _ => (&mut deref.ty, false),
            };
            if ty.size(layout) < size {
                *ty = MemType::structure(vec![Member { offset: 0, ty: ty.clone() }], size);
                has_padded_globals |= is_global;
            }
        }
    }
    if has_padded_globals {
        retype_derefs_of_globals(module);
    }
}

fn retype_derefs_of_globals(module: &mut Module) {
    for function in module.functions.values_mut() {
        for inst in function.all_insts() {
            if let InstKind::Deref(deref) = &mut function[inst].kind
                && let Step::Global(global) = deref.step
            {
                deref.ty = module.globals[global].ty.clone();
            }
        }
    }
}
