//! The parser's state, its recovery from errors, and the top level of a file.

use std::rc::Rc;

use abreast_base::{Diagnostics, Span, Symbol, limits};
use abreast_preprocess::Punct;
use rustc_hash::FxHashSet;

use super::ast::{Function, Item, Name, Qualifier, TemplateParameter, Unit};
use super::token::{self, Keyword, Kind, Token};
use crate::scopes::Scopes;
use crate::{Reported, Result, stdlib};

/// What the grammar needs to know of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NameClass {
    Type,
    Template,
    Value,
}

/// What may nest, each up to its own limit.
#[derive(Clone, Copy)]
pub(super) enum Nesting {
    Expression,
    Statement,
    Type,
}

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    /// Required, and it may be followed by template arguments.
    Template,
    Optional,
    Absent,
}

pub(super) struct Parser<'a> {
    tokens: Vec<Token>,
    position: usize,
    pub names: Scopes<NameClass>,
    depths: [usize; 3],
    skipped_names: FxHashSet<Symbol>,
    has_library: bool,
    pub diagnostics: &'a mut Diagnostics,
}

/// Parses a file. After an error it goes on at the next statement or declaration.
pub fn parse(tokens: &[abreast_preprocess::Token], has_library: bool, diagnostics: &mut Diagnostics) -> Unit {
    let mut parser = Parser {
        tokens: token::classify(tokens, diagnostics),
        position: 0,
        names: Scopes::default(),
        depths: [0; 3],
        skipped_names: FxHashSet::default(),
        has_library,
        diagnostics,
    };
    let mut items = Vec::new();
    while !parser.is_done() {
        if parser.eat(Punct::Semicolon) {
            continue;
        }
        items.extend(parser.recovering(Parser::item));
    }
    Unit { items, skipped_names: parser.skipped_names }
}

