//! A program's exports in the terms of NumPy.

use abreast_ispc::interface::{CType, Function, Struct};
use abreast_ispc::{Interface, Scalar};
use serde_json::{Value, json};

pub fn interface(program: &abreast::Program) -> Value {
    let interface = &program.interface;
    let defined =
        interface.functions.iter().filter_map(|it| Some(function(it, program.address(&it.symbol)?.addr(), interface)));
    let structs = interface.structs.iter().filter(|it| it.members.is_some());
    json!({
        "functions": defined.collect::<Value>(),
        "structs": structs.map(|it| (it.name.as_str(), structure(it, interface))).collect::<Value>(),
        "constants": interface.enums.iter().flat_map(|it| it.enumerators.iter().cloned()).collect::<Value>(),
    })
}

fn function(function: &Function, address: usize, interface: &Interface) -> Value {
    let parameters = function.parameters.iter().enumerate().map(|(index, parameter)| {
        let (passing, ty) = match unqualified(&parameter.ty) {
            CType::Pointer(to) | CType::Reference(to) | CType::Array(to, _) => {
                (if to.is_const() { "read" } else { "write" }, &**to)
            }
            ty => ("value", ty),
        };
        let name = parameter.name.clone().unwrap_or_else(|| format!("_{index}"));
        json!({"name": name, "passing": passing, "dtype": dtype(ty, interface), "alignment": alignment(ty, interface)})
    });
    let result = dtype(&function.result, interface);
    json!({"name": function.name, "address": address, "parameters": parameters.collect::<Value>(), "result": result})
}

fn unqualified(ty: &CType) -> &CType {
    if let CType::Const(inner) = ty { inner } else { ty }
}

fn find<'a>(name: &str, interface: &'a Interface) -> Option<&'a Struct> {
    interface.structs.iter().find(|it| it.name == name && it.members.is_some())
}

/// The name of a scalar type, `[element, length]`, or the fields of a record; null where the layout is unknown.
fn dtype(ty: &CType, interface: &Interface) -> Value {
    match ty {
        CType::Void | CType::Function(..) => Value::Null,
        CType::Scalar(it) => scalar(*it).into(),
        CType::Enum(_) => "uint32".into(),
        CType::Pointer(_) | CType::Reference(_) => "uintp".into(),
        CType::Const(inner) => dtype(inner, interface),
        CType::Array(element, length) => json!([dtype(element, interface), length.unwrap_or(0)]),
        CType::Struct(name) => find(name, interface).map_or(Value::Null, |it| structure(it, interface)),
        CType::Vector(it) => json!({"fields": [["v", [scalar(it.scalar), it.length], 0]], "size": it.alignment}),
    }
}

fn structure(definition: &Struct, interface: &Interface) -> Value {
    let fields = definition.members.iter().flatten().map(|it| json!([it.name, dtype(&it.ty, interface), it.offset]));
    json!({"fields": fields.collect::<Value>(), "size": definition.size})
}

/// What the code may assume beyond the alignment of a scalar.
fn alignment(ty: &CType, interface: &Interface) -> u32 {
    match ty {
        CType::Const(inner) | CType::Array(inner, _) => alignment(inner, interface),
        CType::Struct(name) => find(name, interface).map_or(1, |it| it.alignment),
        CType::Vector(vector) => vector.alignment,
        _ => 1,
    }
}

fn scalar(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int8 => "int8",
        Scalar::Int16 => "int16",
        Scalar::Int32 => "int32",
        Scalar::Int64 => "int64",
        Scalar::Uint8 => "uint8",
        Scalar::Uint16 => "uint16",
        Scalar::Uint32 => "uint32",
        Scalar::Uint64 => "uint64",
        Scalar::Float16 => "float16",
        Scalar::Float => "float32",
        Scalar::Double => "float64",
    }
}
