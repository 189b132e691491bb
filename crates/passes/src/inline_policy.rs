//! Which calls to inline.

use abreast_ir::{Func, Function, Inlining, Inst, InstKind, Linkage, Module, Op};
use cranelift_entity::SecondaryMap;

use crate::Options;
use crate::analysis::{referenced_functions, size};

/// The largest callee that is copied to each of its callers: in any case, unasked, and when marked `inline`.
const TINY_SIZE: usize = 12;
const AUTO_SIZE: usize = 120;
const PREFERRED_SIZE: usize = 1200;
/// The same where the caller passes its own variables, which can then live in registers.
const BY_REFERENCE_SIZE: usize = 240;
/// How much a function may grow, which keeps chains of inlining from growing exponentially.
const GROWTH: usize = 12_000;

pub struct InlinePolicy {
    /// Inline whatever can be.
    everything: bool,
    small: bool,
    /// Of the functions that are finished and can be inlined.
    sizes: SecondaryMap<Func, Option<usize>>,
    mentions: SecondaryMap<Func, usize>,
}

impl InlinePolicy {
    pub fn new(module: &Module, live: &[Func], options: &Options, everything: bool) -> InlinePolicy {
        let mut mentions = SecondaryMap::new();
        for callee in live.iter().flat_map(|&func| referenced_functions(&module.functions[func])) {
            mentions[callee] += 1;
        }
        InlinePolicy { everything, small: options.small, sizes: SecondaryMap::new(), mentions }
    }

    pub fn finished(&mut self, func: Func, function: &Function) {
        let is_bound_to_its_frame = |&inst: &Inst| {
            matches!(function[inst].kind, InstKind::Op(Op::StackAlloc, _))
                || function[inst].kind == InstKind::Call(func)
        };
        if function.inlining != Inlining::Never && !function.all_insts().iter().any(is_bound_to_its_frame) {
            self.sizes[func] = function.body.map(|body| size(function, body));
        }
    }

    /// `grown` is how much the caller has grown so far.
    pub fn accepts(&self, caller: &Function, call: Inst, func: Func, callee: &Function, grown: &mut usize) -> bool {
        let Some(size) = self.sizes[func] else { return false };
        let is_moved = self.mentions[func] == 1 && callee.linkage == Linkage::Internal;
        let limit = match callee.inlining {
            // An entry point is where the work is: a copy of it would save one call.
            _ if self.small || callee.linkage == Linkage::Exported => TINY_SIZE,
            Inlining::Preferred => PREFERRED_SIZE,
            _ if caller[call].args.iter().any(|&arg| caller.is_local(caller.root(arg))) => BY_REFERENCE_SIZE,
            _ => AUTO_SIZE,
        };
        let accepted = self.everything || size <= TINY_SIZE || (*grown + size <= GROWTH && (is_moved || size <= limit));
        if accepted {
            *grown += size;
        }
        accepted
    }
}
