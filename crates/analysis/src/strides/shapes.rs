//! How each value differs between the active lanes, and where lanes part and meet again.

use abreast_ir::ops::ShapeRule;
use abreast_ir::{Deref, Flags, Function, Inst, InstKind, Layout, Op, Region, Scalar, Step, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Uniform,
    /// `base + stride * lane`, modulo the type's size; for a pointer, in bytes. `exact` says in which readings, signed
    /// or unsigned, it holds without the modulo.
    Linear {
        stride: i64,
        exact: Flags,
    },
    Varying,
}

const SIGNED: Flags = Flags::NO_SIGNED_WRAP;
const UNSIGNED: Flags = Flags::NO_UNSIGNED_WRAP;

impl Shape {
    fn linear(stride: i64, exact: Flags) -> Shape {
        if stride == 0 { Shape::Uniform } else { Shape::Linear { stride, exact } }
    }

    /// 0 for a uniform value.
    pub fn stride(self) -> Option<i64> {
        self.parts().map(|(stride, _)| stride)
    }

    fn parts(self) -> Option<(i64, Flags)> {
        match self {
            Shape::Uniform => Some((0, SIGNED | UNSIGNED)),
            Shape::Linear { stride, exact } => Some((stride, exact)),
            Shape::Varying => None,
        }
    }

    /// The stride of a value of this shape and type once it is extended to 64 bits.
    pub fn extended_stride(self, scalar: Scalar, signed: bool) -> Option<i64> {
        let (stride, exact) = self.parts()?;
        (scalar.bits() == 64 || exact.has(if signed { SIGNED } else { UNSIGNED })).then_some(stride)
    }

    fn join(self, other: Shape) -> Shape {
        match (self.parts(), other.parts()) {
            (Some((a, a_exact)), Some((b, b_exact))) if a == b => Shape::linear(a, a_exact.common(b_exact)),
            _ => Shape::Varying,
        }
    }
}

/// A value that is uniform inside a loop leaves it only through the loop's results, which are varying if its lanes
/// leave at different times.
pub struct Shapes {
    /// `None` until a value is reached.
    shapes: SecondaryMap<Value, Option<Shape>>,
    divergent: EntitySet<Inst>,
    loses_lanes: EntitySet<Inst>,
    returns_diverge: bool,
}

impl Shapes {
    /// For a function in lane form. In gang form everything is uniform: see [`Shapes::uniform`].
    pub fn of(function: &Function, varying_results: impl Fn(Inst, usize) -> bool, layout: Layout) -> Shapes {
        let shapes = Shapes::uniform();
        let Some(body) = function.body else { return shapes };
        let mut solver = Solver { function, layout, varying_results, shapes, open: Vec::new(), changed: true };
        for (&value, param) in function[body].params.iter().zip(&function.signature.params) {
            solver.raise(value, if param.varying { Shape::Varying } else { Shape::Uniform });
        }
        while std::mem::take(&mut solver.changed) {
            solver.region(body);
        }
        solver.shapes
    }

    /// For a function of `module`, whose signatures say which calls give varying results.
    pub fn in_module(function: &Function, module: &abreast_ir::Module) -> Shapes {
        let varying_results = |call: Inst, index: usize| match &function[call].kind {
            InstKind::Call(callee) => module.functions[*callee].signature.results[index].varying,
            InstKind::CallIndirect(signature) => signature.results[index].varying,
            _ => true,
        };
        Shapes::of(function, varying_results, module.layout())
    }

    pub fn uniform() -> Shapes {
        Shapes {
            shapes: SecondaryMap::new(),
            divergent: EntitySet::new(),
            loses_lanes: EntitySet::new(),
            returns_diverge: false,
        }
    }

    pub fn get(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::Uniform)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.get(value) == Shape::Uniform
    }

    /// Whether lanes may wait at the end of this construct while others still run inside it.
    pub fn is_divergent(&self, construct: Inst) -> bool {
        self.divergent.contains(construct)
    }

    /// Whether some lanes may exit past this construct while others go on after it.
    pub fn loses_lanes(&self, construct: Inst) -> bool {
        self.loses_lanes.contains(construct)
    }

    /// Whether lanes may return at different times.
    pub fn returns_diverge(&self) -> bool {
        self.returns_diverge
    }

    /// Whether the mask is all on at the start of a construct's regions, given whether it is just before.
    pub fn all_on_inside(&self, function: &Function, construct: Inst, all_on: bool) -> bool {
        match function[construct].kind {
            InstKind::Unmasked => true,
            InstKind::Foreach(_) => false,
            InstKind::Block => all_on,
            InstKind::Loop(_) => all_on && !self.is_divergent(construct) && !self.loses_lanes(construct),
            _ => all_on && !self.is_divergent(construct),
        }
    }
}

