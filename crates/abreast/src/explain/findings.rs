//! What `abreast explain` can say of a line, and what its author could change.

use std::fmt;

use abreast_ir::Choice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    VectorLoad,
    VectorStore,
    Chosen(Choice),
    BoundsCheck,
    DivergentBranch,
    DivergentLoop,
    /// An instruction that moves a vector register to or from its slot on the stack.
    Spill,
}

impl Finding {
    pub fn noun(self) -> &'static str {
        match self {
            Finding::VectorLoad => "vector load",
            Finding::VectorStore => "vector store",
            Finding::Chosen(Choice::StridedLoad(_)) => "strided load",
            Finding::Chosen(Choice::StridedStore(_)) => "strided store",
            Finding::Chosen(Choice::Permuted) => "permuted access",
            Finding::Chosen(Choice::Lookup) => "lookup in registers",
            Finding::Chosen(Choice::Gather) => "gather",
            Finding::Chosen(Choice::Scatter) => "scatter",
            Finding::Chosen(Choice::RecordGather) => "gather of records",
            Finding::Chosen(Choice::RecordScatter) => "scatter of records",
            Finding::Chosen(Choice::LaneLoop) => "loop over lanes",
            Finding::Chosen(Choice::AtomicByLane) => "atomic for each lane",
            Finding::Chosen(Choice::ScalarOperation) => "scalar operation for each lane",
            Finding::BoundsCheck => "bounds check in each lane",
            Finding::DivergentBranch => "divergent branch",
            Finding::DivergentLoop => "divergent loop",
            Finding::Spill => "spill or reload",
        }
    }

    /// Whether its cost grows with the number of lanes.
    pub fn goes_by_lane(self) -> bool {
        use Choice::{Lookup, Permuted, StridedLoad, StridedStore};
        matches!(self, Finding::Chosen(it) if !matches!(it, StridedLoad(_) | StridedStore(_) | Permuted | Lookup))
    }

    pub fn advice(self, is_shader: bool) -> Option<&'static str> {
        use Choice::*;
        let [for_ispc, for_shaders] = match self {
            Finding::VectorLoad | Finding::VectorStore | Finding::Chosen(Permuted | Lookup) => return None,
            Finding::Chosen(StridedLoad(_) | StridedStore(_)) => [
                "an array for each member, or `soa<>`, would spare the shuffles",
                "an array for each member or component would spare the shuffles",
            ],
            Finding::Chosen(Gather | Scatter) => [
                crate::slow_accesses::ADVICE,
                "let invocations that are neighbours in x take neighbouring elements, or all take the same",
            ],
            Finding::Chosen(RecordGather | RecordScatter) => {
                ["each lane moves 16 bytes at once; keep the members that are used together side by side"; 2]
            }
            Finding::Chosen(LaneLoop) => [
                "the lanes take turns; do outside it all that needs no turn",
                "updates at different addresses take turns; those at one address for all are combined",
            ],
            Finding::Chosen(AtomicByLane) => [
                "each takes a lock; sum in each task's own memory, and combine at the end",
                "each takes a lock, unless one thread runs all; sum in shared memory, and combine at the end",
            ],
            Finding::Chosen(ScalarOperation) => ["the target has it in vectors only for integers of 32 bits"; 2],
            Finding::BoundsCheck => ["a mask or a `min` that keeps the index in a fixed array lets it go"; 2],
            Finding::DivergentBranch => [
                "both sides may run; if the lanes always agree, make the condition `uniform`",
                "both sides may run; give neighbouring invocations the same side",
            ],
            Finding::DivergentLoop => ["a gang loops until its last lane is done; give neighbours similar work"; 2],
            Finding::Spill => ["a narrower gang, or fewer varying values live at once, needs fewer registers"; 2],
        };
        Some(if is_shader { for_shaders } else { for_ispc })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Finding::Chosen(Choice::StridedLoad(bytes) | Choice::StridedStore(bytes)) => {
                write!(f, "{} ({bytes} bytes apart)", self.noun())
            }
            _ => f.write_str(self.noun()),
        }
    }
}
