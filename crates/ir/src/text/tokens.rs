//! The tokens of the text form, and a cursor over them.

use std::fmt;
use std::str::FromStr;

use super::words::{Word, is_name_byte};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for ParseError {}

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) const NEWLINE: &str = "\n";

/// A token is a word or number, perhaps after one of `%@^$`; a string, perhaps after `@`; `->`; or one character.
#[derive(Clone)]
pub(super) struct Tokens<'t> {
    /// Starts at the next token.
    rest: &'t str,
    line: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        let mut tokens = Tokens { rest: text.trim_start_matches('\u{feff}'), line: 1 };
        tokens.skip_blanks();
        tokens.skip_newlines();
        tokens
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with("//") {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn skip_newlines(&mut self) {
        while self.eat(NEWLINE) {}
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'t str {
        let bytes = self.rest.as_bytes();
        let length = match bytes {
            [] => 0,
            [b'-', b'>', ..] => 2,
            [b'"', ..] => string_length(bytes),
            [b'@', b'"', ..] => 1 + string_length(&bytes[1..]),
            [first, rest @ ..] if is_name_byte(*first) || b"%@^$-".contains(first) => {
                1 + rest.iter().take_while(|&&byte| is_name_byte(byte) || byte == b'-').count()
            }
            _ => self.rest.ceil_char_boundary(1),
        };
        &self.rest[..length]
    }

    pub fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.line += usize::from(token == NEWLINE);
        self.rest = &self.rest[token.len()..];
        self.skip_blanks();
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    pub fn error<T>(&self, cause: impl Into<String>) -> Parsed<T> {
        Err(ParseError { line: self.line, cause: cause.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.peek() {
            "" => self.error(format!("expected {what}, found the end of the text")),
            NEWLINE => self.error(format!("expected {what}, found the end of the line")),
            token => self.error(format!("expected {what}, found `{token}`")),
        }
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !matches!(self.peek(), "" | NEWLINE) {
            return self.expected("the end of the line");
        }
        self.skip_newlines();
        Ok(())
    }

    /// Takes the next token if `convert` makes something of it.
    pub fn read<T>(&mut self, what: &str, convert: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let converted = convert(self.peek()).map_or_else(|| self.expected(what), Ok)?;
        self.take();
        Ok(converted)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.read("a number in range", |token| token.parse().ok())
    }

    /// `word number`
    pub fn labelled<T: FromStr>(&mut self, word: &str) -> Parsed<T> {
        self.expect(word)?;
        self.number()
    }

    pub fn sigil(&mut self, sigil: char) -> Parsed<&'t str> {
        self.read(&format!("a name that starts with `{sigil}`"), |token| token.starts_with(sigil).then_some(token))
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        self.read("a string", unescape)
    }

    pub fn symbol(&mut self) -> Parsed<String> {
        self.read("a name that starts with `@`", |token| match token.strip_prefix('@')? {
            name if name.starts_with('"') => String::from_utf8(unescape(name)?).ok(),
            name => Some(name.into()),
        })
    }

    pub fn optional_word<T: Word>(&mut self) -> Option<T> {
        T::WORDS.iter().find(|(_, word)| self.eat(word)).map(|(choice, _)| *choice)
    }

    pub fn word<T: Word>(&mut self) -> Parsed<T> {
        match self.optional_word().or(T::WORDS.iter().find(|(_, word)| word.is_empty()).map(|(choice, _)| *choice)) {
            Some(choice) => Ok(choice),
            None => {
                self.expected(&T::WORDS.iter().map(|(_, word)| format!("`{word}`")).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

/// Up to the closing quote, or to the end of the line if there is none.
fn string_length(bytes: &[u8]) -> usize {
    let mut is_escaped = true;
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\n' => return index,
            b'"' if !is_escaped => return index + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    bytes.len()
}

fn unescape(token: &str) -> Option<Vec<u8>> {
    let mut rest = token.strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'x' => hex_byte(&[rest.next()?, rest.next()?])?,
                escaped => escaped,
            },
            _ => byte,
        });
    }
    Some(bytes)
}

pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    u8::from_str_radix(str::from_utf8(digits).ok().filter(|it| it.len() == 2)?, 16).ok()
}
