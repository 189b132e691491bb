//! The entries by which Python and the safe bindings of Rust call exported functions.

use abreast_base::{SourceMap, Span};
use abreast_guard::{Guard, add_unchecked_entry};
use abreast_interface::{Function, Interface};
use abreast_ir::pass::{Unwatched, Watcher};
use abreast_ir::{Func, Linkage, Module};

use crate::Entries;
use crate::job::Job;

abreast_ir::passes! {
    /// Adds the versions of exported functions that check their accesses
    GUARD "guard" Stage Lane;
}

pub fn add(job: &mut Job, module: &mut Module, interface: &mut Interface) {
    let entries = job.options.entries;
    if entries == Entries::C {
        return;
    }
    let definition = |it: &Function| module.find_function(&it.symbol).filter(|&it| module.functions[it].body.is_some());
    let defined: Vec<(Func, &mut Function)> =
        interface.functions.iter_mut().filter_map(|it| Some((definition(it)?, it))).collect();
    let originals: Vec<Func> = module.functions.keys().filter(|_| entries != Entries::CAndChecked).collect();
    hide(module, originals.iter().filter(|&&func| defined.iter().all(|it| it.0 != func)));
    if entries != Entries::Unchecked {
        // Variables must be values, and loops counted, for a check to leave a loop.
        abreast_passes::optimise(module, &job.pass_options(), &mut Unwatched);
    }
    let (mut guarded, mut pending) = (module.clone(), Vec::new());
    for (func, function) in defined {
        let (original, name) = (&module.functions[func], format!("{}__entry", function.symbol));
        function.comment = comment_before(&job.sources, original.span);
        let results = original.signature.results.len() + usize::from(function.result.is_aggregate());
        function.entry = Some(Ok(name.clone()));
        if original.signature.params.len() != function.parameters.len() + usize::from(function.result.is_aggregate())
            || results > 1
        {
            function.entry = Some(Err("passes a pointer into `soa` data".into()));
        } else if entries == Entries::Unchecked {
            add_unchecked_entry(&mut guarded, func, name);
        } else {
            pending.push((func, name, function));
        }
    }
    let locate = locator(job);
    let mut guard = Guard::new(&mut guarded, &locate);
    for (func, name, function) in pending {
        if let Err(refusal) = guard.add_entry(func, name) {
            let place = locate(refusal.span).map(|place| format!(", at {place}")).unwrap_or_default();
            function.entry = Some(Err(refusal.reason + &place));
        }
    }
    job.exits = Some(guard.end());
    *module = guarded;
    hide(module, originals.iter());
    job.end_stage(&GUARD, module);
}

/// What gives the file, line and column of a span in the user's text.
pub fn locator(job: &Job) -> impl Fn(Span) -> Option<String> + use<> {
    let (sources, end) = (job.sources.clone(), job.own_text_end);
    move |span| sources.location(span).filter(|_| span.start < end).map(|it| it.to_string())
}

/// Only what an entry reaches is then compiled.
fn hide<'a>(module: &mut Module, functions: impl Iterator<Item = &'a Func>) {
    for &func in functions {
        if module.functions[func].body.is_some() {
            module.functions[func].linkage = Linkage::Internal;
        }
    }
}

/// The text of the comments on the lines just above a place.
pub fn comment_before(sources: &SourceMap, span: Span) -> String {
    let Some(file) = sources.file_of(span).map(|it| sources.file(it)) else { return String::new() };
    let before = &file.text[..file.text.floor_char_boundary((span.start - file.start) as usize)];
    let above = before.rsplit_once('\n').map_or("", |(above, _)| above).trim_end_matches([' ', '\t', '\r']);
    let mut lines: Vec<&str> = match above.strip_suffix("*/").and_then(|it| it.rsplit_once("/*")) {
        Some((_, block)) => block.lines().rev().map(|it| it.trim().trim_start_matches('*')).collect(),
        None => above
            .split('\n')
            .rev()
            .map_while(|it| it.trim().strip_prefix("//"))
            .map(|it| it.trim_start_matches('/'))
            .collect(),
    };
    lines.reverse();
    lines.iter().map(|it| it.strip_prefix(' ').unwrap_or(it)).collect::<Vec<_>>().join("\n").trim().to_owned()
}
