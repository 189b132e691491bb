//! Buffers, images and samplers: the variables that a host binds.

use std::cell::Cell;
use std::rc::Rc;

use abreast_ir::{Mode, Op, Scalar, Value};
use spirv::{Decoration, Dim, StorageClass};

use super::Translator;
use super::pointer::{Buffer, Place, Pointer};
use super::prologue::{Descriptor, Fact};
use super::sharing::Coherence;
use crate::index::Subject;
use crate::types::{Form, ImageType, Kind, Placed, Type, bytes};
use crate::usage::Writes;
use crate::{
    DataType, Encoding, Field, Format, Resource, ResourceKind, ResourceSettings, Result, Sampler, Slot, invalid, limits,
};

#[derive(Default)]
pub struct Resources {
    pub list: Vec<Declared>,
    /// The size of the bindings so far.
    end: u64,
}

/// A resource, which several variables may share.
pub struct Declared {
    pub resource: Resource,
    pub sampler: Sampler,
    /// Whether the shader says that other resources may reach its memory.
    pub is_aliased: bool,
    /// Whether it says that none does.
    pub is_restrict: bool,
    pub coherence: Coherence,
    /// Whether its memory may be written, in any way, during a dispatch.
    pub may_change: bool,
    /// Whether its descriptor is the only way to its memory.
    pub is_unique: bool,
    is_used: Cell<bool>,
}

impl Resources {
    pub fn into_list(self) -> Vec<Resource> {
        self.list.into_iter().map(|it| Resource { is_used: it.is_used.get(), ..it.resource }).collect()
    }
}

impl Declared {
    pub fn mode(&self) -> Mode {
        if self.may_change { Mode::Buffer } else { Mode::Constant }
    }

    pub fn address(&self) -> Fact {
        Fact::Address { is_unique: self.is_unique }
    }
}

