//! The tokens of preprocessed GLSL, for mending it without moving any to another line.

pub struct Token<'a> {
    /// The blanks and directives before it.
    gap: &'a str,
    pub text: &'a str,
    /// What stands in its place.
    pub mended: String,
}

/// The last token is empty.
pub fn split(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    loop {
        let mut rest = text.trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, later)| later.trim_start());
        }
        let (gap, token) = (&text[..text.len() - rest.len()], &rest[..length_of_first(rest)]);
        tokens.push(Token { gap, text: token, mended: token.to_owned() });
        if token.is_empty() {
            return tokens;
        }
        text = &rest[token.len()..];
    }
}

pub fn join(tokens: &[Token]) -> String {
    tokens.iter().flat_map(|token| [token.gap, &token.mended]).collect()
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(is_in_word)
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A run of operators is one token, as the preprocessor puts a blank between any two.
fn length_of_first(text: &str) -> usize {
    let is_operator = |it| "+-*/%<>=!&|^".contains(it);
    let end = match text.chars().next() {
        None => None,
        Some('"') => end_of_string(text),
        Some('0'..='9') => text.find(|it| !is_in_word(it) && it != '.'),
        Some(first) if is_in_word(first) => text.find(|it| !is_in_word(it)),
        Some(first) if is_operator(first) => text.find(|it| !is_operator(it)),
        Some(first) => Some(first.len_utf8()),
    };
    end.unwrap_or(text.len())
}

fn end_of_string(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

/// The preprocessor writes `N.xx` as `3.xx`, which would then be read as `3.` and `xx`.
pub fn part_numbers_from_swizzles(tokens: &mut [Token]) {
    for token in tokens.iter_mut().filter(|token| token.text.starts_with(|it: char| it.is_ascii_digit())) {
        let is_swizzle = |at: &usize| token.text[at + 1..].starts_with(|it| "xyzwrgbastpq".contains(it));
        if let Some(at) = token.text.match_indices('.').map(|(at, _)| at).find(is_swizzle) {
            token.mended.insert(at, ' ');
        }
    }
}
