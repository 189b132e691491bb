//! Compiling into this process's memory.

use std::ffi::c_void;

use abreast_base::Span;
use abreast_interface::Interface;
use abreast_ir::{Linkage, Module};
use abreast_ispc::Compiled;
use abreast_jit::{Address, Export, Jit, cache};

use crate::job::{Job, report};
use crate::pipeline::{ispc_front_end, lower};
use crate::threads::for_one_target;
use crate::{Error, Options, Report, Source, entries};

/// Compiled code in memory. Its tasks run on rayon's thread pool, and `print` writes to C's standard output.
pub struct Program {
    jit: Jit,
    interface: Interface,
    colour: bool,
    /// The warnings, dumps and times.
    pub report: Report,
}

/// Compiles an ISPC program for one target, which this CPU must be able to run.
///
/// The program is native code that nothing checks: it is to be trusted as a C library would be.
///
/// ```
/// use abreast::{Options, Source};
///
/// let source = Source::text("square.ispc", "export uniform int square(uniform int x) { return x * x; }");
/// let program = abreast::load(&source, &Options::default())?;
/// // SAFETY: this is the function's signature, and `program` outlives the call.
/// let square: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(program.address("square").unwrap()) };
/// assert_eq!(square(7), 49);
/// # Ok::<(), abreast::Error>(())
/// ```
pub fn load(source: &Source, options: &Options) -> Result<Program, Error> {
    let (job, (jit, interface)) = for_one_target(source, options, |job| {
        require_host(job)?;
        let Compiled { mut module, mut interface, .. } = ispc_front_end(job)?;
        entries::add(job, &mut module, &mut interface);
        Some((jit(job, module, lower)?, interface))
    })?;
    Ok(Program { report: report([&job])?, jit, interface, colour: options.colour })
}

impl Program {
    /// The address of an exported function, which is valid while this program lives.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.jit.address(name).map(|address| address.as_ptr().cast())
    }

    /// The exported functions and their types as NumPy's, in the JSON that the Python package reads.
    pub fn numpy_interface(&self) -> String {
        abreast_interface::numpy::program(&self.interface)
    }

    /// Calls `export void NAME()`. Fails if there is no such function with that signature.
    pub fn run(&self, name: &str) -> Result<(), Error> {
        self.jit
            .run(name)
            .ok_or_else(|| Error::new(format!("the program has no `export void {name}()` to run"), self.colour))
    }
}

pub(crate) fn require_host(job: &mut Job) -> Option<()> {
    let target = job.target;
    if !target.runs_on_host() {
        let message = format!("this machine cannot run `{target}` for {} on {}", target.os, target.arch);
        let help = format!("its best target is `{}`; `--interpret` runs any", crate::Target::host());
        job.diagnostics.push(abreast_base::Diagnostic::error(Span::NONE, message).with_help(help));
    }
    target.runs_on_host().then_some(())
}

/// Loads a module, linked with the task system. `lower` takes it to legal gang form, unless the cache has the code.
#[allow(unsafe_code, reason = "loaded code is foreign")]
pub(crate) fn jit(
    job: &mut Job,
    mut module: Module,
    lower: impl FnOnce(&mut Job, &mut Module) -> Option<()>,
) -> Option<Jit> {
    require_host(job)?;
    let task_system = [
        ("ISPCAlloc", Address::of(abreast_runtime::ISPCAlloc as *const ())),
        ("ISPCLaunch", Address::of(abreast_runtime::ISPCLaunch as *const ())),
        ("ISPCSync", Address::of(abreast_runtime::ISPCSync as *const ())),
    ];
    let is_provided = |symbol: &str| task_system.iter().any(|it| it.0 == symbol) || abreast_jit::is_in_process(symbol);
    let (exports, options) = (exports(&module), job.options);
    // The code has lines, which the module's text lacks.
    let files = || job.sources.files().filter(|it| it.start < job.own_text_end).map(|it| (&it.name, &it.text));
    let is_cached = options.cache && options.code.debug_info.is_none();
    let key =
        is_cached.then(|| cache::key(&format!("{:?} {options:?} {:?} {module}", job.target, Vec::from_iter(files()))));

    let compile = || {
        lower(job, &mut module)?;

        let object = abreast_llvm::compile_for_loading(job.unit(&module), &job.code_options(), is_provided);
        job.end_llvm(object)
    };
    let object = match key {
        Some(key) => cache::get_or_make(key, || compile().ok_or(())).ok()?,
        None => compile()?,
    };

    // SAFETY: the object is made of the module, for a target that this machine runs.
    let jit = unsafe { Jit::load(&object, exports, &task_system) };
    jit.map_err(|problem| job.diagnostics.error(Span::NONE, format!("cannot load the code: {}", problem.trim_end())))
        .ok()
}

fn exports(module: &Module) -> Vec<Export> {
    let functions = module.functions.values().filter(|it| it.linkage != Linkage::Internal && it.body.is_some());
    let globals = module.globals.values().filter(|it| it.linkage != Linkage::Internal && it.initialiser.is_some());
    let functions = functions.map(|it| Export { name: it.name.clone(), signature: Some(it.signature.clone()) });
    functions.chain(globals.map(|it| Export { name: it.name.clone(), signature: None })).collect()
}