impl Translator<'_> {
    pub(super) fn declare_resource(&mut self, id: u32, class: StorageClass, ty: Rc<Type>) -> Result<Pointer> {
        let decoration = |decoration| self.index.decoration(id, decoration).unwrap_or(0);
        let slot = match class {
            StorageClass::PushConstant => Slot::PushConstants,
            _ => Slot::Binding { set: decoration(Decoration::DescriptorSet), binding: decoration(Decoration::Binding) },
        };
        let (element, length) = match &ty.kind {
            Kind::Sequence { form: Form::Array { .. }, element, length } => (element, Some(*length)),
            _ => (&ty, None),
        };
        let names = self.resource_names(id, element);
        let is_called = |key: &String| *key == slot.to_string() || names.contains(key);
        let settings = self.input.settings.resources.iter().filter(|(key, _)| is_called(key));
        let settings = settings.fold(ResourceSettings::default(), |all, (_, one)| all.or(one));
        let length = length.map(|length| if length == 0 { settings.length.unwrap_or(1).max(1).into() } else { length });
        if length > Some(limits::DESCRIPTORS) {
            return Err(format!("an array passes the limit of {} descriptors", limits::DESCRIPTORS));
        }
        let has = |decoration| {
            let mut members = (0..element.part_count() as u32).map(|member| Subject(element.id, Some(member)));
            self.index.has(id, decoration)
                || (matches!(element.kind, Kind::Struct(_)) && members.any(|it| self.index.has(it, decoration)))
        };
        let mut has_assumed_format = false;
        let (kind, is_written) = match &element.kind {
            Kind::Struct(_) => (
                ResourceKind::Buffer(self.data_type(&Placed::new(element.clone()))?),
                self.input.usage.writes(id) != Writes::None,
            ),
            Kind::Image(image) => {
                let in_source = self.input.formats.iter().find(|(it, _)| *it == slot).map(|&(_, format)| format);
                let format =
                    crate::format::declared(image.format).or(in_source).or_else(|| given_format(image, &settings));
                has_assumed_format = format.is_none();
                (image_kind(image, format, &settings)?, image.is_storage && !has(Decoration::NonWritable))
            }
            Kind::Sampler => (ResourceKind::Sampler, false),
            _ => return Err(invalid(format!("the resource {slot} is not a block, an image or a sampler"))),
        };

        let length = length.map(|length| length as u32);
        let declared = Declared {
            resource: Resource {
                slot,
                names,
                kind,
                length,
                offset: self.resources.end,
                is_used: false,
                is_written,
                has_assumed_format,
            },
            sampler: settings.sampler.unwrap_or_default(),
            is_aliased: has(Decoration::Aliased),
            is_restrict: self.index.has(id, Decoration::Restrict) || self.are_all_restrict(element),
            coherence: Coherence::decorated(has),
            may_change: true,
            is_unique: false,
            is_used: Cell::new(false),
        };
        let place = Place::Resource {
            resource: self.add_resource(declared),
            index: length.is_none().then(|| self.emit.i32(0)),
        };
        Ok(Pointer { ty, place, in_bounds: self.emit.bool(true) })
    }

    fn are_all_restrict(&self, block: &Type) -> bool {
        let is_restrict = |member| self.index.has(Subject(block.id, Some(member)), Decoration::Restrict);
        matches!(&block.kind, Kind::Struct(members) if (0..members.len() as u32).all(is_restrict))
    }

    /// The variable's name; for a block, then its only member's and its own.
    fn resource_names(&self, id: u32, ty: &Type) -> Vec<String> {
        let mut subjects = vec![Subject::from(id)];
        if let Kind::Struct(members) = &ty.kind {
            subjects.extend((members.len() == 1).then_some(Subject(ty.id, Some(0))));
            subjects.push(ty.id.into());
        }
        subjects.into_iter().map(|it| self.index.name(it)).filter(|name| !name.is_empty()).map(String::from).collect()
    }

    /// Variables of one kind with one binding are views of one resource. Those of other kinds, as in a table of
    /// bindless images, are resources of their own, which may be given the same memory.
    fn add_resource(&mut self, mut new: Declared) -> usize {
        let is_alike = |old: &Resource| match (&old.kind, &new.resource.kind) {
            (ResourceKind::Buffer(_), ResourceKind::Buffer(_)) => true,
            (old, new) => old == new,
        };
        let is_view =
            |old: &Resource| old.slot == new.resource.slot && old.length == new.resource.length && is_alike(old);
        let list = &mut self.resources.list;
        let Some(position) = list.iter().position(|old| is_view(&old.resource)) else {
            let may_overlap = |it: &Declared| it.resource.kind != ResourceKind::Sampler;
            for old in list.iter_mut().filter(|old| old.resource.slot == new.resource.slot && may_overlap(old)) {
                let is_aliased = may_overlap(&new);
                (old.is_aliased, new.is_aliased) = (old.is_aliased || is_aliased, new.is_aliased || is_aliased);
            }
            let count = u64::from(new.resource.length.unwrap_or(1));
            self.resources.end += count * new.resource.kind.descriptor_bytes(self.module.pointer_bytes);
            list.push(new);
            return list.len() - 1;
        };
        let old = &mut list[position];
        old.resource.names.extend(new.resource.names);
        old.resource.is_written |= new.resource.is_written;
        old.is_aliased |= new.is_aliased;
        old.is_restrict &= new.is_restrict;
        old.coherence = old.coherence.max(new.coherence);
        position
    }

    fn data_type(&self, placed: &Placed) -> Result<DataType> {
        let array = |element, length, stride| DataType::Array { element: Box::new(element), length, stride };
        Ok(match &placed.ty.kind {
            &Kind::Sequence { ref element, length, .. } if placed.is_row_major_matrix() => {
                let scalar = element.component()?;
                let row = array(DataType::Scalar { scalar, signed: true }, length, bytes(scalar));
                array(row, element.part_count(), placed.part(0)?.0.stride()?)
            }
            &Kind::Sequence { length, .. } => array(self.data_type(&placed.part(0)?.0)?, length, placed.stride()?),
            Kind::Struct(members) => {
                let field = |member: u32| {
                    let (part, offset) = placed.part(member.into())?;
                    let name = self.index.name(Subject(placed.ty.id, Some(member))).into();
                    Ok(Field { name, offset, ty: self.data_type(&part)? })
                };
                let fields = (0..members.len() as u32).map(field).collect::<Result<_>>()?;
                DataType::Struct { name: self.index.name(placed.ty.id).into(), fields }
            }
            kind => {
                let scalar = placed.ty.as_scalar().filter(|&it| it != Scalar::Bool);
                let scalar =
                    scalar.ok_or_else(|| invalid(format!("a buffer cannot hold the type %{}", placed.ty.id)))?;
                DataType::Scalar { scalar, signed: matches!(kind, Kind::Scalar { signed: true, .. }) }
            }
        })
    }

    /// The descriptor of an element of a resource, which hereby counts as used.
    pub(super) fn descriptor(&self, resource: usize, index: Option<Value>) -> Result<Descriptor> {
        let index = index.ok_or_else(|| invalid("an array of descriptors is used whole"))?;
        let Declared { resource, is_used, .. } = &self.resources.list[resource];
        is_used.set(true);
        let (stride, length) =
            (resource.kind.descriptor_bytes(self.module.pointer_bytes), resource.length.unwrap_or(1));
        Ok(match self.emit.as_bits(index) {
            Some(index) if index < length.into() => Descriptor::Fixed(resource.offset + index * stride),
            _ => self.prologue.indexed(resource.offset, stride, index, self.emit.op_int(Op::ULt, index, length.into())),
        })
    }

    /// The start of a buffer that holds a `ty`.
    pub(super) fn open_buffer(&self, resource: usize, index: Option<Value>, ty: &Rc<Type>) -> Result<Buffer> {
        let (descriptor, declared) = (self.descriptor(resource, index)?, &self.resources.list[resource]);
        if !matches!(declared.resource.kind, ResourceKind::Buffer(_)) {
            return Err(invalid("an image or a sampler is used as a buffer"));
        }
        let buffer = Buffer::at(self.prologue.get(descriptor, declared.address()), declared.mode(), ty);
        Ok(Buffer { descriptor: Some(descriptor), coherence: declared.coherence, ..buffer })
    }
}

