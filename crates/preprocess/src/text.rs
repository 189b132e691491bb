//! Tokens back to text: for `#`, for messages, and for `-E`.

use std::collections::BTreeMap;

use abreast_base::{SourceMap, Span};

use crate::{MacroChange, Preprocessed, Token, TokenKind, lexer};

/// The tokens with one space wherever they had any.
pub(crate) fn spell(tokens: &[Token]) -> String {
    join(tokens.iter().copied(), |text, token| text.push_str(token.text.as_str()))
}

/// The string that `#` makes of tokens.
pub(crate) fn stringify(tokens: impl Iterator<Item = Token>) -> String {
    let inner = join(tokens, |text, token| match token.kind {
        TokenKind::String | TokenKind::Character => text.push_str(&escape(token.text.as_str())),
        _ => text.push_str(token.text.as_str()),
    });
    let string = format!("\"{inner}\"");
    // A stray quote or backslash must not end the string early.
    if lexer::single_token(&string).is_some() { string } else { quote(&inner) }
}

fn join(tokens: impl Iterator<Item = Token>, write: impl Fn(&mut String, Token)) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.space_before && !text.is_empty() {
            text.push(' ');
        }
        write(&mut text, token);
    }
    text
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
}

pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// The inside of a string token, with `\"` and `\\` undone.
pub(crate) fn unquote(string: &str) -> String {
    let parts: Vec<String> = string[1..string.len() - 1].split("\\\\").map(|part| part.replace("\\\"", "\"")).collect();
    parts.join("\\")
}

impl MacroChange {
    fn line(&self) -> String {
        self.definition.as_ref().map_or_else(|| format!("#undef {}", self.name.text), |it| it.line())
    }
}

impl Preprocessed {
    /// The program as text that compiles to the same thing, with `# LINE "FILE"` markers.
    /// With `definitions`, each `#define` and `#undef` stands in its place.
    pub fn text(&self, sources: &SourceMap, definitions: bool) -> String {
        let mut writer = Writer { sources, text: String::new(), place: None, previous: None };
        let mut changes = self.changes.iter().filter(|_| definitions).peekable();
        for (index, token) in self.tokens.iter().enumerate() {
            while let Some(change) = changes.next_if(|change| change.before_token <= index) {
                writer.start_line(change.name.span);
                writer.text += &change.line();
                writer.end_line();
            }
            writer.token(token);
        }
        writer.text
    }

    /// A `#define` line for each macro that is defined at the end, by name.
    pub fn definitions(&self) -> String {
        let last: BTreeMap<_, _> = self.changes.iter().map(|change| (change.name.text, change)).collect();
        last.values().filter(|change| change.definition.is_some()).map(|change| change.line() + "\n").collect()
    }
}

struct Writer<'a> {
    sources: &'a SourceMap,
    text: String,
    /// The file and line that a reader of `text` would take its last line for.
    place: Option<(&'a str, u32)>,
    /// The last token on that line.
    previous: Option<&'a Token>,
}

impl<'a> Writer<'a> {
    /// More blank lines than this become a marker.
    const MOST_BLANK_LINES: u32 = 8;

    fn token(&mut self, token: &'a Token) {
        match (token.kind, self.previous) {
            (TokenKind::End | TokenKind::PragmaEnd, _) => return self.end_line(),
            (TokenKind::Pragma, _) => self.start_line(token.span),
            (_, Some(previous)) if !token.starts_line || self.is_on_this_line(token.span) => {
                let (left, right) = (previous.text.as_str(), token.text.as_str());
                if token.space_before || previous.kind == TokenKind::Pragma || lexer::would_join(left, right) {
                    self.text.push(' ');
                }
            }
            _ => {
                self.start_line(token.span);
                let column = self.sources.location(token.span).map_or(1, |it| it.column);
                self.text.extend(std::iter::repeat_n(' ', (column as usize - 1).min(80)));
            }
        }
        self.text += token.text.as_str();
        self.previous = Some(token);
    }

    fn is_on_this_line(&self, span: Span) -> bool {
        self.sources.location(span).map(|it| (it.file, it.line)) == self.place
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
            self.place = self.place.map(|(file, line)| (file, line.saturating_add(1)));
        }
        self.previous = None;
    }

    fn start_line(&mut self, span: Span) {
        self.end_line();
        let Some(location) = self.sources.location(span) else { return };
        let gap =
            self.place.filter(|(file, _)| *file == location.file).and_then(|(_, line)| location.line.checked_sub(line));
        match gap {
            Some(gap @ ..=Self::MOST_BLANK_LINES) => self.text.extend(std::iter::repeat_n('\n', gap as usize)),
            _ => self.text += &format!("# {} {}\n", location.line, quote(location.file)),
        }
        self.place = Some((location.file, location.line));
    }
}
