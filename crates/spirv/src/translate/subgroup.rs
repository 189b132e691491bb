//! Subgroup operations and derivatives, from the rows that work across lanes.
//!
//! Those rows read every lane, so inactive lanes are first given a value that changes nothing. The width is still a
//! symbol: a scan has steps for the widest gang, and those that a narrower one lacks fold away once it is fixed.

use abreast_ir::{Op as Ir, Scalar, Value};
use spirv::{GroupOperation, Op, Scope};

use super::arithmetic::regroup_bits;
use super::emit::Emitter;
use super::extended::{highest_bit, ignoring_nan};
use super::{Operation, Outcome, Translator};
use crate::binary::Operands;
use crate::{Result, unsupported};

/// The distances of the steps that combine 64 lanes.
const STEPS: [i64; 6] = [1, 2, 4, 8, 16, 32];

/// An associative operation over lanes.
#[derive(Clone, Copy)]
struct Combiner {
    pair: Ir,
    all: Ir,
}

impl Combiner {
    fn of(op: Op) -> Option<Combiner> {
        let (pair, all) = match op {
            Op::GroupNonUniformIAdd => (Ir::Add, Ir::ReduceAdd),
            Op::GroupNonUniformFAdd => (Ir::FAdd, Ir::ReduceFAdd),
            Op::GroupNonUniformIMul => (Ir::Mul, Ir::ReduceMul),
            Op::GroupNonUniformFMul => (Ir::FMul, Ir::ReduceFMul),
            Op::GroupNonUniformSMin => (Ir::SMin, Ir::ReduceSMin),
            Op::GroupNonUniformUMin => (Ir::UMin, Ir::ReduceUMin),
            Op::GroupNonUniformFMin => (Ir::FMin, Ir::ReduceFMin),
            Op::GroupNonUniformSMax => (Ir::SMax, Ir::ReduceSMax),
            Op::GroupNonUniformUMax => (Ir::UMax, Ir::ReduceUMax),
            Op::GroupNonUniformFMax => (Ir::FMax, Ir::ReduceFMax),
            Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (Ir::And, Ir::ReduceAnd),
            Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Ir::Or, Ir::ReduceOr),
            Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Ir::Xor, Ir::ReduceXor),
            _ => return None,
        };
        Some(Combiner { pair, all })
    }

    fn identity(self, scalar: Scalar) -> u64 {
        match self.pair {
            Ir::Mul => 1,
            Ir::And | Ir::UMin => scalar.all_ones(),
            Ir::SMin => scalar.sign_bit() - 1,
            Ir::SMax => scalar.sign_bit(),
            Ir::FMul => scalar.encode_float(1.0),
            Ir::FMin => scalar.encode_float(f64::INFINITY),
            Ir::FMax => scalar.encode_float(f64::NEG_INFINITY),
            _ => 0,
        }
    }

    fn apply(self, emit: &Emitter, operation: GroupOperation, cluster: u64, value: Value) -> Value {
        if emit.scalar(value) == Scalar::Bool {
            let combined = self.apply(emit, operation, cluster, emit.resize(value, Scalar::I32, true));
            return emit.op_int(Ir::Ne, combined, 0);
        }
        let identity = emit.constant(emit.scalar(value), self.identity(emit.scalar(value)));
        let value = if matches!(self.pair, Ir::FMin | Ir::FMax) {
            ignoring_nan(emit, self.pair, identity, value)
        } else {
            value
        };
        let value = emit.select(active(emit), value, identity);
        let from_below = |value, distance| {
            let moved = shuffle(emit, value, emit.op_int(Ir::Sub, lane(emit), distance));
            emit.select(emit.op_int(Ir::SLt, lane(emit), distance), identity, moved)
        };
        let steps = |limit: u64, partner: &dyn Fn(Value, i64) -> Value| {
            STEPS.into_iter().filter(|&distance| (distance as u64) < limit).fold(value, |sum, distance| {
                let is_needed = emit.op(Ir::SLt, &[emit.i32(distance), width(emit)]);
                emit.select(is_needed, emit.op(self.pair, &[partner(sum, distance), sum]), sum)
            })
        };
        match operation {
            GroupOperation::InclusiveScan => steps(u64::MAX, &from_below),
            GroupOperation::ExclusiveScan => from_below(steps(u64::MAX, &from_below), 1),
            GroupOperation::ClusteredReduce => steps(cluster, &|sum, distance| swap(emit, sum, distance)),
            _ => emit.op(self.all, &[value]),
        }
    }
}

