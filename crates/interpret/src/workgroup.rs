//! The gangs of a shader's workgroup: barriers, and races on shared memory.

use std::collections::BTreeMap;

use abreast_base::Span;
use abreast_ir::{Func, Mode};

use crate::control::{Gang, Pause};
use crate::datum::{Datum, first_lane};
use crate::{Fault, FaultKind, Machine};

/// How one gang of a workgroup starts.
#[derive(Clone, Debug)]
pub struct Start {
    /// As for [`Machine::call`].
    pub args: Vec<Vec<u64>>,
    /// The lanes that are invocations, lane 0 lowest. All of them must come to each barrier.
    pub mask: u64,
}

impl<'a> Machine<'a> {
    /// Runs `func` once for each gang, each as far as the next barrier in its turn. Shared variables with no
    /// initialiser start uninitialised.
    pub fn run_workgroup(&mut self, func: Func, starts: &[Start]) -> Result<(), Fault> {
        for (global, data) in &self.module.globals {
            if data.mode == Mode::Shared && data.initialiser.is_none() {
                self.memory.forget(self.globals[global]);
            }
        }
        let mut gangs = Vec::new();
        for start in starts {
            gangs.push(self.start(func, start.args.iter().map(|bits| Datum::from_bits(bits)).collect(), start.mask)?);
        }
        loop {
            self.races = self.options.check.then(Races::default);
            let mut first_waiting = None;
            for (index, gang) in gangs.iter_mut().enumerate() {
                self.races.iter_mut().for_each(|races| races.gang = index);
                let pause = self.resume(gang).map_err(|fault| fault.with_values("subgroup", index.to_string()))?;
                first_waiting = first_waiting.or(matches!(pause, Pause::Barrier).then_some(index));
            }
            self.races = None;
            let Some(first) = first_waiting else { return Ok(()) };
            self.check_barrier(&gangs, first, starts)?;
        }
    }

    fn check_barrier(&self, gangs: &[Gang], first: usize, starts: &[Start]) -> Result<(), Fault> {
        for (index, (gang, start)) in gangs.iter().zip(starts).enumerate() {
            let present = if gang.position().eq(gangs[first].position()) { gang.mask() } else { 0 };
            let absent = start.mask & !present;
            if absent != 0 {
                let lane = first_lane(absent);
                let message = format!(
                    "only part of the workgroup reaches this barrier: lane {lane} of subgroup {index} does not"
                );
                let fault = self.locate(Fault::new(FaultKind::PartialBarrier, message), &gangs[first]);
                return Err(fault.with_values("subgroup", first.to_string()));
            }
        }
        Ok(())
    }
}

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
    gang: usize,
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
