//! Runs a job for each target, on threads with stacks for the deepest programs.

use abreast_base::limits;

use crate::job::{Job, report};
use crate::{Error, Options, Source, Target};

/// Runs a job for each target, all at once, each on a thread with a stack for the deepest programs.
/// Returns every job with its result, or the errors of all.
pub(crate) fn for_each_target<'a, T: Send>(
    source: &'a Source,
    options: &'a Options,
    work: impl Fn(&mut Job<'a>) -> Option<T> + Sync,
) -> Result<Vec<(Job<'a>, T)>, Error> {
    let targets = checked_targets(options).map_err(|message| Error::new(message, options.colour))?;
    let run = |target| {
        let mut job = Job::new(source, options, target);
        let result = work(&mut job);
        (job, result)
    };
    let finished = with_threads(|scope| {
        let spawn = |&target| large_stack().spawn_scoped(scope, move || run(target));
        let threads = targets.iter().map(spawn).collect::<Result<Vec<_>, _>>()?;
        Ok(threads.into_iter().map(join).collect::<Vec<_>>())
    });
    let finished = finished.map_err(|error| no_thread(&error, options))?;
    if finished.iter().any(|(_, result)| result.is_none()) {
        report(finished.iter().map(|(job, _)| job))?;
    }
    Ok(finished.into_iter().map(|(job, result)| (job, result.expect("a step that fails reports an error"))).collect())
}

/// As `for_each_target`, for work that makes sense for only one.
pub(crate) fn for_one_target<'a, T: Send>(
    source: &'a Source,
    options: &'a Options,
    work: impl Fn(&mut Job<'a>) -> Option<T> + Sync,
) -> Result<(Job<'a>, T), Error> {
    if options.targets.len() > 1 {
        return Err(Error::new("a program runs on one target at a time", options.colour));
    }
    Ok(for_each_target(source, options, work)?.remove(0))
}

pub(crate) fn on_large_stack<T: Send>(options: &Options, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    with_threads(|scope| large_stack().spawn_scoped(scope, work).map(join)).map_err(|it| no_thread(&it, options))
}

fn with_threads<'env, T>(work: impl for<'scope> FnOnce(&'scope std::thread::Scope<'scope, 'env>) -> T) -> T {
    abreast_jit::delay_forks(|| std::thread::scope(work))
}

fn large_stack() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(limits::STACK_BYTES)
}

fn join<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn no_thread(error: &std::io::Error, options: &Options) -> Error {
    let mebibytes = limits::STACK_BYTES >> 20;
    Error::new(format!("cannot start a thread with {mebibytes} MiB of address space: {error}"), options.colour)
}

/// The targets to compile for, if the options make sense.
fn checked_targets(options: &Options) -> Result<Vec<Target>, String> {
    crate::passes::check_names(options)?;
    let prefix = &options.symbol_prefix;
    if prefix.starts_with(|it: char| it.is_ascii_digit())
        || prefix.contains(|it: char| !it.is_ascii_alphanumeric() && it != '_')
    {
        return Err(format!("`{prefix}` cannot start a symbol: it is no identifier"));
    }
    for (index, second) in options.targets.iter().enumerate() {
        for first in &options.targets[..index] {
            if first.suffix() == second.suffix() {
                return Err(format!(
                    "`{first}` and `{second}` would both have the suffix `_{}`; keep one",
                    first.suffix()
                ));
            }
            if (first.arch, first.os) != (second.arch, second.os) {
                return Err(format!("`{first}` and `{second}` are for different machines; compile them apart"));
            }
        }
    }
    Ok(if options.targets.is_empty() { vec![Target::host()] } else { options.targets.clone() })
}
