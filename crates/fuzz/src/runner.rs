//! Runs a generated program on each engine, through the command line.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use abreast_glsl::glslang;

use crate::glsl::{self, BUFFER_BYTES, INPUTS, OUTPUTS};
use crate::ispc;
use crate::setup::{Kind, Setup};
use crate::tree::{Language, Node};

const MOST_INVOCATIONS: i32 = 1024;
const SECONDS: &str = "60";
/// Without `-frounding-math`, GCC 12 gives -0 for `0.0f - (float)zero`.
const TWIN_FLAGS: [&str; 7] =
    ["-w", "-fwrapv", "-frounding-math", "-ffp-contract=off", "-fexcess-precision=16", "-pipe", "-lm"];
/// Names a program that runs shaders on a Vulkan driver, with the command line of `abreast run`.
const VULKAN_VARIABLE: &str = "ABREAST_VULKAN";

#[derive(Clone, Debug, PartialEq)]
pub enum Engine {
    /// The checked interpreter on the front end's IR.
    Reference,
    After(String),
    /// To objects, and no further.
    Compiled,
    Native,
    /// An ISPC program as C, or a shader on a Vulkan driver.
    Twin,
}

/// What a run printed or saved, or the first line of why it failed.
pub type Outcome = Result<Vec<u8>, String>;

pub struct Runner<'a> {
    pub abreast: &'a Path,
    pub kind: Kind,
    pub folder: tempfile::TempDir,
    pub setup: Setup,
}

pub fn has_vulkan() -> bool {
    std::env::var_os(VULKAN_VARIABLE).is_some()
}

