//! Links an object into this process, with LLVM's ORC.

use std::ffi::{CStr, CString};
use std::ptr;

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::{self, lljit};
use inkwell::llvm_sys::support::{LLVMLoadLibraryPermanently, LLVMSearchForAddressOfSymbol};

/// Where a function or a variable lies in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(usize);

impl Address {
    pub fn of(pointer: *const ()) -> Address {
        Address(pointer.expose_provenance())
    }

    pub fn as_ptr(self) -> *const () {
        ptr::with_exposed_provenance(self.0)
    }
}

/// Owns the memory of linked code. Symbols that are not defined in it come from the libraries of the process.
pub struct Linker(lljit::LLVMOrcLLJITRef);

// SAFETY: an ORC session locks its own state, and belongs to no thread.
unsafe impl Send for Linker {}
// SAFETY: as above.
unsafe impl Sync for Linker {}

impl Linker {
    pub fn new() -> Result<Linker, String> {
        abreast_llvm::initialise();
        let mut session = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults, and `session` is set if there is no error.
        unsafe { check(lljit::LLVMOrcCreateLLJIT(&mut session, ptr::null_mut())) }?;
        Ok(Linker(session))
    }

    pub fn define(&self, name: &str, address: Address) -> Result<(), String> {
        let name = CString::new(name).map_err(|error| error.to_string())?;
        let exported = orc2::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = orc2::LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
        // SAFETY: the session is live; the unit takes over the interned name, and the library takes over the unit.
        unsafe {
            let mut symbol = orc2::LLVMOrcCSymbolMapPair {
                Name: lljit::LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()),
                Sym: orc2::LLVMJITEvaluatedSymbol { Address: address.0 as u64, Flags: flags },
            };
            let unit = orc2::LLVMOrcAbsoluteSymbols(&mut symbol, 1);
            check(orc2::LLVMOrcJITDylibDefine(lljit::LLVMOrcLLJITGetMainJITDylib(self.0), unit))
        }
    }

    pub fn add_object(&self, object: &[u8]) -> Result<(), String> {
        // SAFETY: the session is live, and takes over the buffer, which is a copy of `object`.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            check(lljit::LLVMOrcLLJITAddObjectFile(self.0, lljit::LLVMOrcLLJITGetMainJITDylib(self.0), buffer))
        }
    }

    /// Finds a symbol of an object, which the first such call links.
    pub fn lookup(&self, name: &str) -> Result<Address, String> {
        let name = CString::new(name).map_err(|error| error.to_string())?;
        let mut address = 0;
        // SAFETY: the session is live and the name is a C string.
        unsafe { check(lljit::LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr())) }?;
        Ok(Address(address as usize))
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        let _unloading = crate::fork::UNLOADING.lock();
        // SAFETY: the session is live and is not used again.
        let _ = unsafe { check(lljit::LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// # Safety
/// `error` is null, or an error that nothing has consumed.
unsafe fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: this consumes the error, and its message is a C string that is ours to free.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(text)
    }
}

/// Whether a library of this process defines a symbol.
pub fn is_in_process(symbol: &str) -> bool {
    CString::new(symbol).is_ok_and(|symbol| {
        // SAFETY: a null path stands for the process itself, and the name is a C string.
        unsafe {
            LLVMLoadLibraryPermanently(ptr::null());
            !LLVMSearchForAddressOfSymbol(symbol.as_ptr()).is_null()
        }
    })
}
