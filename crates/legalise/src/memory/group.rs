//! Accesses that are done together.

use abreast_ir::{Choice, Span, Value};

use super::access::LaneAccess;
use crate::emit::Emitter;

/// Accesses to the same records. They differ only in their offsets, their values, and types of one size.
pub struct Group {
    /// The access to the first member.
    pub first: LaneAccess,
    pub element_bytes: u32,
    /// By rising index, with no index twice.
    pub members: Vec<Member>,
    /// Whether small members are worked on in lanes of 32 bits or more.
    pub is_widened: bool,
}

#[derive(Clone, Copy)]
pub struct Member {
    /// In elements from the first.
    pub index: u32,
    /// Has the type of the first.
    pub stored: Option<Value>,
    pub span: Span,
}

impl Group {
    /// The number of elements from the first member to the last.
    pub fn extent(&self) -> u32 {
        self.members[self.members.len() - 1].index + 1
    }

    pub fn access(&self, member: Member) -> LaneAccess {
        let offset = self.first.offset.wrapping_add((member.index * self.element_bytes).into());
        LaneAccess { offset, stored: member.stored, ..self.first }
    }

    /// Notes how all the members are loaded, or stored.
    pub fn remark(&self, emit: &mut Emitter, load: Choice, store: Choice) {
        let choice = if self.first.stored.is_some() { store } else { load };
        self.members.iter().for_each(|member| emit.remark(member.span, choice));
    }

    pub fn stored(&self) -> Vec<Value> {
        self.members.iter().filter_map(|member| member.stored).collect()
    }
}
