//! Running the compiler and its products.

use std::path::Path;
use std::process::{Command, ExitStatus};

use abreast::Target;

pub const ABREAST: &str = env!("CARGO_BIN_EXE_abreast");

/// A hang fails its test.
const SECONDS: &str = "120";

const C_MAIN: &str = "void run(void);\nint main(void) { run(); return 0; }\n";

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

/// Links `test.o` with this C program, or with one that calls `run`. Code for NEON is emulated on other machines.
/// `None` if nothing here runs the target.
pub fn link_and_run(folder: &Path, main: Option<Vec<u8>>, target: Target) -> Result<Option<Outcome>, String> {
    std::fs::write(folder.join("main.c"), main.unwrap_or(C_MAIN.into())).unwrap();
    let (compiler, runner) = match target.arch.name() {
        "wasm32" => return link_and_run_in_node(folder).map(Some),
        _ if target.runs_on_host() => ("cc", "env"),
        "aarch64" => ("aarch64-linux-gnu-gcc", "qemu-aarch64"),
        _ => return Ok(None),
    };
    let linking = if target.runs_on_host() { "-pthread" } else { "-static" };
    Outcome::of(folder, compiler, &["main.c", "test.o", "-lm", linking, "-o", "test"]).exited(0)?;
    Outcome::of(folder, runner, &["./test"]).exited(0).map(Some)
}

fn link_and_run_in_node(folder: &Path) -> Result<Outcome, String> {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/wasm");
    let (tasks, runner) = (format!("{examples}/tasks.c"), format!("{examples}/run.mjs"));
    let flags = ["--target=wasm32-wasi", "-msimd128", "-Wl,-z,stack-size=8000000"];
    Outcome::of(folder, "clang-22", &[&flags[..], &["main.c", &tasks, "test.o", "-o", "test.wasm"]].concat())
        .exited(0)?;
    Outcome::of(folder, "node", &["--no-warnings", &runner, "test.wasm"]).exited(0)
}

pub fn same_lines(expected: &str, found: &str) -> Result<(), String> {
    let lines = |text| str::split(text, '\n').chain(["(the end)"]);
    match lines(expected).zip(lines(found)).enumerate().find(|(_, (expected, found))| expected != found) {
        Some((index, (expected, found))) => Err(format!("line {}:\nexpected {expected}\n   found {found}", index + 1)),
        None => Ok(()),
    }
}
