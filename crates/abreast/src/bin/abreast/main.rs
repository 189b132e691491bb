//! The command line: that of `ispc`, and `abreast run`.

mod arguments;
mod compile;
mod depfile;
mod faults;
mod flags;
mod help;
mod invocation;
mod outputs;
mod report;
mod run;

use std::process::ExitCode;

use invocation::{Command, Invocation};
use report::Failure;

fn main() -> ExitCode {
    faults::install_handlers();
    let mut invocation = Invocation::default();
    match arguments::read(&mut invocation).map_err(Failure::from).and_then(|()| execute(&invocation)) {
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
        Command::Run => run::execute(invocation),
        Command::Print(text) => Ok(outputs::print(text.as_bytes())?),
    }
}
