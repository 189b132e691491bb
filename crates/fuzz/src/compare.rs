//! One generated program, with a target and flags, and whether the engines that run it agree.

use std::path::Path;

use fastrand::Rng;

use crate::runner::{Engine, Runner, has_vulkan};
use crate::setup::{Kind, Setup};
use crate::shrink::shrink;
use crate::tree::{Language, Node};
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
    engine: Engine,
    /// `None` if it ran, and gave something else than the reference.
    error: Option<String>,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.engine {
            Engine::Reference => write!(out, "interpreted")?,
            Engine::After(pass) => write!(out, "interpreted after {pass}")?,
            Engine::Compiled => write!(out, "compiled")?,
            Engine::Native => write!(out, "native")?,
            Engine::Twin => write!(out, "the twin")?,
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
        let failure = |engine, error| Failure { engine, error };
        self.runner.load(&self.program).map_err(|error| failure(Engine::Reference, Some(error)))?;
        if !self.runner.setup.can_run() {
            self.runner
                .run(&self.program, &Engine::Compiled)
                .map_err(|error| failure(Engine::Compiled, Some(error)))?;
            return Ok(Verdict::Skipped);
        }
        let run = |engine: &Engine| self.runner.run(&self.program, engine);
        let expected = run(&Engine::Reference).map_err(|error| failure(Engine::Reference, Some(error)))?;
        for engine in [Engine::Native].into_iter().chain(self.has_twin.then_some(Engine::Twin)) {
            match run(&engine) {
                Ok(result) if result == expected => {}
                result => return Err(failure(engine, result.err())),
            }
        }
        Ok(if self.has_twin { Verdict::AgreesWithTwin } else { Verdict::Agrees })
    }

    /// The same failure in the interpreter, after the earliest pass that shows it.
    pub fn blame(&self, failure: Failure) -> Failure {
        if failure.engine != Engine::Native {
            return failure;
        }
        let expected = self.runner.run(&self.program, &Engine::Reference);
        let earliest = self.runner.passes().into_iter().map(Engine::After).find_map(|engine| {
            let result = self.runner.run(&self.program, &engine);
            // Legal code may use the target's intrinsics, and may read past the end of an object.
            let is_beyond_interpreter = result.is_err() && engine == Engine::After("legalise".into());
            (result != expected && !is_beyond_interpreter).then(|| Failure { engine, error: result.err() })
        });
        earliest.unwrap_or(failure)
    }

    pub fn shrink(&mut self, failure: &Failure) {
        let mut program = self.program.clone();
        shrink(&mut program, &mut |candidate| self.fails_as(candidate, failure));
        self.program = program;
    }

    fn fails_as(&self, program: &Node, failure: &Failure) -> bool {
        let result = self.runner.load(program).and_then(|()| self.runner.run(program, &failure.engine));
        let reference = || self.runner.run(program, &Engine::Reference);
        result.as_ref().err() == failure.error.as_ref()
            && (failure.engine == Engine::Reference || reference().is_ok_and(|expected| result != Ok(expected)))
    }
}
