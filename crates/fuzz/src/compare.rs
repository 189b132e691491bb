//! One generated program, run in several ways through the command line.

use std::fs;
use std::path::Path;
use std::process::Command;

use abreast_target::{Target, target_names};
use fastrand::Rng;

use crate::generate;
use crate::shrink::shrink;
use crate::tree::{Language, Node};

const SECONDS: &str = "30";
const FILE: &str = "program.ispc";
const C_MAIN: &str = "void run(void);\nint main(void) { run(); return 0; }\n";
const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O2", "-O2", "-O2"];
const OCCASIONAL_FLAGS: [&str; 4] =
    ["--addressing=64", "--opt=disable-gathers", "--opt=disable-scatters", "--wrap-signed-int"];

/// What a run printed, or the first line of why it failed.
type Printed = Result<String, String>;

#[derive(Clone, Debug, PartialEq)]
enum Way {
    /// The checked interpreter on the front end's IR.
    Reference,
    After(String),
    Native,
    Twin,
}

pub struct Trial<'a> {
    abreast: &'a Path,
    folder: tempfile::TempDir,
    program: Node,
    has_twin: bool,
    target: Target,
    flags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    way: Way,
    /// `None` if it ran, and printed something else than the reference.
    error: Option<String>,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.way {
            Way::Reference => write!(out, "interpreted")?,
            Way::After(pass) => write!(out, "interpreted after {pass}")?,
            Way::Native => write!(out, "native")?,
            Way::Twin => write!(out, "the C twin")?,
        }
        write!(out, ": {}", self.error.as_deref().unwrap_or("the output differs"))
    }
}

impl<'a> Trial<'a> {
    /// The program depends on the seed alone, and the target also on what this machine runs.
    pub fn new(abreast: &'a Path, seed: u64) -> Trial<'a> {
        let mut random = Rng::with_seed(seed);
        let has_twin = random.u8(..3) == 0;
        let program = generate::program(random.fork(), has_twin);
        let targets = target_names().filter_map(|name| Target::from_name(&name).ok()).filter(can_run);
        // The widest gangs are slow to compile, so they get fewer turns.
        let targets: Vec<_> =
            targets.flat_map(|it| std::iter::repeat_n(it, if it.width > 16 { 1 } else { 3 })).collect();
        let target = targets[random.usize(..targets.len())];
        let mut flags =
            vec![format!("--target={target}"), LEVELS[random.usize(..LEVELS.len())].into(), "--opt=disable-fma".into()];
        flags.extend(OCCASIONAL_FLAGS.into_iter().filter(|_| random.u8(..8) == 0).map(String::from));
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        Trial { abreast, folder, program, has_twin, target, flags }
    }

    pub fn has_twin(&self) -> bool {
        self.has_twin
    }

    /// The program, with the command that runs it.
    pub fn source(&self) -> String {
        format!("// RUN: {}\n{}", self.flags.join(" "), self.program.source(Language::Ispc))
    }

    pub fn compare(&self) -> Result<(), Failure> {
        let failure = |way, error| Failure { way, error };
        let expected =
            self.run(&self.program, &Way::Reference).map_err(|error| failure(Way::Reference, Some(error)))?;
        for way in [Way::Native].into_iter().chain(self.has_twin.then_some(Way::Twin)) {
            match self.run(&self.program, &way) {
                Ok(printed) if printed == expected => {}
                printed => return Err(failure(way, printed.err())),
            }
        }
        Ok(())
    }

    /// The same failure in the interpreter, after the earliest pass that shows it.
    pub fn blame(&self, failure: Failure) -> Failure {
        if failure.way != Way::Native {
            return failure;
        }
        let expected = self.run(&self.program, &Way::Reference);
        let dumps = self.abreast(&["--dump-after=all", "--emit-ir", "-o", "program.ir"]).output();
        let dumps =
            dumps.map(|it| String::from_utf8_lossy(&[it.stdout, it.stderr].concat()).into_owned()).unwrap_or_default();
        let passes = dumps.lines().filter_map(|line| Some(line.strip_prefix("// after ")?.split_once(',')?.0));
        let earliest = passes.skip(1).map(|pass| Way::After(pass.into())).find_map(|way| {
            let printed = self.run(&self.program, &way);
            // Legal code may use the target's intrinsics, and may read past the end of an object.
            let is_beyond_interpreter = printed.is_err() && way == Way::After("legalise".into());
            (printed != expected && !is_beyond_interpreter).then(|| Failure { way, error: printed.err() })
        });
        earliest.unwrap_or(failure)
    }

    pub fn shrink(&mut self, failure: &Failure) {
        let mut program = self.program.clone();
        shrink(&mut program, &mut |candidate| self.fails_as(candidate, failure));
        self.program = program;
    }

    fn fails_as(&self, program: &Node, failure: &Failure) -> bool {
        let printed = self.run(program, &failure.way);
        let reference = || self.run(program, &Way::Reference);
        printed.as_ref().err() == failure.error.as_ref()
            && (failure.way == Way::Reference || reference().is_ok_and(|expected| printed != Ok(expected)))
    }

    fn run(&self, program: &Node, way: &Way) -> Printed {
        let write = |name, language| {
            fs::write(self.folder.path().join(name), program.source(language)).map_err(|it| it.to_string())
        };
        write(FILE, Language::Ispc)?;
        match way {
            Way::Reference => printed(self.abreast(&["run", "--check"])),
            Way::After(pass) => printed(self.abreast(&["run", &format!("--interpret-after={pass}")])),
            Way::Native if self.target.runs_on_host() => printed(self.abreast(&["run", "--threads=1"])),
            Way::Native => {
                fs::write(self.folder.path().join("main.c"), C_MAIN).map_err(|error| error.to_string())?;
                printed(self.abreast(&["-o", "program.o"]))?;
                printed(self.command("aarch64-linux-gnu-gcc", &["-static", "main.c", "program.o", "-o", "program"]))?;
                printed(self.command("qemu-aarch64", &["program"]))
            }
            Way::Twin => {
                write("twin.c", Language::C)?;
                let width = format!("-DprogramCount={}", self.target.width);
                printed(self.command("cc", &["twin.c", "-w", "-fwrapv", "-ffp-contract=off", &width, "-o", "twin"]))?;
                printed(self.command("./twin", &[]))
            }
        }
    }

    fn abreast(&self, args: &[&str]) -> Command {
        let mut command = self.command(self.abreast, args);
        command.args([FILE, "--woff"]).args(&self.flags);
        command
    }

    fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = Command::new("timeout");
        command.arg(SECONDS).arg(program.as_ref()).args(args).current_dir(self.folder.path()).env_remove("ISPC_ARGS");
        command
    }
}

/// NEON is emulated where the machine lacks it.
fn can_run(target: &Target) -> bool {
    target.runs_on_host() || target.arch.name() == "aarch64"
}

fn printed(mut command: Command) -> Printed {
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    // Numbers change as a program shrinks, and a panic gives its place before its cause.
    let stderr = String::from_utf8_lossy(&output.stderr).replace(|it: char| it.is_ascii_digit(), "");
    let cause = stderr.lines().find(|line| !line.is_empty() && !line.contains("panicked at"));
    let without_symbols =
        |line: &str| line.split(' ').filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" ");
    Err(cause.map_or(output.status.to_string(), without_symbols))
}
