//! Text to tokens.

use std::sync::{Arc, LazyLock};

use abreast_base::{SourceFile, Span, Symbol};

use crate::{Punct, Token, TokenKind};

static PUNCT_SYMBOLS: LazyLock<Vec<Symbol>> =
    LazyLock::new(|| Punct::ALL.iter().map(|punct| Symbol::intern(punct.as_str())).collect());

pub(crate) struct Lexer {
    file: Arc<SourceFile>,
    offset: usize,
    space_before: bool,
    starts_line: bool,
    /// The start of a comment that ran to the end of the file.
    pub unclosed_comment: Option<Span>,
}

impl Lexer {
    pub fn new(file: Arc<SourceFile>) -> Lexer {
        Lexer { file, offset: 0, space_before: false, starts_line: true, unclosed_comment: None }
    }

    /// The position in the source map of the next unread byte.
    pub fn position(&self) -> u32 {
        self.file.start + self.offset as u32
    }

    /// The position of the next line, when this one is used up.
    pub fn next_line_position(&self) -> u32 {
        self.position() + if self.rest().starts_with(b"\r\n") { 2 } else { self.rest().len().min(1) as u32 }
    }

    /// The first byte of the next token, on any line.
    pub fn peek(&mut self) -> Option<u8> {
        self.skip_blanks(true)
    }

    pub fn next(&mut self) -> Token {
        self.skip_blanks(true);
        self.token()
    }

    pub fn next_in_line(&mut self) -> Option<Token> {
        self.skip_blanks(false).map(|_| self.token())
    }

    pub fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    /// Skips text up to and including a `#` that starts a line. Returns false at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        while self.skip_blanks(true).is_some() {
            let (kind, length) = scan(self.rest());
            self.offset += length;
            if std::mem::take(&mut self.starts_line) && kind == TokenKind::Punct(Punct::Hash) {
                return true;
            }
        }
        false
    }

    fn rest(&self) -> &[u8] {
        &self.file.text.as_bytes()[self.offset..]
    }

    /// Skips spaces and comments, and returns the byte after them, unless the file or the wanted line ends first.
    fn skip_blanks(&mut self, over_lines: bool) -> Option<u8> {
        loop {
            let rest = self.rest();
            let length = match *rest {
                [] => return None,
                [b'\n' | b'\r', ..] if !over_lines => return None,
                [b'\n' | b'\r', ..] => {
                    self.starts_line = true;
                    1
                }
                [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\0', ..] => 1,
                [b'/', b'/', ..] => line_length(rest),
                [b'/', b'*', ..] => self.block_comment_length(),
                [b'\\', ..] if splice_length(rest) > 0 => {
                    self.offset += splice_length(rest);
                    continue;
                }
                [byte, ..] => return Some(byte),
            };
            self.offset += length;
            self.space_before = true;
        }
    }

    fn block_comment_length(&mut self) -> usize {
        match self.file.text[self.offset + 2..].find("*/") {
            Some(at) => at + 4,
            None => {
                self.unclosed_comment = Some(Span { start: self.position(), end: self.position() + 2 });
                self.rest().len()
            }
        }
    }

    fn token(&mut self) -> Token {
        let (kind, length) = scan(self.rest());
        let text = match kind {
            TokenKind::Punct(punct) => PUNCT_SYMBOLS[punct as usize],
            _ => intern_without_splices(&self.file.text[self.offset..self.offset + length]),
        };
        let span = Span { start: self.position(), end: self.position() + length as u32 };
        self.offset += length;
        let (space_before, starts_line) =
            (std::mem::take(&mut self.space_before), std::mem::take(&mut self.starts_line));
        Token { kind, text, span, space_before, starts_line }
    }
}

/// The kind of the one token that `text` spells, if it spells just one.
pub(crate) fn single_token(text: &str) -> Option<TokenKind> {
    let (kind, length) = scan(text.as_bytes());
    (length == text.len() && kind != TokenKind::Stray).then_some(kind)
}

/// Whether `left` would stop being a token if `right` were written straight after it.
pub(crate) fn would_join(left: &str, right: &str) -> bool {
    let starts_comment = left == "/" && right.starts_with(['/', '*']);
    starts_comment || (left == "." && right == ".") || scan([left, right].concat().as_bytes()).1 != left.len()
}

/// The length of the backslash and line end at the start of `bytes`, or 0.
fn splice_length(bytes: &[u8]) -> usize {
    let [b'\\', rest @ ..] = bytes else { return 0 };
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => blanks + 3,
        [b'\r' | b'\n', ..] => blanks + 2,
        _ => 0,
    }
}

fn intern_without_splices(mut text: &str) -> Symbol {
    if !text.contains('\\') {
        return Symbol::intern(text);
    }
    let mut joined = String::new();
    while let Some(at) = text.find('\\') {
        let splice = splice_length(&text.as_bytes()[at..]);
        joined += &text[..at + usize::from(splice == 0)];
        text = &text[at + splice.max(1)..];
    }
    Symbol::intern(&(joined + text))
}

fn line_length(bytes: &[u8]) -> usize {
    let mut cursor = Cursor { bytes, length: 0 };
    while cursor.take(|byte| !matches!(byte, b'\n' | b'\r')) {}
    cursor.length
}

