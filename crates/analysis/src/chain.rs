//! How long the operations of a region wait on one another.

use abreast_ir::{BranchHint, Function, Inst, InstKind, Op, Region, Value};
use abreast_target::Target;
use rustc_hash::FxHashMap;

use crate::{Shape, Shapes};

/// Vector operations that a core starts in a cycle, and the cycles of a float operation.
pub const THROUGHPUT: u32 = 3;
const FLOAT_LATENCY: u32 = 4;

/// The cycle at which each varying value of the usual path is ready.
pub struct Chain<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    target: &'a Target,
    ready_at: FxHashMap<Value, u32>,
    work: u32,
    pub diverges: bool,
}

impl<'a> Chain<'a> {
    pub fn of(function: &'a Function, shapes: &'a Shapes, target: &'a Target, body: Region) -> Chain<'a> {
        let mut chain = Chain { function, shapes, target, ready_at: FxHashMap::default(), work: 0, diverges: false };
        chain.follow(body);
        chain
    }

    /// Whether it takes at least so many cycles, and leaves the core idle for half of them.
    pub fn waits(&self, least: u32) -> bool {
        let latency = self.ready_at.values().copied().max().unwrap_or(0);
        latency >= least && latency * THROUGHPUT >= 2 * self.work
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
                let (cost, cycles) = timing(function, self.shapes, inst, self.target);
                (self.work, end) = (self.work + cost, end + cycles);
            }
            let varying = data.results.iter().filter(|&&result| !self.shapes.is_uniform(result));
            self.ready_at.extend(varying.map(|&result| (result, end)));
        }
        left_at
    }
}

/// The operations that an instruction starts for each register of its result, and the cycles until that is ready.
pub fn timing(function: &Function, shapes: &Shapes, inst: Inst, target: &Target) -> (u32, u32) {
    let data = &function[inst];
    match data.kind {
        InstKind::Load(_) if shapes.get(data.args[0]) == Shape::Varying => (3 * target.width, 20),
        InstKind::Op(Op::FDiv | Op::Sqrt, _) => (12, 12),
        // Most products are fused with the sum after them.
        InstKind::Op(Op::FMul, _) => (0, FLOAT_LATENCY / 2),
        InstKind::Op(Op::Mul, _) => (2, 5),
        InstKind::Op(..) if data.results.iter().any(|&it| function.ty(it).scalar.is_float()) => (1, FLOAT_LATENCY),
        _ => (1, 1),
    }
}
