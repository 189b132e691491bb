//! What a Vulkan program would fix when it makes a pipeline.

use std::collections::BTreeMap;

use super::{Channel, Format, Sampler, Swizzle};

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
    /// What the shader sees as the size of each dispatch, for a host that runs a part of a larger one.
    #[doc(hidden)]
    pub workgroup_count: Option<[u32; 3]>,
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
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// For an image that is only read.
    pub swizzle: Option<Swizzle>,
    /// For an image or a sampler of a kernel that is loaded: its levels, sampler, swizzle and any format that it does not
    /// declare are read at run time, so that they can change. That is slower than to have them compiled in.
    pub is_dynamic: bool,
    /// For an array of descriptors that declares no length.
    pub length: Option<u32>,
}

impl ResourceSettings {
    /// What follows a dynamic descriptor, as words of 32 bits: the [`Format::code`]; a byte for the levels and four bits for
    /// each channel of the swizzle; and the [`Sampler::words`].
    pub fn words(&self) -> [u64; 3] {
        let swizzle = self.swizzle.unwrap_or(Channel::IN_ORDER).into_iter().rfold(0, |word, it| word << 4 | it as u32);
        let [choices, bias, least, most] = self.sampler.unwrap_or_default().words();
        let pairs = [
            [self.format.map_or(0, Format::code), swizzle << 8 | self.levels.unwrap_or(1)],
            [choices, bias],
            [least, most],
        ];
        pairs.map(|[low, high]| u64::from(low) | u64::from(high) << 32)
    }
    /// `self`, with the gaps filled from `other`.
    pub fn or(self, other: &ResourceSettings) -> ResourceSettings {
        ResourceSettings {
            format: self.format.or(other.format),
            file_formats: [0, 1, 2].map(|at| self.file_formats[at].or(other.file_formats[at])),
            levels: self.levels.max(other.levels),
            samples: self.samples.or(other.samples),
            sampler: self.sampler.or(other.sampler),
            swizzle: self.swizzle.or(other.swizzle),
            is_dynamic: self.is_dynamic || other.is_dynamic,
            length: self.length.max(other.length),
        }
    }
}
