//! Finding, entering and leaving files.

use std::path::{Path, PathBuf};

use abreast_base::{Diagnostic, FileId, Span, limits};

use crate::directive::Conditional;
use crate::lexer::Lexer;
use crate::text::spell;
use crate::{Preprocessor, Punct, Token, TokenKind};

/// What tells a file from others, however it is spelled.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Disk(PathBuf),
    Memory(String),
}

impl Identity {
    fn of_path(path: &Path) -> Identity {
        Identity::Disk(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

pub(crate) struct OpenFile {
    lexer: Lexer,
    /// Where `#include "name"` looks first; none for a built-in header.
    folder: Option<PathBuf>,
    pub identity: Identity,
    pub conditionals: Vec<Conditional>,
    /// Whether no token has been read yet.
    pub is_fresh: bool,
}

pub(crate) enum Header {
    Disk(PathBuf),
    Builtin(&'static str, &'static str),
}

pub(crate) struct HeaderName {
    name: String,
    is_quoted: bool,
    span: Span,
}

impl HeaderName {
    /// header name: string | "<" token* ">"
    pub fn parse(tokens: &[Token]) -> Option<HeaderName> {
        let first = tokens.first()?;
        if first.kind == TokenKind::String {
            let text = first.text.as_str();
            return Some(HeaderName { name: text[1..text.len() - 1].to_owned(), is_quoted: true, span: first.span });
        }
        let close = tokens.iter().position(|token| token.is(Punct::Gt)).filter(|_| first.is(Punct::Lt))?;
        Some(HeaderName { name: spell(&tokens[1..close]), is_quoted: false, span: first.span.to(tokens[close].span) })
    }
}

impl Preprocessor<'_> {
    pub(crate) fn file(&mut self) -> &mut OpenFile {
        self.files.last_mut().expect("tokens are read only while a file is open")
    }

    pub(crate) fn lexer(&mut self) -> &mut Lexer {
        &mut self.file().lexer
    }

    /// Enters a file that no `#include` named.
    pub(crate) fn enter_root(&mut self, file: FileId) {
        let path = PathBuf::from(&self.sources.file(file).name);
        self.enter(file, path.parent().map(Path::to_owned), Identity::of_path(&path));
    }

    fn enter(&mut self, file: FileId, folder: Option<PathBuf>, identity: Identity) {
        let lexer = Lexer::new(self.sources.file(file).clone());
        self.files.push(OpenFile { lexer, folder, identity, conditionals: Vec::new(), is_fresh: true });
    }

    pub(crate) fn leave(&mut self) {
        let Some(file) = self.files.pop() else { return };
        if let Some(span) = file.lexer.unclosed_comment {
            self.report(Diagnostic::error(span, "this comment has no closing `*/`"));
        }
        for conditional in file.conditionals {
            self.report(Diagnostic::error(conditional.span, "this conditional has no `#endif`"));
        }
    }

    pub(crate) fn include(&mut self, directive: Token, line: &[Token]) -> Result<(), Diagnostic> {
        let name = HeaderName::parse(line).or_else(|| HeaderName::parse(&self.expand_line(line, directive.span)));
        let name = name.ok_or_else(|| Diagnostic::error(directive.span, "`#include` takes \"file\" or <file>"))?;
        let Some(header) = self.find(&name) else {
            let error = Diagnostic::error(name.span, format!("cannot find the file `{}`", name.name));
            let is_of_c = [
                "math.h",
                "cmath",
                "stdio.h",
                "stdlib.h",
                "stdint.h",
                "stdbool.h",
                "float.h",
                "limits.h",
                "string.h",
                "assert.h",
            ];
            return Err(error.with_help(match is_of_c.iter().any(|it| name.name == *it) {
                true => "leave it out: ISPC's library, with `sqrt`, `min`, `int32` and `print`, needs no header",
                false => "name its folder with `-I`",
            }));
        };
        self.includes += 1;
        if self.files.len() > limits::INCLUDE_DEPTH {
            self.stop(name.span, format!("`#include` nests past the limit of {} files", limits::INCLUDE_DEPTH));
        } else if self.includes > limits::INCLUDE_COUNT {
            self.stop(name.span, format!("`#include` is used past the limit of {} times", limits::INCLUDE_COUNT));
        } else if let Err(error) = self.enter_header(header) {
            self.stop(name.span, format!("cannot read `{}`: {error}", name.name));
        }
        Ok(())
    }

    fn enter_header(&mut self, header: Header) -> std::io::Result<()> {
        let identity = match &header {
            Header::Disk(path) => Identity::of_path(path),
            Header::Builtin(name, _) => Identity::Memory((*name).to_owned()),
        };
        if self.once.contains(&identity) || self.guards.get(&identity).is_some_and(|&guard| self.is_defined(guard)) {
            return Ok(());
        }
        let (file, folder) = match header {
            Header::Builtin(name, text) => (self.sources.read(format!("<{name}>"), text.as_bytes())?, None),
            Header::Disk(path) => {
                let loaded = (self.sources.load(&path)?, path.parent().map(Path::to_owned));
                if self.listed.insert(identity.clone()) {
                    self.output.included.push(path);
                }
                loaded
            }
        };
        self.enter(file, folder, identity);
        Ok(())
    }

    pub(crate) fn find(&mut self, header: &HeaderName) -> Option<Header> {
        let options = self.options;
        // Sources written on Windows may separate folders with backslashes.
        let name = header.name.replace('\\', "/");
        let builtin = options.builtin_headers.iter().find(|(builtin, _)| *builtin == name);
        let builtin = builtin.map(|&(name, text)| Header::Builtin(name, text));
        let own_folder = self.file().folder.as_ref();
        if own_folder.is_none() && builtin.is_some() {
            return builtin;
        }
        let folders = own_folder.filter(|_| header.is_quoted).into_iter().chain(&options.include_dirs);
        let absolute = Some(PathBuf::from(&name)).filter(|path| path.is_absolute());
        let mut candidates = absolute.into_iter().chain(folders.map(|folder| folder.join(&name)));
        candidates.find(|path| path.is_file()).map(Header::Disk).or(builtin)
    }
}
