//! The types of SPIR-V. A value of a type is its scalars, in order.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use abreast_base::limits::{OBJECT_BYTES, TYPE_DEPTH};
use abreast_ir::{MemKind, MemType, Member as MemMember, Scalar};
use spirv::StorageClass::{self, PhysicalStorageBuffer, StorageBuffer, Workgroup};

use crate::{ImageType, Result, invalid, limits};

/// A value of more scalars stays in memory.
const SPLIT_SCALARS: u64 = 64;

pub struct Type {
    pub id: u32,
    pub kind: Kind,
    /// How many scalars a value has.
    pub scalar_count: u64,
    /// The layout of a variable, which is ours to choose; none for what a variable cannot hold.
    pub natural: Option<Natural>,
    /// Whether it is, or holds, a cooperative matrix.
    pub has_matrix: bool,
    depth: usize,
    /// The size of the tree of types, which can be far larger than the module.
    nodes: u64,
}

#[derive(Clone)]
pub struct Natural {
    pub ty: MemType,
    pub size: u64,
    pub align: u64,
}

pub enum Kind {
    /// `void`, or the type of a function.
    Void,
    Scalar {
        scalar: Scalar,
        signed: bool,
    },
    /// A `length` of 0 is that of a runtime array.
    Sequence {
        form: Form,
        element: Rc<Type>,
        length: u64,
    },
    Struct(Vec<Member>),
    /// The pointee may be declared later.
    Pointer {
        class: StorageClass,
        pointee: u32,
    },
    /// With or without a sampler.
    Image(ImageType),
    Sampler,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Vector,
    /// A sequence of columns.
    Matrix,
    Array {
        stride: Option<u32>,
    },
    /// The elements that one lane has of a matrix.
    Cooperative(Cooperative),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Cooperative {
    pub rows: u32,
    pub columns: u32,
    pub role: Role,
}

/// In a product.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Left,
    Right,
    Sums,
}

pub struct Member {
    pub ty: Rc<Type>,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
}

/// How the matrices within a member lie in a buffer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

