//! The meaning of the IR, and the checked mode. Internal to abreast: no stable interface.
//!
//! A [`Machine`] runs a verified module of either form, a gang at a time and in lock-step. It has an address space of
//! its own in which objects lie far apart, so a stray access is always a [`Fault`]. It also knows which bits of values
//! and of memory were never initialised; with [`Options::check`] it is a fault for those to be observed.

mod access;
mod conflicts;
mod control;
mod datum;
mod fault;
mod gang;
mod library;
mod machine;
mod matrix;
mod memory;
mod operation;
mod print;
mod races;
#[cfg(test)]
mod tests;
mod workgroup;

use std::io::Write;

use abreast_base::Span;
use abreast_ir::Module;

pub use fault::{Fault, FaultKind};
pub use machine::{Machine, Options};
pub use workgroup::Start;

/// Calls the function `entry`, which has no parameters. What it prints goes to `out` and `error`.
pub fn run(
    module: &Module,
    entry: &str,
    options: Options,
    out: &mut dyn Write,
    error: &mut dyn Write,
) -> Result<(), Fault> {
    run_program(module, entry, options, None, out, error)
}

/// The same. With `counters`, the places that the front end of ISPC suspects, it also stops at conflicts of lanes or tasks.
pub fn run_program(
    module: &Module,
    entry: &str,
    options: Options,
    counters: Option<Vec<Span>>,
    out: &mut dyn Write,
    error: &mut dyn Write,
) -> Result<(), Fault> {
    let missing = || Fault::new(FaultKind::Unsupported, format!("the program has no function `{entry}`"));
    let entry = module.find_function(entry).ok_or_else(missing)?;
    let mut machine = Machine::new(module, options, out, error)?;
    machine.conflicts = counters.map(conflicts::Conflicts::new);
    machine.call(entry, &[]).map(drop)
}
