//! The table of instruction sets.

use std::fmt;

use crate::Arch;

/// An instruction set. Those of x86 are in the order in which run-time dispatch prefers them, the best last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Isa {
    Sse2,
    Sse41,
    Sse42,
    Avx,
    Avx2,
    Avx2Vnni,
    Avx512Skx,
    Avx512Icl,
    Avx512Spr,
    Avx512Gnr,
    Avx10Nvl,
    Avx10Dmr,
    Neon,
    Wasm,
}

/// A group of instructions that code generation may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Sse2,
    Ssse3,
    Sse41,
    Sse42,
    Popcnt,
    Avx,
    Avx2,
    Bmi2,
    Rdrand,
    /// AVX-512 F, CD, BW, DQ and VL.
    Avx512,
    /// Byte permutes across a whole register (VBMI), and byte and word compression (VBMI2).
    Vbmi,
    /// Dot products of bytes and words that accumulate into 32 bits.
    Vnni,
    Neon,
    /// WebAssembly's vectors of 128 bits.
    Simd128,
    /// Any byte of a register for each byte of another.
    ByteShuffle,
    /// Rounding of floats to whole numbers.
    Round,
    /// Fused multiply-add.
    Fma,
    /// Conversion between `float16` and `float` (F16C on x86).
    HalfConversion,
    /// Arithmetic on `float16`.
    HalfArithmetic,
    /// Registers that hold one bit a lane.
    MaskRegisters,
}

struct Row {
    name: &'static str,
    suffix: &'static str,
    macro_name: &'static str,
    register_bytes: u32,
    /// The instruction sets that this one includes.
    extends: &'static [Isa],
    adds: &'static [Feature],
    /// The mask bits and widths that ispc has target names for.
    gangs: &'static [(u32, u32)],
}

const SSE4_GANGS: &[(u32, u32)] = &[(8, 16), (16, 8), (32, 4), (32, 8)];
const MASK_REGISTER_GANGS: &[(u32, u32)] = &[(1, 4), (1, 8), (1, 16), (1, 32), (1, 64)];

impl Isa {
    pub const ALL: [Isa; 14] = {
        use Isa::*;
        [
            Sse2, Sse41, Sse42, Avx, Avx2, Avx2Vnni, Avx512Skx, Avx512Icl, Avx512Spr, Avx512Gnr, Avx10Nvl, Avx10Dmr,
            Neon, Wasm,
        ]
    };

    #[rustfmt::skip]
    fn row(self) -> Row {
        use Feature as F;
        use Isa::*;
        let row = |name, suffix, macro_name, register_bytes, extends, adds, gangs| {
            Row { name, suffix, macro_name, register_bytes, extends, adds, gangs }
        };
        match self {
            Sse2 => row("sse2", "sse2", "ISPC_TARGET_SSE2", 16, &[], &[F::Sse2], &[(32, 4), (32, 8)]),
            Sse41 => row("sse4.1", "sse4", "ISPC_TARGET_SSE4", 16, &[Sse2], &[F::Ssse3, F::Sse41, F::ByteShuffle, F::Round],
                SSE4_GANGS),
            Sse42 => row("sse4.2", "sse4", "ISPC_TARGET_SSE4", 16, &[Sse41], &[F::Sse42, F::Popcnt], SSE4_GANGS),
            Avx => row("avx1", "avx", "ISPC_TARGET_AVX", 32, &[Sse42], &[F::Avx],
                &[(32, 4), (32, 8), (32, 16), (64, 4)]),
            Avx2 => row("avx2", "avx2", "ISPC_TARGET_AVX2", 32, &[Avx],
                &[F::Avx2, F::Fma, F::HalfConversion, F::Bmi2, F::Rdrand],
                &[(8, 32), (16, 16), (32, 4), (32, 8), (32, 16), (64, 4)]),
            Avx2Vnni => row("avx2vnni", "avx2vnni", "ISPC_TARGET_AVX2VNNI", 32, &[Avx2], &[F::Vnni],
                &[(32, 4), (32, 8), (32, 16)]),
            Avx512Skx => row("avx512skx", "avx512skx", "ISPC_TARGET_AVX512SKX", 64, &[Avx2],
                &[F::Avx512, F::MaskRegisters], MASK_REGISTER_GANGS),
            Avx512Icl => row("avx512icl", "avx512icl", "ISPC_TARGET_AVX512ICL", 64, &[Avx512Skx],
                &[F::Vbmi, F::Vnni], MASK_REGISTER_GANGS),
            Avx512Spr => row("avx512spr", "avx512spr", "ISPC_TARGET_AVX512SPR", 64, &[Avx512Icl, Avx2Vnni],
                &[F::HalfArithmetic], MASK_REGISTER_GANGS),
            Avx512Gnr => row("avx512gnr", "avx512gnr", "ISPC_TARGET_AVX512GNR", 64, &[Avx512Spr], &[],
                MASK_REGISTER_GANGS),
            Avx10Nvl => row("avx10.2nvl", "avx10_2nvl", "ISPC_TARGET_AVX10_2NVL", 64, &[Avx512Spr], &[],
                MASK_REGISTER_GANGS),
            Avx10Dmr => row("avx10.2dmr", "avx10_2dmr", "ISPC_TARGET_AVX10_2DMR", 64, &[Avx10Nvl, Avx512Gnr], &[],
                MASK_REGISTER_GANGS),
                        Neon => row("neon", "neon", "ISPC_TARGET_NEON", 16, &[],
                &[F::Neon, F::Fma, F::HalfConversion, F::ByteShuffle, F::Round],
                &[(8, 16), (8, 32), (16, 8), (16, 16), (32, 4), (32, 8)]),
            Wasm => row("wasm", "wasm", "ISPC_TARGET_WASM", 16, &[], &[F::Simd128, F::ByteShuffle, F::Round],
                &[(32, 4)]),
        }
    }

    /// The instruction set that a target's name starts with, such as `avx2` or `sse4`.
    pub fn from_name(name: &str) -> Option<Isa> {
        match name {
            "sse4" => Some(Isa::Sse42),
            "avx" | "avx1.1" => Some(Isa::Avx),
            "avx512" => Some(Isa::Avx512Skx),
            _ => Isa::ALL.into_iter().find(|isa| isa.name() == name),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn has(self, feature: Feature) -> bool {
        let row = self.row();
        row.adds.contains(&feature) || row.extends.iter().any(|base| base.has(feature))
    }

    /// Whether a CPU with this instruction set runs code for `other`.
    pub fn includes(self, other: Isa) -> bool {
        self == other || self.row().extends.iter().any(|base| base.includes(other))
    }

    pub fn is_x86(self) -> bool {
        self.includes(Isa::Sse2)
    }

    /// The size of the widest vector register.
    pub fn register_bytes(self) -> u32 {
        self.row().register_bytes
    }

    pub(crate) fn default_arch(self) -> Arch {
        Arch::ALL.into_iter().find(|arch| self.includes(arch.least_isa())).expect("it extends an architecture's")
    }

    pub(crate) fn suffix(self) -> &'static str {
        self.row().suffix
    }

    pub(crate) fn macro_name(self) -> &'static str {
        self.row().macro_name
    }

    pub(crate) fn gangs(self) -> &'static [(u32, u32)] {
        self.row().gangs
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
