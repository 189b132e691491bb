//! The passes, and their order.

use abreast_base::{Diagnostic, Span};
use abreast_interface::shader::Settings;
use abreast_ir::pass::{Pass, Watcher};
use abreast_ir::shader::{Shader, Stage};
use abreast_ir::{Func, Function, InstKind, Mode, Module, Signature, Unroll};
use abreast_passes::Options;

use crate::cooperation::is_cooperative;
use crate::edit::{each_function, with_function};
use crate::fragment::{self, Screen};
use crate::link::drop_dead_functions;
use crate::schedule::{self, Schedule};
use crate::{
    Bindings, atomics, barriers, bounds, copies, descriptors, division, entry, globals, images, known_bounds, variables,
};

abreast_ir::passes! {
    /// Inlines the functions of a shader that hold a barrier
    INLINE_BARRIERS "inline-barriers" Required Lane;
    /// Keeps a shader's divisions from trapping
    SAFE_DIVISION "safe-division" Required Lane;
    /// Makes accesses of the operations on images, from their formats and samplers
    IMAGES "images" Required Lane;
    /// Makes comparisons of the tests of bounds, or leaves them out
    BOUNDS "bounds" Required Lane;
    /// Reads descriptors, once for a dispatch where it can
    DESCRIPTORS "descriptors" Required Lane;
    /// Makes a fragment shader draw its pixel
    FRAGMENT "fragment" Required Lane;
    /// Makes locals of an invocation's globals, and passes them to the functions that use them
    GLOBALS "globals" Required Lane;
    /// Reads an aggregate in place of a copy that nothing writes
    FORWARD_COPIES "forward-copies" Optional Lane;
    /// Lets the operations on cooperative matrices read and write their variables, in place of copies
    MATRICES_IN_PLACE "matrices-in-place" Optional Lane;
    /// Makes loops of the copies of aggregates
    EXPAND_COPIES "expand-copies" Required Lane;
    /// Removes the bounds checks that the size of the workgroup makes needless
    KNOWN_BOUNDS "known-bounds" Optional Lane;
    /// Lowers and optimises an invocation while the width is a symbol
    PREPARE "prepare" Stage Lane;
    /// Splits the code into phases between barriers
    BARRIERS "barriers" Required Lane;
    /// Adds the loops over workgroups, and computes the system values
    SCHEDULE "schedule" Required Lane;
    /// Combines the atomics on one address, and takes the lock from those on shared memory
    COMBINE_ATOMICS "combine-atomics" Optional Lane;
    /// Makes locals of shared memory
    SHARED_MEMORY "shared-memory" Required Lane;
    /// Makes the function that a shader exports, at one width
    WORKGROUPS "workgroups" Stage Lane;
}

/// Runs a pass that cannot be skipped, and that may fail.
fn attempt<E>(
    watcher: &mut dyn Watcher,
    pass: &Pass,
    module: &mut Module,
    mut work: impl FnMut(&mut Module) -> Result<bool, E>,
) -> Result<(), E> {
    let changed = work(module)?;
    watcher.run(pass, module, &mut |_| changed);
    Ok(())
}

/// Runs a pass that always has work.
fn always<T>(watcher: &mut dyn Watcher, pass: &Pass, module: &mut Module, work: impl FnOnce(&mut Module) -> T) -> T {
    let result = work(module);
    watcher.end_stage(pass, module);
    result
}

/// Those that are left gain too little, and LLVM would obey them.
fn drop_unroll_hints(function: &mut Function) {
    for inst in function.all_insts() {
        if let InstKind::Loop(hint @ Unroll::Fully) = &mut function[inst].kind {
            *hint = Unroll::Never;
        }
    }
}

fn invocation(module: &Module) -> Func {
    module.find_function(Shader::INVOCATION).expect("a shader has an invocation")
}

/// A shader with all that its host has said compiled in. Of its own operations, only copies are left.
pub struct Lowered {
    module: Module,
    stage: Stage,
    screen: Option<Screen>,
    is_one_thread: bool,
}

impl Lowered {
    pub fn new(
        shader: Shader,
        bindings: &Bindings,
        settings: &Settings,
        watcher: &mut dyn Watcher,
    ) -> Result<Lowered, Diagnostic> {
        let (mut owned, stage) = (shader.module, bindings.interface.stage);
        let module = &mut owned;
        attempt(watcher, &INLINE_BARRIERS, module, barriers::calls::run)
            .map_err(|it| Diagnostic::error(Span::NONE, it))?;
        drop_dead_functions(module);
        let invocation = invocation(module);
        watcher.run(&SAFE_DIVISION, module, &mut |module| !settings.exposes_faults && division::run(module));
        attempt(watcher, &IMAGES, module, |module| images::run(module, bindings))?;
        watcher.run(&BOUNDS, module, &mut |module| bounds::run(module, settings));
        always(watcher, &DESCRIPTORS, module, |module| descriptors::run(module, invocation, bindings, settings));
        let screen = match stage {
            Stage::Fragment { samples } => {
                Some(always(watcher, &FRAGMENT, module, |it| fragment::run(it, invocation, samples)))
            }
            Stage::Compute { .. } => None,
        };
        always(watcher, &GLOBALS, module, |module| globals::run(module, invocation));
        Ok(Lowered { module: owned, stage, screen, is_one_thread: settings.one_thread })
    }

