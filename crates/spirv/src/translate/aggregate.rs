//! Large values, which stay in memory. Each gets a variable of its own, and a later pass drops the needless copies.

use std::rc::Rc;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{BranchHint, Scalar, Value};
use spirv::Op;

use super::item::{Constant, Item};
use super::place::{Place, Pointer};
use super::{Operation, Translator};
use crate::types::{Kind, Type};
use crate::{Result, invalid};

impl Translator<'_> {
    /// None if the operation works on scalars.
    pub(super) fn aggregate(&mut self, id: u32, Operation { op, ty, operands }: Operation) -> Result<Option<Item>> {
        let operand = |position| self.item(operands.word(position)?);
        let is_stored = |id: &u32| matches!(self.items.get(id), Some(Item::Stored(..)));
        let deref = match op {
            Op::CompositeExtract => return self.extract(operand(0)?, ty, operands.skip(1).0),
            _ if !ty.is_large() => return Ok(None),
            Op::CopyLogical => self.copy_of(ty, &operand(0)?)?,
            Op::CompositeConstruct if operands.0.iter().any(is_stored) => {
                let deref = self.local(ty)?;
                for (index, &part) in (0..).zip(operands.0) {
                    self.store_item(&self.part(ty, deref, &[index])?, &self.item(part)?)?;
                }
                deref
            }
            Op::CompositeInsert if is_stored(&operands.word(1)?) => {
                let whole = operands.word(1)?;
                let is_spent = self.control.inserted.contains(&whole) && self.input.usage.is_insert_used_once(whole);
                let deref = match operand(1)? {
                    Item::Stored(old, deref) if is_spent && old == *ty => deref,
                    whole => self.copy_of(ty, &whole)?,
                };
                self.store_item(&self.part(ty, deref, operands.skip(2).0)?, &operand(0)?)?;
                self.control.inserted.insert(id);
                deref
            }
            Op::Select => {
                let (emit, deref) = (self.emit, self.local(ty)?);
                let condition = emit.expect(self.scalar(operands.word(0)?)?, Scalar::Bool);
                emit.build().open_if(condition, BranchHint::None, &[]);
                self.store_item(&self.variable_pointer(ty, deref), &operand(1)?)?;
                emit.build().open_else();
                self.store_item(&self.variable_pointer(ty, deref), &operand(2)?)?;
                emit.build().close();
                deref
            }
            _ => return Ok(None),
        };
        Ok(Some(Item::Stored(ty.clone(), deref)))
    }

    fn extract(&self, whole: Item, ty: &Rc<Type>, path: &[u32]) -> Result<Option<Item>> {
        Ok(Some(match whole {
            Item::Stored(whole, deref) => match self.part(&whole, deref, path)? {
                Pointer { ty, place: Place::Variable(deref), .. } if ty.is_large() => Item::Stored(ty, deref),
                part => self.load_value(&part, ty)?,
            },
            Item::Constant(whole) => {
                Item::Constant(Constant { ty: ty.clone(), bits: whole.bits[whole.ty.range_of(path)?].into() })
            }
            Item::Zeros(_) => Item::Zeros(ty.clone()),
            _ => return Ok(None),
        }))
    }

    fn part(&self, ty: &Rc<Type>, mut deref: Value, path: &[u32]) -> Result<Pointer> {
        let mut ty = ty;
        for &index in path {
            deref = match ty.kind {
                _ if u64::from(index) >= ty.part_count() => {
                    return Err(invalid(format!("index {index} is out of range")));
                }
                Kind::Struct(_) => self.emit.member(deref, index),
                _ => self.emit.element(deref, self.emit.i32(index.into())),
            };
            ty = ty.part(index.into())?;
        }
        Ok(self.variable_pointer(ty, deref))
    }

    fn copy_of(&self, ty: &Rc<Type>, item: &Item) -> Result<Value> {
        let deref = self.local(ty)?;
        match item.ty() {
            Some(from) if from != ty => self.store_large(&self.variable_pointer(ty, deref), item)?,
            _ => self.store_item(&self.variable_pointer(ty, deref), item)?,
        }
        Ok(deref)
    }

    /// The deref of memory that holds a large value.
    pub(super) fn memory_of(&self, item: &Item) -> Result<Value> {
        match item {
            Item::Stored(_, deref) => Ok(*deref),
            Item::Constant(constant) if !constant.ty.has_matrix => self.table(constant).map(|table| self.global(table)),
            _ => self.copy_of(item.ty().ok_or_else(|| invalid("an operand is not a value"))?, item),
        }
    }

    pub(super) fn load_large(&self, pointer: &Pointer, ty: &Rc<Type>) -> Result<Item> {
        check_match(&pointer.ty, ty)?;
        let (copy, (from, in_bounds)) = (self.local(ty)?, self.whole(pointer)?);
        self.emit.shader(ShaderOp::Copy, &[copy, from, in_bounds], &[]);
        Ok(Item::Stored(ty.clone(), copy))
    }

    pub(super) fn store_large(&self, pointer: &Pointer, item: &Item) -> Result<()> {
        check_match(&pointer.ty, item.ty().unwrap_or(&pointer.ty))?;
        if !self.is_writable(pointer)? {
            return Ok(());
        }
        let (emit, (to, in_bounds)) = (self.emit, self.whole(pointer)?);
        let from = if let Item::Zeros(_) = item { None } else { Some(self.memory_of(item)?) };
        emit.guarded(in_bounds, &[], || {
            emit.shader(ShaderOp::Copy, &[to, from.unwrap_or(to), emit.bool(from.is_some())], &[])
        });
        Ok(())
    }
}

fn check_match(a: &Type, b: &Type) -> Result<()> {
    b.natural()?;
    if a.matches_logically(b) { Ok(()) } else { Err(invalid(format!("the types %{} and %{} differ", a.id, b.id))) }
}
