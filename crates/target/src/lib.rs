//! Instruction sets, widths and platforms. Internal to abreast: no stable interface.
//!
//! Knows nothing of the IR or of LLVM's interface. An instruction set is one row of the table in `isa.rs`.

mod cpu;
mod error;
mod host;
mod isa;
mod names;
mod parse;
mod platform;
mod timings;

use std::fmt;

pub use cpu::Cpu;
pub use error::Error;
pub use isa::{Feature, Isa};
pub use names::target_names;
pub use platform::{Arch, ObjectFormat, Os};
pub use timings::{Family, Timing, Timings};

/// The gang widths that every instruction set supports.
pub const WIDTHS: [u32; 5] = [4, 8, 16, 32, 64];

/// Everything that generated code depends on: the instructions, the gang and the platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub isa: Isa,
    /// Lanes in a gang: one of [`WIDTHS`].
    pub width: u32,
    /// Bits of one lane of a mask: 8, 16, 32 or 64, or 1 where there are mask registers.
    pub mask_bits: u32,
    pub arch: Arch,
    pub os: Os,
    /// The CPU to tune for, if the user named one.
    pub cpu: Option<Cpu>,
    /// Whose timings decide between sequences: those of `cpu`, or of this machine if no target was named.
    pub family: Option<Family>,
    /// Keeps to 256-bit registers on an instruction set that has wider ones.
    pub avoid_zmm: bool,
    /// The suffix that an old target name gives its object in place of the instruction set's.
    old_suffix: Option<&'static str>,
}

/// What a command line says about the target. Whatever is absent follows from the rest, or from the host.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// One name of `--target`.
    pub name: Option<&'a str>,
    pub arch: Option<Arch>,
    pub os: Option<Os>,
    pub cpu: Option<Cpu>,
}

impl Target {
    /// `isa` at any of [`WIDTHS`], on its 64-bit architecture and the host's operating system.
    pub fn new(isa: Isa, width: u32) -> Result<Target, Error> {
        if WIDTHS.contains(&width) { Ok(Target::native(isa).with_width(width)) } else { Err(Error::Width(width)) }
    }

    /// `isa` with one register of 32-bit lanes as its gang.
    pub fn native(isa: Isa) -> Target {
        Target {
            isa,
            width: isa.register_bytes() / 4,
            mask_bits: if isa.has(Feature::MaskRegisters) { 1 } else { 32 },
            arch: isa.default_arch(),
            os: isa.default_arch().default_os(),
            cpu: None,
            family: None,
            avoid_zmm: false,
            old_suffix: None,
        }
    }

    /// The best target that this machine runs.
    pub fn host() -> Target {
        Target { family: Family::host(), ..Target::native(Isa::host_best()) }
    }

    /// Whether the name of a target gives a width, as `avx2-i32x8` does and `avx2` does not.
    pub fn names_width(name: &str) -> bool {
        name.split_once('-').is_some_and(|(_, gang)| gang.contains('x'))
    }

    /// The target called `name`, such as `avx2-i32x8`, `sse4` or `host`.
    pub fn from_name(name: &str) -> Result<Target, Error> {
        Target::resolve(Request { name: Some(name), ..Request::default() })
    }

    /// Completes a request, and refuses one whose parts contradict each other.
    pub fn resolve(request: Request) -> Result<Target, Error> {
        let mut target = match request.name {
            None | Some("host") => Target::native(request.implied_isa()),
            Some(name) => names::parse(name, request.baseline_isa())?,
        };
        target.arch = request.arch.unwrap_or(target.arch);
        target.os = request.os.unwrap_or(target.os);
        target.cpu = request.cpu;
        let is_for_host =
            matches!(request.name, None | Some("host")) && target.arch.least_isa() == Arch::HOST.least_isa();
        target.family = request.cpu.map_or(Family::host().filter(|_| is_for_host), Cpu::family);
        if !target.isa.includes(target.arch.least_isa()) {
            return Err(Error::ArchLacksIsa(target.arch, target.isa));
        }
        if !target.os.runs_on(target.arch) {
            return Err(Error::OsLacksArch(target.os, target.arch));
        }
        match target.cpu {
            Some(cpu) if !cpu.runs(target.isa) => Err(Error::CpuLacksIsa(cpu, target.isa)),
            _ => Ok(target),
        }
    }

