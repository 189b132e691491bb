//! What happens on a bug of ours, or on a signal.

/// `EX_SOFTWARE` of sysexits.h.
const INTERNAL_ERROR: i32 = 70;

pub fn install_handlers() {
    std::panic::set_hook(Box::new(|panic| {
        let command: Vec<_> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let backtrace = std::backtrace::Backtrace::capture();
        let is_captured = backtrace.status() == std::backtrace::BacktraceStatus::Captured;
        crate::report::write(&format!(
            "internal error: {panic}\n{}\
             This is a bug in abreast, not in your program. Please report it with this message and the source as\n\
             `-E` gives it.\n  version: {}  command: {}\n",
            if is_captured { backtrace.to_string() } else { String::new() },
            crate::help::version(),
            command.join(" "),
        ));
        std::process::exit(INTERNAL_ERROR);
    }));
    #[cfg(unix)]
    watch_signals();
}

/// Dies of a signal as usual, so that shells and make stop too, but not while outputs are being replaced.
#[cfg(unix)]
fn watch_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    // Catching SIGXFSZ turns a limit on file size into an error of the write.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
    let watch = move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let _outputs = crate::outputs::REPLACING.lock();
            crate::report::write("error: interrupted\n");
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::spawn(watch);
}

/// Lets a closed pipe end the process, as it would a C program: compiled code does not check what it prints.
pub fn stop_on_closed_pipe() {
    #[cfg(unix)]
    let _ =
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGPIPE, std::sync::Arc::new(true.into()));
}
