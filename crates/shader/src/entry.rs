//! The exported function: it runs the prologue, reads the grid, and calls the function of the workgroups.
//!
//! That one is not inlined, so that its parameters can say which buffers are apart.

use abreast_ir::shader::{Shader, Stage};
use abreast_ir::{Builder, Func, Function, Inlining, Linkage, MemType, Mode, Module, Param, Signature, Type};

pub fn workgroups_name(entry: &str) -> String {
    format!("{entry}.workgroups")
}

pub fn define(module: &mut Module, workgroups: Func, stage: Stage, name: &str) {
    let prologue = module.find_function(Shader::PROLOGUE).expect("a shader has a prologue");
    module.functions[prologue].linkage = Linkage::Internal;
    let function = &mut module.functions[workgroups];
    (function.name, function.linkage, function.inlining) = (workgroups_name(name), Linkage::Internal, Inlining::Never);
    function.signature.takes_mask = false;

    let params = [Type::PTR, Type::PTR, Type::I64, Type::I64].map(Param::uniform).to_vec();
    let mut entry = Function::new(name, Signature { params, ..Signature::default() }, Linkage::Exported);
    let mut builder = Builder::define(&mut entry);
    let [bindings, grid, first, count] = builder.params()[..] else { unreachable!("the entry has four parameters") };
    let mut args = builder.call(prologue, &module.functions[prologue].signature, &[bindings]);
    let fields = match stage {
        Stage::Compute { .. } => [Type::I32; 3],
        Stage::Fragment { .. } => [Type::PTR, Type::I32, Type::I32],
    };
    let mut offset = 0;
    for ty in fields {
        let address = builder.add_bytes(grid, offset);
        let field = builder.cast(address, Mode::Constant, MemType::value(ty));
        args.push(builder.load(field));
        offset += module.layout().bytes(ty.scalar) as i64;
    }
    args.extend([first, count]);
    builder.call(workgroups, &module.functions[workgroups].signature, &args);
    builder.return_values(&[]);
    module.functions.push(entry);
}
