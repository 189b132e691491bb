//! Copies, fills and clears.

use ash::vk;

use crate::ffi::{Handle, array};
use crate::formats;
use crate::image::Plane;
use crate::memory::pointer;

unsafe fn copy_bytes(buffer: vk::CommandBuffer, to: u64, from: u64, bytes: u64) {
    buffer.get().record(move |_| pointer(to).copy_from(pointer(from), bytes as usize));
}

/// Writes a pattern again and again, in each row of a box.
pub unsafe fn fill_box(buffer: vk::CommandBuffer, to: Plane, sides: [u32; 3], texel: Vec<u8>) {
    buffer.get().record(move |_| to.rows(sides).for_each(|row| repeat(row, sides[0] as usize * texel.len(), &texel)));
}

unsafe fn repeat(to: u64, bytes: usize, pattern: &[u8]) {
    let to = pointer(to);
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        return to.write_bytes(pattern[0], bytes);
    }
    let mut done = pattern.len().min(bytes);
    to.copy_from(pattern.as_ptr(), done);
    while done < bytes {
        let more = done.min(bytes - done).min(1 << 14);
        to.add(done).copy_from(to, more);
        done += more;
    }
}

unsafe fn copy_box(buffer: vk::CommandBuffer, to: Plane, from: Plane, extent: vk::Extent3D, layers: u32) {
    let (sides, bytes) =
        ([extent.width, extent.height, extent.depth.max(layers)], u64::from(extent.width) * to.pitches[0]);
    let copy_row = move |(to, from)| pointer(to).copy_from(pointer(from), bytes as usize);
    buffer.get().record(move |_| to.rows(sides).zip(from.rows(sides)).for_each(copy_row));
}

unsafe fn corner(image: vk::Image, part: &vk::ImageSubresourceLayers, offset: vk::Offset3D) -> Plane {
    image.get().plane(part.mip_level, part.base_array_layer).moved(offset)
}

/// Each command has two forms, whose regions have the same fields.
macro_rules! copies {
    ($buffers:ident $images:ident $between:ident: $Buffers:ident $Images:ident $Between:ident) => {
        pub unsafe fn $buffers(
            buffer: vk::CommandBuffer,
            from: vk::Buffer,
            to: vk::Buffer,
            count: u32,
            first: *const vk::$Buffers,
        ) {
            for region in array(first, count) {
                copy_bytes(buffer, to.get().at(region.dst_offset), from.get().at(region.src_offset), region.size);
            }
        }

        unsafe fn $images(buffer: vk::CommandBuffer, from: vk::Image, to: vk::Image, regions: &[vk::$Images]) {
            for region in regions {
                let layers = region.src_subresource.layer_count * from.get().samples;
                let to = corner(to, &region.dst_subresource, region.dst_offset);
                let from = corner(from, &region.src_subresource, region.src_offset);
                copy_box(buffer, to, from, region.extent, layers);
            }
        }

        unsafe fn $between(
            buffer: vk::CommandBuffer,
            bytes: vk::Buffer,
            image: vk::Image,
            regions: &[vk::$Between],
            is_upload: bool,
        ) {
            for region in regions {
                let (texels, extent) =
                    (corner(image, &region.image_subresource, region.image_offset), region.image_extent);
                let row = texels.pitches[0] * u64::from(region.buffer_row_length.max(extent.width));
                let pitches = [texels.pitches[0], row, row * u64::from(region.buffer_image_height.max(extent.height))];
                let bytes = Plane { address: bytes.get().at(region.buffer_offset), pitches };
                let (to, from) = if is_upload { (texels, bytes) } else { (bytes, texels) };
                copy_box(buffer, to, from, extent, region.image_subresource.layer_count);
            }
        }
    };
}
copies!(copy_buffer images between: BufferCopy ImageCopy BufferImageCopy);
copies!(buffers2 images2 between2: BufferCopy2 ImageCopy2 BufferImageCopy2);

pub unsafe fn copy_buffer2(buffer: vk::CommandBuffer, info: &vk::CopyBufferInfo2) {
    buffers2(buffer, info.src_buffer, info.dst_buffer, info.region_count, info.p_regions);
}

pub unsafe fn copy_image(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    first: *const vk::ImageCopy,
) {
    images(buffer, from, to, array(first, count));
}

pub unsafe fn copy_image2(buffer: vk::CommandBuffer, info: &vk::CopyImageInfo2) {
    images2(buffer, info.src_image, info.dst_image, array(info.p_regions, info.region_count));
}

pub unsafe fn upload(
    buffer: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    first: *const vk::BufferImageCopy,
) {
    between(buffer, from, to, array(first, count), true);
}

pub unsafe fn upload2(buffer: vk::CommandBuffer, info: &vk::CopyBufferToImageInfo2) {
    between2(buffer, info.src_buffer, info.dst_image, array(info.p_regions, info.region_count), true);
}

pub unsafe fn download(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Buffer,
    count: u32,
    first: *const vk::BufferImageCopy,
) {
    between(buffer, to, from, array(first, count), false);
}

pub unsafe fn download2(buffer: vk::CommandBuffer, info: &vk::CopyImageToBufferInfo2) {
    between2(buffer, info.dst_buffer, info.src_image, array(info.p_regions, info.region_count), false);
}

pub unsafe fn update(buffer: vk::CommandBuffer, to: vk::Buffer, offset: u64, size: u64, first: *const u8) {
    let (to, bytes) = (to.get().at(offset), array(first, size as u32).to_vec());
    buffer.get().record(move |_| pointer(to).copy_from(bytes.as_ptr(), bytes.len()));
}

pub unsafe fn fill(buffer: vk::CommandBuffer, to: vk::Buffer, offset: u64, size: u64, word: u32) {
    let (to, bytes) = (to.get().at(offset), to.get().bytes(offset, size) & !3);
    buffer.get().record(move |_| repeat(to, bytes as usize, &word.to_ne_bytes()));
}

unsafe fn clear_with(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    colour: [u32; 4],
    ranges: &[vk::ImageSubresourceRange],
) {
    let image = image.get();
    for range in ranges {
        let [levels, layers] = image.counts(range);
        for level in range.base_mip_level..range.base_mip_level + levels {
            let ([width, height, depth], texel) = (image.sides(level), formats::encode(image.format, colour));
            fill_box(
                buffer,
                image.plane(level, range.base_array_layer),
                [width, height, depth * layers * image.samples],
                texel,
            );
        }
    }
}

pub unsafe fn clear_colour(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    colour: &vk::ClearColorValue,
    count: u32,
    first: *const vk::ImageSubresourceRange,
) {
    clear_with(buffer, image, colour.uint32, array(first, count));
}

pub unsafe fn clear_depth(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    first: *const vk::ImageSubresourceRange,
) {
    clear_with(buffer, image, [value.depth.to_bits(); 4], array(first, count));
}
