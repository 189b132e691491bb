//! Diagnostics as text, with the source line.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Diagnostics, Severity, SourceMap, Span};

impl Diagnostic {
    /// The message, `file:line:column` and the source line, ending in a newline.
    pub fn render(&self, sources: &SourceMap, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Performance => Level::WARNING.with_name("performance warning"),
        };
        let (places, advice): (Vec<_>, Vec<_>) = self.notes.iter().partition(|note| note.span != Span::NONE);
        let first = Group::with_title(level.primary_title(&self.message))
            .elements(snippet(sources, self.span))
            .elements(advice.iter().map(|note| Level::HELP.message(&note.message)));
        let notes = places.iter().map(|note| {
            Group::with_title(Level::NOTE.secondary_title(&note.message)).elements(snippet(sources, note.span))
        });
        let groups: Vec<Group> = std::iter::once(first).chain(notes).collect();
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&groups) + "\n"
    }
}

impl Diagnostics {
    /// Every diagnostic, without colour.
    pub fn render(&self, sources: &SourceMap) -> String {
        self.iter().map(|diagnostic| diagnostic.render(sources, false)).collect()
    }
}

/// The first line of a span, underlined.
fn snippet(sources: &SourceMap, span: Span) -> Option<Snippet<'_, Annotation<'_>>> {
    let location = sources.location(span)?;
    let (line, start) = sources.file(sources.file_of(span)?).line_at(span.start);
    let end = line.floor_char_boundary(start + span.end.saturating_sub(span.start) as usize);
    let snippet = Snippet::source(line).path(location.file).line_start(location.line as usize);
    Some(snippet.annotation(AnnotationKind::Primary.span(start..end)))
}
