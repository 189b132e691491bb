//! The formats of texels.

use std::str::FromStr;

use abreast_ir::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Float,
    /// As `Unorm`, on sRGB's curve but for alpha. A shader only reads it.
    Srgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// As in GLSL's layout qualifiers, or `bgra8`, or one of 8 bits with `_srgb` after it.
    pub name: &'static str,
    /// The bits of red, green, blue and alpha, for those it has.
    pub channels: &'static [u32],
    pub encoding: Encoding,
}

macro_rules! formats {
    ($($encoding:ident: $($name:literal $channels:expr),*;)*) => {
        &[$($(Format { name: $name, channels: &$channels, encoding: Encoding::$encoding },)*)*]
    };
}

const FORMATS: &[Format] = formats! {
    Float: "rgba32f" [32; 4], "rg32f" [32; 2], "r32f" [32], "rgba16f" [16; 4],
        "rg16f" [16; 2], "r16f" [16], "r11f_g11f_b10f" [11, 11, 10];
    Unorm: "rgba16" [16; 4], "rg16" [16; 2], "r16" [16], "rgba8" [8; 4], "rg8" [8; 2],
        "r8" [8], "bgra8" [8; 4], "rgb10_a2" [10, 10, 10, 2];
    Srgb: "rgba8_srgb" [8; 4], "rg8_srgb" [8; 2], "r8_srgb" [8], "bgra8_srgb" [8; 4];
    Snorm: "rgba16_snorm" [16; 4], "rg16_snorm" [16; 2], "r16_snorm" [16],
        "rgba8_snorm" [8; 4], "rg8_snorm" [8; 2], "r8_snorm" [8];
    Signed: "rgba32i" [32; 4], "rg32i" [32; 2], "r32i" [32], "rgba16i" [16; 4],
        "rg16i" [16; 2], "r16i" [16], "rgba8i" [8; 4], "rg8i" [8; 2], "r8i" [8],
        "r64i" [64];
    Unsigned: "rgba32ui" [32; 4], "rg32ui" [32; 2], "r32ui" [32], "rgba16ui" [16; 4],
        "rg16ui" [16; 2], "r16ui" [16], "rgba8ui" [8; 4], "rg8ui" [8; 2], "r8ui" [8],
        "rgb10_a2ui" [10, 10, 10, 2], "r64ui" [64];
};

impl Format {
    pub fn find(channels: &[u32], encoding: Encoding) -> Option<Format> {
        FORMATS.iter().copied().find(|it| it.channels == channels && it.encoding == encoding)
    }

    /// Where red, green, blue and alpha lie in a texel, from the lowest channel up. It is its own inverse.
    pub fn order(self) -> [usize; 4] {
        if self.name.starts_with("bgra8") { [2, 1, 0, 3] } else { [0, 1, 2, 3] }
    }

    /// Six bits for the size of each channel, three for the encoding, and one that puts blue first. For 32 bits or fewer.
    pub fn code(self) -> u32 {
        let sizes = self.channels.iter().rfold(0, |code, bits| code << 6 | bits);
        sizes | (self.encoding as u32) << 24 | u32::from(self.order()[0] == 2) << 27
    }

    pub fn texel_bytes(self) -> u32 {
        self.channels.iter().sum::<u32>() / 8
    }

    /// The type in which a host holds its channels, whether that is signed, and how many make a texel.
    /// A packed texel is one number.
    pub fn host_channels(self) -> (Scalar, bool, usize) {
        let signed = matches!(self.encoding, Encoding::Signed | Encoding::Snorm);
        let scalar = match (self.channels[0], self.encoding) {
            (16, Encoding::Float) => Scalar::F16,
            (32, Encoding::Float) => Scalar::F32,
            (8, _) => Scalar::I8,
            (16, _) => Scalar::I16,
            (32, _) => Scalar::I32,
            (64, _) => Scalar::I64,
            _ => return (Scalar::I32, false, 1),
        };
        (scalar, signed, self.channels.len())
    }

    /// Whether a shader sees its channels as integers.
    pub fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Signed | Encoding::Unsigned)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        let names = || FORMATS.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
        let found = FORMATS.iter().copied().find(|it| it.name == name);
        found.ok_or_else(|| format!("unknown format `{name}`; choose from {}", names()))
    }
}
