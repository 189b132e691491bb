//! JSON in the terms of NumPy, of which the Python package makes its dtypes and checks its arguments.

use abreast_ir::shader::Stage;
use serde_json::{Value, json};

use crate::shader::{self, ResourceKind};
use crate::{Binding, Function, Interface, Scalar, Struct, Type, layout};

/// The functions that have entries, and the types of an ISPC program.
pub fn program(interface: &Interface) -> String {
    let describe = |it| function(it, interface);
    let functions: Value = interface.functions.iter().filter(|it| it.entry.is_some()).map(describe).collect();
    let elementwise: Value = interface.elementwise.iter().map(describe).collect();
    let constants: Value = interface.enums.iter().flat_map(|it| it.enumerators.iter().cloned()).collect();
    json!({"functions": functions, "elementwise": elementwise, "structs": structs(interface), "constants": constants})
        .to_string()
}

/// The resources of a shader but its samplers, and their types.
pub fn shader(shader: &shader::Interface, width: u32) -> String {
    let interface = &layout::of_shader(shader, &[]);
    let size = if let Stage::Compute { workgroup_size } = shader.stage { Some(workgroup_size) } else { None };
    let resources: Value = interface.bindings.iter().map(|binding| resource(binding, interface)).collect();
    json!({"workgroup_size": size, "width": width, "resources": resources, "structs": structs(interface)}).to_string()
}

fn structs(interface: &Interface) -> Value {
    let defined = interface.structs.iter().filter(|it| it.members.is_some());
    defined.map(|it| (it.name.as_str(), structure(it, interface))).collect()
}

fn resource(Binding { name, resource, contents }: &Binding, interface: &Interface) -> Value {
    let element = if let Type::Array(element, _) = contents { element } else { contents };
    let mut description = match &resource.kind {
        ResourceKind::Buffer(ty) => json!({
            "dtype": (!interface.is_unsized(element)).then(|| dtype(element, interface)),
            "scalar": ty.only_scalar().map(|(only, signed)| scalar(Scalar::from_ir(only, signed))),
            "alignment": interface.alignment(contents),
            "least_bytes": if matches!(contents, Type::Array(..)) { 0 } else { ty.extent() },
        }),
        ResourceKind::Image { format, dimensions, .. } => {
            json!({"scalar": dtype(element, interface), "dimensions": dimensions, "channels": format.host_channels().2})
        }
        ResourceKind::Sampler => unreachable!("a binding is a buffer or an image"),
    };
    description["name"] = name.as_str().into();
    description["length"] = resource.length.into();
    description["is_used"] = resource.is_used.into();
    description["is_written"] = resource.is_written.into();
    description
}

fn function(function: &Function, interface: &Interface) -> Value {
    let parameters = function.parameters.iter().enumerate().map(|(index, parameter)| {
        let (passing, ty) = match parameter.ty.unqualified() {
            Type::Pointer(to) | Type::Reference(to) | Type::Array(to, _) => {
                (if to.is_const() { "read" } else { "write" }, &**to)
            }
            ty => ("value", ty),
        };
        let name = parameter.name.clone().unwrap_or_else(|| format!("_{index}"));
        json!({"name": name, "passing": passing, "dtype": dtype(ty, interface), "alignment": interface.alignment(ty)})
    });
    let result = dtype(&function.result, interface);
    let (entry, refusal) = function.entry.clone().map_or((None, None), |it| (it.clone().ok(), it.err()));
    json!({
        "name": function.name,
        "comment": function.comment,
        "entry": entry,
        "refusal": refusal,
        "parameters": parameters.collect::<Value>(),
        "result": result,
        "result_alignment": interface.alignment(&function.result),
    })
}

/// The name of a scalar type, `[element, length]`, or the fields of a record; null where the layout is unknown.
fn dtype(ty: &Type, interface: &Interface) -> Value {
    match ty {
        Type::Void | Type::Function(..) => Value::Null,
        Type::Scalar(it) => scalar(*it).into(),
        Type::Enum(_) => "uint32".into(),
        Type::Pointer(_) | Type::Reference(_) => "uintp".into(),
        Type::Const(inner) => dtype(inner, interface),
        Type::Array(element, length) => json!([dtype(element, interface), length.unwrap_or(0)]),
        Type::Struct(name) => interface.definition(name).map_or(Value::Null, |it| structure(it, interface)),
        Type::Vector(it) => json!({"fields": [["v", [scalar(it.scalar), it.length], 0]], "size": it.alignment}),
    }
}

fn structure(definition: &Struct, interface: &Interface) -> Value {
    let members = definition.members.iter().flatten().filter(|it| !it.is_padding);
    let fields = members.map(|it| json!([it.name, dtype(&it.ty, interface), it.offset]));
    json!({"fields": fields.collect::<Value>(), "size": definition.size})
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
