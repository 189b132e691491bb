//! Running the compiler and its products.

use std::path::Path;
use std::process::{Command, ExitStatus};

use abreast::Target;

pub const ABREAST: &str = env!("CARGO_BIN_EXE_abreast");

/// A hang fails its test.
const SECONDS: &str = "120";

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(folder: &Path, program: &str, args: &[&str]) -> Outcome {
        let mut command = Command::new("timeout");
        let output = command.args([SECONDS, program]).args(args).current_dir(folder).env_remove("ISPC_ARGS").output();
        let output = output.expect("coreutils' `timeout` is installed");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { status: output.status, stdout, stderr }
    }

    pub fn exited(self, code: i32) -> Result<Outcome, String> {
        if self.status.code() == Some(code) { Ok(self) } else { Err(format!("{}\n{}", self.status, self.stderr)) }
    }
}

pub fn runs_here(target: &str) -> bool {
    Target::from_name(target).is_ok_and(|target| target.runs_on_host())
}

pub fn same_lines(expected: &str, found: &str) -> Result<(), String> {
    let lines = |text| str::split(text, '\n').chain(["(the end)"]);
    match lines(expected).zip(lines(found)).enumerate().find(|(_, (expected, found))| expected != found) {
        Some((index, (expected, found))) => Err(format!("line {}:\nexpected {expected}\n   found {found}", index + 1)),
        None => Ok(()),
    }
}
