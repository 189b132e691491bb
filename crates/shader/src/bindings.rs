//! Joins what a shader declares with what its host says: the layout of the bindings, and the facts about each resource.

use abreast_interface::shader::{
    Channel, Declaration, Declarations, DeclaredKind, Dynamic, Encoding, Format, ImageType, Interface, Overlap,
    Resource, ResourceKind, ResourceSettings, Sampler, Settings, Slot, Swizzle,
};
use abreast_ir::Scalar;
use abreast_ir::shader::{Shader, Stage};

const MOST_SAMPLES: u32 = 32;

pub struct Bindings {
    pub interface: Interface,
    /// For each declaration, unless it is unused and does not fit the settings.
    views: Vec<Option<View>>,
    /// For each resource of the interface.
    sharing: Vec<Sharing>,
}

/// A declaration, as a view of a resource.
#[derive(Clone, Copy)]
pub(crate) struct View {
    resource: usize,
    pub image: Option<ImageType>,
    pub sampler: Sampler,
    pub swizzle: Swizzle,
    /// In each texel of an array of multisampled images.
    pub samples: u32,
}

/// Who else may reach the memory of a resource.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sharing {
    /// Whether the shader says that other resources or other workgroups may.
    is_shared: bool,
    is_restrict: bool,
    /// Whether it may be written, in any way, during a dispatch.
    pub may_change: bool,
    /// Whether its descriptor is the only way to it.
    pub is_unique: bool,
}

impl Bindings {
    pub fn new(shader: &Shader, declarations: &Declarations, settings: &Settings) -> Result<Bindings, String> {
        let stage = match (shader.stage, settings.samples.unwrap_or(1)) {
            (Stage::Fragment { .. }, samples @ 1..=MOST_SAMPLES) => Stage::Fragment { samples },
            (Stage::Fragment { .. }, samples) => {
                return Err(format!("a pixel has 1 to {MOST_SAMPLES} samples, not {samples}"));
            }
            (stage, _) => stage,
        };
        let Declarations { uses_addresses, sees_subgroups, .. } = *declarations;
        let interface = Interface { stage, resources: Vec::new(), uses_addresses, sees_subgroups };
        let mut bindings = Bindings { interface, views: Vec::new(), sharing: Vec::new() };
        for declaration in &declarations.resources {
            let view = match (bindings.add(declaration, settings), declaration.names.first()) {
                (Err(problem), Some(name)) if declaration.is_used => {
                    return Err(format!("{problem}, in the variable `{name}`"));
                }
                (Err(problem), None) if declaration.is_used => {
                    return Err(format!("{problem}, in {}", declaration.slot));
                }
                (view, _) => view.ok(),
            };
            bindings.views.push(view);
        }
        let mut end = 0;
        for resource in &mut bindings.interface.resources {
            resource.offset = end;
            end += u64::from(resource.length.unwrap_or(1)) * resource.descriptor_bytes(shader.module.pointer_bytes);
        }
        bindings.find_overlaps(settings.overlap, declarations.has_memory_model);
        bindings.check_names(settings).map(|()| bindings)
    }

    /// Of a declaration that is used.
    pub(crate) fn get(&self, declaration: u64) -> (View, &Resource, Sharing) {
        let view = self.views[declaration as usize].expect("what is used has a view");
        (view, &self.interface.resources[view.resource], self.sharing[view.resource])
    }

    /// As in Vulkan, a binding that the shader lacks is no error. A name is more likely to be a slip.
    fn check_names(&self, settings: &Settings) -> Result<(), String> {
        let resources = || self.interface.resources.iter();
        let is_unknown = |name: &&String| !Slot::is_number(name) && !resources().any(|it| it.is_called(name));
        settings.resources.keys().find(is_unknown).map_or(Ok(()), |name| Err(Resource::unknown(name, resources())))
    }