    /// The same target with another of [`WIDTHS`].
    pub fn with_width(self, width: u32) -> Target {
        debug_assert!(WIDTHS.contains(&width));
        Target { width, ..self }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.isa.has(feature)
    }

    /// Whether it has instructions that load and store elements of this size under a mask.
    pub fn has_masked_access(&self, element_bytes: u64) -> bool {
        self.has_mask_registers() || (self.has(Feature::Avx) && element_bytes >= 4)
    }

    pub fn has_mask_registers(&self) -> bool {
        self.has(Feature::MaskRegisters)
    }

    /// The size of the widest vector register that the code may use.
    ///
    /// Gangs of 4 and 8 keep off 512-bit registers, which lower the clock of some CPUs.
    pub fn register_bytes(&self) -> u32 {
        let widest = self.isa.register_bytes();
        if self.avoid_zmm || self.width < 16 { widest.min(32) } else { widest }
    }

    /// The number of vector registers.
    pub fn register_count(&self) -> u32 {
        match self.arch {
            Arch::X86 => 8,
            Arch::X86_64 if !self.has_mask_registers() => 16,
            Arch::X86_64 | Arch::Aarch64 => 32,
            // The engine's own processor may be x86.
            Arch::Wasm32 | Arch::Wasm64 => 16,
        }
    }

    pub fn pointer_bits(&self) -> u32 {
        self.arch.pointer_bits()
    }

    pub fn pointer_bytes(&self) -> u32 {
        self.pointer_bits() / 8
    }

    /// What follows `_` in the names of this target's object, header and functions when several are compiled at once.
    pub fn suffix(&self) -> &'static str {
        self.old_suffix.unwrap_or(self.isa.suffix())
    }

    /// The macros that describe the target to an ISPC program, as names and values.
    pub fn macros(&self) -> Vec<(&'static str, u32)> {
        let element_bytes = if self.mask_bits == 1 { (64 / self.width).min(4) } else { self.mask_bits / 8 };
        let mut macros = vec![
            (self.isa.macro_name(), 1),
            ("ISPC_POINTER_SIZE", self.pointer_bits()),
            ("TARGET_WIDTH", self.width),
            ("TARGET_ELEMENT_WIDTH", element_bytes),
            ("ISPC_MASK_BITS", self.mask_bits),
            ("ISPC_TARGET_HAS_FP64_SUPPORT", 1),
            ("ISPC_FP64_SUPPORTED", 1),
        ];
        let by_feature = [
            (Feature::HalfArithmetic, "ISPC_TARGET_HAS_FP16_SUPPORT"),
            (Feature::HalfArithmetic, "ISPC_FP16_SUPPORTED"),
            (Feature::HalfConversion, "ISPC_TARGET_HAS_HALF"),
            (Feature::Rdrand, "ISPC_TARGET_HAS_RAND"),
            (Feature::Vnni, "ISPC_TARGET_HAS_INTEL_VNNI"),
        ];
        macros.extend(by_feature.into_iter().filter(|&(feature, _)| self.has(feature)).map(|(_, name)| (name, 1)));
        macros
    }

    /// Whether this process can execute the target's code.
    pub fn runs_on_host(&self) -> bool {
        self.arch == Arch::HOST && self.os == Os::HOST && self.isa.runs_on_host()
    }
}

/// The name in the form that `--target` takes.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.mask_bits {
            1 => write!(f, "{}-x{}", self.isa, self.width),
            bits => write!(f, "{}-i{bits}x{}", self.isa, self.width),
        }
    }
}

impl Request<'_> {
    /// The instruction set of the `generic` targets: the CPU's, or the least that the architecture has.
    fn baseline_isa(&self) -> Isa {
        let arch = self.arch.unwrap_or(if self.os == Some(Os::Web) { Arch::Wasm32 } else { Arch::HOST });
        self.cpu.map_or(arch.least_isa(), Cpu::isa)
    }

    /// The instruction set when no target is named: the host's best, unless the request is for another machine.
    fn implied_isa(&self) -> Isa {
        let like_host = self.baseline_isa() == Arch::HOST.least_isa();
        if like_host && self.cpu.is_none() { Isa::host_best() } else { self.baseline_isa() }
    }
}

#[cfg(test)]
mod tests;
