//! The standard library's source, embedded and indexed by name. `stdlib/README.md` describes its files.

mod comments;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

pub use comments::{Entry, describe};

macro_rules! embed {
    ($folder:literal: $($path:literal)*) => {
        &[$(($path, include_str!(concat!("../stdlib/", $folder, $path)))),*]
    };
}

/// The library's files, in the order of its reference page.
const FILES: &[(&str, &str)] = embed!("":
    "logic.ispc" "select.ispc" "count_bits.ispc" "float_bits.ispc" "classify.ispc" "abs.ispc" "min_max.ispc"
    "round.ispc" "roots.ispc" "math/one_argument.ispc" "math/two_arguments.ispc" "math/sincos.ispc"
    "math/fma.ispc" "math/exponent.ispc" "saturating.ispc" "average.ispc" "dot.ispc" "lanes.ispc" "reduce.ispc" "scan.ispc" "scan_steps.ispc"
    "packed.ispc" "streaming.ispc" "aos.ispc" "memory.ispc" "prefetch.ispc" "half.ispc" "srgb.ispc"
    "random.ispc" "hardware_random.ispc" "atomic.ispc" "compare_exchange.ispc" "atomic_pointer.ispc" "system.ispc"
    "math/exact.ispc" "math/exp.ispc" "math/log.ispc" "math/pow.ispc" "math/reduce_angle.ispc" "math/far_angle.ispc"
    "math/trig.ispc" "math/inverse_trig.ispc" "math/hyperbolic.ispc" "math/cbrt.ispc" "math/erf.ispc"
    "math/fmod.ispc" "math/hypot.ispc" "math/fast.ispc"
);

/// The headers that programs can include.
pub const HEADERS: &[(&str, &str)] = embed!("include/":
    "short_vec.isph" "amx.isph" "intrinsics/xmmintrin.isph" "intrinsics/emmintrin.isph"
);

const PRELUDE: &str = include_str!("../stdlib/prelude.isph");
const MATH_PRELUDE: &str = include_str!("../stdlib/math/prelude.isph");

/// A part of the library that is preprocessed and parsed as a whole, when one of its names is first used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    file: usize,
    /// The value of the macro `NAME`, in a file that makes one unit for each name.
    member: Option<&'static str>,
}

/// Every unit of the library.
pub fn units() -> impl Iterator<Item = Unit> {
    FILES.iter().enumerate().flat_map(|(file, (_, text))| {
        let mut members: Vec<_> = words_after(text, "// one unit for each NAME:").map(Some).collect();
        if members.is_empty() {
            members.push(None);
        }
        members.into_iter().map(move |member| Unit { file, member })
    })
}

/// The units that define a function or a type of this name.
pub fn units_defining(name: &str) -> &'static [Unit] {
    static INDEX: LazyLock<HashMap<String, Vec<Unit>>> = LazyLock::new(|| {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for unit in units() {
            for name in unit.provides() {
                index.entry(name).or_default().push(unit);
            }
        }
        index
    });
    INDEX.get(name).map_or(&[], Vec::as_slice)
}

/// Whether ispc lacks a function, so that programs may have their own. Any use that they make of the name hides it.
pub(crate) fn is_beyond_ispc(name: &str) -> bool {
    matches!(name, "log2" | "log10" | "exp2" | "hypot" | "fma")
}

/// Whether a name of the library is a type's; none if ispc's library lacks it.
pub(crate) fn is_type(name: &str) -> Option<bool> {
    (!units_defining(name).is_empty() && !is_beyond_ispc(name))
        .then(|| name.starts_with(|c: char| c.is_ascii_uppercase()))
}

impl Unit {
    /// The path of the unit's file within the library.
    pub fn name(self) -> &'static str {
        FILES[self.file].0
    }

    /// The names that programs and other units can use.
    pub fn provides(self) -> impl Iterator<Item = String> {
        words_after(self.text(), "// provides:").map(move |name| name.replace("NAME", self.member.unwrap_or("")))
    }

    /// The text to preprocess: the prelude, then the file once for each choice of its `for each` macros.
    pub fn source(self) -> String {
        let mut source = without_comments(PRELUDE);
        if self.name().starts_with("math/") {
            source += &without_comments(MATH_PRELUDE);
        }
        if let Some(member) = self.member {
            let _ = writeln!(source, "#define NAME {member}");
        }
        let body = format!("#line 1 \"stdlib/{}\"\n{}", self.name(), without_comments(self.text()));
        let loops: Vec<_> = lines_after(self.text(), "// for each ").filter_map(|line| line.split_once(':')).collect();
        repeat(&body, &loops, &mut source);
        source
    }

    fn text(self) -> &'static str {
        FILES[self.file].1
    }
}

/// Appends `body` once for each combination of values of the macros in `loops`.
fn repeat(body: &str, loops: &[(&str, &str)], source: &mut String) {
    let Some(((name, values), inner)) = loops.split_first() else {
        return source.push_str(body);
    };
    for value in values.split_whitespace() {
        let _ = writeln!(source, "#define {name} {value}");
        repeat(body, inner, source);
        let _ = writeln!(source, "#undef {name}");
    }
}

/// Empties the lines that hold only a comment, so that they are not scanned once for each repetition.
fn without_comments(text: &str) -> String {
    text.lines().flat_map(|line| [if line.trim_start().starts_with("//") { "" } else { line }, "\n"]).collect()
}

/// The rest of each line of a file's opening comment that starts with `prefix`.
fn lines_after(text: &'static str, prefix: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().take_while(|line| line.starts_with("//")).filter_map(move |line| line.strip_prefix(prefix))
}

fn words_after(text: &'static str, prefix: &'static str) -> impl Iterator<Item = &'static str> {
    lines_after(text, prefix).flat_map(str::split_whitespace)
}
