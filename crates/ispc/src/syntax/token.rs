//! The parser's tokens: keywords told from names, and pragmas obeyed or made into one token.

use abreast_base::{Diagnostics, Severity, Span, Symbol};
use abreast_preprocess::{self as preprocess, Punct, TokenKind};

use super::ast::{Qualifier, Unroll};
use super::literal;
use crate::constant::Constant;
use crate::types::Scalar;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword(Keyword),
    Scalar(Scalar),
    Qualifier(Qualifier),
    Number,
    String,
    Intrinsic,
    Punct(Punct),
    Unroll(Unroll),
    Stray,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Attribute,
    Break,
    Case,
    CoherentIf,
    Continue,
    Declspec,
    Default,
    Delete,
    Do,
    Else,
    Enum,
    False,
    For,
    Foreach,
    ForeachActive,
    ForeachTiled,
    ForeachUnique,
    Goto,
    If,
    Launch,
    New,
    Null,
    Print,
    Return,
    Sizeof,
    Soa,
    Struct,
    Switch,
    Sync,
    Template,
    True,
    Typename,
    Void,
    While,
}

impl From<Punct> for Kind {
    fn from(punct: Punct) -> Kind {
        Kind::Punct(punct)
    }
}

impl From<Keyword> for Kind {
    fn from(keyword: Keyword) -> Kind {
        Kind::Keyword(keyword)
    }
}

fn classify_word(word: &str) -> Kind {
    Kind::Keyword(match word {
        "__attribute__" => Keyword::Attribute,
        "__declspec" => Keyword::Declspec,
        "break" => Keyword::Break,
        "case" => Keyword::Case,
        "cif" => Keyword::CoherentIf,
        "continue" => Keyword::Continue,
        "default" => Keyword::Default,
        "delete" => Keyword::Delete,
        "do" | "cdo" => Keyword::Do,
        "else" => Keyword::Else,
        "enum" => Keyword::Enum,
        "false" => Keyword::False,
        "for" | "cfor" => Keyword::For,
        "foreach" => Keyword::Foreach,
        "foreach_active" => Keyword::ForeachActive,
        "foreach_tiled" => Keyword::ForeachTiled,
        "foreach_unique" => Keyword::ForeachUnique,
        "goto" => Keyword::Goto,
        "if" => Keyword::If,
        "launch" => Keyword::Launch,
        "new" => Keyword::New,
        "NULL" => Keyword::Null,
        "print" => Keyword::Print,
        "return" => Keyword::Return,
        "sizeof" => Keyword::Sizeof,
        "soa" => Keyword::Soa,
        "struct" => Keyword::Struct,
        "switch" => Keyword::Switch,
        "sync" => Keyword::Sync,
        "template" => Keyword::Template,
        "true" => Keyword::True,
        "typename" => Keyword::Typename,
        "void" => Keyword::Void,
        "while" | "cwhile" => Keyword::While,
        _ => {
            let scalar = Scalar::from_keyword(word).map(Kind::Scalar);
            return scalar.or_else(|| Qualifier::from_keyword(word).map(Kind::Qualifier)).unwrap_or(Kind::Name);
        }
    })
}

/// The result ends with `Kind::End`.
pub fn classify(mut input: &[preprocess::Token], diagnostics: &mut Diagnostics) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(input.len());
    while let Some((token, rest)) = input.split_first() {
        input = rest;
        let kind = match token.kind {
            TokenKind::Identifier => classify_word(token.text.as_str()),
            TokenKind::Number => Kind::Number,
            TokenKind::String => Kind::String,
            TokenKind::Intrinsic => Kind::Intrinsic,
            TokenKind::Punct(punct) => Kind::Punct(punct),
            TokenKind::Character => Kind::Number,
            TokenKind::Stray | TokenKind::PragmaEnd => Kind::Stray,
            TokenKind::End => Kind::End,
            TokenKind::Pragma => {
                let length = rest.iter().position(|it| it.kind == TokenKind::PragmaEnd).unwrap_or(rest.len());
                input = rest.get(length + 1..).unwrap_or_default();
                let Some(unroll) = pragma(token.span, &rest[..length], input, diagnostics) else { continue };
                Kind::Unroll(unroll)
            }
        };
        tokens.push(Token { kind, text: token.text, span: token.span });
    }
    if tokens.last().is_none_or(|last| last.kind != Kind::End) {
        tokens.push(Token { kind: Kind::End, text: Symbol::intern(""), span: Span::NONE });
    }
    tokens
}

/// Obeys the pragma made of `words`, or returns what it asks of the next loop.
fn pragma(
    span: Span,
    words: &[preprocess::Token],
    following: &[preprocess::Token],
    diagnostics: &mut Diagnostics,
) -> Option<Unroll> {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    match texts[..] {
        ["ignore", "warning"] | ["ignore", "warning", "(", "all", ")"] => diagnostics.silence(line(following), None),
        ["ignore", "warning", "(", "perf", ")"] => diagnostics.silence(line(following), Some(Severity::Performance)),
        ["nounroll", ..] => {
            if texts.len() > 1 {
                diagnostics.warning(words[1].span, "extra tokens at the end of `#pragma nounroll`");
            }
            return Some(Unroll::Never);
        }
        ["unroll"] => return Some(Unroll::Fully),
        ["unroll", first, ..]
            if words[1].kind == preprocess::TokenKind::Identifier || texts.len() > 2 && !matches!(first, "(" | "-") =>
        {
            // A count is only a hint, and the parser cannot know this one.
        }
        ["unroll", count] | ["unroll", "(", count, ")"] => match literal::number(count) {
            Ok((Constant::Integer(count @ 1..=0x7fff_ffff), _)) => return Some(Unroll::Times(count as u32)),
            _ => diagnostics.error(span, format!("`#pragma unroll` needs a positive count, not `{count}`")),
        },
        ["unroll", ..] => diagnostics.error(span, "`#pragma unroll` takes one positive count"),
        _ => diagnostics.warning(span, "unknown pragma ignored"),
    }
    None
}

/// The span of the first line of code among `tokens`.
fn line(tokens: &[preprocess::Token]) -> Span {
    let Some((first, rest)) = tokens.split_first() else { return Span::NONE };
    rest.iter().take_while(|token| !token.starts_line).fold(first.span, |span, token| span.to(token.span))
}
