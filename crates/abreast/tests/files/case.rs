//! A test file: its commands, and what each must give.

use std::fs;
use std::path::{Path, PathBuf};

use abreast::Target;
use libtest_mimic::Completion;

use crate::diagnostics::{self, Diagnostic};
use crate::patterns::{self, Pattern};
use crate::process::{ABREAST, Outcome, link_and_run, same_lines};
use crate::resources::Resources;

/// For a file with an expected output and no `RUN` line.
const DEFAULT_RUNS: &[&str] = &[
    "--target=avx2-i32x8 --check",
    "--target=sse2-i32x4 -O2",
    "--target=avx2-i32x8 -O0",
    "--target=avx2-i32x16 -O2",
    "--target=avx512skx-x16 -O2",
    "--target=neon-i32x4 -O0",
    "--target=neon-i32x8 -O2",
];

/// The same for a shader.
const DEFAULT_DISPATCHES: &[&str] = &[
    "--target=avx2-i32x8 --check",
    "--target=sse2-i32x4",
    "--target=avx2-i32x8 --skip-pass=inline",
    "--target=avx2-i32x16",
    "--target=avx512skx-x16",
    "--target=neon-i32x4",
];

/// Such a program is also linked for this, and run by Node.
const WASM: &str = "--target=wasm-i32x4";

const DEFAULT_COMPILE: &str = "--target=avx2-i32x8";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Run,
    Link,
    Compile,
    /// Prints the IR after only the passes that the flags name.
    Passes,
}

struct Command {
    action: Action,
    flags: String,
    patterns: Vec<Pattern>,
}

pub struct Case {
    path: PathBuf,
    flags: String,
    /// For `abreast run` alone.
    run_flags: String,
    commands: Vec<Command>,
    output: Option<String>,
    diagnostics: Vec<Diagnostic>,
    /// The flags that only `abreast run` takes for a shader. None for a program.
    dispatch: Option<String>,
    resources: Resources,
}

impl Case {
    pub fn read(path: &Path) -> Result<Case, String> {
        let source = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let output = fs::read_to_string(path.with_extension("expected")).ok();
        let diagnostics = diagnostics::expected(&source)?;
        let is_shader = path.extension().is_some_and(|it| it != "ispc" && it != "ir");
        let (flags, run_flags, commands, resources) = Default::default();
        let dispatch = is_shader.then(|| "--groups 1".into());
        let mut case = Case { path: path.into(), flags, run_flags, commands, output, diagnostics, dispatch, resources };
        case.read_directives(&source)?;
        let has_results = case.output.is_some() || case.resources.expects_any();
        if has_results && case.commands.iter().all(|command| command.action != Action::Run) {
            if is_shader { DEFAULT_DISPATCHES } else { DEFAULT_RUNS }
                .iter()
                .for_each(|flags| case.add(Action::Run, flags));
            if !is_shader {
                case.add(Action::Link, WASM);
            }
        } else if case.commands.is_empty() {
            case.add(Action::Compile, DEFAULT_COMPILE);
        }
        let has_patterns = case.commands.iter().any(|command| !command.patterns.is_empty());
        let asserts = has_patterns || has_results || !case.diagnostics.is_empty();
        asserts
            .then_some(case)
            .ok_or("the test has no `.expected` file, no `CHECK` or `EXPECT`, and no `//~` comment".into())
    }

    fn add(&mut self, action: Action, flags: &str) {
        self.commands.push(Command { action, flags: flags.into(), patterns: Vec::new() });
    }

