//! The calls of intrinsics that LLVM's verifier lets through, but on which LLVM crashes, hangs or makes bad code.

use abreast_ir::{self as ir, Scalar};
use abreast_target::{Isa, Target};

use crate::builder::{Value, element_bits};
use crate::features;

/// Whether an intrinsic belongs to the machinery of another language or of a pass, which must prepare for it.
pub fn is_internal(name: &str) -> bool {
    const PREFIXES: &str = "alloc. allow. asan. call. callbr. codeview. coro. dbg. eh. experimental. gc hwasan. icall. \
        instrprof. load.relative local loop. objc. preserve. seh. swift. test. type. vp. x86.seh. xray.";
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    !name.starts_with("experimental.vector.compress") && PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

/// Whether the operands mean something to an intrinsic that is declared for any integer or any vector.
pub fn has_meaning(name: &str, arguments: &[ir::Type]) -> bool {
    let starts_with_float = arguments.first().is_some_and(|ty| ty.scalar.is_float());
    match name.split('.').skip(1).collect::<Vec<_>>()[..] {
        ["memcpy" | "memmove" | "memset", ..] => arguments.iter().all(|ty| !ty.is_vector()),
        ["ldexp", ..] => arguments.iter().all(|ty| ty.lanes == arguments[0].lanes),
        ["vector", "reduce", operation, ..] => operation.starts_with('f') == starts_with_float,
        ["aarch64", "neon", operation, ..] => {
            let fills_register = |ty: &ir::Type| match ty.scalar {
                Scalar::Bool => false,
                scalar if ty.is_vector() => matches!(scalar.bits() * ty.lanes, 64 | 128),
                scalar => !matches!(scalar, Scalar::I8 | Scalar::I16),
            };
            let is_for_integers = operation.starts_with(['s', 'u']) && !operation.starts_with("st");
            let is_for_floats = operation.starts_with('f') && operation != "fp8";
            arguments.iter().all(fills_register) && if starts_with_float { !is_for_integers } else { !is_for_floats }
        }
        _ => true,
    }
}

/// Whether an intrinsic of NEON gives one value for all lanes, as `uaddv` does.
pub fn is_across_lanes(name: &str) -> bool {
    name.strip_prefix("llvm.aarch64.neon.").and_then(|rest| rest.split('.').next()).is_some_and(|it| it.ends_with('v'))
}

pub fn is_amx(name: &str) -> bool {
    name.starts_with("llvm.x86.") && ["tile", ".tdp", ".tcmm", ".tcvt", ".tmmul"].iter().any(|part| name.contains(part))
}

/// Whether the family in the name of an intrinsic is one that the target has. LLVM crashes on some that it lacks.
pub fn is_available(name: &str, target: &Target) -> bool {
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
        ("aarch64", "sve" | "sme") => false,
        ("aarch64", _) => target.isa == Isa::Neon,
        ("wasm", _) => target.isa == Isa::Wasm,
        (prefix, _) => !OTHER_ARCHITECTURES.contains(&prefix),
    }
}

/// LLVM takes any byte for the number of a tile, and the processor traps if an instruction names one twice.
pub fn check_tiles(name: &str, arguments: &[Value]) -> Result<(), String> {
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
