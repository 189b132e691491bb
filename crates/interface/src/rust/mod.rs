//! Bindings for Rust: types here, with their layouts asserted, and the functions of each kind of program.

mod checked;
mod program;
mod shader;

pub use program::bindings;
pub use shader::shader_bindings;

use crate::names::rust_identifier as identifier;
use crate::{Enum, Member, Scalar, Struct, Type, Vector};

const ALLOW: &str = "#[allow(dead_code, missing_docs, nonstandard_style, clippy::all)]";
const VOID: &str = "::core::ffi::c_void";

/// An alignment is named only where the header names it, since that changes how 32-bit Windows passes the struct.
fn struct_head(name: &str, alignment: Option<u32>, is_packed: bool) -> String {
    let align = alignment.map(|bytes| format!(", align({bytes})")).unwrap_or_default();
    let packing = if is_packed { ", packed" } else { "" };
    format!("\n{ALLOW}\n#[derive(Clone, Copy, Debug)]\n#[repr(C{align}{packing})]\npub struct {name}")
}

fn vector_name(vector: &Vector) -> String {
    format!("{}x{}", if vector.scalar == Scalar::Float16 { "f16" } else { scalar(vector.scalar) }, vector.length)
}

fn vector(vector: &Vector) -> String {
    let head = struct_head(&vector_name(vector), Some(vector.alignment), false);
    format!("{head} {{\n    pub v: [{}; {}],\n}}\n", scalar(vector.scalar), vector.length)
}

/// An empty array of this stands before a varying member.
fn aligner(bytes: u32) -> String {
    struct_head(&format!("Align{bytes}"), Some(bytes), false) + "(u8);\n"
}

/// Constants, since ISPC may give an enum any value.
fn enumeration(definition: &Enum) -> String {
    let name = identifier(&definition.name);
    let constant =
        |(item, value): &(String, u32)| format!("{ALLOW}\npub const {}: {name} = {value};\n", identifier(item));
    format!("\n{ALLOW}\npub type {name} = u32;\n{}", definition.enumerators.iter().map(constant).collect::<String>())
}

fn structure(definition: &Struct, members: Option<&[Member]>) -> String {
    let name = identifier(&definition.name);
    let Some(members) = members else {
        return format!("\n{ALLOW}\n#[repr(C)]\npub struct {name} {{\n    _opaque: [u8; 0],\n}}\n");
    };
    let mut text =
        struct_head(&name, definition.is_overaligned.then_some(definition.alignment), definition.is_packed) + " {\n";
    let mut checks = format!("    assert!(::core::mem::size_of::<{name}>() == {});\n", definition.size);
    for member in members {
        let field = identifier(&member.name);
        text.extend(member.alignment.map(|bytes| format!("    pub _align_{}: [Align{bytes}; 0],\n", member.name)));
        text += &format!("    pub {field}: {},\n", rust_type(&member.ty));
        checks += &format!("    assert!(::core::mem::offset_of!({name}, {field}) == {});\n", member.offset);
    }
    format!("{text}}}\nconst _: () = {{\n{checks}}};\n")
}

fn rust_type(ty: &Type) -> String {
    match ty {
        // A function of ISPC takes a mask, so Rust can hold its address but not call it.
        Type::Void | Type::Function(..) => VOID.to_owned(),
        Type::Scalar(it) => scalar(*it).to_owned(),
        Type::Enum(name) | Type::Struct(name) => identifier(name),
        Type::Vector(vector) => vector_name(vector),
        Type::Const(inner) => rust_type(inner),
        Type::Pointer(inner) => pointer(inner),
        Type::Reference(inner) => format!("&{}{}", if inner.is_const() { "" } else { "mut " }, rust_type(inner)),
        Type::Array(element, length) => format!("[{}; {}]", rust_type(element), length.unwrap_or(0)),
    }
}

fn pointer(pointee: &Type) -> String {
    format!("*{} {}", if pointee.is_const() { "const" } else { "mut" }, rust_type(pointee))
}

fn scalar(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int8 => "i8",
        Scalar::Int16 => "i16",
        Scalar::Int32 => "i32",
        Scalar::Int64 => "i64",
        Scalar::Uint8 => "u8",
        Scalar::Uint16 | Scalar::Float16 => "u16",
        Scalar::Uint32 => "u32",
        Scalar::Uint64 => "u64",
        Scalar::Float => "f32",
        Scalar::Double => "f64",
    }
}
