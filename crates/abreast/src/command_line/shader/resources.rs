//! The memory of a run: files matched with what the shader needs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::shader::{Descriptor, Encoding, Format, Interface, Resource, ResourceKind, Slot, Stage, level_sides};

use super::contents::{Contents, Memory, Number, Shape, reorder_colours};
use super::files::{self, has_extension};
use super::request::Request;
use super::selector::Selector;

/// A resource by its position in the interface, an element of it, and the offsets of the addresses that lead on.
type Key = (usize, u32, Vec<usize>);

#[derive(Default)]
struct Bound {
    contents: Contents,
    /// Of an image's first level.
    sides: [u32; 3],
}

pub struct Resources<'a> {
    interface: &'a Interface,
    size: Option<[u32; 3]>,
    memory: BTreeMap<Key, Bound>,
}

/// The position of the resource with this name. Of an image and a sampler with one binding, the image's.
fn find(interface: &Interface, name: &str) -> Result<usize, String> {
    let called = interface.resources.iter().enumerate().filter(|(_, resource)| resource.is_called(name));
    match &called.collect::<Vec<_>>()[..] {
        [] => Err(Resource::unknown(name, interface.resources.iter())),
        [(_, first), others @ ..] if others.iter().any(|(_, other)| other.slot != first.slot) => {
            Err(format!("several resources have the name `{name}`; use SET.BINDING"))
        }
        all => Ok(all.iter().find(|(_, resource)| resource.kind != ResourceKind::Sampler).unwrap_or(&all[0]).0),
    }
}

fn require_format(image: &Resource) -> Result<(), String> {
    if image.has_assumed_format && image.is_used {
        let flag = format!("--format {}=FORMAT", image.slot);
        return Err(format!("the shader declares no format for it, and its files do not tell one; give `{flag}`"));
    }
    Ok(())
}

/// Where the bytes of each of an image's levels lie.
fn level_ranges(kind: &ResourceKind, format: Format, levels: u32, sides: [u32; 3]) -> Vec<Range<u128>> {
    let bytes = |level| {
        level_sides(kind, sides, level).map(u128::from).iter().product::<u128>() * u128::from(format.texel_bytes())
    };
    let ranges = (0..levels).scan(0, |end, level| {
        *end += bytes(level);
        Some(*end - bytes(level)..*end)
    });
    ranges.collect()
}

