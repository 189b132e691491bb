//! The expression of `#if`, in 64-bit arithmetic.

use abreast_base::{Diagnostic, Span, limits};

use crate::expand::{Item, QUERIES};
use crate::include::HeaderName;
use crate::{Preprocessor, Punct, Token, TokenKind};

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_> {
    pub(crate) fn evaluate(&mut self, directive: Token, line: &[Token]) -> Result<bool, Diagnostic> {
        let end = line.last().unwrap_or(&directive).span;
        self.within(line.iter().copied().map(Item::from).collect(), end, |preprocessor| {
            let token = preprocessor.next_expanded().token;
            let mut parser = Parser { preprocessor, token, depth: 0 };
            let value = parser.conditional(true)?;
            match parser.token.kind {
                TokenKind::End => Ok(value.bits != 0),
                _ => Err(parser.expected("an operator")),
            }
        })
    }
}

/// In each rule, `live` is false where `&&`, `||` or `?:` makes the value unused, so that it may divide by zero.
struct Parser<'p, 'a> {
    preprocessor: &'p mut Preprocessor<'a>,
    token: Token,
    depth: usize,
}

type Parsed = Result<Value, Diagnostic>;

impl Parser<'_, '_> {
    fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.token, self.preprocessor.next_expanded().token)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token.kind {
            TokenKind::End => "the end of the line".to_owned(),
            _ => format!("`{}`", self.token.text),
        };
        Diagnostic::error(self.token.span, format!("expected {what} in the condition, found {found}"))
    }

    fn expect(&mut self, punct: Punct) -> Result<Token, Diagnostic> {
        if self.token.is(punct) { Ok(self.advance()) } else { Err(self.expected(&format!("`{}`", punct.as_str()))) }
    }

    fn nested(&mut self, rule: fn(&mut Self, bool) -> Parsed, live: bool) -> Parsed {
        if self.depth >= limits::EXPRESSION_DEPTH {
            let message = format!("the condition nests past the limit of {} levels", limits::EXPRESSION_DEPTH);
            return Err(Diagnostic::error(self.token.span, message));
        }
        self.depth += 1;
        let value = rule(self, live);
        self.depth -= 1;
        value
    }

    /// conditional: binary ["?" conditional ":" conditional]
    fn conditional(&mut self, live: bool) -> Parsed {
        let condition = self.binary(1, live)?;
        if !self.token.is(Punct::Question) {
            return Ok(condition);
        }
        self.advance();
        let holds = condition.bits != 0;
        let then = self.nested(Self::conditional, live && holds)?;
        self.expect(Punct::Colon)?;
        let otherwise = self.nested(Self::conditional, live && !holds)?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    /// binary: unary (operator unary)*
    fn binary(&mut self, least_precedence: u8, live: bool) -> Parsed {
        let mut left = self.unary(live)?;
        while let TokenKind::Punct(operator) = self.token.kind
            && precedence(operator) >= least_precedence
        {
            let span = self.advance().span;
            let is_decided = operator == if left.bits == 0 { Punct::AmpAmp } else { Punct::PipePipe };
            let right = self.binary(precedence(operator) + 1, live && !is_decided)?;
            left = match apply(operator, left, right) {
                Some(value) => value,
                None if live => return Err(Diagnostic::error(span, "the condition divides by zero")),
                None => Value { bits: 0, is_unsigned: left.is_unsigned || right.is_unsigned },
            };
        }
        Ok(left)
    }

    /// unary: ("+" | "-" | "~" | "!") unary | primary
    fn unary(&mut self, live: bool) -> Parsed {
        let operation: fn(Value) -> Value = match self.token.kind {
            TokenKind::Punct(Punct::Plus) => |value| value,
            TokenKind::Punct(Punct::Minus) => |value| Value { bits: value.bits.wrapping_neg(), ..value },
            TokenKind::Punct(Punct::Tilde) => |value| Value { bits: !value.bits, ..value },
            TokenKind::Punct(Punct::Bang) => |value| (value.bits == 0).into(),
            _ => return self.primary(live),
        };
        self.advance();
        self.nested(Self::unary, live).map(operation)
    }

    /// primary: "(" conditional ")" | number | character | defined | has-include | name
    fn primary(&mut self, live: bool) -> Parsed {
        let text = self.token.text.as_str();
        let value = match self.token.kind {
            TokenKind::Punct(Punct::LParen) => {
                self.advance();
                let value = self.nested(Self::conditional, live)?;
                return self.expect(Punct::RParen).map(|_| value);
            }
            TokenKind::Number => integer(text).ok_or_else(|| self.expected("an integer of at most 64 bits"))?,
            TokenKind::Character => character(text).ok_or_else(|| self.expected("a single character"))?,
            TokenKind::Identifier if text == "defined" => self.defined(self.token.span)?.into(),
            TokenKind::Identifier if text == "__has_include" => self.has_include(self.token.span)?.into(),
            TokenKind::Identifier if QUERIES.contains(&text) => self.query(self.token.span)?.into(),
            TokenKind::Identifier => false.into(),
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        Ok(value)
    }

    fn next_unexpanded(&mut self) -> Token {
        self.preprocessor.next_unexpanded().token
    }

    /// defined: "defined" (name | "(" name ")")
    fn defined(&mut self, span: Span) -> Result<bool, Diagnostic> {
        let first = self.next_unexpanded();
        let name = if first.is(Punct::LParen) { self.next_unexpanded() } else { first };
        if name.kind != TokenKind::Identifier || first.is(Punct::LParen) && !self.next_unexpanded().is(Punct::RParen) {
            return Err(Diagnostic::error(span, "`defined` takes the name of a macro"));
        }
        Ok(self.preprocessor.is_defined(name.text))
    }

    /// query: one of [`QUERIES`] "(" name ")"
    fn query(&mut self, span: Span) -> Result<bool, Diagnostic> {
        let [open, name, close] = [(); 3].map(|()| self.next_unexpanded());
        let is_whole = open.is(Punct::LParen) && name.kind == TokenKind::Identifier && close.is(Punct::RParen);
        if is_whole { Ok(false) } else { Err(Diagnostic::error(span, "this takes one name in parentheses")) }
    }

    /// has-include: "__has_include" "(" header-name ")"
    fn has_include(&mut self, span: Span) -> Result<bool, Diagnostic> {
        let malformed = || Diagnostic::error(span, "`__has_include` takes (\"file\") or (<file>)");
        if !self.next_unexpanded().is(Punct::LParen) {
            return Err(malformed());
        }
        let mut tokens = Vec::new();
        loop {
            match self.next_unexpanded() {
                token if token.is(Punct::RParen) => break,
                token if token.kind == TokenKind::End => return Err(malformed()),
                token => tokens.push(token),
            }
        }
        let name =
            HeaderName::parse(&tokens).or_else(|| HeaderName::parse(&self.preprocessor.expand_line(&tokens, span)));
        Ok(self.preprocessor.find(&name.ok_or_else(malformed)?).is_some())
    }
}

/// Zero for what is not a binary operator.
fn precedence(operator: Punct) -> u8 {
    use Punct::*;
    match operator {
        Star | Slash | Percent => 10,
        Plus | Minus => 9,
        Shl | Shr => 8,
        Lt | Gt | Le | Ge => 7,
        EqEq | Ne => 6,
        Amp => 5,
        Caret => 4,
        Pipe => 3,
        AmpAmp => 2,
        PipePipe => 1,
        _ => 0,
    }
}

/// None for a division by zero.
fn apply(operator: Punct, left: Value, right: Value) -> Option<Value> {
    use Punct::*;
    let is_unsigned = left.is_unsigned || right.is_unsigned && !matches!(operator, Shl | Shr);
    let widen = |value: Value| if is_unsigned { i128::from(value.bits) } else { i128::from(value.bits as i64) };
    let (a, b) = (widen(left), widen(right));
    let result = match operator {
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        Percent => a.checked_rem(b)?,
        Plus => a + b,
        Minus => a - b,
        Shl => a << right.bits.min(64),
        Shr => a >> right.bits.min(64),
        Amp => a & b,
        Caret => a ^ b,
        Pipe => a | b,
        Lt => return Some((a < b).into()),
        Gt => return Some((a > b).into()),
        Le => return Some((a <= b).into()),
        Ge => return Some((a >= b).into()),
        EqEq => return Some((a == b).into()),
        Ne => return Some((a != b).into()),
        AmpAmp => return Some((a != 0 && b != 0).into()),
        _ => return Some((a != 0 || b != 0).into()),
    };
    Some(Value { bits: result as u64, is_unsigned })
}

fn integer(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let bits = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let bits = bits.ok()?;
    Some(Value { bits, is_unsigned: text.contains(['u', 'U']) || i64::try_from(bits).is_err() })
}

fn character(text: &str) -> Option<Value> {
    let inner = &text[1..text.len() - 1];
    let byte = match *inner.as_bytes() {
        [byte] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&inner[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inner[1..], 8).ok()?,
        [b'\\', letter] => b"abtnvfr".iter().position(|&it| it == letter).map_or(letter, |index| index as u8 + 7),
        _ => return None,
    };
    Some(Value { bits: byte as i8 as u64, is_unsigned: false })
}
