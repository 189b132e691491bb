//! What only a dispatch tells of a pipeline's code: formats, samplers, lengths, and whether descriptors overlap.

use std::ops::Range;

use abreast::shader::{Interface, Resource, ResourceKind, ResourceSettings, Slot};

use crate::descriptors::{Contents, Descriptor};

#[derive(Debug, Default, PartialEq)]
pub struct Late {
    pub overlaps: bool,
    pub resources: Vec<(Slot, ResourceSettings)>,
    /// Of a dispatch from a base, which runs as part of a larger one.
    pub workgroup_count: Option<[u32; 3]>,
}

/// Those that a shader may use.
pub fn descriptors<'a>(sets: &'a [Option<Contents>], resource: &Resource) -> &'a [Descriptor] {
    let Slot::Binding { set, binding } = resource.slot else { return &[] };
    let all = sets.get(set as usize).and_then(Option::as_ref).map_or(&[][..], |it| it.of_binding(binding));
    if resource.is_used { &all[..all.len().min(resource.length.unwrap_or(1) as usize)] } else { &[] }
}

/// What is compiled in for one descriptor.
pub fn describe(descriptor: &Descriptor) -> ResourceSettings {
    let texels = descriptor.texels;
    ResourceSettings {
        format: texels.map(|it| it.format),
        levels: texels.map(|it| it.levels),
        samples: texels.map(|it| it.samples),
        swizzle: texels.map(|it| it.swizzle),
        sampler: descriptor.sampler,
        ..Default::default()
    }
}

impl Late {
    /// An error names what the driver lacks.
    pub fn new(interface: &Interface, sets: &[Option<Contents>]) -> Result<Late, &'static str> {
        let (mut late, mut reaches) = (Late::default(), Vec::<(Range<u64>, bool)>::new());
        for resource in interface.resources.iter().filter(|it| it.is_used) {
            let own = descriptors(sets, resource);
            reaches.extend(own.iter().map(|it| (it.reach(), resource.is_written)).filter(|it| !it.0.is_empty()));
            own.iter().find_map(|it| it.texels?.lacks).map_or(Ok(()), Err)?;
            let mut described = own.iter().filter(|it| it.texels.is_some() || it.sampler.is_some()).map(describe);
            let mut settings = described.next().unwrap_or_default();
            // A table of bindless images is declared once for each type that it holds.
            let is_image = |it: &&Resource| it.slot == resource.slot && matches!(it.kind, ResourceKind::Image { .. });
            let has_views = || interface.resources.iter().filter(is_image).count() > 1;
            if described.any(|it| it != settings) || resource.length.is_some() && has_views() {
                settings = ResourceSettings { is_dynamic: true, samples: settings.samples, ..Default::default() };
            }
            let written = own.iter().rposition(Descriptor::is_written).map_or(1, |last| last + 1);
            settings.length = resource.length.map(|_| written.next_power_of_two() as u32);
            late.resources.extend((settings != Default::default()).then_some((resource.slot, settings)));
        }
        reaches.sort_by_key(|it| it.0.start);
        let (mut any_end, mut written_end) = (0, 0);
        for (range, is_written) in reaches {
            late.overlaps |= range.start < if is_written { any_end } else { written_end };
            (any_end, written_end) = (any_end.max(range.end), written_end.max(if is_written { range.end } else { 0 }));
        }
        Ok(late)
    }
}
