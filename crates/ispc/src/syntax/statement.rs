//! The grammar of statements.

use abreast_base::limits;
use abreast_preprocess::Punct;

use super::ast::{Dimension, Expr, Label, Loop, Qualifier, Statement, StatementKind, Unroll};
use super::parser::{Nesting, Parser};
use super::token::{Keyword, Kind};
use crate::Result;

impl Parser<'_> {
    /// `block := '{' statement* '}'`
    pub fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect(Punct::LBrace)?;
        let mut statements = Vec::new();
        while !self.at(Punct::RBrace) && !self.is_done() {
            statements.extend(self.recovering(Parser::statement));
        }
        self.expect(Punct::RBrace)?;
        Ok(statements)
    }

    /// `statement := label* unlabelled`
    fn statement(&mut self) -> Result<Statement> {
        let start = self.peek().span;
        let labels = self.labels()?;
        let kind = if labels.is_empty() {
            self.nested(Nesting::Statement, Parser::unlabelled)?
        } else if self.at(Punct::RBrace) {
            StatementKind::Labelled(labels, Box::new(Statement { kind: StatementKind::Block(Vec::new()), span: start }))
        } else {
            StatementKind::Labelled(labels, Box::new(self.statement()?))
        };
        Ok(Statement { kind, span: self.since(start) })
    }

    /// The body of a branch or a loop, which is a scope even without braces.
    fn body(&mut self) -> Result<Box<Statement>> {
        self.scoped(Parser::statement).map(Box::new)
    }

    /// `label := (name | 'case' assignment | 'default') ':'`
    fn labels(&mut self) -> Result<Vec<Label>> {
        let mut labels = Vec::new();
        loop {
            labels.push(match self.peek().kind {
                Kind::Name if self.peek_at(1).kind == Punct::Colon.into() => Label::Named(self.name()?),
                Kind::Keyword(Keyword::Default) => Label::Default(self.advance().span),
                Kind::Keyword(Keyword::Case) => {
                    self.advance();
                    Label::Case(self.assignment()?)
                }
                _ => return Ok(labels),
            });
            self.expect(Punct::Colon)?;
        }
    }

    fn unlabelled(&mut self) -> Result<StatementKind> {
        match self.peek().kind {
            Kind::Punct(Punct::LBrace) => Ok(StatementKind::Block(self.scoped(Parser::block)?)),
            Kind::Qualifier(Qualifier::Unmasked) if self.peek_at(1).kind == Punct::LBrace.into() => {
                self.advance();
                Ok(StatementKind::Unmasked(self.block()?))
            }
            Kind::Keyword(Keyword::If | Keyword::CoherentIf) => self.branch(),
            Kind::Keyword(Keyword::Switch) => {
                self.advance();
                Ok(StatementKind::Switch(self.parenthesised()?, self.body()?))
            }
            Kind::Unroll(unroll) => {
                let pragma = self.advance();
                if let Kind::Unroll(_) = self.peek().kind {
                    return self.error(self.peek().span, "a loop can have only one `#pragma unroll` or `nounroll`");
                }
                let iteration = self.scoped(|parser| parser.iteration(Some(unroll)))?;
                iteration.map_or_else(|| self.error(pragma.span, "a loop must follow this pragma"), Ok)
            }
            Kind::Keyword(_) => self.scoped(|parser| parser.iteration(None))?.map_or_else(|| self.simple(), Ok),
            _ => self.simple(),
        }
    }

    /// `branch := ('if' | 'cif') '(' expression ')' statement ('else' statement)?`
    fn branch(&mut self) -> Result<StatementKind> {
        let is_coherent = self.advance().kind == Keyword::CoherentIf.into();
        let condition = self.parenthesised()?;
        let then = self.body()?;
        let otherwise = if self.eat(Keyword::Else) { Some(self.body()?) } else { None };
        Ok(StatementKind::If { condition, then, otherwise, is_coherent })
    }

    /// A loop of any kind, if one starts here.
    fn iteration(&mut self, unroll: Option<Unroll>) -> Result<Option<StatementKind>> {
        let Kind::Keyword(keyword) = self.peek().kind else { return Ok(None) };
        Ok(Some(match keyword {
            Keyword::For | Keyword::While | Keyword::Do => StatementKind::Loop(Box::new(self.serial_loop(unroll)?)),
            Keyword::Foreach | Keyword::ForeachTiled => self.foreach(unroll)?,
            Keyword::ForeachActive | Keyword::ForeachUnique => self.foreach_lane(unroll)?,
            _ => return Ok(None),
        }))
    }

    /// `'for' '(' simple expression? ';' expression? ')' statement | 'while' '(' expression ')' statement
    ///  | 'do' statement 'while' '(' expression ')' ';'`
    fn serial_loop(&mut self, unroll: Option<Unroll>) -> Result<Loop> {
        let is_coherent = matches!(self.peek().text.as_str(), "cfor" | "cwhile" | "cdo");
        if self.eat(Keyword::Do) {
            let body = *self.body()?;
            if !self.eat(Keyword::While) {
                return self.expected("`while`");
            }
            let condition = Some(self.parenthesised()?);
            self.expect(Punct::Semicolon)?;
            return Ok(Loop { start: None, condition, step: None, tests_first: false, is_coherent, unroll, body });
        }
        let (start, condition, step) = if self.advance().kind == Keyword::While.into() {
            (None, Some(self.parenthesised()?), None)
        } else {
            self.expect(Punct::LParen)?;
            let span = self.peek().span;
            let start = Statement { kind: self.declaration_or_expression()?, span };
            (Some(start), self.expression_until(Punct::Semicolon)?, self.expression_until(Punct::RParen)?)
        };
        Ok(Loop { start, condition, step, tests_first: true, is_coherent, unroll, body: *self.body()? })
    }

    /// `expression? end`
    fn expression_until(&mut self, end: Punct) -> Result<Option<Expr>> {
        let expression = if self.at(end) { None } else { Some(self.expression()?) };
        self.expect(end)?;
        Ok(expression)
    }

    /// `('foreach' | 'foreach_tiled') '(' (name '=' assignment '...' assignment),+ ')' statement`
    fn foreach(&mut self, unroll: Option<Unroll>) -> Result<StatementKind> {
        let is_tiled = self.advance().kind == Keyword::ForeachTiled.into();
        self.expect(Punct::LParen)?;
        let dimensions = self.separated(|parser| {
            let name = parser.name()?;
            parser.declare_value(name, false);
            parser.expect(Punct::Eq)?;
            let start = parser.assignment()?;
            parser.expect(Punct::Ellipsis)?;
            Ok(Dimension { name, start, end: parser.assignment()? })
        })?;
        if let Some(extra) = dimensions.get(limits::FOREACH_DIMENSIONS) {
            return self.error(
                extra.name.span,
                format!("the `foreach` passes the limit of {} dimensions", limits::FOREACH_DIMENSIONS),
            );
        }
        self.expect(Punct::RParen)?;
        Ok(StatementKind::Foreach { dimensions, is_tiled, unroll, body: self.body()? })
    }

    /// `'foreach_active' '(' name ')' statement | 'foreach_unique' '(' name 'in' expression ')' statement`
    fn foreach_lane(&mut self, unroll: Option<Unroll>) -> Result<StatementKind> {
        let keyword = self.advance();
        if unroll.is_some() {
            self.diagnostics.warning(keyword.span, format!("`#pragma unroll` has no effect on `{}`", keyword.text));
        }
        self.expect(Punct::LParen)?;
        let name = self.name()?;
        self.declare_value(name, false);
        if keyword.kind == Keyword::ForeachActive.into() {
            self.expect(Punct::RParen)?;
            return Ok(StatementKind::ForeachActive(name, self.body()?));
        }
        if self.peek().text != "in" {
            return self.expected("`in`");
        }
        self.advance();
        let values = self.expression()?;
        self.expect(Punct::RParen)?;
        Ok(StatementKind::ForeachUnique(name, values, self.body()?))
    }

    /// A statement that holds no other and ends in `;`.
    fn simple(&mut self) -> Result<StatementKind> {
        let kind = if self.eat(Keyword::Break) {
            StatementKind::Break
        } else if self.eat(Keyword::Continue) {
            StatementKind::Continue
        } else if self.eat(Keyword::Sync) {
            StatementKind::Sync
        } else if self.eat(Keyword::Goto) {
            StatementKind::Goto(self.name()?)
        } else if self.eat(Keyword::Return) {
            return Ok(StatementKind::Return(self.expression_until(Punct::Semicolon)?));
        } else if self.eat(Keyword::Delete) {
            if self.eat(Punct::LBracket) {
                self.expect(Punct::RBracket)?;
            }
            StatementKind::Delete(self.expression()?)
        } else if self.eat(Keyword::Print) {
            self.expect(Punct::LParen)?;
            let format = self.string()?;
            let arguments = if self.eat(Punct::Comma) { self.separated(Parser::assignment)? } else { Vec::new() };
            self.expect(Punct::RParen)?;
            StatementKind::Print(format, arguments)
        } else {
            return self.declaration_or_expression();
        };
        self.expect(Punct::Semicolon)?;
        Ok(kind)
    }

    fn declaration_or_expression(&mut self) -> Result<StatementKind> {
        // Two names in a row can only be a declaration, whose type is then reported as unknown.
        let is_two_names = self.at(Kind::Name) && self.peek_at(1).kind == Kind::Name;
        if self.starts_type(0) || is_two_names && self.class_of(self.peek().text).is_none() {
            return Ok(StatementKind::Declaration(Box::new(self.declaration()?)));
        }
        Ok(self.expression_until(Punct::Semicolon)?.map_or(StatementKind::Block(Vec::new()), StatementKind::Expr))
    }
}
