//! Chooses the width of an ISPC file, for targets such as `avx2-auto`.

use abreast_base::{Diagnostic, Span};
use abreast_cost::{Estimate, estimate};
use abreast_interface::Interface;
use abreast_ir::pass::Unwatched;
use abreast_ir::{Function, InstKind, Linkage, Module, Signature};
use abreast_ispc::Compiled;
use abreast_target::Target;
use rustc_hash::FxHashMap;

use crate::ispc;
use crate::job::Job;

/// How many times cheaper the wider gang must seem, for the estimate to be trusted.
const MARGIN: f64 = 1.25;

struct Candidate {
    target: Target,
    compiled: Compiled,
    cost: Estimate,
}

/// Sets the target's width. If no width compiles, leaves the errors to be found again.
pub fn choose(job: &mut Job) -> Option<()> {
    let native = Target::native(job.target.isa).width;
    let candidates: Vec<Candidate> = [native, 2 * native].into_iter().filter_map(|width| weigh(job, width)).collect();
    if let [narrow, wide] = &candidates[..]
        && let Some(crossing) = crossing(&narrow.compiled, &wide.compiled)
    {
        let error = Diagnostic::error(Span::NONE, format!("the width cannot be chosen for this file: {crossing}"));
        job.diagnostics.push(error.with_help(format!("name a width, as in `--target={}`", narrow.target)));
        return None;
    }
    job.target = match &candidates[..] {
        [narrow, wide] if pays_to_widen(&narrow.cost, &wide.cost) => wide.target,
        [first, ..] => first.target,
        [] => job.target,
    };
    job.end_step("choose-width");
    Some(())
}

fn weigh(job: &Job, width: u32) -> Option<Candidate> {
    let target = job.target.with_width(width);
    let compiled = ispc::front_end(&mut Job::new(job.source, job.options, target))?;
    let mut module = compiled.module.clone();
    abreast_passes::optimise(&mut module, &abreast_passes::Options { target, ..job.pass_options() }, &mut Unwatched);
    Some(Candidate { target, compiled, cost: estimate(&module, &target, 1.0) })
}

/// Hidden latency is the one gain of a wider gang that measurements bear out: what it saves on uniform work, it loses
/// on masks of two registers.
fn pays_to_widen(narrow: &Estimate, wide: &Estimate) -> bool {
    narrow.waiting_loops > 0 && wide.per_invocation * MARGIN < narrow.per_invocation
}

/// How other files could tell the same file at two widths apart.
fn crossing(narrow: &Compiled, wide: &Compiled) -> Option<String> {
    let differing = interface_difference(&narrow.interface, &wide.interface)
        .or_else(|| global_difference(&narrow.module, &wide.module));
    if let Some(name) = differing {
        return Some(format!("`{name}` is seen from outside, and its type depends on the width"));
    }
    narrow.module.functions.values().find_map(|function| call_across(function, &narrow.module))
}

fn interface_difference<'a>(narrow: &'a Interface, wide: &Interface) -> Option<&'a str> {
    let mut functions = narrow.functions.iter().chain(&narrow.c_functions);
    let function = functions.find(|it| !wide.functions.contains(it) && !wide.c_functions.contains(it));
    function
        .map(|it| it.name.as_str())
        .or_else(|| Some(&narrow.structs.iter().find(|it| !wide.structs.contains(it))?.name))
}

fn global_difference<'a>(narrow: &'a Module, wide: &Module) -> Option<&'a str> {
    let sizes: FxHashMap<&str, u64> =
        wide.globals.values().map(|it| (it.name.as_str(), it.ty.size(wide.layout()))).collect();
    let mut visible = narrow.globals.values().filter(|global| global.linkage == Linkage::External);
    Some(&visible.find(|global| sizes.get(global.name.as_str()) != Some(&global.ty.size(narrow.layout())))?.name)
}

/// A call that passes a mask or varying values and that may reach another file's code.
fn call_across(function: &Function, module: &Module) -> Option<String> {
    let name = |function: &Function| function.source_name.clone().unwrap_or_else(|| function.name.clone());
    function.all_insts().into_iter().find_map(|inst| match &function[inst].kind {
        &InstKind::Call(callee) => {
            let callee = &module.functions[callee];
            let is_across = callee.body.is_none() && has_lanes(&callee.signature);
            is_across.then(|| format!("it calls `{}`, which another file defines", name(callee)))
        }
        InstKind::CallIndirect(signature) if has_lanes(signature) => {
            Some(format!("`{}` calls through a pointer", name(function)))
        }
        &InstKind::FunctionAddress(callee) if has_lanes(&module.functions[callee].signature) => {
            Some(format!("it takes the address of `{}`", name(&module.functions[callee])))
        }
        _ => None,
    })
}

fn has_lanes(signature: &Signature) -> bool {
    signature.takes_mask || signature.params.iter().chain(&signature.results).any(|param| param.varying)
}
