//! Derefs, loads, stores and atomics, in both forms.

use abreast_ir::{AtomicOp, Deref, Form, Function, InstData, InstKind, Mode, Op, Scalar, Step, Value};

use crate::conflicts::Write;

use crate::datum::{Cell, Datum, Mask, all_on, cell_count, first_lane, is_on, lanes};
use crate::gang::Frame;
use crate::memory::{bytes_of, offset};
use crate::races::AccessKind;
use crate::{Fault, FaultKind, Machine};

/// Where each lane of an access goes.
struct Place {
    addresses: Datum,
    scalar: Scalar,
    mode: Mode,
}

impl Machine<'_> {
    pub(crate) fn access(&mut self, frame: &Frame, data: &InstData, args: &[Datum]) -> Result<Option<Datum>, Fault> {
        match data.kind {
            InstKind::Deref(ref deref) => self.deref(frame, deref, data, args).map(Some),
            InstKind::Atomic { op, per_lane } => {
                let place = self.place(frame, data, &args[0], frame.scalar(data.results[0]))?;
                let mask = if per_lane { frame.mask } else { 1 << first_lane(frame.mask) };
                let old = Datum::try_from_fn(self.width, |lane| {
                    if is_on(mask, lane) {
                        self.atomic(op, &place, &args[1..], lane, data)
                    } else {
                        Ok(Cell::unspecified(place.scalar))
                    }
                })?;
                Ok(Some(if per_lane { old } else { old.first(mask) }))
            }
            _ if self.module.form == Form::Gang => self.gang_access(frame, data, args),
            InstKind::Store(access) => {
                let place = self.place(frame, data, &args[0], frame.scalar(data.args[1]))?;
                if place.mode == Mode::Buffer {
                    self.observe(&args[1], place.scalar, frame.mask, "is stored in a buffer")?;
                }
                self.check_lanes_of_store(frame, data, &place, args)?;
                let all_lanes = access.all_lanes && args[0].is_uniform() && !place.addresses.is_uniform();
                self.store(&place, &args[1], if all_lanes { all_on(self.width) } else { frame.mask }, data)
                    .map(|()| None)
            }
            _ => {
                let place = self.place(frame, data, &args[0], frame.scalar(data.results[0]))?;
                if let Some(conflicts) = self.conflicts.as_mut().filter(|_| is_shared_by_lanes(frame, data, &args[0])) {
                    conflicts.read(
                        &Vec::from_iter(lanes(frame.mask).map(|it| (it, place.addresses.at(it).bits))),
                        data.span,
                    );
                }
                self.load(&place, args[0].is_uniform(), frame.mask, data).map(Some)
            }
        }
    }

    fn check_lanes_of_store(
        &mut self,
        frame: &Frame,
        data: &InstData,
        place: &Place,
        args: &[Datum],
    ) -> Result<(), Fault> {
        let Some(conflicts) = &mut self.conflicts else { return Ok(()) };
        conflicts.write_once(frame.mask, data.span)?;
        if !is_shared_by_lanes(frame, data, &args[0]) {
            return Ok(());
        }
        let write = |lane| {
            let address = place.addresses.at(lane).bits;
            Write {
                lane,
                address,
                changes: self.memory.read(address, place.scalar).is_ok_and(|old| old.bits != args[1].at(lane).bits),
            }
        };
        let is_in_foreach = frame.scopes.iter().any(|it| matches!(frame.kind_of(it), Some(InstKind::Foreach(_))));
        conflicts.write(
            &Vec::from_iter(lanes(frame.mask).map(write)),
            accumulates(frame.function, data.args[1]),
            is_in_foreach,
        )
    }

    fn deref(&self, frame: &Frame, deref: &Deref, data: &InstData, args: &[Datum]) -> Result<Datum, Fault> {
        let parent = || &frame.function.as_deref(data.args[0]).expect("the parent is a deref").0.ty;
        let indexed = |stride: u64| moved(&args[0], &args[1], frame.scalar(data.args[1]), stride);
        Ok(match deref.step {
            Step::Global(global) if self.module.globals[global].initialiser.is_none() && deref.mode != Mode::Shared => {
                return Err(crate::library::unavailable(&self.module.globals[global].name));
            }
            Step::Global(global) => Datum::known(self.globals[global]),
            Step::Member(index) => {
                moved(&args[0], &Datum::known(1), Scalar::I64, parent().offset_of(index, self.layout))
            }
            Step::Element => indexed(parent().stride(self.layout)),
            Step::Offset => indexed(deref.ty.size(self.layout)),
            Step::Cast | Step::Local(_) => args[0].clone(),
        })
    }

    /// The lane is part of the address of lane memory, whatever the shape of the pointer.
    fn place(&self, frame: &Frame, data: &InstData, pointer: &Datum, scalar: Scalar) -> Result<Place, Fault> {
        self.observe(pointer, Scalar::Ptr, frame.mask, "is used as an index or a pointer")?;
        let deref = frame.function.as_deref(data.args[0]).map(|(deref, _)| deref);
        let addresses = match deref {
            Some(deref) if deref.ty.is_per_lane() => strided(pointer, self.width, bytes_of(scalar)),
            _ => pointer.clone(),
        };
        Ok(Place { addresses, scalar, mode: deref.map_or(Mode::Generic, |deref| deref.mode) })
    }

    fn load(&mut self, place: &Place, reads_every_lane: bool, mask: Mask, data: &InstData) -> Result<Datum, Fault> {
        if place.mode == Mode::Shared || self.task_depth > 0 {
            lanes(mask).try_for_each(|lane| self.note(place, lane, AccessKind::Read, data))?;
        }
        let read = |lane: usize| self.memory.read(place.addresses.at(lane).bits, place.scalar);
        if place.addresses.is_uniform() {
            return read(0).map(Datum::Uniform).map_err(|fault| place.blame(fault, first_lane(mask)));
        }
        Datum::try_from_fn(self.width, |lane| match is_on(mask, lane) {
            true => read(lane).map_err(|fault| place.blame(fault, lane)),
            false if reads_every_lane => Ok(read(lane).unwrap_or(Cell::unspecified(place.scalar))),
            false => Ok(Cell::unspecified(place.scalar)),
        })
    }

    fn store(&mut self, place: &Place, value: &Datum, mask: Mask, data: &InstData) -> Result<(), Fault> {
        for lane in lanes(mask) {
            let (address, cell) = (place.addresses.at(lane).bits, value.at(lane));
            self.memory.write(address, place.scalar, cell).map_err(|fault| place.blame(fault, lane))?;
            self.note(place, lane, AccessKind::Write(cell.bits), data)?;
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        place: &Place,
        operands: &[Datum],
        lane: usize,
        data: &InstData,
    ) -> Result<Cell, Fault> {
        let (address, scalar, operand) = (place.addresses.at(lane).bits, place.scalar, operands[0].at(lane));
        let old = self.memory.read(address, scalar).map_err(|fault| place.blame(fault, lane))?;
        let combined = |op: Op| Cell {
            bits: op.evaluate(&[scalar; 2], &[old.bits, operand.bits], scalar).unwrap_or(old.bits),
            unknown: if old.unknown | operand.unknown == 0 { 0 } else { scalar.all_ones() },
        };
        let new = match op {
            AtomicOp::Add => combined(Op::Add),
            AtomicOp::Sub => combined(Op::Sub),
            AtomicOp::And => combined(Op::And),
            AtomicOp::Or => combined(Op::Or),
            AtomicOp::Xor => combined(Op::Xor),
            AtomicOp::SMin => combined(Op::SMin),
            AtomicOp::SMax => combined(Op::SMax),
            AtomicOp::UMin => combined(Op::UMin),
            AtomicOp::UMax => combined(Op::UMax),
            AtomicOp::FAdd => combined(Op::FAdd),
            AtomicOp::FSub => combined(Op::FSub),
            AtomicOp::FMin | AtomicOp::FMax if scalar.decode_float(operand.bits).is_nan() => old,
            AtomicOp::FMin => combined(Op::FMin),
            AtomicOp::FMax => combined(Op::FMax),
            AtomicOp::Exchange | AtomicOp::Store => operand,
            AtomicOp::Load => return self.note(place, lane, AccessKind::Atomic, data).map(|()| old),
            AtomicOp::CompareExchange if old.bits == operand.bits => operands[1].at(lane),
            AtomicOp::CompareExchange => old,
        };
        self.memory.write(address, scalar, new).map_err(|fault| place.blame(fault, lane))?;
        self.note(place, lane, AccessKind::Atomic, data).map(|()| old)
    }

    fn note(&mut self, place: &Place, lane: usize, kind: AccessKind, data: &InstData) -> Result<(), Fault> {
        match &mut self.races {
            Some(races) if place.mode == Mode::Shared => races
                .note(place.addresses.at(lane).bits, lane, kind, data.span)
                .map_err(|fault| place.blame(fault, lane)),
            _ => self.conflicts.as_mut().map_or(Ok(()), |it| {
                it.note(self.task_depth, place.addresses.at(lane).bits, lane, kind, data.span)
                    .map_err(|it| it.in_lane(lane))
            }),
        }
    }

    fn gang_access(&mut self, frame: &Frame, data: &InstData, args: &[Datum]) -> Result<Option<Datum>, Fault> {
        let has_offsets = matches!(data.kind, InstKind::Gather { .. } | InstKind::Scatter { .. });
        let stored = data.results.is_empty().then_some(1 + usize::from(has_offsets));
        let ty = frame.function.ty(stored.map_or_else(|| data.results[0], |index| data.args[index]));
        let count = ty.lanes as usize;
        let addresses = match data.kind {
            InstKind::Gather { scale } | InstKind::Scatter { scale } => {
                moved(&args[0], &args[1], frame.scalar(data.args[1]), scale.into())
            }
            InstKind::StridedLoad { offset, stride } | InstKind::StridedStore { offset, stride } => {
                strided(&moved(&args[0], &Datum::known(1), Scalar::I64, offset as u64), count, stride as u64)
            }
            _ => strided(&args[0], count, bytes_of(ty.scalar)),
        };
        let place = Place { addresses, scalar: ty.scalar, mode: Mode::Generic };
        let mask = args.get(1 + usize::from(has_offsets) + usize::from(stored.is_some()));
        let is_on = |lane: usize| mask.is_none_or(|mask| mask.at(lane).bits != 0);
        let address = |lane: usize| place.addresses.at(lane).bits;
        if let InstKind::Load(access) | InstKind::Store(access) = data.kind
            && !address(0).is_multiple_of(access.align.max(1).into())
        {
            return Err(Fault::new(
                FaultKind::Undefined,
                format!("an access is not aligned to {} bytes", access.align),
            ));
        }
        if let Some(value) = stored.map(|index| &args[index]) {
            for lane in (0..count).filter(|&lane| is_on(lane)) {
                self.memory
                    .write(address(lane), ty.scalar, value.at(lane))
                    .map_err(|fault| place.blame(fault, lane))?;
            }
            return Ok(None);
        }
        let loaded = Datum::try_from_fn(count, |lane| match is_on(lane) {
            true => self.memory.read(address(lane), ty.scalar).map_err(|fault| place.blame(fault, lane)),
            false => Ok(Cell::known(0)),
        });
        loaded.map(Some)
    }
}