/// Reads bytes as if lines that end in a backslash were joined to the next.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    length: usize,
}

impl Cursor<'_> {
    fn next(&mut self) -> Option<u8> {
        loop {
            let byte = *self.bytes.get(self.length)?;
            let splice = if byte == b'\\' { splice_length(&self.bytes[self.length..]) } else { 0 };
            self.length += splice.max(1);
            if splice == 0 {
                return Some(byte);
            }
        }
    }

    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let mut ahead = *self;
        let found = ahead.next().is_some_and(wanted);
        if found {
            *self = ahead;
        }
        found
    }

    fn eat(&mut self, wanted: u8) -> bool {
        self.take(|byte| byte == wanted)
    }

    fn sees(mut self, text: &[u8]) -> bool {
        text.iter().all(|&byte| self.eat(byte))
    }

    fn sees_digit(mut self) -> bool {
        self.take(|byte| byte.is_ascii_digit())
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The kind and length of the token at the start of `bytes`.
fn scan(bytes: &[u8]) -> (TokenKind, usize) {
    let mut cursor = Cursor { bytes, length: 0 };
    let kind = match cursor.next() {
        None => TokenKind::End,
        Some(first @ b'0'..=b'9') => number(first, &mut cursor),
        Some(b'.') if cursor.sees_digit() => number(b'.', &mut cursor),
        Some(first) if is_name_byte(first) => {
            while cursor.take(is_name_byte) {}
            TokenKind::Identifier
        }
        Some(b'"') => quoted(b'"', TokenKind::String, &mut cursor),
        Some(b'\'') => quoted(b'\'', TokenKind::Character, &mut cursor),
        Some(b'@') if cursor.take(is_name_byte) => {
            while cursor.take(|byte| is_name_byte(byte) || byte == b'.') {}
            TokenKind::Intrinsic
        }
        Some(0x80..) => {
            while cursor.take(|byte| byte >= 0x80) {}
            TokenKind::Stray
        }
        Some(first) => punctuator(first, &mut cursor).map_or(TokenKind::Stray, TokenKind::Punct),
    };
    (kind, cursor.length)
}

fn number(first: u8, cursor: &mut Cursor) -> TokenKind {
    let is_hexadecimal = first == b'0' && cursor.take(|byte| matches!(byte, b'x' | b'X'));
    let exponents: &[u8] = if is_hexadecimal { b"pP" } else { b"eEdD" };
    loop {
        let mut ahead = *cursor;
        let signed_exponent = ahead.take(|byte| exponents.contains(&byte))
            && ahead.take(|byte| matches!(byte, b'+' | b'-'))
            && ahead.sees_digit();
        if signed_exponent {
            *cursor = ahead;
        } else if cursor.sees(b"...") || !cursor.take(|byte| is_name_byte(byte) || byte == b'.') {
            return TokenKind::Number;
        }
    }
}

fn quoted(quote: u8, kind: TokenKind, cursor: &mut Cursor) -> TokenKind {
    while !cursor.eat(quote) {
        cursor.eat(b'\\');
        if !cursor.take(|byte| !matches!(byte, b'\n' | b'\r')) {
            return TokenKind::Stray;
        }
    }
    kind
}

fn punctuator(first: u8, cursor: &mut Cursor) -> Option<Punct> {
    use Punct::*;
    let (plain, with_equals) = match first {
        b'(' => return Some(LParen),
        b')' => return Some(RParen),
        b'[' => return Some(LBracket),
        b']' => return Some(RBracket),
        b'{' => return Some(LBrace),
        b'}' => return Some(RBrace),
        b',' => return Some(Comma),
        b';' => return Some(Semicolon),
        b':' => return Some(Colon),
        b'?' => return Some(Question),
        b'~' => return Some(Tilde),
        b'.' if cursor.sees(b"..") && cursor.eat(b'.') && cursor.eat(b'.') => return Some(Ellipsis),
        b'.' => return Some(Dot),
        b'#' if cursor.eat(b'#') => return Some(HashHash),
        b'#' => return Some(Hash),
        b'+' if cursor.eat(b'+') => return Some(PlusPlus),
        b'-' if cursor.eat(b'-') => return Some(MinusMinus),
        b'-' if cursor.eat(b'>') => return Some(Arrow),
        b'&' if cursor.eat(b'&') => return Some(AmpAmp),
        b'|' if cursor.eat(b'|') => return Some(PipePipe),
        b'<' if cursor.eat(b'<') => (Shl, ShlEq),
        b'>' if cursor.eat(b'>') => (Shr, ShrEq),
        b'+' => (Plus, PlusEq),
        b'-' => (Minus, MinusEq),
        b'*' => (Star, StarEq),
        b'/' => (Slash, SlashEq),
        b'%' => (Percent, PercentEq),
        b'&' => (Amp, AmpEq),
        b'|' => (Pipe, PipeEq),
        b'^' => (Caret, CaretEq),
        b'!' => (Bang, Ne),
        b'=' => (Eq, EqEq),
        b'<' => (Lt, Le),
        b'>' => (Gt, Ge),
        _ => return None,
    };
    Some(if cursor.eat(b'=') { with_equals } else { plain })
}
