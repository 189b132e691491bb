//! Descriptor sets, their layouts and their pools.

pub mod update;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ash::vk::{self, DescriptorType as Kind};
use rustc_hash::FxHashSet;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, fill, handles, lock};
use crate::image::Texels;
use crate::sampler::Sampler;

handles!(DescriptorSetLayout => Layout, DescriptorSet => Set, DescriptorPool => Pool);

/// Of a buffer, or of an image and a sampler. One that has not been written is empty.
#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub address: u64,
    pub bytes: u64,
    pub texels: Option<Texels>,
    pub sampler: Option<Sampler>,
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
}

impl Layout {
    pub fn binding(&self, number: u32) -> Option<&Binding> {
        self.bindings.binary_search_by_key(&number, |it| it.number).ok().map(|at| &self.bindings[at])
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
    descriptors: Vec<Descriptor>,
}

impl Contents {
    pub fn blank(layout: Arc<Layout>) -> Contents {
        Contents { descriptors: layout.blank.clone(), layout }
    }

    pub fn of_binding(&self, number: u32) -> &[Descriptor] {
        self.layout.binding(number).map_or(&[], |it| &self.descriptors[it.descriptors.clone()])
    }
}

pub struct Set {
    contents: Mutex<Contents>,
    /// What the descriptors of inline blocks lead into.
    _inline: Vec<u128>,
}

impl Set {
    fn new(layout: Arc<Layout>) -> Set {
        let (mut inline, mut contents) =
            (vec![0; layout.inline_bytes as usize / size_of::<u128>()], Contents::blank(layout.clone()));
        for at in layout.of_kinds([Kind::INLINE_UNIFORM_BLOCK]) {
            contents.descriptors[at].address += inline.as_mut_ptr().expose_provenance() as u64;
        }
        Set { contents: Mutex::new(contents), _inline: inline }
    }

    /// A copy is enough, since no set may be updated while it is bound. It takes its share of the dynamic offsets.
    pub fn bind(&self, offsets: &mut impl Iterator<Item = u32>) -> Contents {
        let mut contents = lock(&self.contents).clone();
        for (at, offset) in
            contents.layout.of_kinds([Kind::UNIFORM_BUFFER_DYNAMIC, Kind::STORAGE_BUFFER_DYNAMIC]).zip(offsets)
        {
            contents.descriptors[at].address += u64::from(offset);
        }
        contents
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
    let mut layout = Layout { bindings: Vec::new(), blank: Vec::new(), inline_bytes: 0 };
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

pub unsafe fn layout_support(
    _: vk::Device,
    _: &vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    (*out).supported = vk::TRUE;
    fill((*out).p_next, vk::DescriptorSetVariableDescriptorCountLayoutSupport::default());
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
    for (at, layout) in array(info.p_set_layouts, info.descriptor_set_count).iter().enumerate() {
        let set = Handle::new(Set::new(layout.share()));
        lock(&info.descriptor_pool.get().0).insert(set);
        first.add(at).write(set);
    }
    Ok(())
}

pub unsafe fn free(_: vk::Device, pool: vk::DescriptorPool, count: u32, first: *const vk::DescriptorSet) -> Result {
    array(first, count).iter().filter(|set| lock(&pool.get().0).remove(set)).for_each(|set| set.release());
    Ok(())
}