impl Translator<'_> {
    pub(super) fn subgroup(&mut self, Operation { op, operands, .. }: Operation) -> Outcome {
        let emit = self.emit;
        // The instructions of the older extensions lack the scope.
        let (op, operands) = match op {
            Op::SubgroupBallotKHR => (Op::GroupNonUniformBallot, operands),
            Op::SubgroupFirstInvocationKHR => (Op::GroupNonUniformBroadcastFirst, operands),
            Op::SubgroupReadInvocationKHR => (Op::GroupNonUniformBroadcast, operands),
            Op::SubgroupAllKHR => (Op::GroupNonUniformAll, operands),
            Op::SubgroupAnyKHR => (Op::GroupNonUniformAny, operands),
            Op::SubgroupAllEqualKHR => (Op::GroupNonUniformAllEqual, operands),
            _ if !is_scoped(op) => return self.derivative(op, operands),
            _ if self.constant(operands.word(0)?)? == Scope::Subgroup as u64 => (op, operands.skip(1)),
            _ => return Err(unsupported("a group operation whose scope is not the subgroup")),
        };
        self.unit().sees_subgroups = true;
        let from_lane = |source: &dyn Fn(Value) -> Value| {
            let source = source(emit.resize(self.scalar(operands.word(1)?)?, Scalar::I32, false));
            self.map(operands, |[value]| shuffle(emit, value, source))
        };
        let first_lane = || emit.build().first_active_lane();
        Ok(Some(match op {
            _ if let Some(combiner) = Combiner::of(op) => {
                let operation = group_operation(operands)?;
                let cluster = operands.get(2).map_or(Ok(1), |size| self.constant(size))?;
                self.map(operands.skip(1), |[value]| combiner.apply(emit, operation, cluster, value))?
            }
            Op::GroupNonUniformElect => vec![emit.op(Ir::Eq, &[lane(emit), first_lane()])],
            Op::GroupNonUniformAny => self.map(operands, |[vote]| any(emit, vote))?,
            Op::GroupNonUniformAll => self.map(operands, |[vote]| emit.not(any(emit, emit.not(vote))))?,
            Op::GroupNonUniformAllEqual => {
                let differ = |[value]: [Value; 1]| {
                    let op = if emit.scalar(value).is_float() { Ir::FNe } else { Ir::Ne };
                    emit.op(op, &[value, emit.op(Ir::Extract, &[value, first_lane()])])
                };
                vec![emit.not(any(emit, emit.reduce(Ir::Or, self.map(operands, differ)?)))]
            }
            Op::GroupNonUniformBroadcastFirst => {
                self.map(operands, |[value]| emit.op(Ir::Extract, &[value, first_lane()]))?
            }
            Op::GroupNonUniformBroadcast => self
                .map(operands, |[value, lane]| emit.op(Ir::Extract, &[value, emit.resize(lane, Scalar::I32, false)]))?,
            Op::GroupNonUniformShuffle => from_lane(&|source| source)?,
            Op::GroupNonUniformShuffleXor => from_lane(&|mask| emit.op(Ir::Xor, &[lane(emit), mask]))?,
            Op::GroupNonUniformShuffleUp => from_lane(&|delta| emit.op(Ir::Sub, &[lane(emit), delta]))?,
            Op::GroupNonUniformShuffleDown => from_lane(&|delta| emit.op(Ir::Add, &[lane(emit), delta]))?,
            Op::GroupNonUniformRotateKHR => {
                let cluster = operands.get(2).map_or(Ok(64), |size| self.constant(size))?;
                from_lane(&|delta| within_cluster(emit, cluster, emit.op(Ir::Add, &[lane(emit), delta])))?
            }
            Op::GroupNonUniformQuadBroadcast => from_lane(&|index| within_cluster(emit, 4, index))?,
            Op::GroupNonUniformQuadSwap => {
                from_lane(&|direction| emit.op(Ir::Xor, &[lane(emit), emit.op_int(Ir::Add, direction, 1)]))?
            }
            _ => self.ballot(op, operands)?,
        }))
    }

    fn ballot(&self, op: Op, operands: Operands) -> Result<Vec<Value>> {
        let emit = self.emit;
        let all = emit.i64(u64::MAX);
        let wide = |value| emit.resize(value, Scalar::I64, false);
        // The bits up to and including that of a lane.
        let up_to = |lane| emit.op(Ir::LShr, &[all, emit.op(Ir::Sub, &[emit.i64(63), wide(lane)])]);
        let bits = |position| -> Result<Value> {
            let bits = regroup_bits(emit, &self.sized(operands.word(position)?, 4)?, Scalar::I64)?[0];
            Ok(emit.and(bits, up_to(emit.op_int(Ir::Sub, width(emit), 1))))
        };
        let has = |bits, lane| {
            emit.op_int(
                Ir::Ne,
                emit.op_int(Ir::And, emit.op(Ir::LShr, &[bits, emit.op_int(Ir::And, wide(lane), 63)]), 1),
                0,
            )
        };
        let narrow = |value| emit.resize(value, Scalar::I32, false);
        Ok(vec![match op {
            Op::GroupNonUniformBallot => {
                let votes = emit.op(Ir::Ballot, &[emit.and(active(emit), self.scalar(operands.word(0)?)?)]);
                return regroup_bits(emit, &[votes, emit.i64(0)], Scalar::I32);
            }
            Op::GroupNonUniformInverseBallot => has(bits(0)?, lane(emit)),
            Op::GroupNonUniformBallotBitExtract => has(bits(0)?, self.scalar(operands.word(1)?)?),
            Op::GroupNonUniformBallotFindLSB => narrow(emit.op(Ir::TrailingZeros, &[bits(0)?])),
            Op::GroupNonUniformBallotFindMSB => narrow(highest_bit(emit, bits(0)?)),
            _ => {
                let counted = match group_operation(operands)? {
                    GroupOperation::InclusiveScan => up_to(lane(emit)),
                    GroupOperation::ExclusiveScan => emit.op_int(Ir::LShr, up_to(lane(emit)), 1),
                    _ => all,
                };
                narrow(emit.op(Ir::PopCount, &[emit.and(bits(1)?, counted)]))
            }
        }])
    }

    /// A quad is four lanes: left and right of the upper row, then of the lower.
    fn derivative(&self, op: Op, operands: Operands) -> Outcome {
        let emit = self.emit;
        let is_coarse = matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        let along = |value, step: i64| {
            let before = emit.op_int(Ir::And, lane(emit), if is_coarse { !3 } else { !step });
            emit.fsub(shuffle(emit, value, emit.op_int(Ir::Or, before, step)), shuffle(emit, value, before))
        };
        let size = |value, step| emit.op(Ir::FAbs, &[along(value, step)]);
        Ok(Some(match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => self.map(operands, |[value]| along(value, 1))?,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => self.map(operands, |[value]| along(value, 2))?,
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => {
                self.map(operands, |[value]| emit.fadd(size(value, 1), size(value, 2)))?
            }
            _ => return Ok(None),
        }))
    }
}

