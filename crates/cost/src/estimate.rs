//! What the `foreach` bodies of a program cost at one width, for the choice of a width.

use abreast_analysis::{Guarded, Shape, Shapes, aligned, callees_first};
use abreast_ir::{Func, Function, Inlining, Inst, InstKind, Module, Region, Scalar, Value};
use abreast_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Model, SCALAR};

/// The iterations that a loop is taken to run.
const ITERATIONS: f64 = 16.0;
/// The scalar test that stands for a clamp or a comparison of an index.
const GUARD: f64 = 2.0;
/// The lanes between the edges of rows, where such a test fails.
const ROW: f64 = 256.0;
/// The float operations in a math routine, of which half wait on one another.
const MATH_ROUTINE: f64 = 24.0;
/// The iterations that a divergent loop gains each time that the gang doubles, as it waits for its slowest lane.
const DIVERGENCE: f64 = 0.08;
/// What an operation costs more when its operands come from the stack.
const SPILL: f64 = 1.0;
/// The price of larger code and a longer compilation, each time that the gang doubles beyond one register.
const SIZE: f64 = 0.12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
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

pub fn estimate(module: &Module, target: &Target, occupancy: f64) -> Estimate {
    let mut cost = Estimate { occupancy, ..Estimate::default() };
    let (model, mut per_gang) = (Model::new(*target), 0.0);
    let mut callees = FxHashMap::default();
    for (func, function) in callees_first(module).into_iter().map(|func| (func, &module.functions[func])) {
        let phases: Vec<Inst> =
            function.all_insts().into_iter().filter(|&it| matches!(function[it].kind, InstKind::Foreach(_))).collect();
        let eager_body = function.body.filter(|_| function.inlining == Inlining::Eager);
        let shapes =
            if phases.is_empty() && eager_body.is_none() { continue } else { Shapes::in_module(function, module) };
        let steady = steady_values(function, &shapes, target.width);
        let mut estimator =
            Estimator { function, model: &model, shapes, steady, target, callees: &callees, cost: &mut cost };
        per_gang += phases.into_iter().map(|phase| estimator.phase(function[phase].regions[0])).sum::<f64>();
        if let Some(body) = eager_body {
            let callee = Callee {
                work: estimator.region(body),
                wait: estimator.wait(body),
                registers: estimator.pressure(body),
            };
            callees.insert(func, callee);
        }
    }
    let doublings = (target.width * 4 / target.register_bytes()).max(1).ilog2();
    Estimate {
        per_invocation: per_gang / f64::from(target.width) / occupancy * (1.0 + SIZE * f64::from(doublings)),
        ..cost
    }
}

/// The varying values that are linear or constant in most gangs, for which the optimiser will make a copy of the code.
fn steady_values(function: &Function, shapes: &Shapes, lanes: u32) -> FxHashSet<Value> {
    let mut guarded = Guarded::new(shapes, Default::default(), lanes, true);
    for (inst, split) in aligned::splits(function, shapes, lanes) {
        split.stride.into_iter().for_each(|stride| guarded.assume(function.result(inst), stride));
    }
    let results = function.all_insts().into_iter().flat_map(|inst| function[inst].results.clone());
    let is_steady = |&value: &Value| match function.ty(value).scalar {
        Scalar::Bool => guarded.can_decide(function, value, true) || guarded.can_decide(function, value, false),
        _ => guarded.stride(function, value).is_some(),
    };
    results.filter(|&value| shapes.get(value) == Shape::Varying).filter(is_steady).collect()
}

/// What one call of a shader's function costs.
#[derive(Clone, Copy)]
struct Callee {
    work: f64,
    wait: f64,
    registers: u32,
}

struct Estimator<'a> {
    function: &'a Function,
    model: &'a Model,
    shapes: Shapes,
    steady: FxHashSet<Value>,
    target: &'a Target,
    callees: &'a FxHashMap<Func, Callee>,
    cost: &'a mut Estimate,
}

