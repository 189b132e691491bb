//! The targets and flags of a generated program, and what they ask of its text.

use abreast_target::{Arch, Feature, Target, target_names};
use fastrand::Rng;

const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O2", "-O2", "-O2"];
const OCCASIONAL_FLAGS: [&str; 4] =
    ["--addressing=64", "--opt=disable-gathers", "--opt=disable-scatters", "--wrap-signed-int"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Ispc,
    Shader,
}

impl Kind {
    pub fn extension(self) -> &'static str {
        if self == Kind::Ispc { "ispc" } else { "comp" }
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    /// The lanes of an ISPC program are independent, so that it has a twin in C.
    pub is_independent: bool,
    /// The target has fused multiply-adds, and may use them.
    pub is_fused: bool,
    pub has_several_targets: bool,
    /// A shader has one buffer on two bindings.
    pub is_aliased: bool,
}

pub struct Setup {
    pub style: Style,
    pub targets: Vec<Target>,
    /// The one that dispatch picks on this CPU.
    pub target: Target,
    pub flags: Vec<String>,
}

impl Setup {
    pub fn new(random: &mut Rng, kind: Kind) -> Setup {
        let style = Style {
            is_independent: random.u8(..3) == 0,
            is_fused: random.u8(..4) == 0,
            has_several_targets: random.u8(..16) == 0 && Arch::HOST.is_x86(),
            is_aliased: random.u8(..6) == 0 && kind == Kind::Shader,
        };
        let count = if style.has_several_targets { 2 + usize::from(random.u8(..4) == 0) } else { 1 };
        let mut targets: Vec<Target> = Vec::new();
        while targets.len() < count {
            let target = any_target(random, style);
            if targets.iter().all(|it| it.suffix() != target.suffix()) {
                targets.push(target);
            }
        }
        let target = *targets.iter().max_by_key(|it| (it.runs_on_host(), it.isa)).expect("there is a target");
        let mut flags = vec![LEVELS[random.usize(..LEVELS.len())]];
        flags.extend((!style.is_fused).then_some("--opt=disable-fma"));
        flags.extend(OCCASIONAL_FLAGS.into_iter().filter(|_| random.u8(..8) == 0));
        Setup { style, targets, target, flags: flags.into_iter().map(String::from).collect() }
    }

    /// NEON is emulated where the machine lacks it.
    pub fn can_run(&self) -> bool {
        self.target.runs_on_host() || self.target.arch == Arch::Aarch64
    }

    /// Whether native code needs a host in C, as `abreast run` will not do.
    pub fn is_linked(&self) -> bool {
        self.style.has_several_targets || self.style.is_aliased || !self.target.runs_on_host()
    }

    pub fn targets_flag(&self) -> String {
        format!("--target={}", self.targets.iter().map(Target::to_string).collect::<Vec<_>>().join(","))
    }

    /// As in a test file.
    pub fn directive(&self) -> String {
        format!(
            "// {}: {} {}",
            if self.is_linked() { "LINK" } else { "RUN" },
            self.targets_flag(),
            self.flags.join(" ")
        )
    }
}

fn any_target(random: &mut Rng, style: Style) -> Target {
    let turns = |target: Target| match target {
        _ if target.arch.is_x86() && !Arch::HOST.is_x86() || target.pointer_bits() < 64 => 0,
        _ if style.is_fused && !target.has(Feature::Fma) => 0,
        _ if style.has_several_targets && (!target.arch.is_x86() || target.width > 16) => 0,
        // Few CPUs run these.
        _ if target.has(Feature::HalfArithmetic) => 1,
        // The widest gangs are slow to compile, and emulated ones to link.
        _ if target.width > 16 || target.arch != Arch::HOST => 20,
        _ => 60,
    };
    let targets = target_names().filter_map(|name| Target::from_name(&name).ok());
    let targets: Vec<_> = targets.flat_map(|it| std::iter::repeat_n(it, turns(it))).collect();
    targets[random.usize(..targets.len())]
}
