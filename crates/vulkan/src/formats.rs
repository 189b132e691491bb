//! The formats of images and of texel buffers, and what each can be used for.

use abreast::shader::{Encoding, Format};
use ash::vk::{self, FormatFeatureFlags as Can};

use crate::ffi::{Out, Result, fill, find};
use crate::physical::properties::{MOST_LAYERS, MOST_TEXELS_ALONG, SAMPLE_COUNTS};

macro_rules! names {
    ($format:ident: $($vulkan:ident $name:literal)*) => {
        match $format { $(vk::Format::$vulkan => $name,)* _ => return None }
    };
}

pub fn of(format: vk::Format) -> Option<Format> {
    let name = names! { format:
        R32G32B32A32_SFLOAT "rgba32f" R32G32_SFLOAT "rg32f" R32_SFLOAT "r32f" D32_SFLOAT "r32f"
        R16G16B16A16_SFLOAT "rgba16f" R16G16_SFLOAT "rg16f" R16_SFLOAT "r16f" B10G11R11_UFLOAT_PACK32 "r11f_g11f_b10f"
        R16G16B16A16_UNORM "rgba16" R16G16_UNORM "rg16" R16_UNORM "r16" D16_UNORM "r16"
        R8G8B8A8_UNORM "rgba8" R8G8_UNORM "rg8" R8_UNORM "r8" B8G8R8A8_UNORM "bgra8" A2B10G10R10_UNORM_PACK32 "rgb10_a2"
        R16G16B16A16_SNORM "rgba16_snorm" R16G16_SNORM "rg16_snorm" R16_SNORM "r16_snorm"
        R8G8B8A8_SNORM "rgba8_snorm" R8G8_SNORM "rg8_snorm" R8_SNORM "r8_snorm"
        R32G32B32A32_SINT "rgba32i" R32G32_SINT "rg32i" R32_SINT "r32i"
        R16G16B16A16_SINT "rgba16i" R16G16_SINT "rg16i" R16_SINT "r16i"
        R8G8B8A8_SINT "rgba8i" R8G8_SINT "rg8i" R8_SINT "r8i"
        R32G32B32A32_UINT "rgba32ui" R32G32_UINT "rg32ui" R32_UINT "r32ui"
        R16G16B16A16_UINT "rgba16ui" R16G16_UINT "rg16ui" R16_UINT "r16ui"
        R8G8B8A8_UINT "rgba8ui" R8G8_UINT "rg8ui" R8_UINT "r8ui" A2B10G10R10_UINT_PACK32 "rgb10_a2ui"
        R8G8B8A8_SRGB "rgba8_srgb" A8B8G8R8_SRGB_PACK32 "rgba8_srgb" B8G8R8A8_SRGB "bgra8_srgb" R8G8_SRGB "rg8_srgb" R8_SRGB "r8_srgb"
        A8B8G8R8_UNORM_PACK32 "rgba8" A8B8G8R8_SNORM_PACK32 "rgba8_snorm"
        A8B8G8R8_SINT_PACK32 "rgba8i" A8B8G8R8_UINT_PACK32 "rgba8ui"
    };
    name.parse().ok()
}

/// The bytes of a texel, from the bits of a `VkClearColorValue`.
pub fn encode(format: Format, colour: [u32; 4]) -> Vec<u8> {
    let channel = |(&bits, source): (&u32, usize)| {
        let (word, most) = (colour[source], u32::MAX >> (32 - bits));
        let (float, half) = (f32::from_bits(word), |it| u32::from(half::f16::from_f32(it).to_bits()));
        let field = match (format.encoding, bits) {
            (Encoding::Srgb, _) if source < 3 => {
                let coded = if float <= 0.003_130_8 { 12.92 * float } else { 1.055 * float.powf(1.0 / 2.4) - 0.055 };
                (coded.clamp(0.0, 1.0) * 255.0).round() as u32
            }
            (Encoding::Unorm | Encoding::Srgb, _) => (float.clamp(0.0, 1.0) * most as f32).round() as u32,
            (Encoding::Snorm, _) => (float.clamp(-1.0, 1.0) * (most / 2) as f32).round() as i32 as u32,
            (Encoding::Float, 16) => half(float),
            (Encoding::Float, 10 | 11) => half(float.max(0.0)) >> (15 - bits),
            _ => word,
        };
        (bits, field & most)
    };
    let fields: Vec<(u32, u32)> = format.channels.iter().zip(format.order()).map(channel).collect();
    let texel = fields.into_iter().rfold(0u128, |texel, (bits, field)| texel << bits | u128::from(field));
    texel.to_le_bytes()[..format.texel_bytes() as usize].into()
}

