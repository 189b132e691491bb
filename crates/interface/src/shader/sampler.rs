//! How an image is sampled.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// Where the level is 0 or less. Integers are never blended.
    pub magnify: Filter,
    pub minify: Filter,
    pub between_levels: Filter,
    /// For each axis.
    pub wraps: [Wrap; 3],
    pub border: Border,
    pub compare: Compare,
    /// Whether coordinates count texels, in place of running from 0 to 1.
    pub is_unnormalised: bool,
    /// Added to the level, which is then kept within `levels`.
    pub bias: f32,
    pub levels: [f32; 2],
}

impl Default for Sampler {
    fn default() -> Sampler {
        Sampler::new(Filter::default(), Wrap::default())
    }
}

impl Sampler {
    /// The bits of each of [`Sampler::choices`] in a dynamic descriptor.
    pub const CHOICE_BITS: u32 = 3;

    pub fn new(filter: Filter, wrap: Wrap) -> Sampler {
        let ((border, compare, is_unnormalised, bias), levels) = (Default::default(), [0.0, 1000.0]);
        Sampler {
            magnify: filter,
            minify: filter,
            between_levels: filter,
            wraps: [wrap; 3],
            border,
            compare,
            is_unnormalised,
            bias,
            levels,
        }
    }

    /// The fields that are no floats, in their order.
    pub fn choices(&self) -> [u32; 9] {
        let ([u, v, w], filters) = (self.wraps.map(|it| it as u32), [self.magnify, self.minify, self.between_levels]);
        let [magnify, minify, between] = filters.map(|it| it as u32);
        [magnify, minify, between, u, v, w, self.border as u32, self.compare as u32, self.is_unnormalised.into()]
    }

    /// As a dynamic descriptor has it: the choices, the bias, and the range of levels.
    pub fn words(&self) -> [u32; 4] {
        let choices = self.choices().into_iter().rfold(0, |word, choice| word << Sampler::CHOICE_BITS | choice);
        [choices, self.bias.to_bits(), self.levels[0].to_bits(), self.levels[1].to_bits()]
    }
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
        Ok(Sampler { compare, ..Sampler::new(filter, wrap) })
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
    Border,
    /// One mirror image before the first edge, and then the texels of the edges.
    MirrorOnce,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Border {
    #[default]
    Transparent,
    Black,
    White,
}

/// What each component of a texel is read from.
pub type Swizzle = [Channel; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Zero,
    One,
}

impl Channel {
    pub const IN_ORDER: Swizzle = [Channel::Red, Channel::Green, Channel::Blue, Channel::Alpha];
}
