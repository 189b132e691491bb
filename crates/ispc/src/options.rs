//! The options that change the meaning of a program, and the macros that tell it of them.

use abreast_ir as ir;
use abreast_target::{Feature, Os, Target};

/// From an intrinsic's name and operands to its full name, parameters and result, or to why it cannot be called so.
pub type IntrinsicResolver =
    fn(&str, &[ir::Type], &Target) -> Result<(String, Vec<ir::Type>, Option<ir::Type>), String>;

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub debug_info: bool,
    /// `size_t` is as wide as a pointer.
    pub addressing_64: bool,
    /// What a function writes through one pointer parameter, it reaches in no other way.
    pub no_overlap: bool,
    pub wrap_signed_int: bool,
    pub fast_math: bool,
    pub disable_fma: bool,
    pub disable_assertions: bool,
    pub math_lib: MathLib,
    /// The least alignment of what `new` allocates.
    pub force_alignment: Option<u32>,
    pub no_stdlib: bool,
    /// Allows `@llvm.NAME(...)`. The built-in headers write `__intrinsic("llvm.NAME", ...)`, which is always allowed.
    pub llvm_intrinsics: bool,
    pub resolve_intrinsic: IntrinsicResolver,
    /// Exported functions use `__vectorcall`.
    pub vectorcall: bool,
    /// ISPC code may call exported functions.
    pub internal_exports: bool,
    /// Starts the symbol of each function but those that are `extern "C"` or `unmangled`.
    pub symbol_prefix: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MathLib {
    #[default]
    Default,
    Fast,
    System,
}

impl Options {
    pub fn new(target: Target) -> Options {
        Options {
            target,
            debug_info: false,
            addressing_64: false,
            no_overlap: false,
            wrap_signed_int: false,
            fast_math: false,
            disable_fma: false,
            disable_assertions: false,
            math_lib: MathLib::Default,
            force_alignment: None,
            no_stdlib: false,
            llvm_intrinsics: false,
            resolve_intrinsic: |name, _, _| Err(format!("`{name}` needs LLVM")),
            vectorcall: false,
            internal_exports: true,
            symbol_prefix: String::new(),
        }
    }
}

const FIXED_MACROS: &[(&str, &str)] = &[
    ("ABREAST", "1"),
    ("ISPC", "1"),
    ("ISPC_MAJOR_VERSION", "1"),
    ("ISPC_MINOR_VERSION", "31"),
    ("LLVM_VERSION_MAJOR", "22"),
    ("LLVM_VERSION_MINOR", "1"),
    ("ISPC_UINT_IS_DEFINED", "1"),
    ("ISPC_ATTRIBUTE_SUPPORTED", "1"),
    ("PI", "3.1415926535"),
    ("INT8_MAX", "(127)"),
    ("INT16_MAX", "(32767)"),
    ("INT32_MAX", "(2147483647L)"),
    ("INT64_MAX", "(9223372036854775807LL)"),
    ("INT8_MIN", "(-INT8_MAX - 1)"),
    ("INT16_MIN", "(-INT16_MAX - 1)"),
    ("INT32_MIN", "(-INT32_MAX - 1)"),
    ("INT64_MIN", "(-INT64_MAX - 1)"),
    ("UINT8_MAX", "(255U)"),
    ("UINT16_MAX", "(65535U)"),
    ("UINT32_MAX", "(4294967295UL)"),
    ("UINT64_MAX", "(18446744073709551615ULL)"),
    ("F16_MIN", "(0x1p-14f16)"),
    ("F16_MAX", "(0x1.ffcp15f16)"),
    ("FLT_MIN", "(0x1p-126f)"),
    ("FLT_MAX", "(0x1.fffffep127f)"),
    ("DBL_MIN", "(0x1p-1022d)"),
    ("DBL_MAX", "(0x1.fffffffffffffp1023d)"),
    ("alloca(size)", "__alloca(size)"),
];

/// The macros that every program starts with, as names and bodies.
pub fn predefined_macros(options: &Options) -> Vec<(String, String)> {
    let assertion =
        ("assert(condition)", if options.disable_assertions { "" } else { "__assert(#condition, condition)" });
    let intrinsics = options.llvm_intrinsics.then_some(("ISPC_LLVM_INTRINSICS_ENABLED", "1"));
    let texts = FIXED_MACROS.iter().copied().chain([assertion]).chain(intrinsics);
    let numbers = options.target.macros().into_iter().map(|(name, value)| (name.to_owned(), value.to_string()));
    texts.map(|(name, body)| (name.to_owned(), body.to_owned())).chain(numbers).collect()
}

/// The macros of the library's units.
pub(crate) fn library_macros(options: &Options) -> Vec<(String, String)> {
    let switches = [
        ("__ABREAST_FMA", options.target.has(Feature::Fma) && !options.disable_fma),
        ("__ABREAST_AVX2", options.target.has(Feature::Avx2)),
        ("__ABREAST_MATH_FAST", options.math_lib == MathLib::Fast),
        ("__ABREAST_MATH_SYSTEM", options.math_lib == MathLib::System),
        ("__ABREAST_OS_WINDOWS", options.target.os == Os::Windows),
        ("__ABREAST_OS_FREEBSD", options.target.os == Os::FreeBsd),
        ("__ABREAST_OS_ANDROID", options.target.os == Os::Android),
        ("__ABREAST_OS_APPLE", matches!(options.target.os, Os::MacOs | Os::Ios)),
    ];
    let mut macros = predefined_macros(options);
    macros.extend(switches.map(|(name, is_on)| (name.to_owned(), u8::from(is_on).to_string())));
    macros
}
