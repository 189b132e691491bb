//! Pointers and access chains, with the tests that keep them in bounds.
//!
//! In a buffer, the first index that is not a constant is compared with the number of elements that the buffer holds.
//! Any later one is compared with the length of its array, which keeps the access within that element.

use std::rc::Rc;

use abreast_ir::{Mode, Op, Scalar, Value};
use spirv::{Decoration, StorageClass};

use super::prologue::{Descriptor, Fact};
use super::sharing::Coherence;
use super::{Item, Operation, Translator};
use crate::binary::Operands;
use crate::index::Subject;
use crate::types::{Kind, Placed, Type};
use crate::{Result, invalid, unsupported};

#[derive(Clone)]
pub struct Pointer {
    /// The pointee.
    pub ty: Rc<Type>,
    pub place: Place,
    pub in_bounds: Value,
}

#[derive(Clone)]
pub enum Place {
    /// A deref.
    Variable(Value),
    /// An element of a resource, or with no index a whole array of them.
    Resource {
        resource: usize,
        index: Option<Value>,
    },
    Buffer(Buffer),
}

/// The place at `base + offset + Σ index × stride`.
#[derive(Clone)]
pub struct Buffer {
    pub base: Value,
    pub mode: Mode,
    pub offset: u64,
    /// Each with its stride.
    pub indices: Vec<(Value, u64)>,
    pub placed: Placed,
    /// None for a buffer device address, which has no bounds.
    pub descriptor: Option<Descriptor>,
    pub coherence: Coherence,
}

impl Buffer {
    pub fn at(base: Value, mode: Mode, ty: &Rc<Type>) -> Buffer {
        let placed = Placed::new(ty.clone());
        Buffer { base, mode, offset: 0, indices: Vec::new(), placed, descriptor: None, coherence: Coherence::None }
    }
}

