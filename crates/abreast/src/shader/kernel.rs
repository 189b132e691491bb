//! A shader in this process's memory, and its dispatch on rayon's threads.

use std::sync::atomic::{AtomicU64, Ordering};

use abreast_llvm::Jit;

use super::{Interface, Resource, ResourceKind, Stage};
use crate::load::for_one_target;
use crate::{Error, Options, Report, Source, Target};

/// The name of the function, which no symbol of this process can clash with.
const ENTRY: &str = "abreast_shader_entry";
/// Each thread's share is cut into so many ranges, so that uneven work evens out.
const RANGES_PER_THREAD: u64 = 64;

/// A compiled shader.
pub struct Kernel {
    jit: Jit,
    /// What it must be given.
    pub interface: Interface,
    /// What it is compiled for, with the size of its subgroups as the width.
    pub target: Target,
    /// The warnings, dumps and times.
    pub report: Report,
}

/// Memory that a shader may read and write. It is fastest if aligned to 64 bytes.
#[derive(Debug)]
pub enum Descriptor<'a> {
    /// The bytes of a buffer, or the push constants.
    Buffer(&'a mut [u8]),
    /// The texels of an image, and its width, height and depth.
    Image(&'a mut [u8], [u32; 3]),
}

/// Compiles a shader for one target, which this CPU must be able to run.
///
/// Its accesses stay within its descriptors, unless it is compiled `unchecked` or uses buffer device addresses.
pub fn load(source: &Source, options: &Options) -> Result<Kernel, Error> {
    let mut options = options.clone();
    options.shader.name = Some(ENTRY.into());
    if !source.is_shader() {
        return Err(Error::new(format!("`{}` is not named as a shader is", source.path.display()), options.colour));
    }
    let (job, (jit, interface)) = for_one_target(source, &options, |job| {
        job.require_host()?;
        let mut compiled = job.shader()?;
        job.lower(&mut compiled.module)?;
        Some((job.jit(&compiled.module)?, compiled.interface))
    })?;
    Ok(Kernel { jit, interface, target: job.target, report: Report::of([&job])? })
}

/// The width, height and depth of one level of an image. Layers are not halved.
pub fn level_sides(kind: &ResourceKind, sides: [u32; 3], level: u32) -> [u32; 3] {
    let ResourceKind::Image { dimensions, has_layers, .. } = *kind else { return sides };
    let axes = (dimensions - u32::from(has_layers)) as usize;
    [0, 1, 2].map(|axis| if axis < axes { (sides[axis] >> level).max(sides[axis].min(1)) } else { sides[axis] })
}

impl Kernel {
    /// Runs the workgroups of a compute shader.
    ///
    /// `resources` has the descriptors of each of the interface's resources. One that is left out is empty.
    pub fn dispatch(&self, resources: &mut [Vec<Descriptor>], groups: [u32; 3]) -> Result<(), String> {
        let Stage::Compute { workgroup_size } = self.interface.stage else {
            return Err("a fragment shader has no workgroups".into());
        };
        if groups.iter().zip(workgroup_size).any(|(&count, size)| u64::from(count) * u64::from(size) >= 1 << 31) {
            return Err("a dispatch must have fewer than 2^31 invocations along each axis".into());
        }
        let total = groups
            .iter()
            .try_fold(1u64, |total, &count| total.checked_mul(count.into()))
            .filter(|&total| total < 1 << 62);
        self.run(resources, &words_of(groups), total.ok_or("a dispatch must have fewer than 2^62 workgroups")?)
    }

    /// Runs a fragment shader for each pixel of an image of the format `rgba8`.
    pub fn draw(
        &self,
        resources: &mut [Vec<Descriptor>],
        pixels: &mut [u8],
        [width, height]: [u32; 2],
    ) -> Result<(), String> {
        let count = u64::from(width) * u64::from(height);
        if !matches!(self.interface.stage, Stage::Fragment { .. }) {
            return Err("a compute shader draws no pixels".into());
        }
        if count >= 1 << 29 || pixels.len() as u64 != 4 * count {
            return Err("an image to draw must have fewer than 2^29 pixels, of four bytes each".into());
        }
        self.run(
            resources,
            &[&[address(pixels)][..], &words_of([width, height, 1])].concat(),
            height.div_ceil(2).into(),
        )
    }

    fn run(&self, resources: &mut [Vec<Descriptor>], grid: &[u64], total: u64) -> Result<(), String> {
        let workgroups = self.jit.workgroups(ENTRY).expect("a shader exports its function");
        let mut bindings = Vec::new();
        for (position, resource) in self.interface.resources.iter().enumerate() {
            for element in 0..resource.length.unwrap_or(1) as usize {
                bindings.extend(descriptor_words(
                    resource,
                    resources.get_mut(position).and_then(|it| it.get_mut(element)),
                )?);
            }
        }
        let threads = rayon::current_num_threads() as u64;
        let (length, next) =
            (total.div_ceil(if threads == 1 { 1 } else { threads * RANGES_PER_THREAD }), AtomicU64::new(0));
        let work = || {
            let starts = std::iter::repeat_with(|| next.fetch_add(length, Ordering::Relaxed));
            starts
                .take_while(|&start| start < total)
                .for_each(|start| workgroups.run(&bindings, grid, start..start + length));
        };
        rayon::scope(|scope| {
            (1..threads.min(total)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        Ok(())
    }
}

fn address(bytes: &mut [u8]) -> u64 {
    bytes.as_mut_ptr().expose_provenance() as u64
}

fn words_of([x, y, z]: [u32; 3]) -> [u64; 2] {
    [u64::from(x) | u64::from(y) << 32, z.into()]
}

fn descriptor_words(resource: &Resource, descriptor: Option<&mut Descriptor>) -> Result<Vec<u64>, String> {
    match (&resource.kind, descriptor) {
        (kind, None) => Ok(vec![0; kind.descriptor_bytes(8) as usize / 8]),
        (ResourceKind::Buffer(_), Some(Descriptor::Buffer(bytes))) => Ok(vec![address(bytes), bytes.len() as u64]),
        (kind @ &ResourceKind::Image { format, levels, dimensions, .. }, Some(Descriptor::Image(bytes, sides))) => {
            let texels_of = |level| {
                level_sides(kind, *sides, level)[..dimensions as usize]
                    .iter()
                    .map(|&it| u128::from(it))
                    .product::<u128>()
            };
            let texels: u128 = (0..levels).map(texels_of).sum();
            if texels >= 1 << 31
                || sides.iter().any(|&side| side >= 1 << 30)
                || texels * u128::from(format.texel_bytes()) > bytes.len() as u128
            {
                return Err(format!(
                    "{resource}: {} bytes do not hold {texels} texels, or there are too many",
                    bytes.len()
                ));
            }
            Ok([&[address(bytes)][..], &words_of(*sides)].concat())
        }
        _ => Err(format!("{resource}: its descriptor is of another kind")),
    }
}
