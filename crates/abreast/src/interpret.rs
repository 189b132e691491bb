//! Running a program in the interpreter.

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use abreast_ispc::Compiled;

use crate::job::report;
use crate::passes::FRONT_END;
use crate::pipeline::{ispc_front_end, module_after};
use crate::threads::for_one_target;
use crate::{Error, Options, Report, Source};

/// How to interpret. Start from [`Interpretation::default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Interpretation {
    /// The exported function of an ISPC program to call, which has no parameters. By default, `run`.
    pub entry: String,
    /// Also stops where an uninitialised value is observed, and at conflicts between lanes or between tasks.
    pub check: bool,
    /// With `check`, lets an ISPC program go on past conflicts: it relies on its lanes running in lock step.
    pub allows_conflicts: bool,
    /// Interprets the IR as this pass leaves it, not as the front end does. See [`pass_names`](crate::pass_names).
    pub after_pass: Option<String>,
}

impl Default for Interpretation {
    fn default() -> Interpretation {
        Interpretation { entry: "run".into(), check: false, allows_conflicts: false, after_pass: None }
    }
}

/// Interprets an ISPC program at the width of any one target, whether or not this CPU has its instructions.
/// What it prints goes to `output`; a failed `assert` writes to standard error.
/// A fault, such as an access out of bounds, is an error that gives the line and the lane.
///
/// ```
/// use abreast::{Interpretation, Options, Source, Target};
///
/// let source = Source::text("lanes.ispc", r#"export void run() { print("%", programIndex); }"#);
/// let mut options = Options::default();
/// options.targets.push(Target::from_name("neon-i32x4")?);
/// let mut output = Vec::new();
/// abreast::interpret(&source, &options, &Interpretation::default(), &mut output)?;
/// assert_eq!(output, b"[0,1,2,3]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn interpret(
    source: &Source,
    options: &Options,
    how: &Interpretation,
    output: impl Write + Send,
) -> Result<Report, Error> {
    let output = Mutex::new(output);
    let (job, ()) = for_one_target(source, options, |job| {
        let Compiled { module, counters, .. } = ispc_front_end(job)?;
        let is_as_written = how.after_pass.is_none() && job.options.only_passes.is_empty();
        let counters = Some(counters).filter(|_| how.check && !how.allows_conflicts && is_as_written);
        let module = module_after(job, module, how.after_pass.as_deref().unwrap_or(FRONT_END.name))?;
        let options = abreast_interpret::Options { check: how.check, ..Default::default() };
        let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
        let result = abreast_interpret::run_program(
            &module,
            &how.entry,
            options,
            counters,
            &mut *output,
            &mut std::io::stderr(),
        );
        job.end_step("interpret");
        result.map_err(|fault| job.diagnostics.push(*fault.diagnostic)).ok()
    })?;
    report([&job])
}
