//! The CPUs that `--cpu` and `--device` take.

use std::fmt;

use crate::{Family, Isa};

/// A CPU model: what code is tuned for, and the best instruction set that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    /// The name that LLVM knows, then its synonyms.
    pub(crate) names: &'static [&'static str],
    isa: Isa,
    family: Option<Family>,
}

const fn cpu(names: &'static [&'static str], isa: Isa) -> Cpu {
    Cpu { names, isa, family: None }
}

impl Cpu {
    pub const ALL: &[Cpu] = &[
        cpu(&["x86-64"], Isa::Sse2),
        cpu(&["atom", "bonnell"], Isa::Sse2),
        cpu(&["core2"], Isa::Sse2),
        cpu(&["penryn"], Isa::Sse41),
        cpu(&["corei7", "nehalem"], Isa::Sse42),
        cpu(&["slm", "silvermont"], Isa::Sse42),
        cpu(&["btver2", "ps4"], Isa::Avx),
        cpu(&["corei7-avx", "sandybridge"], Isa::Avx),
        cpu(&["core-avx-i", "ivybridge"], Isa::Avx),
        cpu(&["core-avx2", "haswell"], Isa::Avx2).like(Family::Skylake),
        cpu(&["broadwell"], Isa::Avx2).like(Family::Skylake),
        cpu(&["skylake"], Isa::Avx2).like(Family::Skylake),
        cpu(&["alderlake", "adl"], Isa::Avx2Vnni).like(Family::IceLake),
        cpu(&["meteorlake", "mtl"], Isa::Avx2Vnni).like(Family::IceLake),
        cpu(&["arrowlake", "arl"], Isa::Avx2Vnni).like(Family::IceLake),
        cpu(&["lunarlake", "lnl"], Isa::Avx2Vnni).like(Family::IceLake),
        cpu(&["skx", "skylake-avx512"], Isa::Avx512Skx).like(Family::Skylake),
        cpu(&["icelake-client", "icl"], Isa::Avx512Icl).like(Family::IceLake),
        cpu(&["icelake-server", "icx"], Isa::Avx512Icl).like(Family::IceLake),
        cpu(&["tigerlake", "tgl"], Isa::Avx512Icl).like(Family::IceLake),
        cpu(&["sapphirerapids", "spr"], Isa::Avx512Spr).like(Family::IceLake),
        cpu(&["graniterapids", "gnr"], Isa::Avx512Gnr).like(Family::IceLake),
        cpu(&["novalake", "nvl"], Isa::Avx10Nvl).like(Family::IceLake),
        cpu(&["diamondrapids", "dmr"], Isa::Avx10Dmr).like(Family::IceLake),
        cpu(&["znver1"], Isa::Avx2).like(Family::Zen2),
        cpu(&["znver2", "ps5"], Isa::Avx2).like(Family::Zen2),
        cpu(&["znver3"], Isa::Avx2).like(Family::Zen2),
        cpu(&["znver4"], Isa::Avx512Icl).like(Family::Zen4),
        cpu(&["znver5"], Isa::Avx512Icl).like(Family::Zen4),
        cpu(&["cortex-a35"], Isa::Neon),
        cpu(&["cortex-a53"], Isa::Neon),
        cpu(&["cortex-a55"], Isa::Neon),
        cpu(&["cortex-a57"], Isa::Neon),
        cpu(&["cortex-a78"], Isa::Neon).like(Family::Neoverse),
        cpu(&["cortex-a510"], Isa::Neon),
        cpu(&["cortex-a520"], Isa::Neon),
        cpu(&["neoverse-n1"], Isa::Neon).like(Family::Neoverse),
        cpu(&["neoverse-n2"], Isa::Neon).like(Family::Neoverse),
        cpu(&["neoverse-v1"], Isa::Neon).like(Family::Neoverse),
        cpu(&["neoverse-v2"], Isa::Neon).like(Family::Neoverse),
        cpu(&["apple-a7"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a10"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a11"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a12"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a13"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a14"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a15"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a16"], Isa::Neon).like(Family::Apple),
        cpu(&["apple-a17"], Isa::Neon).like(Family::Apple),
    ];

    const fn like(self, family: Family) -> Cpu {
        Cpu { family: Some(family), ..self }
    }

    pub fn family(self) -> Option<Family> {
        self.family
    }

    pub fn name(self) -> &'static str {
        self.names[0]
    }

    pub fn isa(self) -> Isa {
        self.isa
    }

    /// Whether the CPU runs code for `isa`.
    pub fn runs(self, isa: Isa) -> bool {
        // Alone among AVX-512 CPUs without `float16` arithmetic, Zen 5 has the 256-bit encoding of VNNI too.
        self.isa.includes(isa) || (self.name() == "znver5" && isa == Isa::Avx2Vnni)
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
