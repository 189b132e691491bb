//! `abreast run FILE`.

use crate::{Options, Source};

use crate::command_line::invocation::Invocation;
use crate::command_line::outputs;
use crate::command_line::report::Failure;

/// Bytes of stack on each thread.
const STACK_BYTES: usize = 64 << 20;

pub fn execute(invocation: &Invocation) -> Result<(), Failure> {
    if invocation.output.is_some() || invocation.wants_declarations() {
        return Err("`abreast run` writes no object, header or depfile".into());
    }
    let options = invocation.options()?;
    let source = invocation.source()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(invocation.threads.unwrap_or(0));
    pool.stack_size(STACK_BYTES).build_global().map_err(|error| format!("cannot start threads: {error}"))?;
    #[cfg(unix)]
    crate::command_line::process::stop_on_closed_pipe();
    run(invocation, &source, options)?;
    #[cfg(unix)]
    crate::command_line::process::check_printed()?;
    Ok(())
}

fn run(invocation: &Invocation, source: &Source, options: Options) -> Result<(), Failure> {
    #[cfg(feature = "shaders")]
    if source.is_shader() {
        return crate::command_line::shader::run(invocation, source, options);
    }
    if invocation.interpret {
        let report = crate::interpret(source, &options, &invocation.interpretation, std::io::stdout())?;
        invocation.reporter.success(&report, invocation.time_passes);
        return Ok(outputs::print(b"")?);
    }
    let program = crate::load(source, &options)?;
    invocation.reporter.success(&program.report, invocation.time_passes);
    // In the pool, the program has a large stack, and its thread shares in the tasks.
    Ok(rayon::scope(|_| program.run(&invocation.interpretation.entry))?)
}
