//! Calls to intrinsics that the IR names, which may come from the user and be wrong.
//!
//! LLVM's own ways to derive an intrinsic's type crash on types that do not fit, so its verifier is asked instead.

mod limits;

use abreast_base::{Diagnostic, Span};
use abreast_ir::{self as ir, InstKind, Scalar};
use abreast_target::Target;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::FunctionType;
use inkwell::values::CallSiteValue;

use crate::builder::{Builder, Type, Value, element, lanes};
use crate::guard::FAILURE;

const MOST_SUSPECTS: usize = 10;

/// The full name of the intrinsic that a call to `name`, such as `llvm.sqrt`, stands for, and the types of its
/// parameters and its result. Numbers are to be converted for an intrinsic that has one signature.
pub fn resolve_intrinsic(
    name: &str,
    arguments: &[ir::Type],
    target: &Target,
) -> Result<(String, Vec<ir::Type>, Option<ir::Type>), String> {
    let intrinsic = find(name)?;
    if limits::is_internal(name) {
        return Err(format!("`{name}` is for compilers and their runtimes, and cannot be called"));
    }
    if !limits::is_available(name, target) {
        return Err(format!("the target `{target}` does not have the instruction for `{name}`"));
    }
    let context = Context::create();
    let module = context.create_module("");
    let builder = Builder::new(&context, &module);
    let (converted, results) = if intrinsic.is_overloaded() {
        (
            arguments.to_vec(),
            if limits::has_meaning(name, arguments) { likely_results(name, arguments) } else { Vec::new() },
        )
    } else {
        let declared = intrinsic.get_declaration(&module, &[]).and_then(|it| ir_signature(&builder, it.get_type()));
        let declared = declared.filter(|(parameters, _)| can_convert(arguments, parameters, target));
        declared.map(|(parameters, results)| (parameters, vec![results])).unwrap_or_default()
    };
    let parameters: Vec<_> = converted.iter().map(|&ty| builder.value_type(ty)).collect();
    let fitting = results.into_iter().find_map(|results| {
        let types: Vec<_> = results.iter().map(|&ty| builder.value_type(ty)).collect();
        Some((full_name(&context, name, builder.function_type(&parameters, builder.return_type(&types)))?, results))
    });
    let Some((full_name, results)) = fitting else {
        let types: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        return Err(format!("`{name}` does not take arguments of the types ({})", types.join(", ")));
    };
    match results[..] {
        [] | [_] => Ok((full_name, converted, results.first().copied())),
        _ => Err(format!("`{name}` has several results, which is not supported")),
    }
}

fn can_convert(arguments: &[ir::Type], parameters: &[ir::Type], target: &Target) -> bool {
    let fits = |(from, to): (&ir::Type, &ir::Type)| {
        (from.scalar == Scalar::Ptr) == (to.scalar == Scalar::Ptr) && [from.lanes, target.width].contains(&to.lanes)
    };
    arguments.len() == parameters.len() && arguments.iter().zip(parameters).all(fits)
}

/// Calls the intrinsic whose full name is `name`, or says why not.
pub fn checked_call<'c>(
    builder: &Builder<'c, '_>,
    name: &str,
    arguments: &[Value<'c>],
    result: Option<Type<'c>>,
) -> Result<CallSiteValue<'c>, String> {
    let ty = builder.function_type(&arguments.iter().map(Value::get_type).collect::<Vec<_>>(), result);
    let function = match builder.module.get_function(name) {
        Some(function) if function.get_type() == ty => function,
        None if find(name).map(|_| full_name(builder.context, name, ty))?.as_deref() == Some(name) => {
            builder.module.add_function(name, ty, None)
        }
        _ => return Err(format!("`{name}` does not have the type `{}`", ty.print_to_string().to_string_lossy())),
    };
    let immediate = Attribute::get_named_enum_kind_id("immarg");
    for (index, argument) in (0..).zip(arguments) {
        let must_be_constant = function.get_enum_attribute(AttributeLoc::Param(index), immediate).is_some();
        if must_be_constant && !matches!(argument, Value::IntValue(int) if int.is_constant_int()) {
            return Err(format!("argument {} of `{name}` must be a constant", index + 1));
        }
    }
    if limits::is_amx(name) {
        limits::check_tiles(name, arguments)?;
    }
    Ok(builder.call(function, arguments))
}

/// Puts a failure of LLVM at the call of an intrinsic, since the rest of the IR is known to translate.
pub fn blame<'m>(error: Diagnostic, modules: impl IntoIterator<Item = &'m ir::Module>) -> Diagnostic {
    let mut calls = Vec::new();
    for module in modules.into_iter().filter(|_| error.span == Span::NONE && error.message.starts_with(FAILURE)) {
        for function in module.functions.values().filter(|function| function.body.is_some()) {
            calls.extend(function.all_insts().into_iter().filter_map(|inst| match function[inst].kind {
                InstKind::Call(callee) => Some((&module.functions[callee].name, function[inst].span)),
                _ => None,
            }));
        }
    }
    calls.retain(|(name, _)| name.starts_with("llvm."));
    let named = calls.iter().find(|(name, _)| error.message.split_whitespace().any(|word| word.ends_with(*name)));
    match named.or(calls.first().filter(|first| calls.iter().all(|call| call.0 == first.0))) {
        Some(&(name, span)) => {
            Diagnostic::error(span, format!("this target has no instruction for this call of `{name}`"))
                .with_help(error.message.lines().next().unwrap_or_default())
        }
        None => calls.iter().take(MOST_SUSPECTS).fold(error, |error, &(name, span)| {
            error.with_note(span, format!("the cause may be this call of `{name}`"))
        }),
    }
}

