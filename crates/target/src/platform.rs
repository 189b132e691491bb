//! Architectures, operating systems and their object formats.

use std::fmt;

use crate::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    X86,
    X86_64,
    Aarch64,
    Wasm32,
    Wasm64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Linux,
    Windows,
    MacOs,
    Ios,
    Android,
    FreeBsd,
    /// Any host of WebAssembly.
    Web,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
    Coff,
    MachO,
    Wasm,
}

impl Arch {
    /// Of those that share an instruction set, the usual one comes first.
    pub const ALL: [Arch; 5] = [Arch::X86_64, Arch::X86, Arch::Aarch64, Arch::Wasm32, Arch::Wasm64];

    pub const HOST: Arch = cfg_select! {
        target_arch = "x86" => Arch::X86,
        target_arch = "x86_64" => Arch::X86_64,
        target_arch = "aarch64" => Arch::Aarch64,
    };

    /// Its name, the instruction set that all its processors have, and the bits of a pointer.
    fn row(self) -> (&'static str, Isa, u32) {
        match self {
            Arch::X86 => ("x86", Isa::Sse2, 32),
            Arch::X86_64 => ("x86-64", Isa::Sse2, 64),
            Arch::Aarch64 => ("aarch64", Isa::Neon, 64),
            Arch::Wasm32 => ("wasm32", Isa::Wasm, 32),
            Arch::Wasm64 => ("wasm64", Isa::Wasm, 64),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn least_isa(self) -> Isa {
        self.row().1
    }

    pub fn pointer_bits(self) -> u32 {
        self.row().2
    }

    pub fn is_x86(self) -> bool {
        self.least_isa().is_x86()
    }

    pub(crate) fn default_os(self) -> Os {
        if Os::Web.runs_on(self) { Os::Web } else { Os::HOST }
    }
}

impl Os {
    pub const ALL: [Os; 7] = [Os::Linux, Os::Windows, Os::MacOs, Os::Ios, Os::Android, Os::FreeBsd, Os::Web];

    pub const HOST: Os = cfg_select! {
        target_os = "windows" => Os::Windows,
        target_os = "macos" => Os::MacOs,
        target_os = "freebsd" => Os::FreeBsd,
        _ => Os::Linux,
    };

    pub fn name(self) -> &'static str {
        match self {
            Os::Linux => "linux",
            Os::Windows => "windows",
            Os::MacOs => "macos",
            Os::Ios => "ios",
            Os::Android => "android",
            Os::FreeBsd => "freebsd",
            Os::Web => "web",
        }
    }

    pub fn object_format(self) -> ObjectFormat {
        match self {
            Os::Linux | Os::Android | Os::FreeBsd => ObjectFormat::Elf,
            Os::Windows => ObjectFormat::Coff,
            Os::Web => ObjectFormat::Wasm,
            Os::MacOs | Os::Ios => ObjectFormat::MachO,
        }
    }

    pub fn runs_on(self, arch: Arch) -> bool {
        (self == Os::Web) == (arch.least_isa() == Isa::Wasm)
            && !matches!((self, arch), (Os::MacOs | Os::Ios, Arch::X86) | (Os::Ios, Arch::X86_64))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