/// How many dimensions an image has, and whether the last counts layers.
fn dimensions_of(image: &ImageType) -> (u32, bool) {
    let has_layers = image.arrayed || image.dim == Dim::DimCube;
    let axes = match image.dim {
        Dim::Dim3D => 3,
        Dim::Dim2D | Dim::DimCube => 2,
        _ => 1,
    };
    (axes + u32::from(has_layers), has_layers)
}

fn usual_format(image: &ImageType) -> Option<Format> {
    let encoding = if image.signed { Encoding::Signed } else { Encoding::Unsigned };
    match image.scalar {
        Scalar::F32 => Format::find(&[8; 4], Encoding::Unorm),
        Scalar::I64 => Format::find(&[64], encoding),
        _ => Format::find(&[32; 4], encoding),
    }
}

/// The format that the settings name, or the only one that fits, or that of the bound file.
fn given_format(image: &ImageType, settings: &ResourceSettings) -> Option<Format> {
    let like_file = |file: Format| match (file.encoding, image.scalar.is_float()) {
        (Encoding::Unsigned, true) => Format::find(file.channels, Encoding::Unorm),
        (Encoding::Signed, true) => Format::find(file.channels, Encoding::Snorm),
        (Encoding::Unorm, false) => Format::find(file.channels, Encoding::Unsigned),
        _ => Some(file),
    };
    let only = usual_format(image).filter(|_| image.scalar == Scalar::I64);
    settings.format.or(only).or_else(|| settings.file_formats[dimensions_of(image).0 as usize - 1].and_then(like_file))
}

fn image_kind(image: &ImageType, format: Option<Format>, settings: &ResourceSettings) -> Result<ResourceKind> {
    let (dimensions, has_layers) = dimensions_of(image);
    let format = format.or(usual_format(image)).expect("the usual formats exist");
    if format.is_integer() == image.scalar.is_float() {
        return Err(format!("an image of {} cannot have the format `{}`", image.scalar.name(), format.name));
    }
    let levels = settings.levels.unwrap_or(1);
    if !(1..=limits::IMAGE_LEVELS).contains(&levels) {
        return Err(format!("an image has 1 to {} levels, not {levels}", limits::IMAGE_LEVELS));
    }
    Ok(ResourceKind::Image { format, dimensions, has_layers, levels })
}
