//! Records that lie side by side, as whole registers and shuffles.

use abreast_ir::{Op, Scalar, Type, Value};
use abreast_target::Feature;

use super::access::{LaneAccess, Spread};
use super::group::Group;
use super::masked::{self, Run};
use crate::emit::{Emitter, UNALIGNED, int_of_bytes};
use crate::lanes::network::{Network, Pick, Wanted};

/// What is read of a run must be no more than a page.
const MOST_SPAN_BYTES: u32 = 4096;

/// Loads or stores every member, and gives what is loaded. `None` if the records are too sparse for this to pay.
pub fn access(emit: &mut Emitter, group: &Group) -> Option<Vec<Value>> {
    let Spread::Stride(stride) = group.first.spread else { return None };
    let stride_bytes = u32::try_from(stride.unsigned_abs()).ok().filter(|bytes| bytes % group.element_bytes == 0)?;
    if stride_bytes == 0 || stride_bytes > MOST_SPAN_BYTES / group.first.ty.lanes {
        return None;
    }
    let records = Records::new(emit, group, stride);
    if records.length == 1 {
        return Some(records.contiguous(emit, group.first.ty, group.first.stored).into_iter().collect());
    }
    if !records.are_dense() {
        return None;
    }
    if group.first.stored.is_none() {
        return Some(records.load(emit));
    }
    records.store(emit).then(Vec::new)
}

struct Records<'g> {
    group: &'g Group,
    stride: i64,
    /// The elements from one record to the next.
    length: u32,
    lanes: u32,
    /// What is moved: the members' type, or an integer for pointers and halves.
    scalar: Scalar,
    network: Network,
    /// The blocks in a register.
    blocks: u32,
}

