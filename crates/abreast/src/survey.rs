//! Finds what in a program is costly: for performance warnings, and for `abreast explain`.

use abreast_base::{Diagnostic, Span};
use abreast_ir::{Function, InstData, InstKind, Module};
use abreast_passes::Shapes;

use crate::job::Job;
use crate::{OptLevel, Warnings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Finding {
    VectorLoad,
    VectorStore,
    /// With the stride in bytes.
    StridedLoad(i64),
    StridedStore(i64),
    Gather,
    Scatter,
    DivergentBranch,
    DivergentLoop,
    /// An instruction that moves a vector register to or from the stack.
    Spill,
}

impl Finding {
    /// What the author could change.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Finding::VectorLoad | Finding::VectorStore => None,
            Finding::StridedLoad(_) | Finding::StridedStore(_) => {
                Some("an array for each member, or `soa<>`, would spare the shuffles")
            }
            Finding::Gather | Finding::Scatter => {
                Some("index by the counter of a `foreach` plus a uniform value, or make the index `uniform`")
            }
            Finding::DivergentBranch => {
                Some("both sides may run; if the lanes always agree, make the condition `uniform`")
            }
            Finding::DivergentLoop => {
                Some("a gang loops until its last lane is done; give neighbouring lanes similar work")
            }
            Finding::Spill => Some("a narrower gang, or fewer varying values live at once, needs fewer registers"),
        }
    }
}

/// The accesses of a module in gang form that differ by lane.
pub(crate) fn accesses(module: &Module) -> Vec<(Span, Finding)> {
    let finding = |function: &Function, inst: &InstData| match inst.kind {
        InstKind::Load(_) if function.ty(inst.results[0]).is_vector() => Some(Finding::VectorLoad),
        InstKind::Store(_) if function.ty(inst.args[1]).is_vector() => Some(Finding::VectorStore),
        InstKind::StridedLoad { stride, .. } => Some(Finding::StridedLoad(stride)),
        InstKind::StridedStore { stride, .. } => Some(Finding::StridedStore(stride)),
        InstKind::Gather { .. } => Some(Finding::Gather),
        InstKind::Scatter { .. } => Some(Finding::Scatter),
        _ => None,
    };
    let insts =
        module.functions.values().flat_map(|function| function.all_insts().into_iter().map(move |it| (function, it)));
    insts.filter_map(|(function, inst)| Some((function[inst].span, finding(function, &function[inst])?))).collect()
}

/// The branches and loops of a module in lane form at which lanes part.
pub(crate) fn divergence(module: &Module) -> Vec<(Span, Finding)> {
    let mut findings = Vec::new();
    for function in module.functions.values().filter(|function| function.body.is_some()) {
        let shapes = Shapes::in_module(function, module);
        for inst in function.all_insts() {
            let InstData { kind, args, span, .. } = &function[inst];
            match kind {
                InstKind::If(_) if !shapes.is_uniform(args[0]) => findings.push((*span, Finding::DivergentBranch)),
                InstKind::Loop(_) if shapes.is_divergent(inst) => findings.push((*span, Finding::DivergentLoop)),
                _ => {}
            }
        }
    }
    findings
}

/// Warns of the gathers and scatters that the user's own text asks for, in a module in gang form.
pub fn warn_of_slow_accesses(job: &mut Job, module: &Module) {
    if job.options.warnings != Warnings::All || job.options.code.opt_level == OptLevel::None {
        return;
    }
    let mut accesses = accesses(module);
    accesses.retain(|&(span, _)| job.is_users_ispc(span));
    accesses.sort();
    for (span, finding) in accesses {
        let message = match finding {
            Finding::Gather => "this load is a gather: each lane reads from an address of its own",
            Finding::Scatter => "this store is a scatter: each lane writes to an address of its own",
            _ => continue,
        };
        job.diagnostics.push(Diagnostic::performance(span, message).with_help(finding.advice().unwrap_or_default()));
    }
}
