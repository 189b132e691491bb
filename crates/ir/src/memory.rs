//! The types and modes of memory.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::{Scalar, Type};

/// Where the memory behind a deref lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// In the frame of a running function.
    Local,
    /// A variable of the module.
    Global,
    /// Never written while the program runs: tables, uniform buffers, push constants.
    Constant,
    /// Behind a pointer of unknown origin.
    Generic,
    /// Shared by the gangs of a workgroup.
    Shared,
    /// A shader's storage buffer.
    Buffer,
    /// A shader's built-in input or output. None is left when widening starts.
    SystemValue,
}

/// What the size of memory depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub width: u32,
    pub pointer_bytes: u32,
}

impl Layout {
    pub fn bytes(self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::Ptr => self.pointer_bytes.into(),
            _ => scalar.bits().div_ceil(8).into(),
        }
    }

    /// The integer as wide as a pointer.
    pub fn pointer_int(self) -> Scalar {
        if self.pointer_bytes == 4 { Scalar::I32 } else { Scalar::I64 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub offset: u64,
    pub ty: MemType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MemKind {
    /// One for the gang.
    Value(Type),
    /// One for each lane, interleaved: every offset and stride inside is multiplied by the width, and lane *i* finds
    /// its scalar *i* elements further on. ISPC's `varying float` is `Lanes(f32)`; a shader's local variable is `Lanes`
    /// of its whole type, which needs no width yet. There is no `Lanes` inside `Lanes`.
    Lanes(MemType),
    /// A `length` of 0 stands for an unknown one.
    Array {
        element: MemType,
        length: u64,
        stride: u64,
    },
    Struct {
        members: Vec<Member>,
        size: u64,
    },
}

/// The type of memory, with its layout as the front end gave it. Cheap to clone and to hash.
#[derive(Clone, Debug)]
pub struct MemType(Arc<(u64, MemKind)>);

impl MemType {
    pub fn new(kind: MemKind) -> MemType {
        MemType(Arc::new((FxBuildHasher.hash_one(&kind), kind)))
    }

    pub fn value(ty: impl Into<Type>) -> MemType {
        MemType::new(MemKind::Value(ty.into()))
    }

    pub fn array(element: MemType, length: u64, stride: u64) -> MemType {
        MemType::new(MemKind::Array { element, length, stride })
    }

    pub fn structure(members: Vec<Member>, size: u64) -> MemType {
        MemType::new(MemKind::Struct { members, size })
    }

    /// One of `self` for each lane.
    pub fn per_lane(self) -> MemType {
        MemType::new(MemKind::Lanes(self))
    }

    pub fn kind(&self) -> &MemKind {
        &self.0.1
    }

    pub fn is_per_lane(&self) -> bool {
        matches!(self.kind(), MemKind::Lanes(_))
    }

    /// The kind of one lane's part.
    pub fn lane_kind(&self) -> &MemKind {
        match self.kind() {
            MemKind::Lanes(inner) => inner.kind(),
            kind => kind,
        }
    }

    /// The type that a load gives, unless this is an aggregate.
    pub fn as_value(&self) -> Option<Type> {
        match self.lane_kind() {
            MemKind::Value(ty) => Some(*ty),
            _ => None,
        }
    }

    pub fn size(&self, layout: Layout) -> u64 {
        match self.kind() {
            MemKind::Value(ty) => layout.bytes(ty.scalar) * u64::from(ty.lanes),
            MemKind::Lanes(inner) => inner.size(layout).saturating_mul(layout.width.into()),
            MemKind::Array { length, stride, .. } => length.saturating_mul(*stride),
            MemKind::Struct { size, .. } => *size,
        }
    }

    /// The type of a struct's member, or whatever the `index` of an array's elements.
    pub fn part(&self, index: u32) -> Option<MemType> {
        match self.kind() {
            MemKind::Value(_) => None,
            MemKind::Lanes(inner) => inner.part(index).map(MemType::per_lane),
            MemKind::Array { element, .. } => Some(element.clone()),
            MemKind::Struct { members, .. } => members.get(index as usize).map(|member| member.ty.clone()),
        }
    }

    /// The offset in bytes of a struct's member or an array's element.
    pub fn offset_of(&self, index: u32, layout: Layout) -> u64 {
        match self.kind() {
            MemKind::Value(_) => 0,
            MemKind::Lanes(inner) => inner.offset_of(index, layout) * u64::from(layout.width),
            MemKind::Array { stride, .. } => stride * u64::from(index),
            MemKind::Struct { members, .. } => members[index as usize].offset,
        }
    }

    /// The distance in bytes between an array's elements.
    pub fn stride(&self, layout: Layout) -> u64 {
        self.offset_of(1, layout)
    }
}

impl PartialEq for MemType {
    fn eq(&self, other: &MemType) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl Eq for MemType {}

impl Hash for MemType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.0);
    }
}
