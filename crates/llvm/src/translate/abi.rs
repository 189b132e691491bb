//! The types of values, and how they cross a call.

use abreast_ir::{self as ir, Convention, Extension, Param, Scalar, Signature};
use abreast_target::{Arch, Os, Target};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::types::{AnyType, FunctionType};
use inkwell::values::{CallSiteValue, FunctionValue, InstructionOpcode as Opcode};

use super::records::{self, Passing};
use crate::builder::{Builder, Type, Value, element_bits, lanes, vector};

impl<'c> Builder<'c, '_> {
    pub fn value_type(&self, ty: ir::Type) -> Type<'c> {
        let scalar = match ty.scalar {
            Scalar::F16 => self.context.f16_type().into(),
            Scalar::F32 => self.context.f32_type().into(),
            Scalar::F64 => self.context.f64_type().into(),
            Scalar::Ptr => self.pointer_type(),
            integer => self.int_type(integer.bits()),
        };
        if ty.is_vector() { vector(scalar, ty.lanes) } else { scalar }
    }

    /// What a function with these results returns: nothing, the one, or a record.
    pub fn return_type(&self, results: &[Type<'c>]) -> Option<Type<'c>> {
        match results {
            [] | [_] => results.first().copied(),
            _ => Some(self.context.struct_type(results, false).into()),
        }
    }
}

/// A mask crosses a call as the target holds it: in whole lanes, or as the bits of an integer.
#[derive(Clone, Copy)]
pub struct Abi<'a, 'c> {
    pub builder: &'a Builder<'c, 'a>,
    pub target: Target,
}

impl<'c> Abi<'_, 'c> {
    pub fn passings(&self, signature: &Signature) -> Vec<Passing<'c>> {
        records::classify(self.builder, &self.target, signature)
    }

    fn function_type(&self, signature: &Signature) -> FunctionType<'c> {
        let mut params = Vec::new();
        let mut results: Vec<_> = signature.results.iter().map(|result| self.passed_type(result.ty)).collect();
        for (param, passing) in signature.params.iter().zip(self.passings(signature)) {
            match passing {
                Passing::Value(ty) => params.push(ty),
                Passing::ResultValue(ty) => results.push(ty),
                Passing::Direct | Passing::Stack(_) | Passing::ResultAddress => params.push(self.passed_type(param.ty)),
            }
        }
        self.builder.function_type(&params, self.builder.return_type(&results))
    }

    /// The function called `name`, declared now unless it has been.
    pub fn declare(&self, name: &str, signature: &Signature) -> FunctionValue<'c> {
        let module = self.builder.module;
        module.get_function(name).unwrap_or_else(|| {
            let function = module.add_function(name, self.function_type(signature), None);
            function.set_call_conventions(self.convention(signature));
            self.attributes(signature).for_each(|(place, attribute)| function.add_attribute(place, attribute));
            function
        })
    }

    /// Calls with arguments that are already in the form in which they are passed.
    pub fn call(&self, signature: &Signature, callee: Value<'c>, arguments: &[Value<'c>]) -> CallSiteValue<'c> {
        let call = self.builder.call_pointer(self.function_type(signature), callee, arguments);
        call.set_call_convention(self.convention(signature));
        self.attributes(signature).for_each(|(place, attribute)| call.add_attribute(place, attribute));
        call
    }

    pub fn pass(&self, value: Value<'c>) -> Value<'c> {
        match (lanes(value.get_type()), element_bits(value.get_type())) {
            (Some(lanes), Some(1)) if self.target.has_mask_registers() => {
                self.builder.bitcast(value, self.builder.int_type(lanes))
            }
            (Some(_), Some(1)) => self.builder.resize(Opcode::SExt, value, self.target.mask_bits),
            _ => value,
        }
    }

    pub fn receive(&self, passed: Value<'c>, ty: ir::Type) -> Value<'c> {
        if !is_mask(ty) {
            passed
        } else if self.target.has_mask_registers() {
            self.builder.bitcast(passed, self.builder.value_type(ty))
        } else {
            self.builder.is_negative(passed)
        }
    }

    fn passed_type(&self, ty: ir::Type) -> Type<'c> {
        if !is_mask(ty) {
            self.builder.value_type(ty)
        } else if self.target.has_mask_registers() {
            self.builder.int_type(ty.lanes)
        } else {
            vector(self.builder.int_type(self.target.mask_bits), ty.lanes)
        }
    }

    fn convention(&self, signature: &Signature) -> u32 {
        let is_x86 = self.target.arch.is_x86();
        let convention = match signature.convention {
            Convention::VectorCall if is_x86 && self.target.os == Os::Windows => {
                LLVMCallConv::LLVMX86VectorCallCallConv
            }
            Convention::RegCall if is_x86 => LLVMCallConv::LLVMX86RegCallCallConv,
            _ => LLVMCallConv::LLVMCCallConv,
        };
        convention as u32
    }

    fn attributes(&self, signature: &Signature) -> impl Iterator<Item = (AttributeLoc, Attribute)> {
        let builder = self.builder;
        let params = signature.params.iter().zip(self.passings(signature));
        let params =
            (0..).map(AttributeLoc::Param).zip(params.filter(|(_, it)| !matches!(it, Passing::ResultValue(_))));
        let result = signature.results.first().filter(|_| signature.results.len() == 1);
        let mut attributes = Vec::new();
        for (place, (param, passing)) in params.chain(result.map(|it| (AttributeLoc::Return, (it, Passing::Direct)))) {
            let of_record = |name| {
                let ty = builder.bytes_type(param.record.map_or(0, |record| record.bytes)).as_any_type_enum();
                (place, builder.context.create_type_attribute(Attribute::get_named_enum_kind_id(name), ty))
            };
            match passing {
                Passing::Direct => attributes.extend(self.attribute(place, param).map(|it| (place, builder.flag(it)))),
                Passing::Stack(align) => {
                    attributes.extend([of_record("byval"), (place, builder.attribute("align", align.into()))]);
                }
                Passing::ResultAddress => attributes.push(of_record("sret")),
                Passing::Value(ty) => {
                    let align = param.record.and_then(|record| records::stack_alignment(record, ty, &self.target));
                    attributes.extend(align.map(|align| (place, builder.attribute("alignstack", align.into()))));
                }
                Passing::ResultValue(_) => {}
            }
        }
        attributes.into_iter()
    }

    fn attribute(&self, place: AttributeLoc, param: &Param) -> Option<&'static str> {
        let is_small = matches!(param.ty, ir::Type::BOOL | ir::Type::I8 | ir::Type::I16);
        // 64-bit Windows, and AArch64 apart from Apple's, leave the upper bits of a small integer unspecified.
        let is_extended = match self.target.os {
            Os::MacOs | Os::Ios | Os::Web => true,
            Os::Windows => self.target.arch == Arch::X86,
            Os::Linux | Os::Android | Os::FreeBsd => self.target.arch.is_x86(),
        };
        match param.extension {
            _ if param.ty == ir::Type::BOOL => (is_extended || self.target.arch.is_x86()).then_some("zeroext"),
            _ if param.ty == ir::Type::PTR => (param.no_alias && place != AttributeLoc::Return).then_some("noalias"),
            Extension::Signed if is_small && is_extended => Some("signext"),
            Extension::Zero if is_small && is_extended => Some("zeroext"),
            _ => None,
        }
    }
}

fn is_mask(ty: ir::Type) -> bool {
    ty.scalar == Scalar::Bool && ty.is_vector()
}
