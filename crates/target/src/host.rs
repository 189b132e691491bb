//! What this machine runs.

use crate::{Family, Isa};

impl Isa {
    /// The best instruction set that both this CPU and its operating system support.
    pub fn host_best() -> Isa {
        // Granite Rapids adds only AMX to Sapphire Rapids, so the older name stands for both.
        let best = Isa::ALL.into_iter().rev().find(|&isa| isa != Isa::Avx512Gnr && isa.runs_on_host());
        best.unwrap_or(Isa::Sse2)
    }

    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    pub fn runs_on_host(self) -> bool {
        macro_rules! detected {
            ($($feature:tt),+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
        }
        let adds_are_present = |isa| match isa {
            Isa::Sse2 => detected!("sse2"),
            Isa::Sse41 => detected!("ssse3", "sse4.1"),
            Isa::Sse42 => detected!("sse4.2", "popcnt"),
            Isa::Avx => detected!("avx"),
            Isa::Avx2 => detected!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "movbe"),
            Isa::Avx2Vnni => detected!("avxvnni"),
            Isa::Avx512Skx => detected!("avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"),
            Isa::Avx512Icl => {
                detected!("avx512vbmi", "avx512vbmi2", "avx512vnni", "avx512bitalg", "avx512vpopcntdq", "gfni")
            }
            Isa::Avx512Spr | Isa::Avx512Gnr => detected!("avx512fp16", "avx512bf16"),
            // Stable Rust cannot detect AVX10.2.
            Isa::Avx10Nvl | Isa::Avx10Dmr | Isa::Neon | Isa::Wasm => false,
        };
        Isa::ALL.into_iter().filter(|&base| self.includes(base)).all(adds_are_present)
    }

    #[cfg(target_arch = "aarch64")]
    pub fn runs_on_host(self) -> bool {
        self == Isa::Neon
    }
}

impl Family {
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Option<Family> {
        let is_recent = Isa::Avx512Icl.runs_on_host() || Isa::Avx2Vnni.runs_on_host();
        let vendor = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes();
        match (&vendor, is_recent) {
            _ if !Isa::Avx2.runs_on_host() => None,
            (b"Genu", false) => Some(Family::Skylake),
            (b"Genu", true) => Some(Family::IceLake),
            (b"Auth", false) => Some(Family::Zen2),
            (b"Auth", true) => Some(Family::Zen4),
            _ => None,
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Option<Family> {
        cfg!(target_vendor = "apple").then_some(Family::Apple)
    }
}