    fn add(&mut self, declaration: &Declaration, settings: &Settings) -> Result<View, String> {
        let Declaration { slot, ref names, is_used, is_written, is_restrict, .. } = *declaration;
        let own = settings.resources.iter().filter(|(key, _)| **key == slot.to_string() || names.contains(key));
        let settings = own.fold(ResourceSettings::default(), |all, (_, one)| all.or(one));
        let length = declaration.length.map(|it| if it == 0 { settings.length.unwrap_or(1).max(1) } else { it });
        if length.is_some_and(|length| u64::from(length) > Resource::MOST_DESCRIPTORS) {
            return Err(format!("an array passes the limit of {} descriptors", Resource::MOST_DESCRIPTORS));
        }
        let (kind, image, has_assumed_format) = match &declaration.kind {
            DeclaredKind::Buffer(ty) => (ResourceKind::Buffer(ty.clone()), None, false),
            DeclaredKind::Image(image) => {
                let format = image.format.or_else(|| given_format(image, &settings));
                (image_kind(image, format, &settings)?, Some(*image), format.is_none())
            }
            DeclaredKind::Sampler => (ResourceKind::Sampler, None, false),
        };
        let samples = match settings.samples {
            _ if !image.is_some_and(|it| it.is_multisampled && it.is_arrayed) => 1,
            Some(samples @ 1..=MOST_SAMPLES) => samples,
            _ => {
                return Err(format!(
                    "an array of multisampled images needs `--samples {slot}=N`, with 1 to {MOST_SAMPLES}"
                ));
            }
        };
        if is_written && matches!(kind, ResourceKind::Image { format, .. } if format.encoding == Encoding::Srgb) {
            return Err("an image in sRGB cannot be written".into());
        }
        let swizzle = settings.swizzle.unwrap_or(Channel::IN_ORDER);
        let dynamic = (settings.is_dynamic && !matches!(kind, ResourceKind::Buffer(_))).then(|| Dynamic {
            sampler: settings.sampler.unwrap_or_default(),
            swizzle,
            has_format: image.is_some_and(|it| it.format.is_none() && it.scalar != Scalar::I64),
        });
        if let (Some(Dynamic { has_format: true, .. }), ResourceKind::Image { format, .. }) = (dynamic, &kind)
            && format.channels[0] > 32
        {
            return Err(format!("a dynamic image cannot have the format `{}`", format.name));
        }
        let resource = Resource {
            slot,
            names: names.clone(),
            kind,
            length,
            offset: 0,
            is_used,
            is_written,
            has_assumed_format,
            dynamic,
        };
        let sharing =
            Sharing { is_shared: declaration.is_aliased || declaration.is_coherent, is_restrict, ..Sharing::default() };
        let resource = self.merge(resource, sharing);
        let first = self.views.iter().flatten().find(|view| view.resource == resource);
        Ok(View {
            resource,
            image,
            sampler: settings.sampler.or(first.map(|it| it.sampler)).unwrap_or_default(),
            swizzle,
            samples,
        })
    }

    /// Variables of one kind with one binding are views of one resource. Those of other kinds, as in a table of
    /// bindless images, are resources of their own, which may be given the same memory.
    fn merge(&mut self, new: Resource, mut sharing: Sharing) -> usize {
        let is_alike = |old: &Resource| match (&old.kind, &new.kind) {
            (ResourceKind::Buffer(_), ResourceKind::Buffer(_)) => true,
            (kind, _) => *kind == new.kind && old.dynamic == new.dynamic,
        };
        let resources = &mut self.interface.resources;
        let Some(position) =
            resources.iter().position(|old| old.slot == new.slot && old.length == new.length && is_alike(old))
        else {
            let has_memory = |it: &Resource| it.kind != ResourceKind::Sampler;
            for (old, old_sharing) in resources.iter().zip(&mut self.sharing) {
                if old.slot == new.slot && has_memory(old) && has_memory(&new) {
                    (old_sharing.is_shared, sharing.is_shared) = (true, true);
                }
            }
            resources.push(new);
            self.sharing.push(sharing);
            return resources.len() - 1;
        };
        let (old, old_sharing) = (&mut resources[position], &mut self.sharing[position]);
        old.names.extend(new.names);
        old.is_used |= new.is_used;
        old.is_written |= new.is_written;
        old_sharing.is_shared |= sharing.is_shared;
        old_sharing.is_restrict &= sharing.is_restrict;
        position
    }

    fn find_overlaps(&mut self, overlap: Overlap, has_memory_model: bool) {
        let (resources, by_address) =
            (&self.interface.resources, self.interface.uses_addresses && overlap != Overlap::None);
        let may_meet = |resource: &Resource, it: &Sharing| !it.is_restrict && resource.slot != Slot::PushConstants;
        let is_any_written =
            resources.iter().zip(&self.sharing).any(|(resource, it)| resource.is_written && may_meet(resource, it));
        for (resource, it) in resources.iter().zip(&mut self.sharing) {
            let is_exposed = may_meet(resource, it) && (by_address || overlap == Overlap::Any);
            let is_image = matches!(resource.kind, ResourceKind::Image { .. });
            it.may_change = resource.is_written
                || it.is_shared
                || (is_exposed && (is_any_written || by_address))
                || (is_image && has_memory_model);
            // An element of an array of descriptors can also be reached by an index that is not a constant.
            let has_two_ways = resource.is_written && resource.length.is_some();
            it.is_unique = !(is_exposed || it.is_shared || has_two_ways || has_memory_model);
        }
    }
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
    settings.format.or(only).or_else(|| settings.file_formats[image.dimensions() - 1].and_then(like_file))
}

fn image_kind(image: &ImageType, format: Option<Format>, settings: &ResourceSettings) -> Result<ResourceKind, String> {
    let format = format.or(usual_format(image)).expect("the usual formats exist");
    if format.is_integer() == image.scalar.is_float() {
        return Err(format!("an image of {} cannot have the format `{}`", image.scalar.name(), format.name));
    }
    let levels = Resource::check_levels(settings.levels.unwrap_or(1))?;
    Ok(ResourceKind::Image { format, dimensions: image.dimensions() as u32, has_layers: image.has_layers(), levels })
}
