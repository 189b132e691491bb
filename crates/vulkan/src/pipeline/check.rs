//! Runs a dispatch in the checked interpreter, if `ABREAST_VULKAN_CHECK` is set.

use std::sync::LazyLock;

use abreast::Interpretation;
use abreast::shader::{self, Extent, Grid, Kernel, Resource, ResourceKind, Slot};

use super::late::descriptors;
use super::variant::Variant;
use crate::descriptors::{Contents, Descriptor};

pub static IS_ON: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ABREAST_VULKAN_CHECK").is_some());

/// The interpreter has a copy of each descriptor's memory, and no other. An error says why that will not do.
pub fn load(variant: &Variant, sets: &[Option<Contents>]) -> Result<Kernel, String> {
    if sets.iter().flatten().any(|it| it.layout.may_be_stale) || variant.late.resources.iter().any(|it| it.1.is_dynamic)
    {
        return Err("it has a table of bindless descriptors".into());
    } else if variant.late.workgroup_count.is_some() {
        return Err("its dispatch has a base".into());
    }
    let mut how = Interpretation::default();
    how.check = true;
    shader::load_interpreted(&variant.recipe.source, &variant.options(), &how).map_err(|error| error.to_string())
}

fn extent(resource: &Resource, descriptor: &Descriptor) -> Extent {
    let (ResourceKind::Image { levels, .. }, Some(texels)) = (&resource.kind, descriptor.texels) else {
        let sides = matches!(resource.kind, ResourceKind::Image { .. }).then_some([0; 3]);
        return Extent { address: descriptor.address, bytes: descriptor.bytes as usize, sides };
    };
    let of_level = |level| {
        shader::level_sides(&resource.kind, texels.sides, level).map(|it| it as usize).iter().product::<usize>()
    };
    let bytes = (0..*levels).map(of_level).sum::<usize>() * texels.format.texel_bytes() as usize;
    Extent { address: texels.address, bytes, sides: Some(texels.sides) }
}

pub unsafe fn run(
    kernel: &Kernel,
    sets: &[Option<Contents>],
    constants: &[u8],
    groups: [u32; 3],
) -> Result<(), String> {
    let extents = |resource: &Resource| match resource.kind {
        _ if resource.slot == Slot::PushConstants => {
            vec![Extent { address: constants.as_ptr().expose_provenance() as u64, bytes: constants.len(), sides: None }]
        }
        ResourceKind::Sampler => Vec::new(),
        _ => descriptors(sets, resource).iter().map(|it| extent(resource, it)).collect(),
    };
    let extents: Vec<_> = kernel.interface.resources.iter().map(extents).collect();
    kernel.run_on(&extents, Grid::Workgroups(groups)).map_err(|error| error.to_string())
}