impl Runner<'_> {
    /// Writes the program's file, for every run until the next call.
    pub fn load(&self, program: &Node) -> Result<(), String> {
        self.write(&self.file(), self.input(program, false)?)
    }

    /// Runs the program that was loaded last.
    pub fn run(&self, program: &Node, engine: &Engine) -> Outcome {
        match engine {
            // Generated programs count in uniforms under varying conditions on purpose.
            Engine::Reference => self.execute(self.abreast(&["run", "--check", "--allow-conflicts"])),
            Engine::After(pass) => self.execute(self.abreast(&["run", &format!("--interpret-after={pass}")])),
            Engine::Compiled => self.compile(program),
            Engine::Native if self.setup.is_linked() => self.link_and_run(program),
            Engine::Native => self.execute(self.abreast(&["run", "--threads=1"])),
            Engine::Twin if self.kind == Kind::Shader => {
                let driver = std::env::var_os(VULKAN_VARIABLE).ok_or(VULKAN_VARIABLE)?;
                let width = self.setup.target.width.to_string();
                self.execute(self.command(driver, &["run", &self.file(), "--width", &width, "--threads", "1"]))
            }
            Engine::Twin => {
                self.write("twin.c", program.source(Language::C))?;
                let width = format!("-DprogramCount={}", self.setup.target.width);
                printed(self.command("cc", &[&["twin.c", &width, "-o", "twin"], &TWIN_FLAGS[..]].concat()))?;
                printed(self.command("./twin", &[]))
            }
        }
    }

    /// The passes after which the program that ran last can be interpreted, in their order.
    pub fn passes(&self) -> Vec<String> {
        let dumps = self.abreast(&["--dump-after=all", "--emit-ir", "-o", "program.ir"]).output();
        let dumps = dumps.map(|it| String::from_utf8_lossy(&it.stderr).into_owned()).unwrap_or_default();
        let passes = dumps.lines().filter_map(|line| Some(line.strip_prefix("// after ")?.split_once(',')?.0));
        passes.filter(|pass| !["front-end", "prepare", "barriers"].contains(pass)).map(String::from).collect()
    }

    /// Runs a command like `abreast run`. A shader gets its buffers, and its result is what it leaves in them.
    fn execute(&self, mut command: Command) -> Outcome {
        if self.kind == Kind::Ispc {
            return printed(command);
        }
        self.write("in", glsl::input())?;
        self.write("push", glsl::PUSH)?;
        self.write("zeros", vec![0; BUFFER_BYTES])?;
        command.args(["--groups", &glsl::GROUPS.map(|it| it.to_string()).join(","), "--push", "push"]);
        for binding in INPUTS {
            command.args(["--bind", &format!("0.{binding}=in")]);
        }
        for binding in OUTPUTS {
            command.args(["--bind", &format!("0.{binding}=zeros"), "--save", &format!("0.{binding}=out{binding}")]);
        }
        printed(command)?;
        let saved = OUTPUTS.map(|binding| fs::read(self.folder.path().join(format!("out{binding}"))));
        Ok(saved.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?.concat())
    }

    /// Compiles the program as it is for a host in C, for all its targets.
    fn compile(&self, program: &Node) -> Outcome {
        let file = format!("hosted/{}", self.file());
        fs::create_dir_all(self.folder.path().join("hosted")).map_err(|error| error.to_string())?;
        self.write(&file, self.input(program, true)?)?;
        let targets = self.setup.targets_flag();
        let mut command =
            self.command(self.abreast, &[&file, &targets, "--woff", "-o", "program.o", "-h", "program.h"]);
        command.args(&self.setup.flags);
        printed(command)
    }

    fn link_and_run(&self, program: &Node) -> Outcome {
        self.compile(program)?;
        let host = if self.kind == Kind::Ispc { ispc::host(&program.source(Language::Own)) } else { glsl::host() };
        self.write("main.c", host)?;
        let (compiler, linking): (_, &[&str]) = match self.setup.target.runs_on_host() {
            true => ("cc", &[]),
            false => ("aarch64-linux-gnu-gcc", &["-static"]),
        };
        let mut link = self.command(compiler, linking);
        link.args(["-w", "-pipe", "main.c", "program.o", "-o", "program"]);
        if self.setup.targets.len() > 1 {
            link.args(self.setup.targets.iter().map(|it| format!("program_{}.o", it.suffix())));
        }
        link.arg("-lm");
        printed(link)?;
        printed(self.command(if self.setup.target.runs_on_host() { "env" } else { "qemu-aarch64" }, &["./program"]))
    }

    fn file(&self) -> String {
        format!("program.{}", if self.kind == Kind::Ispc { "ispc" } else { "spv" })
    }

    /// A shader is compiled here, since glslang takes longer to start than a run takes.
    fn input(&self, program: &Node, is_hosted: bool) -> Result<Vec<u8>, String> {
        let source = program.source(Language::Own).replace("#if HOSTED", if is_hosted { "#if 1" } else { "#if 0" });
        if self.kind == Kind::Ispc {
            return Ok(source.into());
        }
        let words = glslang::compile(&source, false, MOST_INVOCATIONS, &mut |_| None)?;
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), String> {
        fs::write(self.folder.path().join(name), bytes).map_err(|error| error.to_string())
    }

    fn abreast(&self, args: &[&str]) -> Command {
        let mut command = self.command(self.abreast, args);
        command.args([&self.file(), "--woff", &format!("--target={}", self.setup.target)]).args(&self.setup.flags);
        command
    }

    fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new("timeout");
        command.arg(SECONDS).arg(program).args(args).current_dir(self.folder.path()).env_remove("ISPC_ARGS");
        command
    }
}

fn printed(mut command: Command) -> Outcome {
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    // Numbers change as a program shrinks, and a panic gives its place before its cause.
    let stderr = String::from_utf8_lossy(&output.stderr).replace(|it: char| it.is_ascii_digit(), "");
    let cause = stderr.lines().find(|line| !line.is_empty() && !line.contains("panicked at"));
    let without_symbols =
        |line: &str| line.split(' ').filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" ");
    Err(cause.map_or(output.status.to_string(), without_symbols))
}
