//! `abreast FILE`: which files a compilation becomes.

use std::path::{Path, PathBuf};

use crate::{Compilation, Emit, Options, Source, variant_path};

use crate::command_line::depfile;
use crate::command_line::invocation::{DepfileFormat, Invocation};
use crate::command_line::outputs::Outputs;
use crate::command_line::report::Failure;

const STANDARD_OUTPUT: &str = "-";

pub fn execute(invocation: &Invocation) -> Result<(), Failure> {
    let mut options = invocation.options()?;
    let source = invocation.source()?;
    let output = code_path(invocation, &mut options)?;
    if invocation.depfile_format.is_none() && (invocation.depfile.is_some() || invocation.depfile_target.is_some()) {
        invocation.reporter.warning("`-MF` and `-MT` do nothing without `-M`");
    }
    let compilation = crate::compile(&source, &options)?;
    invocation.reporter.success(&compilation.report, invocation.time_passes);

    let mut outputs = Outputs::default();
    if let Some(path) = output {
        for variant in compilation.variants.iter().filter(|variant| !variant.code.is_empty()) {
            outputs.add(variant_path(path, &variant.target), &variant.code[..]);
        }
        if compilation.variants.is_empty() || !compilation.code.is_empty() {
            outputs.add(path, &compilation.code[..]);
        }
    }
    if let Some(path) = invocation.header.as_ref().filter(|_| !options.emit.only_preprocesses()) {
        for variant in compilation.variants.iter().filter(|_| path != Path::new(STANDARD_OUTPUT)) {
            outputs.add(variant_path(path, &variant.target), &*variant.header);
        }
        outputs.add(path, &*compilation.header);
    }
    if let Some(path) = &invocation.rust_bindings {
        outputs.add(path, &*compilation.rust_bindings);
    }
    let inputs = inputs(invocation, &source, &compilation);
    if let Some(format) = invocation.depfile_format {
        let text = match format {
            DepfileFormat::List => depfile::list(&inputs)?,
            DepfileFormat::MakeRule => depfile::make_rule(&rule_target(invocation, &source)?, &inputs)?,
        };
        outputs.add(invocation.depfile.as_deref().unwrap_or(Path::new(STANDARD_OUTPUT)), text);
    }
    outputs.check_apart_from(&inputs)?;
    Ok(outputs.commit()?)
}

/// Where the code goes. If nowhere, changes `options` to spare the work of making it.
fn code_path<'a>(invocation: &'a Invocation, options: &mut Options) -> Result<Option<&'a Path>, String> {
    let path = invocation.output.as_deref().or(options.emit.only_preprocesses().then_some(Path::new(STANDARD_OUTPUT)));
    let inspects_passes = invocation.time_passes || !options.dump_after.is_empty();
    match path {
        Some(path) if path == Path::new(STANDARD_OUTPUT) && options.targets.len() > 1 && !options.single_object => {
            return Err("the code of several targets cannot go to standard output; name a file with `-o`".into());
        }
        None if !inspects_passes && invocation.wants_declarations() => {
            options.emit = Emit::Header;
        }
        None if !inspects_passes => {
            invocation.reporter.warning("neither `-o` nor `-h` names an output, so the program is only checked");
        }
        _ => {}
    }
    Ok(path)
}

fn inputs(invocation: &Invocation, source: &Source, compilation: &Compilation) -> Vec<PathBuf> {
    let main = Some(source.path().to_owned()).filter(|_| invocation.input.as_deref() != Some("-"));
    main.into_iter().chain(compilation.included.iter().cloned()).collect()
}

fn rule_target(invocation: &Invocation, source: &Source) -> Result<String, String> {
    let output = invocation.output.clone().unwrap_or_else(|| source.path().with_extension("o"));
    match &invocation.depfile_target {
        // `-MT` may hold make's syntax, unless it just repeats the output's path, as CMake's does.
        Some(target) if Path::new(target) != output => Ok(target.clone()),
        _ => depfile::escape(&output),
    }
}
