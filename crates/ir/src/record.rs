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
    /// What each of the first two 8-byte words holds: only floats (`F64`), anything else (`I64`), or nothing.
    pub words: [Option<Scalar>; 2],
    /// The float type that fills a small struct, with no other type and no padding.
    pub only_float: Option<Scalar>,
}

impl Record {
    /// No convention looks inside a struct that is larger.
    const LARGEST_IN_REGISTERS: u64 = 32;

    pub fn new(ty: &MemType, layout: Layout, align: u32, member_align: u32, is_result: bool) -> Record {
        let (bytes, mut scalars) = (ty.size(layout), Vec::new());
        if bytes <= Record::LARGEST_IN_REGISTERS {
            collect_scalars(ty, 0, layout, &mut scalars);
        }
        let word = |index| {
            let inside =
                scalars.iter().filter(|&&(offset, _)| offset / 8 == index).map(|(_, scalar)| scalar.is_float());
            inside.reduce(|all, it| all && it).map(|all_floats| if all_floats { Scalar::F64 } else { Scalar::I64 })
        };
        let fills = |&first: &Scalar| {
            scalars.iter().all(|&(_, scalar)| scalar == first) && scalars.len() as u64 * layout.bytes(first) == bytes
        };
        let only_float = scalars.first().map(|&(_, first)| first).filter(|first| first.is_float()).filter(fills);
        Record { is_result, bytes, align, member_align, words: [word(0), word(1)], only_float }
    }
}

fn collect_scalars(ty: &MemType, offset: u64, layout: Layout, scalars: &mut Vec<(u64, Scalar)>) {
    let parts = match ty.lane_kind() {
        MemKind::Value(value) => return scalars.push((offset, value.scalar)),
        MemKind::Array { length, .. } => (*length).min(Record::LARGEST_IN_REGISTERS) as u32,
        MemKind::Struct { members, .. } => members.len() as u32,
        MemKind::Lanes(_) => 0,
    };
    for index in 0..parts {
        if let Some(part) = ty.part(index) {
            collect_scalars(&part, offset + ty.offset_of(index, layout), layout, scalars);
        }
    }
}
