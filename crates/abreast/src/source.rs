//! What is compiled.

use std::io;
use std::path::{Path, PathBuf};

use abreast_base::SourceMap;

/// The text of a program, and its name. The name's extension tells the language, and its folder is where
/// `#include "file"` looks first.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

impl Source {
    /// Reads a file.
    pub fn file(path: impl AsRef<Path>) -> io::Result<Source> {
        Source::read(path.as_ref(), std::fs::File::open(&path)?)
    }

    /// Reads a stream to its end.
    pub fn read(name: impl Into<PathBuf>, reader: impl io::Read) -> io::Result<Source> {
        Ok(Source { path: name.into(), bytes: SourceMap::read_bytes(reader)? })
    }

    /// A program that is in memory.
    pub fn text(name: impl Into<PathBuf>, text: impl Into<Vec<u8>>) -> Source {
        Source { path: name.into(), bytes: text.into() }
    }

    /// The name, as given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it holds.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The text as the compiler reads it: without a byte order mark, and with U+FFFD for what is not UTF-8.
    /// It fails for UTF-16.
    pub fn to_text(&self) -> io::Result<String> {
        SourceMap::read_text(&self.bytes[..])
    }

    /// Whether the extension is that of SPIR-V, GLSL or WGSL. `.ir` is abreast's own IR, and anything else is ISPC.
    pub fn is_shader(&self) -> bool {
        ["spv", "comp", "frag", "glsl", "wgsl"].iter().any(|extension| has_extension(&self.path, extension))
    }
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
