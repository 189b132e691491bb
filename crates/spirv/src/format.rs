//! SPIR-V's names for the formats of texels.

use spirv::ImageFormat;

use crate::Format;

/// They are GLSL's names in other capitals and with no underscores.
pub fn declared(format: ImageFormat) -> Option<Format> {
    let name = format!("{format:?}").to_lowercase();
    let name = if format == ImageFormat::R11fG11fB10f { "r11f_g11f_b10f".into() } else { name };
    name.replace("snorm", "_snorm").replace("10a2", "10_a2").parse().ok()
}
