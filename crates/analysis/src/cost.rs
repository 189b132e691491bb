//! What the `foreach` bodies of a program cost at one width, estimated from lane form and its shapes. The unit is one vector instruction.

use abreast_ir::{Function, Inst, InstKind, Module, Op, Region, Scalar, Value};
use abreast_target::Target;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::{Shape, Shapes};

/// The rounds that a loop is taken to run.
const ROUNDS: f64 = 16.0;
const SCALAR: f64 = 0.5;
/// The scalar test that stands for a clamp or a comparison of an index.
const GUARD: f64 = 2.0;
const DIVISION: f64 = 8.0;
const MATH_ROUTINE: f64 = 24.0;
/// For each lane of a gather; a scatter or an atomic costs twice as much.
const LANE_ACCESS: f64 = 2.0;
/// How many instructions could start while one float operation finishes, and one of another kind.
const FLOAT_LATENCY: f64 = 10.0;
const LATENCY: f64 = 3.0;
/// The rounds that a divergent loop gains each time that the gang doubles, as it waits for its slowest lane.
const DIVERGENCE: f64 = 0.08;
/// What an operation costs more when its operands come from the stack.
const SPILL: f64 = 1.0;
/// The price of larger code and a longer compilation, each time that the gang doubles beyond one register.
const SIZE: f64 = 0.12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub per_invocation: f64,
    /// The most vector registers in use at once.
    pub registers: u32,
    /// Loads and stores that go lane by lane.
    pub scattered_accesses: u32,
    pub divergent_loops: u32,
    /// Loops that wait on their own results, with instructions to spare.
    pub waiting_loops: u32,
    /// The fraction of the lanes that hold an invocation.
    pub occupancy: f64,
}

pub fn estimate(module: &Module, target: &Target, occupancy: f64) -> Cost {
    let mut cost = Cost { occupancy, ..Cost::default() };
    let mut per_gang = 0.0;
    for function in module.functions.values() {
        let phases: Vec<Inst> =
            function.all_insts().into_iter().filter(|&it| matches!(function[it].kind, InstKind::Foreach(_))).collect();
        let shapes = if phases.is_empty() { continue } else { Shapes::in_module(function, module) };
        let steady = steady_values(function, &shapes);
        let mut estimator = Estimator { function, module, shapes, steady, target, cost: &mut cost };
        per_gang += phases.into_iter().map(|phase| estimator.phase(function[phase].regions[0])).sum::<f64>();
    }
    let doublings = (target.width * 4 / target.register_bytes()).max(1).ilog2();
    Cost {
        per_invocation: per_gang / f64::from(target.width) / occupancy * (1.0 + SIZE * f64::from(doublings)),
        ..cost
    }
}

/// The varying values that are linear or constant in most gangs, for which the optimiser will make a copy of the code.
fn steady_values(function: &Function, shapes: &Shapes) -> EntitySet<Value> {
    use Op::{Add, SExt, SLe, SLt, SMax, SMin, Sub, ULe, ULt, UMax, UMin, ZExt};
    let mut steady = EntitySet::new();
    for data in function.all_insts().into_iter().map(|inst| &function[inst]) {
        let keeps_order = match data.kind {
            InstKind::Op(ZExt | SExt, _) => function.ty(data.args[0]).scalar != Scalar::Bool,
            InstKind::Deref(_) | InstKind::Op(Add | Sub | SMin | SMax | UMin | UMax | SLt | SLe | ULt | ULe, _) => true,
            _ => false,
        };
        let is_varying = |value: Value| shapes.get(value) == Shape::Varying;
        if keeps_order && data.args.iter().all(|&arg| !is_varying(arg) || steady.contains(arg)) {
            steady.extend(data.results.iter().copied().filter(|&result| is_varying(result)));
        }
    }
    steady
}

struct Estimator<'a> {
    function: &'a Function,
    module: &'a Module,
    shapes: Shapes,
    steady: EntitySet<Value>,
    target: &'a Target,
    cost: &'a mut Cost,
}

