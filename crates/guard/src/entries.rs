//! The functions by which the host and the task system come in, and the signatures of the copies that they call.

use std::mem::offset_of;

use abreast_ir::{
    Builder, Form, Func, Function, Inlining, InstKind, Linkage, Module, Op, Param, Signature, Step, Type, Value, Values,
};
use abreast_runtime::checked::{Argument, Cause, Context};

use crate::host::{self, field, load_field};
use crate::{Guard, MARK, shadows};

/// Before the arguments of a task lie the context, the bytes of stack that are left, and their size.
pub const TASK_HEADER: [i64; 3] = [-24, -16, -8];

/// A frame is taken to have this much for each instruction's spills, up to a limit.
const SPILL_BYTES: usize = 32;
const MOST_SPILL_BYTES: usize = 64 << 10;

/// The bytes of stack that a call of a function's copy takes.
pub fn frame_bytes(module: &Module, func: Func) -> i64 {
    let (function, insts) = (&module.functions[func], module.functions[func].all_insts());
    let variables = insts.iter().filter_map(|&inst| match &function[inst].kind {
        InstKind::Deref(deref) if matches!(deref.step, Step::Local(_)) => {
            Some(deref.ty.size(module.layout()).saturating_mul(if shadows::holds_pointers(&deref.ty) { 4 } else { 1 }))
        }
        _ => None,
    });
    let spills = 256 + (insts.len() * SPILL_BYTES).min(MOST_SPILL_BYTES);
    variables.fold(spills as u64, u64::saturating_add).min(1 << 60) as i64
}

/// Three integers for the extent of each pointer follow the other parameters, and the other results.
fn with_extents(params: &[Param]) -> Vec<Param> {
    let plain = params.iter().map(|&it| Param { record: None, no_alias: it.no_alias || it.record.is_some(), ..it });
    let pointers = params.iter().filter(|it| it.ty == Type::PTR);
    plain.chain(pointers.flat_map(|it| [Param { varying: it.varying, ..Param::uniform(Type::I64) }; 3])).collect()
}

fn entry(name: String) -> Function {
    let signature = Signature { params: vec![Param::uniform(Type::PTR); 3], ..Signature::default() };
    Function::new(name, signature, Linkage::Exported)
}

/// Gives the arguments, and the extents of the pointers among them.
fn unpack(out: &mut Builder, signature: &Signature) -> (Vec<Value>, Vec<Value>) {
    let (all, mut args, mut extents) = (out.params()[1], Vec::new(), Vec::new());
    for (position, param) in signature.params.iter().enumerate() {
        let mut part = |offset, ty| load_field(out, all, (position * size_of::<Argument>() + offset) as i64, ty);
        args.push(part(offset_of!(Argument, value), param.ty));
        if param.ty == Type::PTR {
            let [size, tag] = [offset_of!(Argument, bytes), offset_of!(Argument, tag)].map(|it| part(it, Type::I64));
            extents.extend([out.int(Type::I64, 0), size, tag]);
        }
    }
    (args, extents)
}

fn give(out: &mut Builder, results: Values) {
    if let Some(&result) = results.first() {
        let place = field(out, out.params()[2], 0, out.ty(result));
        out.store(place, result);
    }
    out.return_values(&[]);
}

/// Exports `name`, an [`Entry`](abreast_runtime::checked::Entry) that calls `func` as it is.
pub fn add_unchecked_entry(module: &mut Module, func: Func, name: String) {
    let (mut function, signature) = (entry(name), &module.functions[func].signature);
    let mut out = Builder::define(&mut function);
    let (args, _) = unpack(&mut out, signature);
    let results = out.call(func, signature, &args);
    give(&mut out, results);
    module.functions.push(function);
}

impl Guard<'_> {
    /// A copy takes the context, and the bytes of stack that are left after its own frame, before the rest.
    pub(crate) fn copy_of(&mut self, func: Func) -> (Func, Signature) {
        let functions = &mut self.host.module.functions;
        let copy = *self.copies.entry(func).or_insert_with(|| {
            self.unbuilt.push(func);
            let mut copy = functions[func].declaration();
            let Signature { params, results, takes_mask, .. } = &copy.signature;
            let params = [Type::PTR, Type::I64].map(Param::uniform).into_iter().chain(with_extents(params)).collect();
            let signature =
                Signature { params, results: with_extents(results), takes_mask: *takes_mask, ..Signature::default() };
            // Leaving is a return from the function that failed, which its caller then sees to.
            (copy.signature, copy.linkage, copy.inlining) = (signature, Linkage::Internal, Inlining::Never);
            copy.name += MARK;
            functions.push(copy)
        });
        (copy, functions[copy].signature.clone())
    }

    /// The bytes of stack that are left to the copy of `func`. It fails if there are none.
    pub(crate) fn take_frame(&mut self, out: &mut Builder, stack: Value, func: Func) -> Value {
        let left = out.op_int(Op::Sub, stack, frame_bytes(self.host.module, func));
        let is_exhausted = out.op_int(Op::SLt, left, 0);
        self.host.fail_if(out, is_exhausted, Cause::Stack, &[]);
        left
    }

    pub(crate) fn define_entry(&mut self, func: Func, name: String) {
        let (mut function, original) = (entry(name), self.host.module.functions[func].declaration());
        self.exits.entries.push(function.name.clone());
        function.span = original.span;
        let mut out = Builder::define(&mut function);
        let ((copy, signature), context) = (self.copy_of(func), host::context(&out));
        let stack = load_field(&mut out, context, offset_of!(Context, stack) as i64, Type::I64);
        let stack = self.take_frame(&mut out, stack, func);
        let (args, extents) = unpack(&mut out, &original.signature);
        let results = out.call(copy, &signature, &[&[context, stack], &args[..], &extents].concat());
        give(&mut out, results);
        self.host.module.functions.push(function);
    }

    /// What the task system calls in place of `func`.
    pub(crate) fn task_entry(&mut self, func: Func) -> Func {
        if let Some(&known) = self.tasks.get(&func) {
            return known;
        }
        let mut function = self.host.module.functions[func].declaration();
        (function.name, function.linkage) = (function.name + ".launched", Linkage::Internal);
        let mut out = Builder::define(&mut function);
        let ((copy, signature), args) = (self.copy_of(func), out.params());
        let [context, stack, size] = [(0, Type::PTR), (1, Type::I64), (2, Type::I64)]
            .map(|(it, ty)| load_field(&mut out, args[0], TASK_HEADER[it], ty));
        host::poll(&mut out, Form::Lane, context, |out| out.return_values(&[]));
        let extent = shadows::extent_before_shadow(&mut out, args[0], size);
        out.call(copy, &signature, &[&[context, stack], &args[..], &extent.parts()].concat());
        out.return_values(&[]);
        let entry = self.host.module.functions.push(function);
        self.tasks.insert(func, entry);
        entry
    }
}
