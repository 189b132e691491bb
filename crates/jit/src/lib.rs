//! Loads objects into this process, and owns their memory. Internal to abreast: no stable interface.
//!
//! It compiles nothing, and knows no more of a program than the names and signatures of its symbols.

#![allow(unsafe_code, reason = "LLVM's linker and the code that it loads are foreign")]

pub mod cache;
mod fork;
mod linker;
mod workgroups;

use abreast_ir::Signature;
use rustc_hash::FxHashMap;

pub use fork::delay_forks;
use linker::Linker;
pub use linker::{Address, is_in_process};
pub use workgroups::Workgroups;

/// A visible definition in an object.
pub struct Export {
    pub name: String,
    /// None for a variable.
    pub signature: Option<Signature>,
}

/// Code in memory. Its addresses are valid until it is dropped.
pub struct Jit {
    _linker: Linker,
    symbols: FxHashMap<String, Symbol>,
}

struct Symbol {
    address: Address,
    signature: Option<Signature>,
}

impl Jit {
    /// Whatever the object leaves undefined is looked for in `imports`, and then in the libraries of this process.
    ///
    /// # Safety
    /// This machine runs the object's code, and each function of `exports` has the signature that is given for it.
    pub unsafe fn load(object: &[u8], exports: Vec<Export>, imports: &[(&str, Address)]) -> Result<Jit, String> {
        let linker = Linker::new()?;
        for &(name, address) in imports.iter().filter(|(name, _)| exports.iter().all(|it| it.name != *name)) {
            linker.define(name, address)?;
        }
        linker.add_object(object)?;
        let symbols = exports.into_iter().map(|Export { name, signature }| {
            linker.lookup(&name).map(|address| (name, Symbol { address, signature }))
        });
        Ok(Jit { symbols: symbols.collect::<Result<_, _>>()?, _linker: linker })
    }

    /// Where a visible function or variable is.
    pub fn address(&self, name: &str) -> Option<Address> {
        self.symbols.get(name).map(|symbol| symbol.address)
    }

    fn function(&self, name: &str, signature: &Signature) -> Option<Address> {
        self.symbols
            .get(name)
            .filter(|symbol| symbol.signature.as_ref() == Some(signature))
            .map(|symbol| symbol.address)
    }

    /// Calls a visible function that has no parameters and no result, if there is one of this name. The program is
    /// trusted, as one that is linked is.
    pub fn run(&self, name: &str) -> Option<()> {
        let address = self.function(name, &Signature::default())?;
        // SAFETY: the function has this type, this machine runs its target, and `self` keeps its code mapped.
        let function = unsafe { std::mem::transmute::<*const (), extern "C" fn()>(address.as_ptr()) };
        function();
        Some(())
    }
}
