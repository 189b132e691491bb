//! What ids stand for.

use std::rc::Rc;

use abreast_ir::{Global, Value};

use super::Translator;
use super::place::Pointer;
use crate::binary::Operands;
use crate::types::{Placed, Type};
use crate::{Result, invalid, unsupported};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Item {
    Type(Rc<Type>),
    Data(Data),
    Constant(Constant),
    /// A value of zeros, which may be too large to spell out.
    Zeros(Rc<Type>),
    /// A large value, and the deref of the memory that holds it. That changes only when the id is defined again.
    Stored(Rc<Type>, Value),
    Variable(Variable),
    Pointer(Pointer),
    Handle(Handle),
    /// A declaration that failed with this message, which matters only if it is used.
    Failed(Rc<str>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Data {
    pub ty: Rc<Type>,
    pub scalars: Rc<[Value]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Rc<Type>,
    pub bits: Rc<[u64]>,
}

/// One that is declared outside the functions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The pointee.
    pub ty: Rc<Type>,
    pub type_id: u32,
    pub home: Home,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Home {
    Global(Global),
    FirstElement(Global),
    /// Shared memory that is reached by offsets.
    Bytes(Global, Placed),
    Resource {
        resource: usize,
        is_array: bool,
    },
}

/// An image, a sampler, or both.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Handle {
    /// A resource and its element.
    pub image: Option<(usize, Value)>,
    pub sampler: (usize, Value),
}

impl Item {
    /// Its type, if it is a value.
    pub fn ty(&self) -> Option<&Rc<Type>> {
        match self {
            Item::Data(Data { ty, .. })
            | Item::Constant(Constant { ty, .. })
            | Item::Zeros(ty)
            | Item::Stored(ty, _) => Some(ty),
            _ => None,
        }
    }

    /// The same item with other values of the IR.
    pub fn map_values(mut self, map: &mut impl FnMut(Value) -> Value) -> Item {
        match &mut self {
            Item::Data(data) => data.scalars = data.scalars.iter().map(|&it| map(it)).collect(),
            Item::Stored(_, value) => *value = map(*value),
            Item::Handle(Handle { image, sampler }) => {
                image.iter_mut().chain([sampler]).for_each(|(_, it)| *it = map(*it))
            }
            Item::Pointer(pointer) => pointer.values().into_iter().for_each(|value| *value = map(*value)),
            _ => {}
        }
        self
    }
}

impl Translator<'_> {
    pub(super) fn data_item(&self, ty: &Rc<Type>, scalars: Vec<Value>) -> Result<Item> {
        self.check_fit(ty, &scalars)?;
        self.unit().work += scalars.len() / 4;
        Ok(Item::Data(Data { ty: ty.clone(), scalars: scalars.into() }))
    }

    pub(super) fn check_fit(&self, ty: &Type, scalars: &[Value]) -> Result<()> {
        self.check_types()?;
        let fits = scalars.iter().map(|&value| self.emit.scalar(value)).eq(ty.scalars()?);
        if fits { Ok(()) } else { Err(invalid(format!("a value does not have the type %{}", ty.id))) }
    }

    pub(super) fn is_type(&self, id: u32) -> bool {
        matches!(self.unit().items.get(&id), Some(Item::Type(_) | Item::Failed(_)))
    }

    /// A variable is given as the pointer to it.
    pub(super) fn item(&self, id: u32) -> Result<Item> {
        let item = self.items.get(&id).cloned().or_else(|| self.unit().items.get(&id).cloned());
        match item.ok_or_else(|| invalid(format!("%{id} is used but not defined")))? {
            Item::Failed(message) => Err(message.to_string()),
            Item::Variable(variable) => Ok(Item::Pointer(self.pointer_to(variable))),
            item => Ok(item),
        }
    }

    pub(super) fn ty(&self, id: u32) -> Result<Rc<Type>> {
        match self.item(id)? {
            Item::Type(ty) => Ok(ty),
            _ => Err(invalid(format!("%{id} is not a type"))),
        }
    }

    pub(super) fn data(&self, id: u32) -> Result<Data> {
        self.split(&self.item(id)?)
    }

    /// A value as its scalars.
    pub(super) fn split(&self, item: &Item) -> Result<Data> {
        let (ty, scalars) = match item {
            Item::Data(data) => return Ok(data.clone()),
            Item::Constant(Constant { ty, bits }) => (
                ty,
                ty.scalars()?.into_iter().zip(bits.iter()).map(|(it, &bits)| self.emit.constant(it, bits)).collect(),
            ),
            Item::Zeros(ty) => (ty, self.emit.zeros(&ty.scalars()?)),
            Item::Stored(ty, deref) => (ty, self.load(&self.variable_pointer(ty, *deref))?),
            Item::Pointer(pointer) => (&self.ty(pointer.type_id)?, vec![self.pointer_value(pointer)?]),
            Item::Handle(_) => return Err(unsupported("an image or a sampler that is chosen at run time")),
            _ => return Err(invalid("an operand is not a value")),
        };
        self.check_fit(ty, &scalars)?;
        self.unit().work += scalars.len() / 4;
        Ok(Data { ty: ty.clone(), scalars: scalars.into() })
    }

    /// The scalars of a value, of which there must be some.
    pub(super) fn scalars(&self, id: u32) -> Result<Rc<[Value]>> {
        Some(self.data(id)?.scalars).filter(|it| !it.is_empty()).ok_or_else(|| invalid(format!("%{id} is empty")))
    }

    pub(super) fn sized(&self, id: u32, count: usize) -> Result<Rc<[Value]>> {
        let scalars = Some(self.scalars(id)?).filter(|it| it.len() == count);
        scalars.ok_or_else(|| invalid(format!("%{id} should have {count} components")))
    }

    pub(super) fn scalar(&self, id: u32) -> Result<Value> {
        Ok(self.sized(id, 1)?[0])
    }

    pub(super) fn constant(&self, id: u32) -> Result<u64> {
        self.emit.as_bits(self.scalar(id)?).ok_or_else(|| invalid(format!("%{id} is not a constant")))
    }

    /// Applies `each` to the first components of `N` operands, then to the second, and so on. A scalar is repeated.
    pub(super) fn map<const N: usize>(
        &self,
        operands: Operands,
        each: impl FnMut([Value; N]) -> Value,
    ) -> Result<Vec<Value>> {
        let operands = operands.first::<N>()?.iter().map(|&id| self.scalars(id)).collect::<Result<Vec<_>>>()?;
        let count = operands.iter().map(|it| it.len()).max().unwrap_or(0);
        if operands.iter().any(|it| it.len() != count && it.len() != 1) {
            return Err(invalid("the operands differ in size"));
        }
        let components = |at: usize| std::array::from_fn(|operand| operands[operand][at % operands[operand].len()]);
        Ok((0..count).map(components).map(each).collect())
    }
}
