//! Objects and debug information through LLVM. Internal to abreast: no stable interface.
//!
//! It takes legalised IR in gang form through `translate`, `optimise` and `machine`.
//! Every entry point may be called from several threads at once.

#![allow(unsafe_code)]

mod attributes;
mod builder;
mod detect;
mod dispatch;
mod features;
mod guard;
mod imports;
mod inspect;
mod intrinsics;
mod link;
mod long_blocks;
mod machine;
mod masks;
mod merge;
mod optimisation_barriers;
mod optimise;
mod options;
mod partitions;
mod shared_variables;
mod translate;
mod zeros;

use abreast_base::{Diagnostic, SourceMap, Span};
use abreast_target::Target;
use rayon::prelude::*;

use builder::Builder;
pub use intrinsics::resolve_intrinsic;
pub use link::link;
pub use machine::initialise;
pub use options::{CodeModel, DebugInfo, FastMath, OptLevel, Options, Output, Pic, StackProtector};
use translate::{Part, Translator};

/// A legalised module in gang form, with the target that it was made for and the sources that its spans are in.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub module: &'a abreast_ir::Module,
    pub target: Target,
    pub sources: &'a SourceMap,
}

/// Compiles a program for one target.
pub fn compile(unit: Unit, options: &Options, output: Output) -> Result<Vec<u8>, Diagnostic> {
    compile_part(unit, options, output, Part::Whole, |_| Ok(()))
}

/// Compiles an object that is to be loaded into a process, where `is_provided` tells which symbols it will find.
pub fn compile_for_loading(
    unit: Unit,
    options: &Options,
    is_provided: impl Fn(&str) -> bool + Sync,
) -> Result<Vec<u8>, Diagnostic> {
    let options = Options { pic: Pic::Small, code_model: CodeModel::Small, ..options.clone() };
    compile_part(unit, &options, Output::Object, Part::Whole, |builder| {
        imports::check(builder, unit.module, &is_provided)
    })
}

/// Compiles for one of several targets: functions get the target's suffix, and visible variables are only declared.
pub fn compile_variant(unit: Unit, options: &Options, output: Output) -> Result<Vec<u8>, Diagnostic> {
    compile_part(unit, options, output, Part::Variant, |_| Ok(()))
}

/// Compiles what joins the variants: a function for each exported one that calls the best, and the visible variables.
pub fn compile_dispatcher(units: &[Unit], options: &Options, output: Output) -> Result<Vec<u8>, Diagnostic> {
    let baseline = dispatch::baseline(units)?;
    generate(&baseline, options, output, |builder| dispatch::define(builder, units, &baseline, options))
}

/// Compiles all variants and their dispatcher as one.
pub fn compile_together(units: &[Unit], options: &Options, output: Output) -> Result<Vec<u8>, Diagnostic> {
    let baseline = dispatch::baseline(units)?;
    generate(&baseline, options, output, |builder| {
        units.iter().try_for_each(|&unit| Translator::new(builder, unit, options, Part::Variant, None).run())?;
        dispatch::define(builder, units, &baseline, options)
    })
    .map_err(|error| intrinsics::blame(error, units.iter().map(|unit| unit.module)))
}

/// The version of LLVM, such as `22.1.8`.
pub fn version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

/// Compiles whole or in partitions. `check` sees each LLVM module before it is optimised.
fn compile_part(
    unit: Unit,
    options: &Options,
    output: Output,
    part: Part,
    check: impl Fn(&Builder) -> Result<(), Diagnostic> + Sync,
) -> Result<Vec<u8>, Diagnostic> {
    let compile = |partition| {
        generate(&unit.target, options, output, |builder| {
            Translator::new(builder, unit, options, part, partition).run()?;
            check(builder)
        })
        .map_err(|error| intrinsics::blame(error, [unit.module]))
    };
    let partitions = partitions::cut(&unit, options, output);
    if partitions.is_empty() {
        return compile(None);
    }
    // Collecting in two steps reports the first partition's error, and not the earliest.
    let objects: Vec<_> = in_new_pool(|| partitions.par_iter().map(|partition| compile(Some(partition))).collect())?;
    let objects: Vec<_> = objects.into_iter().collect::<Result<_, _>>()?;
    merge::merge(&objects).map_err(|error| internal_error(Span::NONE, error))
}

/// The child of a `fork` would wait in vain for the threads of rayon's global pool. These end within the compilation,
/// since a thread that is ending holds locks too.
fn in_new_pool<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
    let mut threads = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().spawn_handler(|worker| {
        threads.push(std::thread::Builder::new().spawn(|| worker.run())?);
        Ok(())
    });
    let result = pool.build().map(|pool| pool.install(work));
    threads.into_iter().for_each(|thread| _ = thread.join());
    result.map_err(guard::no_thread)
}

/// Optimises and emits the module that `fill` makes.
fn generate(
    target: &Target,
    options: &Options,
    output: Output,
    fill: impl FnOnce(&Builder) -> Result<(), Diagnostic> + Send,
) -> Result<Vec<u8>, Diagnostic> {
    guard::with_context(|context| {
        let machine = machine::create(target, options)?;
        let module = context.create_module("");
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        let builder = Builder::new(context, &module);
        fill(&builder)?;
        attributes::configure_module(&builder, target, options);
        verify_in_debug_builds(&builder)?;
        optimise::run(&builder, &machine, options)?;
        verify_in_debug_builds(&builder)?;
        machine::emit(&module, &machine, output)
    })
}

fn verify_in_debug_builds(builder: &Builder) -> Result<(), Diagnostic> {
    if cfg!(debug_assertions) { builder.module.verify().map_err(guard::failure) } else { Ok(()) }
}

/// The error for IR that earlier passes should not have let through.
fn internal_error(span: Span, message: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(span, format!("internal error: {message}"))
        .with_help("this is a fault in abreast: please report it, with the source and the command line")
}
