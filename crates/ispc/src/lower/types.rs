//! How the types of ISPC are held in values, laid out in memory and passed to functions.

use abreast_ir::{self as ir, Extension, MemType, Param};
use smallvec::{SmallVec, smallvec};

use super::ModuleLowering;
use super::function::Entry;
use crate::tree::{Function, TASK_VARIABLES, Variable};
use crate::types::{Convention, Kind, Rate, Signature, Type};

/// The scalars that make up a value that is no aggregate.
pub fn parts(ty: &Type) -> SmallVec<[ir::Scalar; 4]> {
    match ty.kind {
        Kind::Vector(scalar, length) => smallvec![scalar.ir(); length as usize],
        Kind::Slice(_) => smallvec![ir::Scalar::Ptr, ir::Scalar::I32],
        _ => ty.ir().into_iter().collect(),
    }
}

/// Whether a result is written through a pointer that comes before the parameters.
pub fn returns_in_memory(result: &Type) -> bool {
    !result.is_void() && result.ir().is_none()
}

fn params(ty: &Type) -> impl Iterator<Item = Param> {
    let scalars = if ty.is_aggregate() { smallvec![ir::Scalar::Ptr] } else { parts(ty) };
    let varying = ty.is_varying() && !ty.is_aggregate();
    let extension = match ty.component() {
        Some(scalar) if !varying && scalar.bytes() < 4 && scalar.is_signed() => Extension::Signed,
        Some(scalar) if !varying && scalar.bytes() < 4 && !scalar.is_float() => Extension::Zero,
        _ => Extension::None,
    };
    scalars.into_iter().map(move |scalar| Param { varying, extension, ..Param::uniform(scalar) })
}

/// An aggregate is passed as the address of a copy that the callee may change.
pub fn signature(signature: &Signature) -> ir::Signature {
    if signature.convention == Convention::Task {
        let params =
            [Param::uniform(ir::Type::PTR)].into_iter().chain(TASK_VARIABLES.map(|_| Param::uniform(ir::Type::I32)));
        return ir::Signature { params: params.collect(), ..ir::Signature::default() };
    }
    let in_memory = returns_in_memory(&signature.result);
    let result_address = in_memory.then_some(Param { no_alias: true, ..Param::uniform(ir::Type::PTR) });
    ir::Signature {
        params: result_address.into_iter().chain(signature.parameters.iter().flat_map(params)).collect(),
        results: params(&signature.result).filter(|_| !in_memory).collect(),
        takes_mask: signature.convention == Convention::Masked,
        convention: ir::Convention::C,
    }
}

impl ModuleLowering<'_> {
    pub(super) fn signature_of(&self, function: &Function, entry: Entry) -> ir::Signature {
        let (mut lowered, traits) = (signature(&function.signature), &function.traits);
        lowered.takes_mask &= entry == Entry::Ispc;
        if traits.is_regcall {
            lowered.convention = ir::Convention::RegCall;
        } else if traits.is_vectorcall || entry == Entry::Exported && self.options.vectorcall {
            lowered.convention = ir::Convention::VectorCall;
        }
        // The manual forbids pointer parameters to alias.
        if function.body.is_some() && !traits.is_library {
            lowered.params.iter_mut().for_each(|param| param.no_alias = param.ty == ir::Type::PTR && !param.varying);
        }
        lowered
    }

    pub(super) fn alignment(&self, variable: &Variable) -> u32 {
        variable.alignment.unwrap_or(self.program.layouts.of(&variable.ty).alignment)
    }

    /// A short vector is a struct around an array, since it may be larger than its elements.
    pub(super) fn memory_type(&mut self, ty: &Type) -> MemType {
        if let Some(known) = self.memory_types.get(ty) {
            return known.clone();
        }
        let layouts = &self.program.layouts;
        let structure = |members: Vec<MemType>| {
            let members = members
                .into_iter()
                .enumerate()
                .map(|(index, it)| ir::Member { offset: layouts.offset(ty, index), ty: it });
            MemType::structure(members.collect(), layouts.size(ty))
        };
        let lowered = match (&ty.kind, ty.element()) {
            (Kind::Struct(_), _) => structure(ty.members().iter().map(|member| self.memory_type(member)).collect()),
            (Kind::Slice(_), _) => {
                structure(parts(ty).into_iter().map(|scalar| self.scalars(scalar, ty.rate)).collect())
            }
            (kind, Some(element)) => {
                let array =
                    MemType::array(self.memory_type(&element), ty.length().unwrap_or(0).into(), layouts.size(&element));
                if matches!(kind, Kind::Vector(..)) { structure(vec![array]) } else { array }
            }
            _ => self.scalars(ty.ir().unwrap_or(ir::Scalar::I8), ty.rate),
        };
        self.memory_types.insert(ty.clone(), lowered.clone());
        lowered
    }

    fn scalars(&self, scalar: ir::Scalar, rate: Rate) -> MemType {
        let one = MemType::value(scalar);
        match rate {
            Rate::Uniform | Rate::Unbound => one,
            Rate::Varying => one.per_lane(),
            Rate::Soa(width) => MemType::array(one, width.into(), self.module.layout().bytes(scalar)),
        }
    }
}
