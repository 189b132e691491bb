//! What a host must give a shader.
//!
//! The *bindings* are a C struct with the descriptors of each resource in turn. That of a buffer is
//! `{void *data; size_t size;}`, and that of an image `{void *data; uint32_t width, height, depth;}`. That of a
//! dynamic image or sampler is followed by [`Resource::dynamic_words`].

use std::fmt;

use abreast_ir::Scalar;
use abreast_ir::shader::Stage;

use super::{Format, ResourceSettings, Sampler, Swizzle};

#[derive(Clone, Debug)]
pub struct Interface {
    pub stage: Stage,
    /// In the order of their descriptors.
    pub resources: Vec<Resource>,
    /// Whether it may follow buffer device addresses, which no bounds check covers.
    pub uses_addresses: bool,
    /// Whether its results may depend on the size of a subgroup.
    pub sees_subgroups: bool,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub slot: Slot,
    /// What the shader calls it, the most fitting name first. There may be none.
    pub names: Vec<String>,
    pub kind: ResourceKind,
    /// The length, if it is an array of descriptors.
    pub length: Option<u32>,
    /// Where its descriptors start in the bindings, in bytes.
    pub offset: u64,
    pub is_used: bool,
    pub is_written: bool,
    /// Whether it is an image whose format neither the shader nor the settings give.
    pub has_assumed_format: bool,
    pub dynamic: Option<Dynamic>,
}

/// Of a resource whose descriptor says what would otherwise be compiled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamic {
    pub sampler: Sampler,
    pub swizzle: Swizzle,
    /// Whether the format too is read from the descriptor.
    pub has_format: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Binding { set: u32, binding: u32 },
    PushConstants,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ResourceKind {
    Buffer(DataType),
    /// Texels lie row after row, slice after slice and level after level, with no gaps. Layers take the place of the
    /// first dimension that the image lacks, and are counted in `dimensions`. Each face or sample is a layer.
    Image {
        format: Format,
        dimensions: u32,
        has_layers: bool,
        levels: u32,
    },
    /// Unless it is dynamic, it is compiled into the code and has no descriptor.
    Sampler,
}

/// The contents of a buffer. Vectors and matrices are arrays.
#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    Scalar {
        scalar: Scalar,
        signed: bool,
    },
    /// A `length` of 0 is that of a runtime array.
    Array {
        element: Box<DataType>,
        length: u64,
        stride: u64,
    },
    Struct {
        name: String,
        fields: Vec<Field>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: DataType,
}

impl DataType {
    /// The bytes up to the end of the last scalar. A runtime array has none.
    pub fn extent(&self) -> u64 {
        match self {
            DataType::Scalar { scalar, .. } => scalar.bits().div_ceil(8).into(),
            DataType::Array { length: 0, .. } => 0,
            DataType::Array { element, length, stride } => {
                (length - 1).saturating_mul(*stride).saturating_add(element.extent())
            }
            DataType::Struct { fields, .. } => {
                fields.iter().map(|field| field.offset.saturating_add(field.ty.extent())).max().unwrap_or(0)
            }
        }
    }

    /// The type of every scalar and whether it is signed, if they all agree.
    pub fn only_scalar(&self) -> Option<(Scalar, bool)> {
        match self {
            DataType::Scalar { scalar, signed } => Some((*scalar, *signed)),
            DataType::Array { element, .. } => element.only_scalar(),
            DataType::Struct { fields, .. } => {
                fields.iter().map(|field| field.ty.only_scalar()).reduce(|a, b| a.filter(|_| a == b))?
            }
        }
    }
}

impl ResourceKind {
    pub fn descriptor_bytes(&self, pointer_bytes: u32) -> u64 {
        u64::from(match self {
            ResourceKind::Buffer(_) => 2 * pointer_bytes,
            ResourceKind::Image { .. } => (pointer_bytes + 12).next_multiple_of(pointer_bytes),
            ResourceKind::Sampler => 0,
        })
    }
}

impl Resource {
    /// The most elements in an array of descriptors.
    pub const MOST_DESCRIPTORS: u64 = 1 << 16;

