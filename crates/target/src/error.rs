use std::fmt;

use crate::{Arch, Cpu, Isa, Os};

/// Why a target was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    UnknownTarget(String),
    UnknownArch(String),
    UnknownOs(String),
    UnknownCpu(String),
    /// ispc has this target, architecture or operating system, and abreast does not.
    OutOfScope {
        name: String,
        kind: &'static str,
    },
    Width(u32),
    ArchLacksIsa(Arch, Isa),
    OsLacksArch(Os, Arch),
    CpuLacksIsa(Cpu, Isa),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::UnknownTarget(name) => write!(f, "unknown target `{name}`; `--help` lists the targets"),
            Error::UnknownCpu(name) => write!(f, "unknown CPU `{name}`; `--help` lists the CPUs"),
            Error::UnknownArch(name) => {
                write!(f, "unknown architecture `{name}`; choose from {}", Arch::ALL.map(Arch::name).join(", "))
            }
            Error::UnknownOs(name) => {
                write!(f, "unknown operating system `{name}`; choose from {}", Os::ALL.map(Os::name).join(", "))
            }
            Error::OutOfScope { name, kind } => {
                write!(f, "`{name}` is not supported: abreast has no {kind} targets, only x86, AArch64 and WebAssembly")
            }
            Error::Width(width) => write!(f, "a gang has 4, 8, 16, 32 or 64 lanes, not {width}"),
            Error::ArchLacksIsa(arch, isa) => write!(f, "the architecture {arch} has no {isa} instructions"),
            Error::OsLacksArch(os, arch) => write!(f, "{os} is not supported on the architecture {arch}"),
            Error::CpuLacksIsa(cpu, isa) => write!(f, "the CPU {cpu} has no {isa} instructions"),
        }
    }
}

impl std::error::Error for Error {}
