//! Source files, and the way from a span to a file, a line and a column.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

#[derive(Debug)]
pub struct SourceFile {
    /// The path as the user wrote it, or a name in angle brackets.
    pub name: String,
    pub text: Cow<'static, str>,
    /// Where the first byte of `text` lies in the map.
    pub start: u32,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).filter(|&(at, _)| !self.text[at..].starts_with("\r\n"));
            std::iter::once(0).chain(ends.map(|(at, _)| at as u32 + 1)).collect()
        })
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    /// The span of a line, counted from 1, without its end; `Span::NONE` if there is no such line.
    pub fn line_span(&self, line: usize) -> Span {
        let Some(offset) = self.line_starts().get(line.wrapping_sub(1)) else { return Span::NONE };
        let (start, line) = (self.start + offset, self.line_at(self.start + offset).0);
        let end = start + line.len() as u32;
        Span { start: end - line.trim_start().len() as u32, end }
    }

    /// The line, counted from 0, that holds a position in the map.
    fn line_index(&self, position: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= position - self.start) - 1
    }

    /// The line that holds a position, without its end, and the position's offset in it.
    pub(crate) fn line_at(&self, position: u32) -> (&str, usize) {
        let start = self.line_starts()[self.line_index(position)] as usize;
        let line = self.text[start..].split(['\n', '\r']).next().unwrap_or("");
        (line, line.floor_char_boundary((position - self.start) as usize - start))
    }
}

/// A place as the user knows it, after `#line`. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// What a `#line` directive says of the lines from `position` to the end of their file.
#[derive(Clone, Debug)]
struct Renumbering {
    position: u32,
    file: String,
    line: u32,
}

/// Every file of a compilation. A clone is cheap, and shares the texts.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
    /// Sorted by position.
    renumberings: Vec<Renumbering>,
}

impl SourceMap {
    /// Adds text that is already in memory. Static text is not copied.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> FileId {
        let file = SourceFile { name: name.into(), text: text.into(), start: self.end(), line_starts: OnceLock::new() };
        self.files.push(Arc::new(file));
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads a file and adds it under its path.
    pub fn load(&mut self, path: &Path) -> io::Result<FileId> {
        self.read(path.to_string_lossy(), File::open(path)?)
    }

    /// Reads UTF-8 text to its end and adds it. Other bytes, such as Latin-1 in a comment, become U+FFFD.
    pub fn read(&mut self, name: impl Into<String>, reader: impl Read) -> io::Result<FileId> {
        let text = SourceMap::read_text(reader)?;
        if self.end() as usize + text.len() > limits::SOURCE_BYTES {
            return Err(io::Error::other(format!("the sources pass the limit of {} MiB", limits::SOURCE_BYTES >> 20)));
        }
        Ok(self.add(name, text))
    }

    /// Reads text as [`SourceMap::read`] does, less any byte order mark.
    pub fn read_text(reader: impl Read) -> io::Result<String> {
        let bytes = SourceMap::read_bytes(reader)?;
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(io::Error::other("the file is UTF-16; save it as UTF-8"));
        }
        Ok(String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).into_owned())
    }

    /// Reads to the end, or fails at the limit on a file's size.
    pub fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reader.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limits::FILE_BYTES {
            return Err(io::Error::other(format!("the file passes the limit of {} MiB", limits::FILE_BYTES >> 20)));
        }
        Ok(bytes)
    }

    /// The first free position. A file owns the position just past its text, for its end.
    pub fn end(&self) -> u32 {
        self.files.last().map_or(1, |last| last.start + last.text.len() as u32 + 1)
    }

    pub fn file(&self, id: FileId) -> &Arc<SourceFile> {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(|file| &**file)
    }

    /// The file in which a span starts; none for `Span::NONE`.
    pub fn file_of(&self, span: Span) -> Option<FileId> {
        let index = self.files.partition_point(|file| file.start <= span.start).checked_sub(1)?;
        (span.start < self.end()).then_some(FileId(index as u32))
    }

    /// The text of a span, cut at the end of the file in which it starts.
    pub fn text(&self, span: Span) -> &str {
        let Some(file) = self.file_of(span).map(|id| self.file(id)) else { return "" };
        let end = (span.end.saturating_sub(file.start) as usize).min(file.text.len());
        file.text.get((span.start - file.start) as usize..end).unwrap_or("")
    }

    /// Where a span starts; nowhere for `Span::NONE`. Columns count bytes.
    pub fn location(&self, span: Span) -> Option<Location<'_>> {
        let file = self.file(self.file_of(span)?);
        let index = file.line_index(span.start);
        let column = span.start - file.start - file.line_starts()[index] + 1;
        let earlier = &self.renumberings[..self.renumberings.partition_point(|it| it.position <= span.start)];
        Some(match earlier.last().filter(|it| it.position >= file.start) {
            Some(it) => {
                let line = it.line.saturating_add((index - file.line_index(it.position)) as u32);
                Location { file: &it.file, line, column }
            }
            None => Location { file: &file.name, line: index as u32 + 1, column },
        })
    }

    /// Obeys `#line`: the line that holds `position` is now line `line` of `file`.
    pub fn renumber(&mut self, position: u32, file: String, line: u32) {
        let index = self.renumberings.partition_point(|it| it.position <= position);
        self.renumberings.insert(index, Renumbering { position, file, line });
    }
}
