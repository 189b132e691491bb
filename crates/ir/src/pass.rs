//! What every pass is to those who list, skip, time and watch it.
//!
//! Each crate that changes the IR has a table of its passes, in the order of their first runs, and runs them in
//! *stages*. The library joins those tables into one registry.

use std::borrow::Cow;

use crate::{Form, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The form that it works on; none for either.
    pub form: Option<Form>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It changes no result, and so may be skipped.
    Optional,
    Required,
    /// Several passes in their order. It ends the passes before it in the table.
    Stage,
}

pub trait Watcher {
    fn skips(&self, pass: &Pass) -> bool;

    /// Whether [`Watcher::end_pass`] will look at the module.
    fn watches(&self, pass: &Pass) -> bool;

    /// Told of each run of a pass, on a function or on the whole module. `module` may take a copy.
    fn end_pass<'m>(&mut self, pass: &Pass, changed: bool, module: &dyn Fn() -> Cow<'m, Module>);

    fn end_stage(&mut self, stage: &Pass, module: &Module) {
        self.end_pass(stage, true, &|| Cow::Borrowed(module));
    }

    /// Runs a pass on the whole module, unless it is to be skipped, and gives whether it changed anything.
    fn run(&mut self, pass: &Pass, module: &mut Module, work: &mut dyn FnMut(&mut Module) -> bool) -> bool {
        if self.skips(pass) {
            return false;
        }
        let changed = work(module);
        self.end_pass(pass, changed, &|| Cow::Borrowed(module));
        changed
    }
}

/// For work that is no part of the result, such as weighing a width.
pub struct Unwatched;

impl Watcher for Unwatched {
    fn skips(&self, _: &Pass) -> bool {
        false
    }

    fn watches(&self, _: &Pass) -> bool {
        false
    }

    fn end_pass<'m>(&mut self, _: &Pass, _: bool, _: &dyn Fn() -> Cow<'m, Module>) {}
}

/// Declares a constant for each pass, and `PASSES`, which lists them.
#[macro_export]
macro_rules! passes {
    ($(#[doc = $summary:literal] $constant:ident $name:literal $role:ident $($form:ident)?;)*) => {
        $(
            #[doc = $summary]
            pub const $constant: $crate::pass::Pass = $crate::pass::Pass {
                name: $name,
                summary: $summary.trim_ascii(),
                form: [$(Some($crate::Form::$form),)? None][0],
                role: $crate::pass::Role::$role,
            };
        )*
        pub const PASSES: &[$crate::pass::Pass] = &[$($constant),*];
    };
}
