//! The extents of pointers that are in memory.
//!
//! An object that may hold pointers has a shadow: three planes, each as large as itself, with the start, the size and the tag
//! of the pointer at the same offset. The start is an address, so a pointer that is overwritten as an integer is still
//! checked against its old array. That of a global is never written, since it would outlast the arrays of a call. Other
//! memory has no shadow, and a pointer that is loaded from it reaches nothing.

use abreast_ir::{
    Access, Address, BranchHint, Builder, Global, GlobalData, Initialiser, MemKind, MemType, Mode, Module, Op,
    Relocation, Scalar, Type, Value,
};
use abreast_runtime::checked;
use rustc_hash::FxHashMap;

use crate::arithmetic::{op, op_int};
use crate::extents::Extent;

/// In a tag that is an address.
const FROZEN: i64 = 2;

pub fn holds_pointers(ty: &MemType) -> bool {
    match ty.kind() {
        MemKind::Value(ty) => ty.scalar == Scalar::Ptr,
        MemKind::Lanes(inner) | MemKind::Array { element: inner, .. } => holds_pointers(inner),
        MemKind::Struct { members, .. } => members.iter().any(|it| holds_pointers(&it.ty)),
    }
}

pub fn plane_bytes(out: &mut Builder, size: Value) -> Value {
    let end = op_int(out, Op::Add, size, 7);
    op_int(out, Op::And, end, -8)
}

pub fn clear(out: &mut Builder, shadow: Value, size: Value) {
    let plane = plane_bytes(out, size);
    let args = [shadow, out.int(Type::I8, 0), op_int(out, Op::Mul, plane, 3)];
    out.effect(Op::FillBytes, &args);
}

/// Declares the shadow of a variable, and gives its tag.
pub fn declare(out: &mut Builder, size: u64) -> Value {
    let shadow = out.local(MemType::array(MemType::value(Type::I64), size.div_ceil(8).saturating_mul(3), 8));
    let size = out.int(Type::I64, size as i64);
    clear(out, shadow, size);
    out.convert(Op::PtrToInt, shadow, Scalar::I64)
}

/// The shadows of the globals that start with pointers to others.
pub fn of_globals(module: &mut Module) -> FxHashMap<Global, Global> {
    let targets = |data: &GlobalData| -> Vec<(u64, Global)> {
        let relocations = data.initialiser.iter().flat_map(|it| &it.relocations).filter(|it| it.offset % 8 == 0);
        relocations
            .filter_map(|it| if let Address::Global(to, _) = it.address { Some((it.offset, to)) } else { None })
            .collect()
    };
    let holders: Vec<_> =
        module.globals.iter().map(|(global, it)| (global, targets(it))).filter(|it| !it.1.is_empty()).collect();
    let (layout, mut shadows) = (module.layout(), FxHashMap::default());
    for &(global, _) in &holders {
        let ty = MemType::array(MemType::value(Type::I64), 3 * module.globals[global].ty.size(layout).div_ceil(8), 8);
        shadows.insert(
            global,
            module.globals.push(GlobalData::new(format!("shadow.{}", global.as_u32()), Mode::Constant, ty, 8)),
        );
    }
    for (global, targets) in holders {
        let plane = module.globals[global].ty.size(layout).next_multiple_of(8);
        let mut contents = Initialiser { bytes: vec![0; 3 * plane as usize], relocations: Vec::new() };
        for (offset, target) in targets {
            let (data, mut put) = (&module.globals[target], |at: u64, word: i64| {
                contents.bytes[at as usize..][..8].copy_from_slice(&word.to_le_bytes())
            });
            put(plane + offset, data.ty.size(layout) as i64);
            contents.relocations.push(Relocation { offset, address: Address::Global(target, 0) });
            match shadows.get(&target) {
                Some(&it) => contents.relocations.push(Relocation {
                    offset: 2 * plane + offset,
                    address: Address::Global(it, FROZEN | flags(data)),
                }),
                None => put(2 * plane + offset, checked::VARIABLE | flags(data)),
            }
        }
        contents.relocations.sort_by_key(|it| it.offset);
        module.globals[shadows[&global]].initialiser = Some(contents);
    }
    shadows
}