impl Place {
    fn blame(&self, fault: Fault, lane: usize) -> Fault {
        let offsets = Datum::from_fn(self.addresses.cells().len(), |lane| {
            let address = self.addresses.at(lane);
            Cell { bits: offset(address.bits) as u64, ..address }
        });
        fault.in_lane(lane).with_values("offsets in bytes", offsets.describe(Scalar::I64))
    }
}

/// Whether each lane has an address of its own into memory that all may reach.
fn is_shared_by_lanes(frame: &Frame, data: &InstData, pointer: &Datum) -> bool {
    let is_per_lane = frame.function.as_deref(data.args[0]).is_some_and(|(deref, _)| deref.ty.is_per_lane());
    !is_per_lane && !pointer.is_uniform()
}

/// Whether a value is a sum or a product, of which a second would be another.
fn accumulates(function: &Function, value: Value) -> bool {
    match function.as_op(value) {
        Some((Op::Trunc | Op::FConvert, &[wider])) => accumulates(function, wider),
        found => matches!(found, Some((Op::Add | Op::Sub | Op::Mul | Op::Xor | Op::FAdd | Op::FSub | Op::FMul, _))),
    }
}

/// `base + index * stride` in each lane.
fn moved(base: &Datum, index: &Datum, index_type: Scalar, stride: u64) -> Datum {
    Datum::from_fn(cell_count(&[base.clone(), index.clone()]), |lane| {
        let (base, index) = (base.at(lane), index.at(lane));
        let bits = base.bits.wrapping_add((index_type.signed(index.bits) as u64).wrapping_mul(stride));
        Cell { bits, unknown: if base.unknown | index.unknown == 0 { 0 } else { u64::MAX } }
    })
}

/// `base + lane * stride` in each of `count` lanes.
fn strided(base: &Datum, count: usize, stride: u64) -> Datum {
    Datum::from_fn(count, |lane| {
        let base = base.at(lane);
        Cell { bits: base.bits.wrapping_add(stride.wrapping_mul(lane as u64)), ..base }
    })
}
