//! `abreast link FILE...`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::command_line::invocation::Invocation;
use crate::command_line::outputs::Outputs;
use crate::command_line::report::Failure;

/// The first name of each flag that it takes.
pub const FLAGS: [&str; 8] =
    ["-o", "--emit-llvm", "--emit-llvm-text", "--help", "--version", "--quiet", "--nowrap", "--error-format"];

/// Stops an endless input, such as a device.
const MOST_BYTES: u64 = 1 << 30;

pub fn execute(invocation: &Invocation, paths: &[PathBuf]) -> Result<(), Failure> {
    let named = |path: &PathBuf| match read(path) {
        Ok(bytes) => Ok((path.display().to_string(), bytes)),
        Err(error) => Err(format!("cannot read `{}`: {error}", path.display())),
    };
    let inputs = paths.iter().map(named).collect::<Result<Vec<_>, _>>()?;
    let joined = crate::link(&inputs, &invocation.options()?)?;
    let mut outputs = Outputs::default();
    match &invocation.output {
        Some(path) => outputs.add(path, joined),
        None => invocation.reporter.warning("no `-o` names an output, so the files are only checked"),
    }
    outputs.check_apart_from(paths)?;
    Ok(outputs.commit()?)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let input: Box<dyn Read> = if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if input.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::other(format!("it passes the limit of {} GiB", MOST_BYTES >> 30)));
    }
    Ok(bytes)
}
