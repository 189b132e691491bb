//! What a program offers to C: its exported functions and the types that they name, as plain data.

use rustc_hash::FxHashMap;

use crate::tree::{self, Program};
use crate::types::{Identity, Kind, Rate, Type};
use crate::{Options, Scalar, types};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub functions: Vec<Function>,
    /// Those marked `extern "C"`, which the header leaves out.
    pub c_functions: Vec<Function>,
    /// Each comes after those that it holds by value.
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
    pub vectors: Vec<Vector>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    /// If `float16` passes by value: the symbol of a version that takes and gives `uint16` in its place.
    pub bits_symbol: Option<String>,
    pub parameters: Vec<Parameter>,
    pub result: CType,
    pub is_vectorcall: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: CType,
    /// Its type then depends on the width.
    pub points_to_varying: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    pub name: String,
    /// None if the program only declares the struct.
    pub members: Option<Vec<Member>>,
    pub size: u64,
    pub alignment: u32,
    /// Whether C would align it less if it were not told.
    pub is_overaligned: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub ty: CType,
    pub offset: u64,
    /// That of a varying member, which is more than C gives an array.
    pub alignment: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enum {
    pub name: String,
    pub enumerators: Vec<(String, u32)>,
}

/// A uniform short vector. Its size is its alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    pub scalar: Scalar,
    pub length: u32,
    pub alignment: u32,
}

/// A varying value is an array with an element for each lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CType {
    Void,
    Scalar(Scalar),
    Enum(String),
    Struct(String),
    Vector(Vector),
    Const(Box<CType>),
    Pointer(Box<CType>),
    Reference(Box<CType>),
    Array(Box<CType>, Option<u32>),
    Function(Vec<CType>, Box<CType>),
}

impl CType {
    /// An array is as constant as its elements.
    pub fn is_const(&self) -> bool {
        match self {
            CType::Array(element, _) => element.is_const(),
            _ => matches!(self, CType::Const(_)),
        }
    }
}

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
        }
    }
    for ty in &program.exported_types {
        describer.c_type(ty);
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
            ty: self.c_type(&parameter.ty),
            points_to_varying: parameter.ty.pointee().unwrap_or(parameter.ty.referent()).is_varying(),
        });
        Function {
            name: function.name.to_string(),
            symbol: if is_export { exported_symbol(function, options) } else { function.symbol.clone() },
            bits_symbol: (is_export && passes_float16(function)).then(|| bits_symbol(function, options)),
            parameters: parameters.collect(),
            result: self.c_type(&function.signature.result),
            is_vectorcall: options.vectorcall,
        }
    }

    fn c_type(&mut self, ty: &Type) -> CType {
        let lanes = match ty.rate {
            Rate::Varying => Some(self.width).filter(|_| !self.is_in_signature),
            Rate::Soa(width) => Some(width),
            Rate::Uniform | Rate::Unbound => None,
        };
        let qualified = |plain| if ty.is_const { CType::Const(Box::new(plain)) } else { plain };
        let in_lanes =
            |plain| if lanes.is_some() { CType::Array(Box::new(qualified(plain)), lanes) } else { qualified(plain) };
        match &ty.kind {
            Kind::Void => qualified(CType::Void),
            Kind::Scalar(scalar) => in_lanes(CType::Scalar(*scalar)),
            Kind::Enum(definition) => in_lanes(self.enumeration(definition)),
            Kind::Pointer(pointee) => in_lanes(CType::Pointer(Box::new(self.c_type(pointee)))),
            Kind::Slice(_) => CType::Array(Box::new(in_lanes(CType::Pointer(Box::new(CType::Void)))), Some(2)),
            Kind::Reference(referent) => CType::Reference(Box::new(self.c_type(referent))),
            Kind::Array(element, length) => CType::Array(Box::new(self.c_type(element)), *length),
            Kind::Vector(..) if self.is_in_signature && ty.is_varying() => self.c_type(&ty.with_rate(Rate::Uniform)),
            Kind::Vector(scalar, length) if lanes.is_some() => {
                CType::Array(Box::new(in_lanes(CType::Scalar(*scalar))), Some(*length))
            }
            &Kind::Vector(scalar, length) => {
                let vector = Vector { scalar, length, alignment: self.program.layouts.of(ty).alignment };
                if !self.interface.vectors.contains(&vector) {
                    self.interface.vectors.push(vector);
                }
                qualified(CType::Vector(vector))
            }
            Kind::Struct(definition) => qualified(CType::Struct(self.struct_name(definition, ty))),
            Kind::Function(signature) => {
                let outer = std::mem::replace(&mut self.is_in_signature, true);
                let parameters = signature.parameters.iter().map(|parameter| self.c_type(parameter)).collect();
                let result = match self.c_type(&signature.result) {
                    CType::Array(..) => CType::Void,
                    result => result,
                };
                self.is_in_signature = outer;
                CType::Function(parameters, Box::new(result))
            }
        }
    }

    fn enumeration(&mut self, definition: &Identity<types::Enum>) -> CType {
        let enumerators = definition.enumerators.borrow();
        let first = enumerators.first().map_or("", |(name, _)| name.as_str());
        let name = definition.name.get().map_or_else(|| format!("enum_of_{first}"), |name| name.to_string());
        if !self.enums.contains(definition) {
            self.enums.push(definition.clone());
            let enumerators = enumerators.iter().map(|(name, value)| (name.to_string(), *value)).collect();
            self.interface.enums.push(Enum { name: name.clone(), enumerators });
        }
        CType::Enum(name)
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
                    ty: self.c_type(&member_type),
                    offset: layouts.offset(ty, index),
                    alignment,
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
