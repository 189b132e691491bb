//! `abreast link FILE...`.

use std::path::PathBuf;

use abreast::Emit;
use abreast_llvm::Output;

use crate::invocation::Invocation;
use crate::outputs::Outputs;
use crate::report::Failure;

/// The first name of each flag that it takes.
pub const FLAGS: [&str; 8] =
    ["-o", "--emit-llvm", "--emit-llvm-text", "--help", "--version", "--quiet", "--nowrap", "--error-format"];

pub fn execute(invocation: &Invocation, paths: &[PathBuf]) -> Result<(), Failure> {
    let read = |path: &PathBuf| match std::fs::read(path) {
        Ok(bytes) => Ok((path.display().to_string(), bytes)),
        Err(error) => Err(format!("cannot read `{}`: {error}", path.display())),
    };
    let inputs = paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let form = if invocation.options.emit == Emit::LlvmText { Output::LlvmText } else { Output::Bitcode };
    let joined = abreast_llvm::link(&inputs, form).map_err(|error| error.message)?;
    let mut outputs = Outputs::default();
    match &invocation.output {
        Some(path) => outputs.add(path, joined),
        None => invocation.reporter.warning("no `-o` names an output, so the files are only checked"),
    }
    outputs.check_apart_from(paths)?;
    Ok(outputs.commit()?)
}
