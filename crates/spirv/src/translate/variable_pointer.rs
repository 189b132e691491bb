//! Pointers as values.
//!
//! A buffer device address is its number. A *variable pointer*, into a buffer or into shared memory, is no address: it
//! is a key, which names one of the module's pointees, above an offset. An access looks the key up, and compares the
//! offset with the size that it finds. So no value, however it was made, reaches outside.

use std::rc::Rc;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{Func, Function, Global, Inlining, Linkage, Module, Op, Param, Scalar, Signature, Value};
use spirv::Decoration;

use super::emit::Emitter;
use super::place::{Buffer, Memory, Place, Pointer};
use super::{Operation, Translator};
use crate::types::{Placed, Type};
use crate::{Declaration, Result, invalid, unsupported};

const OFFSET_BITS: u32 = 38;
/// What is added to an offset, which may be negative.
const OFFSET_BIAS: i64 = 1 << (OFFSET_BITS - 1);
/// A key is the number of a pointee, from 1, above the element of an array of descriptors.
const ELEMENT_BITS: u32 = 16;
const LAST_ELEMENT: i64 = (1 << ELEMENT_BITS) - 1;
const MOST_POINTEES: usize = (1 << (64 - OFFSET_BITS - ELEMENT_BITS)) - 1;

#[derive(Clone, Copy, PartialEq)]
enum Pointee {
    Resource(usize),
    Shared(Global),
}

/// What variable pointers are made from.
#[derive(Default)]
pub struct Pointees {
    list: Vec<Pointee>,
    /// The functions that give the address and the size for a key: of buffers, and of shared memory.
    lookups: [Option<Func>; 2],
    /// Whether a buffer is written through one.
    pub are_written: bool,
}

impl Pointees {
    /// Defines the lookups, once every function is read.
    pub fn finish(self, module: &mut Module, resources: &mut [Declaration]) {
        for (lookup, is_shared) in self.lookups.into_iter().zip([false, true]) {
            let Some(lookup) = lookup else { continue };
            let emit = Emitter::new(&mut module.functions[lookup]);
            let key = emit.build().params()[0];
            let (mut address, mut size) = (None, emit.i64(0));
            for (number, &pointee) in (1..).zip(&self.list) {
                let (start, bytes) = match (pointee, is_shared) {
                    (Pointee::Resource(resource), false) => {
                        resources[resource].is_written |= self.are_written;
                        let element = resources[resource].length.map(|_| emit.op_int(Op::And, key, LAST_ELEMENT));
                        let args = [emit.i32(resource as i64), element.unwrap_or(emit.i32(0))];
                        (
                            emit.shader(ShaderOp::Address, &args, &[Scalar::Ptr])[0],
                            emit.shader(ShaderOp::Size, &args, &[Scalar::I64])[0],
                        )
                    }
                    (Pointee::Shared(global), true) => {
                        let data = &module.globals[global];
                        let layout = abreast_ir::Layout { width: 1, pointer_bytes: module.pointer_bytes };
                        let start = emit.build().global(global, data);
                        (start, emit.i64(data.ty.size(layout)))
                    }
                    _ => continue,
                };
                let is_named = emit.op_int(Op::Eq, emit.op_int(Op::LShr, key, ELEMENT_BITS.into()), number);
                address = Some(address.map_or(start, |other| emit.select(is_named, start, other)));
                size = emit.select(is_named, bytes, size);
            }
            let address = address.unwrap_or(emit.constant(Scalar::Ptr, 0));
            emit.build().return_values(&[address, size]);
        }
    }
}

