//! The rows of the table. Their meanings come from there; what is added here is which bits of a result are unknown.

use abreast_ir::ops::{GangOperands, Meaning, Slot};
use abreast_ir::{Form, InstData, InstKind, Op, Scalar, Type};
use smallvec::SmallVec;

use crate::datum::{Cell, Datum, Mask, all_on, cell_count, first_lane, is_on, lanes};
use crate::gang::Frame;
use crate::{Fault, FaultKind, Machine};

/// No row that gives a value has more operands.
const OPERANDS: usize = 4;

impl Machine<'_> {
    pub(crate) fn operation(
        &mut self,
        frame: &Frame,
        op: Op,
        data: &InstData,
        args: &[Datum],
    ) -> Result<Option<Datum>, Fault> {
        let types: SmallVec<[Scalar; OPERANDS]> = data.args.iter().map(|&arg| frame.scalar(arg)).collect();
        let result = data.results.first().map_or(Scalar::Bool, |&result| frame.scalar(result));
        let is_gang = self.module.form == Form::Gang;
        Ok(Some(match op.row().meaning {
            Meaning::Lane(_) | Meaning::Approximate(_) => {
                if op.row().may_trap {
                    self.check_division(
                        op,
                        &types,
                        args,
                        if is_gang { all_on(cell_count(args).min(64)) } else { frame.mask },
                    )?;
                }
                Datum::from_fn(cell_count(args), |lane| in_lane(op, &types, args, lane, result))
            }
            Meaning::Gang(meaning) => {
                let width = if is_gang { frame.function.ty(data.args[0]).lanes as usize } else { self.width };
                across(op, meaning, &types, args, width, frame.mask, result)
            }
            Meaning::Mask => Datum::from_fn(self.width, |lane| Cell::known(is_on(frame.mask, lane).into())),
            Meaning::Effect if op.is_on_matrices() => {
                let lane = first_lane(frame.mask);
                args.iter().zip(types).try_for_each(|(arg, ty)| self.observe(arg, ty, 1 << lane, "places a matrix"))?;
                let bits: Vec<u64> = args.iter().map(|arg| arg.at(lane).bits).collect();
                return self.matrix(frame, op, data, &bits).map(|()| None);
            }
            Meaning::Effect => return self.effect(op, &types, args, frame.mask),
        }))
    }

    fn check_division(&self, op: Op, types: &[Scalar], args: &[Datum], mask: Mask) -> Result<(), Fault> {
        self.observe(&args[1], types[1], mask, "is a divisor")?;
        let traps =
            |&lane: &usize| op.evaluate(types, &[args[0].at(lane).bits, args[1].at(lane).bits], types[0]).is_none();
        let Some(lane) = lanes(mask).find(traps) else { return Ok(()) };
        let cause = if args[1].at(lane).bits == 0 { "division by zero" } else { "division of the least integer by -1" };
        Err(Fault::new(FaultKind::Division, cause)
            .in_lane(lane)
            .with_values("dividend", args[0].describe(types[0]))
            .with_values("divisor", args[1].describe(types[1])))
    }

    fn effect(&mut self, op: Op, types: &[Scalar], args: &[Datum], mask: Mask) -> Result<Option<Datum>, Fault> {
        let lane = first_lane(mask);
        let bits = |index: usize| {
            self.observe(&args[index], types[index], 1 << lane, &format!("is an operand of `{}`", op.name()))?;
            Ok(args[index].at(lane).bits)
        };
        let outcome = match op {
            Op::CopyBytes | Op::MoveBytes => {
                let (to, from, size) = (bits(0)?, bits(1)?, bits(2)?);
                self.memory.copy(to, from, size)
            }
            Op::CompressStore => {
                let (to, count) = (bits(0)?, self.width.max(cell_count(args)));
                self.observe(&args[2], Scalar::Bool, all_on(count), "chooses the lanes to store")?;
                let places = (to..).step_by(crate::memory::bytes_of(types[1]) as usize);
                let mut chosen = (0..count).filter(|&lane| args[2].at(lane).bits != 0).zip(places);
                chosen.try_for_each(|(lane, place)| self.memory.write(place, types[1], args[1].at(lane)))
            }
            Op::FillBytes => {
                let (to, size) = (bits(0)?, bits(2)?);
                self.memory.fill(to, args[1].at(lane), size)
            }
            Op::Assume if bits(0)? == 0 => Err(Fault::new(FaultKind::Undefined, "an assumption does not hold")),
            Op::Assume | Op::Prefetch | Op::PrefetchForWrite | Op::FlushSubnormals => Ok(()),
            Op::HardwareRandom => return Ok(Some(Datum::known(u64::MAX))),
            Op::CheckIndex => match lanes(mask).find(|&lane| args[0].at(lane).bits >= args[1].at(lane).bits) {
                Some(lane) if self.options.check => {
                    let (index, count) = (args[0].at(lane).bits as i64, args[1].at(lane).bits);
                    let fault =
                        Fault::new(FaultKind::OutOfBounds, format!("out of bounds: the index {index} among {count}"));
                    Err(fault.in_lane(lane).with_values("indices", args[0].describe(Scalar::I64)))
                }
                _ => Ok(()),
            },
            Op::CompilerFence => Ok(()),
            Op::Fence | Op::GangFence => {
                self.races.iter_mut().for_each(|races| races.fence());
                Ok(())
            }
            Op::Clock => return Ok(Some(Datum::known(self.steps))),
            Op::Abort => return Err(Fault::new(FaultKind::Abort, "the program aborted")),
            _ => return Err(crate::library::unavailable(op.name())),
        };
        outcome.map(|()| None).map_err(|fault| fault.in_lane(lane))
    }
}

