//! Descriptor sets, their layouts and their pools.

pub mod update;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use abreast::shader::Sampler;
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Kind};
use rustc_hash::FxHashSet;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, fill, find, handles, lock};
use crate::image::Texels;
use crate::physical::properties::DESCRIPTORS;

handles!(DescriptorSetLayout => Layout, DescriptorSet => Set, DescriptorPool => Pool);

/// Of a buffer, or of an image and a sampler. One that has not been written is empty.
#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub address: u64,
    pub bytes: u64,
    pub texels: Option<Texels>,
    pub sampler: Option<Sampler>,
}

impl Descriptor {
    pub fn is_written(&self) -> bool {
        self.bytes > 0 || self.texels.is_some() || self.sampler.is_some()
    }

    /// No less than what a shader can reach through it.
    pub fn reach(&self) -> Range<u64> {
        let Some(texels) = self.texels else { return self.address..self.address + self.bytes };
        texels.address..texels.end
    }
}

#[derive(PartialEq)]
pub struct Binding {
    number: u32,
    kind: Kind,
    /// Its place among the descriptors of a set.
    pub descriptors: Range<usize>,
    has_fixed_samplers: bool,
}

pub struct Layout {
    /// By rising number, so that an update that runs past one goes on in the next.
    bindings: Vec<Binding>,
    /// The descriptors of a new set. That of an inline block has its size, and for its address an offset.
    blank: Vec<Descriptor>,
    inline_bytes: u64,
    /// Whether its last binding has as many descriptors as each set asks for.
    is_variable: bool,
    /// Whether a set may be updated between its binding and its submission.
    is_live: bool,
    /// Whether descriptors that are not used may lead to what has been destroyed.
    pub may_be_stale: bool,
}

impl Layout {
    pub fn binding(&self, number: u32) -> Option<&Binding> {
        self.bindings.binary_search_by_key(&number, |it| it.number).ok().map(|at| &self.bindings[at])
    }

    /// The number of each binding, and how many descriptors it has.
    pub fn arrays(&self) -> impl Iterator<Item = (u32, u32)> {
        self.bindings.iter().map(|it| (it.number, it.descriptors.len() as u32))
    }

    pub fn is_like(self: &Arc<Layout>, other: &Arc<Layout>) -> bool {
        Arc::ptr_eq(self, other)
            || self.bindings == other.bindings && self.bindings.iter().all(|it| !it.has_fixed_samplers)
    }

    fn of_kinds<const N: usize>(&self, kinds: [Kind; N]) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter(move |it| kinds.contains(&it.kind)).flat_map(|it| it.descriptors.clone())
    }
}

/// What a set holds, or a command buffer has bound.
#[derive(Clone)]
pub struct Contents {
    pub layout: Arc<Layout>,
    /// Copied when it is written while another has it. The last binding may be cut short.
    descriptors: Arc<Vec<Descriptor>>,
    /// The set, if it may still change.
    pub live: Option<Arc<Set>>,
}

impl Contents {
    pub fn blank(layout: Arc<Layout>) -> Contents {
        Contents { descriptors: layout.blank.clone().into(), layout, live: None }
    }

    pub fn of_binding(&self, number: u32) -> &[Descriptor] {
        let range = self.layout.binding(number).map_or(0..0, |it| it.descriptors.clone());
        &self.descriptors[range.start..range.end.min(self.descriptors.len())]
    }

    pub fn latest(&self) -> Contents {
        self.live.as_ref().map_or_else(|| self.clone(), |set| lock(&set.contents).clone())
    }
}

pub struct Set {
    contents: Mutex<Contents>,
    /// What the descriptors of inline blocks lead into.
    _inline: Vec<u128>,
}

impl Set {
    fn new(layout: Arc<Layout>, variable_count: u32) -> Set {
        let last = layout.bindings.last().filter(|it| layout.is_variable && it.kind != Kind::INLINE_UNIFORM_BLOCK);
        let end = last.map_or(layout.blank.len(), |it| it.descriptors.start + variable_count as usize);
        let (mut inline, mut descriptors) =
            (vec![0; layout.inline_bytes as usize / size_of::<u128>()], layout.blank[..end].to_vec());
        for at in layout.of_kinds([Kind::INLINE_UNIFORM_BLOCK]) {
            descriptors[at].address += inline.as_mut_ptr().expose_provenance() as u64;
        }
        Set { contents: Mutex::new(Contents { layout, descriptors: descriptors.into(), live: None }), _inline: inline }
    }

