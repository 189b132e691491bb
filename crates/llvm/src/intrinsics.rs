//! Calls to intrinsics that the IR names, which may come from the user and be wrong.
//!
//! LLVM's own ways to derive an intrinsic's type crash on types that do not fit, so its verifier is asked instead.

use abreast_base::{Diagnostic, Span};
use abreast_ir::{self as ir, InstKind, Scalar};
use abreast_target::{Isa, Target};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::FunctionType;
use inkwell::values::CallSiteValue;

use crate::builder::{Builder, Type, Value, element, element_bits, lanes};
use crate::features;
use crate::guard::FAILURE;

const MOST_SUSPECTS: usize = 10;

/// The full name of the intrinsic that a call to `name`, such as `llvm.sqrt`, stands for, and the type of its result.
pub fn resolve_intrinsic(
    name: &str,
    arguments: &[ir::Type],
    target: &Target,
) -> Result<(String, Option<ir::Type>), String> {
    let intrinsic = find(name)?;
    if !is_available(name, target) {
        return Err(format!("the target `{target}` does not have the instruction for `{name}`"));
    }
    let context = Context::create();
    let module = context.create_module("");
    let builder = Builder::new(&context, &module);
    let parameters: Vec<_> = arguments.iter().map(|&ty| builder.value_type(ty)).collect();
    let results = if intrinsic.is_overloaded() {
        likely_results(name, arguments)
    } else {
        let declared = intrinsic.get_declaration(&module, &[]).and_then(|it| ir_results(&builder, it.get_type()));
        Vec::from_iter(declared)
    };
    let fitting = results.into_iter().find_map(|results| {
        let types: Vec<_> = results.iter().map(|&ty| builder.value_type(ty)).collect();
        Some((full_name(&context, name, builder.function_type(&parameters, builder.return_type(&types)))?, results))
    });
    let Some((full_name, results)) = fitting else {
        let types: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        return Err(format!("`{name}` does not take arguments of the types ({})", types.join(", ")));
    };
    match results[..] {
        [] | [_] => Ok((full_name, results.first().copied())),
        _ => Err(format!("`{name}` has several results, which is not supported")),
    }
}

fn is_amx(name: &str) -> bool {
    name.starts_with("llvm.x86.") && ["tile", ".tdp", ".tcmm", ".tcvt", ".tmmul"].iter().any(|part| name.contains(part))
}

/// Whether the family in the name of an intrinsic is one that the target has. LLVM crashes on some that it lacks.
fn is_available(name: &str, target: &Target) -> bool {
    const OTHER_ARCHITECTURES: [&str; 14] = [
        "amdgcn",
        "arm",
        "bpf",
        "dx",
        "hexagon",
        "loongarch",
        "mips",
        "nvvm",
        "ppc",
        "r600",
        "riscv",
        "s390",
        "spv",
        "wasm",
    ];
    if is_amx(name) {
        return features::has_amx(target.isa) && (!name.contains("fp16") || target.isa.includes(Isa::Avx512Gnr));
    }
    let mut parts = name.split('.').skip(1);
    match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
        ("x86", family) => target.isa.includes(match family {
            "sse3" | "ssse3" | "sse41" => Isa::Sse41,
            "sse42" => Isa::Sse42,
            "avx" => Isa::Avx,
            "avx2" | "fma" | "bmi" => Isa::Avx2,
            "avx512" if name.contains(".vpdp") && target.isa == Isa::Avx2Vnni && !name.ends_with("512") => {
                Isa::Avx2Vnni
            }
            "avx512" => Isa::Avx512Skx,
            "avx512fp16" | "avx512bf16" => Isa::Avx512Spr,
            "avx10" => Isa::Avx10Nvl,
            _ => Isa::Sse2,
        }),
        ("aarch64", _) => target.isa == Isa::Neon,
        (prefix, _) => !OTHER_ARCHITECTURES.contains(&prefix),
    }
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
    if is_amx(name) {
        check_tiles(name, arguments)?;
    }
    Ok(builder.call(function, arguments))
}

/// LLVM takes any byte for the number of a tile, and the processor traps if an instruction names one twice.
fn check_tiles(name: &str, arguments: &[Value]) -> Result<(), String> {
    let bytes = arguments.iter().filter(|argument| element_bits(argument.get_type()) == Some(8));
    let tiles: Vec<_> = bytes.filter_map(|byte| byte.into_int_value().get_zero_extended_constant()).collect();
    for (index, tile) in tiles.iter().enumerate() {
        if *tile > 7 {
            return Err(format!("`{name}` is given the tile {tile}, but tiles are numbered from 0 to 7"));
        } else if tiles[..index].contains(tile) {
            return Err(format!("`{name}` is given the tile {tile} twice"));
        }
    }
    Ok(())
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

/// The results of a function in the IR's types, if it has them all.
fn ir_results<'c>(builder: &Builder<'c, '_>, function: FunctionType<'c>) -> Option<Vec<ir::Type>> {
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
    results.into_iter().map(ir_type).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(name: &str, arguments: &[ir::Type]) -> String {
        match resolve_intrinsic(name, arguments, &Target::native(Isa::Avx2)) {
            Ok((name, result)) => result.iter().fold(name, |name, result| format!("{name} {result}")),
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
