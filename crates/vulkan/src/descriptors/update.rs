//! Writes descriptors: from structs, from other sets, and by templates.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Kind};

use super::{Contents, Descriptor};
use crate::ffi::{Allocator, Handle, Out, Result, array, created, find, handles, lock};
use crate::memory::pointer;

handles!(DescriptorUpdateTemplate => Template);

pub struct Template(Vec<vk::DescriptorUpdateTemplateEntry>);

/// Reads the struct or the handle that describes a descriptor of a kind. A null handle gives an empty one.
unsafe fn read(kind: Kind, source: *const c_void, has_fixed_sampler: bool, old: Descriptor) -> Descriptor {
    match kind {
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => Descriptor {
            texels: source.cast::<vk::BufferView>().read_unaligned().get_any().copied(),
            ..Descriptor::default()
        },
        Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER | Kind::UNIFORM_BUFFER_DYNAMIC | Kind::STORAGE_BUFFER_DYNAMIC => {
            let vk::DescriptorBufferInfo { buffer, offset, range } =
                source.cast::<vk::DescriptorBufferInfo>().read_unaligned();
            let (address, bytes) = buffer.get_any().map_or((0, 0), |it| (it.at(offset), it.bytes(offset, range)));
            Descriptor { address, bytes, ..Descriptor::default() }
        }
        _ => {
            let info = source.cast::<vk::DescriptorImageInfo>().read_unaligned();
            let takes_sampler = matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER) && !has_fixed_sampler;
            let sampler = if takes_sampler { info.sampler.get_any().copied() } else { old.sampler };
            let view = if kind == Kind::SAMPLER { None } else { info.image_view.get_any() };
            Descriptor { texels: view.map(|it| it.texels), sampler, ..Descriptor::default() }
        }
    }
}

impl Contents {
    unsafe fn write_entry(&mut self, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
        let Some(binding) = self.layout.binding(entry.dst_binding) else { return };
        let (first, count, start) =
            (entry.dst_array_element as usize, entry.descriptor_count as usize, data.add(entry.offset));
        let descriptors = &mut Arc::make_mut(&mut self.descriptors)[binding.descriptors.start..];
        if entry.descriptor_type == Kind::INLINE_UNIFORM_BLOCK {
            return pointer(descriptors[0].address).add(first).copy_from(start.cast(), count);
        }
        for (at, descriptor) in descriptors[first..][..count].iter_mut().enumerate() {
            *descriptor =
                read(entry.descriptor_type, start.add(at * entry.stride), binding.has_fixed_samplers, *descriptor);
        }
    }

    pub unsafe fn write(&mut self, write: &vk::WriteDescriptorSet) {
        let (data, stride) = match write.descriptor_type {
            Kind::INLINE_UNIFORM_BLOCK => {
                (find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next).expect("it has its bytes").p_data, 1)
            }
            Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>())
            }
            Kind::UNIFORM_BUFFER
            | Kind::STORAGE_BUFFER
            | Kind::UNIFORM_BUFFER_DYNAMIC
            | Kind::STORAGE_BUFFER_DYNAMIC => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
            _ => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
        };
        let &vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_count, descriptor_type, .. } = write;
        let entry = vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            dst_array_element,
            descriptor_count,
            descriptor_type,
            offset: 0,
            stride,
        };
        self.write_entry(&entry, data);
    }

    pub unsafe fn write_by(&mut self, template: &Template, data: *const c_void) {
        template.0.iter().for_each(|entry| self.write_entry(entry, data));
    }
}

unsafe fn copy(copy: &vk::CopyDescriptorSet) -> Option<()> {
    let source = lock(&copy.src_set.get().contents).clone();
    let Contents { layout, descriptors, .. } = &mut *lock(&copy.dst_set.get().contents);
    let (from, to) = (source.layout.binding(copy.src_binding)?, layout.binding(copy.dst_binding)?);
    let [skipped, first, count] =
        [copy.src_array_element, copy.dst_array_element, copy.descriptor_count].map(|it| it as usize);
    let (old, new) =
        (&mut Arc::make_mut(descriptors)[to.descriptors.start..], &source.descriptors[from.descriptors.start..]);
    if to.kind == Kind::INLINE_UNIFORM_BLOCK {
        pointer(old[0].address).add(first).copy_from(pointer(new[0].address).add(skipped), count);
    } else {
        for (old, new) in old[first..][..count].iter_mut().zip(&new[skipped..]) {
            *old = Descriptor { sampler: if to.has_fixed_samplers { old.sampler } else { new.sampler }, ..*new };
        }
    }
    Some(())
}

pub unsafe fn update(
    _: vk::Device,
    writes: u32,
    first_write: *const vk::WriteDescriptorSet,
    copies: u32,
    first_copy: *const vk::CopyDescriptorSet,
) {
    array(first_write, writes).iter().for_each(|write| lock(&write.dst_set.get().contents).write(write));
    array(first_copy, copies).iter().for_each(|it| _ = copy(it));
}

pub unsafe fn create_template(
    _: vk::Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorUpdateTemplate>,
) -> Result {
    created(out, Template(array(info.p_descriptor_update_entries, info.descriptor_update_entry_count).into()))
}

pub unsafe fn update_by_template(
    _: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    lock(&set.get().contents).write_by(template.get(), data);
}