fn features(format: vk::Format) -> vk::FormatProperties {
    let Some(known) = of(format) else { return Default::default() };
    let when = |condition, features| if condition { features } else { Can::empty() };
    let is_colour = !matches!(format, vk::Format::D16_UNORM | vk::Format::D32_SFLOAT);
    let is_stored = is_colour && known.encoding != Encoding::Srgb;
    let is_word = known.is_integer() && known.channels == [32];
    let image = Can::TRANSFER_SRC
        | Can::TRANSFER_DST
        | Can::SAMPLED_IMAGE
        | when(is_colour, Can::COLOR_ATTACHMENT)
        | when(is_stored, Can::STORAGE_IMAGE)
        | when(!known.is_integer(), Can::SAMPLED_IMAGE_FILTER_LINEAR)
        | when(is_word, Can::STORAGE_IMAGE_ATOMIC);
    let buffer = when(is_stored, Can::UNIFORM_TEXEL_BUFFER | Can::STORAGE_TEXEL_BUFFER)
        | when(is_word, Can::STORAGE_TEXEL_BUFFER_ATOMIC);
    vk::FormatProperties { linear_tiling_features: image, optimal_tiling_features: image, buffer_features: buffer }
}

pub fn get(_: vk::PhysicalDevice, format: vk::Format, out: Out<vk::FormatProperties>) {
    out.write(features(format));
}

pub unsafe fn get2(_: vk::PhysicalDevice, format: vk::Format, out: *mut vk::FormatProperties2) {
    use vk::FormatFeatureFlags2 as Can2;
    let features = features(format);
    (*out).format_properties = features;
    let widened = |features: Can| {
        let is_storage = features.intersects(Can::STORAGE_IMAGE | Can::STORAGE_TEXEL_BUFFER);
        let more = match features.contains(Can::SAMPLED_IMAGE) {
            _ if is_storage => Can2::STORAGE_READ_WITHOUT_FORMAT | Can2::STORAGE_WRITE_WITHOUT_FORMAT,
            true => Can2::SAMPLED_IMAGE_DEPTH_COMPARISON,
            false => Can2::empty(),
        };
        Can2::from_raw(features.as_raw().into()) | more
    };
    let image = widened(features.optimal_tiling_features);
    let all = vk::FormatProperties3::default().linear_tiling_features(image).optimal_tiling_features(image);
    fill((*out).p_next, all.buffer_features(widened(features.buffer_features)));
}

pub fn of_image(
    _: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: Out<vk::ImageFormatProperties>,
) -> Result {
    use vk::ImageUsageFlags as Use;
    let can = features(format).optimal_tiling_features;
    let needs = [
        (Use::STORAGE, Can::STORAGE_IMAGE),
        (Use::COLOR_ATTACHMENT, Can::COLOR_ATTACHMENT),
        (Use::DEPTH_STENCIL_ATTACHMENT, Can::DEPTH_STENCIL_ATTACHMENT),
    ];
    let out = out.write(Default::default());
    let is_plain = ty == vk::ImageType::TYPE_2D
        && tiling == vk::ImageTiling::OPTIMAL
        && !flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
    // Views of other formats may be put to these uses.
    let usage = if flags.contains(vk::ImageCreateFlags::EXTENDED_USAGE) { Use::empty() } else { usage };
    if can.is_empty() || needs.iter().any(|&(used, needed)| usage.contains(used) && !can.contains(needed)) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
    }
    let ([width, height, depth], max_array_layers) = match ty {
        vk::ImageType::TYPE_1D => ([MOST_TEXELS_ALONG, 1, 1], MOST_LAYERS),
        vk::ImageType::TYPE_2D => ([MOST_TEXELS_ALONG, MOST_TEXELS_ALONG, 1], MOST_LAYERS),
        _ => ([MOST_LAYERS; 3], 1),
    };
    *out = vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: if is_plain { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 },
        max_resource_size: 1 << 31,
    };
    Ok(())
}

pub unsafe fn of_image2(
    device: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: *mut vk::ImageFormatProperties2,
) -> Result {
    let is_external =
        find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next).is_some_and(|it| !it.handle_type.is_empty());
    let format = if is_external { vk::Format::UNDEFINED } else { info.format };
    let properties = &mut *(&raw mut (*out).image_format_properties).cast();
    of_image(device, format, info.ty, info.tiling, info.usage, info.flags, properties)
}
