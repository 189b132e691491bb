//! Samplers. The compiler's have one filter and one wrap, so what an image needs of a sampler is decided when the two meet.

use abreast::shader::{self, Compare, Filter, Wrap};
use ash::vk;

use crate::ffi::{Allocator, Out, Result, created, handles};

handles!(Sampler => Sampler);

#[derive(Clone, Copy)]
pub struct Sampler {
    /// To magnify, to minify, and between levels.
    are_linear: [bool; 3],
    wraps: [vk::SamplerAddressMode; 3],
    compare: Compare,
    /// The highest level that it may take.
    last_level: f32,
    shifts_levels: bool,
    has_clear_border: bool,
    is_unnormalised: bool,
}

impl Sampler {
    /// For images of up to so many axes and levels. An error names what the driver lacks.
    pub fn for_images(&self, axes: usize, levels: u32) -> std::result::Result<shader::Sampler, &'static str> {
        use vk::SamplerAddressMode as Mode;
        let [magnifies, minifies, between] = self.are_linear;
        let wrap = match self.wraps[0] {
            Mode::REPEAT => Wrap::Repeat,
            Mode::MIRRORED_REPEAT => Wrap::Mirror,
            Mode::CLAMP_TO_BORDER => Wrap::Border,
            _ => Wrap::Clamp,
        };
        let lacks = [
            (self.is_unnormalised, "samplers with unnormalized coordinates"),
            (
                magnifies != minifies && self.last_level > 0.0 || levels > 1 && between != minifies,
                "samplers whose filters differ",
            ),
            (self.wraps[..axes].iter().any(|&it| it != self.wraps[0]), "samplers whose axes wrap in different ways"),
            (
                levels > 1 && (self.shifts_levels || self.last_level < (levels - 1) as f32),
                "samplers that bias or clamp the level",
            ),
            (wrap == Wrap::Border && !self.has_clear_border, "borders other than transparent black"),
        ];
        let filter = if magnifies { Filter::Linear } else { Filter::Nearest };
        lacks.iter().find(|it| it.0).map_or(Ok(shader::Sampler { filter, wrap, compare: self.compare }), |it| Err(it.1))
    }
}

pub fn create(_: vk::Device, info: &vk::SamplerCreateInfo, _: Allocator, out: Out<vk::Sampler>) -> Result {
    use Compare::*;
    let comparisons = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
    let compare = comparisons.get(info.compare_op.as_raw() as usize).filter(|_| info.compare_enable != vk::FALSE);
    let [magnifies, minifies] = [info.mag_filter, info.min_filter].map(|it| it == vk::Filter::LINEAR);
    let clear = [vk::BorderColor::FLOAT_TRANSPARENT_BLACK, vk::BorderColor::INT_TRANSPARENT_BLACK];
    let sampler = Sampler {
        are_linear: [magnifies, minifies, info.mipmap_mode == vk::SamplerMipmapMode::LINEAR],
        wraps: [info.address_mode_u, info.address_mode_v, info.address_mode_w],
        compare: compare.copied().unwrap_or_default(),
        last_level: info.max_lod,
        shifts_levels: info.mip_lod_bias != 0.0 || info.min_lod > 0.0,
        has_clear_border: clear.contains(&info.border_color),
        is_unnormalised: info.unnormalized_coordinates != vk::FALSE,
    };
    created(out, sampler)
}
