//! Macro expansion.
//!
//! A macro is hidden while the tokens of its expansion are being read. A name that is read while its macro is hidden is
//! *painted*, and never expands afterwards. This gives each token's hide set in constant space.

use std::time::{Duration, SystemTime};

use abreast_base::{Diagnostic, Span, Symbol, limits};

use crate::definition::{Macro, Parameters, Piece, PieceKind};
use crate::text::{quote, stringify};
use crate::{Preprocessor, Punct, Token, TokenKind, lexer};

#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub token: Token,
    pub painted: bool,
}

impl From<Token> for Item {
    fn from(token: Token) -> Item {
        Item { token, painted: false }
    }
}

/// Tokens to read before going on with the file.
pub(crate) struct Context {
    items: std::vec::IntoIter<Item>,
    kind: ContextKind,
}

#[derive(Clone, Copy)]
pub(crate) enum ContextKind {
    Expansion(Symbol),
    /// An argument or a directive's line: reading gives `End` after it, not what lies beneath.
    Bounded(Span),
    Plain,
}

/// One use of a macro.
struct Call {
    span: Span,
    arguments: Vec<Vec<Item>>,
    /// Each argument with its own macros expanded, once it has been needed.
    expanded: Vec<Option<Vec<Item>>>,
    variadic: Option<usize>,
}

/// What headers shared with C ask of its compiler. ISPC has none of what they ask for.
pub(crate) const QUERIES: [&str; 4] = ["__has_attribute", "__has_builtin", "__has_extension", "__has_feature"];

/// The names that expand without a definition.
pub(crate) const SPECIAL_NAMES: [&str; 6] = ["__FILE__", "__LINE__", "__COUNTER__", "__DATE__", "__TIME__", "_Pragma"];

