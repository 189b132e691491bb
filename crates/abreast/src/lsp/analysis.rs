//! An open document, and what the front end finds in it.

use std::cell::OnceCell;
use std::path::PathBuf;

use abreast_base::{SourceMap, Span};
use abreast_ispc::index::Index;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, TextDocumentItem, Url,
};

use super::flags;
use super::text::Lines;
use crate::threads::for_one_target;
use crate::{Options, Severity, Source, Warnings};

#[derive(Clone)]
pub struct Document {
    uri: Url,
    path: PathBuf,
    pub text: String,
    pub version: i32,
    pub options: Options,
    /// Why those are not the build's.
    flags_problem: Option<String>,
}

pub struct Analysis {
    uri: Url,
    pub sources: SourceMap,
    /// The user's files, by where they start. The first is the document.
    files: Vec<(u32, OnceCell<Lines>)>,
    pub index: Index,
    diagnostics: Vec<abreast_base::Diagnostic>,
}

impl Document {
    pub fn new(item: &TextDocumentItem) -> Document {
        // One that has never been saved has no extension to tell its language.
        let extension = ["glsl", "wgsl"].into_iter().find(|&it| it == item.language_id).unwrap_or("ispc");
        let path = item.uri.to_file_path().unwrap_or_else(|()| format!("untitled.{extension}").into());
        let (uri, text, options) = (item.uri.clone(), item.text.clone(), Options::default());
        let mut document = Document { uri, path, text, version: item.version, options, flags_problem: None };
        document.read_flags();
        document
    }

    pub fn read_flags(&mut self) {
        let options = flags::options_of(&self.path);
        (self.flags_problem, self.options) = (options.as_ref().err().cloned(), options.unwrap_or_default());
    }

    pub fn source(&self, text: &str) -> Source {
        Source::text(&self.path, text)
    }

    /// Of some text in the document's place. A shader has no index.
    pub fn analyse(&self, text: &str, wants_index: bool) -> Option<Analysis> {
        let source = self.source(text);
        let (job, index) = for_one_target(&source, &self.options, |job| {
            #[cfg(feature = "shaders")]
            if job.source.is_shader() {
                crate::shader::front_end::read_shader(job);
                return Some(Index::default());
            }
            let tokens = crate::ispc::preprocess_leniently(job).map(|it| it.tokens).unwrap_or_default();
            let options = job.ispc_options();
            Some(abreast_ispc::index::analyse(&tokens, &options, &mut job.sources, &mut job.diagnostics, wants_index))
        })
        .ok()?;
        let files =
            job.sources.files().filter(|it| !it.name.starts_with('<')).map(|it| (it.start, OnceCell::new())).collect();
        let diagnostics = job.preprocessor_diagnostics.into_iter().chain(job.diagnostics).collect();
        Some(Analysis { uri: self.uri.clone(), sources: job.sources, files, index, diagnostics })
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let Some(analysis) = self.analyse(&self.text, false) else { return Vec::new() };
        let of_flags =
            self.flags_problem.iter().map(|it| abreast_base::Diagnostic::warning(Span::NONE, it)).collect::<Vec<_>>();
        let is_wanted =
            |it: &&abreast_base::Diagnostic| it.severity == Severity::Error || self.options.warnings != Warnings::None;
        of_flags
            .iter()
            .chain(&analysis.diagnostics)
            .filter(is_wanted)
            .filter_map(|it| analysis.diagnostic(it))
            .collect()
    }
}

impl Analysis {
    fn file(&self, span: Span) -> Option<(usize, &str, &Lines)> {
        let file = self.sources.file(self.sources.file_of(span)?);
        let number = self.files.iter().position(|it| it.0 == file.start)?;
        Some((number, &file.text, self.files[number].1.get_or_init(|| Lines::of(&file.text))))
    }

    /// None for what is in no file of the user's.
    pub fn location(&self, span: Span) -> Option<Location> {
        let (number, text, lines) = self.file(span)?;
        let [start, end] =
            [span.start, span.end].map(|it| lines.position(text, it.saturating_sub(self.files[number].0) as usize));
        let name = &self.sources.file(self.sources.file_of(span)?).name;
        let uri =
            if number == 0 { self.uri.clone() } else { Url::from_file_path(std::fs::canonicalize(name).ok()?).ok()? };
        Some(Location { uri, range: Range { start, end } })
    }

    pub fn own_range(&self, span: Span) -> Option<Range> {
        self.file(span).filter(|it| it.0 == 0).and_then(|_| Some(self.location(span)?.range))
    }

    /// The document's text, where it starts among the sources, and the offset of a position in it.
    pub fn own_offset(&self, position: Position) -> Option<(&str, u32, usize)> {
        let start = self.files.first()?.0;
        let (_, text, lines) = self.file(Span { start, end: start })?;
        Some((text, start, lines.offset(text, position)))
    }

    /// An error in an included file shows at the top of this one, and a warning only in its own.
    fn diagnostic(&self, own: &abreast_base::Diagnostic) -> Option<Diagnostic> {
        let range = self.own_range(own.span);
        (range.is_some() || own.severity == Severity::Error || own.span == Span::NONE).then_some(())?;
        let help = own.notes.iter().filter(|it| it.span == Span::NONE).map(|it| format!("\n{}", it.message));
        let notes = own
            .notes
            .iter()
            .map(|it| (it.span, &it.message))
            .chain(range.is_none().then_some((own.span, &own.message)));
        let related = notes.filter_map(|(span, message)| {
            Some(DiagnosticRelatedInformation { location: self.location(span)?, message: message.clone() })
        });
        let place =
            self.sources.location(own.span).filter(|_| range.is_none()).map(|it| format!("{it}: ")).unwrap_or_default();
        Some(Diagnostic {
            range: range.unwrap_or_default(),
            severity: Some(match own.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Performance => DiagnosticSeverity::INFORMATION,
            }),
            source: Some("abreast".into()),
            message: place + &own.message + &help.collect::<String>(),
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        })
    }
}
