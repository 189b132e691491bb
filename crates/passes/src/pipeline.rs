//! Runs the steps of the registry on the functions of a module.

use std::borrow::Cow;
use std::mem;

use abreast_analysis::callees_first;
use abreast_cost::Model;
use abreast_ir::pass::{Pass, Watcher};
use abreast_ir::{Func, Module};

use crate::common_arguments::CommonArguments;
use crate::inline_policy::InlinePolicy;
use crate::registry::*;
use crate::unit::{Callees, Unit};
use crate::{Options, constant_globals, widen};

/// Takes a module in lane form, with its width fixed, to gang form.
pub fn compile(module: &mut Module, options: &Options, watcher: &mut dyn Watcher) {
    compile_with(module, options, watcher, &mut |_| ());
}

/// The same, with a last change in lane form.
pub fn compile_with(
    module: &mut Module,
    options: &Options,
    watcher: &mut dyn Watcher,
    before_widening: &mut dyn FnMut(&mut Module),
) {
    let mut pipeline = Pipeline { options, model: Model::new(options.target), watcher, callees: Callees::default() };
    for stage in [OPTIMISE, SPECIALISE, WIDEN, TIDY] {
        if stage == WIDEN {
            before_widening(module);
        }
        if options.optimise || matches!(stage, WIDEN | TIDY) {
            pipeline.run(&stage, module);
        }
        pipeline.watcher.end_stage(&stage, module);
    }
}

/// Inlines, splits aggregates, promotes and simplifies a module in lane form, whose width may still be a symbol.
pub fn optimise(module: &mut Module, options: &Options, watcher: &mut dyn Watcher) {
    run_alone(&OPTIMISE, module, options, watcher);
}

/// Runs one of [`PASSES`] by itself, on a module of its form. The watcher is not told of the end of a stage.
pub fn run_alone(pass: &Pass, module: &mut Module, options: &Options, watcher: &mut dyn Watcher) {
    Pipeline { options, model: Model::new(options.target), watcher, callees: Callees::default() }.run(pass, module);
}

struct Pipeline<'a> {
    options: &'a Options,
    model: Model,
    watcher: &'a mut dyn Watcher,
    callees: Callees,
}

impl Pipeline<'_> {
    fn run(&mut self, pass: &Pass, module: &mut Module) {
        match *pass {
            OPTIMISE => {
                self.callees_first(module, OPTIMISE_FUNCTION);
                if self.constant_globals(module) {
                    module.functions.keys().for_each(|func| self.function(module, func, CLEAN, |_| ()));
                }
                self.common_arguments(module, AFTER_COMMON_ARGUMENTS);
            }
            CONSTANT_GLOBALS => _ = self.constant_globals(module),
            COMMON_ARGUMENTS => self.common_arguments(module, &[]),
            SPECIALISE => {
                callees_first(module)
                    .into_iter()
                    .for_each(|func| self.function(module, func, SPECIALISE_FUNCTION, |_| ()));
            }
            WIDEN => widen::run(module, self.options, &self.model),
            TIDY => module.functions.keys().for_each(|func| self.function(module, func, TIDY_FUNCTION, |_| ())),
            _ => self.callees_first(module, &[Step::Run(*pass)]),
        }
    }

    fn callees_first(&mut self, module: &mut Module, steps: &[Step]) {
        let order = callees_first(module);
        self.callees.inline_policy = InlinePolicy::new(module, &order, self.options, &self.model);
        for func in order {
            let mut is_blind = false;
            self.function(module, func, steps, |unit| is_blind = !unit.idle_lanes().reaches_caller());
            self.callees.blind_to_idle_lanes.extend(is_blind.then_some(func));
            self.callees.inline_policy.finished(func, &module.functions[func]);
        }
    }

    fn constant_globals(&mut self, module: &mut Module) -> bool {
        self.watcher.run(&CONSTANT_GLOBALS, module, &mut |module| constant_globals::run(module, &callees_first(module)))
    }

    /// Callers first. A function that changes then takes the steps.
    fn common_arguments(&mut self, module: &mut Module, steps: &[Step]) {
        let live = callees_first(module);
        let mut common = CommonArguments::new(module, &live);
        for &func in live.iter().rev() {
            let apply = &mut |module: &mut Module| common.apply(func, &mut module.functions[func]);
            let changed = self.watcher.run(&COMMON_ARGUMENTS, module, apply);
            self.function(module, func, &[], |unit| common.note_calls(&unit.function, unit.shapes()));
            self.function(module, func, if changed { steps } else { &[] }, |_| ());
        }
    }

    /// Takes a definition through some steps, and then shows it to `inspect`.
    fn function(&mut self, module: &mut Module, func: Func, steps: &[Step], inspect: impl FnOnce(&Unit)) {
        if module.functions[func].body.is_none() {
            return;
        }
        let declaration = module.functions[func].declaration();
        let function = mem::replace(&mut module.functions[func], declaration);
        let mut unit = Unit::new(function, module, &self.callees);
        follow(steps, &mut |pass| {
            if self.watcher.skips(pass) {
                return false;
            }
            let changed = unit.run(pass, self.options, &self.model);
            self.watcher.end_pass(pass, changed, &|| {
                let mut whole = module.clone();
                whole.functions[func] = unit.function.clone();
                Cow::Owned(whole)
            });
            changed
        });
        inspect(&unit);
        module.functions[func] = unit.function;
    }
}

/// `run` gives whether a pass changed anything.
fn follow(steps: &[Step], run: &mut impl FnMut(&Pass) -> bool) {
    for step in steps {
        match step {
            Step::Run(pass) => _ = run(pass),
            Step::Do(steps) => follow(steps, run),
            Step::If(passes, steps) => {
                if passes.iter().filter(|pass| run(pass)).count() > 0 {
                    follow(steps, run);
                }
            }
            Step::While(most, pass, steps) => {
                for _ in 0..*most {
                    if !run(pass) {
                        break;
                    }
                    follow(steps, run);
                }
            }
        }
    }
}
