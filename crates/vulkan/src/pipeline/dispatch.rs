//! A dispatch: what it takes from the descriptors when it is recorded, and how it runs.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use abreast::shader::{Interface, Resource, ResourceKind, Slot, Stage};
use ash::vk;

use super::variant::{Late, LateImage, Variant};
use super::{Pipeline, check};
use crate::commands::compute::{Bound, PushConstants};
use crate::descriptors::{Contents, Descriptor};
use crate::device::{Device, Shared};
use crate::ffi::{Result, lock};

/// Shorter work does not repay waking other threads.
const SHARED_PICOSECONDS: u64 = 30_000_000;

pub struct Dispatch {
    variant: Arc<Variant>,
    sets: Vec<Option<Contents>>,
    constants: Box<PushConstants>,
    /// The struct that the code takes, whose layout is known once that is compiled.
    bindings: OnceLock<Vec<u64>>,
}

fn descriptors<'a>(sets: &'a [Option<Contents>], resource: &Resource) -> &'a [Descriptor] {
    let Slot::Binding { set, binding } = resource.slot else { return &[] };
    let all = sets.get(set as usize).and_then(Option::as_ref).map_or(&[][..], |it| it.of_binding(binding));
    if resource.is_used { &all[..all.len().min(resource.length.unwrap_or(1) as usize)] } else { &[] }
}

/// No less than what a shader can reach through it.
fn reach(descriptor: &Descriptor) -> Range<u64> {
    let Some(texels) = descriptor.texels else { return descriptor.address..descriptor.address + descriptor.bytes };
    let first_level = texels.sides.map(u64::from).iter().product::<u64>() * u64::from(texels.format.texel_bytes());
    texels.address..texels.address + first_level * u64::from(texels.levels)
}

/// The one value that all of some descriptors have, if any has one.
fn common<T: PartialEq>(mut values: impl Iterator<Item = T>) -> std::result::Result<Option<T>, &'static str> {
    let first = values.next();
    values
        .all(|it| Some(it) == first)
        .then_some(first)
        .ok_or("arrays of descriptors whose formats, levels or samplers differ")
}

fn late(interface: &Interface, sets: &[Option<Contents>]) -> std::result::Result<Late, &'static str> {
    let (mut late, mut reaches) = (Late::default(), Vec::<(Range<u64>, bool)>::new());
    // Which images a sampler of its own will meet is not known.
    let shape = |resource: &Resource| match resource.kind {
        ResourceKind::Image { dimensions, has_layers, .. } => {
            let levels = descriptors(sets, resource).iter().filter_map(|it| Some(it.texels?.levels)).max()?;
            Some(((dimensions - u32::from(has_layers)) as usize, levels))
        }
        _ => None,
    };
    let greatest = interface.resources.iter().filter_map(shape).fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    for resource in &interface.resources {
        let own = descriptors(sets, resource);
        reaches.extend(own.iter().map(|it| (reach(it), resource.is_written)).filter(|it| !it.0.is_empty()));
        if matches!(resource.kind, ResourceKind::Buffer(_)) || own.is_empty() {
            continue;
        }
        let (texels, (axes, levels)) = (|| own.iter().filter_map(|it| it.texels), shape(resource).unwrap_or(greatest));
        texels().find_map(|it| it.lacks).map_or(Ok(()), Err)?;
        let samplers = own.iter().filter_map(|it| Some(it.sampler?.for_images(axes, levels)));
        late.images.push(LateImage {
            slot: resource.slot,
            format: common(texels().map(|it| it.format))?,
            levels: common(texels().map(|it| it.levels))?,
            sampler: common(samplers.collect::<std::result::Result<Vec<_>, _>>()?.into_iter())?,
        });
    }
    reaches.sort_by_key(|it| it.0.start);
    let (mut any_end, mut written_end) = (0, 0);
    for (range, is_written) in reaches {
        late.overlaps |= range.start < if is_written { any_end } else { written_end };
        (any_end, written_end) = (any_end.max(range.end), written_end.max(if is_written { range.end } else { 0 }));
    }
    Ok(late)
}

