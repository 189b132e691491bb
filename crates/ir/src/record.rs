//! Structs that cross the boundary to C by value.

use crate::{Layout, MemKind, MemType, Scalar};

/// What the calling conventions of C need to know of a struct. In the IR it is passed as the address of a copy that
/// the callee may change, and returned through an address that is the first parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub is_result: bool,
    pub bytes: u64,
    pub align: u32,
    /// The greatest alignment among the members.
    pub member_align: u32,
    /// The greatest alignment that a C declaration of the struct, or of one inside it, has to ask for; 0 if none.
    pub explicit_align: u32,
    /// Whether a member, at any depth, has a size that is no power of two.
    pub has_odd_member: bool,
    /// What each of the first two 8-byte words holds: only floats (`F64`), anything else (`I64`), or nothing.
    pub words: [Option<Scalar>; 2],
    /// The float type that fills a small struct, with no other type and no padding.
    pub only_float: Option<Scalar>,
}

impl Record {
    /// No convention looks inside a struct that is larger.
    const LARGEST_IN_REGISTERS: u64 = 32;

    /// An argument with no alignment, in which C takes each `f16` for a `half`.
    pub fn new(ty: &MemType, layout: Layout, half: Scalar) -> Record {
        let (bytes, mut parts) = (ty.size(layout), Vec::new());
        if bytes <= Record::LARGEST_IN_REGISTERS {
            collect_parts(ty, 0, layout, &mut parts);
        }
        let scalars = parts.iter().filter_map(|(offset, part)| match part.lane_kind() {
            MemKind::Value(value) => Some((*offset, if value.scalar == Scalar::F16 { half } else { value.scalar })),
            _ => None,
        });
        let scalars: Vec<_> = scalars.collect();
        let word = |index| {
            let inside =
                scalars.iter().filter(|&&(offset, _)| offset / 8 == index).map(|(_, scalar)| scalar.is_float());
            inside.reduce(|all, it| all && it).map(|all_floats| if all_floats { Scalar::F64 } else { Scalar::I64 })
        };
        let fills = |&first: &Scalar| {
            scalars.iter().all(|&(_, scalar)| scalar == first) && scalars.len() as u64 * layout.bytes(first) == bytes
        };
        let only_float = scalars.first().map(|&(_, first)| first).filter(|first| first.is_float()).filter(fills);
        Record {
            is_result: false,
            bytes,
            align: 1,
            member_align: 1,
            explicit_align: 0,
            has_odd_member: parts.iter().skip(1).any(|(_, part)| !part.size(layout).is_power_of_two()),
            words: [word(0), word(1)],
            only_float,
        }
    }
}

/// The type itself, and then all that is inside it.
fn collect_parts(ty: &MemType, offset: u64, layout: Layout, parts: &mut Vec<(u64, MemType)>) {
    parts.push((offset, ty.clone()));
    let count = match ty.lane_kind() {
        MemKind::Array { length, .. } => (*length).min(Record::LARGEST_IN_REGISTERS) as u32,
        MemKind::Struct { members, .. } => members.len() as u32,
        MemKind::Value(_) | MemKind::Lanes(_) => 0,
    };
    for index in 0..count {
        if let Some(part) = ty.part(index) {
            collect_parts(&part, offset + ty.offset_of(index, layout), layout, parts);
        }
    }
}