fn is_scoped(op: Op) -> bool {
    (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32))
        || op == Op::GroupNonUniformRotateKHR
}

fn group_operation(operands: Operands) -> Result<GroupOperation> {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    match operands.choice(0, GroupOperation::from_u32)? {
        operation @ (Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce) => Ok(operation),
        operation => Err(unsupported(format!("the group operation `{operation:?}`"))),
    }
}

fn lane(emit: &Emitter) -> Value {
    emit.op(Ir::LaneIndex, &[])
}

fn width(emit: &Emitter) -> Value {
    emit.op(Ir::Width, &[])
}

fn active(emit: &Emitter) -> Value {
    emit.op(Ir::Active, &[])
}

fn any(emit: &Emitter, vote: Value) -> Value {
    emit.op(Ir::Any, &[emit.and(active(emit), vote)])
}

fn shuffle(emit: &Emitter, value: Value, source: Value) -> Value {
    emit.op(Ir::Shuffle, &[value, source])
}

fn swap(emit: &Emitter, value: Value, mask: i64) -> Value {
    shuffle(emit, value, emit.op_int(Ir::Xor, lane(emit), mask))
}

/// The lane at `position`, modulo `size`, in this lane's cluster.
fn within_cluster(emit: &Emitter, size: u64, position: Value) -> Value {
    let inner = size.wrapping_sub(1) as i64;
    emit.op(Ir::Or, &[emit.op_int(Ir::And, lane(emit), !inner), emit.op_int(Ir::And, position, inner)])
}
