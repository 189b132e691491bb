//! Pointers and access chains, with the tests that keep them in bounds.
//!
//! In a buffer, the first index that is not a constant is compared with the number of elements that the buffer holds.
//! Any other is compared with the length of its array, which keeps the access within that element.

use std::rc::Rc;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{Op, Scalar, Value};
use spirv::{Capability, StorageClass};

use super::coherence::Coherence;
use super::item::Item;
use super::place::{Buffer, Memory, Place, Pointer};
use super::{Operation, Translator};
use crate::binary::Operands;
use crate::index::Subject;
use crate::types::{Kind, Placed, Type};
use crate::{Result, invalid};

impl Translator<'_> {
    pub(super) fn variable_pointer(&self, ty: &Rc<Type>, deref: Value) -> Pointer {
        Pointer { ty: ty.clone(), type_id: 0, place: Place::Variable(deref), in_bounds: self.emit.bool(true) }
    }

    pub(super) fn pointer(&self, id: u32) -> Result<Pointer> {
        let data = match self.item(id)? {
            Item::Pointer(pointer) => return Ok(pointer),
            item => self.split(&item)?,
        };
        // Looked up again, because a struct may hold the pointer's forward declaration.
        let (&Kind::Pointer { class, pointee }, &[value]) = (&self.ty(data.ty.id)?.kind, &data.scalars[..]) else {
            return Err(invalid(format!("%{id} is not a pointer")));
        };
        let ty = self.ty(pointee)?;
        let buffer = match class {
            // Hosts trust a shader without this capability to stay within its descriptors.
            StorageClass::PhysicalStorageBuffer
                if !self.index.has_capability(Capability::PhysicalStorageBufferAddresses) =>
            {
                return Err(invalid("an address is used without the capability `PhysicalStorageBufferAddresses`"));
            }
            StorageClass::PhysicalStorageBuffer => {
                Buffer::new(Memory::At(self.emit.convert(Op::IntToPtr, value, Scalar::Ptr)), Placed::new(ty.clone()))
            }
            _ => self.unpack_pointer(value, class == StorageClass::Workgroup, &ty),
        };
        Ok(Pointer { ty, type_id: data.ty.id, place: Place::Buffer(buffer), in_bounds: self.emit.bool(true) })
    }

    /// How far a place is from the start of its memory, as an `i64`.
    pub(super) fn distance(&self, buffer: &Buffer) -> Value {
        let emit = self.emit;
        let term = |&(index, stride): &(Value, u64)| {
            emit.op_int(Op::Mul, emit.resize(index, Scalar::I64, true), stride as i64)
        };
        emit.reduce(Op::Add, buffer.indices.iter().map(term).chain([emit.i64(buffer.offset)]))
    }

    pub(super) fn access_chain(&self, Operation { op, ty, operands }: Operation) -> Result<Item> {
        let (mut pointer, mut indices) = (self.pointer(operands.word(0)?)?, operands.skip(1));
        if matches!(op, spirv::Op::PtrAccessChain | spirv::Op::InBoundsPtrAccessChain) {
            pointer = self.offset_pointer(pointer, self.index_value(indices.word(0)?)?)?;
            indices = indices.skip(1);
        }
        for &index in indices.0 {
            pointer = self.step(pointer, self.index_value(index)?)?;
        }
        Ok(Item::Pointer(Pointer { type_id: ty.id, ..pointer }))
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
        let (constant, length) = (emit.as_bits(index), pointer.ty.part_count());
        if is_struct && constant.is_none() {
            return Err(invalid("a member is not chosen by a constant"));
        }
        let ty = pointer.ty.part(constant.unwrap_or(0))?.clone();
        let (place, in_bounds) = match pointer.place {
            Place::Variable(parent) if is_struct => {
                (Place::Variable(emit.member(parent, constant.unwrap_or(0) as u32)), emit.bool(true))
            }
            Place::Variable(parent) => {
                let in_bounds = emit.in_bounds(index, emit.i32(length as i64));
                let index =
                    if constant.is_some_and(|it| it >= length) { emit.i32(0) } else { self.checked_index(index) };
                (Place::Variable(emit.element(parent, index)), in_bounds)
            }
            Place::Resource { resource, element: None } => {
                (Place::Resource { resource, element: Some(emit.saturate_to_i32(index)) }, emit.bool(true))
            }
            _ => self.step_in_buffer(self.buffer(&pointer)?, index)?,
        };
        Ok(Pointer { ty, type_id: 0, place, in_bounds: emit.and(pointer.in_bounds, in_bounds) })
    }

    fn step_in_buffer(&self, mut buffer: Buffer, index: Value) -> Result<(Place, Value)> {
        let (emit, length) = (self.emit, buffer.placed.ty.part_count().min(i32::MAX as u64));
        let meets_size = match buffer.memory {
            Memory::Resource { .. } => buffer.indices.is_empty(),
            memory => !matches!(memory, Memory::Shared(_)),
        };
        let limit = if length == 0 && meets_size { i32::MAX as u64 } else { length };
        let constant = emit.as_bits(index).filter(|&index| index < limit);
        let (part, offset) = buffer.placed.part(constant.unwrap_or(0))?;
        let member = Subject(buffer.placed.ty.id, constant.map(|member| member as u32));
        buffer.coherence = buffer.coherence.max(Coherence::decorated(|it| self.index.has(member, it)));
        let mut in_bounds = emit.bool(true);
        if constant.is_none() {
            let stride = buffer.placed.stride()?;
            let is_signed = matches!(buffer.memory, Memory::At(_) | Memory::Chosen { .. });
            if let (Memory::Resource { resource, element }, true) = (buffer.memory, meets_size) {
                in_bounds = self.holds(resource, element, [buffer.offset + part.extent()?, stride, limit], index);
            } else if !is_signed {
                in_bounds = emit.in_bounds(index, emit.i32(length as i64));
            }
            buffer.indices.push((if is_signed { index } else { self.checked_index(index) }, stride));
        }
        buffer.offset += offset;
        buffer.placed = part;
        Ok((Place::Buffer(buffer), in_bounds))
    }

    /// Whether a buffer holds an element of an array, which is given as for [`ShaderOp::Count`].
    pub(super) fn holds(&self, resource: usize, element: Value, array: [u64; 3], index: Value) -> Value {
        let args = [&array.map(|it| self.emit.i64(it))[..], &[index]].concat();
        self.on_resource(ShaderOp::Holds, resource, element, &args, &[Scalar::Bool])[0]
    }

    /// An index that is known not to be negative where it is used.
    fn checked_index(&self, index: Value) -> Value {
        if self.emit.as_bits(index).is_some() { index } else { self.emit.resize(index, Scalar::I64, false) }
    }

    pub(super) fn array_length(&self, operands: Operands) -> Result<Value> {
        let [block, member] = operands.first()?;
        let Place::Buffer(Buffer { memory: Memory::Resource { resource, element }, offset, placed, .. }) =
            self.step(self.pointer(block)?, self.emit.i32(member.into()))?.place
        else {
            return Err(invalid("only an array in a buffer has a length"));
        };
        let stride = placed.stride()?;
        let array = [offset + stride, stride, i32::MAX as u64].map(|it| self.emit.i64(it));
        Ok(self.on_resource(ShaderOp::Count, resource, element, &array, &[Scalar::I32])[0])
    }
}
