//! What the arguments ask for.

use std::path::PathBuf;

use crate::target::{self, Arch, Cpu, Os, Request};
use crate::{Emit, Interpretation, Options, Source, Target};

use crate::command_line::report::Reporter;
use crate::command_line::words::suggestion;

/// Ends the name of a target whose width the compiler chooses.
const AUTO: &str = "-auto";

#[derive(Default, PartialEq)]
pub enum Command {
    #[default]
    Compile,
    /// With its input files.
    Link(Vec<PathBuf>),
    Run,
    Explain,
    Print(Page),
}

/// What `--help` and its kin print. A shell's name stands for its completions.
#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Help,
    Version,
    SupportMatrix,
    Passes,
    Manual,
    Bash,
    Fish,
    Zsh,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DepfileFormat {
    MakeRule,
    List,
}

#[derive(Default)]
pub struct Invocation {
    pub command: Command,
    pub input: Option<String>,
    /// Complete but for what [`Invocation::options`] adds.
    pub options: Options,
    pub reporter: Reporter,
    pub time_passes: bool,

    pub target_names: Vec<String>,
    pub arch: Option<Arch>,
    pub os: Option<Os>,
    pub cpu: Option<Cpu>,
    pub avoid_zmm: bool,

    pub output: Option<PathBuf>,
    pub header: Option<PathBuf>,
    pub rust_bindings: Option<PathBuf>,
    /// `-dD` or `-dM`, which imply `-E`.
    pub macro_listing: Option<Emit>,
    pub depfile_format: Option<DepfileFormat>,
    pub depfile: Option<PathBuf>,
    pub depfile_target: Option<String>,

    pub threads: Option<usize>,
    #[cfg(feature = "shaders")]
    pub shader: crate::command_line::shader::request::Request,
    pub interpret: bool,
    /// Its entry is that of native runs too.
    pub interpretation: Interpretation,
}

impl Invocation {
    /// Whether an output is wanted that needs only the front end.
    pub fn wants_declarations(&self) -> bool {
        self.header.is_some() || self.rust_bindings.is_some() || self.depfile_format.is_some()
    }

    pub fn source(&self) -> Result<Source, String> {
        let input = self.input.as_deref().ok_or("no input file; `-` is standard input, and `--help` says more")?;
        let source = if input == "-" { Source::read("<stdin>", std::io::stdin()) } else { Source::file(input) };
        source.map_err(|error| format!("cannot read `{input}`: {error}"))
    }

    pub fn options(&self) -> Result<Options, String> {
        let mut options = self.options.clone();
        options.targets = match &self.target_names[..] {
            [] => vec![self.target(None)?],
            names => names.iter().map(|name| self.target(Some(name))).collect::<Result<_, _>>()?,
        };
        let named = options.targets.iter().zip(&self.target_names);
        options.auto_width = named.filter(|(_, name)| name.ends_with(AUTO)).map(|(target, _)| target.isa).collect();
        options.emit = self.macro_listing.unwrap_or(options.emit);
        options.header_name = self.header.clone().unwrap_or_default();
        options.colour = self.reporter.uses_colour();
        #[cfg(feature = "shaders")]
        self.complete_for_shaders(&mut options)?;
        Ok(options)
    }

    /// Gives the targets the width that is asked for, by `--width` or by their names.
    #[cfg(feature = "shaders")]
    fn complete_for_shaders(&self, options: &mut Options) -> Result<(), String> {
        let is_shader = self.input.as_ref().is_none_or(|input| Source::text(input, "").is_shader());
        if let Some(flag) = self.shader.flag.filter(|_| !is_shader) {
            return Err(format!("`{flag}` is an option for shaders"));
        }

        if self.shader.width.is_some() || self.target_names.iter().any(|name| Target::names_width(name)) {
            options.shader.width = crate::shader::Width::OfTarget;
        }
        for (target, width) in options.targets.iter_mut().zip(self.shader.width.into_iter().cycle()) {
            Target::new(target.isa, width).map_err(|error| error.to_string())?;
            *target = target.with_width(width);
        }
        Ok(())
    }

    fn target(&self, name: Option<&str>) -> Result<Target, String> {
        let name = name.map(|name| name.strip_suffix(AUTO).filter(|isa| !isa.contains('-')).unwrap_or(name));
        match Target::resolve(Request { name, arch: self.arch, os: self.os, cpu: self.cpu }) {
            Ok(mut target) => {
                target.avoid_zmm = self.avoid_zmm;
                Ok(target)
            }
            Err(target::Error::UnknownTarget(name)) => {
                Err(format!("unknown target `{name}`{}", suggestion(&name, target::target_names())))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}
