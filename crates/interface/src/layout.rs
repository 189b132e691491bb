//! Lays out the resources of a shader in types that a host language can declare: arrays without gaps, and structs whose
//! padding is spelled out. Every name is a C identifier.

use rustc_hash::FxHashSet;

use crate::shader::{self, DataType, Field, ResourceKind, Slot};
use crate::{Binding, Interface, Member, Scalar, Struct, Type, c_identifier};

/// No struct gets one of the `reserved` names.
pub fn of_shader(shader: &shader::Interface, reserved: &[&str]) -> Interface {
    let struct_names = Names(reserved.iter().map(|&name| name.into()).collect());
    let (mut layout, mut names) = (Layout { interface: Interface::default(), struct_names }, Names::default());
    for resource in &shader.resources {
        let contents = match &resource.kind {
            ResourceKind::Buffer(ty) => layout.contents(ty),
            ResourceKind::Image { format, .. } => {
                let (channel, signed, _) = format.host_channels();
                array(Type::Scalar(Scalar::from_ir(channel, signed)), 0)
            }
            ResourceKind::Sampler => continue,
        };
        let name = names.fresh(&match (resource.slot, resource.names.first()) {
            (Slot::PushConstants, _) => "push".to_owned(),
            (_, Some(name)) => name.clone(),
            (slot, None) => format!("binding_{slot}"),
        });
        layout.interface.bindings.push(Binding { name, resource: resource.clone(), contents });
    }
    layout.interface
}

struct Layout {
    interface: Interface,
    struct_names: Names,
}

#[derive(Debug, Default)]
struct Names(FxHashSet<String>);

impl Names {
    fn fresh(&mut self, wanted: &str) -> String {
        let wanted = c_identifier(wanted);
        let numbered = (self.0.len()..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = std::iter::once(wanted.clone()).chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

impl Layout {
    fn contents(&mut self, ty: &DataType) -> Type {
        match ty {
            DataType::Struct { fields, .. }
                if let [Field { offset: 0, ty: DataType::Array { element, stride, .. }, .. }] = &fields[..] =>
            {
                array(self.element(element, *stride), 0)
            }
            _ => self.declare(ty, ty.extent()),
        }
    }

    /// A type that takes up exactly `stride` bytes.
    fn element(&mut self, ty: &DataType, stride: u64) -> Type {
        if size(ty, stride) == stride {
            return self.declare(ty, stride);
        }
        self.structure("padded", &[Field { name: "value".into(), offset: 0, ty: ty.clone() }], stride)
    }

    /// For a type that has `room` bytes before whatever follows it.
    fn declare(&mut self, ty: &DataType, room: u64) -> Type {
        match ty {
            &DataType::Scalar { scalar, signed } => Type::Scalar(Scalar::from_ir(scalar, signed)),
            DataType::Array { element, length, stride } => array(self.element(element, *stride), *length),
            DataType::Struct { name, fields } => self.structure(name, fields, room),
        }
    }

    fn structure(&mut self, name: &str, fields: &[Field], room: u64) -> Type {
        let mut fields: Vec<&Field> = fields.iter().collect();
        fields.sort_by_key(|field| field.offset);
        let (mut members, mut names, mut end) = (Vec::new(), Names::default(), 0);
        let wanted =
            |field: &Field| if field.name.is_empty() { format!("at_{}", field.offset) } else { field.name.clone() };
        let field_names: Vec<String> = fields.iter().map(|field| names.fresh(&wanted(field))).collect();
        let mut padding = |offset: u64, to: u64| {
            let name = (to > offset).then(|| names.fresh(&format!("padding_{offset}")))?;
            Some(Member { name, offset, ty: raw_bytes(to - offset), alignment: None, is_padding: true })
        };
        for (position, (field, name)) in fields.iter().zip(field_names).enumerate() {
            members.extend(padding(end, field.offset));
            let own_room = fields.get(position + 1).map_or(room, |next| next.offset).saturating_sub(field.offset);
            let filled = own_room.min(field.ty.extent());
            // Scalar layout may put a member in the padding after an array's last element, which C cannot.
            let (ty, bytes) = match size(&field.ty, filled) {
                bytes if bytes > own_room && position + 1 < fields.len() => (raw_bytes(own_room), own_room),
                bytes => (self.declare(&field.ty, filled), bytes),
            };
            members.push(Member { name, offset: field.offset, ty, alignment: None, is_padding: false });
            end = field.offset.saturating_add(bytes);
        }
        members.extend(padding(end, room));
        self.define(if name.is_empty() { "Anonymous" } else { name }, members, end.max(room))
    }

    /// Structs with the same members are one.
    fn define(&mut self, name: &str, members: Vec<Member>, size: u64) -> Type {
        if let Some(known) = self.interface.structs.iter().find(|it| it.members.as_ref() == Some(&members)) {
            return Type::Struct(known.name.clone());
        }
        let alignment_of = |member: &Member| self.interface.alignment(&member.ty);
        let alignment = members.iter().map(alignment_of).fold(1, u32::max);
        let is_packed = !size.is_multiple_of(alignment.into())
            || members.iter().any(|it| !it.offset.is_multiple_of(alignment_of(it).into()));
        let (name, members) = (self.struct_names.fresh(name), Some(members));
        self.interface.structs.push(Struct {
            name: name.clone(),
            members,
            size,
            alignment,
            is_overaligned: false,
            is_packed,
        });
        Type::Struct(name)
    }
}

fn raw_bytes(count: u64) -> Type {
    array(Type::Scalar(Scalar::Uint8), count)
}

/// A length of 0 is that of a runtime array.
fn array(element: Type, length: u64) -> Type {
    Type::Array(element.into(), Some(length).filter(|&length| length > 0))
}

/// The size of a type in C. A struct is padded to fill its `room`.
fn size(ty: &DataType, room: u64) -> u64 {
    match ty {
        DataType::Scalar { .. } => ty.extent(),
        DataType::Array { length, stride, .. } => length.saturating_mul(*stride),
        DataType::Struct { fields, .. } => {
            fields.iter().map(|field| field.offset.saturating_add(size(&field.ty, 0))).fold(room, u64::max)
        }
    }
}
