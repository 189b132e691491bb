//! GLSL to SPIR-V, through glslang.

use std::path::{Path, PathBuf};

use abreast_base::{Diagnostics, FileId, SourceMap, Span, limits};
use glslang::error::GlslangError;
use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang::{
    Compiler, CompilerOptions, Shader, ShaderInput, ShaderMessage, ShaderStage, SpirvVersion, Target, VulkanVersion,
};

use crate::Spirv;

pub struct Options<'a> {
    pub is_fragment: bool,
    /// Macros, as name and body.
    pub defines: &'a [(String, String)],
    pub include_dirs: &'a [PathBuf],
}

/// Adds the files that `file` includes to `sources` and to `included`.
pub fn compile(
    file: FileId,
    options: &Options,
    included: &mut Vec<PathBuf>,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Spirv> {
    let text = with_preamble(&sources.file(file).text, options.defines);
    let mut includer = Includer { sources, files: vec![file], folders: options.include_dirs, count: 0 };
    let result = run_glslang(
        &text,
        if options.is_fragment { ShaderStage::Fragment } else { ShaderStage::Compute },
        &mut includer,
    );
    included.extend(includer.files[1..].iter().map(|&file| PathBuf::from(&includer.sources.file(file).name)));
    match result {
        Ok(words) => return Some(Spirv { words, files: includer.files, is_from_wgsl: false }),
        Err(GlslangError::PreprocessError(log) | GlslangError::ParseError(log) | GlslangError::LinkError(log)) => {
            includer.report(&log.log, diagnostics);
        }
        Err(_) => diagnostics.error(includer.line("0", 1), "Vulkan does not take this `#version`; try 450"),
    }
    None
}

fn run_glslang(text: &str, stage: ShaderStage, includer: &mut Includer) -> Result<Vec<u32>, GlslangError> {
    let compiler = Compiler::acquire().expect("glslang starts");
    let options = CompilerOptions {
        target: Target::Vulkan { version: VulkanVersion::Vulkan1_3, spirv_version: SpirvVersion::SPIRV1_6 },
        messages: ShaderMessage::SPV_RULES | ShaderMessage::VULKAN_RULES | ShaderMessage::CASCADING_ERRORS,
        ..CompilerOptions::default()
    };
    let (source, limits) = (for_c(text).into(), resource_limits());
    let input = ShaderInput::new_with_limits(
        &source,
        &limits,
        stage,
        &options,
        None::<&[(&str, Option<&str>)]>,
        Some(includer),
    )?;
    Shader::new(compiler, input).parse()?.compile()
}

fn resource_limits() -> ResourceLimits {
    let (mut limits, side) = (DEFAULT_LIMITS, crate::limits::WORKGROUP_INVOCATIONS as i32);
    limits.set_max_compute_work_group_size_x(side);
    limits.set_max_compute_work_group_size_y(side);
    limits.set_max_compute_work_group_size_z(side);
    limits.set_max_samples(32);
    limits
}

/// A NUL would end the text early. As U+FFFD it is an error, unless it is in a comment.
fn for_c(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Turns `#include` on, and defines the macros. Nothing but comments may come before `#version`.
fn with_preamble(text: &str, defines: &[(String, String)]) -> String {
    let is_version =
        |line: &&str| line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("version"));
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let Some(position) = lines.iter().position(is_version) else { return text.to_owned() };
    let defines: String =
        defines.iter().map(|(name, body)| format!("#define {name} {}\n", body.replace(['\n', '\r'], " "))).collect();
    let (head, tail) = (lines[..=position].concat(), lines[position + 1..].concat());
    format!("{head}\n#extension GL_GOOGLE_include_directive : enable\n{defines}#line {}\n{tail}\n", position + 2)
}

struct Includer<'a> {
    sources: &'a mut SourceMap,
    /// The main file first.
    files: Vec<FileId>,
    folders: &'a [PathBuf],
    count: usize,
}

impl Includer<'_> {
    /// glslang knows the main file by no name, or as `0`.
    fn file_named(&self, name: &str) -> Option<FileId> {
        let is_main = name.is_empty() || name == "0";
        self.files.iter().copied().find(|&file| is_main || self.sources.file(file).name == name)
    }

    fn line(&self, file: &str, number: usize) -> Span {
        self.file_named(file).map_or(Span::NONE, |file| self.sources.file(file).line_span(number))
    }

    /// The log has lines such as "ERROR: 0:12: 'x' : undeclared identifier".
    fn report(&self, log: &str, diagnostics: &mut Diagnostics) {
        let is_summary = |line: &&str| line.contains("compilation errors") || line.contains("compilation terminated");
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: ")).filter(|line| !is_summary(line));
        for line in errors.take(limits::ERRORS) {
            let placed = line.split_once(": ").and_then(|(place, message)| {
                let (file, number) = place.rsplit_once(':')?;
                Some((self.line(file, number.parse().ok()?), message))
            });
            let (span, message) = placed.unwrap_or((Span::NONE, line));
            diagnostics.error(span, reworded(message.trim()));
        }
        if !diagnostics.has_errors() {
            diagnostics.error(Span::NONE, format!("glslang failed: {}", log.trim()));
        }
    }
}

impl IncludeHandler for Includer<'_> {
    fn include(&mut self, kind: IncludeType, name: &str, includer: &str, depth: usize) -> Option<IncludeResult> {
        self.count += 1;
        if depth > limits::INCLUDE_DEPTH || self.count > limits::INCLUDE_COUNT {
            return None;
        }
        let own_folder = Path::new(&self.sources.file(self.file_named(includer)?).name).parent().map(Path::to_owned);
        let folders = own_folder.filter(|_| kind == IncludeType::Local).into_iter().chain(self.folders.iter().cloned());
        let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let file = self.file_named(&path.to_string_lossy()).or_else(|| {
            self.files.push(self.sources.load(&path).ok()?);
            self.files.last().copied()
        });
        let file = self.sources.file(file?);
        Some(IncludeResult { name: file.name.clone(), data: for_c(&file.text) })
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
