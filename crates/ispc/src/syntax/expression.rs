//! The grammar of expressions.

use abreast_base::{Span, Symbol, limits};
use abreast_preprocess::Punct;

use super::ast::{Declarator, Expr, ExprKind, Initialiser, New, Qualifier, TypeName};
use super::literal;
use super::parser::{NameClass, Nesting, Parser};
use super::token::{Keyword, Kind};
use crate::Result;
use crate::constant::Constant;
use crate::operator::{Binary, Unary};
use crate::types::Scalar;

impl Parser<'_> {
    fn node(&mut self, start: Span, kind: ExprKind) -> Result<Expr> {
        let tallest = |operands: &[Expr]| operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        let height = 1 + match &kind {
            ExprKind::Binary(_, left, right)
            | ExprKind::Assign(_, left, right)
            | ExprKind::Comma(left, right)
            | ExprKind::Index(left, right) => left.height.max(right.height),
            ExprKind::Unary(_, operand)
            | ExprKind::Step { operand, .. }
            | ExprKind::AddressOf(operand)
            | ExprKind::Deref(operand)
            | ExprKind::Member { base: operand, .. }
            | ExprKind::Cast(_, operand)
            | ExprKind::BitCast(_, operand)
            | ExprKind::SizeOf(operand) => operand.height,
            ExprKind::Conditional(operands) => tallest(&operands[..]),
            ExprKind::Intrinsic(_, arguments) => tallest(arguments),
            ExprKind::Call(task, arguments) | ExprKind::Launch { task, arguments, .. } => {
                task.height.max(tallest(arguments))
            }
            _ => 0,
        };
        let span = self.since(start);
        if height > limits::CHAIN_LENGTH {
            return self.error(
                span,
                format!("this expression passes the limit of {} chained operators", limits::CHAIN_LENGTH),
            );
        }
        Ok(Expr { kind, span, height })
    }

    /// `expression := assignment (',' assignment)*`
    pub fn expression(&mut self) -> Result<Expr> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.node(left.span, ExprKind::Comma(Box::new(left), Box::new(right)))?;
        }
        Ok(left)
    }

    /// `'(' expression ')'`
    pub fn parenthesised(&mut self) -> Result<Expr> {
        self.expect(Punct::LParen)?;
        let inner = self.expression()?;
        self.expect(Punct::RParen)?;
        Ok(inner)
    }

    /// An expression between `<` and `>`, which has no operator looser than `+`.
    pub fn angled_expression(&mut self) -> Result<Expr> {
        self.nested(Nesting::Expression, |parser| parser.binary(Binary::Add.precedence()))
    }

    /// `assignment := binary ('?' expression ':' assignment | assignment-operator assignment)?`
    pub fn assignment(&mut self) -> Result<Expr> {
        self.nested(Nesting::Expression, |parser| {
            let left = parser.binary(0)?;
            if parser.eat(Punct::Question) {
                let then = parser.expression()?;
                parser.expect(Punct::Colon)?;
                let otherwise = parser.assignment()?;
                return parser.node(left.span, ExprKind::Conditional(Box::new([left, then, otherwise])));
            }
            let Kind::Punct(punct) = parser.peek().kind else { return Ok(left) };
            let operator = match punct.as_str().strip_suffix('=') {
                Some(symbol) => Binary::from_symbol(symbol),
                None => return Ok(left),
            };
            parser.advance();
            let right = parser.assignment()?;
            parser.node(left.span, ExprKind::Assign(operator, Box::new(left), Box::new(right)))
        })
    }

    /// `binary := unary (operator unary)*`, with operators at least as tight as `loosest`
    fn binary(&mut self, loosest: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        while let Kind::Punct(punct) = self.peek().kind
            && let Some(operator) = Binary::from_symbol(punct.as_str())
            && operator.precedence() >= loosest
        {
            self.advance();
            let right = self.binary(operator.precedence() + 1)?;
            left = self.node(left.span, ExprKind::Binary(operator, Box::new(left), Box::new(right)))?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Box<Expr>> {
        self.nested(Nesting::Expression, Parser::unary).map(Box::new)
    }

    fn parenthesised_type(&mut self) -> Result<Box<TypeName>> {
        self.expect(Punct::LParen)?;
        let ty = self.type_name()?;
        self.expect(Punct::RParen)?;
        Ok(Box::new(ty))
    }

    /// `unary := (prefix-operator | '(' type-name ')' | 'sizeof') unary | 'sizeof' '(' type-name ')' | new | postfix`
    fn unary(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let prefix: fn(Box<Expr>) -> ExprKind = match self.peek().kind {
            Kind::Punct(Punct::Plus) => |operand| ExprKind::Unary(Unary::Plus, operand),
            Kind::Punct(Punct::Minus) => |operand| ExprKind::Unary(Unary::Negate, operand),
            Kind::Punct(Punct::Bang) => |operand| ExprKind::Unary(Unary::Not, operand),
            Kind::Punct(Punct::Tilde) => |operand| ExprKind::Unary(Unary::Complement, operand),
            Kind::Punct(Punct::Amp) => ExprKind::AddressOf,
            Kind::Punct(Punct::Star) => ExprKind::Deref,
            Kind::Punct(Punct::PlusPlus) => |operand| step(Binary::Add, false, operand),
            Kind::Punct(Punct::MinusMinus) => |operand| step(Binary::Subtract, false, operand),
            Kind::Punct(Punct::LParen) if self.starts_type(1) => {
                let kind = ExprKind::Cast(self.parenthesised_type()?, self.operand()?);
                return self.node(start, kind);
            }
            Kind::Keyword(Keyword::Sizeof) if self.peek_at(1).kind == Punct::LParen.into() && self.starts_type(2) => {
                self.advance();
                let kind = ExprKind::SizeOfType(self.parenthesised_type()?);
                return self.node(start, kind);
            }
            Kind::Keyword(Keyword::Sizeof) => ExprKind::SizeOf,
            Kind::Keyword(Keyword::Launch) => return self.launch(),
            Kind::Keyword(Keyword::New) => return self.allocation(),
            Kind::Qualifier(Qualifier::Uniform | Qualifier::Varying) if !self.starts_type(0) => {
                return self.allocation();
            }
            _ => return self.postfix(),
        };
        self.advance();
        let kind = prefix(self.operand()?);
        self.node(start, kind)
    }

    /// `new := ('uniform' | 'varying')? 'new' specifiers pointers ('[' expression ']' | '(' initialiser,+ ')')?`
    fn allocation(&mut self) -> Result<Expr> {
        let first = self.advance();
        self.eat(Keyword::New);
        let specifiers = self.specifiers()?;
        let declarator = Declarator { derived: self.pointers(), ..Declarator::default() };
        let (mut count, mut initialiser) = (None, None);
        let opening = self.peek().span;
        if self.eat(Punct::LBracket) {
            count = Some(self.expression()?);
            self.expect(Punct::RBracket)?;
        } else if self.eat(Punct::LParen) {
            let elements = self.separated(Parser::initialiser)?;
            self.expect(Punct::RParen)?;
            initialiser = Some(Initialiser::List(elements, self.since(opening)));
        }
        let is_uniform = first.kind == Kind::Qualifier(Qualifier::Uniform);
        let new = New { is_uniform, ty: TypeName { specifiers, declarator }, count, initialiser };
        self.node(first.span, ExprKind::New(Box::new(new)))
    }

    /// `launch := 'launch' ('[' x ',' y ',' z ']' | '[' z ']' '[' y ']' '[' x ']')? call`
    fn launch(&mut self) -> Result<Expr> {
        let start = self.advance().span;
        let mut groups = Vec::new();
        while self.eat(Punct::LBracket) {
            groups.push(self.separated(Parser::assignment)?);
            self.expect(Punct::RBracket)?;
        }
        let counts: Vec<Expr> = groups.into_iter().rev().flatten().collect();
        if counts.len() > 3 {
            return self.error(self.since(start), "`launch` takes at most three counts");
        }
        let call = self.postfix()?;
        let ExprKind::Call(task, arguments) = call.kind else {
            return self.error(call.span, "`launch` must be followed by a call of a task");
        };
        self.node(start, ExprKind::Launch { counts, task, arguments })
    }

    /// `postfix := primary ('[' expression ']' | arguments | '.' name | '->' name | '++' | '--')*`
    fn postfix(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let mut base = self.primary()?;
        loop {
            let kind = if self.at(Punct::LParen) {
                ExprKind::Call(Box::new(base), self.arguments()?)
            } else if self.eat(Punct::LBracket) {
                let index = self.expression()?;
                self.expect(Punct::RBracket)?;
                ExprKind::Index(Box::new(base), Box::new(index))
            } else if self.at(Punct::Dot) || self.at(Punct::Arrow) {
                let is_arrow = self.advance().kind == Punct::Arrow.into();
                ExprKind::Member { base: Box::new(base), member: self.name()?, is_arrow }
            } else if self.eat(Punct::PlusPlus) {
                step(Binary::Add, true, Box::new(base))
            } else if self.eat(Punct::MinusMinus) {
                step(Binary::Subtract, true, Box::new(base))
            } else {
                return Ok(base);
            };
            base = self.node(start, kind)?;
        }
    }

    /// `arguments := '(' assignment,* ')'`
    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect(Punct::LParen)?;
        let arguments = if self.at(Punct::RParen) { Vec::new() } else { self.separated(Parser::assignment)? };
        self.expect(Punct::RParen)?;
        Ok(arguments)
    }

    /// `primary := literal | name template-arguments? | intrinsic arguments | '(' expression ')'`
    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let kind = match token.kind {
            Kind::Punct(Punct::LParen) => {
                let inner = self.parenthesised()?;
                return Ok(Expr { span: self.since(token.span), ..inner });
            }
            Kind::String => ExprKind::String(self.string()?),
            Kind::Name if !self.starts_type(0) => self.named()?,
            Kind::Intrinsic => {
                self.advance();
                ExprKind::Intrinsic(Symbol::intern(&token.text.as_str()[1..]), self.arguments()?)
            }
            _ => self.literal()?,
        };
        self.node(token.span, kind)
    }

    fn literal(&mut self) -> Result<ExprKind> {
        let token = self.peek();
        let kind = match token.kind {
            Kind::Keyword(Keyword::True) => ExprKind::Literal(Constant::Integer(1), Scalar::Bool),
            Kind::Keyword(Keyword::False) => ExprKind::Literal(Constant::Integer(0), Scalar::Bool),
            Kind::Keyword(Keyword::Null) => ExprKind::Null,
            Kind::Number => {
                let text = token.text.as_str();
                let (value, scalar) = literal::number(text).or_else(|cause| self.error(token.span, cause))?;
                if text.ends_with(['f', 'F']) && text[..text.len() - 1].bytes().all(|byte| byte.is_ascii_digit()) {
                    self.diagnostics.warning(token.span, format!("the number `{text}` should have a decimal point"));
                }

                ExprKind::Literal(value, scalar)
            }
            _ => return self.expected("an expression"),
        };
        self.advance();
        Ok(kind)
    }

    fn named(&mut self) -> Result<ExprKind> {
        let name = self.name_or_operator()?.text;
        if name == "__builtin_bit_cast" {
            self.expect(Punct::LParen)?;
            let ty = self.type_name()?;
            self.expect(Punct::Comma)?;
            let operand = self.assignment()?;
            self.expect(Punct::RParen)?;
            return Ok(ExprKind::BitCast(Box::new(ty), Box::new(operand)));
        }
        // A function of the library is classed as a template too, so look further than the `<`.
        let has_arguments = self.at(Punct::Lt)
            && self.class_of(name) == Some(NameClass::Template)
            && (self.names.get(name).is_some() || self.starts_type(1));
        Ok(ExprKind::Name(name, if has_arguments { Some(self.template_arguments()?) } else { None }))
    }

    /// One or more strings, joined.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        if !self.at(Kind::String) {
            return self.expected("a string");
        }
        let mut bytes = Vec::new();
        while self.at(Kind::String) {
            let token = self.advance();
            literal::string(token.text.as_str(), &mut bytes).or_else(|cause| self.error(token.span, cause))?;
        }
        Ok(bytes)
    }
}

fn step(operator: Binary, is_postfix: bool, operand: Box<Expr>) -> ExprKind {
    ExprKind::Step { operator, is_postfix, operand }
}
