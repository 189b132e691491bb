//! Loads and stores. Out of bounds, a load gives zeros and a store does nothing.

use abreast_ir::{MemType, Member, Mode, Op, Scalar, Unroll, Value};

use super::pointer::{Buffer, Place, Pointer};
use super::prologue::{Descriptor, Fact};
use super::sharing::Coherence;
use super::{Item, Operation, Translator};
use crate::binary::Operands;
use crate::types::{Kind, Type, bytes};
use crate::{Result, invalid};

/// Longer arrays are cleared by a loop.
const STRAIGHT_CLEARING_SCALARS: u64 = 32;

impl Translator<'_> {
    pub(super) fn load_item(&mut self, Operation { ty, operands, .. }: Operation) -> Result<Item> {
        let mut pointer = self.pointer(operands.word(0)?)?;
        if let (Place::Resource { resource, index }, Kind::Image(_) | Kind::Sampler) =
            (&pointer.place, &pointer.ty.kind)
        {
            return self.handle(*resource, *index, &pointer.ty).map(Item::Handle);
        }
        if let Place::Buffer(buffer) = &mut pointer.place {
            buffer.coherence = buffer.coherence.max(Coherence::of_access(operands.get(1).unwrap_or(0)));
            buffer.mode = if buffer.coherence == Coherence::None { buffer.mode } else { Mode::Buffer };
        }
        let scalars = self.load(&pointer)?;
        self.data_item(ty, scalars)
    }

    pub(super) fn store_item(&mut self, pointer: &Pointer, id: u32) -> Result<()> {
        match self.item(id)? {
            Item::Zeros(_) => self.store_zeros(pointer),
            _ => self.store(pointer, &self.data(id)?.scalars),
        }
    }

    pub(super) fn copy_memory(&self, operands: Operands) -> Result<()> {
        let [to, from] = operands.first()?;
        self.store(&self.pointer(to)?, &self.load(&self.pointer(from)?)?)
    }

    fn load(&self, pointer: &Pointer) -> Result<Vec<Value>> {
        let emit = self.emit;
        if let Place::Buffer(buffer) = &pointer.place {
            if let Some(values) = self.load_in_prologue(buffer)? {
                return Ok(values);
            }
            self.before_load(buffer.coherence);
        }
        self.access(pointer, &pointer.ty.scalars()?, |derefs| derefs.iter().map(|&deref| emit.load(deref)).collect())
    }

    /// What cannot change, and lies at a constant offset, is read once for a dispatch.
    fn load_in_prologue(&self, buffer: &Buffer) -> Result<Option<Vec<Value>>> {
        let Some(descriptor @ Descriptor::Fixed(_)) = buffer.descriptor else { return Ok(None) };
        let count = buffer.placed.ty.scalar_count as usize;
        if buffer.mode != Mode::Constant || !buffer.indices.is_empty() || !self.prologue.has_room_for(count) {
            return Ok(None);
        }
        let get = |(offset, scalar)| self.prologue.get(descriptor, Fact::Constant { offset, scalar });
        Ok(Some(scalars_of(buffer)?.into_iter().map(get).collect()))
    }

    pub(super) fn store(&self, pointer: &Pointer, values: &[Value]) -> Result<()> {
        self.check_fit(&pointer.ty, values)?;
        if self.is_table(pointer)? {
            return Ok(());
        }
        self.access(pointer, &[], |derefs| {
            derefs.iter().zip(values).for_each(|(&deref, &value)| self.emit.store(deref, value));
            Vec::new()
        })?;
        Ok(())
    }

    /// Whether a pointer that is written through leads to a table, which holds already what is stored.
    pub(super) fn is_table(&self, pointer: &Pointer) -> Result<bool> {
        match &pointer.place {
            Place::Variable(deref) if self.is_input(*deref) => Err(invalid("an input is written")),
            Place::Variable(deref) => Ok(self.emit.build().deref_of(*deref).mode == Mode::Constant),
            Place::Buffer(Buffer { mode: Mode::Constant, .. }) => {
                Err(invalid("a resource that is read-only is written"))
            }
            _ => Ok(false),
        }
    }

    pub(super) fn store_zeros(&self, pointer: &Pointer) -> Result<()> {
        match pointer.place {
            Place::Variable(deref) if !self.is_table(pointer)? => {
                self.emit.guarded(pointer.in_bounds, &[], || {
                    self.clear(deref, &pointer.ty);
                    Vec::new()
                });
                Ok(())
            }
            _ => self.store(pointer, &self.emit.zeros(&pointer.ty.scalars()?)),
        }
    }

    fn clear(&self, deref: Value, ty: &Type) {
        let emit = self.emit;
        match &ty.kind {
            Kind::Sequence { element, length, .. } if ty.scalar_count > STRAIGHT_CLEARING_SCALARS => {
                let zero = emit.i32(0);
                let label = emit.build().open_loop(Unroll::Auto, &[zero], &[]);
                let index = emit.build().params()[0];
                let is_done = emit.op(Op::SLe, &[emit.i32(*length as i64), index]);
                emit.build().exit_if(is_done, label, &[]);
                let part = emit.element(deref, index);
                self.clear(part, element);
                let next = emit.op_int(Op::Add, index, 1);
                emit.build().yield_values(&[next]);
                emit.build().close();
            }
            _ => match ty.as_scalar().map(|scalar| emit.constant(scalar, 0)) {
                Some(zero) => emit.store(deref, zero),
                None => self.for_each_part(deref, ty, |part, ty| self.clear(part, ty)),
            },
        }
    }

    fn for_each_part(&self, deref: Value, ty: &Type, mut visit: impl FnMut(Value, &Type)) {
        match &ty.kind {
            Kind::Struct(members) => (0..).zip(members).for_each(|(index, member)| {
                let part = self.emit.member(deref, index);
                visit(part, &member.ty);
            }),
            Kind::Sequence { element, length, .. } => {
                (0..*length).map(|index| self.emit.i32(index as i64)).for_each(|index| {
                    let part = self.emit.element(deref, index);
                    visit(part, element);
                })
            }
            _ => {}
        }
    }

    fn collect_derefs(&self, deref: Value, ty: &Type, derefs: &mut Vec<Value>) {
        match ty.as_scalar() {
            Some(_) => derefs.push(deref),
            None => self.for_each_part(deref, ty, |part, ty| self.collect_derefs(part, ty, derefs)),
        }
    }

    /// Runs `action`, in the lanes that are in bounds, on the derefs of the pointee's scalars.
    pub(super) fn access(
        &self,
        pointer: &Pointer,
        results: &[Scalar],
        action: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> Result<Vec<Value>> {
        let emit = self.emit;
        let buffer = match &pointer.place {
            Place::Variable(deref) => {
                return Ok(emit.guarded(pointer.in_bounds, results, || {
                    let mut derefs = Vec::new();
                    self.collect_derefs(*deref, &pointer.ty, &mut derefs);
                    action(&derefs)
                }));
            }
            Place::Resource { resource, index } => &self.open_buffer(*resource, *index, &pointer.ty)?,
            Place::Buffer(buffer) => buffer,
        };
        let mut in_bounds = pointer.in_bounds;
        if let Some(descriptor) =
            buffer.descriptor.filter(|_| buffer.indices.is_empty() && !self.input.settings.unchecked)
        {
            let count = Fact::Count { first_end: buffer.offset + buffer.placed.extent()?, stride: 1, limit: 1 };
            in_bounds = emit.and(in_bounds, emit.op_int(Op::Ne, self.prologue.get(descriptor, count), 0));
        }
        let scalars = scalars_of(buffer)?;
        Ok(emit.guarded(in_bounds, results, || {
            action(&self.derefs_at(buffer.base, buffer.mode, &buffer.indices, &scalars))
        }))
    }

    /// The derefs of scalars that lie at their offsets from `base + Σ index × stride`.
    pub(super) fn derefs_at(
        &self,
        base: Value,
        mode: Mode,
        indices: &[(Value, u64)],
        scalars: &[(u64, Scalar)],
    ) -> Vec<Value> {
        let members = scalars.iter().map(|&(offset, scalar)| Member { offset, ty: MemType::value(scalar) }).collect();
        let end = scalars.iter().map(|&(offset, scalar)| offset + bytes(scalar)).max().unwrap_or(0);
        let ty = indices
            .iter()
            .rfold(MemType::structure(members, end), |element, &(_, stride)| MemType::array(element, 0, stride));
        let mut builder = self.emit.build();
        let start = builder.cast(base, mode, ty);
        let element = indices.iter().fold(start, |parent, &(index, _)| builder.element(parent, index));
        (0..scalars.len() as u32).map(|member| builder.member(element, member)).collect()
    }
}

/// The offset and type of each scalar of the pointee.
fn scalars_of(buffer: &Buffer) -> Result<Vec<(u64, Scalar)>> {
    let mut scalars = Vec::with_capacity(buffer.placed.ty.scalars()?.len());
    buffer.placed.collect_scalars(buffer.offset, &mut scalars)?;
    Ok(scalars)
}
