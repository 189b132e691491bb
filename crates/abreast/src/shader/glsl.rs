//! GLSL to SPIR-V, through glslang.

use std::path::{Path, PathBuf};

use abreast_base::{Diagnostics, FileId, SourceMap, Span, limits};
use abreast_llvm::glslang::{self, Include};
use abreast_spirv::Spirv;

use crate::pipeline::Job;

impl Job<'_> {
    pub(super) fn glsl(&mut self, file: FileId, is_fragment: bool) -> Option<Spirv> {
        let source = self.sources.file(file);
        let Some((text, version_line)) = with_preamble(&with_line_feeds(&source.text), &self.options.defines) else {
            self.diagnostics.error(
                source.line_span(1),
                format!("`{}` needs a `#version` line, such as `#version 450`", source.name),
            );
            return None;
        };
        let folders = &self.options.include_dirs;
        let mut includer = Includer { sources: &mut self.sources, files: vec![file], folders, count: 0 };
        let most_invocations = abreast_spirv::limits::WORKGROUP_INVOCATIONS as i32;
        let result = glslang::compile(&text, is_fragment, most_invocations, &mut |it| includer.include(&it));
        self.included.extend(includer.files[1..].iter().map(|&file| PathBuf::from(&includer.sources.file(file).name)));
        let words = result.map_err(|log| includer.report(&log, version_line, &mut self.diagnostics)).ok()?;
        let files = includer.files.into_iter().enumerate().map(|(number, file)| (number.to_string(), file));
        Some(Spirv { words, files: files.collect(), is_from_wgsl: false })
    }
}

/// GLSL ends a line at a lone carriage return too, but glslang does not do so everywhere.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Turns `#include` on, defines the macros, and names the text. Nothing but comments may come before `#version`,
/// whose line this also gives.
fn with_preamble(text: &str, defines: &[(String, String)]) -> Option<(String, usize)> {
    let is_directive =
        |text: &str| text.trim_start().strip_prefix('#').is_some_and(|it| it.trim_start().starts_with("version"));
    let is_version = |line: &&str| line.split("*/").any(is_directive);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let position = lines.iter().position(is_version)?;
    let defines: String =
        defines.iter().map(|(name, body)| format!("#define {name} {}\n", body.replace(['\n', '\r'], " "))).collect();
    let (head, tail, next) = (lines[..=position].concat(), lines[position + 1..].concat(), position + 2);
    let text =
        format!("{head}\n#extension GL_GOOGLE_include_directive : enable\n{defines}#line {next} \"0\"\n{tail}\n");
    Some((text, position + 1))
}

struct Includer<'a> {
    sources: &'a mut SourceMap,
    /// The main file first. glslang knows each by its position, so that no path has to be quoted.
    files: Vec<FileId>,
    folders: &'a [PathBuf],
    count: usize,
}

impl Includer<'_> {
    fn file_named(&self, name: &str) -> Option<FileId> {
        self.files.get(name.parse::<usize>().ok()?).copied()
    }

    fn line(&self, file: &str, number: usize) -> Span {
        self.file_named(file).map_or(Span::NONE, |file| self.sources.file(file).line_span(number))
    }

    fn include(&mut self, include: &Include) -> Option<(String, String)> {
        self.count += 1;
        if include.depth > limits::INCLUDE_DEPTH || self.count > limits::INCLUDE_COUNT {
            return None;
        }
        let includer = self.file_named(include.includer).unwrap_or(self.files[0]);
        let own_folder = Path::new(&self.sources.file(includer).name).parent().map(Path::to_owned);
        let folders = own_folder.filter(|_| include.is_local).into_iter().chain(self.folders.iter().cloned());
        let path = folders.map(|folder| folder.join(include.name)).find(|path| path.is_file())?;
        let known = self.files.iter().position(|&file| Path::new(&self.sources.file(file).name) == path);
        if known.is_none() {
            self.files.push(self.sources.load(&path).ok()?);
        }
        let number = known.unwrap_or(self.files.len() - 1);
        Some((number.to_string(), with_line_feeds(&self.sources.file(self.files[number]).text)))
    }

    /// The log has lines such as "ERROR: 0:12: 'x' : undeclared identifier".
    fn report(&self, log: &str, version_line: usize, diagnostics: &mut Diagnostics) {
        let is_summary = |line: &&str| line.contains("compilation errors") || line.contains("compilation terminated");
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: ")).filter(|line| !is_summary(line));
        for line in errors.take(limits::ERRORS) {
            let placed = line.split_once(": ").and_then(|(place, message)| {
                let (file, number) = place.rsplit_once(':')?;
                Some((self.line(file, number.parse().ok()?), message))
            });
            let unplaced = if line.starts_with("#version") { self.line("0", version_line) } else { Span::NONE };
            let (span, message) = placed.unwrap_or((unplaced, line));
            diagnostics.error(span, reworded(message.trim()));
        }
        if !diagnostics.has_errors() {
            diagnostics.error(Span::NONE, format!("glslang failed: {}", log.trim()));
        }
    }
}

/// From "'x' : undeclared identifier" to "`x`: undeclared identifier".
fn reworded(message: &str) -> String {
    match message.strip_prefix('\'').and_then(|rest| rest.split_once("' : ")) {
        Some(("", rest)) => rest.trim().to_owned(),
        Some((token, rest)) => format!("`{token}`: {}", rest.trim()),
        None => message.to_owned(),
    }
}
