//! The order of the passes.

use abreast_ir::pass::Watcher;
use abreast_ir::shader::{Shader, Stage};
use abreast_ir::{Func, Mode, Module};
use abreast_passes::Options;

use crate::fragment::{self, Screen};
use crate::schedule::{self, Schedule};
use crate::surgery::{uses_other_lanes, with_function};
use crate::{atomics, barriers, bounds, entry, variables};

abreast_ir::passes! {
    /// Optimises an invocation while the width is a symbol
    PREPARE "prepare" Stage Lane;
    /// Splits the code into phases between barriers
    BARRIERS "barriers" Stage Lane;
    /// Adds the loops over workgroups, and the exported function
    WORKGROUPS "workgroups" Stage Lane;
}

/// A shader as it was read, with its barriers and its shared variables, for an interpreter that runs a gang at a time.
///
/// After the results of the prologue, the invocation takes a fragment's pixels, width and height; then the size of the
/// dispatch, the workgroup, and the index in it. A pair of rows is a workgroup, whose indices go quad by quad.
pub fn for_interpreter(Shader { mut module, stage }: Shader, width: u32) -> Result<Module, String> {
    module.width = Some(width);
    let (invocation, screen) = find_invocation(&mut module, stage);
    let schedule = match stage {
        Stage::Compute { workgroup_size } => Schedule::Flat(workgroup_size),
        Stage::Fragment { .. } => Schedule::new(stage, screen, true, width),
    };
    with_function(&mut module, invocation, |function, module| schedule::for_one_gang(function, module, schedule))?;
    variables::drop_unused_globals(&mut module);
    module.globals.values_mut().filter(|it| it.mode == Mode::Shared).for_each(|it| it.initialiser = None);
    Ok(module)
}

/// The function of an invocation. That of a fragment shader is made to draw its pixel.
fn find_invocation(module: &mut Module, stage: Stage) -> (Func, Option<Screen>) {
    let invocation = module.find_function(Shader::INVOCATION).expect("a shader has an invocation");
    let Stage::Fragment { samples } = stage else { return (invocation, None) };
    (invocation, Some(with_function(module, invocation, |function, module| fragment::run(function, module, samples))))
}

/// A shader that is optimised as far as it can be while the width is a symbol.
pub struct Prepared {
    module: Module,
    invocation: Func,
    stage: Stage,
    screen: Option<Screen>,
    /// Whether an invocation can tell which others run with it.
    is_cooperative: bool,
    options: Options,
}

impl Prepared {
    pub fn new(Shader { mut module, stage }: Shader, options: &Options, watcher: &mut dyn Watcher) -> Prepared {
        let (invocation, screen) = find_invocation(&mut module, stage);
        abreast_passes::optimise(&mut module, options, watcher);
        if let Stage::Compute { workgroup_size } = stage
            && with_function(&mut module, invocation, |function, module| bounds::run(function, module, workgroup_size))
        {
            abreast_passes::optimise(&mut module, options, watcher);
        }
        watcher.end_stage(&PREPARE, &module);
        let is_cooperative = uses_other_lanes(&module.functions[invocation], &module);
        Prepared { module, invocation, stage, screen, is_cooperative, options: *options }
    }

    pub(crate) fn schedule(&self, width: u32) -> Schedule {
        Schedule::new(self.stage, self.screen, self.is_cooperative, width)
    }

    /// A module in lane form that exports the function `name`. Its math routines are still to be linked.
    pub fn at_width(&self, width: u32, name: &str, watcher: &mut dyn Watcher) -> Result<Module, String> {
        let (mut module, schedule) = (Module { width: Some(width), ..self.module.clone() }, self.schedule(width));
        with_function(&mut module, self.invocation, |function, module| {
            barriers::run(function, module, schedule.invocations());
        });
        watcher.end_stage(&BARRIERS, &module);
        with_function(&mut module, self.invocation, |function, module| {
            schedule::run(function, module, &schedule)?;
            atomics::run(function, module);
            variables::move_shared_to_stack(function, module)
        })?;
        variables::drop_unused_globals(&mut module);
        entry::define(&mut module, self.invocation, self.stage, name);
        abreast_passes::optimise(
            &mut module,
            &Options { target: self.options.target.with_width(width), ..self.options },
            watcher,
        );
        watcher.end_stage(&WORKGROUPS, &module);
        Ok(module)
    }
}
