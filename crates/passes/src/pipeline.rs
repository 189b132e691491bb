//! The order of the passes.

use std::mem;

use abreast_ir::{Form, Func, Function, Module};
use abreast_target::Target;
use cranelift_entity::EntitySet;

use crate::common_arguments::CommonArguments;
use crate::inline_policy::InlinePolicy;
use crate::speculate::Speculation;
use crate::{
    Options, constant_globals, counted_checks, dead_code, inline, interleave, linear_indices, merge_stores,
    needless_unmasked, promote, relax_masks, reuse_loads, simplify, skip_further, split_aggregates, unroll, version,
    widen,
};
use abreast_analysis::{IdleLanes, Shapes, callees_first};

/// Told of each stage of [`compile`] when it is done, by its name in [`PASSES`].
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Module);

pub const PASSES: &[&str] = &["optimise", "specialise", "widen", "tidy"];

/// How deep a nest of loops is unrolled.
const UNROLL_ROUNDS: usize = 4;
/// How deep the copies for common gangs nest.
const SPECULATION_ROUNDS: usize = 3;

/// Takes a module in lane form, with its width fixed, to gang form.
pub fn compile(module: &mut Module, target: &Target, options: &Options, observe: Observer) {
    let mut optimiser = Optimiser { options, blind_to_idle_lanes: EntitySet::new() };
    if options.optimise {
        optimiser.module(module, false);
    }
    observe("optimise", module);
    if options.optimise {
        for func in callees_first(module) {
            with_function(module, func, |function, module| optimiser.specialise(function, module, target));
        }
    }
    observe("specialise", module);
    widen::run(module, target, options);
    observe("widen", module);
    tidy(module, options);
    observe("tidy", module);
}

/// Inlines, splits aggregates, promotes and simplifies a module in lane form, whose width may still be a symbol.
pub fn optimise(module: &mut Module, options: &Options) {
    Optimiser { options, blind_to_idle_lanes: EntitySet::new() }.module(module, false);
}

/// [`optimise`], inlining every call that is not recursive or marked against it.
pub fn inline_all(module: &mut Module, options: &Options) {
    Optimiser { options, blind_to_idle_lanes: EntitySet::new() }.module(module, true);
}

/// Promotes and simplifies a module in gang form.
pub fn tidy(module: &mut Module, options: &Options) {
    debug_assert_eq!(module.form, Form::Gang);
    let keep_named = !options.optimise;
    for func in module.functions.keys() {
        with_function(module, func, |function, module| {
            // Simplifying first exposes the locals behind offsets of zero.
            simplify::run(function, module);
            promote::run(function, &Shapes::uniform(), &IdleLanes::default(), keep_named);
            simplify::run(function, module);
            dead_code::run(function, keep_named);
            if options.optimise && skip_further::run(function) {
                simplify::run(function, module);
                dead_code::run(function, keep_named);
            }
        });
    }
}

/// Lends a function apart from its module, which keeps the declaration meanwhile.
fn with_function(module: &mut Module, func: Func, work: impl FnOnce(&mut Function, &Module)) {
    if module.functions[func].body.is_some() {
        let declaration = module.functions[func].declaration();
        let mut function = mem::replace(&mut module.functions[func], declaration);
        work(&mut function, module);
        module.functions[func] = function;
    }
}

struct Optimiser<'a> {
    options: &'a Options,
    /// The functions that are known not to look at their callers' idle lanes.
    blind_to_idle_lanes: EntitySet<Func>,
}

