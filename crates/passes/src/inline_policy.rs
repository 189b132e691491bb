//! Which calls to inline.

use abreast_ir::{Func, Function, Inlining, Inst, InstKind, Linkage, Module, Op, Region};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::Options;
use abreast_analysis::{is_object, referenced_functions};
use abreast_cost::{Model, size};

/// The largest callee that is copied to each of its callers, in sizes of a call: unasked, and when marked `inline`.
const AUTO_CALLS: usize = 10;
const PREFERRED_CALLS: usize = 100;
/// The same where the caller passes its own variables, which can then live in registers.
const BY_REFERENCE_CALLS: usize = 20;
/// The same for all the copies of an eager callee together; and again for all of those in loops.
const EAGER_CALLS: usize = 200;
/// How much a function may grow, which keeps chains of inlining from growing exponentially.
const GROWTH: usize = 12_000;

#[derive(Default)]
pub struct InlinePolicy {
    small: bool,
    call_size: usize,
    /// Of the functions that are finished and can be inlined.
    sizes: SecondaryMap<Func, Option<usize>>,
    mentions: SecondaryMap<Func, usize>,
    calls_in_loops: SecondaryMap<Func, usize>,
    has_foreach: EntitySet<Func>,
}

impl InlinePolicy {
    pub fn new(module: &Module, live: &[Func], options: &Options, model: &Model) -> InlinePolicy {
        let mut mentions = SecondaryMap::new();
        for callee in live.iter().flat_map(|&func| referenced_functions(&module.functions[func])) {
            mentions[callee] += 1;
        }
        let mut in_loops = SecondaryMap::new();
        for (_, callee) in live.iter().flat_map(|&func| calls_in_loops(&module.functions[func])) {
            in_loops[callee] += 1;
        }
        InlinePolicy {
            calls_in_loops: in_loops,
            small: options.small,
            call_size: model.call_size(),
            sizes: SecondaryMap::new(),
            mentions,
            has_foreach: EntitySet::new(),
        }
    }

    pub fn finished(&mut self, func: Func, function: &Function) {
        let is_bound_to_its_frame = |&inst: &Inst| {
            matches!(function[inst].kind, InstKind::Op(Op::StackAlloc, _))
                || function[inst].kind == InstKind::Call(func)
        };
        let insts = function.all_insts();
        if insts.iter().any(|&inst| matches!(function[inst].kind, InstKind::Foreach(_))) {
            self.has_foreach.insert(func);
        }
        if function.inlining != Inlining::Never && !insts.iter().any(is_bound_to_its_frame) {
            self.sizes[func] = function.body.map(|body| size(function, body));
        }
    }

    /// `grown` is how much the caller has grown so far.
    pub fn accepts(
        &self,
        caller: &Function,
        call: Inst,
        is_in_loop: bool,
        func: Func,
        callee: &Function,
        grown: &mut usize,
    ) -> bool {
        let Some(size) = self.sizes[func] else { return false };
        let is_moved = self.mentions[func] == 1 && callee.linkage == Linkage::Internal;
        if is_moved && callee.inlining == Inlining::Eager {
            return true;
        }
        let limit = match callee.inlining {
            // An entry point is where the work is: a copy of it would save one call.
            _ if self.small || callee.linkage == Linkage::Exported => 1,
            Inlining::Preferred => PREFERRED_CALLS,
            Inlining::Eager if is_in_loop => AUTO_CALLS.max(EAGER_CALLS / self.calls_in_loops[func].max(1)),
            Inlining::Eager => AUTO_CALLS.max(EAGER_CALLS / self.mentions[func].max(1)),
            _ if caller[call].args.iter().any(|&arg| caller.is_local(caller.root(arg))) => BY_REFERENCE_CALLS,
            _ => AUTO_CALLS,
        };
        // Beside a `foreach` a call costs nothing, and its parameters say what does not alias.
        let mut pointers = caller[call].args.iter().zip(&callee.signature.params).filter(|(_, param)| param.no_alias);
        let loses_facts =
            self.has_foreach.contains(func) && pointers.any(|(&arg, _)| !is_object(caller, caller.root(arg)));
        let accepted = size <= self.call_size
            || (!loses_facts && *grown + size <= GROWTH && (is_moved || size <= limit * self.call_size));
        if accepted {
            *grown += size;
        }
        accepted
    }
}

/// The calls that are within a loop, each with its callee.
pub fn calls_in_loops(function: &Function) -> FxHashMap<Inst, Func> {
    fn collect(function: &Function, region: Region, is_in_loop: bool, calls: &mut FxHashMap<Inst, Func>) {
        for &inst in &function[region].insts {
            if let (InstKind::Call(callee), true) = (&function[inst].kind, is_in_loop) {
                calls.insert(inst, *callee);
            }
            let is_in_loop = is_in_loop || matches!(function[inst].kind, InstKind::Loop(_));
            function[inst].regions.iter().for_each(|&inner| collect(function, inner, is_in_loop, calls));
        }
    }
    let mut calls = FxHashMap::default();
    function.body.into_iter().for_each(|body| collect(function, body, false, &mut calls));
    calls
}
