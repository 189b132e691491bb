//! The resources of a shader in types that a host language can declare: arrays without gaps, and structs whose padding
//! is spelled out. Every name is a C identifier.

use abreast_ir::Scalar;
use rustc_hash::FxHashSet;

use crate::{DataType, Field, Interface, Resource, ResourceKind, Slot, identifier};

#[derive(Clone, Debug, PartialEq)]
pub enum HostType {
    Scalar {
        scalar: Scalar,
        signed: bool,
    },
    /// A length of 0 is that of a runtime array.
    Array(Box<HostType>, u64),
    /// A position in [`Host::structs`].
    Struct(usize),
}

#[derive(Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub ty: HostType,
    pub is_padding: bool,
}

#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub members: Vec<Member>,
    pub size: u64,
}

/// A resource that has a descriptor.
#[derive(Debug)]
pub struct Binding<'a> {
    pub name: String,
    pub resource: &'a Resource,
    /// What a buffer holds. A block that is one array is a runtime array of its elements.
    pub contents: Option<HostType>,
}

#[derive(Debug)]
pub struct Host<'a> {
    /// Each after those that it holds.
    pub structs: Vec<Struct>,
    pub bindings: Vec<Binding<'a>>,
    struct_names: Names,
}

#[derive(Debug, Default)]
struct Names(FxHashSet<String>);

impl Names {
    fn fresh(&mut self, wanted: &str) -> String {
        let wanted = identifier(wanted);
        let numbered = (self.0.len()..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = std::iter::once(wanted.clone()).chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

impl<'a> Host<'a> {
    /// No struct gets one of the `reserved` names.
    pub fn new(interface: &'a Interface, reserved: &[&str]) -> Host<'a> {
        let struct_names = Names(reserved.iter().map(|&name| name.into()).collect());
        let (mut host, mut names) =
            (Host { structs: Vec::new(), bindings: Vec::new(), struct_names }, Names::default());
        for resource in interface.resources.iter().filter(|it| it.kind != ResourceKind::Sampler) {
            let name = names.fresh(&match (resource.slot, resource.names.first()) {
                (Slot::PushConstants, _) => "push".to_owned(),
                (_, Some(name)) => name.clone(),
                (slot, None) => format!("binding_{slot}"),
            });
            let contents = if let ResourceKind::Buffer(ty) = &resource.kind { Some(host.contents(ty)) } else { None };
            host.bindings.push(Binding { name, resource, contents });
        }
        host
    }

    /// The size of the largest scalar in a type.
    pub fn alignment(&self, ty: &HostType) -> u64 {
        match ty {
            HostType::Scalar { scalar, .. } => crate::types::bytes(*scalar),
            HostType::Array(element, _) => self.alignment(element),
            HostType::Struct(at) => self.structs[*at].members.iter().map(|it| self.alignment(&it.ty)).fold(1, u64::max),
        }
    }

    /// Whether a type is, or ends in, a runtime array.
    pub fn is_open(&self, ty: &HostType) -> bool {
        match ty {
            HostType::Scalar { .. } => false,
            HostType::Array(_, length) => *length == 0,
            HostType::Struct(at) => self.structs[*at].members.iter().any(|member| self.is_open(&member.ty)),
        }
    }

    fn contents(&mut self, ty: &DataType) -> HostType {
        match ty {
            DataType::Struct { fields, .. }
                if let [Field { offset: 0, ty: DataType::Array { element, stride, .. }, .. }] = &fields[..] =>
            {
                HostType::Array(self.element(element, *stride).into(), 0)
            }
            _ => self.declare(ty, ty.extent()),
        }
    }

    /// A type that takes up exactly `stride` bytes.
    fn element(&mut self, ty: &DataType, stride: u64) -> HostType {
        if size(ty, stride) == stride {
            return self.declare(ty, stride);
        }
        self.structure("padded", &[Field { name: "value".into(), offset: 0, ty: ty.clone() }], stride)
    }

    /// For a type that has `room` bytes before whatever follows it.
    fn declare(&mut self, ty: &DataType, room: u64) -> HostType {
        match ty {
            &DataType::Scalar { scalar, signed } => HostType::Scalar { scalar, signed },
            DataType::Array { element, length, stride } => {
                HostType::Array(self.element(element, *stride).into(), *length)
            }
            DataType::Struct { name, fields } => self.structure(name, fields, room),
        }
    }

    fn structure(&mut self, name: &str, fields: &[Field], room: u64) -> HostType {
        let mut fields: Vec<&Field> = fields.iter().collect();
        fields.sort_by_key(|field| field.offset);
        let (mut members, mut names, mut end) = (Vec::new(), Names::default(), 0);
        let wanted =
            |field: &Field| if field.name.is_empty() { format!("at_{}", field.offset) } else { field.name.clone() };
        let field_names: Vec<String> = fields.iter().map(|field| names.fresh(&wanted(field))).collect();
        let mut padding = |offset: u64, to: u64| {
            let name = (to > offset).then(|| names.fresh(&format!("padding_{offset}")))?;
            Some(Member { name, offset, ty: raw_bytes(to - offset), is_padding: true })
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
            members.push(Member { name, offset: field.offset, ty, is_padding: false });
            end = field.offset.saturating_add(bytes);
        }
        members.extend(padding(end, room));
        let known = self.structs.iter().position(|it| it.members == members);
        HostType::Struct(known.unwrap_or_else(|| {
            let name = self.struct_names.fresh(if name.is_empty() { "Anonymous" } else { name });
            self.structs.push(Struct { name, members, size: end.max(room) });
            self.structs.len() - 1
        }))
    }
}

fn raw_bytes(count: u64) -> HostType {
    HostType::Array(HostType::Scalar { scalar: Scalar::I8, signed: false }.into(), count)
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