impl Optimiser<'_> {
    fn module(&mut self, module: &mut Module, inline_everything: bool) {
        let order = callees_first(module);
        let mut policy = InlinePolicy::new(module, &order, self.options, inline_everything);
        for func in order {
            with_function(module, func, |function, module| {
                self.function(function, module, &policy);
                policy.finished(func, function);
                if !self.idle_lanes(function, &Shapes::in_module(function, module)).reaches_caller() {
                    self.blind_to_idle_lanes.insert(func);
                }
            });
        }
        let live = callees_first(module);
        if constant_globals::run(module, &live) {
            for func in module.functions.keys() {
                with_function(module, func, |function, module| _ = self.clean(function, module));
            }
        }
        self.pass_arguments_down(module);
    }

    fn pass_arguments_down(&self, module: &mut Module) {
        let live = callees_first(module);
        let mut common = CommonArguments::new(module, &live);
        for &func in live.iter().rev() {
            let changed = common.apply(func, &mut module.functions[func]);
            with_function(module, func, |function, module| {
                common.note_calls(function, &Shapes::in_module(function, module));
                if changed {
                    simplify::run(function, module);
                    self.scalarise_and_unroll(function, module);
                }
            });
        }
    }

    fn idle_lanes(&self, function: &Function, shapes: &Shapes) -> IdleLanes {
        IdleLanes::of(function, shapes, &|callee| !self.blind_to_idle_lanes.contains(callee))
    }

    fn function(&self, function: &mut Function, module: &Module, policy: &InlinePolicy) {
        simplify::run(function, module);
        let shapes = Shapes::in_module(function, module);
        needless_unmasked::run(function, &shapes, |function| self.idle_lanes(function, &shapes));
        // Each round frees the pointers and conditions that the next one needs.
        self.scalarise(function, module);
        let mut grown = 0;
        let accepts = |caller: &Function, call, callee| {
            policy.accepts(caller, call, callee, &module.functions[callee], &mut grown)
        };
        if inline::run(function, module, accepts) {
            simplify::run(function, module);
            self.scalarise(function, module);
        }
        self.scalarise_and_unroll(function, module);
    }

    fn scalarise_and_unroll(&self, function: &mut Function, module: &Module) {
        self.scalarise(function, module);
        if counted_checks::run(function) {
            simplify::run(function, module);
            self.scalarise(function, module);
        }
        for _ in 0..UNROLL_ROUNDS {
            if self.options.small || !self.options.unroll || !unroll::run(function) {
                break;
            }
            simplify::run(function, module);
            self.scalarise(function, module);
        }
    }

    fn scalarise(&self, function: &mut Function, module: &Module) {
        let mut changed = split_aggregates::run(function, module.layout());
        let shapes = Shapes::in_module(function, module);
        changed |= relax_masks::drop_known_masks(function, &shapes);
        let idle = self.idle_lanes(function, &shapes);
        changed |= promote::run(function, &shapes, &idle, false);
        dead_code::run(function, false);
        if changed {
            simplify::run(function, module);
            dead_code::run(function, false);
        }
    }

    /// What is done once nothing more will be inlined.
    fn specialise(&self, function: &mut Function, module: &Module, target: &Target) {
        let (short_arrays, layout) = (self.options.short_arrays, module.layout());
        let mut shapes = self.tidy_accesses(function, module, Shapes::in_module(function, module));
        if self.options.small {
            return;
        }
        if version::run(function, &shapes, target, layout) {
            shapes = self.clean(function, module);
            shapes = self.tidy_accesses(function, module, shapes);
        }
        interleave::run(function, &shapes, target, layout);
        let mut speculation = Speculation::default();
        for round in 0..=SPECULATION_ROUNDS {
            if short_arrays && linear_indices::run(function, &shapes) {
                shapes = self.clean(function, module);
            }
            if round == SPECULATION_ROUNDS || !speculation.run(function, &shapes, target.width, short_arrays) {
                break;
            }
            shapes = self.clean(function, module);
        }
    }

    fn tidy_accesses(&self, function: &mut Function, module: &Module, mut shapes: Shapes) -> Shapes {
        let mut idle = self.idle_lanes(function, &shapes);
        for pass in [reuse_loads::run, merge_stores::run] {
            if pass(function, &shapes, &idle, module.layout()) {
                shapes = self.clean(function, module);
                idle = self.idle_lanes(function, &shapes);
            }
        }
        relax_masks::unmask_private_stores(function, &shapes, &idle);
        shapes
    }

    fn clean(&self, function: &mut Function, module: &Module) -> Shapes {
        simplify::run(function, module);
        dead_code::run(function, false);
        Shapes::in_module(function, module)
    }
}