    /// With its barriers and its shared variables, for an interpreter that runs a gang at a time.
    ///
    /// After the results of the prologue, the invocation takes a fragment's pixels, width and height; then the size of
    /// the dispatch, the workgroup, and the index in it. A pair of rows is a workgroup, whose indices go quad by quad.
    pub fn for_interpreter(self, width: u32) -> Result<Module, String> {
        let Lowered { mut module, stage, screen, .. } = self;
        copies::expand(&mut module);
        module.width = Some(width);
        let schedule = match stage {
            Stage::Compute { workgroup_size } => Schedule::Flat(workgroup_size),
            Stage::Fragment { .. } => Schedule::new(stage, screen, true, width),
        };
        let invocation = invocation(&module);
        with_function(&mut module, invocation, |function, module| schedule::for_one_gang(function, module, schedule))?;
        variables::drop_unused_globals(&mut module);
        module.globals.values_mut().filter(|it| it.mode == Mode::Shared).for_each(|it| it.initialiser = None);
        Ok(module)
    }
}

/// A shader that is optimised as far as it can be while the width is a symbol.
pub struct Prepared {
    shader: Lowered,
    /// Whether an invocation can tell which others run with it.
    is_cooperative: bool,
    options: Options,
}

impl Prepared {
    pub fn new(mut shader: Lowered, options: &Options, watcher: &mut dyn Watcher) -> Prepared {
        let module = &mut shader.module;
        let signatures: Vec<Signature> = module.functions.values().map(|it| it.signature.clone()).collect();
        abreast_passes::optimise(module, options, watcher);
        let mut changed = watcher.run(&FORWARD_COPIES, module, &mut |module| {
            each_function(module, |function, module| copies::forward::run(function, module))
        });
        changed |= watcher.run(&MATRICES_IN_PLACE, module, &mut |it| {
            each_function(it, |function, _| copies::matrices::run(function))
        });
        changed |= watcher.run(&EXPAND_COPIES, module, &mut copies::expand);
        if let Stage::Compute { workgroup_size } = shader.stage {
            changed |= watcher.run(&KNOWN_BOUNDS, module, &mut |module| {
                each_function(module, |function, module| known_bounds::run(function, module, workgroup_size))
            });
        }
        if changed {
            abreast_passes::optimise(module, options, watcher);
        }
        // An argument that is the same in a workgroup is no longer uniform once a gang spans several.
        module.functions.values_mut().zip(signatures).for_each(|(function, signature)| function.signature = signature);
        drop_dead_functions(module);
        watcher.end_stage(&PREPARE, module);
        Prepared { is_cooperative: is_cooperative(module), shader, options: *options }
    }

    pub(crate) fn schedule(&self, width: u32) -> Schedule {
        Schedule::new(self.shader.stage, self.shader.screen, self.is_cooperative, width)
    }

    /// A module in lane form that exports the function `name`. Its math routines are still to be linked.
    pub fn at_width(&self, width: u32, name: &str, watcher: &mut dyn Watcher) -> Result<Module, String> {
        let (mut owned, schedule) = (Module { width: Some(width), ..self.shader.module.clone() }, self.schedule(width));
        let (invocation, module) = (invocation(&owned), &mut owned);
        always(watcher, &BARRIERS, module, |module| {
            with_function(module, invocation, |function, module| {
                barriers::run(function, module, schedule.invocations())
            })
        });
        attempt(watcher, &SCHEDULE, module, |module| {
            with_function(module, invocation, |function, module| schedule::run(function, module, &schedule))
                .map(|()| true)
        })?;
        watcher.run(&COMBINE_ATOMICS, module, &mut |it| {
            each_function(it, |function, module| atomics::run(function, module, self.shader.is_one_thread))
        });
        attempt(watcher, &SHARED_MEMORY, module, |module| {
            with_function(module, invocation, |function, module| variables::move_shared_to_stack(function, module))
                .map(|()| true)
        })?;
        variables::drop_unused_globals(module);
        entry::define(module, invocation, self.shader.stage, name);
        let options = Options { target: self.options.target.with_width(width), ..self.options };
        abreast_passes::optimise(module, &options, watcher);
        module.functions.values_mut().for_each(drop_unroll_hints);
        watcher.end_stage(&WORKGROUPS, module);
        Ok(owned)
    }
}
