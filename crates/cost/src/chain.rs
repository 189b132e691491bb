//! How long the operations of a region wait on one another.

use abreast_analysis::Shapes;
use abreast_ir::{BranchHint, Function, InstKind, Region, Value};
use rustc_hash::FxHashMap;

use crate::Model;

/// The cycle at which each varying value of the usual path is ready.
pub struct Chain<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    model: &'a Model,
    ready_at: FxHashMap<Value, u32>,
    work: f32,
    pub diverges: bool,
}

impl<'a> Chain<'a> {
    pub fn of(function: &'a Function, shapes: &'a Shapes, model: &'a Model, body: Region) -> Chain<'a> {
        let mut chain = Chain { function, shapes, model, ready_at: FxHashMap::default(), work: 0.0, diverges: false };
        chain.follow(body);
        chain
    }

    /// Whether it takes at least so many cycles, and leaves the core idle for half of them.
    pub fn waits(&self, least: u32) -> bool {
        let latency = self.ready_at.values().copied().max().unwrap_or(0);
        latency >= least && (latency * self.model.timings.pipes) as f32 >= 2.0 * self.work
    }

    /// Gives the cycle of the last value that leaves the region.
    fn follow(&mut self, region: Region) -> u32 {
        let (function, mut left_at) = (self.function, 0);
        for &inst in &function[region].insts {
            let data = &function[inst];
            let start = data.args.iter().filter_map(|arg| self.ready_at.get(arg)).copied().max().unwrap_or(0);
            let usual = match data.kind {
                InstKind::If(BranchHint::Rare) => &data.regions[1..],
                InstKind::If(BranchHint::Likely) => &data.regions[..1],
                InstKind::If(_) => {
                    self.diverges |= !self.shapes.is_uniform(data.args[0]);
                    &data.regions[..]
                }
                _ => &data.regions[..],
            };
            let mut end = usual.iter().map(|&inner| self.follow(inner)).fold(start, u32::max);
            if data.kind.is_terminator() {
                left_at = left_at.max(start);
            } else if usual.is_empty() && data.results.iter().any(|&result| !self.shapes.is_uniform(result)) {
                let timing = self.model.of(function, self.shapes, inst, self.model.one_register());
                (self.work, end) = (self.work + timing.work, end + timing.latency);
            }
            let varying = data.results.iter().filter(|&&result| !self.shapes.is_uniform(result));
            self.ready_at.extend(varying.map(|&result| (result, end)));
        }
        left_at
    }
}
