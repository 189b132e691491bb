//! The way of a shader to lane form, where it joins that of ISPC.

use std::borrow::Cow;
use std::path::PathBuf;

use abreast_base::{Diagnostic, Span};
use abreast_ir::Module;
use abreast_ir::pass::{Pass, Role, Watcher};
use abreast_shader::{Bindings, Choice, Lowered, Prepared};
use abreast_spirv::{MathRoutine, Specialisation, Spirv, Translation, wgsl};

use super::{Interface, Overlap, Width};
use crate::compile::dispatcher;
use crate::load::for_one_target;
use crate::passes::FRONT_END;
use crate::pipeline::{Job, for_each_target, on_large_stack};
use crate::source::has_extension;
use crate::{Compilation, Emit, Error, MathLib, Options, Source, Target, Variant};

pub(super) struct Compiled {
    /// In lane form.
    pub module: Module,
    pub interface: Interface,
    pub name: String,
    /// None if the width is the target's own.
    choice: Option<Choice>,
}

impl Compiled {
    fn header(&self, targets: &[Target], options: &Options) -> String {
        let widths: Vec<_> = targets.iter().map(|target| (target.suffix(), target.width)).collect();
        abreast_interface::c::shader_header(&self.interface, &self.name, &widths, !options.no_pragma_once)
    }
}

pub fn compile(source: &Source, options: &Options) -> Result<Compilation, Error> {
    if options.emit.only_preprocesses() {
        return Err(Error::new("only an ISPC program can be preprocessed on its own", options.colour));
    }
    if options.shader.settings.resources.values().any(|it| it.is_dynamic) {
        return Err(Error::new("only a shader that is loaded can have a dynamic resource", options.colour));
    }
    let finished = for_each_target(source, options, |job| {
        let mut compiled = job.shader()?;
        let code = job.emit_after(&mut compiled.module, |job, module| job.lower_shader(module, &compiled.name))?;
        let header = compiled.header(&[job.target], options);
        Some((compiled, Variant { target: job.target, code, header }))
    })?;
    let (mut jobs, (compiled, variants)): (Vec<_>, (Vec<_>, Vec<Variant>)) = finished.into_iter().unzip();
    on_large_stack(options, move || {
        let code = dispatcher(&mut jobs, compiled.iter().map(|it| &it.module));
        let header = compiled[0].header(&variants.iter().map(|it| it.target).collect::<Vec<_>>(), options);
        let rust_bindings = abreast_interface::rust::shader_bindings(
            &compiled[0].interface,
            &compiled[0].name,
            &options.shader.settings,
        );
        Ok(Compilation { rust_bindings, ..Compilation::gather(&jobs, variants, code, header)? })
    })?
}

/// The resources of a shader, and why each width won or lost.
pub fn explain(source: &Source, options: &Options) -> Result<String, Error> {
    let (job, compiled) = for_one_target(source, options, Job::shader)?;
    let resources: String = compiled.interface.resources.iter().map(|resource| format!("  {resource}\n")).collect();
    let reason = match options.shader.width {
        Width::OfTarget => "as asked",
        Width::Cheapest => "the target's own, because the shader can see the size of its subgroups",
    };
    let choice =
        compiled.choice.map_or_else(|| format!("The width is {}, {reason}.\n", job.target.width), |it| it.to_string());
    Ok(format!("{} for {}\n{resources}\n{choice}", source.path.display(), job.target))
}

/// The job as the watcher of the passes of shaders. If the options choose among those, it skips the others that it can.
struct Chosen<'a, 'j>(&'a mut Job<'j>);

impl Watcher for Chosen<'_, '_> {
    fn skips(&self, pass: &Pass) -> bool {
        let is_left_out =
            abreast_shader::PASSES.contains(pass) && !self.0.options.only_passes.iter().any(|it| it == pass.name);
        self.0.skips(pass)
            || (pass.role == Role::Optional
                && self.0.last_chosen().is_some_and(|it| it.role != Role::Stage)
                && is_left_out)
    }

    fn watches(&self, pass: &Pass) -> bool {
        self.0.watches(pass)
    }

    fn end_pass<'m>(&mut self, pass: &Pass, changed: bool, module: &dyn Fn() -> Cow<'m, Module>) {
        self.0.end_pass(pass, changed, module);
    }
}