impl Dispatch {
    pub fn new(device: &Device, pipeline: &Pipeline, bound: &Bound) -> Result<Dispatch> {
        let late = late(&pipeline.interface, &bound.sets).map_err(|what| device.lacks(what))?;
        let sets = bound.sets[..bound.sets.iter().rposition(Option::is_some).map_or(0, |last| last + 1)].to_vec();
        Ok(Dispatch {
            variant: pipeline.variant(device, late),
            sets,
            constants: Box::new(bound.constants),
            bindings: OnceLock::new(),
        })
    }

    fn bindings(&self, interface: &Interface) -> Vec<u64> {
        let mut words = Vec::new();
        for resource in &interface.resources {
            for at in 0..resource.length.unwrap_or(1) as usize {
                let descriptor = descriptors(&self.sets, resource).get(at).copied().unwrap_or_default();
                match resource.kind {
                    _ if resource.slot == Slot::PushConstants => words.extend(
                        [self.constants.0.as_ptr().expose_provenance(), self.constants.0.len()].map(|it| it as u64),
                    ),
                    ResourceKind::Buffer(_) => words.extend([descriptor.address, descriptor.bytes]),
                    ResourceKind::Image { format, .. } => {
                        // Texels of another size than the shader declares would lead it astray.
                        let texels = descriptor.texels.filter(|it| it.format.texel_bytes() == format.texel_bytes());
                        let (address, sides) = texels.map_or((0, [0; 3]), |it| (it.address, it.sides));
                        words.extend([address].into_iter().chain(packed(sides)));
                    }
                    ResourceKind::Sampler => {}
                }
            }
        }
        words
    }

    /// # Safety
    /// The objects that its descriptors came from still exist.
    pub unsafe fn run(&self, shared: &Shared, groups: [u32; 3]) {
        if let Err(reason) = self.try_run(shared, groups) {
            _ = shared.fail(
                vk::Result::ERROR_DEVICE_LOST,
                format!("in the pipeline `{}`: {reason}", lock(&self.variant.recipe.name)),
            );
            shared.signals.lose_device();
        }
    }

    unsafe fn try_run(&self, shared: &Shared, groups: [u32; 3]) -> std::result::Result<(), String> {
        let Variant { recipe, checked, .. } = &*self.variant;
        let say_why = |why: &String| {
            _ = shared.fail(vk::Result::SUCCESS, format!("`{}` runs unchecked: {why}", lock(&recipe.name)))
        };
        if *check::IS_ON
            && let Some(kernel) = checked.get_or_init(|| check::load(&self.variant).inspect_err(say_why).ok())
        {
            return check::run(kernel, |resource| descriptors(&self.sets, resource), &self.constants.0, groups);
        }
        let code = self.variant.code().as_ref()?;
        let Stage::Compute { workgroup_size } = code.interface.stage else {
            return Err("it is no compute shader".into());
        };
        let total = abreast_runtime::count_workgroups(groups, workgroup_size).map_err(|problem| problem.to_string())?;
        let (bindings, grid, entry) =
            (self.bindings.get_or_init(|| self.bindings(&code.interface)), packed(groups), code.workgroups());
        let (each, start) = (self.variant.picoseconds.load(Relaxed), Instant::now());
        let is_short = total <= 1 || each != 0 && each.saturating_mul(total) < SHARED_PICOSECONDS;
        let threads = if is_short { 1 } else { rayon::current_num_threads() };
        if threads == 1 {
            entry.run(bindings, &grid, 0..total);
        } else {
            abreast_runtime::for_each_range(total, |first, count| entry.run(bindings, &grid, first..first + count));
        }
        let taken = start.elapsed();
        self.variant
            .picoseconds
            .store((taken.as_nanos() as u64 * 1000 * threads as u64).div_ceil(total.max(1)), Relaxed);
        shared.profile.add(|| lock(&self.variant.recipe.name).clone(), taken);
        Ok(())
    }
}

/// Three words of 32 bits, as C lays them out.
fn packed([x, y, z]: [u32; 3]) -> [u64; 2] {
    [u64::from(x) | u64::from(y) << 32, z.into()]
}
