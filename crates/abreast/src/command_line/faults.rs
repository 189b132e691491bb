//! What happens on a bug of ours.

/// `EX_SOFTWARE` of sysexits.h.
const INTERNAL_ERROR: i32 = 70;

pub fn install_handlers() {
    std::panic::set_hook(Box::new(|panic| {
        let command: Vec<_> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
        let backtrace = std::backtrace::Backtrace::capture();
        let is_captured = backtrace.status() == std::backtrace::BacktraceStatus::Captured;
        crate::command_line::report::write(&format!(
            "internal error: {panic}\n{}\
             This is a bug in abreast, not in your program. Please report it with this message and the source as\n\
             `-E` gives it.\n  version: {}  command: {}\n",
            if is_captured { backtrace.to_string() } else { String::new() },
            crate::command_line::help::version(),
            command.join(" "),
        ));
        std::process::exit(INTERNAL_ERROR);
    }));
    #[cfg(unix)]
    crate::command_line::process::watch_signals();
}