impl<'a> Resources<'a> {
    pub fn bind(
        interface: &'a Interface,
        mut inputs: Vec<(&Selector, Contents)>,
        saved: impl Iterator<Item = &'a (Selector, PathBuf)>,
        request: &Request,
    ) -> Result<Resources<'a>, String> {
        let mut resources = Resources { interface, size: request.size, memory: BTreeMap::new() };
        inputs.sort_by_key(|(selector, _)| (selector.offsets.len(), selector.level));
        for (selector, contents) in inputs {
            resources.add(selector, contents).map_err(|problem| format!("cannot bind {selector}: {problem}"))?;
        }
        for (selector, path) in saved {
            resources
                .prepare_output(selector, path, request)
                .map_err(|problem| format!("cannot save {selector}: {problem}"))?;
        }
        let is_needed = |resource: &&Resource| resource.is_used && resource.kind != ResourceKind::Sampler;
        let is_bound = |position: usize| resources.memory.keys().any(|key| key.0 == position);
        match interface
            .resources
            .iter()
            .enumerate()
            .find(|(position, resource)| is_needed(resource) && !is_bound(*position))
        {
            Some((_, Resource { slot, .. })) => {
                let flag =
                    if *slot == Slot::PushConstants { "--push FILE".to_owned() } else { format!("--bind {slot}=FILE") };
                Err(format!(
                    "`{flag}` is missing; the shader needs{}",
                    Resource::listing(interface.resources.iter().filter(is_needed))
                ))
            }
            None => Ok(resources),
        }
    }

    fn key(&self, selector: &Selector) -> Result<(Key, &'a Resource), String> {
        let position = find(self.interface, &selector.resource)?;
        let resource = &self.interface.resources[position];
        let is_within = match resource.kind {
            ResourceKind::Buffer(_) => selector.level == 0,
            ResourceKind::Image { levels, .. } => selector.level < levels && selector.offsets.is_empty(),
            ResourceKind::Sampler => return Err("a sampler holds no data; describe it with `--sampler`".into()),
        };
        if !is_within || selector.element >= resource.length.unwrap_or(1) {
            return Err(format!("there is no such part of {resource}"));
        }
        Ok(((position, selector.element, selector.offsets.clone()), resource))
    }

    fn add(&mut self, selector: &Selector, mut contents: Contents) -> Result<(), String> {
        let (key, resource) = self.key(selector)?;
        if selector.level == 0 && self.memory.contains_key(&key) {
            return Err("it is bound twice".into());
        }
        match (&resource.kind, key.2.split_last()) {
            (ResourceKind::Image { .. }, _) => {
                require_format(resource)?;
                return self.add_level(key, &resource.kind, selector.level, &contents);
            }
            (_, Some((&offset, path))) => {
                let parent = self
                    .memory
                    .get_mut(&(key.0, key.1, path.to_vec()))
                    .ok_or("what is to hold its address is not bound")?;
                let place = parent.contents.bytes.get_mut(offset..).and_then(|rest| rest.first_chunk_mut());
                *place.ok_or("its address would lie past the end")? =
                    (contents.bytes.as_mut_ptr().expose_provenance() as u64).to_le_bytes();
            }
            (ResourceKind::Buffer(ty), _)
                if resource.slot == Slot::PushConstants && (contents.bytes.len() as u64) < ty.extent() =>
            {
                return Err(format!(
                    "the shader has {} bytes of push constants, and the file {}",
                    ty.extent(),
                    contents.bytes.len()
                ));
            }
            _ => {}
        }
        self.memory.insert(key, Bound { contents, ..Bound::default() });
        Ok(())
    }

    fn add_level(&mut self, key: Key, kind: &ResourceKind, level: u32, contents: &Contents) -> Result<(), String> {
        let &ResourceKind::Image { format, dimensions, levels, .. } = kind else { return Ok(()) };
        let (sides, texels) = match (contents.as_image(dimensions as usize), &contents.shape) {
            (Some((sides, channels)), _) => (Some(sides), contents.texels(channels, format)?),
            (None, Some(shape)) => {
                return Err(format!("the shape {:?} is not that of a {dimensions}D image", shape.lengths));
            }
            (None, None) => (None, Memory::copy_of(&contents.bytes)?),
        };
        if level == 0 {
            let of_line = u32::try_from(texels.len() / format.texel_bytes() as usize).ok().filter(|_| dimensions == 1);
            let sides = sides.or(of_line.map(|width| [width, 1, 1])).or(self.size);
            self.add_blank_image(key.clone(), kind, sides.ok_or("an image of raw bytes needs `--size`")?)?;
        }
        let bound = self.memory.get_mut(&key).ok_or("its first level is not bound")?;
        let (range, wanted) =
            (&level_ranges(kind, format, levels, bound.sides)[level as usize], level_sides(kind, bound.sides, level));
        if sides.is_some_and(|sides| sides != wanted) || texels.len() as u128 != range.end - range.start {
            let [width, height, depth] = wanted;
            return Err(format!(
                "it should be {width}x{height}x{depth} texels of {}, or {} bytes",
                format.name,
                range.end - range.start
            ));
        }
        bound.contents.bytes[range.start as usize..range.end as usize].copy_from_slice(&texels);
        Ok(())
    }

    fn add_blank_image(&mut self, key: Key, kind: &ResourceKind, mut sides: [u32; 3]) -> Result<(), String> {
        let &ResourceKind::Image { format, dimensions, levels, .. } = kind else { return Ok(()) };
        sides[dimensions as usize..].fill(1);
        let bytes = Memory::zeroed(level_ranges(kind, format, levels, sides).last().map_or(0, |last| last.end))?;
        self.memory.insert(key, Bound { contents: Contents { bytes, ..Contents::default() }, sides });
        Ok(())
    }

    /// An image that is saved and not bound starts as zeros. Without `--size`, it has a texel for each invocation.
    fn prepare_output(&mut self, selector: &Selector, path: &Path, request: &Request) -> Result<(), String> {
        let (key, resource) = self.key(selector)?;
        let of_dispatch = match (self.interface.stage, request.groups) {
            (Stage::Compute { workgroup_size }, Some(groups)) => {
                Some([0, 1, 2].map(|axis| groups[axis].saturating_mul(workgroup_size[axis])))
            }
            _ => None,
        };
        match (&resource.kind, self.size.or(of_dispatch)) {
            _ if self.memory.contains_key(&key) => Ok(()),
            (kind @ ResourceKind::Image { .. }, Some(sides)) => {
                if !has_extension(path, "png") {
                    require_format(resource)?;
                }
                self.add_blank_image(key, kind, sides)
            }
            _ => {
                let needed = Resource::listing(self.interface.resources.iter().filter(|it| it.is_used));
                Err(format!("it has no size until `--bind` fills it; the shader needs{needed}"))
            }
        }
    }

    /// What to say of arrays whose numbers are not those that their buffers hold. Bytes may stand for anything.
    pub fn mismatches(&self) -> impl Iterator<Item = String> {
        self.memory.iter().filter(|((.., offsets), _)| offsets.is_empty()).filter_map(|((position, ..), bound)| {
            let (resource, given) = (&self.interface.resources[*position], bound.contents.shape.as_ref()?.number);
            let ResourceKind::Buffer(ty) = &resource.kind else { return None };
            let (scalar, _) = ty.only_scalar()?;
            let kind = |is_float| if is_float { "floats" } else { "integers" };
            let (given, held) = (
                (8 * given.bytes as u32, kind(given.encoding == Encoding::Float)),
                (scalar.bits(), kind(scalar.is_float())),
            );
            (given != held && given.0 != 8).then(|| {
                let ((bits, kind), (held_bits, held_kind), slot) = (given, held, resource.slot);
                format!(
                    "{slot} holds {held_bits}-bit {held_kind}, and gets the bytes of {bits}-bit {kind}, unconverted"
                )
            })
        })
    }

    /// An element of an array that is not bound is empty.
    pub fn descriptors(&mut self) -> Vec<Vec<Descriptor<'_>>> {
        let mut all: Vec<Vec<Descriptor>> = self.interface.resources.iter().map(|_| Vec::new()).collect();
        for (&(position, element, _), bound) in self.memory.iter_mut().filter(|((.., offsets), _)| offsets.is_empty()) {
            let describe = |bytes, sides| match self.interface.resources[position].kind {
                ResourceKind::Image { .. } => Descriptor::Image(bytes, sides),
                _ => Descriptor::Buffer(bytes),
            };
            all[position].resize_with(element as usize, || describe(&mut [], [0; 3]));
            all[position].push(describe(&mut bound.contents.bytes, bound.sides));
        }
        all
    }

    fn writable(&mut self) -> impl Iterator<Item = &mut Memory> {
        let may_change =
            |(position, _, offsets): &Key| self.interface.resources[*position].is_written || !offsets.is_empty();
        self.memory.iter_mut().filter(move |(key, _)| may_change(key)).map(|(_, bound)| &mut bound.contents.bytes)
    }

    pub fn snapshot(&mut self) -> Vec<Vec<u8>> {
        self.writable().map(|bytes| bytes.to_vec()).collect()
    }

    pub fn restore(&mut self, snapshot: &[Vec<u8>]) {
        self.writable().zip(snapshot).for_each(|(bytes, old)| bytes.copy_from_slice(old));
    }

    /// The bytes of a file that holds what a selector names.
    pub fn encode(&self, selector: &Selector, path: &Path) -> Result<Vec<u8>, String> {
        let (key, resource) = self.key(selector)?;
        let Bound { contents, sides } = &self.memory[&key];
        let saved = match resource.kind {
            ResourceKind::Image { format, .. }
                if format.host_channels().2 < format.channels.len() && has_extension(path, "png") =>
            {
                return Err(format!("a PNG cannot hold the packed format {}; save raw bytes or `.npy`", format.name));
            }
            ResourceKind::Image { format, dimensions, levels, .. } => {
                let range = &level_ranges(&resource.kind, format, levels, *sides)[selector.level as usize];
                let mut bytes = Memory::copy_of(&contents.bytes[range.start as usize..range.end as usize])?;
                if has_extension(path, "png") {
                    reorder_colours(&mut bytes, format);
                }
                Contents::of_image(
                    bytes,
                    format,
                    &level_sides(&resource.kind, *sides, selector.level)[..dimensions as usize],
                )
            }
            _ if contents.shape.is_some() => return files::encode(contents, path),
            _ => {
                let shape = self.buffer_shape(resource, contents.bytes.len(), selector.offsets.is_empty());
                Contents { bytes: Memory::copy_of(&contents.bytes)?, shape: Some(shape), ..Contents::default() }
            }
        };
        files::encode(&saved, path)
    }

    /// For a buffer that came as raw bytes: the shader's type if it has only one, and with `--size`, rows of pixels.
    fn buffer_shape(&self, resource: &Resource, bytes: usize, is_typed: bool) -> Shape {
        let scalar = match &resource.kind {
            ResourceKind::Buffer(ty) if is_typed => ty.only_scalar(),
            _ => None,
        };
        let number = scalar.map(|(scalar, signed)| {
            let encoding = if scalar.is_float() {
                Encoding::Float
            } else if signed {
                Encoding::Signed
            } else {
                Encoding::Unsigned
            };
            Number { encoding, bytes: scalar.bits() as usize / 8 }
        });
        let number = number.filter(|number| bytes.is_multiple_of(number.bytes)).unwrap_or(Number::BYTE);
        let count = bytes / number.bytes;
        let as_pixels = self.size.and_then(|[width, height, _]| {
            let (width, height) = (width as usize, height as usize);
            let channels = (1..=4).find(|channels| (width * height).checked_mul(*channels) == Some(count))?;
            Some(vec![height, width, channels])
        });
        Shape { number, lengths: as_pixels.unwrap_or(vec![count]) }
    }
}
