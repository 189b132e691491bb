//! The first steps of a job whose source is a shader: to lane form, with a function over workgroups.

use std::borrow::Cow;
use std::path::PathBuf;

use abreast_base::{Diagnostic, Span};
use abreast_ir::Module;
use abreast_ir::pass::{Pass, Role, Watcher};
use abreast_shader::{Bindings, Choice, Lowered, Prepared};
use abreast_spirv::{MathRoutine, Specialisation, Spirv, Translation, wgsl};

use super::{Interface, Overlap, Width};
use crate::job::Job;
use crate::passes::FRONT_END;
use crate::source::has_extension;
use crate::{Emit, MathLib};

pub struct Compiled {
    /// In lane form.
    pub module: Module,
    pub interface: Interface,
    pub name: String,
    /// None if the width is the target's own.
    pub choice: Option<Choice>,
}

/// The job as the watcher of the passes of shaders. If the options choose among those, it skips the others that it can.
struct Chosen<'a, 'j>(&'a mut Job<'j>);

impl Watcher for Chosen<'_, '_> {
    fn skips(&self, pass: &Pass) -> bool {
        let is_left_out =
            abreast_shader::PASSES.contains(pass) && !self.0.options.only_passes.iter().any(|it| it == pass.name);
        self.0.skips(pass)
            || (pass.role == Role::Optional
                && last_chosen(self.0).is_some_and(|it| it.role != Role::Stage)
                && is_left_out)
    }

    fn watches(&self, pass: &Pass) -> bool {
        self.0.watches(pass)
    }

    fn end_pass<'m>(&mut self, pass: &Pass, changed: bool, module: &dyn Fn() -> Cow<'m, Module>) {
        self.0.end_pass(pass, changed, module);
    }
}

/// The last of the passes of shaders that [`only_passes`](crate::Options::only_passes) names.
fn last_chosen(job: &Job) -> Option<&'static Pass> {
    abreast_shader::PASSES.iter().rfind(|pass| job.options.only_passes.iter().any(|name| name == pass.name))
}

/// Also gives the job's target the width that is chosen.
pub fn compile(job: &mut Job) -> Option<Compiled> {
    let options = &job.options.shader;
    let printed = last_chosen(job).filter(|_| job.options.emit == Emit::Ir).map(|pass| pass.name);
    job.kept.extend(printed.map(|name| (name.to_owned(), None)));
    let (shader, interface, routines) = read_shader(job)?;
    let (name, target, pass_options) = (function_name(job)?, job.target, job.pass_options());
    let watcher = &mut Chosen(job);
    let prepared = Prepared::new(shader, &pass_options, watcher);
    let result = match options.width {
        Width::Cheapest if !interface.sees_subgroups => {
            abreast_shader::choose(&prepared, &target, &name, watcher).map(|(choice, module)| (Some(choice), module))
        }
        _ => prepared.at_width(target.width, &name, watcher).map(|module| (None, module)),
    };
    let (choice, mut module) = or_report(job, result)?;
    job.target = choice.as_ref().map_or(target, Choice::target);
    link_routines(job, &mut module, &routines)?;
    if let Some(pass) = printed {
        let kept = job.kept.remove(pass).flatten();
        module = or_report(job, kept.ok_or(format!("the pass `{pass}` is not for its stage")))?;
    }
    Some(Compiled { module, interface, name, choice })
}

/// At the target's width, with nothing optimised.
pub fn for_interpreter(job: &mut Job) -> Option<(Module, Interface)> {
    let (shader, interface, routines) = read_shader(job)?;
    let mut module = or_report(job, shader.for_interpreter(job.target.width))?;
    link_routines(job, &mut module, &routines)?;
    Some((module, interface))
}

pub fn read_shader(job: &mut Job) -> Option<(Lowered, Interface, Vec<MathRoutine>)> {
    let settings = &mut job.options.shader.settings.clone();
    if job.options.no_overlap {
        settings.overlap = Overlap::None;
    }
    let specialisation = Specialisation {
        entry: settings.entry.as_deref(),
        constants: &settings.constants,
        width: job.target.width,
        workgroup_count: settings.workgroup_count,
    };
    let spirv = spirv(job, specialisation)?;
    job.end_step("to-spirv");
    let translation = abreast_spirv::read(&spirv, specialisation, job.target.pointer_bytes(), &mut job.sources);
    let Translation { shader, declarations, routines } = translation.map_err(|it| job.diagnostics.push(it)).ok()?;
    job.own_text_end = job.sources.end();
    job.end_stage(&FRONT_END, &shader.module);
    let bindings = Bindings::new(&shader, &declarations, settings);
    let bindings = bindings.map_err(|problem| job.diagnostics.error(Span::NONE, problem)).ok()?;
    let lowered = Lowered::new(shader, &bindings, settings, job).map_err(|it| job.diagnostics.push(it)).ok()?;
    if !settings.host_checks_formats {
        warn_of_assumed_formats(job, &bindings.interface);
    }
    Some((lowered, bindings.interface, routines))
}