    /// It takes its share of the dynamic offsets.
    pub fn bind(self: Arc<Set>, offsets: &mut impl Iterator<Item = u32>) -> Contents {
        let mut contents = lock(&self.contents).clone();
        for (at, offset) in
            contents.layout.of_kinds([Kind::UNIFORM_BUFFER_DYNAMIC, Kind::STORAGE_BUFFER_DYNAMIC]).zip(offsets)
        {
            Arc::make_mut(&mut contents.descriptors)[at].address += u64::from(offset);
        }
        Contents { live: contents.layout.is_live.then_some(self), ..contents }
    }
}

/// It has no limits: it only knows its sets, to free them.
#[derive(Default)]
pub struct Pool(Mutex<FxHashSet<vk::DescriptorSet>>);

impl Pool {
    fn clear(&self) {
        // SAFETY: the pool holds the count of each set that it lists.
        lock(&self.0).drain().for_each(|set| unsafe { set.release() });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.clear();
    }
}

pub unsafe fn create_layout(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorSetLayout>,
) -> Result {
    let mut given = array(info.p_bindings, info.binding_count).to_vec();
    given.sort_by_key(|it| it.binding);
    if !is_supported(info) {
        return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    }
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let has =
        |flag| flags.is_some_and(|it| array(it.p_binding_flags, it.binding_count).iter().any(|it| it.contains(flag)));
    let [is_variable, is_live, may_be_stale] =
        [Flags::VARIABLE_DESCRIPTOR_COUNT, Flags::UPDATE_AFTER_BIND, Flags::PARTIALLY_BOUND].map(has);
    let mut layout =
        Layout { bindings: Vec::new(), blank: Vec::new(), inline_bytes: 0, is_variable, is_live, may_be_stale };
    for it in given {
        let (kind, start) = (it.descriptor_type, layout.blank.len());
        let has_fixed_samplers =
            matches!(kind, Kind::SAMPLER | Kind::COMBINED_IMAGE_SAMPLER) && !it.p_immutable_samplers.is_null();
        if kind == Kind::INLINE_UNIFORM_BLOCK {
            let bytes = it.descriptor_count.into();
            layout.blank.push(Descriptor { address: layout.inline_bytes, bytes, ..Descriptor::default() });
            layout.inline_bytes += bytes.next_multiple_of(size_of::<u128>() as u64);
        } else {
            let sampler = |at| has_fixed_samplers.then(|| *(*it.p_immutable_samplers.add(at)).get());
            layout.blank.extend(
                (0..it.descriptor_count as usize)
                    .map(|at| Descriptor { sampler: sampler(at), ..Descriptor::default() }),
            );
        }
        layout.bindings.push(Binding {
            number: it.binding,
            kind,
            descriptors: start..layout.blank.len(),
            has_fixed_samplers,
        });
    }
    created(out, layout)
}

unsafe fn is_supported(info: &vk::DescriptorSetLayoutCreateInfo) -> bool {
    array(info.p_bindings, info.binding_count).iter().all(|it| it.descriptor_count <= DESCRIPTORS)
}

pub unsafe fn layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    (*out).supported = is_supported(info).into();
    fill(
        (*out).p_next,
        vk::DescriptorSetVariableDescriptorCountLayoutSupport {
            max_variable_descriptor_count: DESCRIPTORS,
            ..Default::default()
        },
    );
}

pub fn create_pool(
    _: vk::Device,
    _: &vk::DescriptorPoolCreateInfo,
    _: Allocator,
    out: Out<vk::DescriptorPool>,
) -> Result {
    created(out, Pool::default())
}

pub unsafe fn reset_pool(_: vk::Device, pool: vk::DescriptorPool) -> Result {
    pool.get().clear();
    Ok(())
}

pub unsafe fn allocate(_: vk::Device, info: &vk::DescriptorSetAllocateInfo, first: *mut vk::DescriptorSet) -> Result {
    let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
    let counts = counts.map_or(&[][..], |it| array(it.p_descriptor_counts, it.descriptor_set_count));
    for (at, layout) in array(info.p_set_layouts, info.descriptor_set_count).iter().enumerate() {
        let set = Handle::new(Set::new(layout.share(), counts.get(at).copied().unwrap_or(0)));
        lock(&info.descriptor_pool.get().0).insert(set);
        first.add(at).write(set);
    }
    Ok(())
}

pub unsafe fn free(_: vk::Device, pool: vk::DescriptorPool, count: u32, first: *const vk::DescriptorSet) -> Result {
    array(first, count).iter().filter(|set| lock(&pool.get().0).remove(set)).for_each(|set| set.release());
    Ok(())
}