    /// A run of patterns applies to the run of commands before it.
    fn read_directives(&mut self, source: &str) -> Result<(), String> {
        let mut first = 0;
        let comments =
            source.lines().map(str::trim).filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("; ")));
        for (keyword, text) in comments.filter_map(|comment| comment.split_once(':')) {
            if self.commands.last().is_some_and(|last| !last.patterns.is_empty())
                && matches!(keyword, "RUN" | "LINK" | "COMPILE" | "PASSES")
            {
                first = self.commands.len();
            }
            match keyword {
                "RUN" => self.add(Action::Run, text),
                "LINK" => self.add(Action::Link, text),
                "COMPILE" => self.add(Action::Compile, text),
                "PASSES" => self.add(Action::Passes, &format!("--passes={}", text.replace(' ', ""))),
                "FLAGS" => self.flags += text,
                "RUN-FLAGS" => self.run_flags += text,
                "DISPATCH" => self.dispatch = Some(text.into()),
                "TOLERANCE" => {
                    self.resources.tolerance = text.trim().parse().map_err(|_| "the tolerance is no number")?
                }
                _ if keyword.starts_with("BIND ") || keyword.starts_with("EXPECT ") => {
                    self.resources.add(keyword, text).ok_or(format!("`{keyword}:{text}` is malformed"))?;
                }
                _ if keyword.starts_with("CHECK") => {
                    let pattern = Pattern::new(keyword, text).filter(|_| !self.commands.is_empty());
                    let pattern = pattern.ok_or(format!("`{keyword}:{text}` is malformed, or follows no command"))?;
                    self.commands[first..].iter_mut().for_each(|command| command.patterns.push(pattern.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A name for each command, from its flags.
    pub fn command_names(&self) -> impl Iterator<Item = String> {
        self.commands.iter().map(|command| format!("{:?} {}", command.action, command.flags.trim()))
    }

    pub fn run(&self, command: usize) -> Result<Completion, String> {
        let ran = self.run_command(&self.commands[command])?;
        Ok(if ran { Completion::Completed } else { Completion::ignored_with("this CPU cannot run its target") })
    }

    /// Gives false if nothing here can run it.
    fn run_command(&self, command: &Command) -> Result<bool, String> {
        let scratch = tempfile::tempdir().unwrap();
        let file = &*self.input(scratch.path())?;
        let args: Vec<&str> =
            [file].into_iter().chain(command.flags.split_whitespace()).chain(self.flags.split_whitespace()).collect();
        let has = |prefix: &str| args.iter().any(|arg| arg.starts_with(prefix));
        let named = args.iter().find_map(|arg| Target::from_name(arg.strip_prefix("--target=")?).ok());
        let target = named.unwrap_or_else(Target::host);
        let outcome = match command.action {
            Action::Run if !(target.runs_on_host() || has("--interpret") || has("--check")) => return Ok(false),
            Action::Run => {
                let (bindings, dispatch) =
                    (self.resources.flags(scratch.path()), self.dispatch.as_deref().unwrap_or(""));
                let more: Vec<&str> = bindings.iter().map(String::as_str).chain(dispatch.split_whitespace()).collect();
                let outcome =
                    self.abreast(&[&["run"], &args, &more, &Vec::from_iter(self.run_flags.split_whitespace())])?;
                self.resources.check(scratch.path()).map(|()| outcome)?
            }
            Action::Link => match self.link_and_run(scratch.path(), &args, target)? {
                Some(outcome) => outcome,
                None => return Ok(false),
            },
            Action::Passes => {
                let args = [&args[..], named.is_none().then_some(DEFAULT_COMPILE).as_slice()].concat();
                if let Some(expected) = &self.output {
                    same_lines(expected, &self.abreast(&[&["run", "--interpret"], &args])?.stdout)?;
                }
                self.abreast(&[&args, &["--no-internal-export-functions", "--emit-ir", "-o", "-"]])?
            }
            Action::Compile if has("--dump-after") => self.abreast(&[&args, &["--emit-ir", "-o", "/dev/null"]])?,
            Action::Compile if has("--emit-") || has("-E") => self.abreast(&[&args, &["-o", "-"]])?,
            Action::Compile => self.abreast(&[&args, &["--emit-asm", "-o", "-"]])?,
        };
        if let Some(expected) = self.output.as_ref().filter(|_| matches!(command.action, Action::Run | Action::Link)) {
            same_lines(expected, &outcome.stdout)?;
        }
        patterns::check(&command.patterns, &(outcome.stdout + &outcome.stderr)).map(|()| true)
    }

    /// The name of the file to compile. SPIR-V is assembled first, and must be valid.
    fn input(&self, scratch: &Path) -> Result<String, String> {
        if self.path.extension().is_none_or(|it| it != "spvasm") {
            return Ok(self.path.file_name().unwrap().to_str().unwrap().into());
        }
        let vulkan = ["--target-env", "vulkan1.3"];
        Outcome::of(scratch, "spirv-as", &[&vulkan[..], &[self.path.to_str().unwrap(), "-o", "test.spv"]].concat())
            .exited(0)?;
        Outcome::of(scratch, "spirv-val", &[&vulkan[..], &["test.spv"]].concat()).exited(0)?;
        Ok(scratch.join("test.spv").display().to_string())
    }

    fn abreast(&self, args: &[&[&str]]) -> Result<Outcome, String> {
        // Warnings quote the source, in which patterns might match.
        let quiet = self.diagnostics.iter().all(|it| it.severity == "error").then_some("--woff");
        let outcome = Outcome::of(self.path.parent().unwrap(), ABREAST, &[&args.concat(), quiet.as_slice()].concat());
        diagnostics::check(&self.diagnostics, &outcome.stderr)?;
        outcome.exited(self.diagnostics.iter().any(|it| it.severity == "error").into())
    }

    /// Links with the C file of the same name, or with a `main` that calls `run`.
    fn link_and_run(&self, folder: &Path, args: &[&str], target: Target) -> Result<Option<Outcome>, String> {
        let object = folder.join("test.o");
        // In WebAssembly it is only for shared libraries.
        let pic = (target.isa != abreast::Isa::Wasm).then_some("--pic");
        self.abreast(&[args, pic.as_slice(), &["-o", object.to_str().unwrap()]])?;
        link_and_run(folder, fs::read(self.path.with_extension("c")).ok(), target)
    }
}
