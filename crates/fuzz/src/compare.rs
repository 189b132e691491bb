//! One generated program, with a target and flags, and whether the ways to run it agree.

use std::path::Path;

use fastrand::Rng;

use crate::setup::{Kind, Setup};
use crate::shrink::shrink;
use crate::tree::{Language, Node};
use crate::ways::{Runner, Way, has_vulkan};
use crate::{glsl, ispc};

/// The widest subgroups that a Vulkan driver is trusted with.
const TWIN_WIDTH: u32 = 8;

pub struct Trial<'a> {
    runner: Runner<'a>,
    program: Node,
    has_twin: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Agrees,
    AgreesWithTwin,
    /// It compiles, but this CPU cannot run it.
    Skipped,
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
            Way::Compiled => write!(out, "compiled")?,
            Way::Native => write!(out, "native")?,
            Way::Twin => write!(out, "the twin")?,
        }
        write!(out, ": {}", self.error.as_deref().unwrap_or("the output differs"))
    }
}

impl<'a> Trial<'a> {
    /// The program and its targets depend on the seed and on this machine's architecture, not on its CPU.
    pub fn new(abreast: &'a Path, kind: Kind, seed: u64) -> Trial<'a> {
        let mut random = Rng::with_seed(seed);
        let setup = Setup::new(&mut random, kind);
        let (program, has_twin) = match kind {
            Kind::Ispc => (ispc::program(random, setup.style), setup.style.is_independent),
            Kind::Shader => (glsl::program(random, setup.style), has_vulkan() && setup.target.width <= TWIN_WIDTH),
        };
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        Trial { runner: Runner { abreast, kind, folder, setup }, program, has_twin }
    }

    /// The program, with the flags that it runs with.
    pub fn source(&self) -> String {
        format!("{}\n{}", self.runner.setup.directive(), self.program.source(Language::Own))
    }

    pub fn compare(&self) -> Result<Verdict, Failure> {
        let failure = |way, error| Failure { way, error };
        self.runner.load(&self.program).map_err(|error| failure(Way::Reference, Some(error)))?;
        if !self.runner.setup.can_run() {
            self.runner.run(&self.program, &Way::Compiled).map_err(|error| failure(Way::Compiled, Some(error)))?;
            return Ok(Verdict::Skipped);
        }
        let run = |way: &Way| self.runner.run(&self.program, way);
        let expected = run(&Way::Reference).map_err(|error| failure(Way::Reference, Some(error)))?;
        for way in [Way::Native].into_iter().chain(self.has_twin.then_some(Way::Twin)) {
            match run(&way) {
                Ok(result) if result == expected => {}
                result => return Err(failure(way, result.err())),
            }
        }
        Ok(if self.has_twin { Verdict::AgreesWithTwin } else { Verdict::Agrees })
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
        let result = self.runner.load(program).and_then(|()| self.runner.run(program, &failure.way));
        let reference = || self.runner.run(program, &Way::Reference);
        result.as_ref().err() == failure.error.as_ref()
            && (failure.way == Way::Reference || reference().is_ok_and(|expected| result != Ok(expected)))
    }
}
