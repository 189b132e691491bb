//! Chooses a width: each candidate is compiled as far as optimised lane form, and the cheapest wins.

use std::fmt;

use abreast_cost::{Estimate, estimate};
use abreast_ir::Module;
use abreast_ir::pass::Watcher;
use abreast_target::{Target, WIDTHS};

use crate::Prepared;

/// What a gang of one register loses to one of two, which has two chains of operations to overlap and half the branches. It is
/// fitted to 34 shaders at AVX2.
const ONE_CHAIN: f64 = 1.3;

/// The same where one register's gang already spills, and so has chains enough. A wider one takes twice as long to compile.
const MANY_CHAINS: f64 = 0.95;

pub struct Candidate {
    pub target: Target,
    /// Or why it cannot be compiled.
    pub cost: Result<Estimate, String>,
}

/// The candidates, narrowest first. Its text gives the reasons.
pub struct Choice {
    pub candidates: Vec<Candidate>,
    pub winner: usize,
}

/// Weighs gangs from half a register of 32-bit lanes to four registers. Gives the winner's module too.
pub fn choose(
    shader: &Prepared,
    target: &Target,
    name: &str,
    watcher: &mut dyn Watcher,
) -> Result<(Choice, Module), String> {
    let native = target.with_width(WIDTHS[WIDTHS.len() - 1]).register_bytes() / 4;
    let (mut candidates, mut best) = (Vec::new(), None);
    for width in WIDTHS.into_iter().filter(|width| (native / 2..=native * 4).contains(width)) {
        let (target, occupancy) = (target.with_width(width), shader.schedule(width).occupancy(width));
        let cost = shader.at_width(width, name, watcher).map(|module| {
            let mut cost = estimate(&module, &target, occupancy);
            if width <= native && width <= 8 {
                cost.per_invocation *=
                    if width == native && cost.registers > target.register_count() { MANY_CHAINS } else { ONE_CHAIN };
            }
            if best.as_ref().is_none_or(|&(_, least, _)| cost.per_invocation < least) {
                best = Some((candidates.len(), cost.per_invocation, module));
            }
            cost
        });
        candidates.push(Candidate { target, cost });
    }
    match best {
        Some((winner, _, module)) => Ok((Choice { candidates, winner }, module)),
        None => Err(candidates.into_iter().find_map(|candidate| candidate.cost.err()).unwrap_or_default()),
    }
}

impl Choice {
    pub fn target(&self) -> Target {
        self.candidates[self.winner].target
    }

    /// What a candidate does worse than the winner.
    fn reasons(&self, target: &Target, cost: &Estimate, best: &Estimate) -> Vec<String> {
        let mut reasons = Vec::new();
        if cost.occupancy < best.occupancy {
            reasons.push(format!("the workgroup fills only {:.0}% of the lanes", 100.0 * cost.occupancy));
        }
        if cost.scattered_accesses > best.scattered_accesses {
            reasons.push("gangs span rows of the workgroup, so more accesses go lane by lane".into());
        }
        if cost.waiting_loops > best.waiting_loops {
            reasons.push("a loop waits on its own results, which more lanes would hide".into());
        }
        if target.width < self.target().width {
            reasons.push("each instruction and branch serves fewer lanes".into());
            return reasons;
        }
        if cost.registers > target.register_count() {
            reasons.push(format!("it needs {} of {} registers, and spills", cost.registers, target.register_count()));
        }
        if cost.divergent_loops > 0 {
            reasons.push("more lanes wait for the slowest in a divergent loop".into());
        }
        if reasons.is_empty() {
            reasons.push("the code is larger, and gains too little".into());
        }
        reasons
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let best = self.candidates[self.winner].cost.clone().unwrap_or_default();
        writeln!(out, "width   cost  registers  scattered  verdict")?;
        for (position, Candidate { target, cost }) in self.candidates.iter().enumerate() {
            let cost = match cost {
                Ok(cost) => cost,
                Err(error) => {
                    writeln!(out, "{:5} {:28}  rejected: {error}", target.width, "")?;
                    continue;
                }
            };
            let verdict = match position == self.winner {
                true => "chosen: the least cost for each invocation".to_owned(),
                false => format!("lost: {}", self.reasons(target, cost, &best).join("; ")),
            };
            let Estimate { per_invocation, registers, scattered_accesses, .. } = cost;
            writeln!(out, "{:5} {per_invocation:6.2} {registers:10} {scattered_accesses:10}  {verdict}", target.width)?;
        }
        Ok(())
    }
}
