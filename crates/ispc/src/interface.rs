//! Finds what a program offers to a host: its exported functions, and the types that they name.

use abreast_interface::{self as host, Enum, Function, Interface, Member, Parameter, Struct, Type as HostType, Vector};
use rustc_hash::FxHashMap;

use crate::tree::{self, Program};
use crate::types::{Identity, Kind, Rate, Type};
use crate::{Options, Scalar, types};

pub(crate) fn exported_symbol(function: &tree::Function, options: &Options) -> String {
    format!("{}{}", options.symbol_prefix, function.name)
}

pub(crate) fn bits_symbol(function: &tree::Function, options: &Options) -> String {
    exported_symbol(function, options) + "__f16_bits"
}

pub(crate) fn passes_float16(function: &tree::Function) -> bool {
    let mut types = function.signature.parameters.iter().chain([&function.signature.result]);
    types.any(|ty| ty.holds(&|part| part.scalar() == Some(Scalar::Float16)))
}

fn is_elementwise(function: &tree::Function) -> bool {
    let mut types = function.signature.parameters.iter().chain([&function.signature.result]);
    let is_callable = function.is_defined && !function.traits.is_common && !function.parameters.is_empty();
    is_callable && types.all(|ty| ty.is_varying() && matches!(ty.kind, Kind::Scalar(_)))
}

pub(crate) fn describe(program: &Program, options: &Options) -> Interface {
    let mut describer = Describer {
        program,
        width: options.target.width,
        interface: Interface::default(),
        struct_names: FxHashMap::default(),
        waiting: Vec::new(),
        enums: Vec::new(),
        is_in_signature: false,
    };
    for function in program.functions.values().filter(|function| !function.traits.is_library) {
        if function.traits.is_export || function.traits.is_extern_c {
            let described = describer.function(function, options);
            let Interface { functions, c_functions, .. } = &mut describer.interface;
            if function.traits.is_export { functions } else { c_functions }.push(described);
        } else if is_elementwise(function) {
            describer.is_in_signature = true;
            let described = describer.function(function, options);
            describer.interface.elementwise.push(described);
            describer.is_in_signature = false;
        }
    }
    for ty in &program.exported_types {
        describer.host_type(ty);
    }
    while let Some(ty) = describer.waiting.pop() {
        describer.define(&ty);
    }
    describer.interface
}

struct Describer<'a> {
    program: &'a Program,
    width: u32,
    interface: Interface,
    /// With whether the struct is defined in the interface yet.
    struct_names: FxHashMap<(Identity<types::Struct>, Rate), (String, bool)>,
    waiting: Vec<Type>,
    enums: Vec<Identity<types::Enum>>,
    /// C passes no arrays by value, and cannot call a function that has lanes. So as in ispc's headers, the type of a
    /// function shows those of one lane.
    is_in_signature: bool,
}

