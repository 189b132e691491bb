//! Finds races on shared memory.

use std::collections::BTreeMap;

use abreast_base::Span;

use crate::{Fault, FaultKind};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AccessKind {
    Read,
    /// Two writes of the same bits do no harm.
    Write(u64),
    Atomic,
}

impl AccessKind {
    pub fn name(self) -> &'static str {
        match self {
            AccessKind::Read => "read",
            AccessKind::Write(_) => "write",
            AccessKind::Atomic => "atomic operation",
        }
    }
}

struct Access {
    kind: AccessKind,
    fences: u64,
    span: Span,
}

/// The latest access by each gang and lane.
type Accesses = BTreeMap<(usize, usize), Access>;

/// The accesses to shared memory since the last barrier. Within a gang a fence orders them too.
#[derive(Default)]
pub(crate) struct Races {
    pub gang: usize,
    fences: u64,
    /// The reads, the writes and the atomic operations at each address.
    accesses: BTreeMap<u64, [Accesses; 3]>,
}

impl Races {
    pub fn fence(&mut self) {
        self.fences += 1;
    }

    pub fn note(&mut self, address: u64, lane: usize, kind: AccessKind, span: Span) -> Result<(), Fault> {
        let [reads, writes, atomics] = self.accesses.entry(address).or_default();
        let (own, rivals) = match kind {
            AccessKind::Read => (reads, [&*writes, &*atomics]),
            AccessKind::Atomic => (atomics, [&*reads, &*writes]),
            AccessKind::Write(_) => (writes, [&*reads, &*atomics]),
        };
        let other_writes = matches!(kind, AccessKind::Write(_)).then_some(&*own);
        let is_unordered = |&(&(gang, other_lane), access): &(&(usize, usize), &Access)| {
            access.kind != kind && (gang != self.gang || (other_lane != lane && access.fences == self.fences))
        };
        let earlier = rivals.into_iter().chain(other_writes).flatten().find(is_unordered);
        if let Some((&(gang, other_lane), access)) = earlier {
            let (this, that) = (kind.name(), access.kind.name());
            let message =
                format!("race on shared memory: no barrier separates this {this} from another invocation's {that}");
            let note = format!("the earlier {that}, by lane {other_lane} of subgroup {gang}");
            return Err(Fault::new(FaultKind::Race, message).with_note(access.span, note));
        }
        own.insert((self.gang, lane), Access { kind, fences: self.fences, span });
        Ok(())
    }
}