pub(crate) fn in_lane(op: Op, types: &[Scalar], args: &[Datum], lane: usize, result: Scalar) -> Cell {
    let (mut bits, mut unknown) = ([0; OPERANDS], [0; OPERANDS]);
    for (index, arg) in args.iter().enumerate() {
        Cell { bits: bits[index], unknown: unknown[index] } = arg.at(lane);
    }
    // Library code converts NaN and then ignores the integer, so an unspecified result does not count as unknown.
    let evaluate = |bits: &[u64]| op.evaluate(types, &bits[..args.len()], result).unwrap_or(result.sign_bit());
    if unknown == [0; OPERANDS] {
        return Cell::known(evaluate(&bits));
    }
    let [a, b] = [0, 1].map(|index| Cell { bits: bits[index], unknown: unknown[index] });
    let unknown = match op {
        Op::And => (a.unknown | b.unknown) & (a.bits | a.unknown) & (b.bits | b.unknown),
        Op::Or => (a.unknown | b.unknown) & (!a.bits | a.unknown) & (!b.bits | b.unknown),
        Op::Xor | Op::Not | Op::FNeg | Op::FAbs => a.unknown | b.unknown,
        Op::Mul if a == Cell::known(0) || b == Cell::known(0) => 0,
        Op::Select if a.unknown == 0 => unknown[if a.bits != 0 { 1 } else { 2 }],
        Op::Select => (bits[1] ^ bits[2]) | unknown[1] | unknown[2],
        Op::Eq | Op::Ne if (a.bits ^ b.bits) & !(a.unknown | b.unknown) != 0 => 0,
        Op::Shl | Op::LShr | Op::AShr if b.unknown == 0 => evaluate(&[a.unknown, b.bits]),
        Op::SExt | Op::ZExt | Op::Trunc | Op::Bitcast | Op::PtrToInt | Op::IntToPtr => evaluate(&unknown),
        _ => result.all_ones(),
    };
    Cell { bits: evaluate(&bits), unknown }
}

fn across(
    op: Op,
    meaning: fn(&GangOperands) -> Vec<u64>,
    types: &[Scalar],
    args: &[Datum],
    width: usize,
    mask: Mask,
    result: Scalar,
) -> Datum {
    let row = op.row();
    let spread = |(slot, arg): (&Slot, &Datum)| -> Vec<Cell> {
        if slot.is_per_lane() { (0..width).map(|lane| arg.at(lane)).collect() } else { vec![arg.at(first_lane(mask))] }
    };
    let operands: Vec<Vec<Cell>> = row.operands.iter().zip(args).map(spread).collect();
    let row_type = row.row_type(types).expect("the operands fit the row");
    let apply = |pick: &dyn Fn(&Slot, &Cell) -> u64| {
        let pick_all = |(slot, cells): (&Slot, &Vec<Cell>)| cells.iter().map(|cell| pick(slot, cell)).collect();
        let picked: Vec<Vec<u64>> = row.operands.iter().zip(&operands).map(pick_all).collect();
        meaning(&GangOperands { row_type, width, operands: &picked.iter().map(Vec::as_slice).collect::<Vec<_>>() })
    };
    let bits = apply(&|_, cell| cell.bits);
    let is_data = |slot: &Slot| matches!(slot, Slot::T | Slot::GangT);
    let mut unknown = match op {
        _ if operands.iter().flatten().all(|cell| cell.unknown == 0) => vec![0; bits.len()],
        Op::Extract | Op::Insert | Op::Shuffle | Op::Shuffle2 | Op::Compress | Op::Expand => {
            apply(&|slot, cell| if is_data(slot) { cell.unknown } else { cell.bits })
        }
        Op::Ballot => apply(&|_, cell| cell.unknown),
        Op::Any if operands[0].contains(&Cell::known(1)) => vec![0],
        Op::All if operands[0].contains(&Cell::known(0)) => vec![0],
        _ => vec![result.all_ones(); bits.len()],
    };
    if let (Op::Extract | Op::Shuffle | Op::Shuffle2, Some(indices)) = (op, operands.last()) {
        unknown
            .iter_mut()
            .zip(indices)
            .filter(|(_, index)| index.unknown != 0)
            .for_each(|(it, _)| *it = result.all_ones());
    }
    let stays_uniform = op == Op::Shuffle && args[0].is_uniform();
    Datum::from_fn(if stays_uniform { 1 } else { bits.len() }, |lane| Cell { bits: bits[lane], unknown: unknown[lane] })
}

/// The instructions of gang form that move bits between lanes.
pub(crate) fn rearrange(frame: &Frame, data: &InstData, args: &[Datum]) -> Datum {
    let (from, to) = (frame.function.ty(data.args[0]), frame.function.ty(data.results[0]));
    match &data.kind {
        InstKind::Permute(indices) => Datum::from_fn(indices.len(), |lane| match indices[lane] {
            InstKind::ANY_LANE => Cell::unspecified(to.scalar),
            index => args[(index / from.lanes) as usize].at((index % from.lanes) as usize),
        }),
        InstKind::Reinterpret => reinterpret(&args[0], from, to),
        _ => args[0].clone(),
    }
}

fn reinterpret(value: &Datum, from: Type, to: Type) -> Datum {
    let (from_bits, to_bits) = (from.scalar.bits() as usize, to.scalar.bits() as usize);
    Datum::from_fn(to.lanes as usize, |lane| {
        let mut cell = Cell::default();
        for shift in (0..to_bits).step_by(from_bits) {
            let position = lane * to_bits + shift;
            let part = value.at(position / from_bits);
            cell.bits |= (part.bits >> (position % from_bits) << shift) & to.scalar.all_ones();
            cell.unknown |= (part.unknown >> (position % from_bits) << shift) & to.scalar.all_ones();
        }
        cell
    })
}
