//! The tokens of ISPC, as the preprocessor hands them to the parser.

use abreast_base::{Span, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// The spelling, quotes and suffixes included.
    pub text: Symbol,
    /// A token from a macro's body has the span of the macro's use; one from an argument keeps its own.
    pub span: Span,
    pub space_before: bool,
    pub starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A name or a keyword.
    Identifier,
    /// A preprocessing number, not yet checked: `1`, `0b11`, `2k`, `1.0d`, `1.5f16`, `0x1p-3`, `1d+3`.
    /// It stops before `...`, so `0...N` is three tokens.
    Number,
    /// `"text"`, with its escapes as written. Neighbours are not joined.
    String,
    /// `'c'`.
    Character,
    /// `@llvm.name.with.dots`.
    Intrinsic,
    Punct(Punct),
    /// The start of `#pragma` or `_Pragma`. Its tokens follow, up to `PragmaEnd`. Macros are expanded in
    /// `#pragma unroll`; `#pragma once` is not passed on.
    Pragma,
    PragmaEnd,
    /// A character that starts no token, or an unclosed quote. The parser reports it.
    Stray,
    /// The last token of every list.
    End,
}

macro_rules! punctuators {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Punct { $(#[doc = concat!("`", $text, "`")] $name,)* }

        impl Punct {
            pub const ALL: &[Punct] = &[$(Punct::$name,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Punct::$name => $text,)* }
            }
        }
    };
}

punctuators! {
    LParen "("  RParen ")"  LBracket "["  RBracket "]"  LBrace "{"  RBrace "}"
    Comma ","  Semicolon ";"  Colon ":"  Question "?"  Dot "."  Ellipsis "..."  Arrow "->"
    Plus "+"  Minus "-"  Star "*"  Slash "/"  Percent "%"  PlusPlus "++"  MinusMinus "--"
    Amp "&"  Pipe "|"  Caret "^"  Tilde "~"  Shl "<<"  Shr ">>"
    Bang "!"  AmpAmp "&&"  PipePipe "||"
    Lt "<"  Gt ">"  Le "<="  Ge ">="  EqEq "=="  Ne "!="
    Eq "="  PlusEq "+="  MinusEq "-="  StarEq "*="  SlashEq "/="  PercentEq "%="
    AmpEq "&="  PipeEq "|="  CaretEq "^="  ShlEq "<<="  ShrEq ">>="
    Hash "#"  HashHash "##"
}

impl Token {
    pub(crate) fn end(span: Span) -> Token {
        Token { kind: TokenKind::End, text: Symbol::intern(""), span, space_before: false, starts_line: false }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }
}
