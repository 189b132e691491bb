//! The source of an ISPC program, with what each line costs.

use std::collections::{BTreeMap, BTreeSet};

use abreast_ir::Module;

use crate::job::Job;
use crate::pipeline::{ispc_front_end, lower_keeping};
use crate::survey::{self, Finding};
use crate::threads::for_one_target;
use crate::{DebugInfo, Error, Options, Source};

/// The findings of one line, and how often each was made.
type Tally = BTreeMap<Finding, usize>;

/// Lists the lines of a program that access memory by lane, diverge or spill on one target, and says what to change.
/// For a shader, lists its resources, and the widths that were weighed.
pub fn explain(source: &Source, options: &Options) -> Result<String, Error> {
    #[cfg(feature = "shaders")]
    if source.is_shader() {
        return crate::shader::explain(source, options);
    }
    Ok(for_one_target(source, options, explain_ispc)?.1)
}

fn explain_ispc(job: &mut Job) -> Option<String> {
    let mut module = ispc_front_end(job)?.module;
    let [lane_form, gang_form] = lower_keeping(job, &mut module, ["specialise", "tidy"])?;
    let (divergence, accesses) = (survey::divergence(&lane_form), survey::accesses(&gang_form));
    let assembly = assembly_with_lines(job, &module)?;

    // Inlining and unrolling copy an access, and the source has it once.
    let findings: BTreeSet<_> = divergence.into_iter().chain(accesses).collect();
    let mut lines: BTreeMap<(&str, u32), Tally> = BTreeMap::new();
    for (span, finding) in findings.into_iter().filter(|&(span, _)| job.is_users_ispc(span)) {
        if let Some(place) = job.sources.location(span) {
            *lines.entry((place.file, place.line)).or_default().entry(finding).or_default() += 1;
        }
    }
    let texts = line_texts(job);
    for place in spills(&assembly).into_iter().filter_map(|place| texts.get_key_value(&place)) {
        *lines.entry(*place.0).or_default().entry(Finding::Spill).or_default() += 1;
    }
    Some(format!("{} for {}\n{}", job.source.path.display(), job.target, listing(&lines, &texts)))
}

fn assembly_with_lines(job: &mut Job, module: &Module) -> Option<String> {
    let mut options = job.code_options();
    (options.debug_info, options.intel_syntax) = (Some(DebugInfo { dwarf_version: Some(4) }), false);
    let assembly = abreast_llvm::compile(job.unit(module), &options, abreast_llvm::Output::Assembly);
    job.end_llvm(assembly).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of each line of the user's files, by file and number.
fn line_texts<'a>(job: &'a Job) -> BTreeMap<(&'a str, u32), &'a str> {
    let files = job.sources.files().filter(|file| file.start < job.preprocessed_end);
    let spans = files.flat_map(|file| (1..=file.line_count()).map(|line| file.line_span(line)));
    let entry = |span| job.sources.location(span).map(|place| ((place.file, place.line), job.sources.text(span)));
    spans.filter_map(entry).collect()
}

/// The file and line of each instruction that has both a vector register and the stack among its operands.
fn spills(assembly: &str) -> Vec<(&str, u32)> {
    let (mut files, mut place, mut spills) = (BTreeMap::new(), None, Vec::new());
    for line in assembly.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next(), words.next()) {
            (Some(".file"), Some(number), Some(_)) => _ = files.insert(number, line.rsplit('"').nth(1).unwrap_or("")),
            // Line 0 marks code that stands for several lines; it goes with the line before.
            (Some(".loc"), Some(file), Some(line)) if line != "0" => {
                place = files.get(file).copied().zip(line.parse().ok())
            }
            _ => {
                let has_any = |parts: &[&str]| parts.iter().any(|part| line.contains(part));
                if has_any(&["%ymm", "%zmm", "%xmm", "\tq"]) && has_any(&["(%rsp)", "(%esp)", "[sp"]) {
                    spills.extend(place);
                }
            }
        }
    }
    spills
}

fn listing(lines: &BTreeMap<(&str, u32), Tally>, texts: &BTreeMap<(&str, u32), &str>) -> String {
    let (mut text, mut current_file) = (String::new(), None);
    for (place @ &(file, number), tally) in lines {
        if current_file.replace(file) != Some(file) {
            text += &format!("\n{file}\n");
        }
        let findings: Vec<String> = tally.iter().map(|(&finding, &count)| describe(finding, count)).collect();
        text += &format!("{number:6} | {}\n       = {}\n", texts.get(place).unwrap_or(&"").trim(), findings.join(", "));
    }
    let kinds: BTreeSet<Finding> = lines.values().flat_map(|tally| tally.keys().copied()).collect();
    let mut advice: Vec<_> = kinds.into_iter().filter_map(|finding| Some((noun(finding), finding.advice()?))).collect();
    advice.dedup_by_key(|(_, advice)| *advice);
    if !advice.is_empty() {
        text += "\nWhat to change, where it is hot:\n";
    }
    text.extend(advice.iter().map(|(noun, advice)| format!("  {noun}: {advice}\n")));
    text
}

fn noun(finding: Finding) -> &'static str {
    match finding {
        Finding::VectorLoad => "vector load",
        Finding::VectorStore => "vector store",
        Finding::StridedLoad(_) => "strided load",
        Finding::StridedStore(_) => "strided store",
        Finding::Gather => "gather",
        Finding::Scatter => "scatter",
        Finding::DivergentBranch => "divergent branch",
        Finding::DivergentLoop => "divergent loop",
        Finding::Spill => "spill or reload",
    }
}

fn describe(finding: Finding, count: usize) -> String {
    let times = if count > 1 { format!("{count} x ") } else { String::new() };
    match finding {
        Finding::StridedLoad(bytes) | Finding::StridedStore(bytes) => {
            format!("{times}{} ({bytes} bytes apart)", noun(finding))
        }
        _ => format!("{times}{}", noun(finding)),
    }
}
