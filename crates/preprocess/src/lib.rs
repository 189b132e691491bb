//! The C preprocessor, with the tokens of ISPC. Internal to abreast: no stable interface.

mod token;

use std::path::PathBuf;

use abreast_base::{Diagnostics, FileId, SourceMap};

pub use token::{Punct, Token, TokenKind};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Macros as (name, body). A name may have parameters: `F(x)`.
    pub defines: Vec<(String, String)>,
    pub include_dirs: Vec<PathBuf>,
    /// Headers served from memory as (name, text), when no folder has the name.
    pub builtin_headers: &'static [(&'static str, &'static str)],
}

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// Ends with `TokenKind::End`, even after an error.
    pub tokens: Vec<Token>,
    /// The files that were included from disk, each once, in order.
    pub included: Vec<PathBuf>,
}

/// Preprocesses `files` one after another, as if they were one.
pub fn preprocess(
    files: &[FileId],
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let _ = (files, options, sources, diagnostics);
    unimplemented!("the preprocessor")
}
