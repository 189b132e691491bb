//! How each platform's C passes a struct by value.

use abreast_ir::{Record, Scalar, Signature};
use abreast_target::{Arch, Os, Target};
use inkwell::types::BasicType;

use crate::builder::{Builder, Type};

/// What becomes of a parameter, or of the result that a parameter points to.
#[derive(Clone, Copy)]
pub enum Passing<'c> {
    /// As in the IR, where a struct is the address of a copy.
    Direct,
    /// The struct's bytes as a value of this type, which LLVM spreads over registers.
    Value(Type<'c>),
    /// The same for the result, whose address is then no parameter.
    ResultValue(Type<'c>),
    /// A copy among the arguments on the stack, with this alignment.
    Stack(u32),
    /// The result's address, in the register that the platform keeps for it.
    ResultAddress,
}

/// The passing of each parameter.
pub fn classify<'c>(builder: &Builder<'c, '_>, target: &Target, signature: &Signature) -> Vec<Passing<'c>> {
    let mut free = Registers { integer: 6, float: 8 };
    let mut classify = |param: &abreast_ir::Param| match (param.record, target.arch, target.os) {
        (None, ..) => {
            let is_float = param.ty.scalar.is_float() || param.ty.is_vector();
            free.take(Registers { integer: u32::from(!is_float), float: u32::from(is_float) });
            Passing::Direct
        }
        (Some(record), Arch::X86, os) => x86(builder, record, os),
        (Some(record), Arch::X86_64, Os::Windows) => as_integer(builder, record).unwrap_or(by_address(record)),
        (Some(record), Arch::X86_64, _) => system_v(builder, record, &mut free),
        (Some(record), Arch::Aarch64, os) => aarch64(builder, record, os),
        (Some(record), Arch::Wasm32 | Arch::Wasm64, _) => wasm(builder, record),
    };
    signature.params.iter().map(&mut classify).collect()
}

/// Counts of the registers for arguments under System V.
struct Registers {
    integer: u32,
    float: u32,
}

impl Registers {
    /// Takes all that are `needed`, or none.
    fn take(&mut self, needed: Registers) -> bool {
        let are_free = self.integer >= needed.integer && self.float >= needed.float;
        if are_free {
            *self = Registers { integer: self.integer - needed.integer, float: self.float - needed.float };
        }
        are_free
    }
}

fn system_v<'c>(builder: &Builder<'c, '_>, record: Record, free: &mut Registers) -> Passing<'c> {
    let words: Vec<Scalar> = record.words.into_iter().flatten().collect();
    let floats = words.iter().filter(|word| word.is_float()).count() as u32;
    let needed = Registers { integer: words.len() as u32 - floats, float: floats };
    if record.bytes <= 16 && (record.is_result || free.take(needed)) {
        let types: Vec<_> = words.into_iter().map(|word| builder.value_type(word.into())).collect();
        by_value(record, builder.context.struct_type(&types, false).into())
    } else if record.is_result {
        free.take(Registers { integer: 1, float: 0 });
        Passing::ResultAddress
    } else {
        Passing::Stack(record.align.max(8))
    }
}

fn aarch64<'c>(builder: &Builder<'c, '_>, record: Record, os: Os) -> Passing<'c> {
    let floats = record.only_float.map(|float| (float, record.bytes * 8 / u64::from(float.bits())));
    // The standard ignores an alignment given to the struct itself, but Apple and Microsoft do not.
    let align = if matches!(os, Os::MacOs | Os::Ios | Os::Windows) { record.align } else { record.member_align };
    let ty = match (floats, record.bytes) {
        (Some((float, count @ ..=4)), _) => builder.value_type(float.into()).array_type(count as u32).into(),
        (_, ..=8) => builder.int_type(64),
        (_, ..=16) if align >= 16 => builder.int_type(128),
        (_, ..=16) => builder.int_type(64).array_type(2).into(),
        _ => return by_address(record),
    };
    by_value(record, ty)
}

/// The alignment on the stack of a struct that passes as an array of floats, where it is more than that of a slot.
pub fn stack_alignment(record: Record, passed: Type, target: &Target) -> Option<u32> {
    let is_standard = target.arch == Arch::Aarch64 && !matches!(target.os, Os::MacOs | Os::Ios | Os::Windows);
    (is_standard && passed.is_array_type() && record.member_align >= 16).then_some(16)
}

/// A struct that holds one scalar passes as that.
fn wasm<'c>(builder: &Builder<'c, '_>, record: Record) -> Passing<'c> {
    let is_scalar = record.bytes == record.member_align.into() && record.explicit_align == 0;
    match record.only_float {
        _ if !is_scalar && record.is_result => Passing::ResultAddress,
        _ if !is_scalar => Passing::Stack(record.align),
        Some(float) => by_value(record, builder.value_type(float.into())),
        None => by_value(record, builder.int_type(record.bytes as u32 * 8)),
    }
}

fn x86<'c>(builder: &Builder<'c, '_>, record: Record, os: Os) -> Passing<'c> {
    let only_member = record.only_float.filter(|float| u64::from(float.bits()) == record.bytes * 8);
    match (record.is_result, os, only_member) {
        (true, Os::FreeBsd, Some(float)) => Passing::ResultValue(builder.value_type(float.into())),
        (true, Os::Windows | Os::FreeBsd, _) if !record.has_odd_member => {
            as_integer(builder, record).unwrap_or(Passing::ResultAddress)
        }
        (true, ..) => Passing::ResultAddress,
        (false, Os::Windows, _) if record.explicit_align > 4 => Passing::Direct,
        (false, ..) => Passing::Stack(4),
    }
}

fn as_integer<'c>(builder: &Builder<'c, '_>, record: Record) -> Option<Passing<'c>> {
    matches!(record.bytes, 1 | 2 | 4 | 8).then(|| by_value(record, builder.int_type(record.bytes as u32 * 8)))
}

fn by_value(record: Record, ty: Type) -> Passing {
    if record.is_result { Passing::ResultValue(ty) } else { Passing::Value(ty) }
}

fn by_address<'c>(record: Record) -> Passing<'c> {
    if record.is_result { Passing::ResultAddress } else { Passing::Direct }
}
