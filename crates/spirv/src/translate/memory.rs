//! Loads and stores. Out of bounds, a load gives zeros and a store does nothing.

use std::rc::Rc;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{MemType, Member, Mode, Op, Scalar, Value};

use super::coherence::Coherence;
use super::item::Item;
use super::place::{Buffer, Memory, Place, Pointer};
use super::{Operation, Translator};
use crate::binary::Operands;
use crate::types::{Kind, Type};
use crate::{Result, invalid};

/// A place in a buffer, with its memory found.
struct Located {
    base: Value,
    mode: Mode,
    indices: Vec<(Value, u64)>,
    offset: u64,
    in_bounds: Value,
}

impl Translator<'_> {
    pub(super) fn load_item(&self, Operation { ty, operands, .. }: Operation) -> Result<Item> {
        let mut pointer = self.pointer(operands.word(0)?)?;
        if let Kind::Image(_) | Kind::Sampler = pointer.ty.kind {
            return self.handle(&pointer).map(Item::Handle);
        }
        if let Place::Buffer(buffer) = &mut pointer.place {
            buffer.coherence = buffer.coherence.max(Coherence::of_access(operands.get(1).unwrap_or(0)));
        }
        self.load_value(&pointer, ty)
    }

    pub(super) fn load_value(&self, pointer: &Pointer, ty: &Rc<Type>) -> Result<Item> {
        if !matches!(pointer.place, Place::Variable(_)) {
            let buffer = self.buffer(pointer)?;
            if let Memory::Resource { resource, .. } = buffer.memory {
                self.unit().resources[resource].is_coherent |= buffer.coherence != Coherence::None;
            }
            self.before_load(buffer.coherence);
        }
        if ty.is_large() { self.load_large(pointer, ty) } else { self.data_item(ty, self.load(pointer)?) }
    }

    pub(super) fn store_item(&self, pointer: &Pointer, item: &Item) -> Result<()> {
        let is_whole = matches!(item, Item::Stored(..) | Item::Zeros(_))
            || matches!(item, Item::Constant(it) if !it.ty.has_matrix);
        if pointer.ty.is_large() && is_whole {
            return self.store_large(pointer, item);
        }
        self.store(pointer, &self.split(item)?.scalars)
    }

    pub(super) fn copy_memory(&self, operands: Operands) -> Result<()> {
        let (to, from) = (self.pointer(operands.word(0)?)?, self.pointer(operands.word(1)?)?);
        self.store_item(&to, &self.load_value(&from, &from.ty)?)
    }

    pub(super) fn load(&self, pointer: &Pointer) -> Result<Vec<Value>> {
        let (emit, scalars) = (self.emit, pointer.ty.scalars()?);
        if let Place::Buffer(buffer @ Buffer { memory: Memory::Resource { resource, element }, .. }) = &pointer.place
            && buffer.indices.is_empty()
        {
            let offsets: Vec<Value> = scalars_of(buffer, buffer.offset)?.iter().map(|it| emit.i64(it.offset)).collect();
            return Ok(self.on_resource(ShaderOp::Read, *resource, *element, &offsets, &scalars));
        }
        self.access(pointer, &scalars, |derefs| {
            derefs.iter().zip(&scalars).map(|(&deref, &to)| self.held_as(emit.load(deref), to)).collect()
        })
    }

    /// A cooperative matrix may hold its halves as floats.
    fn held_as(&self, value: Value, to: Scalar) -> Value {
        if to.is_float() { self.emit.convert(Op::FConvert, value, to) } else { value }
    }

    pub(super) fn store(&self, pointer: &Pointer, values: &[Value]) -> Result<()> {
        self.check_fit(&pointer.ty, values)?;
        if self.is_writable(pointer)? {
            self.access(pointer, &[], |derefs| {
                for (&deref, &value) in derefs.iter().zip(values) {
                    let held = self.emit.build().deref_of(deref).ty.as_value();
                    self.emit.store(deref, held.map_or(value, |ty| self.held_as(value, ty.scalar)));
                }
                Vec::new()
            })?;
        }
        Ok(())
    }

    /// Notes a write. False for a table, which holds already what is stored.
    pub(super) fn is_writable(&self, pointer: &Pointer) -> Result<bool> {
        match pointer.place {
            Place::Variable(deref) if self.is_input(deref) => return Err(invalid("an input is written")),
            Place::Variable(deref) => return Ok(self.emit.build().deref_of(deref).mode != Mode::Constant),
            Place::Resource { resource, .. }
            | Place::Buffer(Buffer { memory: Memory::Resource { resource, .. }, .. }) => {
                self.unit().resources[resource].is_written = true;
            }
            Place::Buffer(Buffer { memory: Memory::Chosen { is_shared: false, .. }, .. }) => {
                self.unit().pointees.are_written = true;
            }
            Place::Buffer(_) => {}
        }
        Ok(true)
    }

    fn collect_derefs(&self, deref: Value, ty: &Type, derefs: &mut Vec<Value>) {
        let emit = self.emit;
        match &ty.kind {
            Kind::Struct(members) => {
                (0..)
                    .zip(members)
                    .for_each(|(index, it)| self.collect_derefs(emit.member(deref, index), &it.ty, derefs));
            }
            Kind::Sequence { element, length, .. } => {
                (0..*length)
                    .for_each(|it| self.collect_derefs(emit.element(deref, emit.i32(it as i64)), element, derefs));
            }
            _ => derefs.push(deref),
        }
    }

    /// Runs `action`, in the lanes that are in bounds, on the derefs of the pointee's scalars.
    pub(super) fn access(
        &self,
        pointer: &Pointer,
        results: &[Scalar],
        action: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> Result<Vec<Value>> {
        if let Place::Variable(deref) = pointer.place {
            return Ok(self.emit.guarded(pointer.in_bounds, results, || {
                let mut derefs = Vec::new();
                self.collect_derefs(deref, &pointer.ty, &mut derefs);
                action(&derefs)
            }));
        }
        let buffer = self.buffer(pointer)?;
        let (located, extent) = (self.locate(&buffer, pointer.in_bounds)?, buffer.placed.extent()?);
        let members = scalars_of(&buffer, located.offset)?;
        Ok(self.emit.guarded(located.in_bounds, results, || action(&self.derefs_at(&located, members, extent))))
    }

    /// The deref of the whole pointee, and whether that is in bounds.
    pub(super) fn whole(&self, pointer: &Pointer) -> Result<(Value, Value)> {
        if let Place::Variable(deref) = pointer.place {
            return Ok((deref, pointer.in_bounds));
        }
        let buffer = self.buffer(pointer)?;
        let located = self.locate(&buffer, pointer.in_bounds)?;
        let member = Member { offset: located.offset, ty: buffer.placed.memory_type()? };
        Ok((self.derefs_at(&located, vec![member], buffer.placed.extent()?)[0], located.in_bounds))
    }

    fn locate(&self, buffer: &Buffer, mut in_bounds: Value) -> Result<Located> {
        let (emit, mut indices, mut offset) = (self.emit, buffer.indices.clone(), buffer.offset);
        let (base, mode) = match buffer.memory {
            Memory::Resource { resource, element } => {
                if indices.is_empty() {
                    let end = offset + buffer.placed.extent()?;
                    in_bounds = emit.and(in_bounds, self.holds(resource, element, [end, 1, 1], emit.i32(0)));
                }
                (self.on_resource(ShaderOp::Address, resource, element, &[], &[Scalar::Ptr])[0], Mode::Buffer)
            }
            Memory::Shared(global) => (self.global(global), Mode::Shared),
            Memory::Chosen { is_shared, key } => {
                let ((base, size), distance) = (self.look_up(is_shared, key), self.distance(buffer));
                let starts = emit.op_int(Op::USubSat, size, buffer.placed.extent()?.saturating_sub(1) as i64);
                (in_bounds, indices, offset) =
                    (emit.and(in_bounds, emit.in_bounds(distance, starts)), vec![(distance, 1)], 0);
                (base, if is_shared { Mode::Shared } else { Mode::Buffer })
            }
            Memory::At(base) => (base, Mode::Buffer),
        };
        Ok(Located { base, mode, indices, offset, in_bounds })
    }

    /// The derefs of the members of a struct that lies at `base + Σ index × stride`.
    fn derefs_at(&self, located: &Located, members: Vec<Member>, extent: u64) -> Vec<Value> {
        let (count, indices) = (members.len() as u32, located.indices.iter());
        let record = MemType::structure(members, located.offset + extent);
        let ty = indices.clone().rfold(record, |element, &(_, stride)| MemType::array(element, 0, stride));
        let mut builder = self.emit.build();
        let start = builder.cast(located.base, located.mode, ty);
        let element = indices.fold(start, |parent, &(index, _)| builder.element(parent, index));
        (0..count).map(|member| builder.member(element, member)).collect()
    }
}

/// The scalars of a pointee that starts at `offset`.
fn scalars_of(buffer: &Buffer, offset: u64) -> Result<Vec<Member>> {
    let mut scalars = Vec::with_capacity(buffer.placed.ty.scalars()?.len());
    buffer.placed.collect_scalars(offset, &mut scalars)?;
    Ok(scalars.into_iter().map(|(offset, scalar)| Member { offset, ty: MemType::value(scalar) }).collect())
}
