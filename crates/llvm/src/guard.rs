//! Turns LLVM's errors into values.
//!
//! LLVM ends the process when its handler of fatal errors returns, and cannot be unwound. So each job runs on a thread
//! of its own, and the handler reports to the waiting caller and then puts that thread to sleep for good.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Once;
use std::sync::mpsc::{self, Sender};
use std::{panic, ptr, thread};

use abreast_base::{Diagnostic, Span};
use inkwell::context::Context;
use inkwell::llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMContextSetDiscardValueNames, LLVMDisposeMessage, LLVMGetDiagInfoDescription,
    LLVMGetDiagInfoSeverity,
};
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, error_handling, prelude::LLVMDiagnosticInfoRef};

/// Translation recurses once for each level of nested control flow, and LLVM along chains of instructions.
const STACK_BYTES: usize = 256 << 20;

/// Starts the message of each error that comes from LLVM.
pub const FAILURE: &str = "LLVM cannot generate code";

enum Report {
    Error(String),
    Fatal(String),
}

thread_local! {
    static REPORTS: RefCell<Option<Sender<Report>>> = const { RefCell::new(None) };
}

/// Runs `job` with a fresh context.
pub fn with_context<T: Send>(job: impl FnOnce(&Context) -> Result<T, Diagnostic> + Send) -> Result<T, Diagnostic> {
    static INSTALL: Once = Once::new();
    // SAFETY: the handler is a plain function, and is installed once.
    INSTALL.call_once(|| unsafe { error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error)) });

    let (sender, reports) = mpsc::channel();
    let work = move || {
        REPORTS.set(Some(sender));
        let context = Context::create();
        // SAFETY: the context is live, and the handler ignores its data pointer.
        unsafe {
            LLVMContextSetDiagnosticHandler(context.raw(), Some(on_diagnostic), ptr::null_mut());
            LLVMContextSetDiscardValueNames(context.raw(), 1);
        }
        job(&context)
    };
    // SAFETY: this function returns only once the thread has ended or will never run again, so nothing that `job`
    // borrows is used afterwards.
    let worker = unsafe { thread::Builder::new().stack_size(STACK_BYTES).spawn_unchecked(work) }.map_err(no_thread)?;

    let mut first_error = None;
    for report in reports {
        match report {
            Report::Fatal(message) => return Err(failure(first_error.unwrap_or(message))),
            Report::Error(message) => first_error = first_error.or(Some(message)),
        }
    }
    let result = worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
    first_error.map_or(result, |message| Err(failure(message)))
}

/// The diagnostic for a message of LLVM's.
pub fn failure(message: impl ToString) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("{FAILURE}: {}", message.to_string().trim_end()))
}

pub fn no_thread(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Span::NONE, format!("cannot start a thread: {error}"))
}

/// Whether a caller was waiting for the report.
fn report(report: Report) -> bool {
    REPORTS.with_borrow(|sender| sender.as_ref().is_some_and(|sender| sender.send(report).is_ok()))
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string that outlives the call.
    let message = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
    if report(Report::Fatal(message.clone())) {
        loop {
            thread::park();
        }
    }
    eprintln!("LLVM: {message}");
}

extern "C" fn on_diagnostic(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: `info` is live during the call, and its description is a C string that is ours to free.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            let description = LLVMGetDiagInfoDescription(info);
            report(Report::Error(CStr::from_ptr(description).to_string_lossy().into_owned()));
            LLVMDisposeMessage(description);
        }
    }
}
