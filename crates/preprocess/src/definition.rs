//! Macro definitions: the rest of a `#define` line, read into a form that is quick to substitute.

use abreast_base::{Diagnostic, Span, Symbol};
use rustc_hash::FxHashMap;

use crate::text::spell;
use crate::{Punct, Token, TokenKind};

#[derive(Debug)]
pub(crate) struct Macro {
    pub name: Token,
    /// None for a macro without parentheses.
    pub parameters: Option<Parameters>,
    pub pieces: Vec<Piece>,
    /// What follows the name, as written.
    tokens: Vec<Token>,
    body_start: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Parameters {
    indices: FxHashMap<Symbol, usize>,
    /// Whether the last parameter takes all remaining arguments.
    pub variadic: bool,
}

impl Parameters {
    pub fn count(&self) -> usize {
        self.indices.len()
    }
}

#[derive(Debug)]
pub(crate) struct Piece {
    pub kind: PieceKind,
    /// The first token of the piece as written.
    pub token: Token,
    /// After `#`.
    pub stringify: bool,
    /// After `##`.
    pub paste: bool,
}

#[derive(Debug)]
pub(crate) enum PieceKind {
    Token,
    Parameter(usize),
    /// `__VA_OPT__(pieces)`.
    Optional(Vec<Piece>),
}

impl Macro {
    /// definition: name ["(" parameters ")"] token*
    pub fn parse(name: Token, tokens: Vec<Token>) -> Result<Macro, Diagnostic> {
        let mut rest = &tokens[..];
        let parameters = match rest {
            [open, ..] if open.is(Punct::LParen) && !open.space_before => Some(parameters(open.span, &mut rest)?),
            _ => None,
        };
        let pieces = pieces(rest, parameters.as_ref(), false)?;
        Ok(Macro { name, parameters, pieces, body_start: tokens.len() - rest.len(), tokens })
    }

    /// The `#define` line. Two definitions are the same when their lines are.
    pub fn line(&self) -> String {
        let (head, body) = self.tokens.split_at(self.body_start);
        let head: String = head.iter().map(|token| token.text.as_str()).collect();
        format!("#define {}{head} {}", self.name.text, spell(body))
    }
}

/// parameters: "(" [name ("," name)*] [[","] "..."] ")"
fn parameters(open: Span, rest: &mut &[Token]) -> Result<Parameters, Diagnostic> {
    let close = rest.iter().position(|token| token.is(Punct::RParen));
    let close = close.ok_or_else(|| Diagnostic::error(open, "the macro's parameters have no closing `)`"))?;
    let list = &rest[1..close];
    *rest = &rest[close + 1..];
    let mut parameters = Parameters::default();
    for parameter in list.split(|token| token.is(Punct::Comma)).filter(|_| !list.is_empty()) {
        let span = parameter.first().map_or(open, |token| token.span);
        if parameters.variadic {
            return Err(Diagnostic::error(span, "`...` must be the macro's last parameter"));
        }
        let name = match parameter {
            [dots] if dots.is(Punct::Ellipsis) => Symbol::intern("__VA_ARGS__"),
            [name] if name.kind == TokenKind::Identifier => name.text,
            [name, dots] if name.kind == TokenKind::Identifier && dots.is(Punct::Ellipsis) => name.text,
            _ => return Err(Diagnostic::error(span, "expected the name of a macro parameter, then `,` or `)`")),
        };
        parameters.variadic = parameter.last().is_some_and(|token| token.is(Punct::Ellipsis));
        if parameters.indices.insert(name, parameters.count()).is_some() {
            return Err(Diagnostic::error(span, format!("the macro has two parameters named `{name}`")));
        }
    }
    Ok(parameters)
}

/// pieces: piece (["##"] piece)*
fn pieces(mut rest: &[Token], parameters: Option<&Parameters>, in_optional: bool) -> Result<Vec<Piece>, Diagnostic> {
    let ends = [rest.first(), rest.last()];
    if let Some(token) = ends.into_iter().flatten().find(|token| token.is(Punct::HashHash)) {
        return Err(Diagnostic::error(token.span, "`##` needs a token on each side"));
    }
    let mut pieces = Vec::with_capacity(rest.len());
    let mut paste = false;
    while let Some(&token) = rest.split_off_first() {
        if token.is(Punct::HashHash) {
            paste = true;
            continue;
        }
        let stringify = token.is(Punct::Hash) && parameters.is_some();
        let operand = if stringify { *rest.split_off_first().unwrap_or(&token) } else { token };
        let kind = piece_kind(operand, &mut rest, parameters, in_optional)?;
        if stringify && matches!(kind, PieceKind::Token) {
            return Err(Diagnostic::error(token.span, "`#` must be followed by a parameter of the macro"));
        }
        pieces.push(Piece { kind, token, stringify, paste: std::mem::take(&mut paste) });
    }
    Ok(pieces)
}

/// piece: parameter | "__VA_OPT__" "(" pieces ")" | token
fn piece_kind(
    token: Token,
    rest: &mut &[Token],
    parameters: Option<&Parameters>,
    in_optional: bool,
) -> Result<PieceKind, Diagnostic> {
    let Some(list) = parameters else { return Ok(PieceKind::Token) };
    if !list.variadic || token.text != "__VA_OPT__" {
        return Ok(list.indices.get(&token.text).map_or(PieceKind::Token, |&index| PieceKind::Parameter(index)));
    }
    if in_optional {
        return Err(Diagnostic::error(token.span, "`__VA_OPT__` cannot stand inside another"));
    }
    let mut depth = 0;
    let close = rest.iter().position(|token| {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        depth <= 0
    });
    let Some(close @ 1..) = close else {
        return Err(Diagnostic::error(token.span, "`__VA_OPT__` needs its tokens in parentheses"));
    };
    let inner = pieces(&rest[1..close], parameters, true)?;
    *rest = &rest[close + 1..];
    Ok(PieceKind::Optional(inner))
}
