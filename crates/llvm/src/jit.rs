//! Compiles a module into this process.

use std::ffi::CString;
use std::ptr;

use abreast_base::{Diagnostic, Span};
use abreast_ir::{Linkage, Module, Signature};
use inkwell::llvm_sys::support::{LLVMLoadLibraryPermanently, LLVMSearchForAddressOfSymbol};
use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::guard::failure;
use crate::linker::{Address, Linker};
use crate::translate::Part;
use crate::{CodeModel, Options, Output, Pic, Unit};

/// Code in memory. Its addresses are valid until it is dropped.
pub struct Jit {
    _linker: Linker,
    symbols: FxHashMap<String, Symbol>,
}

struct Symbol {
    address: Address,
    /// None for a variable.
    signature: Option<Signature>,
}

impl Jit {
    /// Whatever the module only declares is looked for in `imports`, and then in the libraries of this process.
    pub fn new(unit: Unit, options: &Options, imports: &[(&str, Address)]) -> Result<Jit, Diagnostic> {
        if !unit.target.runs_on_host() {
            return Err(Diagnostic::error(Span::NONE, format!("this machine cannot run code for `{}`", unit.target)));
        }
        let options = Options { pic: Pic::Small, code_model: CodeModel::Small, ..options.clone() };
        let check = |builder: &Builder| check_imports(builder, unit.module, imports);
        let object = crate::compile_part(unit, &options, Output::Object, Part::Whole, check)?;

        let linker = Linker::new().map_err(failure)?;
        let defined = definitions(unit.module);
        for &(name, address) in imports.iter().filter(|(name, _)| defined.iter().all(|(own, _)| own != name)) {
            linker.define(name, address).map_err(failure)?;
        }
        linker.add_object(&object).map_err(failure)?;
        let symbols = defined.into_iter().map(|(name, signature)| {
            Ok((
                name.to_owned(),
                Symbol { address: linker.lookup(name).map_err(failure)?, signature: signature.cloned() },
            ))
        });
        Ok(Jit { symbols: symbols.collect::<Result<_, _>>()?, _linker: linker })
    }

    /// Where a visible function or variable is.
    pub fn address(&self, name: &str) -> Option<Address> {
        self.symbols.get(name).map(|symbol| symbol.address)
    }

    pub(crate) fn function(&self, name: &str, signature: &Signature) -> Option<Address> {
        self.symbols
            .get(name)
            .filter(|symbol| symbol.signature.as_ref() == Some(signature))
            .map(|symbol| symbol.address)
    }

    /// Calls a visible function that has no parameters and no result. The program is trusted, as one that is linked is.
    pub fn run(&self, name: &str) -> Result<(), Diagnostic> {
        let Some(address) = self.function(name, &Signature::default()) else {
            return Err(Diagnostic::error(Span::NONE, format!("the program has no `export void {name}()` to run")));
        };
        // SAFETY: the function has this type, this machine runs its target, and `self` keeps its code mapped.
        let function = unsafe { std::mem::transmute::<*const (), extern "C" fn()>(address.as_ptr()) };
        function();
        Ok(())
    }
}

/// The names of the visible definitions, and the signatures of the functions.
fn definitions(module: &Module) -> Vec<(&str, Option<&Signature>)> {
    let functions = module.functions.values().filter(|it| it.linkage != Linkage::Internal && it.body.is_some());
    let globals = module.globals.values().filter(|it| it.linkage != Linkage::Internal && it.initialiser.is_some());
    let functions = functions.map(|function| (function.name.as_str(), Some(&function.signature)));
    functions.chain(globals.map(|global| (global.name.as_str(), None))).collect()
}

/// Refuses a symbol that is used and that nothing defines, with its place in the source.
fn check_imports(builder: &Builder, module: &Module, imports: &[(&str, Address)]) -> Result<(), Diagnostic> {
    let functions = module.functions.values().filter(|it| it.body.is_none() && !it.name.starts_with("llvm."));
    let functions = functions.map(|it| (&it.name, it.source_name.as_ref().unwrap_or(&it.name), it.span));
    let globals = module.globals.values().filter(|it| it.initialiser.is_none()).map(|it| (&it.name, &it.name, it.span));
    for (symbol, name, span) in functions.chain(globals) {
        let is_used = builder.module.get_function(symbol).is_some() || builder.module.get_global(symbol).is_some();
        if is_used && imports.iter().all(|(import, _)| import != symbol) && !is_in_process(symbol) {
            return Err(Diagnostic::error(span, format!("`{name}` is declared and used, but not defined")));
        }
    }
    Ok(())
}

fn is_in_process(symbol: &str) -> bool {
    CString::new(symbol).is_ok_and(|symbol| {
        // SAFETY: a null path stands for the process itself, and the name is a C string.
        unsafe {
            LLVMLoadLibraryPermanently(ptr::null());
            !LLVMSearchForAddressOfSymbol(symbol.as_ptr()).is_null()
        }
    })
}
