//! The source of a program, with what each line costs.

mod findings;
mod survey;

use std::collections::{BTreeMap, BTreeSet};

use abreast_base::Span;
use abreast_ir::{InstKind, Module};

use self::findings::Finding;
use self::survey::Survey;
use crate::job::Job;
use crate::pipeline::{ispc_front_end, lower_keeping};
use crate::threads::for_one_target;
use crate::{DebugInfo, Error, Options, Source};

/// The findings of one line, each with whether it holds of the usual copy, and how often it was made.
type Tally = BTreeMap<(Finding, bool), usize>;

/// Lists the lines of a program that access memory by lane, go lane by lane, diverge or spill on one target, and says
/// what to change. For a shader, also lists its resources, and the widths that were weighed.
pub fn explain(source: &Source, options: &Options) -> Result<String, Error> {
    let explain = |job: &mut Job| {
        let (module, preface) = front_end(job)?;
        let lines = explain_lines(job, module)?;
        Some(format!("{} for {}\n{preface}{lines}", source.path.display(), job.target))
    };
    Ok(for_one_target(source, options, explain)?.1)
}

/// What is slow in a line of the source's own file.
pub(crate) struct Mark {
    pub line: u32,
    pub findings: String,
    pub advice: String,
}

/// The lines that go lane by lane or diverge. It makes no machine code, and so knows of no spills.
pub(crate) fn marks(source: &Source, options: &Options) -> Result<Vec<Mark>, Error> {
    let find = |job: &mut Job| {
        let mut module = front_end(job)?.0;
        let mut lines = BTreeMap::<u32, Tally>::new();
        for (span, finding, is_usual) in survey(job, &mut module)?.finish() {
            let is_slow =
                finding.goes_by_lane() || matches!(finding, Finding::DivergentBranch | Finding::DivergentLoop);
            if let Some(place) = job.sources.location(span).filter(|it| is_slow && is_usual && source.path == *it.file)
            {
                lines.entry(place.line).or_default().insert((finding, true), 1);
            }
        }
        let advice =
            |tally: &Tally| Vec::from_iter(tally.keys().filter_map(|it| it.0.advice(source.is_shader()))).join("\n");
        Some(
            lines
                .iter()
                .map(|(&line, tally)| Mark { line, findings: describe(tally), advice: advice(tally) })
                .collect(),
        )
    };
    Ok(for_one_target(source, options, find)?.1)
}

fn front_end(job: &mut Job) -> Option<(Module, String)> {
    #[cfg(feature = "shaders")]
    if job.source.is_shader() {
        return crate::shader::explain(job);
    }
    Some((ispc_front_end(job)?.module, String::new()))
}

/// Lowers the module.
fn survey(job: &mut Job, module: &mut Module) -> Option<Survey> {
    let (mut survey, branches) = (Survey::default(), own_branches(job, module));
    let [lane_form, gang_form] = lower_keeping(job, module, ["specialise", "tidy"])?;
    survey.divergence(&lane_form, job.source.is_shader(), |span| branches.contains(&span));
    survey.vector_accesses(&gang_form);
    survey.choices(module);
    Some(survey)
}

fn explain_lines(job: &mut Job, mut module: Module) -> Option<String> {
    let (survey, is_shader) = (survey(job, &mut module)?, job.source.is_shader());
    let assembly = assembly_with_lines(job, &module)?;

    let (mut lines, mut elsewhere) = (BTreeMap::<(&str, u32), Tally>::new(), Tally::new());
    for (span, finding, is_usual) in survey.finish() {
        let tally = match job.sources.location(span) {
            Some(place) => lines.entry((place.file, place.line)).or_default(),
            None if finding.goes_by_lane() && is_usual => &mut elsewhere,
            None => continue,
        };
        *tally.entry((finding, is_usual)).or_default() += 1;
    }
    let texts = line_texts(job);
    for place in survey::spills(&assembly).into_iter().filter_map(|place| texts.get_key_value(&place)) {
        *lines.entry(*place.0).or_default().entry((Finding::Spill, true)).or_default() += 1;
    }
    let mut text = listing(&lines, &texts);
    if !elsewhere.is_empty() {
        let help = if texts.is_empty() { " (SPIR-V that is made with `-g` has lines)" } else { "" };
        text += &format!("\nAt no line{help}: {}\n", describe(&elsewhere));
    }
    Some(text + &advice(lines.values().chain([&elsewhere]), is_shader))
}

/// Where the user's text branches. The library's code loses its places, and so gets those of its calls.
fn own_branches(job: &Job, module: &mut Module) -> BTreeSet<Span> {
    let mut branches = BTreeSet::new();
    for function in module.functions.values_mut() {
        for inst in function.all_insts() {
            let data = &mut function[inst];
            if !job.is_users(data.span) {
                data.span = Span::NONE;
            } else if matches!(data.kind, InstKind::If(_) | InstKind::Loop(_)) {
                branches.insert(data.span);
            }
        }
    }
    branches
}

fn assembly_with_lines(job: &mut Job, module: &Module) -> Option<String> {
    let mut options = job.code_options();
    (options.debug_info, options.intel_syntax) = (Some(DebugInfo { dwarf_version: Some(4) }), false);
    let assembly = abreast_llvm::compile(job.unit(module), &options, abreast_llvm::Output::CommentedAssembly);
    job.end_llvm(assembly).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of each line of the user's files, by file and number.
fn line_texts<'a>(job: &'a Job) -> BTreeMap<(&'a str, u32), &'a str> {
    let files = job.sources.files().filter(|file| file.start < job.own_text_end);
    let spans = files.flat_map(|file| (1..=file.line_count()).map(|line| file.line_span(line)));
    let entry = |span| job.sources.location(span).map(|place| ((place.file, place.line), job.sources.text(span)));
    spans.filter_map(entry).collect()
}

fn listing(lines: &BTreeMap<(&str, u32), Tally>, texts: &BTreeMap<(&str, u32), &str>) -> String {
    let (mut text, mut current_file) = (String::new(), None);
    for (place @ &(file, number), tally) in lines {
        if current_file.replace(file) != Some(file) {
            text += &format!("\n{file}\n");
        }
        text += &format!("{number:6} | {}\n       = {}\n", texts.get(place).unwrap_or(&"").trim(), describe(tally));
    }
    text
}

fn describe(tally: &Tally) -> String {
    let [usual, rare] = [true, false].map(|wanted| {
        let findings = tally.iter().filter(|((_, is_usual), _)| *is_usual == wanted);
        let words =
            findings.map(|((it, _), &count)| if count > 1 { format!("{count} x {it}") } else { it.to_string() });
        words.collect::<Vec<_>>().join(", ")
    });
    match (usual.is_empty(), rare.is_empty()) {
        (_, true) => usual,
        (true, _) => format!("in rare gangs: {rare}"),
        _ => format!("{usual}; in rare gangs: {rare}"),
    }
}

fn advice<'a>(tallies: impl Iterator<Item = &'a Tally>, is_shader: bool) -> String {
    let usual: BTreeSet<Finding> = tallies.flat_map(Tally::keys).filter(|it| it.1).map(|it| it.0).collect();
    let mut advice: Vec<_> = usual.into_iter().filter_map(|it| Some((it.noun(), it.advice(is_shader)?))).collect();
    advice.dedup_by_key(|(_, advice)| *advice);
    let lines: String = advice.iter().map(|(noun, advice)| format!("  {noun}: {advice}\n")).collect();
    if lines.is_empty() { lines } else { format!("\nWhat to change, where it is hot:\n{lines}") }
}