impl Describer<'_> {
    fn function(&mut self, function: &tree::Function, options: &Options) -> Function {
        let is_export = function.traits.is_export;
        let parameters = function.parameters.iter().map(|parameter| Parameter {
            name: parameter.name.map(|name| name.to_string()),
            ty: self.host_type(&parameter.ty),
            points_to_varying: parameter.ty.pointee().unwrap_or(parameter.ty.referent()).is_varying(),
        });
        Function {
            name: function.name.to_string(),
            symbol: if is_export { exported_symbol(function, options) } else { function.symbol.clone() },
            bits_symbol: (is_export && passes_float16(function)).then(|| bits_symbol(function, options)),
            parameters: parameters.collect(),
            result: self.host_type(&function.signature.result),
            is_vectorcall: options.vectorcall,
            entry: None,
            comment: String::new(),
        }
    }

    fn host_type(&mut self, ty: &Type) -> HostType {
        let lanes = match ty.rate {
            Rate::Varying => Some(self.width).filter(|_| !self.is_in_signature),
            Rate::Soa(width) => Some(width),
            Rate::Uniform | Rate::Unbound => None,
        };
        let qualified = |plain| if ty.is_const { HostType::Const(Box::new(plain)) } else { plain };
        let in_lanes = |plain| {
            if lanes.is_some() {
                HostType::Array(Box::new(qualified(plain)), lanes.map(u64::from))
            } else {
                qualified(plain)
            }
        };
        match &ty.kind {
            Kind::Void => qualified(HostType::Void),
            Kind::Scalar(scalar) => in_lanes(HostType::Scalar(host_scalar(*scalar))),
            Kind::Enum(definition) => in_lanes(self.enumeration(definition)),
            Kind::Pointer(pointee) => in_lanes(HostType::Pointer(Box::new(self.host_type(pointee)))),
            Kind::Slice(_) => HostType::Array(Box::new(in_lanes(HostType::Pointer(Box::new(HostType::Void)))), Some(2)),
            Kind::Reference(referent) => HostType::Reference(Box::new(self.host_type(referent))),
            Kind::Array(element, length) => HostType::Array(Box::new(self.host_type(element)), length.map(u64::from)),
            Kind::Vector(..) if self.is_in_signature && ty.is_varying() => self.host_type(&ty.with_rate(Rate::Uniform)),
            Kind::Vector(scalar, length) if lanes.is_some() => {
                HostType::Array(Box::new(in_lanes(HostType::Scalar(host_scalar(*scalar)))), Some(u64::from(*length)))
            }
            &Kind::Vector(scalar, length) => {
                let vector =
                    Vector { scalar: host_scalar(scalar), length, alignment: self.program.layouts.of(ty).alignment };
                if !self.interface.vectors.contains(&vector) {
                    self.interface.vectors.push(vector);
                }
                qualified(HostType::Vector(vector))
            }
            Kind::Struct(definition) => qualified(HostType::Struct(self.struct_name(definition, ty))),
            Kind::Function(signature) => {
                let outer = std::mem::replace(&mut self.is_in_signature, true);
                let parameters = signature.parameters.iter().map(|parameter| self.host_type(parameter)).collect();
                let result = match self.host_type(&signature.result) {
                    HostType::Array(..) => HostType::Void,
                    result => result,
                };
                self.is_in_signature = outer;
                HostType::Function(parameters, Box::new(result))
            }
        }
    }

    fn enumeration(&mut self, definition: &Identity<types::Enum>) -> HostType {
        let enumerators = definition.enumerators.borrow();
        let first = enumerators.first().map_or("", |(name, _)| name.as_str());
        let name = definition.name.get().map_or_else(|| format!("enum_of_{first}"), |name| name.to_string());
        if !self.enums.contains(definition) {
            self.enums.push(definition.clone());
            let enumerators = enumerators.iter().map(|(name, value)| (name.to_string(), *value)).collect();
            self.interface.enums.push(Enum { name: name.clone(), enumerators });
        }
        HostType::Enum(name)
    }

    fn struct_name(&mut self, definition: &Identity<types::Struct>, ty: &Type) -> String {
        let entry = self.struct_names.entry((definition.clone(), ty.rate)).or_insert_with(|| {
            self.waiting.push(ty.with_const(false));
            let name = definition.name.get().map_or_else(|| anonymous_name(ty), |name| name.to_string());
            let name = match ty.rate {
                Rate::Varying => format!("v{}_varying_{name}", self.width),
                Rate::Soa(width) => format!("{name}_SOA{width}"),
                Rate::Uniform | Rate::Unbound => name,
            };
            (name, false)
        });
        entry.0.clone()
    }

    fn define(&mut self, ty: &Type) {
        let Kind::Struct(definition) = &ty.kind else { return };
        let name = self.struct_name(definition, ty);
        if self.struct_names.insert((definition.clone(), ty.rate), (name.clone(), true)).is_some_and(|old| old.1) {
            return;
        }
        let (layouts, body) = (&self.program.layouts, definition.body());
        let members: Option<Vec<Member>> = body.as_ref().map(|body| {
            let members = body.members.iter().enumerate().map(|(index, member)| {
                let member_type = ty.member(member);
                self.define(&member_type.innermost().with_const(false));
                let alignment = member_type.is_varying().then(|| layouts.of(&member_type).alignment);
                Member {
                    name: member.name.to_string(),
                    ty: match self.host_type(&member_type) {
                        // C has `[]` only at the end of a struct that is in no other.
                        HostType::Array(element, None) => HostType::Array(element, Some(0)),
                        ty => ty,
                    },
                    offset: layouts.offset(ty, index),
                    alignment,
                    is_padding: false,
                }
            });
            members.collect()
        });
        let is_overaligned = body.is_some_and(|body| body.alignment.is_some()) || ty.has_lanes();
        let layout = layouts.of(ty);
        self.interface.structs.push(Struct {
            name,
            members,
            size: layout.size,
            alignment: layout.alignment,
            is_overaligned,
            is_packed: false,
        });
    }
}

/// The same in every header that holds the struct, and unlikely to be another's.
fn anonymous_name(ty: &Type) -> String {
    let mut name = String::from("struct_of");
    for member in ty.body().iter().flat_map(|body| &body.members) {
        name = format!("{name}_{}_", member.name);
        _ = member.ty.mangle(&mut name);
    }
    name
}

fn host_scalar(scalar: Scalar) -> host::Scalar {
    match scalar {
        Scalar::Bool => host::Scalar::Bool,
        Scalar::Int8 => host::Scalar::Int8,
        Scalar::Uint8 => host::Scalar::Uint8,
        Scalar::Int16 => host::Scalar::Int16,
        Scalar::Uint16 => host::Scalar::Uint16,
        Scalar::Int32 => host::Scalar::Int32,
        Scalar::Uint32 => host::Scalar::Uint32,
        Scalar::Int64 => host::Scalar::Int64,
        Scalar::Uint64 => host::Scalar::Uint64,
        Scalar::Float16 => host::Scalar::Float16,
        Scalar::Float => host::Scalar::Float,
        Scalar::Double => host::Scalar::Double,
    }
}
