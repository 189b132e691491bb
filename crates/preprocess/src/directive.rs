//! Directives, but for the search that `#include` makes and the arithmetic of `#if`.

use std::sync::Arc;

use abreast_base::{Diagnostic, Severity, Span, Symbol};

use crate::definition::Macro;
use crate::expand::{ContextKind, Item, QUERIES, SPECIAL_NAMES};
use crate::lexer::Lexer;
use crate::text::{spell, unquote};
use crate::{MacroChange, Preprocessor, Punct, Token, TokenKind};

/// An `#if` whose `#endif` has not come yet.
pub(crate) struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been read.
    taken: bool,
    seen_else: bool,
    /// The macro tested, while this may be an `#ifndef` around the whole file.
    guard: Option<Symbol>,
}

impl Preprocessor<'_> {
    /// The next token of the current file; none if a directive came instead.
    pub(crate) fn next_in_file(&mut self) -> Option<Token> {
        let token = self.lexer().next();
        self.spend(1, token.span);
        let is_directive = token.starts_line && token.is(Punct::Hash);
        let is_first = std::mem::take(&mut self.file().is_fresh);
        if is_directive && let Some(name) = self.lexer().next_in_line() {
            self.directive(name, is_first).unwrap_or_else(|error| self.report(error));
        }
        (!is_directive).then_some(token)
    }

    fn directive(&mut self, name: Token, is_first: bool) -> Result<(), Diagnostic> {
        let mut line = self.lexer().rest_of_line();
        self.spend(line.len(), name.span);
        match name.text.as_str() {
            "define" => self.define(name, line)?,
            "undef" => {
                let name = macro_name(name, &line)?;
                self.macros.remove(&name.text);
                self.record_change(name, None);
            }
            "include" => self.include(name, &line)?,
            "if" | "ifdef" | "ifndef" => {
                let taken = self.condition_holds(name, &line);
                let guard = line.first().map(|token| token.text).filter(|_| is_first && name.text == "ifndef");
                self.file().conditionals.push(Conditional { span: name.span, taken, seen_else: false, guard });
                if !taken {
                    self.skip_groups();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                self.next_group(name, &line)?;
                self.skip_groups();
            }
            "endif" => self.end_conditional(name)?,
            "line" => self.renumber(name, &line)?,
            "pragma" => self.pragma(name.span, &line),
            "error" => return Err(Diagnostic::error(name.span, format!("#error {}", spell(&line)))),
            "warning" => self.report(Diagnostic::warning(name.span, format!("#warning {}", spell(&line)))),
            _ if name.kind == TokenKind::Number => {
                line.insert(0, name);
                self.renumber(name, &line)?;
            }
            other => return Err(Diagnostic::error(name.span, format!("`#{other}` is not a preprocessor directive"))),
        }
        Ok(())
    }

    fn define(&mut self, directive: Token, mut line: Vec<Token>) -> Result<(), Diagnostic> {
        let name = macro_name(directive, &line)?;
        if name.text == "defined" {
            return Err(Diagnostic::error(name.span, "`defined` cannot be the name of a macro"));
        }
        line.remove(0);
        let definition = Arc::new(Macro::parse(name, line)?);
        if let Some(earlier) = self.macros.insert(name.text, definition.clone())
            && earlier.line() != definition.line()
        {
            let warning = Diagnostic::warning(name.span, format!("the macro `{}` is redefined", name.text));
            self.report(warning.with_note(earlier.name.span, "the earlier definition is here"));
        }
        self.record_change(name, Some(definition));
        Ok(())
    }

    fn record_change(&mut self, name: Token, definition: Option<Arc<Macro>>) {
        self.output.changes.push(MacroChange { before_token: self.output.tokens.len(), name, definition });
    }

    pub(crate) fn is_defined(&self, name: Symbol) -> bool {
        let is_operator = name == "__has_include" || QUERIES.contains(&name.as_str());
        self.macros.contains_key(&name) || SPECIAL_NAMES.contains(&name.as_str()) || is_operator
    }

    /// A condition with an error is reported, and does not hold.
    fn condition_holds(&mut self, directive: Token, line: &[Token]) -> bool {
        let result = match directive.text.as_str() {
            "else" => Ok(true),
            "if" | "elif" => self.evaluate(directive, line),
            "ifdef" | "elifdef" => macro_name(directive, line).map(|name| self.is_defined(name.text)),
            _ => macro_name(directive, line).map(|name| !self.is_defined(name.text)),
        };
        result.unwrap_or_else(|error| {
            self.report(error);
            false
        })
    }

    /// Obeys `#elif` or `#else`, and returns whether the group that it starts is to be read.
    fn next_group(&mut self, directive: Token, line: &[Token]) -> Result<bool, Diagnostic> {
        let mut conditional = self.take_conditional(directive)?;
        if conditional.seen_else {
            self.report(Diagnostic::error(directive.span, format!("`#{}` comes after `#else`", directive.text)));
        }
        let is_read = !conditional.taken && self.condition_holds(directive, line);
        conditional.taken |= is_read;
        conditional.seen_else |= directive.text == "else";
        conditional.guard = None;
        self.file().conditionals.push(conditional);
        Ok(is_read)
    }

    fn take_conditional(&mut self, directive: Token) -> Result<Conditional, Diagnostic> {
        let conditional = self.file().conditionals.pop();
        conditional.ok_or_else(|| Diagnostic::error(directive.span, format!("`#{}` has no `#if`", directive.text)))
    }

    fn end_conditional(&mut self, directive: Token) -> Result<(), Diagnostic> {
        if let Some(guard) = self.take_conditional(directive)?.guard
            && self.lexer().peek().is_none()
        {
            let identity = self.file().identity.clone();
            self.guards.insert(identity, guard);
        }
        Ok(())
    }

    /// Skips to the group of the innermost conditional that is to be read, or past its `#endif`.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while !self.stopped && self.lexer().skip_to_directive() {
            let Some(name) = self.lexer().next_in_line() else { continue };
            let is_done = match name.text.as_str() {
                "if" | "ifdef" | "ifndef" => {
                    depth += 1;
                    false
                }
                "endif" if depth > 0 => {
                    depth -= 1;
                    false
                }
                "endif" => {
                    self.lexer().rest_of_line();
                    self.end_conditional(name).is_ok()
                }
                "elif" | "elifdef" | "elifndef" | "else" if depth == 0 => {
                    let line = self.lexer().rest_of_line();
                    self.next_group(name, &line) == Ok(true)
                }
                _ => false,
            };
            if is_done {
                return;
            }
        }
    }

    /// line: "#" ["line"] number [string] flag*
    fn renumber(&mut self, directive: Token, line: &[Token]) -> Result<(), Diagnostic> {
        let line = self.expand_line(line, directive.span);
        let malformed = || Diagnostic::error(directive.span, "`#line` takes a line number and perhaps a \"file name\"");
        let number = line.first().and_then(|token| token.text.as_str().parse().ok()).ok_or_else(malformed)?;
        let file = match line.get(1) {
            Some(name) if name.kind == TokenKind::String => unquote(name.text.as_str()),
            Some(_) => return Err(malformed()),
            None => self.sources.location(directive.span).map_or("", |it| it.file).to_owned(),
        };
        let position = self.lexer().next_line_position();
        self.sources.renumber(position, file, number);
        Ok(())
    }

    /// pragma operator: "_Pragma" "(" string ")"
    pub(crate) fn pragma_operator(&mut self, name: Token) {
        self.next_unexpanded();
        let operand = self.deeper(name.span, |this| this.next_expanded().token);
        if operand.kind != TokenKind::String || !self.next_unexpanded().token.is(Punct::RParen) {
            return self.report(Diagnostic::error(name.span, "`_Pragma` takes one string in parentheses"));
        }
        self.spend(operand.text.as_str().len(), name.span);
        let file = self.sources.add("<_Pragma>", unquote(operand.text.as_str()));
        let mut line = Lexer::new(self.sources.file(file).clone()).rest_of_line();
        for token in &mut line {
            (token.span, token.starts_line) = (name.span, false);
        }
        self.pragma(name.span, &line);
    }

    /// Counts a recursive read against the limit on nesting.
    fn deeper(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Token) -> Token {
        self.recursion += 1;
        self.check_depth(span);
        let token = read(self);
        self.recursion -= 1;
        token
    }

    fn pragma(&mut self, span: Span, line: &[Token]) {
        let line = match line.first().map(|token| token.text.as_str()) {
            Some("once") => {
                let identity = self.file().identity.clone();
                self.once.insert(identity);
                return;
            }
            Some(name @ ("push_macro" | "pop_macro")) => return self.save_or_restore_macro(name, span, line),
            Some("unroll") => [&line[..1], &self.expand_line(&line[1..], span)].concat(),
            _ => line.to_vec(),
        };
        let start = self.make_token(TokenKind::Pragma, "#pragma", span);
        let end = self.make_token(TokenKind::PragmaEnd, "", line.last().map_or(span, |last| last.span));
        let tokens = [start].into_iter().chain(line).chain([end]);
        self.push_context(tokens.map(|token| Item { token, painted: true }).collect(), ContextKind::Plain, span);
    }

    /// pragma: ("push_macro" | "pop_macro") "(" string ")"
    fn save_or_restore_macro(&mut self, pragma: &str, span: Span, line: &[Token]) {
        let Some(operand) = line.get(2).filter(|token| token.kind == TokenKind::String) else {
            return self.report(Diagnostic::error(span, format!("`#pragma {pragma}` takes a \"name\" in parentheses")));
        };
        let name = Token { text: Symbol::intern(&unquote(operand.text.as_str())), ..*operand };
        let saved = self.saved_macros.entry(name.text).or_default();
        if pragma == "push_macro" {
            saved.push(self.macros.get(&name.text).cloned());
        } else if let Some(definition) = saved.pop() {
            self.macros.remove(&name.text);
            self.macros.extend(definition.clone().map(|it| (name.text, it)));
            self.record_change(name, definition);
        }
    }

    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        if !self.stopped {
            let is_error = diagnostic.severity == Severity::Error;
            self.diagnostics.push(diagnostic);
            self.stopped = is_error && self.diagnostics.is_full();
        }
    }
}

fn macro_name(directive: Token, line: &[Token]) -> Result<Token, Diagnostic> {
    let name = line.first().copied().filter(|token| token.kind == TokenKind::Identifier);
    name.ok_or_else(|| Diagnostic::error(directive.span, format!("`#{}` needs the name of a macro", directive.text)))
}
