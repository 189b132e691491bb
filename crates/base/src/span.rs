/// A range of bytes in the source map, which gives every file its own stretch of one address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of what no source text stands for. No file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0 };
}