    const MOST_LEVELS: u32 = 16;

    pub fn descriptor_bytes(&self, pointer_bytes: u32) -> u64 {
        self.kind.descriptor_bytes(pointer_bytes) + if self.dynamic.is_some() { 24 } else { 0 }
    }

    /// See [`ResourceSettings::words`].
    pub fn dynamic_words(&self) -> Option<[u64; 3]> {
        let Dynamic { sampler, swizzle, .. } = self.dynamic?;
        let mut settings = ResourceSettings { sampler: Some(sampler), swizzle: Some(swizzle), ..Default::default() };
        if let ResourceKind::Image { format, levels, .. } = self.kind {
            (settings.format, settings.levels) = (Some(format), Some(levels));
        }
        Some(settings.words())
    }

    /// Takes the format, the levels, the sampler and the swizzle that the settings have. It fails if one is compiled in.
    pub fn describe(&mut self, settings: &ResourceSettings) -> Result<(), String> {
        let Some(mut dynamic) = self.dynamic else { return Err("it is not dynamic".into()) };
        if let ResourceKind::Image { format, levels, .. } = &mut self.kind {
            let (new, count) = (settings.format.unwrap_or(*format), settings.levels.unwrap_or(*levels));
            if new != *format
                && !(dynamic.has_format && new.is_integer() == format.is_integer() && new.channels[0] <= 32)
            {
                return Err(format!("it cannot have the format `{}`", new.name));
            }
            (*format, *levels) = (new, Resource::check_levels(count)?);
        }
        dynamic.sampler = settings.sampler.unwrap_or(dynamic.sampler);
        dynamic.swizzle = settings.swizzle.unwrap_or(dynamic.swizzle);
        self.dynamic = Some(dynamic);
        Ok(())
    }

    pub fn check_levels(levels: u32) -> Result<u32, String> {
        let most = Resource::MOST_LEVELS;
        if (1..=most).contains(&levels) {
            Ok(levels)
        } else {
            Err(format!("an image has 1 to {most} levels, not {levels}"))
        }
    }

    /// Whether `name` is its `SET.BINDING` or one of its names.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.slot.to_string() || self.names.iter().any(|it| it == name)
    }

    /// Each on a line of its own, to follow a sentence.
    pub fn listing<'a>(resources: impl Iterator<Item = &'a Resource>) -> String {
        let lines: String = resources.map(|resource| format!("\n  {resource}")).collect();
        if lines.is_empty() { " none".into() } else { lines }
    }

    /// The message for a name that none of a shader's resources has.
    pub fn unknown<'a>(name: &str, resources: impl Iterator<Item = &'a Resource>) -> String {
        format!("the shader has no resource `{name}`; it has{}", Resource::listing(resources))
    }
}

impl Slot {
    /// Whether a text has the form `SET.BINDING`.
    pub fn is_number(text: &str) -> bool {
        text.split_once('.').is_some_and(|parts| <[&str; 2]>::from(parts).iter().all(|it| it.parse::<u32>().is_ok()))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Slot::Binding { set, binding } => write!(out, "{set}.{binding}"),
            Slot::PushConstants => write!(out, "push"),
        }
    }
}

/// As in "0.1 `weights`: a buffer, read".
impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.slot)?;
        self.length.map_or(Ok(()), |length| write!(out, "[{length}]"))?;
        self.names.first().map_or(Ok(()), |name| write!(out, " `{}`", name.escape_debug()))?;
        match &self.kind {
            ResourceKind::Buffer(ty) if self.slot == Slot::PushConstants => {
                return write!(out, ": {} bytes of push constants", ty.extent());
            }
            ResourceKind::Buffer(_) => write!(out, ": a buffer"),
            ResourceKind::Image { format, dimensions, .. } => write!(out, ": a {dimensions}D image of {}", format.name),
            ResourceKind::Sampler => return write!(out, ": a sampler"),
        }?;
        out.write_str(if self.is_written { ", written" } else { ", read" })
    }
}