impl Preprocessor<'_> {
    /// The next token that is not a macro.
    pub(crate) fn next_expanded(&mut self) -> Item {
        let (mut space_before, mut starts_line) = (false, false);
        loop {
            let mut item = self.next_unexpanded();
            item.token.space_before |= space_before;
            item.token.starts_line |= starts_line;
            if item.token.kind != TokenKind::Identifier || item.painted || !self.start_expansion(item.token) {
                return item;
            }
            (space_before, starts_line) = (item.token.space_before, item.token.starts_line);
        }
    }

    /// The next token, after any directives. At the end of a file or a bounded context it is `End`, as often as asked.
    pub(crate) fn next_unexpanded(&mut self) -> Item {
        while !self.stopped {
            self.drop_finished_contexts();
            let mut item = match self.contexts.last_mut() {
                Some(context) => match (context.items.next(), context.kind) {
                    (Some(item), _) => item,
                    (None, ContextKind::Bounded(span)) => return Token::end(span).into(),
                    (None, _) => continue,
                },
                None => match self.next_in_file() {
                    Some(token) => return token.into(),
                    None => continue,
                },
            };
            item.painted |= item.token.kind == TokenKind::Identifier && self.hidden.contains(&item.token.text);
            return item;
        }
        Token::end(Span::NONE).into()
    }

    fn drop_finished_contexts(&mut self) {
        let is_finished = |it: &mut Context| it.items.len() == 0 && !matches!(it.kind, ContextKind::Bounded(_));
        while let Some(context) = self.contexts.pop_if(is_finished) {
            if let ContextKind::Expansion(name) = context.kind {
                self.hidden.remove(&name);
            }
        }
    }

    pub(crate) fn push_context(&mut self, items: Vec<Item>, kind: ContextKind, span: Span) {
        self.contexts.push(Context { items: items.into_iter(), kind });
        self.check_depth(span);
    }

    pub(crate) fn check_depth(&mut self, span: Span) {
        if self.contexts.len() + self.recursion > limits::MACRO_DEPTH {
            self.stop(span, format!("macros nest past the limit of {} levels", limits::MACRO_DEPTH));
        }
    }

    /// Lets `read` see `items` and nothing after them.
    pub(crate) fn within<T>(&mut self, items: Vec<Item>, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.contexts.len();
        self.spend(items.len(), span);
        self.push_context(items, ContextKind::Bounded(span), span);
        let result = read(self);
        for context in self.contexts.drain(depth..) {
            if let ContextKind::Expansion(name) = context.kind {
                self.hidden.remove(&name);
            }
        }
        result
    }

    fn expand_items(&mut self, items: Vec<Item>, span: Span) -> Vec<Item> {
        self.within(items, span, |this| {
            std::iter::repeat_with(|| this.next_expanded()).take_while(|it| it.token.kind != TokenKind::End).collect()
        })
    }

    pub(crate) fn expand_line(&mut self, tokens: &[Token], span: Span) -> Vec<Token> {
        let items = tokens.iter().copied().map(Item::from).collect();
        self.expand_items(items, span).iter().map(|item| item.token).collect()
    }

    /// If `name` starts the use of a macro, reads the use and makes its expansion the next thing to read.
    fn start_expansion(&mut self, name: Token) -> bool {
        let Some(definition) = self.macros.get(&name.text).cloned() else { return self.expand_special(name) };
        let call = match &definition.parameters {
            None => Ok(Call { span: name.span, arguments: Vec::new(), expanded: Vec::new(), variadic: None }),
            Some(parameters) if self.next_is_open_parenthesis() => self.read_call(name, &definition, parameters),
            Some(_) => return false,
        };
        match call {
            Ok(mut call) => {
                let mut items = self.substitute(&definition.pieces, &mut call);
                if let Some(first) = items.first_mut() {
                    first.token.space_before = false;
                }
                self.hidden.insert(name.text);
                self.push_context(items, ContextKind::Expansion(name.text), call.span);
            }
            Err(error) => self.report(error),
        }
        true
    }

    fn next_is_open_parenthesis(&mut self) -> bool {
        self.drop_finished_contexts();
        match self.contexts.last() {
            Some(context) => context.items.as_slice().first().is_some_and(|item| item.token.is(Punct::LParen)),
            None => self.lexer().peek() == Some(b'('),
        }
    }

    /// call: name "(" argument ("," argument)* ")"
    fn read_call(&mut self, name: Token, definition: &Macro, parameters: &Parameters) -> Result<Call, Diagnostic> {
        let wanted = parameters.count();
        let variadic = parameters.variadic.then(|| wanted - 1);
        let (mut arguments, mut argument) = (Vec::new(), Vec::new());
        let mut depth = 0;
        self.next_unexpanded();
        let close = loop {
            let mut item = self.next_unexpanded();
            match item.token.kind {
                TokenKind::End => {
                    return Err(Diagnostic::error(
                        name.span,
                        format!("this use of `{}` has no closing `)`", name.text),
                    ));
                }
                TokenKind::Punct(Punct::RParen) if depth == 0 => break item.token.span,
                TokenKind::Punct(Punct::Comma) if depth == 0 && variadic != Some(arguments.len()) => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                _ => {}
            }
            item.token.starts_line = false;
            argument.push(item);
        };
        if wanted > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if variadic == Some(arguments.len()) {
            arguments.push(Vec::new());
        }
        let span = name.span.to(close);
        if arguments.len() != wanted {
            let least = if parameters.variadic { format!("at least {}", wanted - 1) } else { wanted.to_string() };
            let message = format!("the macro `{}` takes {least} arguments, not {}", name.text, arguments.len());
            return Err(Diagnostic::error(span, message).with_note(definition.name.span, "it is defined here"));
        }
        Ok(Call { span, arguments, expanded: vec![None; wanted], variadic })
    }

    fn substitute(&mut self, pieces: &[Piece], call: &mut Call) -> Vec<Item> {
        let mut output: Vec<Item> = Vec::with_capacity(pieces.len());
        // Where the left operand of a `##` starts; it may be empty.
        let mut operand_start = 0;
        for (index, piece) in pieces.iter().enumerate() {
            let start = output.len();
            let as_written = piece.stringify || piece.paste || pieces.get(index + 1).is_some_and(|next| next.paste);
            self.append_piece(piece, as_written, call, &mut output);
            if !self.spend((output.len() - start).max(1), call.span) {
                return Vec::new();
            }
            if piece.stringify {
                let text = stringify(output.drain(start..).map(|item| item.token));
                output.push(self.make_token(TokenKind::String, &text, call.span).into());
            }
            if let Some(first) = output.get_mut(start) {
                first.token.space_before = piece.token.space_before;
            }
            if !piece.paste {
                operand_start = start;
            } else if operand_start < start {
                let is_variadic = matches!(piece.kind, PieceKind::Parameter(index) if call.variadic == Some(index));
                self.paste(&mut output, start, is_variadic, call.span);
            }
        }
        output
    }

    fn append_piece(&mut self, piece: &Piece, as_written: bool, call: &mut Call, output: &mut Vec<Item>) {
        match piece.kind {
            PieceKind::Token => output.push(Token { span: call.span, ..piece.token }.into()),
            PieceKind::Parameter(index) if as_written => output.extend_from_slice(&call.arguments[index]),
            PieceKind::Parameter(index) => output.extend_from_slice(self.expanded_argument(call, index)),
            PieceKind::Optional(ref pieces) => {
                if call.variadic.is_some_and(|index| !self.expanded_argument(call, index).is_empty()) {
                    output.extend(self.substitute(pieces, call));
                }
            }
        }
    }

    fn expanded_argument<'c>(&mut self, call: &'c mut Call, index: usize) -> &'c [Item] {
        call.expanded[index].get_or_insert_with(|| self.expand_items(call.arguments[index].clone(), call.span))
    }

    /// Joins the tokens on each side of `at`. The right operand may be empty.
    fn paste(&mut self, output: &mut Vec<Item>, at: usize, right_is_variadic: bool, span: Span) {
        let left = output[at - 1].token;
        if right_is_variadic && left.is(Punct::Comma) {
            // As in GCC and Clang, `, ## __VA_ARGS__` pastes nothing, and drops the comma when there are no arguments.
            if output.len() == at {
                output.pop();
            }
            return;
        }
        let Some(right) = output.get(at).map(|item| item.token) else { return };
        let text = [left.text.as_str(), right.text.as_str()].concat();
        match lexer::single_token(&text) {
            Some(kind) => {
                output[at - 1] = Token { space_before: left.space_before, ..self.make_token(kind, &text, span) }.into();
                output.remove(at);
            }
            None => {
                let message = format!("pasting `{}` and `{}` does not give one token", left.text, right.text);
                self.report(Diagnostic::error(span, message));
            }
        }
    }

    pub(crate) fn make_token(&mut self, kind: TokenKind, text: &str, span: Span) -> Token {
        self.bytes_made += text.len();
        if self.bytes_made > limits::EXPANDED_BYTES {
            self.stop(span, format!("macros make text past the limit of {} MiB", limits::EXPANDED_BYTES >> 20));
        }
        Token { kind, text: Symbol::intern(text), span, space_before: false, starts_line: false }
    }

    fn expand_special(&mut self, name: Token) -> bool {
        if !name.text.as_str().starts_with('_') {
            return false;
        }
        let location = || self.sources.location(name.span);
        let (kind, text) = match name.text.as_str() {
            "__FILE__" => (TokenKind::String, quote(location().map_or("", |it| it.file))),
            "__LINE__" => (TokenKind::Number, location().map_or(0, |it| it.line).to_string()),
            "__DATE__" => (TokenKind::String, quote(&date_and_time().0)),
            "__TIME__" => (TokenKind::String, quote(&date_and_time().1)),
            "__COUNTER__" => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            "_Pragma" if self.next_is_open_parenthesis() => {
                self.pragma_operator(name);
                return true;
            }
            _ => return false,
        };
        let token = self.make_token(kind, &text, name.span);
        self.push_context(vec![token.into()], ContextKind::Plain, name.span);
        true
    }
}

/// `Feb  3 2025` and `13:14:33`, in UTC. Reproducible builds set the moment through `SOURCE_DATE_EPOCH`.
fn date_and_time() -> (String, String) {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse::<u32>().ok());
    let now = fixed.map_or_else(SystemTime::now, |it| SystemTime::UNIX_EPOCH + Duration::from_secs(it.into()));
    // Of the form `Mon, 03 Feb 2025 13:14:33 GMT`.
    let text = httpdate::fmt_http_date(now);
    (format!("{} {:>2} {}", &text[8..11], text[5..7].trim_start_matches('0'), &text[12..16]), text[17..25].to_owned())
}
