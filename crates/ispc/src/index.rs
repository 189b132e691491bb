//! What an editor asks of a program, which may have errors.

use abreast_base::{Diagnostics, SourceMap, Span, Symbol};
use abreast_preprocess::Token;

use crate::check::Checker;
use crate::{Options, syntax};

/// Where this stands for a name, the index has the names that could.
pub const CURSOR: &str = "__abreast_cursor";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Local,
    Global,
    Function,
    Type,
    Member,
    Constant,
}

/// A name where it is used or declared.
#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Symbol,
    pub span: Span,
    pub kind: Kind,
    /// The same for all the mentions of one thing. `Span::NONE` for what the language has built in.
    pub definition: Span,
    /// With every `uniform` and `varying` spelt out.
    pub declaration: String,
}

#[derive(Debug, Default)]
pub struct Index {
    /// In the order of their places.
    pub mentions: Vec<Mention>,
    /// What may stand at the [`CURSOR`], or else at the end of the file.
    pub choices: Vec<Mention>,
    pub is_member_wanted: bool,
}

/// Checks a preprocessed file and makes no code. The index is empty unless it is wanted.
pub fn analyse(
    tokens: &[Token],
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
    is_wanted: bool,
) -> Index {
    let unit = syntax::parse(tokens, !options.no_stdlib, diagnostics);
    let mut checker = Checker::new(options, sources, diagnostics);
    if is_wanted {
        checker.start_index();
    }
    checker.check_unit(unit);
    checker.into_index()
}
