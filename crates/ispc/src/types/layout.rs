//! Sizes, alignments and offsets, the same as ispc's.

use std::cell::RefCell;
use std::rc::Rc;

use abreast_target::{Arch, Os, Target};
use rustc_hash::FxHashMap;

use super::{Identity, Kind, Rate, Struct, Type};

/// Sizes saturate, so that a limit can be tested afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
}

#[derive(Debug)]
struct StructLayout {
    whole: Layout,
    offsets: Vec<u64>,
}

type StructAtRate = (Identity<Struct>, Rate);

/// The layouts of types on one target.
#[derive(Debug)]
pub struct Layouts {
    target: Target,
    structs: RefCell<FxHashMap<StructAtRate, Rc<StructLayout>>>,
}

impl Layout {
    fn repeat(self, count: u32) -> Layout {
        Layout { size: self.size.saturating_mul(count.into()), ..self }
    }
}

fn align(offset: u64, alignment: u32) -> u64 {
    offset.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX)
}

impl Layouts {
    pub fn new(target: Target) -> Layouts {
        Layouts { target, structs: RefCell::default() }
    }

    /// A type without a size takes no room.
    pub fn of(&self, ty: &Type) -> Layout {
        let pointer = self.target.pointer_bytes();
        match &ty.kind {
            Kind::Void | Kind::Function(_) => Layout { size: 0, alignment: 1 },
            Kind::Scalar(scalar) => self.scalars(scalar.bytes(), ty.rate),
            Kind::Enum(_) => self.scalars(4, ty.rate),
            Kind::Pointer(_) | Kind::Reference(_) => self.scalars(pointer, ty.rate),
            Kind::Slice(_) => self.scalars(pointer, ty.rate).repeat(2),
            Kind::Array(element, length) => self.of(element).repeat(length.unwrap_or(0)),
            Kind::Vector(scalar, length) if ty.rate == Rate::Uniform => {
                let size = scalar.bytes() * length.next_power_of_two().max(4);
                Layout { size: size.into(), alignment: size }
            }
            Kind::Vector(scalar, length) => self.scalars(scalar.bytes(), ty.rate).repeat(*length),
            Kind::Struct(definition) => self.of_struct(definition, ty).whole,
        }
    }

    pub fn size(&self, ty: &Type) -> u64 {
        self.of(ty).size
    }

    /// Where a member or an element lies. The two parts of a slice count as members.
    pub fn offset(&self, ty: &Type, index: usize) -> u64 {
        match &ty.kind {
            Kind::Struct(definition) => self.of_struct(definition, ty).offsets[index],
            Kind::Slice(_) => self.size(ty) / 2 * index as u64,
            _ => ty.element().map_or(0, |element| self.size(&element) * index as u64),
        }
    }

    fn scalars(&self, bytes: u32, rate: Rate) -> Layout {
        // The System V ABI of 32-bit x86 aligns 8-byte scalars to 4.
        let is_packed = self.target.arch == Arch::X86 && self.target.os != Os::Windows;
        let one = Layout { size: bytes.into(), alignment: if is_packed { bytes.min(4) } else { bytes } };
        match rate {
            Rate::Uniform | Rate::Unbound => one,
            Rate::Varying => Layout { alignment: bytes * self.target.width, ..one.repeat(self.target.width) },
            Rate::Soa(width) => one.repeat(width),
        }
    }

    fn of_struct(&self, definition: &Identity<Struct>, ty: &Type) -> Rc<StructLayout> {
        let key = (definition.clone(), ty.rate);
        if let Some(known) = self.structs.borrow().get(&key) {
            return known.clone();
        }
        let Some(body) = definition.body() else {
            return Rc::new(StructLayout { whole: Layout { size: 0, alignment: 1 }, offsets: Vec::new() });
        };
        let (mut end, mut alignment) = (0, body.alignment.unwrap_or(1));
        let mut offsets = Vec::new();
        for member in &body.members {
            let member = self.of(&ty.member(member));
            let offset = align(end, member.alignment);
            offsets.push(offset);
            end = offset.saturating_add(member.size);
            alignment = alignment.max(member.alignment);
        }
        // As in C++, even an empty struct takes a byte.
        let layout = Rc::new(StructLayout { whole: Layout { size: align(end.max(1), alignment), alignment }, offsets });
        self.structs.borrow_mut().insert(key, layout.clone());
        layout
    }
}
