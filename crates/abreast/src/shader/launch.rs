//! The memory that a shader is given, and the arguments of its function that describe it.

use abreast_runtime::ImageLayout;

use super::{Interface, Resource, ResourceKind, Stage};

/// The name of the function, which no symbol of this process can clash with.
pub(super) const ENTRY: &str = "abreast_shader_entry";

/// Memory that a shader may read and write. It is fastest if aligned to 64 bytes.
#[derive(Debug)]
pub enum Descriptor<'a> {
    /// The bytes of a buffer, or the push constants.
    Buffer(&'a mut [u8]),
    /// The texels of an image, and its width, height and depth.
    Image(&'a mut [u8], [u32; 3]),
}

impl Descriptor<'_> {
    pub(super) fn extent(&mut self) -> Extent {
        let (bytes, sides) = match self {
            Descriptor::Buffer(bytes) => (bytes, None),
            Descriptor::Image(bytes, sides) => (bytes, Some(*sides)),
        };
        Extent { address: bytes.as_mut_ptr().expose_provenance() as u64, bytes: bytes.len(), sides }
    }
}

/// Where the memory of a descriptor lies.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// That of its first byte, with its provenance exposed.
    pub address: u64,
    /// Its size.
    pub bytes: usize,
    /// The width, height and depth of an image.
    pub sides: Option<[u32; 3]>,
}

/// What the invocations cover.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// The workgroups of a compute shader along each axis.
    Workgroups([u32; 3]),
    /// The `rgba8` image that a fragment shader draws.
    Pixels(Extent),
}

/// As [`Grid`], with the pixels borrowed.
pub(super) enum Work<'a> {
    Workgroups([u32; 3]),
    Pixels(Descriptor<'a>),
}

/// The arguments of a shader's function, for a whole dispatch.
pub(super) struct Launch {
    pub bindings: Vec<u64>,
    pub grid: Vec<u64>,
    pub total: u64,
}

impl Launch {
    pub fn new(interface: &Interface, resources: &[Vec<Extent>], grid: Grid) -> Result<Launch, String> {
        let (total, grid) = match (interface.stage, grid) {
            (Stage::Compute { workgroup_size }, Grid::Workgroups(groups)) => {
                (abreast_runtime::count_workgroups(groups, workgroup_size), words_of(groups).to_vec())
            }
            (Stage::Fragment { .. }, Grid::Pixels(Extent { address, bytes, sides: Some(sides) })) => {
                (abreast_runtime::count_row_pairs([sides[0], sides[1]], bytes), image_words(address, sides))
            }
            (Stage::Compute { .. }, _) => return Err("a compute shader draws no pixels".into()),
            (Stage::Fragment { .. }, _) => return Err("a fragment shader has no workgroups".into()),
        };
        let mut bindings = Vec::new();
        for (position, resource) in interface.resources.iter().enumerate() {
            for element in 0..resource.length.unwrap_or(1) as usize {
                let words = descriptor_words(resource, resources.get(position).and_then(|it| it.get(element)));
                bindings.extend(words.map_err(|problem| format!("{resource}: {problem}"))?);
                bindings.extend(resource.dynamic_words().into_iter().flatten());
            }
        }
        Ok(Launch { bindings, grid, total: total.map_err(|problem| problem.to_string())? })
    }
}

fn image_layout(kind: &ResourceKind) -> Option<ImageLayout> {
    let ResourceKind::Image { format, dimensions, has_layers, levels } = *kind else { return None };
    Some(ImageLayout { dimensions, has_layers, levels, texel_bytes: format.texel_bytes() })
}

/// The width, height and depth of one level of an image. Layers are not halved.
pub fn level_sides(kind: &ResourceKind, sides: [u32; 3], level: u32) -> [u32; 3] {
    image_layout(kind).map_or(sides, |layout| layout.level_sides(sides, level))
}

fn words_of([x, y, z]: [u32; 3]) -> [u64; 2] {
    [u64::from(x) | u64::from(y) << 32, z.into()]
}

fn image_words(address: u64, sides: [u32; 3]) -> Vec<u64> {
    [&[address][..], &words_of(sides)].concat()
}

fn descriptor_words(resource: &Resource, extent: Option<&Extent>) -> Result<Vec<u64>, String> {
    let Some(&Extent { address, bytes, sides }) = extent else {
        return Ok(vec![0; resource.kind.descriptor_bytes(8) as usize / 8]);
    };
    match (&resource.kind, image_layout(&resource.kind), sides) {
        (ResourceKind::Buffer(_), _, None) => Ok(vec![address, bytes as u64]),
        (_, Some(layout), Some(sides)) => {
            layout.check(sides, bytes).map(|()| image_words(address, sides)).map_err(|problem| problem.to_string())
        }
        _ => Err("its descriptor is of another kind".into()),
    }
}
