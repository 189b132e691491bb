//! Versions of exported functions that are safe to call with any arguments. Internal to abreast: no stable interface.
//!
//! Each function that an entry reaches is copied. In the copy every pointer has an [extent](extents), and every access and
//! division a [check](checks). A nest of loops runs without the checks that [one test](hoist) before it proves. A failure
//! tells the host's [`Context`](abreast_runtime::checked::Context), and returns from every function on the way.

mod arithmetic;
mod calls;
mod checks;
mod counters;
mod entries;
mod extents;
mod hoist;
mod host;
mod intervals;
mod leave;
mod reach;
mod shadows;

use abreast_analysis::{Shapes, callees_first};
use abreast_ir::{Func, Global, Module, Span};
pub use entries::add_unchecked_entry;
pub use leave::Exits;
pub use reach::Refusal;
use rustc_hash::FxHashMap;

use crate::host::Host;
use crate::reach::Program;

/// In the name of each copy.
const MARK: &str = ".checked";

/// Makes code of the checks that are left in a module that is about to be widened.
pub fn lower_checks(module: &mut Module, locate: &dyn Fn(Span) -> Option<String>) {
    let mut host = Host::new(module, locate);
    for func in callees_first(host.module) {
        let function = &host.module.functions[func];
        let Some(body) = function.body.filter(|_| function.name.contains(MARK)) else { continue };
        let (shapes, mut function) = (Shapes::in_module(function, host.module), function.clone());
        checks::lower(&mut function, body, &shapes, &mut host);
        host.module.functions[func] = function;
    }
}

/// Adds entries to a module in optimised lane form.
pub struct Guard<'a> {
    host: Host<'a>,
    program: Program,
    shadows: FxHashMap<Global, Global>,
    copies: FxHashMap<Func, Func>,
    /// What the task system calls for each task.
    tasks: FxHashMap<Func, Func>,
    unbuilt: Vec<Func>,
    exits: Exits,
}

impl<'a> Guard<'a> {
    /// `locate` gives the file, line and column of a span in the user's text.
    pub fn new(module: &'a mut Module, locate: &'a dyn Fn(Span) -> Option<String>) -> Guard<'a> {
        Guard {
            program: Program::of(module),
            shadows: shadows::of_globals(module),
            host: Host::new(module, locate),
            copies: FxHashMap::default(),
            tasks: FxHashMap::default(),
            unbuilt: Vec::new(),
            exits: Exits::default(),
        }
    }

    /// Exports `name`, an [`Entry`](abreast_runtime::checked::Entry) that runs `func` with checks.
    pub fn add_entry(&mut self, func: Func, name: String) -> Result<(), Refusal> {
        self.program.check(self.host.module, func)?;
        self.define_entry(func, name);
        while let Some(func) = self.unbuilt.pop() {
            let mut copy = extents::instrument(self, func);
            hoist::run(&mut copy, self.host.module, &mut self.exits);
            copy.function.body.into_iter().for_each(|body| checks::group(&mut copy.function, body));
            self.host.module.functions[self.copies[&func]] = copy.function;
        }
        Ok(())
    }

    /// Gives what must [finish](Exits::finish) the module once it is in gang form.
    pub fn end(self) -> Exits {
        self.exits
    }
}
