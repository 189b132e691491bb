//! Between offsets in bytes and the protocol's positions, whose columns count units of UTF-16.

use lsp_types::{Position, TextDocumentContentChangeEvent};

pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Lines {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines([0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect())
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let offset = text.floor_char_boundary(offset);
        let line = self.0.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, text[self.0[line]..offset].encode_utf16().count() as u32)
    }

    /// A position past the end of a line, or of the text, is that end.
    pub fn offset(&self, text: &str, position: Position) -> usize {
        let Some(&start) = self.0.get(position.line as usize) else { return text.len() };
        let mut units = 0;
        let is_past = |character: char| {
            units += character.len_utf16();
            units > position.character as usize || matches!(character, '\n' | '\r')
        };
        text[start..].find(is_past).map_or(text.len(), |length| start + length)
    }
}

pub fn apply(text: &mut String, change: &TextDocumentContentChangeEvent) {
    let lines = Lines::of(text);
    let [start, end] =
        change.range.map_or([0, text.len()], |range| [range.start, range.end].map(|it| lines.offset(text, it)));
    text.replace_range(start..end.max(start), &change.text);
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