/// Starts from "uniform" and raises shapes until nothing changes.
struct Solver<'a, F> {
    function: &'a Function,
    layout: Layout,
    varying_results: F,
    shapes: Shapes,
    /// The constructs around the current instruction.
    open: Vec<Inst>,
    changed: bool,
}

impl<F: Fn(Inst, usize) -> bool> Solver<'_, F> {
    fn raise(&mut self, value: Value, shape: Shape) {
        let old = self.shapes.shapes[value];
        self.shapes.shapes[value] = Some(old.map_or(shape, |old| old.join(shape)));
        self.changed |= old.is_some() && old != self.shapes.shapes[value];
    }

    fn pass(&mut self, from: &[Value], to: &[Value], divergent: bool) {
        for (&from, &to) in from.iter().zip(to) {
            if divergent {
                self.raise(to, Shape::Varying);
            } else if *self.function.def(from) != abreast_ir::ValueDef::Unspecified {
                self.raise(to, self.shapes.get(from));
            } else if self.shapes.shapes[to].is_none()
                && matches!(self.function.def(to), abreast_ir::ValueDef::Param(_))
            {
                // Users of a parameter come before its next value, so they must see a shape that can only rise.
                self.raise(to, Shape::Uniform);
            }
        }
    }

    fn mark_divergent(&mut self, construct: Inst) {
        self.changed |= self.shapes.divergent.insert(construct);
    }

    fn region(&mut self, region: Region) {
        let function = self.function;
        for &inst in &function[region].insts {
            let data = &function[inst];
            match &data.kind {
                InstKind::Yield => self.yield_from(region, inst),
                InstKind::Exit(target) => {
                    if self.exit_is_partial(Some(*target)) {
                        self.mark_divergent(*target);
                    }
                    self.pass(&data.args, &function[*target].results, self.shapes.is_divergent(*target));
                }
                InstKind::Return => self.shapes.returns_diverge |= self.exit_is_partial(None),
                _ if !data.regions.is_empty() => self.construct(inst),
                _ => {
                    for (index, &result) in data.results.iter().enumerate() {
                        let shape = self.result_shape(inst, index).unwrap_or(Shape::Varying);
                        self.raise(result, shape);
                    }
                }
            }
        }
    }

    fn construct(&mut self, inst: Inst) {
        let function = self.function;
        let data = &function[inst];
        let params = &function[data.regions[0]].params;
        match data.kind {
            InstKind::If(_) if !self.shapes.is_uniform(data.args[0]) => _ = self.shapes.divergent.insert(inst),
            InstKind::Loop(_) => self.pass(&data.args, params, false),
            InstKind::Foreach(_) => {
                let from_zero_up = range(function, data.args[0]).is_natural();
                self.raise(params[0], Shape::linear(1, if from_zero_up { SIGNED | UNSIGNED } else { SIGNED }));
            }
            _ => {}
        }
        self.open.push(inst);
        for &region in &data.regions {
            self.region(region);
        }
        self.open.pop();
        for &result in &data.results {
            self.shapes.shapes[result].get_or_insert(Shape::Uniform);
        }
    }

    fn yield_from(&mut self, region: Region, inst: Inst) {
        let function = self.function;
        let Some(&construct) = self.open.last() else { return };
        let (args, data) = (&function[inst].args, &function[construct]);
        match data.kind {
            InstKind::Loop(_) => {
                let params = &function[region].params;
                self.pass(args, params, false);
                // In a delay line each parameter takes the next one's value, which would cost a walk for each.
                (0..args.len()).rev().for_each(|at| self.pass(&args[at..=at], &params[at..=at], false));
            }
            InstKind::Unmasked => self.pass(args, &data.results, false),
            _ => self.pass(args, &data.results, self.shapes.is_divergent(construct)),
        }
    }

    /// Whether other lanes may still be inside the target (`None` for the function) when some take this exit.
    fn exit_is_partial(&mut self, target: Option<Inst>) -> bool {
        let mut partial = false;
        for depth in (0..self.open.len()).rev() {
            let construct = self.open[depth];
            if Some(construct) == target {
                break;
            }
            partial |= self.shapes.is_divergent(construct);
            if partial {
                self.shapes.loses_lanes.insert(construct);
                if self.function[construct].kind == InstKind::Unmasked {
                    // The lanes that were off before must not carry any other exit further.
                    self.mark_divergent(construct);
                }
            }
        }
        partial
    }

    /// `None` for varying.
    fn result_shape(&self, inst: Inst, index: usize) -> Option<Shape> {
        let data = &self.function[inst];
        let uniform = match &data.kind {
            InstKind::Op(op, flags) => return self.op_shape(*op, *flags, &data.args, data.results[0]),
            InstKind::Deref(deref) => return self.deref_shape(deref, &data.args),
            InstKind::Load(_) => {
                self.shapes.is_uniform(data.args[0]) && !self.function.as_deref(data.args[0])?.0.ty.is_per_lane()
            }
            InstKind::Atomic { per_lane, .. } => !per_lane,
            InstKind::FunctionAddress(_) => true,
            _ => !(self.varying_results)(inst, index),
        };
        uniform.then_some(Shape::Uniform)
    }

    fn deref_shape(&self, deref: &Deref, args: &[Value]) -> Option<Shape> {
        let Some(&parent) = args.first() else { return Some(Shape::Uniform) };
        let unit = match deref.step {
            Step::Element => self.function.as_deref(parent)?.0.ty.stride(self.layout),
            Step::Offset => deref.ty.size(self.layout),
            _ => return Some(self.shapes.get(parent)),
        };
        let index = self.shapes.get(args[1]).extended_stride(self.function.ty(args[1]).scalar, true)?;
        let stride = self.shapes.get(parent).stride()?.checked_add(index.checked_mul(unit as i64)?)?;
        Some(Shape::linear(stride, Flags::NONE))
    }

    fn op_shape(&self, op: Op, flags: Flags, args: &[Value], result: Value) -> Option<Shape> {
        let (rule, scalar) = (op.row().shape, self.function.ty(result).scalar);
        let part = |index: usize| self.shapes.get(args[index]).parts();
        let constant = |index: usize| self.function.as_int(args[index]);
        let uniform = |&arg: &Value| self.shapes.is_uniform(arg);
        let (stride, exact) = match (op, rule) {
            (Op::LaneIndex, _) => (1, SIGNED | UNSIGNED),
            (_, ShapeRule::Varying) => return None,
            (_, ShapeRule::Uniform) => return Some(Shape::Uniform),
            (_, ShapeRule::Rearrangement) => return args.iter().any(uniform).then_some(Shape::Uniform),
            _ if args.iter().all(uniform) => return Some(Shape::Uniform),
            (_, ShapeRule::Sum | ShapeRule::Difference) => {
                let ((a, a_exact), (b, b_exact)) = (part(0)?, part(1)?);
                let stride = if rule == ShapeRule::Sum { a.checked_add(b)? } else { a.checked_sub(b)? };
                (stride, flags.common(a_exact).common(b_exact))
            }
            (_, ShapeRule::Product) => {
                let ((stride, exact), factor) = part(0).zip(constant(1)).or(part(1).zip(constant(0)))?;
                (stride.checked_mul(factor)?, flags.common(exact).common(if factor < 0 { SIGNED } else { flags }))
            }
            (_, ShapeRule::ShiftLeft) => {
                let ((stride, exact), by) = (part(0)?, constant(1).filter(|by| (0..32).contains(by))?);
                (stride.checked_mul(1 << by)?, flags.common(exact))
            }
            (Op::PtrToInt, _) if scalar.bits() > self.layout.pointer_bytes * 8 => return None,
            (_, ShapeRule::Truncation) => (part(0)?.0, Flags::NONE),
            (Op::SExt | Op::ZExt | Op::IntToPtr, _) => {
                let from = self.function.ty(args[0]).scalar;
                let stride = self.shapes.get(args[0]).extended_stride(from, op == Op::SExt)?;
                (stride, if op == Op::ZExt { SIGNED | UNSIGNED } else { SIGNED })
            }
            (Op::Select, _) if uniform(&args[0]) => {
                return Some(self.shapes.get(args[1]).join(self.shapes.get(args[2])));
            }
            _ => return None,
        };
        (scalar.signed(stride as u64) == stride).then_some(Shape::linear(stride, exact))
    }
}
