//! The processor features behind each x86 instruction set: what LLVM may use, and so what dispatch must find.

use abreast_target::Isa;

/// A 32-bit word in which a processor reports features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// A result of `cpuid`, whose registers count from 0 for `eax` to 3 for `edx`.
    Cpuid { leaf: u32, subleaf: u32, register: u32 },
    /// The low half of `xcr0`: the registers that the operating system saves.
    SavedState,
}

/// LLVM's name for a feature, empty if it has none, with the word and the bits that report it.
pub type Flag = (&'static str, Word, u32);

const fn cpuid(leaf: u32, subleaf: u32, register: u32) -> Word {
    Word::Cpuid { leaf, subleaf, register }
}

pub const BASIC_ECX: Word = cpuid(1, 0, 2);
const BASIC_EDX: Word = cpuid(1, 0, 3);
const LEAF7_EBX: Word = cpuid(7, 0, 1);
const LEAF7_ECX: Word = cpuid(7, 0, 2);
const LEAF7_EDX: Word = cpuid(7, 0, 3);
const LEAF7_1_EAX: Word = cpuid(7, 1, 0);
const LEAF7_1_EDX: Word = cpuid(7, 1, 3);
const EXTENDED_ECX: Word = cpuid(0x8000_0001, 0, 2);
/// Its low byte is the version of AVX10.
pub const AVX10_EBX: Word = cpuid(0x24, 0, 1);

/// In [`BASIC_ECX`]: whether `xgetbv` may be executed.
pub const OSXSAVE: u32 = 1 << 27;
/// In [`Word::SavedState`]: the mask registers and all of the 512-bit ones.
pub const ZMM_STATE: u32 = 0b1110_0000;

/// Every flag of `isa` and of those that it includes.
pub fn flags(isa: Isa) -> impl Iterator<Item = Flag> {
    let bases = Isa::ALL.into_iter().filter(move |&base| isa.includes(base));
    bases.flat_map(added_flags).chain(AMX.iter().filter(move |_| has_amx(isa))).copied()
}

/// The one thing of Sapphire Rapids that Nova Lake lacks.
pub fn has_amx(isa: Isa) -> bool {
    isa.includes(Isa::Avx512Spr) && isa != Isa::Avx10Nvl
}

#[rustfmt::skip]
const AMX: [Flag; 4] = [
    ("amx-tile", LEAF7_EDX, 1 << 24), ("amx-int8", LEAF7_EDX, 1 << 25), ("amx-bf16", LEAF7_EDX, 1 << 22),
    ("", Word::SavedState, 0b11 << 17),
];

/// A feature that LLVM uses only for its intrinsics, and that firmware may hide. Dispatch does not ask for it.
const fn on_request(name: &'static str) -> Flag {
    (name, BASIC_ECX, 0)
}

#[rustfmt::skip]
fn added_flags(isa: Isa) -> &'static [Flag] {
    match isa {
        Isa::Sse2 => &[("sse2", BASIC_EDX, 1 << 26)],
        Isa::Sse41 => &[("sse3", BASIC_ECX, 1), ("ssse3", BASIC_ECX, 1 << 9), ("sse4.1", BASIC_ECX, 1 << 19)],
        Isa::Sse42 => &[("sse4.2", BASIC_ECX, 1 << 20), ("crc32", BASIC_ECX, 1 << 20), ("popcnt", BASIC_ECX, 1 << 23)],
        Isa::Avx => &const { [
            ("avx", BASIC_ECX, 1 << 28), ("", Word::SavedState, 0b110),
            on_request("aes"), on_request("pclmul"), on_request("xsave"),
        ] },
        Isa::Avx2 => &const { [
            ("avx2", LEAF7_EBX, 1 << 5), ("bmi", LEAF7_EBX, 1 << 3), ("bmi2", LEAF7_EBX, 1 << 8),
            ("fma", BASIC_ECX, 1 << 12), ("movbe", BASIC_ECX, 1 << 22), ("f16c", BASIC_ECX, 1 << 29),
            ("lzcnt", EXTENDED_ECX, 1 << 5), on_request("rdrnd"),
        ] },
        Isa::Avx2Vnni => &[("avxvnni", LEAF7_1_EAX, 1 << 4)],
        Isa::Avx512Skx => &const { [
            ("avx512f", LEAF7_EBX, 1 << 16), ("avx512dq", LEAF7_EBX, 1 << 17), ("avx512cd", LEAF7_EBX, 1 << 28),
            ("avx512bw", LEAF7_EBX, 1 << 30), ("avx512vl", LEAF7_EBX, 1 << 31), ("", Word::SavedState, ZMM_STATE),
            on_request("clflushopt"), on_request("clwb"),
        ] },
        Isa::Avx512Icl => &const { [
            ("avx512vbmi", LEAF7_ECX, 1 << 1), ("avx512vbmi2", LEAF7_ECX, 1 << 6), ("gfni", LEAF7_ECX, 1 << 8),
            ("avx512vnni", LEAF7_ECX, 1 << 11), ("avx512bitalg", LEAF7_ECX, 1 << 12),
            ("avx512vpopcntdq", LEAF7_ECX, 1 << 14),
            on_request("vaes"), on_request("vpclmulqdq"), on_request("sha"), on_request("rdpid"),
        ] },
        Isa::Avx512Spr => &[("avx512fp16", LEAF7_EDX, 1 << 23), ("avx512bf16", LEAF7_1_EAX, 1 << 5)],
        Isa::Avx512Gnr => &[("amx-fp16", LEAF7_1_EAX, 1 << 21)],
        Isa::Avx10Nvl => &[("avx10.2", LEAF7_1_EDX, 1 << 19)],
        Isa::Avx10Dmr | Isa::Neon | Isa::Wasm => &[],
    }
}