fn warn_of_assumed_formats(job: &mut Job, interface: &Interface) {
    for resource in interface.resources.iter().filter(|it| it.is_used && it.has_assumed_format) {
        let warning = Diagnostic::warning(Span::NONE, format!("a format is assumed for {resource}"));
        job.diagnostics.push(warning.with_help(format!("give the format with `--format {}=FORMAT`", resource.slot)));
    }
}

fn or_report<T>(job: &mut Job, result: Result<T, impl ToString>) -> Option<T> {
    let path = job.source.path.display();
    result.map_err(|problem| job.diagnostics.error(Span::NONE, format!("`{path}`: {}", problem.to_string()))).ok()
}

fn spirv(job: &mut Job, specialisation: Specialisation) -> Option<Spirv> {
    let path = &job.source.path;
    if has_extension(path, "spv") {
        return or_report(job, Spirv::from_bytes(&job.source.bytes));
    }
    let file = job.sources.read(path.to_string_lossy(), &job.source.bytes[..]);
    let file = or_report(job, file)?;
    if has_extension(path, "wgsl") {
        return wgsl::compile(file, specialisation, &job.sources).map_err(|it| job.diagnostics.push(it)).ok();
    }
    let options = abreast_glsl::Options {
        is_fragment: has_extension(path, "frag") || has_extension(&path.with_extension(""), "frag"),
        most_invocations: abreast_spirv::limits::WORKGROUP_INVOCATIONS as i32,
        defines: &job.options.defines,
        include_dirs: &job.options.include_dirs,
    };
    let abreast_glsl::Compiled { words, files } =
        abreast_glsl::compile(file, &options, &mut job.sources, &mut job.diagnostics)?;
    job.included.extend(files[1..].iter().map(|&file| PathBuf::from(&job.sources.file(file).name)));
    let files = files.into_iter().enumerate().map(|(number, file)| (number.to_string(), file));
    Some(Spirv { words, files: files.collect(), ..Spirv::default() })
}

fn function_name(job: &mut Job) -> Option<String> {
    let stem = job.source.path.file_stem().unwrap_or_default().to_string_lossy();
    match &job.options.shader.name {
        Some(name) if *name != abreast_interface::c_identifier(name) => {
            job.diagnostics.push(Diagnostic::error(Span::NONE, format!("a C function cannot have the name `{name}`")));
            None
        }
        name => Some(name.clone().unwrap_or_else(|| abreast_interface::function_name(&stem))),
    }
}

fn link_routines(job: &mut Job, module: &mut Module, routines: &[MathRoutine]) -> Option<()> {
    if routines.is_empty() {
        return Some(());
    }
    // The short `sin` and `cos` are within Vulkan's bounds. The other fast routines are not.
    let library_name = |routine: &MathRoutine| match (routine.name, job.options.math_lib) {
        ("sin" | "cos", MathLib::Default) => format!("__fast_{}", routine.name),
        (name, MathLib::Default) => format!("__{name}"),
        (name, _) => name.to_owned(),
    };
    let (names, floats) = (routines.iter().map(library_name).collect::<Vec<_>>(), [abreast_ispc::Scalar::Float; 2]);
    let wanted: Vec<_> =
        names.iter().zip(routines).map(|(name, routine)| (name.as_str(), &floats[..routine.arity])).collect();
    let options = abreast_ispc::Options { debug_info: false, no_stdlib: false, ..job.ispc_options() };
    let (library, functions) =
        abreast_ispc::library_functions(&wanted, &options, &mut job.sources, &mut job.diagnostics)?;
    abreast_shader::link(module, library, &routines.iter().map(|it| it.symbol()).zip(functions).collect::<Vec<_>>());
    job.end_step("math");
    Some(())
}