pub fn bytes(scalar: Scalar) -> u64 {
    scalar.bits().div_ceil(8).into()
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.id == other.id
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Type {
    pub fn new(id: u32, kind: Kind) -> Result<Rc<Type>> {
        let (scalar_count, depth, nodes) = match &kind {
            Kind::Scalar { .. } | Kind::Pointer { class: PhysicalStorageBuffer | StorageBuffer | Workgroup, .. } => {
                (1, 0, 0)
            }
            Kind::Sequence { element, length, .. } => {
                (element.scalar_count.saturating_mul(*length), element.depth, element.nodes)
            }
            Kind::Struct(members) => members.iter().fold((0, 0, 0), |(count, depth, nodes), Member { ty, .. }| {
                (count + ty.scalar_count, depth.max(ty.depth), nodes + ty.nodes)
            }),
            _ => (0, 0, 0),
        };
        if depth >= TYPE_DEPTH || nodes > limits::VALUE_SCALARS || scalar_count > OBJECT_BYTES {
            return Err("a type is too large or too deeply nested".into());
        }
        let natural = Natural::of(&kind);
        let has_matrix = match &kind {
            Kind::Sequence { form, element, .. } => matches!(form, Form::Cooperative(_)) || element.has_matrix,
            Kind::Struct(members) => members.iter().any(|it| it.ty.has_matrix),
            _ => false,
        };
        Ok(Rc::new(Type { id, kind, scalar_count, natural, has_matrix, depth: depth + 1, nodes: nodes + 1 }))
    }

    /// A buffer device address or a variable pointer counts as an integer.
    pub fn as_scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar { scalar, .. } => Some(scalar),
            Kind::Pointer { class: PhysicalStorageBuffer | StorageBuffer | Workgroup, .. } => Some(Scalar::I64),
            _ => None,
        }
    }

    pub fn is_large(&self) -> bool {
        self.scalar_count > SPLIT_SCALARS || self.has_matrix
    }

    pub fn as_cooperative(&self) -> Option<Cooperative> {
        match self.kind {
            Kind::Sequence { form: Form::Cooperative(shape), .. } => Some(shape),
            _ => None,
        }
    }

    /// The type in which a variable holds the elements of a sequence of scalars.
    pub fn held(&self) -> Result<Scalar> {
        let element = self.natural()?.ty.part(0).and_then(|it| it.as_value());
        element.map(|it| it.scalar).ok_or_else(|| invalid(format!("the type %{} has no scalar elements", self.id)))
    }

    /// Whether the two differ at most in layout. glslang also lets an integer in a buffer stand for a `bool`.
    pub fn matches_logically(&self, other: &Type) -> bool {
        let number = |ty: &Type| ty.as_scalar().map(|it| if it == Scalar::Bool { Scalar::I32 } else { it });
        match (&self.kind, &other.kind) {
            _ if self == other => true,
            _ if self.as_cooperative().is_some() || other.as_cooperative().is_some() => false,
            (Kind::Sequence { element: a, .. }, Kind::Sequence { element: b, .. }) => {
                self.part_count() == other.part_count() && a.matches_logically(b)
            }
            (Kind::Struct(a), Kind::Struct(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.ty.matches_logically(&b.ty))
            }
            _ => number(self).is_some() && number(self) == number(other),
        }
    }

    /// The type of the first scalar, which for a vector or a matrix is that of all.
    pub fn component(&self) -> Result<Scalar> {
        self.as_scalar().map_or_else(|| self.part(0)?.component(), Ok)
    }

    /// A member, or whatever the index an element.
    pub fn part(&self, index: u64) -> Result<&Rc<Type>> {
        match &self.kind {
            Kind::Sequence { element, .. } => Ok(element),
            Kind::Struct(members) if index < members.len() as u64 => Ok(&members[index as usize].ty),
            _ => Err(invalid(format!("the type %{} has no part {index}", self.id))),
        }
    }

    /// How many members or elements it has.
    pub fn part_count(&self) -> u64 {
        match &self.kind {
            Kind::Sequence { length, .. } => *length,
            Kind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }

    /// Where the scalars of the part that `path` leads to lie among those of a value.
    pub fn range_of(&self, path: &[u32]) -> Result<std::ops::Range<usize>> {
        let (mut ty, mut start) = (self, 0);
        for &index in path {
            start += match &ty.kind {
                _ if u64::from(index) >= ty.part_count() => {
                    return Err(invalid(format!("index {index} is out of range")));
                }
                Kind::Struct(members) => members[..index as usize].iter().map(|it| it.ty.scalar_count).sum(),
                _ => ty.part(0)?.scalar_count * u64::from(index),
            };
            ty = ty.part(index.into())?;
        }
        Ok(start as usize..(start + ty.scalar_count) as usize)
    }

    /// The types of a value's scalars.
    pub fn scalars(&self) -> Result<Vec<Scalar>> {
        if self.scalar_count > limits::VALUE_SCALARS {
            return Err(format!("a value passes the limit of {} scalars", limits::VALUE_SCALARS));
        }
        match &self.kind {
            _ if self.scalar_count == 0 => Ok(Vec::new()),
            Kind::Sequence { element, length, .. } => Ok(element.scalars()?.repeat(*length as usize)),
            Kind::Struct(members) => Ok(members.iter().map(|it| it.ty.scalars()).collect::<Result<Vec<_>>>()?.concat()),
            _ => Ok(self.as_scalar().into_iter().collect()),
        }
    }

    pub fn natural(&self) -> Result<&Natural> {
        self.natural.as_ref().ok_or_else(|| "only numbers, and arrays and structs of them, can be held".into())
    }
}

impl Natural {
    fn of(kind: &Kind) -> Option<Natural> {
        let of_scalar = |scalar| Natural { ty: MemType::value(scalar), size: bytes(scalar), align: bytes(scalar) };
        match kind {
            Kind::Scalar { scalar, .. } => Some(of_scalar(*scalar)),
            Kind::Pointer { class: PhysicalStorageBuffer | StorageBuffer | Workgroup, .. } => {
                Some(of_scalar(Scalar::I64))
            }
            // A factor is converted once, as it is loaded, and not for each product.
            Kind::Sequence { form: Form::Cooperative(shape), element, length }
                if shape.role != Role::Sums && element.as_scalar() == Some(Scalar::F16) =>
            {
                Some(Natural {
                    ty: MemType::array(MemType::value(Scalar::F32), *length, 4),
                    size: 4 * length,
                    align: 4,
                })
            }
            Kind::Sequence { element, length: length @ 1.., .. } => {
                let Natural { ty, size, align } = element.natural.clone().filter(|it| it.size > 0)?;
                Some(Natural { ty: MemType::array(ty, *length, size), size: size * length, align })
            }
            Kind::Struct(members) => {
                let (mut placed, mut end, mut align) = (Vec::new(), 0u64, 1);
                for member in members {
                    let natural = member.ty.natural.as_ref()?;
                    let offset = end.next_multiple_of(natural.align);
                    placed.push(MemMember { offset, ty: natural.ty.clone() });
                    (end, align) = (offset + natural.size, align.max(natural.align));
                }
                let size = end.next_multiple_of(align);
                Some(Natural { ty: MemType::structure(placed, size), size, align })
            }
            _ => None,
        }
    }
}