fn find(name: &str) -> Result<Intrinsic, String> {
    Intrinsic::find(name).ok_or_else(|| format!("LLVM has no intrinsic `{name}`"))
}

/// The name with its suffixes for these types, if the intrinsic can have them.
fn full_name<'c>(context: &'c Context, name: &str, ty: FunctionType<'c>) -> Option<String> {
    let module = context.create_module("");
    let trial = Builder::new(context, &module);
    trial.begin(module.add_function("trial", trial.function_type(&[], None), None));
    let zeros: Vec<_> = ty.get_param_types().into_iter().flat_map(Type::try_from).map(Type::const_zero).collect();
    trial.call(module.add_function(name, ty, None), &zeros);
    trial.ret(None);
    let complaints = module.verify().err().map(|complaints| complaints.to_string()).unwrap_or_default();
    let first = complaints.lines().next().unwrap_or_default();
    match first.split_once("Should be: ") {
        Some((_, mangled)) => Some(mangled.to_owned()),
        // Other complaints are about the zeros.
        None => (!first.starts_with("Intrinsic has incorrect") && !first.contains("variable arguments"))
            .then(|| name.into()),
    }
}

/// What an intrinsic with several variants may give: a type in its name, or one like an argument's.
fn likely_results(name: &str, arguments: &[ir::Type]) -> Vec<Vec<ir::Type>> {
    let named = name.split('.').filter_map(parse_suffix);
    if let (true, [vector]) = (limits::is_across_lanes(name), arguments) {
        let whole = if vector.scalar.is_float() || vector.scalar.bits() > 32 { vector.scalar } else { Scalar::I32 };
        return named
            .chain([whole.into()])
            .filter(|ty| vector.is_vector() && !ty.is_vector())
            .map(|ty| vec![ty])
            .collect();
    }
    let alike = arguments.iter().flat_map(|&ty| [ty, ty.scalar.into(), ty.with_scalar(Scalar::Bool)]);
    let pairs = arguments.first().into_iter().flat_map(|&ty| {
        let half = ty.with_lanes(ty.lanes.div_ceil(2));
        [vec![ty, ty.with_scalar(Scalar::Bool)], vec![half, half]]
    });
    named.chain(alike).map(|ty| vec![ty]).chain(pairs).chain([Vec::new()]).collect()
}

/// Reads `f32` or `v8i16`.
fn parse_suffix(suffix: &str) -> Option<ir::Type> {
    Scalar::ALL.into_iter().find_map(|scalar| match suffix.strip_suffix(scalar.name())? {
        "" => Some(scalar.into()),
        count => Some(ir::Type::vector(scalar, count.strip_prefix('v')?.parse::<u8>().ok()?.max(1).into())),
    })
}

/// The parameters and the results of a function in the IR's types, if it has them all.
fn ir_signature<'c>(builder: &Builder<'c, '_>, function: FunctionType<'c>) -> Option<(Vec<ir::Type>, Vec<ir::Type>)> {
    // `inkwell` panics on tokens and on AMX tiles.
    let text = function.print_to_string().to_string();
    if text.contains("token") || text.contains("x86_amx") {
        return None;
    }
    let results = match function.get_return_type() {
        Some(Type::StructType(record)) => record.get_field_types(),
        single => Vec::from_iter(single),
    };
    let ir_type = |ty: Type<'c>| {
        let scalar = Scalar::ALL.into_iter().find(|&scalar| builder.value_type(scalar.into()) == element(ty))?;
        Some(ir::Type::vector(scalar, lanes(ty).unwrap_or(1)))
    };
    let parameters = function.get_param_types().into_iter().map(|ty| ir_type(ty.try_into().ok()?));
    Some((parameters.collect::<Option<_>>()?, results.into_iter().map(ir_type).collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use abreast_target::Isa;

    use super::*;

    fn signature(name: &str, arguments: &[ir::Type]) -> String {
        match resolve_intrinsic(name, arguments, &Target::native(Isa::Avx2)) {
            Ok((name, _, result)) => result.iter().fold(name, |name, result| format!("{name} {result}")),
            Err(message) => message,
        }
    }

    #[test]
    fn types_follow_from_the_arguments() {
        let (floats, int) = (ir::Type::F32.with_lanes(8), ir::Type::I32);
        assert_eq!(signature("llvm.maxnum", &[floats, floats]), "llvm.maxnum.v8f32 f32x8");
        assert_eq!(signature("llvm.x86.avx.addsub.ps.256", &[floats, floats]), "llvm.x86.avx.addsub.ps.256 f32x8");
        assert_eq!(signature("llvm.vector.reduce.fmax", &[floats]), "llvm.vector.reduce.fmax.v8f32 f32");

        let transpose = signature("llvm.matrix.transpose.v8f32.i32.i32", &[floats, int, int]);
        assert_eq!(transpose, "llvm.matrix.transpose.v8f32 f32x8");
    }

    #[test]
    fn wrong_calls_are_refused() {
        assert_eq!(signature("llvm.no.such", &[]), "LLVM has no intrinsic `llvm.no.such`");
        assert_eq!(signature("llvm.sqrt", &[]), "`llvm.sqrt` does not take arguments of the types ()");
        assert!(signature("llvm.sadd.with.overflow", &[ir::Type::I32; 2]).contains("several results"));
        assert!(signature("llvm.aarch64.neon.sqrdmulh", &[ir::Type::I32; 2]).contains("does not have"));
        assert!(signature("llvm.sqrt", &[ir::Type::I32]).contains("does not take"));
        assert!(signature("llvm.x86.avx.addsub.ps.256", &[ir::Type::F32]).contains("does not take"));
        assert!(signature("llvm.x86.tilezero.internal", &[ir::Type::I16; 2]).contains("does not have"));
    }
}
