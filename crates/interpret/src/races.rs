//! Finds races on shared memory.

use std::collections::BTreeMap;

use abreast_base::Span;

use crate::{Fault, FaultKind};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deed {
    Read,
    /// Two writes of the same bits do no harm.
    Write(u64),
    Atomic,
}

impl Deed {
    fn name(self) -> &'static str {
        match self {
            Deed::Read => "read",
            Deed::Write(_) => "write",
            Deed::Atomic => "atomic operation",
        }
    }
}

struct Touch {
    deed: Deed,
    fences: u64,
    span: Span,
}

/// The latest touch by each gang and lane.
type Touches = BTreeMap<(usize, usize), Touch>;

/// The accesses to shared memory since the last barrier. Within a gang a fence orders them too.
#[derive(Default)]
pub(crate) struct Races {
    pub gang: usize,
    fences: u64,
    /// The reads, the writes and the atomic operations at each address.
    touches: BTreeMap<u64, [Touches; 3]>,
}

impl Races {
    pub fn fence(&mut self) {
        self.fences += 1;
    }

    pub fn note(&mut self, address: u64, lane: usize, deed: Deed, span: Span) -> Result<(), Fault> {
        let [reads, writes, atomics] = self.touches.entry(address).or_default();
        let (own, rivals) = match deed {
            Deed::Read => (reads, [&*writes, &*atomics]),
            Deed::Atomic => (atomics, [&*reads, &*writes]),
            Deed::Write(_) => (writes, [&*reads, &*atomics]),
        };
        let other_writes = matches!(deed, Deed::Write(_)).then_some(&*own);
        let is_unordered = |&(&(gang, other_lane), touch): &(&(usize, usize), &Touch)| {
            touch.deed != deed && (gang != self.gang || (other_lane != lane && touch.fences == self.fences))
        };
        let earlier = rivals.into_iter().chain(other_writes).flatten().find(is_unordered);
        if let Some((&(gang, other_lane), touch)) = earlier {
            let (this, that) = (deed.name(), touch.deed.name());
            let message =
                format!("race on shared memory: no barrier separates this {this} from another invocation's {that}");
            let note = format!("the earlier {that}, by lane {other_lane} of subgroup {gang}");
            return Err(Fault::new(FaultKind::Race, message).with_note(touch.span, note));
        }
        own.insert((self.gang, lane), Touch { deed, fences: self.fences, span });
        Ok(())
    }
}
