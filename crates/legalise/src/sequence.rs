//! Tells the cost model what one instruction becomes.

use abreast_ir::pass::Unwatched;
use abreast_ir::{Builder, Form, Function, InstKind, Linkage, Module, Param, Signature, Type};
use abreast_target::Target;

use crate::Options;

/// An instruction of gang form, apart from any function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sample {
    pub kind: InstKind,
    /// Each with its bits, if it is a constant.
    pub operands: Vec<(Type, Option<u64>)>,
    pub result: Option<Type>,
}

/// A legal function that does what the sample does, and nothing else.
pub fn sequence(sample: &Sample, target: &Target) -> Function {
    let params = sample.operands.iter().map(|&(ty, _)| Param::uniform(ty)).collect();
    let results = sample.result.into_iter().map(Param::uniform).collect();
    let mut function =
        Function::new("sample", Signature { params, results, ..Signature::default() }, Linkage::External);
    let mut out = Builder::define(&mut function);
    let mut operands = out.params();
    for (operand, &(ty, bits)) in operands.iter_mut().zip(&sample.operands) {
        *operand = bits.map_or(*operand, |bits| out.function.constant(ty, bits));
    }
    let inst = out.inst(sample.kind.clone(), &operands, sample.result.as_slice());
    let results = out.function[inst].results.clone();
    out.return_values(&results);

    let mut module = Module { form: Form::Gang, ..Module::new(Some(target.width), target.pointer_bytes()) };
    let func = module.functions.push(function);
    crate::legalise(&mut module, target, &Options::default(), &mut Unwatched);
    let declaration = module.functions[func].declaration();
    std::mem::replace(&mut module.functions[func], declaration)
}