/// A type as it lies in a buffer, by its decorations and those of the member that holds it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Placed {
    pub ty: Rc<Type>,
    matrix: MatrixLayout,
    /// Whether it is a column of a row-major matrix, whose components lie a matrix stride apart.
    is_spread: bool,
    /// Whether it has the layout of a variable instead.
    is_natural: bool,
}

impl Placed {
    pub fn new(ty: Rc<Type>) -> Placed {
        Placed { ty, matrix: MatrixLayout::default(), is_spread: false, is_natural: false }
    }

    pub fn natural(ty: Rc<Type>) -> Placed {
        Placed { is_natural: true, ..Placed::new(ty) }
    }

    pub fn is_row_major_matrix(&self) -> bool {
        self.matrix.row_major && matches!(self.ty.kind, Kind::Sequence { form: Form::Matrix, .. })
    }

    fn matrix_stride(&self) -> Result<u64> {
        let stride = self.matrix.stride.filter(|&stride| stride > 0);
        stride.map(u64::from).ok_or_else(|| invalid("a matrix in a buffer has no `MatrixStride`"))
    }

    /// The distance between the elements of a sequence.
    pub fn stride(&self) -> Result<u64> {
        match self.ty.kind {
            _ if self.is_natural => Ok(self.ty.part(0)?.natural()?.size),
            Kind::Sequence { form: Form::Array { stride: Some(stride @ 1..) }, .. } => Ok(stride.into()),
            Kind::Sequence { form: Form::Matrix, .. } if !self.matrix.row_major => self.matrix_stride(),
            Kind::Sequence { form: Form::Vector, .. } if self.is_spread => self.matrix_stride(),
            Kind::Sequence { form: Form::Vector | Form::Matrix, .. } => Ok(bytes(self.ty.component()?)),
            _ => Err(invalid(format!("the type %{} is in a buffer, but has no `ArrayStride`", self.ty.id))),
        }
    }

    /// A member or an element, with its offset.
    pub fn part(&self, index: u64) -> Result<(Placed, u64)> {
        let ty = self.ty.part(index)?.clone();
        if self.is_natural
            && let MemKind::Struct { members, .. } = self.ty.natural()?.ty.kind()
        {
            return Ok((Placed::natural(ty), members[index as usize].offset));
        }
        if let Kind::Struct(members) = &self.ty.kind {
            let Member { offset, matrix, .. } = members[index as usize];
            let offset = offset.ok_or_else(|| invalid("a member of a buffer has no `Offset`"))?;
            return Ok((Placed { matrix, ..Placed::new(ty) }, offset.into()));
        }
        let offset = self.stride()?.saturating_mul(index).min(OBJECT_BYTES);
        Ok((Placed { ty, is_spread: self.is_row_major_matrix(), ..*self }, offset))
    }

    /// The bytes up to the end of the last scalar. A runtime array has none.
    pub fn extent(&self) -> Result<u64> {
        let end_of = |index| self.part(index).and_then(|(part, offset)| Ok(offset + part.extent()?));
        match self.ty.kind {
            Kind::Sequence { length, .. } => length.checked_sub(1).map_or(Ok(0), end_of),
            Kind::Struct(_) => (0..self.ty.part_count()).try_fold(0, |end, index| Ok(end_of(index)?.max(end))),
            _ => Ok(bytes(self.ty.component()?)),
        }
    }

    pub fn memory_type(&self) -> Result<MemType> {
        Ok(match self.ty.kind {
            Kind::Sequence { length, .. } => MemType::array(self.part(0)?.0.memory_type()?, length, self.stride()?),
            Kind::Struct(_) => {
                let member = |index| {
                    let (part, offset) = self.part(index)?;
                    Ok(MemMember { offset, ty: part.memory_type()? })
                };
                MemType::structure((0..self.ty.part_count()).map(member).collect::<Result<_>>()?, self.extent()?)
            }
            _ => MemType::value(self.ty.component()?),
        })
    }

    /// Adds the offset and type of each scalar.
    pub fn collect_scalars(&self, start: u64, scalars: &mut Vec<(u64, Scalar)>) -> Result<()> {
        scalars.extend(self.ty.as_scalar().map(|scalar| (start, scalar)));
        for index in (0..self.ty.part_count()).take_while(|_| self.ty.scalar_count > 0) {
            let (part, offset) = self.part(index)?;
            part.collect_scalars(start + offset, scalars)?;
        }
        Ok(())
    }
}