impl Translator<'_> {
    /// A pointer as an `i64`.
    pub(super) fn pointer_value(&self, pointer: &Pointer) -> Result<Value> {
        let (emit, buffer) = (self.emit, self.chosen(pointer)?);
        let distance = self.distance(&buffer);
        Ok(match buffer.memory {
            Memory::Chosen { key, .. } => {
                let offset = emit.op_int(Op::Add, distance, OFFSET_BIAS);
                let key = emit.op_int(Op::Shl, emit.resize(key, Scalar::I64, false), OFFSET_BITS.into());
                emit.select(emit.op_int(Op::ULt, offset, 2 * OFFSET_BIAS), emit.op(Op::Or, &[key, offset]), emit.i64(0))
            }
            Memory::At(base) => emit.op(Op::Add, &[emit.convert(Op::PtrToInt, base, Scalar::I64), distance]),
            _ => unreachable!("other memory has been given a key"),
        })
    }

    pub(super) fn unpack_pointer(&self, value: Value, is_shared: bool, ty: &Rc<Type>) -> Buffer {
        let emit = self.emit;
        let key = emit.resize(emit.op_int(Op::LShr, value, OFFSET_BITS.into()), Scalar::I32, false);
        let offset = emit.op_int(Op::Sub, emit.op_int(Op::And, value, 2 * OFFSET_BIAS - 1), OFFSET_BIAS);
        let placed = if self.is_natural(is_shared) { Placed::natural(ty.clone()) } else { Placed::new(ty.clone()) };
        // It may lead into any buffer.
        let coherence = self.unit().coherence.values().copied().max().filter(|_| !is_shared).unwrap_or_default();
        Buffer { indices: vec![(offset, 1)], coherence, ..Buffer::new(Memory::Chosen { is_shared, key }, placed) }
    }

    /// Whether the layout is ours to choose.
    fn is_natural(&self, is_shared: bool) -> bool {
        is_shared && self.unit().globals.blocks.is_none()
    }

    /// The same place, in memory that is known by its key or by its address.
    fn chosen(&self, pointer: &Pointer) -> Result<Buffer> {
        if let Place::Variable(_) = pointer.place {
            return Err(unsupported("a pointer that is a value, other than into a buffer or shared memory,"));
        }
        let (emit, buffer) = (self.emit, self.buffer(pointer)?);
        let (pointee, element) = match buffer.memory {
            Memory::Resource { resource, element } => (Pointee::Resource(resource), element),
            Memory::Shared(global) => (Pointee::Shared(global), emit.i32(0)),
            _ => return Ok(buffer),
        };
        let list = &mut self.unit().pointees.list;
        let number = 1 + list.iter().position(|&it| it == pointee).unwrap_or(list.len());
        if number > MOST_POINTEES {
            return Err(format!("variable pointers pass the limit of {MOST_POINTEES} variables that they lead into"));
        }
        list.extend((number > list.len()).then_some(pointee));
        let key = emit.op_int(Op::Or, emit.op_int(Op::UMin, element, LAST_ELEMENT), (number as i64) << ELEMENT_BITS);
        Ok(Buffer { memory: Memory::Chosen { is_shared: matches!(pointee, Pointee::Shared(_)), key }, ..buffer })
    }

    /// The address and the size of what a key names. The size is 0 if that is nothing.
    pub(super) fn look_up(&self, is_shared: bool, key: Value) -> (Value, Value) {
        let unit = &mut *self.unit();
        let (params, results) =
            (vec![Param::varying(Scalar::I32)], [Scalar::Ptr, Scalar::I64].map(Param::varying).into());
        let signature = Signature { params, results, takes_mask: true, ..Signature::default() };
        let lookup = *unit.pointees.lookups[usize::from(is_shared)].get_or_insert_with(|| {
            let name = if is_shared { "shader.find_shared" } else { "shader.find_buffer" };
            let mut function = Function::new(name, signature.clone(), Linkage::Internal);
            function.inlining = Inlining::Eager;
            unit.module.functions.push(function)
        });
        let found = self.emit.build().call(lookup, &signature, &[key]);
        (found[0], found[1])
    }

    fn pointer_stride(&self, pointer: &Pointer, buffer: &Buffer) -> Result<u64> {
        if self.is_natural(matches!(buffer.memory, Memory::Chosen { is_shared: true, .. })) {
            return Ok(pointer.ty.natural()?.size.max(1));
        }
        let stride = self.index.decoration(pointer.type_id, Decoration::ArrayStride).filter(|&stride| stride > 0);
        stride.map(u64::from).ok_or_else(|| invalid(format!("the type %{} has no `ArrayStride`", pointer.type_id)))
    }

    /// `pointer + count`, as in C.
    pub(super) fn offset_pointer(&self, pointer: Pointer, count: Value) -> Result<Pointer> {
        if self.emit.as_bits(count) == Some(0) {
            return Ok(pointer);
        }
        let mut buffer = self.chosen(&pointer)?;
        let is_address = matches!(buffer.memory, Memory::At(_));
        let count = if is_address { count } else { self.emit.saturate_to_i32(count) };
        buffer.indices.push((count, self.pointer_stride(&pointer, &buffer)?));
        // It may come back from past the end, so only where it is when it is used counts.
        let in_bounds = if is_address { pointer.in_bounds } else { self.emit.bool(true) };
        Ok(Pointer { place: Place::Buffer(buffer), in_bounds, ..pointer })
    }

    pub(super) fn pointer_difference(&self, Operation { ty, operands, .. }: Operation) -> Result<Value> {
        let (emit, [first, second]) = (self.emit, operands.first()?);
        let pointer = self.pointer(first)?;
        let stride = self.pointer_stride(&pointer, &self.chosen(&pointer)?)?;
        let bytes = emit.op(Op::Sub, &[self.scalar(first)?, self.scalar(second)?]);
        Ok(emit.resize(emit.op_int(Op::SDiv, bytes, stride as i64), ty.component()?, true))
    }
}
