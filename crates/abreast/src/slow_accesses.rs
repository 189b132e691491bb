//! The performance warnings.

use abreast_base::Diagnostic;
use abreast_ir::{Function, InstKind, Module};

use crate::job::Job;
use crate::{OptLevel, Warnings};

pub const ADVICE: &str = "index by the counter of a `foreach` plus a uniform value, or make the index `uniform`";

/// Warns of the gathers and scatters that the user's own ISPC asks for, in a module in gang form.
pub fn warn_of_slow_accesses(job: &mut Job, module: &Module) {
    let options = job.options;
    if options.warnings != Warnings::All || options.code.opt_level == OptLevel::None || job.source.is_shader() {
        return;
    }
    let warning = |function: &Function, inst| {
        let data: &abreast_ir::InstData = &function[inst];
        let message = match data.kind {
            InstKind::Gather { .. } => "this load is a gather: each lane reads from an address of its own",
            InstKind::Scatter { .. } => "this store is a scatter: each lane writes to an address of its own",
            _ => return None,
        };
        job.is_users(data.span).then_some((data.span, message))
    };
    let mut warnings = Vec::new();
    for function in module.functions.values() {
        warnings.extend(function.all_insts().into_iter().filter_map(|inst| warning(function, inst)));
    }
    warnings.sort();
    for (span, message) in warnings {
        job.diagnostics.push(Diagnostic::performance(span, message).with_help(ADVICE));
    }
}
