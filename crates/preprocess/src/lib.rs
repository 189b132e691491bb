//! The C preprocessor, with the tokens of ISPC. Internal to abreast: no stable interface.

mod condition;
mod definition;
mod directive;
mod expand;
mod include;
mod lexer;
mod text;
mod token;

use std::path::PathBuf;
use std::sync::Arc;

use abreast_base::{Diagnostic, Diagnostics, FileId, SourceMap, Span, Symbol, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use definition::Macro;
use expand::Context;
use include::{Identity, OpenFile};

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
    /// Whether an error, such as a limit passed, left the rest of the source unread.
    pub is_cut_short: bool,
    changes: Vec<MacroChange>,
}

/// A `#define`, or without a definition an `#undef`.
#[derive(Debug)]
struct MacroChange {
    before_token: usize,
    name: Token,
    definition: Option<Arc<Macro>>,
}

/// Preprocesses `files` one after another, as if they were one.
pub fn preprocess(
    files: &[FileId],
    options: &Options,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Preprocessed {
    let line = |(name, body): &(String, String)| format!("#define {name} {body}").replace(['\n', '\r'], " ") + "\n\n";
    let defines = sources.add("<command line>", options.defines.iter().map(line).collect::<String>());
    let mut preprocessor = Preprocessor::new(options, sources, diagnostics);
    let mut end = preprocessor.read(defines);
    for &file in files {
        end = preprocessor.read(file);
    }
    preprocessor.output.tokens.push(end);
    preprocessor.output.is_cut_short = preprocessor.stopped;
    preprocessor.output
}

struct Preprocessor<'a> {
    options: &'a Options,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    output: Preprocessed,
    /// Set by an error that leaves no point in going on. From then on every read gives `End`.
    stopped: bool,

    files: Vec<OpenFile>,
    /// The files of `output.included`.
    listed: FxHashSet<Identity>,
    /// The files that said `#pragma once`.
    once: FxHashSet<Identity>,
    /// Files that lie wholly within an `#ifndef`, with its macro.
    guards: FxHashMap<Identity, Symbol>,

    macros: FxHashMap<Symbol, Arc<Macro>>,
    saved_macros: FxHashMap<Symbol, Vec<Option<Arc<Macro>>>>,
    contexts: Vec<Context>,
    /// The macros whose expansions are in `contexts`.
    hidden: FxHashSet<Symbol>,
    counter: u64,

    /// Levels of expansion that have no context of their own.
    recursion: usize,
    includes: usize,
    tokens_spent: usize,
    bytes_made: usize,
}

impl<'a> Preprocessor<'a> {
    fn new(options: &'a Options, sources: &'a mut SourceMap, diagnostics: &'a mut Diagnostics) -> Self {
        Preprocessor {
            options,
            sources,
            diagnostics,
            output: Preprocessed::default(),
            stopped: false,
            files: Vec::new(),
            listed: FxHashSet::default(),
            once: FxHashSet::default(),
            guards: FxHashMap::default(),
            macros: FxHashMap::default(),
            saved_macros: FxHashMap::default(),
            contexts: Vec::new(),
            hidden: FxHashSet::default(),
            counter: 0,
            recursion: 0,
            includes: 0,
            tokens_spent: 0,
            bytes_made: 0,
        }
    }

    /// Appends the tokens of a file and all that it includes to the output, and returns its `End`.
    fn read(&mut self, file: FileId) -> Token {
        self.enter_root(file);
        loop {
            let token = self.next_expanded().token;
            if token.kind != TokenKind::End {
                self.output.tokens.push(token);
                continue;
            }
            self.leave();
            if self.files.is_empty() {
                return token;
            }
        }
    }

    fn stop(&mut self, span: Span, message: String) {
        self.report(Diagnostic::error(span, message));
        self.stopped = true;
    }

    /// Counts tokens against the limit, and returns whether to go on.
    fn spend(&mut self, tokens: usize, span: Span) -> bool {
        self.tokens_spent += tokens;
        if self.tokens_spent > limits::EXPANDED_TOKENS {
            self.stop(span, format!("the program expands past the limit of {} tokens", limits::EXPANDED_TOKENS));
        }
        !self.stopped
    }
}