impl Parser<'_> {
    pub fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    pub fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    pub fn is_done(&self) -> bool {
        self.at(Kind::End) || self.diagnostics.is_full()
    }

    pub fn at(&self, kind: impl Into<Kind>) -> bool {
        self.peek().kind == kind.into()
    }

    pub fn eat(&mut self, kind: impl Into<Kind>) -> bool {
        let found = self.at(kind);
        self.position += usize::from(found);
        found
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        let end = self.tokens[self.position.saturating_sub(1)].span.end;
        Span { start: start.start, end: end.max(start.end) }
    }

    pub fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.diagnostics.error(span, message);
        Err(Reported)
    }

    pub fn expected<T>(&mut self, what: &str) -> Result<T> {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Unroll(_) => "a pragma for a loop".to_owned(),
            Kind::Stray if token.text.as_str().starts_with('\'') => {
                return self.error(token.span, "this character has no closing quote");
            }
            Kind::Stray if token.text.as_str().starts_with('"') => {
                return self.error(token.span, "this string has no closing quote");
            }
            _ => format!("`{}`", token.text.as_str().escape_debug()),
        };
        self.error(token.span, format!("expected {what}, found {found}"))
    }

    pub fn expect(&mut self, punct: Punct) -> Result<()> {
        if self.eat(punct) {
            return Ok(());
        }
        if punct == Punct::Semicolon && matches!(self.peek().kind, Kind::Keyword(_) | Kind::Punct(Punct::RBrace)) {
            // What follows is sound by itself, so the fault is at the end of what came before.
            let last = self.tokens[self.position.saturating_sub(1)];
            self.diagnostics.error(last.span, format!("expected `;` after `{}`", last.text));
            return Ok(());
        }
        self.expected(&format!("`{}`", punct.as_str()))
    }

    /// Takes a `>`, which may be the first half of `>>`.
    pub fn expect_closing_angle(&mut self) -> Result<()> {
        if self.at(Punct::Shr) {
            self.tokens[self.position].kind = Punct::Gt.into();
            return Ok(());
        }
        self.expect(Punct::Gt)
    }

    pub fn name(&mut self) -> Result<Name> {
        if !self.at(Kind::Name) {
            return self.expected("a name");
        }
        let Token { text, span, .. } = self.advance();
        Ok(Name { text, span })
    }

    /// `element (',' element)*`
    pub fn separated<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(Punct::Comma) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// `(element ',')* element? '}'`
    pub fn braced_list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.at(Punct::RBrace) {
            elements.push(element(self)?);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        Ok(elements)
    }

    pub fn class_of(&self, name: Symbol) -> Option<NameClass> {
        self.names.get(name).copied().or_else(|| {
            if crate::types::POINTER_SIZED_NAMES.contains(&name.as_str()) {
                return Some(NameClass::Type);
            }
            let is_type = stdlib::is_type(name.as_str()).filter(|_| self.has_library)?;
            Some(if is_type { NameClass::Type } else { NameClass::Template })
        })
    }

    /// Records a variable or a function. A function leaves a template of its name a template.
    pub fn declare_value(&mut self, name: Name, is_function: bool) {
        if !(is_function && self.class_of(name.text) == Some(NameClass::Template)) {
            self.names.insert(name.text, NameClass::Value);
        }
    }

    pub fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.names.enter();
        let result = parse(self);
        self.names.leave();
        result
    }

    pub fn nested<T>(&mut self, nesting: Nesting, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (what, limit) = match nesting {
            Nesting::Expression => ("expressions", limits::EXPRESSION_DEPTH),
            Nesting::Statement => ("statements", limits::BLOCK_DEPTH),
            Nesting::Type => ("types", limits::TYPE_DEPTH),
        };
        if self.depths[nesting as usize] > limit {
            return self.error(self.peek().span, format!("the nesting of {what} passes the limit of {limit} levels"));
        }
        self.depths[nesting as usize] += 1;
        let result = parse(self);
        self.depths[nesting as usize] -= 1;
        result
    }

    /// Parses a statement or a declaration. If that fails, skips to the start of the next.
    pub fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.position;
        if let Ok(parsed) = parse(self) {
            return Some(parsed);
        }
        let failure = std::mem::replace(&mut self.position, start);
        let (mut braces, mut parentheses) = (0u32, 0u32);
        while !(self.at(Kind::End) || self.at(Punct::RBrace) && braces == 0 && self.position > start) {
            let token = self.advance();
            match token.kind {
                Kind::Name => _ = self.skipped_names.insert(token.text),
                Kind::Punct(Punct::LBrace) => braces += 1,
                Kind::Punct(Punct::RBrace) => braces = braces.saturating_sub(1),
                Kind::Keyword(Keyword::For) => parentheses = 1,
                Kind::Punct(Punct::LParen) if parentheses > 0 => parentheses += 1,
                Kind::Punct(Punct::RParen) => parentheses = if parentheses > 2 { parentheses - 1 } else { 0 },
                _ => {}
            }
            let ends = token.kind == Punct::RBrace.into() || token.kind == Punct::Semicolon.into() && parentheses == 0;
            if ends && braces == 0 && self.position > failure && !self.at(Keyword::Else) {
                break;
            }
        }
        None
    }

    pub fn was_skipped(&self, name: Symbol) -> bool {
        self.skipped_names.contains(&name)
    }

    /// `item := template | 'export' '{' type-name,* '}' | specifiers declarator block | declaration`
    fn item(&mut self) -> Result<Item> {
        if self.eat(Keyword::Template) {
            let item = self.scoped(Parser::template)?;
            if let Item::Template(_, function) = &item
                && let Some(name) = function.declarator.name
            {
                self.names.insert(name.text, NameClass::Template);
            }
            return Ok(item);
        }
        if self.at(Kind::Qualifier(Qualifier::Export)) && self.peek_at(1).kind == Punct::LBrace.into() {
            self.position += 2;
            return Ok(Item::ExportedTypes(self.braced_list(Parser::type_name)?));
        }
        let specifiers = self.specifiers()?;
        if self.at(Punct::Semicolon) {
            return Ok(Item::Declaration(self.rest_of_declaration(specifiers, None)?));
        }
        let declarator = self.declarator(Naming::Required)?;
        if let (Some(name), Some(_), true) = (declarator.name, declarator.parameters(), self.at(Punct::LBrace)) {
            self.declare_value(name, true);
            return Ok(Item::Function(self.with_body(Function { specifiers, declarator, body: None })?));
        }
        Ok(Item::Declaration(self.rest_of_declaration(specifiers, Some(declarator))?))
    }

    fn with_body(&mut self, mut function: Function) -> Result<Rc<Function>> {
        let parameters = function.declarator.parameters().unwrap_or_default();
        let body = self.scoped(|parser| {
            for name in parameters.iter().filter_map(|parameter| parameter.ty.declarator.name) {
                parser.declare_value(name, false);
            }
            parser.block()
        })?;
        function.body = Some(body);
        Ok(Rc::new(function))
    }

    /// `template := 'template' ('<' template-parameters? '>')? specifiers declarator (block | ';')`
    fn template(&mut self) -> Result<Item> {
        let mut parameters = None;
        if self.eat(Punct::Lt) {
            let list = if self.at(Punct::Gt) { Vec::new() } else { self.separated(Parser::template_parameter)? };
            parameters = Some(list);
            self.expect(Punct::Gt)?;
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(Naming::Template)?;
        let (Some(name), Some(_)) = (declarator.name, declarator.parameters()) else {
            return self.error(specifiers.span.to(declarator.span), "only a function can be a template");
        };
        self.names.insert(name.text, NameClass::Template);
        let function = Function { specifiers, declarator, body: None };
        let function = if parameters.is_some() && self.at(Punct::LBrace) {
            self.with_body(function)?
        } else {
            self.expect(Punct::Semicolon)?;
            Rc::new(function)
        };
        Ok(match parameters {
            None => Item::Instantiation(function),
            Some(parameters) if parameters.is_empty() => Item::Specialisation(function),
            Some(parameters) => Item::Template(parameters, function),
        })
    }

    /// `template-parameter := ('typename' | specifiers) name`
    fn template_parameter(&mut self) -> Result<TemplateParameter> {
        let value_type = if self.eat(Keyword::Typename) { None } else { Some(Rc::new(self.specifiers()?)) };
        let name = self.name()?;
        if self.at(Punct::Eq) {
            return self.error(self.peek().span, "a template parameter cannot have a default");
        }
        self.names.insert(name.text, if value_type.is_some() { NameClass::Value } else { NameClass::Type });
        Ok(TemplateParameter { name, value_type })
    }
}
