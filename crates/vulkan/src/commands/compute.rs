//! Binds pipelines, descriptors and constants, and records dispatches.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, PipelineBindPoint as Point};

use crate::descriptors::Contents;
use crate::ffi::{Handle, array, lock};
use crate::memory::pointer;
use crate::physical::properties::{MOST_SETS, PUSH_CONSTANT_BYTES};
use crate::pipeline::Pipeline;
use crate::pipeline::dispatch::{Base, Dispatch};

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct PushConstants(pub [u8; PUSH_CONSTANT_BYTES]);

#[derive(Clone)]
pub struct Bound {
    pipeline: Option<Arc<Pipeline>>,
    pub sets: [Option<Contents>; MOST_SETS],
    pub constants: PushConstants,
}

impl Default for Bound {
    fn default() -> Bound {
        Bound { pipeline: None, sets: Default::default(), constants: PushConstants([0; _]) }
    }
}

pub unsafe fn bind_pipeline(buffer: vk::CommandBuffer, _: Point, pipeline: vk::Pipeline) {
    lock(&buffer.get().recording).bound.pipeline = Some(pipeline.share());
}

#[allow(clippy::too_many_arguments, reason = "Vulkan has them")]
pub unsafe fn bind_sets(
    buffer: vk::CommandBuffer,
    point: Point,
    _: vk::PipelineLayout,
    number: u32,
    count: u32,
    first: *const vk::DescriptorSet,
    offset_count: u32,
    first_offset: *const u32,
) {
    let (bound, mut offsets) =
        (&mut lock(&buffer.get().recording).bound, array(first_offset, offset_count).iter().copied());
    for (place, set) in
        bound.sets[number as usize..].iter_mut().zip(array(first, count)).filter(|_| point == Point::COMPUTE)
    {
        *place = set.get_any().map(|_| set.share().bind(&mut offsets));
    }
}

/// What was pushed before stays, as long as the layout is of the same shape.
unsafe fn push_with(
    buffer: vk::CommandBuffer,
    layout: vk::PipelineLayout,
    number: u32,
    write: impl FnOnce(&mut Contents),
) {
    let (place, layout) = (
        &mut lock(&buffer.get().recording).bound.sets[number as usize],
        layout.get().0[number as usize].as_ref().expect("the set has a layout"),
    );
    place.take_if(|old| !old.layout.is_like(layout));
    write(place.get_or_insert_with(|| Contents::blank(layout.clone())));
}

pub unsafe fn push_set(
    buffer: vk::CommandBuffer,
    point: Point,
    layout: vk::PipelineLayout,
    number: u32,
    count: u32,
    first: *const vk::WriteDescriptorSet,
) {
    if point == Point::COMPUTE {
        push_with(buffer, layout, number, |contents| {
            array(first, count).iter().for_each(|write| contents.write(write))
        });
    }
}

pub unsafe fn push_by_template(
    buffer: vk::CommandBuffer,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    number: u32,
    data: *const c_void,
) {
    push_with(buffer, layout, number, |contents| contents.write_by(template.get(), data));
}

pub unsafe fn push_constants(
    buffer: vk::CommandBuffer,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    first: *const u8,
) {
    if stages.contains(vk::ShaderStageFlags::COMPUTE) {
        lock(&buffer.get().recording).bound.constants.0[offset as usize..][..size as usize]
            .copy_from_slice(array(first, size));
    }
}

unsafe fn record(buffer: vk::CommandBuffer, base: Option<Base>, groups: impl Fn() -> [u32; 3] + Send + Sync + 'static) {
    let (buffer, range) = (buffer.get(), move || base.unwrap_or_else(|| [[0; 3], groups()]));
    let recording = lock(&buffer.recording);
    let (bound, device) = (&recording.bound, buffer.device());
    let pipeline = bound.pipeline.clone().expect("a pipeline is bound");
    if bound.sets.iter().flatten().any(|it| it.live.is_some()) {
        let bound = bound.clone();
        drop(recording);
        return buffer.record(move |shared| {
            let bound =
                Bound { sets: bound.sets.each_ref().map(|it| it.as_ref().map(Contents::latest)), ..bound.clone() };
            match Dispatch::new(shared, None, &pipeline, &bound, base) {
                Ok(dispatch) => dispatch.run(shared, range()),
                Err(_) => shared.signals.lose_device(),
            }
        });
    }
    let dispatch = Dispatch::new(&device.shared, Some(&device.compilers), &pipeline, bound, base);
    drop(recording);
    match dispatch {
        Ok(dispatch) => buffer.record(move |shared| dispatch.run(shared, range())),
        Err(code) => buffer.fail(code),
    }
}

pub unsafe fn dispatch(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    record(buffer, None, move || [x, y, z]);
}

pub unsafe fn dispatch_base(buffer: vk::CommandBuffer, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
    let base = [base_x, base_y, base_z];
    record(buffer, (base != [0; 3]).then_some([base, [x, y, z]]), move || [x, y, z]);
}

pub unsafe fn dispatch_indirect(buffer: vk::CommandBuffer, source: vk::Buffer, offset: u64) {
    let address = source.get().at(offset);
    record(buffer, None, move || pointer(address).cast::<[u32; 3]>().read());
}
