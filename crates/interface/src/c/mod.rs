//! Headers for C and C++: the declarators of types here, and what surrounds them in each kind of header.

mod program;
mod shader;

pub use program::header;
pub use shader::shader_header;

use crate::{Scalar, Type, Vector};

/// How a header spells types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect<'a> {
    C,
    /// It has references.
    Cpp,
    /// A struct is a typedef that starts with this name of a shader. The bits of a half stand for it.
    Shader(&'a str),
}

/// A declaration of `declarator` with type `ty`.
fn declare(ty: &Type, declarator: &str, dialect: Dialect) -> String {
    let enclosed =
        || if declarator.starts_with(['*', '&']) { format!("({declarator})") } else { declarator.to_owned() };
    let base = match ty {
        Type::Void => "void".to_owned(),
        Type::Scalar(Scalar::Float16) if matches!(dialect, Dialect::Shader(_)) => "uint16_t".to_owned(),
        Type::Scalar(scalar) => scalar_name(*scalar).to_owned(),
        Type::Enum(name) => format!("enum {name}"),
        Type::Struct(name) => match dialect {
            Dialect::Shader(prefix) => format!("{prefix}_{name}"),
            _ => format!("struct {name}"),
        },
        Type::Vector(vector) => format!("struct {}", vector_name(vector)),
        Type::Const(inner) if matches!(**inner, Type::Pointer(_)) => {
            return declare(inner, format!("const {declarator}").trim_end(), dialect);
        }
        Type::Const(inner) => return format!("const {}", declare(inner, declarator, dialect)),
        Type::Reference(inner) if dialect == Dialect::Cpp => {
            return declare(inner, &format!("&{declarator}"), dialect);
        }
        Type::Pointer(inner) | Type::Reference(inner) => return declare(inner, &format!("*{declarator}"), dialect),
        Type::Array(element, length) => {
            let length = length.map(|length| length.to_string()).unwrap_or_default();
            return declare(element, &format!("{}[{length}]", enclosed()), dialect);
        }
        Type::Function(parameters, result) => {
            let parameters = parameter_list(parameters.iter().map(|parameter| declare(parameter, "", dialect)));
            return declare(result, &format!("{}({parameters})", enclosed()), dialect);
        }
    };
    format!("{base} {declarator}").trim_end().to_owned()
}

fn parameter_list(parameters: impl Iterator<Item = String>) -> String {
    let list = parameters.collect::<Vec<_>>().join(", ");
    if list.is_empty() { "void".to_owned() } else { list }
}

fn vector_name(vector: &Vector) -> String {
    let scalar = if vector.scalar == Scalar::Float16 { "__fp16" } else { scalar_name(vector.scalar) };
    format!("{scalar}{}", vector.length)
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int8 => "int8_t",
        Scalar::Uint8 => "uint8_t",
        Scalar::Int16 => "int16_t",
        Scalar::Uint16 => "uint16_t",
        Scalar::Float16 => "__ISPC_FLOAT16__",
        Scalar::Int32 => "int32_t",
        Scalar::Uint32 => "uint32_t",
        Scalar::Float => "float",
        Scalar::Int64 => "int64_t",
        Scalar::Uint64 => "uint64_t",
        Scalar::Double => "double",
    }
}
