//! The cost model: what an instruction of lane form will take on a target, and how large code is. Internal to abreast:
//! no stable interface.
//!
//! It asks the legaliser what an instruction becomes, and the target's table of timings what each part of that takes.

mod chain;
mod estimate;
mod sequence;
mod turn;

use std::cell::RefCell;

use abreast_analysis::{Shape, Shapes};
use abreast_ir::{Function, Inst, InstKind, Layout, Op, Region, Scalar, Type, Value};
use abreast_legalise::Sample;
use abreast_target::{Feature, Target, Timing, Timings};
pub use chain::Chain;
pub use estimate::{Estimate, estimate};
use rustc_hash::FxHashMap;
pub use turn::turn;

/// The work of a scalar instruction, which has pipes of its own.
const SCALAR: f32 = 0.5;

pub struct Model {
    pub target: Target,
    pub timings: &'static Timings,
    sequences: RefCell<FxHashMap<Sample, Timing>>,
}

/// The lanes that run an instruction.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub count: u32,
    pub are_all_on: bool,
}

impl Model {
    pub fn new(target: Target) -> Model {
        Model { target, timings: target.timings(), sequences: RefCell::default() }
    }

    pub fn whole_gang(&self) -> Lanes {
        Lanes { count: self.target.width, are_all_on: true }
    }

    /// As much of a gang as has its 32-bit values in one register.
    pub fn one_register(&self) -> Lanes {
        Lanes { count: self.target.width.min(self.target.register_bytes() / 4), are_all_on: true }
    }

    /// How many registers hold a value of a gang. A `bool` is taken to have 32 bits.
    pub fn registers(&self, scalar: Scalar) -> u32 {
        let bits = if scalar == Scalar::Bool { 32 } else { scalar.bits() };
        (self.target.width * bits / 8).div_ceil(self.target.register_bytes())
    }

    /// What an instruction of lane form takes, without its regions or its callee.
    pub fn of(&self, function: &Function, shapes: &Shapes, inst: Inst, lanes: Lanes) -> Timing {
        let data = &function[inst];
        let is_varying = |value: &Value| shapes.get(*value) == Shape::Varying;
        let vector = |value: Value| function.ty(value).with_lanes(lanes.count);
        match data.kind {
            InstKind::Load(_) | InstKind::Store(_) => {
                let value = *data.args.get(1).or(data.results.first()).expect("an access has a value");
                let shape = match function.as_deref(data.args[0]) {
                    Some((deref, _)) if deref.ty.is_per_lane() && shapes.is_uniform(data.args[0]) => None,
                    _ => Some(shapes.get(data.args[0])),
                };
                self.access(shape, vector(value), data.kind.is_store(), lanes)
            }
            // Most products are fused with the sum after them.
            InstKind::Op(Op::FMul, _) if self.target.has(Feature::Fma) && data.results.iter().any(is_varying) => {
                Timing { work: 0.0, latency: self.timings.float.latency / 2 }
            }
            InstKind::Op(op, _)
                if op.row().is_pure()
                    && !data.args.is_empty()
                    && data.results.iter().chain(&data.args).any(is_varying) =>
            {
                let operands = data.args.iter().zip(op.row().operands).map(|(&arg, slot)| {
                    // Only the value of a divisor changes a sequence much.
                    (
                        if slot.is_per_lane() { vector(arg) } else { function.ty(arg) },
                        function.as_bits(arg).filter(|_| op.row().may_trap),
                    )
                });
                let is_vector = op.row().result.is_some_and(|slot| slot.is_per_lane());
                let result = if is_vector { vector(data.results[0]) } else { function.ty(data.results[0]) };
                self.sequence(Sample {
                    kind: InstKind::Op(op, Default::default()),
                    operands: operands.collect(),
                    result: Some(result),
                })
            }
            InstKind::Op(Op::FDiv | Op::Sqrt | Op::SDiv | Op::UDiv | Op::SRem | Op::URem, _) => self.timings.divide,
            InstKind::Op(..) | InstKind::If(_) => Timing { work: SCALAR, latency: 1 },
            InstKind::Atomic { per_lane, .. } => {
                let each = self.access(Some(Shape::Varying), vector(data.results[0]), true, lanes);
                Timing { work: if per_lane { each.work } else { self.timings.branch }, ..each }
            }
            InstKind::Call(_) | InstKind::CallIndirect(_) | InstKind::Print(_) => {
                Timing { work: self.timings.call as f32, latency: self.timings.call }
            }
            _ => Timing { work: 0.0, latency: 0 },
        }
    }

