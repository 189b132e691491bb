//! One generated program, with a target and flags, and whether the ways to run it agree.

use std::path::Path;

use abreast_target::{Target, target_names};
use fastrand::Rng;

use crate::shrink::shrink;
use crate::tree::{Language, Node};
use crate::ways::{Kind, Runner, Way, has_vulkan};
use crate::{glsl, ispc};

const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O2", "-O2", "-O2"];
const OCCASIONAL_FLAGS: [&str; 4] =
    ["--addressing=64", "--opt=disable-gathers", "--opt=disable-scatters", "--wrap-signed-int"];
/// The widest subgroups that a Vulkan driver is trusted with.
const TWIN_WIDTH: u32 = 8;

pub struct Trial<'a> {
    runner: Runner<'a>,
    program: Node,
    has_twin: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    way: Way,
    /// `None` if it ran, and gave something else than the reference.
    error: Option<String>,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.way {
            Way::Reference => write!(out, "interpreted")?,
            Way::After(pass) => write!(out, "interpreted after {pass}")?,
            Way::Native => write!(out, "native")?,
            Way::Twin => write!(out, "the twin")?,
        }
        write!(out, ": {}", self.error.as_deref().unwrap_or("the output differs"))
    }
}

impl<'a> Trial<'a> {
    /// The program depends on the seed alone, and the target also on what this machine runs.
    pub fn new(abreast: &'a Path, kind: Kind, seed: u64) -> Trial<'a> {
        let mut random = Rng::with_seed(seed);
        let is_independent = random.u8(..3) == 0;
        let program = match kind {
            Kind::Ispc => ispc::program(random.fork(), is_independent),
            Kind::Shader => glsl::program(random.fork()),
        };
        let targets = target_names().filter_map(|name| Target::from_name(&name).ok()).filter(can_run);
        // The widest gangs are slow to compile, and emulated ones to link, so they get fewer turns.
        let turns = |target: Target| if target.width > 16 || !target.runs_on_host() { 1 } else { 3 };
        let targets: Vec<_> = targets.flat_map(|it| std::iter::repeat_n(it, turns(it))).collect();
        let target = targets[random.usize(..targets.len())];
        let mut flags =
            vec![format!("--target={target}"), LEVELS[random.usize(..LEVELS.len())].into(), "--opt=disable-fma".into()];
        flags.extend(OCCASIONAL_FLAGS.into_iter().filter(|_| random.u8(..8) == 0).map(String::from));
        let has_twin = if kind == Kind::Ispc { is_independent } else { has_vulkan() && target.width <= TWIN_WIDTH };
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        Trial { runner: Runner { abreast, kind, folder, target, flags }, program, has_twin }
    }

    pub fn has_twin(&self) -> bool {
        self.has_twin
    }

    /// The program, with the flags that it runs with.
    pub fn source(&self) -> String {
        format!("// RUN: {}\n{}", self.runner.flags.join(" "), self.program.source(Language::Own))
    }

    pub fn compare(&self) -> Result<(), Failure> {
        let (run, failure) = (|way: &Way| self.runner.run(&self.program, way), |way, error| Failure { way, error });
        let expected = run(&Way::Reference).map_err(|error| failure(Way::Reference, Some(error)))?;
        for way in [Way::Native].into_iter().chain(self.has_twin.then_some(Way::Twin)) {
            match run(&way) {
                Ok(result) if result == expected => {}
                result => return Err(failure(way, result.err())),
            }
        }
        Ok(())
    }

    /// The same failure in the interpreter, after the earliest pass that shows it.
    pub fn blame(&self, failure: Failure) -> Failure {
        if failure.way != Way::Native {
            return failure;
        }
        let expected = self.runner.run(&self.program, &Way::Reference);
        let earliest = self.runner.passes().into_iter().map(Way::After).find_map(|way| {
            let result = self.runner.run(&self.program, &way);
            // Legal code may use the target's intrinsics, and may read past the end of an object.
            let is_beyond_interpreter = result.is_err() && way == Way::After("legalise".into());
            (result != expected && !is_beyond_interpreter).then(|| Failure { way, error: result.err() })
        });
        earliest.unwrap_or(failure)
    }

    pub fn shrink(&mut self, failure: &Failure) {
        let mut program = self.program.clone();
        shrink(&mut program, &mut |candidate| self.fails_as(candidate, failure));
        self.program = program;
    }

    fn fails_as(&self, program: &Node, failure: &Failure) -> bool {
        let result = self.runner.run(program, &failure.way);
        let reference = || self.runner.run(program, &Way::Reference);
        result.as_ref().err() == failure.error.as_ref()
            && (failure.way == Way::Reference || reference().is_ok_and(|expected| result != Ok(expected)))
    }
}

/// NEON is emulated where the machine lacks it.
fn can_run(target: &Target) -> bool {
    target.runs_on_host() || target.arch.name() == "aarch64"
}
