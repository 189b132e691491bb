//! The names that `--target` takes: `ISA-iBITSxWIDTH`, `ISA-xWIDTH`, a bare `ISA`, and the old forms.

use crate::{Error, Feature, Isa, Target, WIDTHS};

/// Old names that do not follow today's scheme.
const ALIASES: &[(&str, &str)] = &[
    ("sse2-x2", "sse2-i32x8"),
    ("sse4-x2", "sse4.2-i32x8"),
    ("sse4-8", "sse4.2-i8x16"),
    ("sse4-16", "sse4.2-i16x8"),
    ("avx-x2", "avx1-i32x16"),
    ("avx1-x2", "avx1-i32x16"),
    ("avx1.1-x2", "avx1-i32x16"),
    ("avx2-x2", "avx2-i32x16"),
    ("neon-8", "neon-i8x16"),
    ("neon-16", "neon-i16x8"),
    ("neon-32", "neon-i32x4"),
];

/// Instruction sets that ispc has dropped, each with the nearest that its CPUs run and the suffix that builds wait for.
const RETIRED: &[(&str, Isa, &str)] = &[("avx1.1", Isa::Avx, "avx11"), ("avx512knl", Isa::Avx2, "avx512knl")];

/// Prefixes of ispc's targets that abreast does not have.
const OUT_OF_SCOPE: &[(&str, &str)] =
    &[("xe", "GPU"), ("gen9", "GPU"), ("genx", "GPU"), ("rvv", "RISC-V"), ("vsx", "PowerPC")];

/// The names of ispc's targets for processors, without aliases.
pub fn target_names() -> impl Iterator<Item = String> {
    Isa::ALL.into_iter().flat_map(|isa| {
        let native = Target::native(isa);
        isa.gangs().iter().map(move |&(mask_bits, width)| Target { mask_bits, width, ..native }.to_string())
    })
}

/// The target called `name`, where `generic` stands for `baseline`.
pub(crate) fn parse(name: &str, baseline: Isa) -> Result<Target, Error> {
    if let Some((_, kind)) = OUT_OF_SCOPE.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        return Err(Error::OutOfScope { name: name.to_owned(), kind });
    }
    let modern = ALIASES.iter().find(|(old, _)| *old == name).map_or(name, |(_, modern)| modern);
    let mut target = parse_modern(modern, baseline).ok_or_else(|| Error::UnknownTarget(name.to_owned()))?;
    target.old_suffix = RETIRED.iter().find(|(old, ..)| name.starts_with(old)).map(|&(.., suffix)| suffix);
    Ok(target)
}

fn parse_modern(name: &str, baseline: Isa) -> Option<Target> {
    let (isa_name, gang) = name.split_once('-').map_or((name, None), |(isa, gang)| (isa, Some(gang)));
    let retired = RETIRED.iter().find(|(old, ..)| *old == isa_name).map(|&(_, isa, _)| isa);
    let isa = if isa_name == "generic" { baseline } else { retired.or(Isa::from_name(isa_name))? };
    let native = Target::native(isa);
    let Some(gang) = gang else { return Some(native) };

    let (mask, width) = gang.split_once('x')?;
    let width = WIDTHS.into_iter().find(|known| known.to_string() == width)?;
    let named_bits = match mask {
        "" | "i1" | "i32" => 32,
        "i8" => 8,
        "i16" => 16,
        "i64" => 64,
        _ => return None,
    };
    let mask_bits = if isa.has(Feature::MaskRegisters) { 1 } else { named_bits };
    Some(Target { width, mask_bits, ..native })
}
