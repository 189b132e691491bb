/// A range of bytes in the source map, which gives every file its own stretch of one address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of what no source text stands for. No file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// The smallest span that covers both. `NONE` covers nothing.
    pub fn to(self, other: Span) -> Span {
        match (self, other) {
            (Span::NONE, span) | (span, Span::NONE) => span,
            _ => Span { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }
}
