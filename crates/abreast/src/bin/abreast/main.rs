//! The command line: that of `ispc`, `abreast run` and `abreast explain`.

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
mod words;

use std::process::ExitCode;

use invocation::{Command, Invocation};
use report::Failure;

fn main() -> ExitCode {
    faults::install_handlers();
    let mut invocation = Invocation::default();
    match arguments::read(&mut invocation).map_err(Failure::from).and_then(|()| execute(&invocation)) {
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
            Ok(outputs::print(abreast::explain(&invocation.source()?, &options)?.as_bytes())?)
        }
        Command::Print(page) => Ok(outputs::print(help::text(*page).as_bytes())?),
    }
}
