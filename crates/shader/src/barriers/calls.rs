//! Inlines the functions that hold a barrier, however large: the code around one is split where it stands.

use abreast_base::limits::BLOCK_DEPTH;
use abreast_ir::{Function, InstKind, Module, Region, rewrite};
use abreast_passes::inline;
use cranelift_entity::EntitySet;

use super::is_barrier;
use crate::edit::{body, definitions, with_function};

const INSTRUCTIONS: usize = 2_000_000;
/// One level of the source makes a few of the IR.
const DEPTH: usize = 4 * BLOCK_DEPTH;

pub fn run(module: &mut Module) -> Result<bool, String> {
    let (mut holders, mut copied) = (EntitySet::new(), 0);
    for func in definitions(module) {
        with_function(module, func, |function, module| {
            rewrite(function, |builder, call| {
                let InstKind::Call(func) = builder.function[call].kind else { return None };
                let callee =
                    Some(&module.functions[func]).filter(|_| holders.contains(func) && copied <= INSTRUCTIONS)?;
                let args = builder.function[call].args.clone();
                copied += callee.inst_count();
                inline::splice(builder, callee, &args)
            });
        });
        let function = &module.functions[func];
        if copied > INSTRUCTIONS || depth(function, body(function)) > DEPTH {
            return Err(format!(
                "with the calls that reach a barrier inlined, the shader passes the limit of {INSTRUCTIONS} instructions or of {DEPTH} levels"
            ));
        }
        if function.all_insts().into_iter().any(|inst| is_barrier(&function[inst].kind)) {
            holders.insert(func);
        }
    }
    Ok(copied > 0)
}

fn depth(function: &Function, region: Region) -> usize {
    let inner = function[region].insts.iter().flat_map(|&inst| &function[inst].regions);
    inner.map(|&inner| 1 + depth(function, inner)).max().unwrap_or(0)
}
