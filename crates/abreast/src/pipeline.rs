//! The steps from a source to code, in their order. Each takes a job, reports a failure to it, and then returns `None`.

use abreast_base::Span;
use abreast_interface::Interface;
use abreast_ir::pass::{Role, Watcher};
use abreast_ir::{Form, Module};

use crate::job::Job;
use crate::passes::{FRONT_END, find};
use crate::slow_accesses::warn_of_slow_accesses;
use crate::{Emit, entries, ispc, width};

/// A program on its way through the passes.
pub struct Unit {
    pub module: Module,
    pub exports: Exports,
}

/// What a host sees of a unit.
pub enum Exports {
    Functions(Interface),
    /// With the name of its function.
    #[cfg(feature = "shaders")]
    Shader(crate::shader::Interface, String),
}

/// To lane form. It gives the job's target the width that is chosen.
pub fn front_end(job: &mut Job) -> Option<Unit> {
    #[cfg(feature = "shaders")]
    if job.source.is_shader() {
        let shader = crate::shader::front_end::compile(job)?;
        return Some(Unit { module: shader.module, exports: Exports::Shader(shader.interface, shader.name) });
    }
    ispc_front_end(job).map(|it| Unit { module: it.module, exports: Exports::Functions(it.interface) })
}

/// The same, for what only an ISPC program can do.
pub fn ispc_front_end(job: &mut Job) -> Option<abreast_ispc::Compiled> {
    if job.options.auto_width.contains(&job.target.isa) {
        width::choose(job)?;
    }
    ispc::front_end(job)
}

/// The code of the job's own target; empty if there is to be none, or if the dispatcher is to hold it.
pub fn back_end(job: &mut Job, Unit { module, exports }: &mut Unit) -> Option<Vec<u8>> {
    let (emit, is_variant) = (job.options.emit, job.options.targets.len() > 1);
    if emit == Emit::Header {
        return Some(Vec::new());
    }
    match exports {
        Exports::Functions(interface) => {
            entries::add(job, module, interface);
            lower(job, module)?
        }
        #[cfg(feature = "shaders")]
        Exports::Shader(_, name) => lower_shader(job, module, name)?,
    }
    let Some(output) = llvm_output(emit) else { return Some(module.to_string().into()) };
    if is_variant && job.options.single_object {
        return Some(Vec::new());
    }
    let compile = if is_variant { abreast_llvm::compile_variant } else { abreast_llvm::compile };
    let code = compile(job.unit(module), &job.code_options(), output);
    job.end_llvm(code)
}

/// The code that chooses among the units of several jobs; empty for one. An error is left with the first job.
pub fn dispatcher(jobs: &mut [Job], units: &[Unit]) -> Option<Vec<u8>> {
    let options = jobs[0].options;
    let checked = abreast_interface::check_dispatch(&interfaces(units));
    checked.map_err(|problem| jobs[0].diagnostics.error(Span::NONE, problem)).ok()?;
    let Some(output) = llvm_output(options.emit).filter(|_| jobs.len() > 1) else { return Some(Vec::new()) };
    let units: Vec<_> = jobs.iter().zip(units).map(|(job, unit)| job.unit(&unit.module)).collect();
    let compile = if options.single_object { abreast_llvm::compile_together } else { abreast_llvm::compile_dispatcher };
    let code = compile(&units, &jobs[0].code_options(), output);
    jobs[0].end_llvm(code)
}

/// Those of the units that are ISPC programs.
pub fn interfaces(units: &[Unit]) -> Vec<&Interface> {
    let mut interfaces = Vec::new();
    for unit in units {
        match &unit.exports {
            Exports::Functions(interface) => interfaces.push(interface),
            #[cfg(feature = "shaders")]
            Exports::Shader(..) => {}
        }
    }
    interfaces
}

/// None for the forms that LLVM has no part in.
fn llvm_output(emit: Emit) -> Option<abreast_llvm::Output> {
    match emit {
        Emit::Object => Some(abreast_llvm::Output::Object),
        Emit::Assembly => Some(abreast_llvm::Output::Assembly),
        Emit::LlvmText => Some(abreast_llvm::Output::LlvmText),
        Emit::Bitcode => Some(abreast_llvm::Output::Bitcode),
        _ => None,
    }
}

/// Takes a module of either form to legal gang form.
pub fn lower(job: &mut Job, module: &mut Module) -> Option<()> {
    let (mut options, mut legalise_options) = (job.pass_options(), job.legalise_options());
    if !job.options.only_passes.is_empty() {
        run_chosen_passes(job, module)?;
        if job.options.emit == Emit::Ir {
            return Some(());
        }
        (options.optimise, legalise_options.optimise) = (false, false);
    }
    if module.form == Form::Lane {
        let locate = job.exits.is_some().then(|| entries::locator(job));
        let mut lower_checks =
            |module: &mut Module| locate.iter().for_each(|it| abreast_guard::lower_checks(module, it));
        abreast_passes::compile_with(module, &options, job, &mut lower_checks);
        warn_of_slow_accesses(job, module);
    }
    abreast_legalise::legalise(module, &options.target, &legalise_options, job);
    job.exits.iter().for_each(|exits| exits.finish(module));
    Some(())
}

/// As [`lower`], for a shader whose function is called `name`.
#[cfg(feature = "shaders")]
pub fn lower_shader(job: &mut Job, module: &mut Module, name: &str) -> Option<()> {
    lower(job, module)?;
    abreast_shader::heap::run(module, name, job);
    Some(())
}

/// Those of [`only_passes`](crate::Options::only_passes) that work on the IR of any language.
fn run_chosen_passes(job: &mut Job, module: &mut Module) -> Option<()> {
    let (options, legalise_options) = (job.pass_options(), job.legalise_options());
    for pass in job.options.only_passes.iter().filter_map(|name| find(name)) {
        let is_general = abreast_passes::PASSES.contains(pass);
        if !is_general && !abreast_legalise::PASSES.contains(pass) {
            continue;
        }
        if pass.form.is_some_and(|form| form != module.form) {
            let side = if module.form == Form::Lane { "after" } else { "before" };
            job.diagnostics.error(Span::NONE, format!("`{}` can only run {side} `widen`", pass.name));
            return None;
        }
        if is_general {
            abreast_passes::run_alone(pass, module, &options, job);
        } else {
            abreast_legalise::run_alone(pass, module, &options.target, &legalise_options, job);
        }
        if pass.role == Role::Stage {
            job.end_stage(pass, module);
        }
    }
    Some(())
}

/// The module as the last run of a pass leaves it.
pub fn module_after(job: &mut Job, mut module: Module, name: &str) -> Option<Module> {
    if name == FRONT_END.name {
        return run_chosen_passes(job, &mut module).map(|()| module);
    }
    lower_keeping(job, &mut module, [name]).map(|[kept]| kept)
}

/// As [`lower`], and gives the module as the last run of each of some passes leaves it.
pub fn lower_keeping<const N: usize>(job: &mut Job, module: &mut Module, names: [&str; N]) -> Option<[Module; N]> {
    job.kept.extend(names.map(|name| (name.to_owned(), None)));
    lower(job, module)?;
    let kept = names.map(|name| job.kept.remove(name).flatten().ok_or(name));
    if let Some(name) = kept.iter().find_map(|module| module.as_ref().err()) {
        job.diagnostics.error(Span::NONE, format!("no pass `{name}` ran; `--list-passes` lists them"));
        return None;
    }
    Some(kept.map(|module| module.expect("each pass ran")))
}
