//! Images and their views. Texels lie row after row, slice or layer after slice, and level after level, as shaders take them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abreast::shader::{Channel, Format, Swizzle};
use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, handles};
use crate::memory;

handles!(Image => Image, ImageView => View);

pub struct Image {
    pub format: Format,
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    /// Each lies as a layer does.
    pub samples: u32,
    address: AtomicU64,
}

/// What a shader sees of an image or of a buffer.
#[derive(Clone, Copy)]
pub struct Texels {
    pub address: u64,
    /// Of its last level.
    pub end: u64,
    pub format: Format,
    /// Layers take the place of the first dimension that the image lacks.
    pub sides: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    pub swizzle: Swizzle,
    /// What the driver lacks to give this view to a shader.
    pub lacks: Option<&'static str>,
}

pub struct View {
    pub texels: Texels,
    /// Its first level.
    pub plane: Plane,
}

/// Texels at a corner, with the bytes to the next along each axis.
#[derive(Clone, Copy)]
pub struct Plane {
    pub address: u64,
    pub pitches: [u64; 3],
}

impl Plane {
    pub fn moved(self, offset: vk::Offset3D) -> Plane {
        let bytes: u64 =
            [offset.x, offset.y, offset.z].iter().zip(self.pitches).map(|(&at, pitch)| at as u64 * pitch).sum();
        Plane { address: self.address + bytes, ..self }
    }

    /// The address of each row of a box.
    pub fn rows(self, [_, height, depth]: [u32; 3]) -> impl Iterator<Item = u64> {
        let slice =
            move |z| (0..height.into()).map(move |y: u64| self.address + y * self.pitches[1] + z * self.pitches[2]);
        (0..u64::from(depth)).flat_map(slice)
    }
}

impl Image {
    unsafe fn new(device: vk::Device, info: &vk::ImageCreateInfo) -> Result<Image> {
        let (format, vk::Extent3D { width, height, depth }) = (device.get().format(info.format)?, info.extent);
        let (extent, levels, layers) = ([width, height, depth], info.mip_levels, info.array_layers);
        Ok(Image { format, extent, levels, layers, samples: info.samples.as_raw(), address: AtomicU64::new(0) })
    }

    /// Of one layer.
    pub fn sides(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| (side >> level).max(1))
    }

    fn layer_bytes(&self, level: u32) -> u64 {
        self.sides(level).map(u64::from).iter().product::<u64>() * u64::from(self.samples * self.format.texel_bytes())
    }

    fn offset(&self, level: u32, layer: u32) -> u64 {
        let before: u64 = (0..level).map(|it| self.layer_bytes(it)).sum();
        before * u64::from(self.layers) + u64::from(layer) * self.layer_bytes(level)
    }

    fn bytes(&self) -> u64 {
        self.offset(self.levels, 0)
    }

    /// Its third axis counts slices or layers, since no image has both.
    pub fn plane(&self, level: u32, layer: u32) -> Plane {
        let ([width, height, _], texel) = (self.sides(level).map(u64::from), self.format.texel_bytes().into());
        Plane {
            address: self.address.load(Relaxed) + self.offset(level, layer),
            pitches: [texel, width * texel, width * height * texel],
        }
    }

    /// The numbers of levels and of layers in a range.
    pub fn counts(&self, range: &vk::ImageSubresourceRange) -> [u32; 2] {
        [
            range.level_count.min(self.levels - range.base_mip_level),
            range.layer_count.min(self.layers - range.base_array_layer),
        ]
    }
}

pub unsafe fn create(device: vk::Device, info: &vk::ImageCreateInfo, _: Allocator, out: Out<vk::Image>) -> Result {
    let image = Image::new(device, info)?;
    if image.bytes() / u64::from(image.format.texel_bytes()) >= 1 << 31 {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    created(out, image)
}

pub unsafe fn requirements(_: vk::Device, image: vk::Image, out: Out<vk::MemoryRequirements>) {
    out.write(memory::requirements(image.get().bytes()));
}

pub unsafe fn requirements2(_: vk::Device, info: &vk::ImageMemoryRequirementsInfo2, out: *mut vk::MemoryRequirements2) {
    memory::require(info.image.get().bytes(), out);
}

pub unsafe fn requirements_of_info(
    device: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    memory::require(Image::new(device, &*info.p_create_info).map_or(0, |image| image.bytes()), out);
}

pub unsafe fn bind(_: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> Result {
    image.get().address.store(memory.get().address + offset, Relaxed);
    Ok(())
}

pub unsafe fn bind2(device: vk::Device, count: u32, first: *const vk::BindImageMemoryInfo) -> Result {
    array(first, count).iter().try_for_each(|it| bind(device, it.image, it.memory, it.memory_offset))
}

pub unsafe fn layout(_: vk::Device, image: vk::Image, part: &vk::ImageSubresource, out: Out<vk::SubresourceLayout>) {
    let (image, level) = (image.get(), part.mip_level);
    let ([_, row_pitch, depth_pitch], size) = (image.plane(level, 0).pitches, image.layer_bytes(level));
    out.write(vk::SubresourceLayout {
        offset: image.offset(level, part.array_layer),
        size,
        row_pitch,
        array_pitch: size,
        depth_pitch,
    });
}

pub unsafe fn create_view(
    device: vk::Device,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: Out<vk::ImageView>,
) -> Result {
    use vk::ComponentSwizzle as From;
    let (image, range, swizzle) = (info.image.get(), &info.subresource_range, info.components);
    let ([levels, layers], [width, height, depth]) = (image.counts(range), image.sides(range.base_mip_level));
    let sides = match info.view_type {
        vk::ImageViewType::TYPE_1D | vk::ImageViewType::TYPE_1D_ARRAY => [width, layers, 1],
        vk::ImageViewType::TYPE_3D => [width, height, depth],
        _ => [width, height, layers * image.samples],
    };
    let channels = [
        (From::R, Channel::Red),
        (From::G, Channel::Green),
        (From::B, Channel::Blue),
        (From::A, Channel::Alpha),
        (From::ZERO, Channel::Zero),
        (From::ONE, Channel::One),
    ];
    let given = [swizzle.r, swizzle.g, swizzle.b, swizzle.a];
    let swizzle = std::array::from_fn(|at| channels.iter().find(|it| it.0 == given[at]).unwrap_or(&channels[at]).1);
    let lacks = (levels > 1 && layers < image.layers).then_some("views of several levels of only some layers");
    let end = image.plane(range.base_mip_level + levels - 1, range.base_array_layer + layers).address;
    let (plane, format) =
        (image.plane(range.base_mip_level, range.base_array_layer), device.get().format(info.format)?);
    created(
        out,
        View {
            texels: Texels {
                address: plane.address,
                end,
                format,
                sides,
                levels,
                samples: image.samples,
                swizzle,
                lacks,
            },
            plane,
        },
    )
}
