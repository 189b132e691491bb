//! What a Vulkan program would fix when it makes a pipeline.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::Format;

/// The choices that are compiled into a shader.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The entry point. Without one: `main`, or the only one.
    pub entry: Option<String>,
    /// The values of specialization constants as text, each by its id or its name.
    pub constants: BTreeMap<String, String>,
    /// Leaves out the tests that keep accesses in bounds.
    pub unchecked: bool,
    /// For the checked mode: lets an integer division trap, and has each index checked.
    #[doc(hidden)]
    pub exposes_faults: bool,
    /// What the host promises of the memory that it binds.
    pub overlap: Overlap,
    /// A promise that one thread runs each dispatch, and no other uses its memory meanwhile: atomics then take no lock.
    /// A kernel that is loaded with it keeps to the thread that calls it.
    pub one_thread: bool,
    /// For a host that itself refuses texels of another format than one that is assumed: leaves out the warning.
    pub host_checks_formats: bool,
    /// The samples in a pixel; 1 unless set.
    pub samples: Option<u32>,
    /// Each by `SET.BINDING`, or by a name that the shader gives it.
    pub resources: BTreeMap<String, ResourceSettings>,
}

/// Which memory a shader may be given twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlap {
    #[default]
    Any,
    /// Descriptors are apart, but a buffer device address may lead into one.
    ByAddress,
    None,
}

/// What a shader does not say about one of its resources.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourceSettings {
    /// For an image that declares no format. Unless set, `rgba8`, `rgba32i` or `rgba32ui` is assumed, with a warning.
    pub format: Option<Format>,
    /// The format of the file that is bound, read as an image of 1, 2 and 3 dimensions. It stands in for `format`.
    pub file_formats: [Option<Format>; 3],
    /// For an image; 1 unless set.
    pub levels: Option<u32>,
    /// For an array of multisampled images: the samples in a texel.
    pub samples: Option<u32>,
    /// For a sampler, or an image that comes with one.
    pub sampler: Option<Sampler>,
    /// For an image or a sampler of a kernel that is loaded: its levels, its sampler and any format that it does not
    /// declare are read at run time, so that they can change. That is slower than to have them compiled in.
    pub is_dynamic: bool,
    /// For an array of descriptors that declares no length.
    pub length: Option<u32>,
}

impl ResourceSettings {
    /// `self`, with the gaps filled from `other`.
    pub fn or(self, other: &ResourceSettings) -> ResourceSettings {
        ResourceSettings {
            format: self.format.or(other.format),
            file_formats: [0, 1, 2].map(|at| self.file_formats[at].or(other.file_formats[at])),
            levels: self.levels.max(other.levels),
            samples: self.samples.or(other.samples),
            sampler: self.sampler.or(other.sampler),
            is_dynamic: self.is_dynamic || other.is_dynamic,
            length: self.length.max(other.length),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Between texels and between levels. Integers are never blended.
    pub filter: Filter,
    pub wrap: Wrap,
    pub compare: Compare,
}

/// How a reference must stand to a depth for a comparison to give 1. The numbers are those of `VkCompareOp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compare {
    Never,
    Less,
    Equal,
    #[default]
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

const COMPARISONS: [(&str, Compare); 8] = [
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less-equal", Compare::LessEqual),
    ("greater", Compare::Greater),
    ("not-equal", Compare::NotEqual),
    ("greater-equal", Compare::GreaterEqual),
    ("always", Compare::Always),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    #[default]
    Linear,
}

/// `FILTER[,WRAP[,COMPARE]]`, as in `nearest,repeat`.
impl FromStr for Sampler {
    type Err = String;

    fn from_str(words: &str) -> Result<Sampler, String> {
        let (filter, wrap) = words.split_once(',').unwrap_or((words, "clamp"));
        let (wrap, compare) = wrap.split_once(',').unwrap_or((wrap, "less-equal"));
        let filter = match filter {
            "nearest" => Filter::Nearest,
            "linear" => Filter::Linear,
            _ => return Err(format!("unknown filter `{filter}`; choose from nearest, linear")),
        };
        let wrap = match wrap {
            "clamp" => Wrap::Clamp,
            "repeat" => Wrap::Repeat,
            "mirror" => Wrap::Mirror,
            "border" => Wrap::Border,
            _ => return Err(format!("unknown wrap `{wrap}`; choose from clamp, repeat, mirror, border")),
        };
        let names = || COMPARISONS.map(|(name, _)| name).join(", ");
        let found = COMPARISONS.into_iter().find(|(name, _)| *name == compare);
        let (_, compare) = found.ok_or_else(|| format!("unknown comparison `{compare}`; choose from {}", names()))?;
        Ok(Sampler { filter, wrap, compare })
    }
}

/// What lies beyond the edges of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The texels of the edge.
    #[default]
    Clamp,
    Repeat,
    Mirror,
    /// Zeros.
    Border,
}