    /// A load or a store of a vector at addresses of a shape, or with none, in lane memory.
    pub fn access(&self, shape: Option<Shape>, ty: Type, is_store: bool, lanes: Lanes) -> Timing {
        let ty = if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty };
        let bytes =
            Layout { width: self.target.width, pointer_bytes: self.target.pointer_bytes() }.bytes(ty.scalar) as i64;
        let mut operands = vec![(Type::PTR, None)];
        let kind = match (shape.map_or(Some(bytes), Shape::stride), is_store) {
            (Some(0), _) => return Timing { work: SCALAR, ..self.timings.load },
            (Some(stride), false) if stride == bytes => InstKind::Load(Default::default()),
            (Some(stride), true) if stride == bytes => InstKind::Store(Default::default()),
            (Some(stride), false) => InstKind::StridedLoad { offset: 0, stride },
            (Some(stride), true) => InstKind::StridedStore { offset: 0, stride },
            (None, _) => {
                operands.push((ty.with_scalar(Scalar::I32), None));
                if is_store {
                    InstKind::Scatter { scale: bytes as u32 }
                } else {
                    InstKind::Gather { scale: bytes as u32 }
                }
            }
        };
        operands.extend(is_store.then_some((ty, None)));
        operands.push((ty.with_scalar(Scalar::Bool), (lanes.are_all_on || shape.is_none()).then_some(1)));
        self.sequence(Sample { kind, operands, result: (!is_store).then_some(ty) })
    }

    /// An operation of gang form, were it on so many lanes.
    pub fn operation(&self, function: &Function, inst: Inst, lanes: u32) -> Timing {
        let (data, ty) = (&function[inst], |value| function.ty(value).with_lanes(lanes));
        match data.kind {
            InstKind::Op(op, _) if lanes == 1 && (op.row().may_trap || op == Op::FDiv) => self.timings.divide,
            InstKind::Op(Op::Sqrt, _) if lanes == 1 => self.timings.square_root,
            _ => self.sequence(Sample {
                kind: data.kind.clone(),
                operands: data.args.iter().map(|&arg| (ty(arg), None)).collect(),
                result: data.results.first().copied().map(ty),
            }),
        }
    }

    fn sequence(&self, sample: Sample) -> Timing {
        let time = |sample: &Sample| sequence::time(&abreast_legalise::sequence(sample, &self.target), &self.target);
        *self.sequences.borrow_mut().entry(sample).or_insert_with_key(time)
    }

    /// The largest callee that is no larger than its call.
    pub fn call_size(&self) -> usize {
        self.timings.call as usize
    }

    /// The size that unrolling may give a loop.
    pub fn loop_size(&self) -> usize {
        self.timings.loop_size as usize
    }
}

/// Roughly how many machine instructions a region of lane form makes, whatever the shapes, at a width of one register.
pub fn size(function: &Function, region: Region) -> usize {
    let mut size = 0;
    function.walk(region, &mut |inst| {
        size += match function[inst].kind {
            InstKind::Deref(_) | InstKind::Yield | InstKind::Block | InstKind::Unmasked => 0,
            InstKind::Call(_) | InstKind::CallIndirect(_) => 2 + function[inst].args.len(),
            _ => 1,
        }
    });
    size
}
