//! What a debugger is told of variables.

use abreast_ir::{DebugMember, DebugType, DebugTypeData, DebugVariable, Encoding};

use super::ModuleLowering;
use crate::tree::Variable;
use crate::types::{Kind, Rate, Scalar, Type};

impl ModuleLowering<'_> {
    /// `parameter` counts from 1.
    pub(super) fn debug_variable(&mut self, variable: &Variable, parameter: Option<u32>) -> Option<DebugVariable> {
        let name = variable.name.filter(|_| self.options.debug_info)?.to_string();
        Some(DebugVariable { name, ty: self.debug_type(&variable.ty), parameter })
    }

    fn debug_type(&mut self, ty: &Type) -> DebugType {
        let ty = ty.with_const(false);
        if let Some(&known) = self.debug_types.get(&ty) {
            return known;
        }
        // Entered before its parts, which may point back to it.
        let id = self.module.debug_types.push(DebugTypeData::Pointer(None));
        self.debug_types.insert(ty.clone(), id);
        self.module.debug_types[id] = self.describe(&ty);
        id
    }

    fn describe(&mut self, ty: &Type) -> DebugTypeData {
        let bytes = self.program.layouts.size(ty);
        let name = || ty.with_rate(Rate::Unbound).to_string();
        if let Some(element) = ty.element() {
            let length = ty.length().unwrap_or(0).into();
            return DebugTypeData::Array { element: self.debug_type(&element), length, bytes };
        }
        match &ty.kind {
            Kind::Struct(_) | Kind::Slice(_) => {
                let name = if ty.rate == Rate::Uniform { name() } else { ty.to_string() };
                DebugTypeData::Struct { name, bytes, members: self.debug_members(ty) }
            }
            _ if ty.rate != Rate::Uniform => {
                let element = ty.with_rate(Rate::Uniform);
                let length = bytes / self.program.layouts.size(&element);
                DebugTypeData::Vector { element: self.debug_type(&element), length, bytes }
            }
            Kind::Scalar(scalar) => DebugTypeData::Base { name: name(), bytes, encoding: encoding(*scalar) },
            Kind::Enum(definition) => {
                let enumerators = definition
                    .enumerators
                    .borrow()
                    .iter()
                    .map(|&(name, value)| (name.to_string(), definition.scalar().wrap(value.into()) as i64))
                    .collect();
                DebugTypeData::Enum { name: name(), bytes, enumerators }
            }
            Kind::Pointer(pointee) | Kind::Reference(pointee)
                if !matches!(pointee.kind, Kind::Void | Kind::Function(_)) =>
            {
                DebugTypeData::Pointer(Some(self.debug_type(pointee)))
            }
            _ => DebugTypeData::Pointer(None),
        }
    }

    fn debug_members(&mut self, ty: &Type) -> Vec<DebugMember> {
        let members: Vec<(&str, Type)> = match (ty.pointee(), ty.body()) {
            (Some(block), _) => {
                vec![("block", block.clone().address(ty.rate)), ("index", ty.with_component(Scalar::Int32))]
            }
            (_, body) => {
                body.iter().flat_map(|body| &body.members).map(|it| (it.name.as_str(), ty.member(it))).collect()
            }
        };
        let members = members.iter().enumerate().map(|(index, (name, member))| DebugMember {
            name: name.to_string(),
            offset: self.program.layouts.offset(ty, index),
            ty: self.debug_type(member),
        });
        members.collect()
    }
}

fn encoding(scalar: Scalar) -> Encoding {
    match scalar {
        Scalar::Bool => Encoding::Bool,
        _ if scalar.is_float() => Encoding::Float,
        _ if scalar.is_signed() => Encoding::Signed,
        _ => Encoding::Unsigned,
    }
}
