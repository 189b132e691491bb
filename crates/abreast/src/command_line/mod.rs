//! The command line: that of `ispc`, `abreast run`, `abreast explain`, `abreast lsp` and `abreast vulkan`.

mod arguments;
mod compile;
mod depfile;
mod faults;
mod flag;
mod flags;
mod help;
mod invocation;
mod link;
mod outputs;
#[cfg(unix)]
mod process;
mod report;
mod run;
#[cfg(feature = "shaders")]
mod shader;
#[cfg(unix)]
mod vulkan;
mod words;

use std::process::ExitCode;

pub(crate) use arguments::split;
use invocation::{Command, Invocation};
use report::Failure;

/// The options that some flags give for a source of this name. None may ask for an output or another command.
pub fn options(name: &str, flags: Vec<String>) -> Result<crate::Options, String> {
    let mut invocation = Invocation { input: Some(name.into()), ..Invocation::default() };
    arguments::apply(flags.into(), &mut invocation)?;
    let has_output = invocation.output.is_some() || invocation.wants_declarations();
    let options = invocation.options()?;
    if invocation.command != Command::Compile || has_output || options.emit != crate::Emit::Object {
        return Err("a flag asks for an output, which only the command line writes".into());
    }
    Ok(crate::Options { colour: false, ..options })
}

/// Those of the arguments of a whole command, whatever it writes.
pub(crate) fn options_of_command(arguments: Vec<String>) -> Result<crate::Options, String> {
    let mut invocation = Invocation::default();
    arguments::apply(arguments.into(), &mut invocation)?;
    invocation.options()
}

pub fn main() -> ExitCode {
    faults::install_handlers();
    let mut invocation = Invocation::default();
    let outcome = match std::env::args_os().nth(1) {
        #[cfg(unix)]
        Some(first) if first == "vulkan" => vulkan::execute(std::env::args_os().skip(2)),
        // Editors add flags of their own, such as `--stdio`.
        Some(first) if first == "lsp" => crate::lsp::serve().map_err(|error| error.to_string().into()),
        _ => arguments::read(&mut invocation).map_err(Failure::from).and_then(|()| execute(&invocation)),
    };
    match outcome {
        #[cfg(unix)]
        Ok(()) if matches!(invocation.command, Command::Compile) => process::exit_with_success(),
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            invocation.reporter.failure(&failure);
            ExitCode::FAILURE
        }
    }
}

fn execute(invocation: &Invocation) -> Result<(), Failure> {
    match &invocation.command {
        Command::Compile => compile::execute(invocation),
        Command::Link(inputs) => link::execute(invocation, inputs),
        Command::Run => run::execute(invocation),
        Command::Explain => {
            let options = invocation.options()?;
            Ok(outputs::print(crate::explain(&invocation.source()?, &options)?.as_bytes())?)
        }
        Command::Print(page) => Ok(outputs::print(help::text(*page).as_bytes())?),
    }
}