impl<'g> Records<'g> {
    fn new(emit: &Emitter, group: &'g Group, stride: i64) -> Records<'g> {
        let (ty, element) = (group.first.ty, group.element_bytes);
        let length = stride.unsigned_abs() as u32 / element;
        let widest = if element >= 4 { emit.register_bytes() } else { emit.integer_register_bytes() };
        let register = emit.register_for(ty, widest);
        let shuffles_any_two = emit.has(Feature::Avx512) && (element > 1 || emit.has(Feature::Vbmi));
        // For three members, the few shuffles within halves of a register are faster than permutes across them.
        let blends_and_permutes = emit.has(Feature::Avx2) && element == 4 && length % 2 == 1 && length > 3;
        let block = if shuffles_any_two || blends_and_permutes { register } else { 16 };
        Records {
            group,
            stride,
            length,
            lanes: ty.lanes,
            scalar: carrier(emit, ty.scalar),
            network: Network { block_lanes: block / element, shuffles_any_two },
            blocks: register / block,
        }
    }

    /// Whether the shuffles cost less than accesses record by record.
    fn are_dense(&self) -> bool {
        let is_mostly_used = 2 * self.group.members.len() as u32 >= self.length;
        self.length <= (self.network.block_lanes / 2).clamp(4, 8)
            || self.network.shuffles_any_two && is_mostly_used && self.length <= self.network.block_lanes.min(16)
    }

    /// The offset from the base of the record with the lowest address.
    fn lowest_offset(&self) -> i64 {
        self.group.first.offset.wrapping_add(self.stride.min(0) * i64::from(self.lanes - 1))
    }

    /// Between the order of lanes and that of addresses.
    fn reorder(&self, emit: &mut Emitter, value: Value) -> Value {
        if self.stride < 0 { emit.reverse(value) } else { value }
    }

    fn run(&self, emit: &mut Emitter) -> Run {
        let start = emit.add_bytes(self.group.first.base, self.lowest_offset());
        let record_bytes = self.group.extent() * self.group.element_bytes;
        Run { start, stride: self.stride, record_bytes, mask: self.group.first.mask }
    }

    fn record_bytes(&self) -> u32 {
        self.length * self.group.element_bytes
    }

    /// The records of one block.
    fn block_records(&self) -> u32 {
        self.lanes.min(self.network.block_lanes)
    }

    /// Accesses each record as one lane of a `ty`.
    fn contiguous(&self, emit: &mut Emitter, ty: Type, stored: Option<Value>) -> Option<Value> {
        let first = self.group.first;
        let (mask, stored) = (self.reorder(emit, first.mask), stored.map(|value| self.reorder(emit, value)));
        let access = LaneAccess {
            offset: self.lowest_offset(),
            spread: Spread::Contiguous(UNALIGNED),
            mask,
            ty,
            stored,
            ..first
        };
        access.emit(emit).map(|loaded| self.reorder(emit, loaded))
    }

    fn load(&self, emit: &mut Emitter) -> Vec<Value> {
        let elements = (self.lanes - 1) * self.length + self.group.extent();
        let span = Span { start: self.run(emit).readable(emit), scalar: self.scalar, elements };
        let members = if emit.has(Feature::Neon) && self.length <= 4 && self.group.extent() == self.length {
            self.load_by_structure(emit, &span)
        } else if self.record_bytes() == 2 || self.record_bytes() <= 4 && self.group.is_widened {
            self.load_as_integers(emit, &span)
        } else {
            self.load_by_network(emit, &span)
        };
        let finish = |member| {
            let member = self.reorder(emit, member);
            let member = emit.or_zero(self.group.first.mask, member);
            emit.retype(member, self.group.first.ty.scalar)
        };
        members.into_iter().map(finish).collect()
    }

    /// The form in which LLVM finds `ld2` to `ld4`.
    fn load_by_structure(&self, emit: &mut Emitter, span: &Span) -> Vec<Value> {
        let all = span.load(emit, 0, span.elements);
        let indices = |index| (0..self.lanes).map(move |lane| lane * self.length + index);
        self.group.members.iter().map(|member| emit.pick(all, indices(member.index))).collect()
    }

    /// Each record as one lane, out of which the members are shifted.
    fn load_as_integers(&self, emit: &mut Emitter, span: &Span) -> Vec<Value> {
        let padded = self.length.next_power_of_two();
        let piece_bytes = if padded == self.length { emit.integer_register_bytes() } else { 16 };
        let count = (piece_bytes / self.group.element_bytes).min(self.lanes * padded);
        let firsts = (0..self.lanes).step_by((count / padded) as usize);
        let pieces: Vec<Value> = firsts.map(|record| span.load(emit, record * self.length, count)).collect();
        let all = emit.concat(&pieces);
        let source = |at: u32| at - at % count + at % count / padded * self.length + at % padded;
        let all = emit.pick(all, (0..self.lanes * padded).map(source));
        let records = emit.as_lanes_of(all, int_of_bytes(padded * self.group.element_bytes));
        self.group.members.iter().map(|member| field(emit, records, member.index, self.scalar)).collect()
    }

    fn load_by_network(&self, emit: &mut Emitter, span: &Span) -> Vec<Value> {
        let (block_lanes, records) = (self.network.block_lanes, self.block_records());
        let pick = |element: u32| Some(Pick { source: (element / block_lanes) as usize, lane: element % block_lanes });
        let wanted: Vec<Wanted> = (self.group.members.iter())
            .map(|member| (0..records).map(|record| pick(record * self.length + member.index)).collect())
            .collect();
        let source_count = ((records - 1) * self.length + self.group.extent()).div_ceil(block_lanes);
        let mut registers = Vec::new();
        for first in (0..self.lanes).step_by((records * self.blocks) as usize) {
            let load = |source: u32| {
                let start = |block| (first + block * records) * self.length + source * block_lanes;
                let blocks: Vec<Value> = (0..self.blocks).map(|it| span.load(emit, start(it), block_lanes)).collect();
                emit.concat(&blocks)
            };
            let sources: Vec<Value> = (0..source_count).map(load).collect();
            registers.push(self.network.route(emit, &sources, &wanted));
        }
        join_members(emit, &registers, self.lanes)
    }

    /// `false` if there are gaps between the members, which the target cannot leave alone.
    fn store(mut self, emit: &mut Emitter) -> bool {
        let has_gaps = self.group.members.len() as u32 != self.length;
        let is_masked = has_gaps || !emit.is_all_on(self.group.first.mask);
        if has_gaps && !emit.has(Feature::Avx512) {
            return false;
        }
        if !has_gaps && matches!(self.record_bytes(), 2 | 4) && (is_masked || self.group.is_widened) {
            let records = pack(emit, &self.group.stored());
            self.contiguous(emit, emit.ty(records), Some(records));
            return true;
        }
        let prepare = |value| {
            let value = emit.retype(value, self.scalar);
            self.reorder(emit, value)
        };
        let members: Vec<Value> = self.group.stored().into_iter().map(prepare).collect();
        if is_masked && masked::is_native(emit, self.scalar) {
            self.network.block_lanes *= std::mem::replace(&mut self.blocks, 1);
            self.store_under_masks(emit, &members);
        } else if emit.has(Feature::Neon) && self.length <= 4 {
            let all = emit.concat(&members);
            let indices = (0..self.lanes * self.length).map(|at| at % self.length * self.lanes + at / self.length);
            let interleaved = emit.pick(all, indices);
            self.run(emit).write(emit, |emit, start| emit.store_at(start, 0, interleaved));
        } else {
            let pieces = self.interleave(emit, &members);
            self.run(emit).write(emit, |emit, start| {
                for (element, piece) in pieces {
                    emit.store_at(start, (element * self.group.element_bytes).into(), piece);
                }
            });
        }
        true
    }

    fn store_under_masks(&self, emit: &mut Emitter, members: &[Value]) {
        let mask = self.reorder(emit, self.group.first.mask);
        for (first, piece) in self.interleave(emit, members) {
            let ty = emit.ty(piece);
            let spread_mask = emit.pick(mask, (first..first + ty.lanes).map(|element| element / self.length));
            let is_member = |lane| self.member_at(first + lane).is_some().into();
            let members = emit.constant(ty.with_scalar(Scalar::Bool), is_member);
            let mask = if emit.is_all_on(mask) { members } else { emit.op(Op::And, &[spread_mask, members]) };
            let offset = self.lowest_offset().wrapping_add((first * self.group.element_bytes).into());
            let (base, spread) = (self.group.first.base, Spread::Contiguous(UNALIGNED));
            LaneAccess { base, offset, spread, mask, ty, stored: Some(piece) }.emit(emit);
        }
    }

    fn member_at(&self, element: u32) -> Option<usize> {
        self.group.members.iter().position(|member| member.index == element % self.length)
    }

    /// The pieces of memory, each with the number of its first element, by rising address.
    fn interleave(&self, emit: &mut Emitter, members: &[Value]) -> Vec<(u32, Value)> {
        let (block_lanes, records) = (self.network.block_lanes, self.block_records());
        let pick = |element| Some(Pick { source: self.member_at(element)?, lane: element / self.length });
        let elements: Wanted = (0..records * self.length).map(pick).collect();
        let wanted: Vec<Wanted> = elements.chunks(block_lanes as usize).map(<[_]>::to_vec).collect();
        let members: Vec<Vec<Value>> = members.iter().map(|&it| emit.split(it, block_lanes * self.blocks)).collect();
        let mut pieces = Vec::new();
        let mut element = 0;
        for register in 0..members[0].len() {
            let sources: Vec<Value> = members.iter().map(|member| member[register]).collect();
            let routed = self.network.route(emit, &sources, &wanted);
            for block in 0..self.blocks {
                for (&routed, picks) in routed.iter().zip(&wanted) {
                    pieces.push((element, emit.slice(routed, block * block_lanes, picks.len() as u32)));
                    element += picks.len() as u32;
                }
            }
        }
        pieces
    }
}

/// Elements that may all be read.
struct Span {
    start: Value,
    scalar: Scalar,
    elements: u32,
}

impl Span {
    /// `count` elements from the one at `first`. Those beyond the span are copies of its last.
    fn load(&self, emit: &mut Emitter, first: u32, count: u32) -> Value {
        let left = count.min(self.elements - first);
        let loaded = left.next_power_of_two().min(count).min(self.elements);
        let early = loaded - left;
        let offset = (first - early) * emit.bytes_of(self.scalar);
        let vector = emit.load_lanes(self.start, offset.into(), Type::vector(self.scalar, loaded));
        emit.pick(vector, (0..count).map(|lane| (lane + early).min(loaded - 1)))
    }
}

/// The type in which values of `scalar` are shuffled.
pub fn carrier(emit: &Emitter, scalar: Scalar) -> Scalar {
    if matches!(scalar, Scalar::Ptr | Scalar::F16) { emit.int_like(scalar) } else { scalar }
}

/// Element `index` of the small integers that are packed in each lane.
pub fn field(emit: &mut Emitter, packed: Value, index: u32, scalar: Scalar) -> Value {
    let shifted = emit.op_int(Op::LShr, packed, (index * scalar.bits()).into());
    emit.convert(Op::Trunc, shifted, scalar)
}

/// Small members as one integer in each lane, the first lowest.
pub fn pack(emit: &mut Emitter, members: &[Value]) -> Value {
    let bits = emit.ty(members[0]).scalar.bits();
    let ty = emit.ty(members[0]).with_scalar(int_of_bytes(bits / 8 * members.len() as u32));
    (0..).zip(members).fold(emit.int(ty, 0), |packed, (index, &member)| {
        let member = emit.as_int(member);
        let member = emit.convert(Op::ZExt, member, ty.scalar);
        let member = emit.op_int(Op::Shl, member, (index * bits).into());
        emit.op(Op::Or, &[packed, member])
    })
}

/// Each member in `lanes` lanes, from a register of each for each part of the lanes.
pub fn join_members(emit: &mut Emitter, registers: &[Vec<Value>], lanes: u32) -> Vec<Value> {
    let join = |member: usize| {
        let whole = emit.concat(&registers.iter().map(|members| members[member]).collect::<Vec<_>>());
        emit.fit(whole, lanes)
    };
    (0..registers[0].len()).map(join).collect()
}
