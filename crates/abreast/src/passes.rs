//! The registry of passes: every crate's table in one, and what the options ask of them.

use std::borrow::Cow;

use abreast_base::Span;
use abreast_ir::pass::{Pass, Role, Watcher};
use abreast_ir::{Form, Module};

use crate::pipeline::Job;
use crate::{Emit, OptLevel, Options};

pub(crate) const FRONT_END: Pass =
    Pass { name: "front-end", summary: "Makes lane form of the source", form: None, role: Role::Stage };

/// In the order of their first runs.
fn registry() -> impl Iterator<Item = &'static Pass> {
    #[cfg(feature = "shaders")]
    let [of_shaders, last] = [abreast_shader::PASSES, abreast_shader::heap::PASSES];
    #[cfg(not(feature = "shaders"))]
    let [of_shaders, last] = [&[][..]; 2];
    [&[FRONT_END], of_shaders, abreast_passes::PASSES, abreast_legalise::PASSES, last].into_iter().flatten()
}

fn find(name: &str) -> Option<&'static Pass> {
    registry().find(|pass| pass.name == name)
}

/// The names of the passes and of the stages that group them, in the order of their first runs.
pub fn pass_names() -> Vec<&'static str> {
    registry().map(|pass| pass.name).collect()
}

/// A line for each pass and stage, with what it does.
pub fn pass_list() -> String {
    let line = |pass: &Pass| {
        format!("{:24}{}\n", format!("{}{}", if pass.role == Role::Stage { "" } else { "  " }, pass.name), pass.summary)
    };
    registry().map(line).collect()
}

/// Whether the options name passes as they should.
pub(crate) fn check_names(options: &Options) -> Result<(), String> {
    let dumped = options.dump_after.iter().filter(|&name| name != "all");
    if let Some(name) = dumped.chain(&options.skip_passes).chain(&options.only_passes).find(|name| find(name).is_none())
    {
        return Err(format!("there is no pass `{name}`; choose from {}", pass_names().join(", ")));
    }
    match options.skip_passes.iter().find(|name| find(name).is_some_and(|pass| pass.role != Role::Optional)) {
        Some(name) => Err(format!("`{name}` cannot be skipped")),
        None => Ok(()),
    }
}

impl Watcher for Job<'_> {
    fn skips(&self, pass: &Pass) -> bool {
        self.options.skip_passes.iter().any(|name| name == pass.name)
    }

    fn watches(&self, pass: &Pass) -> bool {
        self.dumps(pass) || self.kept.contains_key(pass.name)
    }

    fn end_pass<'m>(&mut self, pass: &Pass, changed: bool, module: &dyn Fn() -> Cow<'m, Module>) {
        self.end_step(pass.name);
        let verifies = cfg!(debug_assertions) && (pass.role == Role::Stage || !self.options.only_passes.is_empty());
        let keeps = self.kept.contains_key(pass.name);
        if !(verifies || keeps || changed && self.dumps(pass)) {
            return;
        }
        let module = module();
        if changed && self.dumps(pass) {
            self.report.dumps += &format!("// after {}, for {}\n{module}\n", pass.name, self.target);
        }
        if verifies && let Err(problem) = abreast_ir::verify(&module) {
            panic!("the IR is wrong after `{}`: {problem}", pass.name);
        }
        if keeps {
            self.kept.insert(pass.name.into(), Some(module.into_owned()));
        }
        self.restart_clock();
    }
}

impl Job<'_> {
    fn dumps(&self, pass: &Pass) -> bool {
        self.options.dump_after.iter().any(|name| name == pass.name || name == "all" && pass.role == Role::Stage)
    }

    /// Takes a module of either form to legal gang form.
    pub fn lower(&mut self, module: &mut Module) -> Option<()> {
        let (mut options, mut legalise_options) = (self.pass_options(), self.legalise_options());
        if !self.options.only_passes.is_empty() {
            self.run_chosen_passes(module)?;
            if self.options.emit == Emit::Ir {
                return Some(());
            }
            (options.optimise, legalise_options.optimise) = (false, false);
        }
        if module.form == Form::Lane {
            abreast_passes::compile(module, &options, self);
            self.warn_of_slow_accesses(module);
        }
        abreast_legalise::legalise(module, &options.target, &legalise_options, self);
        Some(())
    }

    /// Those of [`Options::only_passes`] that work on the IR of any language.
    pub fn run_chosen_passes(&mut self, module: &mut Module) -> Option<()> {
        let (options, legalise_options) = (self.pass_options(), self.legalise_options());
        for pass in self.options.only_passes.iter().filter_map(|name| find(name)) {
            let is_general = abreast_passes::PASSES.contains(pass);
            if !is_general && !abreast_legalise::PASSES.contains(pass) {
                continue;
            }
            if pass.form.is_some_and(|form| form != module.form) {
                let side = if module.form == Form::Lane { "after" } else { "before" };
                self.diagnostics.error(Span::NONE, format!("`{}` can only run {side} `widen`", pass.name));
                return None;
            }
            if is_general {
                abreast_passes::run_alone(pass, module, &options, self);
            } else {
                abreast_legalise::run_alone(pass, module, &options.target, &legalise_options, self);
            }
            if pass.role == Role::Stage {
                self.end_stage(pass, module);
            }
        }
        Some(())
    }

    /// The module as the last run of a pass leaves it.
    pub fn module_after(&mut self, mut module: Module, name: &str) -> Option<Module> {
        if name == FRONT_END.name {
            return self.run_chosen_passes(&mut module).map(|()| module);
        }
        self.lower_keeping(&mut module, [name]).map(|[kept]| kept)
    }

    /// As [`Job::lower`], and gives the module as the last run of each of some passes leaves it.
    pub fn lower_keeping<const N: usize>(&mut self, module: &mut Module, names: [&str; N]) -> Option<[Module; N]> {
        self.kept.extend(names.map(|name| (name.to_owned(), None)));
        self.lower(module)?;
        let kept = names.map(|name| self.kept.remove(name).flatten().ok_or(name));
        if let Some(name) = kept.iter().find_map(|module| module.as_ref().err()) {
            self.diagnostics.error(Span::NONE, format!("no pass `{name}` ran; `--list-passes` lists them"));
            return None;
        }
        Some(kept.map(|module| module.expect("each pass ran")))
    }

    fn legalise_options(&self) -> abreast_legalise::Options {
        abreast_legalise::Options {
            optimise: self.options.code.opt_level != OptLevel::None,
            disable_gathers: self.options.disable_gathers,
            disable_scatters: self.options.disable_scatters,
            exact_accesses: self.options.code.sanitize_address,
        }
    }

    pub fn pass_options(&self) -> abreast_passes::Options {
        let code = &self.options.code;
        abreast_passes::Options {
            target: self.target,
            optimise: code.opt_level != OptLevel::None,
            small: code.opt_level == OptLevel::Size,
            unroll: code.unroll_loops,
            short_arrays: self.source.is_shader(),
        }
    }
}
