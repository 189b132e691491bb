//! Reads the names of architectures, operating systems and CPUs.

use std::str::FromStr;

use crate::{Arch, Cpu, Error, Os};

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Arch, Error> {
        let out_of_scope = |kind| Err(Error::OutOfScope { name: name.to_owned(), kind });
        match name {
            "x86" => Ok(Arch::X86),
            "x86-64" | "x86_64" => Ok(Arch::X86_64),
            "aarch64" | "arm64" => Ok(Arch::Aarch64),
            "arm" => out_of_scope("32-bit ARM"),
            "xe32" | "xe64" => out_of_scope("GPU"),
            "wasm32" => Ok(Arch::Wasm32),
            "wasm64" => Ok(Arch::Wasm64),
            "riscv64" => out_of_scope("RISC-V"),
            "ppc64le" => out_of_scope("PowerPC"),
            _ => Err(Error::UnknownArch(name.to_owned())),
        }
    }
}

impl FromStr for Os {
    type Err = Error;

    fn from_str(name: &str) -> Result<Os, Error> {
        let out_of_scope = |kind| Err(Error::OutOfScope { name: name.to_owned(), kind });
        match name {
            "custom_linux" => Ok(Os::Linux),
            "ps4" | "ps5" => out_of_scope("console"),

            _ => Os::ALL.into_iter().find(|os| os.name() == name).ok_or_else(|| Error::UnknownOs(name.to_owned())),
        }
    }
}

impl FromStr for Cpu {
    type Err = Error;

    fn from_str(name: &str) -> Result<Cpu, Error> {
        Cpu::ALL.iter().copied().find(|cpu| cpu.names.contains(&name)).ok_or_else(|| Error::UnknownCpu(name.to_owned()))
    }
}
