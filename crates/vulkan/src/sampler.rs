//! Samplers.

use abreast::shader::{Border, Compare, Filter, Sampler, Wrap};
use ash::vk::{self, BorderColor as Colour, SamplerAddressMode as Mode};

use crate::ffi::{Allocator, Out, Result, created, handles};

handles!(Sampler => Sampler);

pub fn create(_: vk::Device, info: &vk::SamplerCreateInfo, _: Allocator, out: Out<vk::Sampler>) -> Result {
    use Compare::*;
    let comparisons = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
    let compare = comparisons.get(info.compare_op.as_raw() as usize).filter(|_| info.compare_enable != vk::FALSE);
    let filter = |is_linear| if is_linear { Filter::Linear } else { Filter::Nearest };
    let wrap = |mode| match mode {
        Mode::REPEAT => Wrap::Repeat,
        Mode::MIRRORED_REPEAT => Wrap::Mirror,
        Mode::CLAMP_TO_BORDER => Wrap::Border,
        Mode::MIRROR_CLAMP_TO_EDGE => Wrap::MirrorOnce,
        _ => Wrap::Clamp,
    };
    let sampler = Sampler {
        magnify: filter(info.mag_filter == vk::Filter::LINEAR),
        minify: filter(info.min_filter == vk::Filter::LINEAR),
        between_levels: filter(info.mipmap_mode == vk::SamplerMipmapMode::LINEAR),
        wraps: [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(wrap),
        border: match info.border_color {
            Colour::FLOAT_OPAQUE_BLACK | Colour::INT_OPAQUE_BLACK => Border::Black,
            Colour::FLOAT_OPAQUE_WHITE | Colour::INT_OPAQUE_WHITE => Border::White,
            _ => Border::Transparent,
        },
        compare: compare.copied().unwrap_or_default(),
        is_unnormalised: info.unnormalized_coordinates != vk::FALSE,
        bias: info.mip_lod_bias,
        levels: [info.min_lod, info.max_lod],
    };
    created(out, sampler)
}
