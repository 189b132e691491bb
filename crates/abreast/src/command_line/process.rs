//! The state of this process that the C library keeps: its signals, its end, and the stream that compiled code
//! prints to.

#![allow(unsafe_code, reason = "Rust's library has no interface to these")]

use std::sync::Arc;

use libc::{SIGPIPE, SIGXFSZ, c_int};

/// Those that leave a process alive, those that cannot be caught, and those that report a thread's own fault.
#[rustfmt::skip]
const UNWATCHED: [c_int; 17] = {
    use libc::*;
    [
        SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH,
        SIGKILL, SIGSTOP,
        SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGSYS, SIGTRAP,
    ]
};

/// Dies of a signal as usual, so that shells and make stop too, but not while outputs are being replaced.
/// A signal that the parent ignores, as `nohup` does, stays ignored.
pub fn watch_signals() {
    let watched = (1..=64).filter(|&signal| !UNWATCHED.contains(&signal) && has_default_action(signal));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(watched) else { return };
    std::thread::spawn(move || {
        // Catching SIGXFSZ turns a limit on file size into an error of the write.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let _outputs = crate::command_line::outputs::REPLACING.lock();
            crate::command_line::report::write("error: interrupted\n");
            // SAFETY: no handler is installed, and neither call takes a pointer.
            unsafe {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    });
}

/// False too for a number that is no signal's.
fn has_default_action(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    }
}

/// Lets a closed pipe end the process, as it would a C program: compiled code does not check what it prints.
pub fn stop_on_closed_pipe() {
    let _ = signal_hook::flag::register_conditional_default(SIGPIPE, Arc::new(true.into()));
}

/// Fails if anything that compiled code has printed could not be written.
pub fn check_printed() -> Result<(), String> {
    unsafe extern "C" {
        #[cfg_attr(not(target_os = "linux"), link_name = "__stdoutp")]
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the C library's stream is open for as long as the process runs, and locks itself.
    let has_failed = unsafe { libc::fflush(stdout) != 0 || libc::ferror(stdout) != 0 };
    if has_failed { Err("cannot write to standard output".into()) } else { Ok(()) }
}

/// Ends the process without running the destructors of LLVM's globals, which take a tenth of a small compilation.
pub fn exit_with_success() -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(0) }
}