impl Estimator<'_> {
    fn phase(&mut self, body: Region) -> f64 {
        let needed = self.pressure(body);
        self.cost.registers = self.cost.registers.max(needed);
        let spilled = f64::from(needed.saturating_sub(self.target.register_count())) / f64::from(needed.max(1));
        (self.region(body) + 2.0 * SCALAR) * (1.0 + SPILL * spilled)
    }

    /// How many vector registers hold a value.
    fn registers(&self, value: Value) -> u32 {
        match (self.shapes.get(value), self.function.ty(value).scalar) {
            (Shape::Uniform | Shape::Linear { .. }, _) | (_, Scalar::Ptr) => 0,
            _ if self.steady.contains(value) => 0,
            (_, Scalar::Bool) if self.target.has_mask_registers() => 0,
            (_, scalar) => self.parts(scalar),
        }
    }

    fn parts(&self, scalar: Scalar) -> u32 {
        let bits = if scalar == Scalar::Bool { 32 } else { scalar.bits() };
        (self.target.width * bits / 8).div_ceil(self.target.register_bytes())
    }

    fn region(&mut self, region: Region) -> f64 {
        self.function[region].insts.iter().map(|&inst| self.inst(inst)).sum()
    }

    fn inst(&mut self, inst: Inst) -> f64 {
        let data = &self.function[inst];
        let values = || data.args.iter().chain(&data.results).copied();
        let varying =
            values().filter(|&value| self.shapes.get(value) == Shape::Varying && !self.steady.contains(value));
        let parts = varying.map(|value| f64::from(self.parts(self.function.ty(value).scalar))).fold(SCALAR, f64::max);
        match data.kind {
            InstKind::Op(Op::FDiv | Op::Sqrt | Op::SDiv | Op::UDiv | Op::SRem | Op::URem, _) => DIVISION * parts,
            InstKind::Op(Op::Shuffle, _) => parts * parts,
            InstKind::Op(..) if data.results.iter().any(|&result| self.steady.contains(result)) => GUARD,
            InstKind::Op(..) => parts,
            InstKind::Call(_) => MATH_ROUTINE * parts,
            InstKind::Load(_) => self.access(data.args[0], data.results[0], LANE_ACCESS),
            InstKind::Store(_) | InstKind::Atomic { .. } => self.access(data.args[0], data.args[1], 2.0 * LANE_ACCESS),
            InstKind::Loop(_) => self.repetition(inst),
            InstKind::If(_) => parts + SCALAR + data.regions.iter().map(|&arm| self.region(arm)).sum::<f64>(),
            InstKind::Block | InstKind::Unmasked => self.region(data.regions[0]),
            _ => 0.0,
        }
    }

    fn access(&mut self, address: Value, value: Value, per_lane: f64) -> f64 {
        let scalar = self.function.ty(value).scalar;
        let parts = f64::from(self.parts(scalar));
        match self.shapes.get(address) {
            Shape::Uniform => parts,
            Shape::Linear { stride, .. } if stride.unsigned_abs() == self.module.layout().bytes(scalar) => parts,
            _ if self.steady.contains(address) => 2.0 * parts,
            _ => {
                self.cost.scattered_accesses += 1;
                per_lane * f64::from(self.target.width)
            }
        }
    }

    fn repetition(&mut self, inst: Inst) -> f64 {
        let body = self.function[inst].regions[0];
        let (work, wait) = (self.region(body), self.wait(body));
        let is_divergent = self.shapes.is_divergent(inst);
        self.cost.divergent_loops += u32::from(is_divergent);
        self.cost.waiting_loops += u32::from(wait > work);
        let rounds =
            ROUNDS * (1.0 + if is_divergent { DIVERGENCE * f64::from(self.target.width.ilog2()) } else { 0.0 });
        rounds * work.max(wait)
    }

    /// The longest chain of operations from one round of a loop to the next.
    fn wait(&self, body: Region) -> f64 {
        let params = self.function[body].params.iter().filter(|&&param| self.shapes.get(param) == Shape::Varying);
        let mut ready: FxHashMap<Value, f64> = params.map(|&param| (param, 0.0)).collect();
        let mut longest: f64 = 0.0;
        self.function.walk(body, &mut |inst| {
            let data = &self.function[inst];
            let Some(start) = data.args.iter().filter_map(|arg| ready.get(arg).copied()).reduce(f64::max) else {
                return;
            };
            let is_float = data.args.iter().any(|&arg| self.function.ty(arg).scalar.is_float());
            let end = match data.kind {
                InstKind::Call(_) => start + MATH_ROUTINE * FLOAT_LATENCY / 2.0,
                InstKind::Op(..) if is_float => start + FLOAT_LATENCY,
                _ => start + LATENCY,
            };
            ready.extend(data.results.iter().map(|&result| (result, end)));
            longest = longest.max(start);
        });
        longest
    }

    /// The most vector registers that values need at once. A value from before a loop lives through all of it.
    fn pressure(&self, body: Region) -> u32 {
        let mut lives = Lives::default();
        lives.visit(self.function, body);
        let mut changes = vec![0i64; lives.now + 2];
        for (&value, &(start, end)) in &lives.ranges {
            changes[start] += i64::from(self.registers(value));
            changes[end] -= i64::from(self.registers(value));
        }
        let totals = changes.into_iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        totals.max().unwrap_or(0) as u32
    }
}

/// From where to where each value is needed, counted in instructions.
#[derive(Default)]
struct Lives {
    now: usize,
    ranges: FxHashMap<Value, (usize, usize)>,
    /// The start of each open loop, with the values from before it that it uses.
    loops: Vec<(usize, Vec<Value>)>,
}

impl Lives {
    fn visit(&mut self, function: &Function, region: Region) {
        self.define(&function[region].params);
        for &inst in &function[region].insts {
            let data = &function[inst];
            self.now += 1;
            data.args.iter().for_each(|&arg| self.need(arg));
            let is_loop = matches!(data.kind, InstKind::Loop(_));
            self.loops.extend(is_loop.then(|| (self.now, Vec::new())));
            data.regions.iter().for_each(|&inner| self.visit(function, inner));
            for value in self.loops.pop_if(|_| is_loop).map(|(_, used)| used).unwrap_or_default() {
                self.need(value);
            }
            self.define(&data.results);
        }
    }

    fn define(&mut self, values: &[Value]) {
        self.ranges.extend(values.iter().map(|&value| (value, (self.now, self.now))));
    }

    fn need(&mut self, value: Value) {
        let Some((start, end)) = self.ranges.get_mut(&value) else { return };
        *end = self.now;
        if let Some((_, used)) = self.loops.last_mut().filter(|(loop_start, _)| *start < *loop_start) {
            used.push(value);
        }
    }
}