impl Estimator<'_> {
    fn phase(&mut self, body: Region) -> f64 {
        let needed = self.pressure(body);
        self.cost.registers = self.cost.registers.max(needed);
        let spilled = f64::from(needed.saturating_sub(self.target.register_count())) / f64::from(needed.max(1));
        (self.region(body) + 2.0 * f64::from(SCALAR)) * (1.0 + SPILL * spilled)
    }

    /// How many vector registers hold a value.
    fn registers(&self, value: Value) -> u32 {
        match (self.shapes.get(value), self.function.ty(value).scalar) {
            (Shape::Uniform | Shape::Linear { .. }, _) | (_, Scalar::Ptr) => 0,
            _ if self.steady.contains(&value) => 0,
            (_, Scalar::Bool) if self.target.has_mask_registers() => 0,
            (_, scalar) => self.model.registers(scalar),
        }
    }

    fn region(&mut self, region: Region) -> f64 {
        self.function[region].insts.iter().map(|&inst| self.inst(inst)).sum()
    }

    fn inst(&mut self, inst: Inst) -> f64 {
        let (data, model) = (&self.function[inst], self.model);
        let work = || f64::from(model.of(self.function, &self.shapes, inst, model.whole_gang()).work);
        let varying = data.args.iter().chain(&data.results).filter(|&&it| self.registers(it) > 0 || self.is_mask(it));
        let registers = f64::from(varying.map(|&it| model.registers(self.function.ty(it).scalar)).max().unwrap_or(0));
        match data.kind {
            InstKind::Op(..) if data.results.iter().any(|result| self.steady.contains(result)) => GUARD,
            InstKind::Call(func) if let Some(callee) = self.callees.get(&func) => work() + callee.work,
            InstKind::Call(_) => MATH_ROUTINE * registers.max(SCALAR.into()),
            InstKind::Load(_) | InstKind::Store(_) | InstKind::Atomic { .. } if self.steady.contains(&data.args[0]) => {
                2.0 * registers.max(1.0) + work() * f64::from(self.target.width) / ROW
            }
            InstKind::Load(_) | InstKind::Store(_) | InstKind::Atomic { .. } => {
                self.cost.scattered_accesses += u32::from(self.shapes.get(data.args[0]) == Shape::Varying);
                work()
            }
            InstKind::Loop(_) => self.repetition(inst),
            InstKind::If(_) => registers + work() + data.regions.iter().map(|&arm| self.region(arm)).sum::<f64>(),
            InstKind::Block | InstKind::Unmasked => self.region(data.regions[0]),
            _ => work(),
        }
    }

    fn is_mask(&self, value: Value) -> bool {
        self.function.ty(value).scalar == Scalar::Bool
            && self.shapes.get(value) == Shape::Varying
            && !self.steady.contains(&value)
    }

    fn repetition(&mut self, inst: Inst) -> f64 {
        let body = self.function[inst].regions[0];
        let (work, wait) = (self.region(body), self.wait(body));
        let is_divergent = self.shapes.is_divergent(inst);
        self.cost.divergent_loops += u32::from(is_divergent);
        self.cost.waiting_loops += u32::from(wait > work);
        let iterations =
            ITERATIONS * (1.0 + if is_divergent { DIVERGENCE * f64::from(self.target.width.ilog2()) } else { 0.0 });
        iterations * work.max(wait)
    }

    /// The longest chain of operations from one iteration of a loop to the next, as the work that could be done meanwhile.
    fn wait(&self, body: Region) -> f64 {
        let is_callee = self.function.body == Some(body);
        let params =
            self.function[body].params.iter().filter(|&&it| is_callee || self.shapes.get(it) == Shape::Varying);
        // A shader's function takes its arguments in variables.
        let mut stored = FxHashMap::default();
        let mut ready: FxHashMap<Value, f64> = params.map(|&param| (param, 0.0)).collect();
        let mut longest: f64 = 0.0;
        self.function.walk(body, &mut |inst| {
            let data = &self.function[inst];
            let callee = if let InstKind::Call(func) = data.kind { self.callees.get(&func) } else { None };
            let in_memory =
                |&arg: &Value| stored.get(&self.function.root(arg)).filter(|_| is_callee || callee.is_some());
            let time = |arg| in_memory(arg).or(ready.get(arg)).copied();
            let Some(start) = data.args.iter().filter_map(time).reduce(f64::max) else { return };
            stored.extend(data.kind.is_store().then(|| (self.function.root(data.args[0]), start)));
            let cycles = match data.kind {
                InstKind::Call(_) => MATH_ROUTINE / 2.0 * f64::from(self.model.timings.float.latency),
                _ => self.model.of(self.function, &self.shapes, inst, self.model.one_register()).latency.into(),
            };
            let end = start + callee.map_or(cycles * f64::from(self.model.timings.pipes), |callee| callee.wait);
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
        let mut most = totals.max().unwrap_or(0) as u32;
        self.function.walk(body, &mut |inst| {
            if let InstKind::Call(func) = self.function[inst].kind {
                most = most.max(self.callees.get(&func).map_or(0, |callee| callee.registers));
            }
        });
        most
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
