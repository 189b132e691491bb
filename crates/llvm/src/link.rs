//! Joins modules of LLVM's IR.

use std::mem::ManuallyDrop;

use abreast_base::{Diagnostic, Span};
use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMContextSetDiscardValueNames;
use inkwell::llvm_sys::linker::LLVMLinkModules2;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

use crate::{Output, guard, machine};

/// Takes the name and the bytes of each file of bitcode or text, and gives bitcode or text.
pub fn link(inputs: &[(String, Vec<u8>)], output: Output) -> Result<Vec<u8>, Diagnostic> {
    let Some(((first, bytes), rest)) = inputs.split_first() else { return Err(error("no input file".into())) };
    guard::with_context(|context| {
        // SAFETY: the context is live. LLVM reads no text into one that drops names.
        unsafe { LLVMContextSetDiscardValueNames(context.raw(), 0) };
        let joined = read(context, first, bytes)?;
        for (name, bytes) in rest {
            let module = read(context, name, bytes)?;
            let layouts = [&joined, &module].map(|module| module.get_data_layout().as_str().to_owned());
            if layouts[0] != layouts[1] && !layouts.iter().any(|layout| layout.is_empty()) {
                return Err(error(format!("`{first}` and `{name}` are for different platforms")));
            }
            // SAFETY: both modules are live, and the first takes over the second. The guard hears of an error.
            if unsafe { LLVMLinkModules2(joined.as_mut_ptr(), ManuallyDrop::new(module).as_mut_ptr()) } != 0 {
                return Err(error(format!("cannot link `{name}`")));
            }
        }
        Ok(machine::emit_ir(&joined, output))
    })
}

fn read<'c>(context: &'c Context, name: &str, bytes: &[u8]) -> Result<Module<'c>, Diagnostic> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let module = context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text, name));
    module.and_then(|module| module.verify().map(|()| module)).map_err(|cause| {
        let cause = String::from_utf8_lossy(cause.to_bytes());
        error(format!("`{name}` is not valid LLVM bitcode or text: {}", cause.lines().next().unwrap_or_default()))
    })
}

fn error(message: String) -> Diagnostic {
    Diagnostic::error(Span::NONE, message)
}
