//! Architectures, operating systems and their object formats.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    X86,
    X86_64,
    Aarch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Linux,
    Windows,
    MacOs,
    Ios,
    Android,
    FreeBsd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    Elf,
    Coff,
    MachO,
}

impl Arch {
    pub const ALL: [Arch; 3] = [Arch::X86, Arch::X86_64, Arch::Aarch64];

    pub const HOST: Arch = cfg_select! {
        target_arch = "x86" => Arch::X86,
        target_arch = "x86_64" => Arch::X86_64,
        target_arch = "aarch64" => Arch::Aarch64,
    };

    pub fn name(self) -> &'static str {
        match self {
            Arch::X86 => "x86",
            Arch::X86_64 => "x86-64",
            Arch::Aarch64 => "aarch64",
        }
    }

    pub fn is_x86(self) -> bool {
        self != Arch::Aarch64
    }

    pub fn pointer_bits(self) -> u32 {
        if self == Arch::X86 { 32 } else { 64 }
    }
}

impl Os {
    pub const ALL: [Os; 6] = [Os::Linux, Os::Windows, Os::MacOs, Os::Ios, Os::Android, Os::FreeBsd];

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
        }
    }

    pub fn object_format(self) -> ObjectFormat {
        match self {
            Os::Linux | Os::Android | Os::FreeBsd => ObjectFormat::Elf,
            Os::Windows => ObjectFormat::Coff,
            Os::MacOs | Os::Ios => ObjectFormat::MachO,
        }
    }

    pub fn runs_on(self, arch: Arch) -> bool {
        !matches!((self, arch), (Os::MacOs | Os::Ios, Arch::X86) | (Os::Ios, Arch::X86_64))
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