impl Job<'_> {
    /// The last of the passes of shaders that [`Options::only_passes`] names.
    fn last_chosen(&self) -> Option<&'static Pass> {
        abreast_shader::PASSES.iter().rfind(|pass| self.options.only_passes.iter().any(|name| name == pass.name))
    }

    /// Also gives the job's target the width that is chosen.
    pub(super) fn shader(&mut self) -> Option<Compiled> {
        let options = &self.options.shader;
        let printed = self.last_chosen().filter(|_| self.options.emit == Emit::Ir).map(|pass| pass.name);
        self.kept.extend(printed.map(|name| (name.to_owned(), None)));
        let (shader, interface, routines) = self.read_shader()?;
        let (name, target, pass_options) = (self.function_name()?, self.target, self.pass_options());
        let watcher = &mut Chosen(self);
        let prepared = Prepared::new(shader, &pass_options, watcher);
        let result = match options.width {
            Width::Cheapest if !interface.sees_subgroups => abreast_shader::choose(&prepared, &target, &name, watcher)
                .map(|(choice, module)| (Some(choice), module)),
            _ => prepared.at_width(target.width, &name, watcher).map(|module| (None, module)),
        };
        let (choice, mut module) = self.or_report(result)?;
        self.target = choice.as_ref().map_or(target, Choice::target);
        self.link_routines(&mut module, &routines)?;
        if let Some(pass) = printed {
            let kept = self.kept.remove(pass).flatten();
            module = self.or_report(kept.ok_or(format!("the pass `{pass}` is not for its stage")))?;
        }
        Some(Compiled { module, interface, name, choice })
    }

    /// To legal gang form. `name` is that of the exported function.
    pub(super) fn lower_shader(&mut self, module: &mut Module, name: &str) -> Option<()> {
        self.lower(module)?;
        abreast_shader::heap::run(module, name, self);
        Some(())
    }

    /// At the target's width, with nothing optimised.
    pub(super) fn shader_for_interpreter(&mut self) -> Option<(Module, Interface)> {
        let (shader, interface, routines) = self.read_shader()?;
        let mut module = self.or_report(shader.for_interpreter(self.target.width))?;
        self.link_routines(&mut module, &routines)?;
        Some((module, interface))
    }

    fn read_shader(&mut self) -> Option<(Lowered, Interface, Vec<MathRoutine>)> {
        let settings = &mut self.options.shader.settings.clone();
        if self.options.no_overlap {
            settings.overlap = Overlap::None;
        }
        let specialisation = Specialisation { entry: settings.entry.as_deref(), constants: &settings.constants };
        let spirv = self.spirv(specialisation)?;
        self.end_step("to-spirv");
        let translation = abreast_spirv::read(&spirv, specialisation, self.target.pointer_bytes(), &mut self.sources);
        let Translation { shader, declarations, routines } =
            translation.map_err(|it| self.diagnostics.push(it)).ok()?;
        self.end_stage(&FRONT_END, &shader.module);
        let bindings = Bindings::new(&shader, &declarations, settings);
        let bindings = bindings.map_err(|problem| self.diagnostics.error(Span::NONE, problem)).ok()?;
        let lowered = Lowered::new(shader, &bindings, settings, self).map_err(|it| self.diagnostics.push(it)).ok()?;
        if !settings.host_checks_formats {
            self.warn_of_assumed_formats(&bindings.interface);
        }
        Some((lowered, bindings.interface, routines))
    }

    fn warn_of_assumed_formats(&mut self, interface: &Interface) {
        for resource in interface.resources.iter().filter(|it| it.is_used && it.has_assumed_format) {
            let warning = Diagnostic::warning(Span::NONE, format!("a format is assumed for {resource}"));
            self.diagnostics
                .push(warning.with_help(format!("give the format with `--format {}=FORMAT`", resource.slot)));
        }
    }

    fn or_report<T>(&mut self, result: Result<T, impl ToString>) -> Option<T> {
        let path = self.source.path.display();
        result.map_err(|problem| self.diagnostics.error(Span::NONE, format!("`{path}`: {}", problem.to_string()))).ok()
    }

    fn spirv(&mut self, specialisation: Specialisation) -> Option<Spirv> {
        let path = &self.source.path;
        if has_extension(path, "spv") {
            return self.or_report(Spirv::from_bytes(&self.source.bytes));
        }
        let file = self.sources.read(path.to_string_lossy(), &self.source.bytes[..]);
        let file = self.or_report(file)?;
        if has_extension(path, "wgsl") {
            return wgsl::compile(file, specialisation, &self.sources).map_err(|it| self.diagnostics.push(it)).ok();
        }
        let options = abreast_glsl::Options {
            is_fragment: has_extension(path, "frag") || has_extension(&path.with_extension(""), "frag"),
            most_invocations: abreast_spirv::limits::WORKGROUP_INVOCATIONS as i32,
            defines: &self.options.defines,
            include_dirs: &self.options.include_dirs,
        };
        let abreast_glsl::Compiled { words, files } =
            abreast_glsl::compile(file, &options, &mut self.sources, &mut self.diagnostics)?;
        self.included.extend(files[1..].iter().map(|&file| PathBuf::from(&self.sources.file(file).name)));
        let files = files.into_iter().enumerate().map(|(number, file)| (number.to_string(), file));
        Some(Spirv { words, files: files.collect(), ..Spirv::default() })
    }

    fn function_name(&mut self) -> Option<String> {
        let stem = self.source.path.file_stem().unwrap_or_default().to_string_lossy();
        match &self.options.shader.name {
            Some(name) if *name != abreast_interface::c_identifier(name) => {
                self.diagnostics
                    .push(Diagnostic::error(Span::NONE, format!("a C function cannot have the name `{name}`")));
                None
            }
            name => Some(name.clone().unwrap_or_else(|| abreast_interface::function_name(&stem))),
        }
    }

    fn link_routines(&mut self, module: &mut Module, routines: &[MathRoutine]) -> Option<()> {
        if routines.is_empty() {
            return Some(());
        }
        // The short `sin` and `cos` are within Vulkan's bounds. The other fast routines are not.
        let library_name = |routine: &MathRoutine| match (routine.name, self.options.math_lib) {
            ("sin" | "cos", MathLib::Default) => format!("__fast_{}", routine.name),
            (name, MathLib::Default) => format!("__{name}"),
            (name, _) => name.to_owned(),
        };
        let (names, floats) = (routines.iter().map(library_name).collect::<Vec<_>>(), [abreast_ispc::Scalar::Float; 2]);
        let wanted: Vec<_> =
            names.iter().zip(routines).map(|(name, routine)| (name.as_str(), &floats[..routine.arity])).collect();
        let options = abreast_ispc::Options { debug_info: false, no_stdlib: false, ..self.ispc_options() };
        let (library, functions) =
            abreast_ispc::library_functions(&wanted, &options, &mut self.sources, &mut self.diagnostics)?;
        abreast_shader::link(
            module,
            library,
            &routines.iter().map(|it| it.symbol()).zip(functions).collect::<Vec<_>>(),
        );
        self.end_step("math");
        Some(())
    }
}
