//! A dispatch: what it takes from the descriptors when it is recorded, and how it runs.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use abreast::shader::{Interface, ResourceKind, Slot, Stage};
use ash::vk;

use super::late::{Late, describe, descriptors};
use super::variant::Variant;
use super::{Pipeline, check};
use crate::commands::compute::{Bound, PushConstants};
use crate::descriptors::Contents;
use crate::device::{Pool, Shared};
use crate::ffi::{Result, lock};

pub struct Dispatch {
    variant: Arc<Variant>,
    sets: Vec<Option<Contents>>,
    constants: Box<PushConstants>,
    /// The struct that the code takes, whose layout is known once that is compiled.
    bindings: OnceLock<Vec<u64>>,
}

/// The first workgroup and the count along each axis.
pub type Base = [[u32; 3]; 2];

impl Dispatch {
    /// With `compilers`, code that is new starts to compile at once.
    pub fn new(
        shared: &Shared,
        compilers: Option<&Pool>,
        pipeline: &Pipeline,
        bound: &Bound,
        base: Option<Base>,
    ) -> Result<Dispatch> {
        let late = Late::new(&pipeline.interface, &bound.sets).map_err(|what| shared.lacks(what))?;
        let sets = bound.sets[..bound.sets.iter().rposition(Option::is_some).map_or(0, |last| last + 1)].to_vec();
        Ok(Dispatch {
            variant: pipeline.variant(compilers, Late { workgroup_count: base.map(|[_, count]| count), ..late }),
            sets,
            constants: Box::new(bound.constants),
            bindings: OnceLock::new(),
        })
    }

    fn bindings(&self, interface: &Interface) -> Vec<u64> {
        let mut words = Vec::new();
        for resource in &interface.resources {
            let own = descriptors(&self.sets, resource);
            for at in 0..resource.length.unwrap_or(1) as usize {
                let descriptor = own.get(at).copied().unwrap_or_default();
                match resource.kind {
                    _ if resource.slot == Slot::PushConstants => words.extend(
                        [self.constants.0.as_ptr().expose_provenance(), self.constants.0.len()].map(|it| it as u64),
                    ),
                    ResourceKind::Buffer(_) => words.extend([descriptor.address, descriptor.bytes]),
                    ResourceKind::Image { format, .. } => {
                        // Texels of another size than the shader declares would lead it astray.
                        let takes_any = resource.dynamic.is_some_and(|it| it.has_format);
                        let texels =
                            descriptor.texels.filter(|it| takes_any || it.format.texel_bytes() == format.texel_bytes());
                        let (address, sides) = texels.map_or((0, [0; 3]), |it| (it.address, it.sides));
                        words.extend([address].into_iter().chain(packed(sides)));
                    }
                    ResourceKind::Sampler => {}
                }
                words.extend(resource.dynamic.iter().flat_map(|_| describe(&descriptor).words()));
            }
        }
        words
    }

    /// # Safety
    /// The objects that its descriptors came from still exist.
    pub unsafe fn run(&self, shared: &Shared, [first, count]: Base) {
        if let Err(reason) = self.try_run(shared, first, count) {
            _ = shared.fail(
                vk::Result::ERROR_DEVICE_LOST,
                format!("in the pipeline `{}`: {reason}", self.variant.recipe.title()),
            );
            shared.signals.lose_device();
        }
    }

    unsafe fn try_run(&self, shared: &Shared, first: [u32; 3], count: [u32; 3]) -> std::result::Result<(), String> {
        let Variant { recipe, checked, pace, .. } = &*self.variant;
        let say_why =
            |why: &String| _ = shared.fail(vk::Result::SUCCESS, format!("`{}` runs unchecked: {why}", recipe.title()));
        if *check::IS_ON
            && let Some(kernel) =
                checked.get_or_init(|| check::load(&self.variant, &self.sets).inspect_err(say_why).ok())
        {
            return check::run(kernel, &self.sets, &self.constants.0, count);
        }
        let code = self.variant.code().as_ref()?;
        let Stage::Compute { workgroup_size } = code.interface.stage else {
            return Err("it is no compute shader".into());
        };
        let ends = [0, 1, 2].map(|axis| first[axis].saturating_add(count[axis]));
        abreast_runtime::count_workgroups(ends, workgroup_size).map_err(|problem| problem.to_string())?;
        let (bindings, grid, entry) =
            (self.bindings.get_or_init(|| self.bindings(&code.interface)), packed(ends), code.workgroups());
        let ([x, y, z], [columns, rows, slices], start) = (first.map(u64::from), count.map(u64::from), Instant::now());
        lock(pace).run(columns * rows * slices, |Range { mut start, end }| {
            if first == [0; 3] {
                return entry.run(bindings, &grid, start..end);
            }
            while start < end {
                let (row, column) = (start / columns, start % columns);
                let number = ((z + row / rows) * (y + rows) + y + row % rows) * (x + columns) + x + column;
                let length = (columns - column).min(end - start);
                entry.run(bindings, &grid, number..number + length);
                start += length;
            }
        });
        shared.profile.add(|| recipe.title(), start.elapsed());
        Ok(())
    }
}

/// Three words of 32 bits, as C lays them out.
fn packed([x, y, z]: [u32; 3]) -> [u64; 2] {
    [u64::from(x) | u64::from(y) << 32, z.into()]
}
