//! Runs a dispatch in the checked interpreter, if `ABREAST_VULKAN_CHECK` is set.

use std::sync::LazyLock;

use abreast::Interpretation;
use abreast::shader::{self, Descriptor as Memory, Kernel, Resource, ResourceKind, Slot};

use super::variant::Variant;
use crate::descriptors::Descriptor;
use crate::memory::pointer;

pub static IS_ON: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ABREAST_VULKAN_CHECK").is_some());

/// The interpreter has a copy of each descriptor's memory, and no other. An error says why that will not do.
pub fn load(variant: &Variant) -> Result<Kernel, String> {
    if variant.late.overlaps {
        return Err("its descriptors overlap".into());
    }
    let mut how = Interpretation::default();
    how.check = true;
    shader::load_interpreted(&variant.recipe.source, &variant.options(), &how).map_err(|error| error.to_string())
}

/// The address, the size and any sides of what a shader can reach through a descriptor.
fn extent(resource: &Resource, descriptor: &Descriptor) -> (u64, u64, Option<[u32; 3]>) {
    let (ResourceKind::Image { levels, .. }, Some(texels)) = (&resource.kind, descriptor.texels) else {
        return (
            descriptor.address,
            descriptor.bytes,
            matches!(resource.kind, ResourceKind::Image { .. }).then_some([0; 3]),
        );
    };
    let of_level =
        |level| shader::level_sides(&resource.kind, texels.sides, level).map(u64::from).iter().product::<u64>();
    (
        texels.address,
        (0..*levels).map(of_level).sum::<u64>() * u64::from(texels.format.texel_bytes()),
        Some(texels.sides),
    )
}

pub unsafe fn run<'a>(
    kernel: &Kernel,
    descriptors: impl Fn(&Resource) -> &'a [Descriptor],
    constants: &[u8],
    groups: [u32; 3],
) -> Result<(), String> {
    let copy = |(address, bytes, sides): (u64, u64, _)| {
        let contents = if bytes == 0 { &[] } else { std::slice::from_raw_parts(pointer(address), bytes as usize) };
        (address, contents.to_vec(), sides)
    };
    let copies = |resource: &Resource| match resource.kind {
        _ if resource.slot == Slot::PushConstants => vec![(0, constants.to_vec(), None)],
        ResourceKind::Sampler => Vec::new(),
        _ => descriptors(resource).iter().map(|it| copy(extent(resource, it))).collect(),
    };
    let mut copies: Vec<Vec<_>> = kernel.interface.resources.iter().map(copies).collect();
    fn borrow((_, bytes, sides): &mut (u64, Vec<u8>, Option<[u32; 3]>)) -> Memory<'_> {
        if let Some(sides) = *sides { Memory::Image(bytes, sides) } else { Memory::Buffer(bytes) }
    }
    let mut memory: Vec<Vec<Memory>> = copies.iter_mut().map(|it| it.iter_mut().map(borrow).collect()).collect();
    kernel.dispatch(&mut memory, groups).map_err(|error| error.to_string())?;
    let written = copies.iter().zip(&kernel.interface.resources).filter(|(_, resource)| resource.is_written);
    for (address, bytes, _) in written.flat_map(|(copies, _)| copies).filter(|it| !it.1.is_empty()) {
        pointer(*address).copy_from(bytes.as_ptr(), bytes.len());
    }
    Ok(())
}
