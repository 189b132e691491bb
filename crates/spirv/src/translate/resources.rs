//! Buffers, images and samplers: the variables that a host binds.

use std::rc::Rc;

use abreast_ir::shader::ShaderOp;
use abreast_ir::{Scalar, Value};
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::coherence::Coherence;
use super::item::Home;
use super::place::{Buffer, Memory, Place, Pointer};
use crate::index::Subject;
use crate::types::{Form, Kind, Placed, Type, bytes};
use crate::{DataType, Declaration, DeclaredKind, Field, ImageType, Resource, Result, Slot, invalid};

impl Translator<'_> {
    pub(super) fn declare_resource(&self, id: u32, class: StorageClass, ty: &Rc<Type>) -> Result<Home> {
        let decoration = |decoration| self.index.decoration(id, decoration).unwrap_or(0);
        let slot = match class {
            StorageClass::PushConstant => Slot::PushConstants,
            _ => Slot::Binding { set: decoration(Decoration::DescriptorSet), binding: decoration(Decoration::Binding) },
        };
        let (element, length) = match &ty.kind {
            Kind::Sequence { length, .. } if *length > Resource::MOST_DESCRIPTORS => {
                return Err(format!("an array passes the limit of {} descriptors", Resource::MOST_DESCRIPTORS));
            }
            Kind::Sequence { form: Form::Array { .. }, element, length } => (element, Some(*length as u32)),
            _ => (ty, None),
        };
        let has = |decoration| {
            let mut members = (0..element.part_count() as u32).map(|member| Subject(element.id, Some(member)));
            self.index.has(id, decoration)
                || (matches!(element.kind, Kind::Struct(_)) && members.any(|it| self.index.has(it, decoration)))
        };
        let (kind, is_written) = match element.kind {
            Kind::Struct(_) => (DeclaredKind::Buffer(self.data_type(&Placed::new(element.clone()))?), false),
            Kind::Image(image) => {
                let in_source = self.input.formats.iter().find(|(it, _)| *it == slot).map(|&(_, format)| format);
                let image = ImageType { format: image.format.or(in_source), ..image };
                (DeclaredKind::Image(image), image.is_storage && !has(Decoration::NonWritable))
            }
            Kind::Sampler => (DeclaredKind::Sampler, false),
            _ => return Err(invalid(format!("the resource {slot} is not a block, an image or a sampler"))),
        };
        let (coherence, unit) = (Coherence::decorated(has), &mut *self.unit());
        unit.coherence.entry(slot).and_modify(|it| *it = coherence.max(*it)).or_insert(coherence);
        unit.resources.push(Declaration {
            slot,
            names: self.resource_names(id, element),
            kind,
            length,
            is_used: false,
            is_written,
            is_aliased: has(Decoration::Aliased),
            is_restrict: self.index.has(id, Decoration::Restrict) || self.are_all_restrict(element),
            is_coherent: coherence != Coherence::None,
        });
        Ok(Home::Resource { resource: unit.resources.len() - 1, is_array: length.is_some() })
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

    /// The resource and the element that a pointer leads to. It hereby counts as used.
    pub(super) fn descriptor(&self, pointer: &Pointer) -> Result<(usize, Value)> {
        let Place::Resource { resource, element: Some(element) } = pointer.place else {
            return Err(invalid("an operand is not one resource"));
        };
        self.unit().resources[resource].is_used = true;
        Ok((resource, element))
    }

    pub(super) fn coherence_of(&self, resource: usize) -> Coherence {
        let unit = self.unit();
        unit.coherence[&unit.resources[resource].slot]
    }

    /// The place of a pointer that leads into no variable.
    pub(super) fn buffer(&self, pointer: &Pointer) -> Result<Buffer> {
        if let Place::Buffer(buffer) = &pointer.place {
            return Ok(buffer.clone());
        }
        let (resource, element) = self.descriptor(pointer)?;
        if !matches!(pointer.ty.kind, Kind::Struct(_)) {
            return Err(invalid("an image or a sampler is used as a buffer"));
        }
        let buffer = Buffer::new(Memory::Resource { resource, element }, Placed::new(pointer.ty.clone()));
        Ok(Buffer { coherence: self.coherence_of(resource), ..buffer })
    }

    pub(super) fn on_resource(
        &self,
        op: ShaderOp,
        resource: usize,
        element: Value,
        args: &[Value],
        results: &[Scalar],
    ) -> Vec<Value> {
        self.emit.shader(op, &[&[self.emit.i32(resource as i64), element], args].concat(), results)
    }
}
