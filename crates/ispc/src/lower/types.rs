//! How the types of ISPC are held in values, laid out in memory and passed to functions.

use abreast_ir::{self as ir, Extension, MemType, Param};
use smallvec::{SmallVec, smallvec};

use super::ModuleLowering;
use crate::tree::{Function, TASK_VARIABLES, Variable};
use crate::types::{Convention, Kind, Rate, Scalar, Signature, Type};

/// An exported function is built once for each kind of caller, and a task in two parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Ispc,
    /// With every lane on, under its plain name.
    Exported,
    /// The same for callers that have no type for `float16`, and pass its bits as an integer.
    ExportedBits,
    /// What a task does once its arguments are unpacked.
    TaskBody,
}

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

/// The body is a function of its own so that its pointers are parameters, which `--opt=no-overlap` speaks of.
pub fn body_signature(task: &Signature) -> Signature {
    let variables = TASK_VARIABLES.map(|_| Type::uniform(Scalar::Uint32));
    Signature {
        parameters: [&task.parameters[..], &variables].concat(),
        result: Type::VOID,
        convention: Convention::Masked,
    }
}

fn params(ty: &Type) -> impl Iterator<Item = Param> {
    let scalars = if ty.is_aggregate() { smallvec![ir::Scalar::Ptr] } else { parts(ty) };
    let varying = ty.is_varying() && !ty.is_aggregate();
    let extension = match ty.component() {
        Some(scalar) if !varying && scalar.bytes() < 4 && scalar.is_signed() => Extension::Signed,
        Some(scalar) if !varying && scalar.bytes() < 4 && !scalar.is_float() => Extension::Zero,
        _ => Extension::None,
    };
    let no_alias = ty.is_aggregate();
    scalars.into_iter().map(move |scalar| Param { varying, extension, no_alias, ..Param::uniform(scalar) })
}

impl ModuleLowering<'_> {
    /// An aggregate is passed as the address of a copy that the callee may change. So is a short vector to C.
    pub(super) fn signature(&mut self, signature: &Signature, entry: Entry) -> ir::Signature {
        if entry == Entry::TaskBody {
            return self.signature(&body_signature(signature), Entry::Ispc);
        }
        if signature.convention == Convention::Task {
            let variables = TASK_VARIABLES.map(|_| Param::uniform(ir::Type::I32));
            let params = [Param::uniform(ir::Type::PTR)].into_iter().chain(variables).collect();
            return ir::Signature { params, ..ir::Signature::default() };
        }
        let takes_mask = signature.convention == Convention::Masked && entry == Entry::Ispc;
        let mut lowered = ir::Signature { takes_mask, ..ir::Signature::default() };
        if returns_in_memory(&signature.result) {
            let record = self.record(&signature.result, true, entry).filter(|_| !takes_mask);
            lowered.params.push(Param { no_alias: true, record, ..Param::uniform(ir::Type::PTR) });
        } else {
            lowered.results.extend(params(&signature.result));
        }
        for ty in &signature.parameters {
            match self.record(ty, false, entry).filter(|_| !takes_mask) {
                None => lowered.params.extend(params(ty)),
                record => lowered.params.push(Param { record, ..Param::uniform(ir::Type::PTR) }),
            }
        }
        if entry == Entry::ExportedBits {
            for half in lowered.params.iter_mut().chain(&mut lowered.results).filter(|it| it.ty == ir::Type::F16) {
                (half.ty, half.extension) = (ir::Type::I16, Extension::Zero);
            }
        }
        lowered
    }

    /// How C sees a uniform struct or short vector.
    fn record(&mut self, ty: &Type, is_result: bool, entry: Entry) -> Option<ir::Record> {
        if !matches!(ty.kind, Kind::Struct(_) | Kind::Vector(..)) || ty.has_lanes() {
            return None;
        }
        let layouts = &self.program.layouts;
        let members = ty.element().map_or_else(|| ty.members().to_vec(), |element| vec![element]);
        let member_align = members.iter().map(|member| layouts.of(member).alignment).max().unwrap_or(1);
        let (align, explicit_align) = (layouts.of(ty).alignment, self.explicit_alignment(ty));
        let half = if entry == Entry::ExportedBits { ir::Scalar::I16 } else { ir::Scalar::F16 };
        let contents = ir::Record::new(&self.memory_type(ty), self.module.layout(), half);
        Some(ir::Record { is_result, align, member_align, explicit_align, ..contents })
    }

    /// The greatest alignment that the header spells out for a type or for one inside it.
    fn explicit_alignment(&self, ty: &Type) -> u32 {
        let ty = ty.innermost();
        if matches!(ty.kind, Kind::Vector(..)) || ty.body().is_some_and(|body| body.alignment.is_some()) {
            return self.program.layouts.of(ty).alignment;
        }
        ty.members().iter().map(|member| self.explicit_alignment(member)).max().unwrap_or(0)
    }

    pub(super) fn signature_of(&mut self, function: &Function, entry: Entry) -> ir::Signature {
        let (mut lowered, traits) = (self.signature(&function.signature, entry), &function.traits);
        if traits.is_regcall {
            lowered.convention = ir::Convention::RegCall;
        } else if traits.is_vectorcall
            || matches!(entry, Entry::Exported | Entry::ExportedBits) && self.options.vectorcall
        {
            lowered.convention = ir::Convention::VectorCall;
        }
        if self.options.no_overlap && function.body.is_some() && !traits.is_library {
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
