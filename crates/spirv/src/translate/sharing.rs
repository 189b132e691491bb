//! Who else may write a resource's memory: other workgroups while they run, or the shader through another resource.

use abreast_ir::Op;
use spirv::{Decoration, MemoryAccess};

use super::Translator;
use super::resources::Declared;
use crate::{Overlap, ResourceKind, Slot};

/// How soon a load must see what other workgroups store.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coherence {
    #[default]
    None,
    /// In the end, so that a loop can wait for it.
    Coherent,
    /// Each load is made, in order.
    Volatile,
}

impl Coherence {
    pub fn new(is_coherent: bool, is_volatile: bool) -> Coherence {
        match (is_coherent, is_volatile) {
            (_, true) => Coherence::Volatile,
            (true, _) => Coherence::Coherent,
            _ => Coherence::None,
        }
    }

    pub fn decorated(has: impl Fn(Decoration) -> bool) -> Coherence {
        Coherence::new(has(Decoration::Coherent), has(Decoration::Volatile))
    }

    pub fn of_access(word: u32) -> Coherence {
        let has = |flag| MemoryAccess::from_bits_truncate(word).contains(flag);
        Coherence::new(has(MemoryAccess::MAKE_POINTER_VISIBLE), has(MemoryAccess::VOLATILE))
    }
}

impl Translator<'_> {
    pub(super) fn before_load(&self, coherence: Coherence) {
        match coherence {
            Coherence::Volatile => self.emit.build().effect(Op::Fence, &[]),
            Coherence::Coherent if self.loops > 0 => self.emit.build().effect(Op::CompilerFence, &[]),
            _ => {}
        }
    }

    /// Once all resources are declared, settles which may change and which are the only way to their memory.
    pub(super) fn find_overlaps(&mut self) {
        let (overlap, index) = (self.input.settings.overlap, self.index);
        let by_address = index.uses_addresses() && overlap != Overlap::None;
        let may_meet = |it: &Declared| !it.is_restrict && it.resource.slot != Slot::PushConstants;
        let is_any_written = self.resources.list.iter().any(|it| it.resource.is_written && may_meet(it));
        for it in &mut self.resources.list {
            let is_exposed = may_meet(it) && (by_address || overlap == Overlap::Any);
            let is_shared = it.is_aliased || it.coherence != Coherence::None;
            let is_image = matches!(it.resource.kind, ResourceKind::Image { .. });
            it.may_change = it.resource.is_written
                || is_shared
                || (is_exposed && (is_any_written || by_address))
                || (is_image && index.has_vulkan_model);
            // An element of an array of descriptors can also be reached by an index that is not a constant.
            let has_two_ways = it.resource.is_written && it.resource.length.is_some();
            it.is_unique = !(is_exposed || is_shared || has_two_ways || index.has_vulkan_model);
        }
    }
}
