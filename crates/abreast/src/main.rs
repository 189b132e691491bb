//! The command line.

fn main() -> std::process::ExitCode {
    abreast::command_line::main()
}
