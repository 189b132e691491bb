//! Loads that must see what other workgroups store while they run.

use abreast_ir::Op;
use spirv::{Decoration, MemoryAccess};

use super::Translator;

/// How soon a load must see what other workgroups store.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
            Coherence::Coherent if self.control.may_repeat() => self.emit.build().effect(Op::CompilerFence, &[]),
            _ => {}
        }
    }
}