fn flags(global: &GlobalData) -> i64 {
    if global.mode == Mode::Constant { checked::READ_ONLY } else { 0 }
}

pub fn tag_of_global(out: &mut Builder, module: &Module, global: Global, shadow: Option<Global>) -> Value {
    let flags = flags(&module.globals[global]);
    let Some(shadow) = shadow else { return out.int(Type::I64, checked::VARIABLE | flags) };
    let shadow = out.global(shadow, &module.globals[shadow]);
    let address = out.convert(Op::PtrToInt, shadow, Scalar::I64);
    out.op_int(Op::Or, address, FROZEN | flags)
}

/// That of a block whose shadow follows it.
pub fn extent_before_shadow(out: &mut Builder, block: Value, size: Value) -> Extent {
    let parts = [out.convert(Op::PtrToInt, block, Scalar::I64), plane_bytes(out, size)];
    Extent { offset: out.int(Type::I64, 0), size, tag: op(out, Op::Add, &parts) }
}

/// The derefs that shadow the pointer at `address`.
fn slots(out: &mut Builder, address: Value, of: Extent) -> [Value; 3] {
    let word = MemType::value(Type::I64);
    let ty = if out.deref_of(address).ty.is_per_lane() { word.per_lane() } else { word };
    // Parts of two entries must not pass for one.
    let (offset, plane) = (op_int(out, Op::And, of.offset, -8), plane_bytes(out, of.size));
    let shadow = op_int(out, Op::And, of.tag, -8);
    let shadow = out.convert(Op::IntToPtr, shadow, Scalar::Ptr);
    [0, 1, 2].map(|number| {
        let start = op_int(out, Op::Mul, plane, number);
        let offset = op(out, Op::Add, &[start, offset]);
        let slot = out.op(Op::PtrAdd, &[shadow, offset]);
        out.cast(slot, Mode::Generic, ty.clone())
    })
}

fn has_shadow(out: &mut Builder, of: Extent) -> Value {
    if matches!(out.function.as_op(of.tag), Some((Op::PtrToInt, _))) {
        return out.bool(true);
    }
    let zero = out.int(Type::I64, 0);
    op(out, Op::SLt, &[zero, of.tag])
}

/// Notes the extent of a pointer that is stored at `address`, which has the extent `of`.
pub fn store(out: &mut Builder, (address, of): (Value, Extent), (pointer, extent): (Value, Extent), access: Access) {
    let mut has_shadow = has_shadow(out, of);
    if !out.function.is_constant(has_shadow) {
        let frozen = out.op_int(Op::And, of.tag, FROZEN);
        let is_open = out.op_int(Op::Eq, frozen, 0);
        has_shadow = out.op(Op::And, &[has_shadow, is_open]);
    }
    out.open_if(has_shadow, BranchHint::None, &[]);
    let number = out.convert(Op::PtrToInt, pointer, Scalar::I64);
    let parts = [op(out, Op::Sub, &[number, extent.offset]), extent.size, extent.tag];
    for (slot, part) in slots(out, address, of).into_iter().zip(parts) {
        out.store_with(slot, part, Access { all_lanes: access.all_lanes, ..Access::default() });
    }
    out.close();
}

/// The extent of a pointer that was loaded from `address`.
pub fn load(out: &mut Builder, (address, of): (Value, Extent), pointer: Value) -> Extent {
    let (has_shadow, zero) = (has_shadow(out, of), out.int(Type::I64, 0));
    out.open_if(has_shadow, BranchHint::Likely, &[Type::I64; 3]);
    let parts = slots(out, address, of).map(|slot| out.load(slot));
    out.yield_values(&parts);
    out.open_else();
    out.yield_values(&[zero; 3]);
    let (parts, number) = (out.close(), out.convert(Op::PtrToInt, pointer, Scalar::I64));
    Extent { offset: out.op(Op::Sub, &[number, parts[0]]), size: parts[1], tag: parts[2] }
}
