//! GLSL to SPIR-V, through glslang. Internal to abreast: no stable interface.
//!
//! Finds included files, works around glslang's faults, and turns its log into diagnostics. Knows nothing of the IR.

mod comparisons;
pub mod glslang;
mod tokens;

use std::path::{Path, PathBuf};

use abreast_base::{Diagnostics, FileId, SourceMap, Span, limits};

use crate::glslang::Include;

pub struct Options<'a> {
    /// Otherwise it is a compute shader.
    pub is_fragment: bool,
    /// Along each axis of a workgroup.
    pub most_invocations: i32,
    pub defines: &'a [(String, String)],
    pub include_dirs: &'a [PathBuf],
}

pub struct Compiled {
    pub words: Vec<u32>,
    /// The main file, then those that it included. The module calls each by its position.
    pub files: Vec<FileId>,
}

/// None if `diagnostics` holds an error afterwards.
pub fn compile(
    file: FileId,
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    let source = sources.file(file);
    let Some((text, version_line)) = with_preamble(&with_line_feeds(&source.text), options.defines) else {
        diagnostics.error(
            source.line_span(1),
            format!("`{}` needs a `#version` line, such as `#version 450`, at its start", source.name),
        );
        return None;
    };
    let mut includer =
        Includer { sources, files: vec![file], open: vec![file], folders: options.include_dirs, count: 0 };
    let result =
        glslang::compile(&text, options.is_fragment, options.most_invocations, &mut |it| includer.include(&it));
    let words = result.map_err(|log| includer.report(&log, version_line, diagnostics)).ok()?;
    Some(Compiled { words, files: includer.files })
}

/// GLSL ends a line at a lone carriage return too, but glslang does not do so everywhere.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Turns `#include` on, defines the macros, and names the text. Nothing but comments may come before `#version`,
/// whose line this also gives.
fn with_preamble(text: &str, defines: &[(String, String)]) -> Option<(String, usize)> {
    let line_at = |rest: &str| 1 + text[..text.len() - rest.len()].matches('\n').count();
    let directive = after_blanks(text, true);
    let mut tail = after_blanks(directive.strip_prefix('#')?, false).strip_prefix("version")?;
    while let Some(rest) = after_blanks(tail, false).strip_prefix(|it| it != '\n') {
        tail = rest;
    }
    let tail = after_blanks(tail, false);
    let defines: String =
        defines.iter().map(|(name, body)| format!("#define {name} {}\n", body.replace(['\n', '\r'], " "))).collect();
    let (head, line) = (&text[..text.len() - tail.len()], line_at(tail));
    let text =
        format!("{head}\n#extension GL_GOOGLE_include_directive : enable\n{defines}#line {line} \"0\"\n{tail}\n");
    Some((text, line_at(directive)))
}

/// Skips blanks and comments, and perhaps the ends of lines.
fn after_blanks(mut text: &str, skips_lines: bool) -> &str {
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() && (skips_lines || it != '\n'));
        text = if let Some(comment) = text.strip_prefix("/*") {
            comment.split_once("*/").map_or("", |(_, rest)| rest)
        } else if text.starts_with("//") {
            let end = text.match_indices('\n').find(|&(at, _)| !text[..at].ends_with('\\'));
            end.map_or("", |(at, _)| &text[at..])
        } else {
            return text;
        };
    }
}

struct Includer<'a> {
    sources: &'a mut SourceMap,
    /// The main file first. glslang knows each by its position, so that no path has to be quoted.
    files: Vec<FileId>,
    /// The files that are being read, outermost first.
    open: Vec<FileId>,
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
        self.open.truncate(include.depth);
        let includers = self.open.iter().rev().filter(|_| include.is_local);
        let folders = includers.filter_map(|&file| Path::new(&self.sources.file(file).name).parent());
        let folders = folders.chain(self.folders.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| folder.join(include.name)).find(|path| path.is_file())?;
        let known = self.files.iter().position(|&file| Path::new(&self.sources.file(file).name) == path);
        if known.is_none() {
            self.files.push(self.sources.load(&path).ok()?);
        }
        let number = known.unwrap_or(self.files.len() - 1);
        self.open.push(self.files[number]);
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
