//! What passes note of their choices, for `abreast explain`. No pass reads it.

use abreast_base::Span;

use crate::Region;

#[derive(Clone, Copy, Debug)]
pub struct Remark {
    pub span: Span,
    /// Where the code went. A later pass may dissolve it.
    pub region: Region,
    pub choice: Choice,
}

/// How something that differs by lane is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    /// Whole registers and shuffles, for elements so many bytes apart.
    StridedLoad(i64),
    StridedStore(i64),
    /// Plain accesses and permutes, for elements close together in a known order.
    Permuted,
    /// Permutes or selects among all the elements of a small variable.
    Lookup,
    Gather,
    Scatter,
    /// Each lane makes one access for neighbouring members.
    RecordGather,
    RecordScatter,
    /// Each active lane has a turn.
    LaneLoop,
    AtomicByLane,
    /// An operation that the target has no vector instruction for.
    ScalarOperation,
}