impl Translator<'_> {
    pub(super) fn pointer(&self, id: u32) -> Result<Pointer> {
        if let Item::Pointer(pointer) = self.item(id)? {
            return Ok(pointer.clone());
        }
        // Looked up again, because a struct may hold the pointer's forward declaration.
        let Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee } = self.ty(self.data(id)?.ty.id)?.kind
        else {
            return Err(invalid(format!("%{id} is not a pointer")));
        };
        // Hosts trust a shader without this capability to stay within its descriptors.
        if !self.index.uses_addresses() {
            return Err(invalid("an address is used without the capability `PhysicalStorageBufferAddresses`"));
        }
        let (ty, base) = (self.ty(pointee)?, self.emit.convert(Op::IntToPtr, self.scalar(id)?, Scalar::Ptr));
        Ok(Pointer { place: Place::Buffer(Buffer::at(base, Mode::Buffer, &ty)), ty, in_bounds: self.emit.bool(true) })
    }

    /// A buffer device address as a number.
    pub(super) fn address_of(&self, pointer: &Pointer) -> Option<Value> {
        let Place::Buffer(buffer @ Buffer { descriptor: None, .. }) = &pointer.place else { return None };
        let emit = self.emit;
        let terms = buffer
            .indices
            .iter()
            .map(|&(index, stride)| emit.op_int(Op::Mul, emit.resize(index, Scalar::I64, true), stride as i64));
        Some(emit.reduce(
            Op::Add,
            terms.chain([emit.convert(Op::PtrToInt, buffer.base, Scalar::I64), emit.i64(buffer.offset)]),
        ))
    }

    pub(super) fn access_chain(&mut self, Operation { op, ty, operands }: Operation) -> Result<Item> {
        let mut pointer = self.pointer(operands.word(0)?)?;
        let mut indices = operands.skip(1);
        if op == spirv::Op::PtrAccessChain {
            // The result of another chain keeps no type of its own, and then has that of this result.
            let base_type = if let Item::Data(base) = self.item(operands.word(0)?)? { base.ty.id } else { ty.id };
            let stride = self.index.decoration(base_type, Decoration::ArrayStride);
            match (&mut pointer.place, stride) {
                (Place::Buffer(buffer @ Buffer { descriptor: None, .. }), Some(stride @ 1..)) => {
                    buffer.indices.push((self.index_value(indices.word(0)?)?, stride.into()));
                }
                _ => return Err(unsupported("`OpPtrAccessChain` on other than a buffer device address")),
            }
            indices = indices.skip(1);
        }
        for &index in indices.0 {
            pointer = self.step(pointer, self.index_value(index)?)?;
        }
        Ok(Item::Pointer(pointer))
    }

    /// An index as an `i32` or an `i64`.
    fn index_value(&self, id: u32) -> Result<Value> {
        let data = self.data(id)?;
        match data.ty.kind {
            Kind::Scalar { scalar: Scalar::I32 | Scalar::I64, .. } => Ok(data.scalars[0]),
            Kind::Scalar { scalar: Scalar::I8 | Scalar::I16, .. } => {
                Ok(self.emit.resize(data.scalars[0], Scalar::I32, true))
            }
            _ => Err(invalid(format!("the index %{id} is not an integer"))),
        }
    }

    fn step(&self, pointer: Pointer, index: Value) -> Result<Pointer> {
        let (emit, is_struct) = (self.emit, matches!(pointer.ty.kind, Kind::Struct(_)));
        let constant = emit.as_bits(index);
        if is_struct && constant.is_none() {
            return Err(invalid("a member is not chosen by a constant"));
        }
        let ty = pointer.ty.part(constant.unwrap_or(0))?.clone();
        let (place, in_bounds) = match pointer.place {
            Place::Variable(parent) if is_struct => {
                (Place::Variable(emit.member(parent, constant.unwrap_or(0) as u32)), emit.bool(true))
            }
            Place::Variable(parent) => {
                let in_bounds = self.is_below(index, emit.i32(pointer.ty.part_count() as i64));
                let index = if in_bounds == emit.bool(false) { emit.i32(0) } else { self.checked_index(index) };
                (Place::Variable(emit.element(parent, index)), in_bounds)
            }
            Place::Resource { resource, index: None } => {
                (Place::Resource { resource, index: Some(index) }, emit.bool(true))
            }
            Place::Resource { resource, index: element } => {
                self.step_in_buffer(self.open_buffer(resource, element, &pointer.ty)?, index)?
            }
            Place::Buffer(buffer) => self.step_in_buffer(buffer, index)?,
        };
        let in_bounds =
            if in_bounds == emit.bool(true) { pointer.in_bounds } else { emit.and(pointer.in_bounds, in_bounds) };
        Ok(Pointer { ty, place, in_bounds })
    }

    fn step_in_buffer(&self, mut buffer: Buffer, index: Value) -> Result<(Place, Value)> {
        let emit = self.emit;
        let length =
            Some(buffer.placed.ty.part_count()).filter(|&length| length > 0).unwrap_or(u64::MAX).min(i32::MAX as u64);
        let is_first = buffer.indices.is_empty();
        let constant =
            emit.as_bits(index).filter(|&index| index < length && (is_first || buffer.placed.ty.part_count() > 0));
        let (part, offset) = buffer.placed.part(constant.unwrap_or(0))?;
        let member = Subject(buffer.placed.ty.id, constant.map(|member| member as u32));
        buffer.coherence = buffer.coherence.max(Coherence::decorated(|it| self.index.has(member, it)));
        let mut in_bounds = emit.bool(true);
        if constant.is_none() {
            let stride = buffer.placed.stride()?;
            match buffer.descriptor {
                Some(_) if self.input.settings.unchecked && is_first => {}
                Some(descriptor) if is_first => {
                    let count = Fact::Count { first_end: buffer.offset + part.extent()?, stride, limit: length };
                    in_bounds = self.is_below(index, self.prologue.get(descriptor, count));
                }
                Some(_) => in_bounds = self.is_below(index, emit.i32(buffer.placed.ty.part_count().min(length) as i64)),
                None => {}
            }
            buffer.indices.push((if buffer.descriptor.is_some() { self.checked_index(index) } else { index }, stride));
        }
        buffer.offset += offset;
        buffer.placed = part;
        Ok((Place::Buffer(buffer), in_bounds))
    }

    /// Whether an index is from 0 up to the `i32` `count`. Without checks, only a constant is ever outside.
    pub(super) fn is_below(&self, index: Value, count: Value) -> Value {
        if self.input.settings.exposes_faults {
            let [index, count] = [index, count].map(|it| self.emit.resize(it, Scalar::I64, true));
            self.emit.build().effect(Op::CheckIndex, &[index, count]);
        }
        let is_known = self.emit.as_bits(index).and(self.emit.as_bits(count)).is_some();
        if self.input.settings.unchecked && !is_known {
            return self.emit.bool(true);
        }
        self.emit.op(Op::ULt, &[index, self.emit.resize(count, self.emit.scalar(index), false)])
    }

    /// An index that is known not to be negative where it is used.
    pub(super) fn checked_index(&self, index: Value) -> Value {
        if self.emit.as_bits(index).is_some() { index } else { self.emit.resize(index, Scalar::I64, false) }
    }

    pub(super) fn array_length(&self, operands: Operands) -> Result<Value> {
        let [block, member] = operands.first()?;
        let Place::Buffer(Buffer { descriptor: Some(descriptor), offset, placed, .. }) =
            self.step(self.pointer(block)?, self.emit.i32(member.into()))?.place
        else {
            return Err(invalid("only an array in a buffer has a length"));
        };
        let stride = placed.stride()?;
        Ok(self.prologue.get(descriptor, Fact::Count { first_end: offset + stride, stride, limit: u64::MAX }))
    }
}
