//! The gangs of a shader's workgroup, and their barriers.

use abreast_ir::{Func, Mode};

use crate::datum::{Datum, first_lane};
use crate::gang::{Gang, Pause};
use crate::races::Races;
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
