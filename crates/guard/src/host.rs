//! Calls of the host, through the context that is the first parameter of every copy.

use std::mem::offset_of;

use abreast_ir::{
    AtomicOp, BranchHint, Builder, Form, Global, GlobalData, Initialiser, InstKind, MemType, Mode, Module, Op, Param,
    Signature, Span, Type, Value, Values,
};
use abreast_runtime::checked::{Cause, Context};
use rustc_hash::FxHashMap;

pub struct Host<'a> {
    pub module: &'a mut Module,
    pub locate: &'a dyn Fn(Span) -> Option<String>,
    texts: FxHashMap<Vec<u8>, Global>,
}

impl<'a> Host<'a> {
    pub fn new(module: &'a mut Module, locate: &'a dyn Fn(Span) -> Option<String>) -> Host<'a> {
        Host { module, locate, texts: FxHashMap::default() }
    }

    /// Reports a fault at the builder's span, with up to five `details`, and leaves.
    pub fn fail(&mut self, out: &mut Builder, cause: Cause, details: &[Value]) {
        let place = (self.locate)(out.span).unwrap_or_default();
        self.fail_with_text(out, cause, place.as_bytes(), details);
    }

    pub fn fail_if(&mut self, out: &mut Builder, condition: Value, cause: Cause, details: &[Value]) {
        out.open_if(condition, BranchHint::Rare, &[]);
        self.fail(out, cause, details);
        out.close();
    }

    pub fn fail_with_text(&mut self, out: &mut Builder, cause: Cause, text: &[u8], details: &[Value]) {
        let mut args = vec![out.int(Type::I64, cause as i64), self.text(out, text)];
        args.extend(details);
        args.resize(7, out.int(Type::I64, 0));
        call(out, offset_of!(Context, fail), &args, &[]);
        leave(out);
    }

    fn text(&mut self, out: &mut Builder, text: &[u8]) -> Value {
        let (number, globals) = (self.module.globals.len(), &mut self.module.globals);
        let global = *self.texts.entry(text.into()).or_insert_with(|| {
            let ty = MemType::array(MemType::value(Type::I8), text.len() as u64 + 1, 1);
            let initialiser = Some(Initialiser { bytes: text.into(), relocations: Vec::new() });
            globals
                .push(GlobalData { initialiser, ..GlobalData::new(format!("place.{number}"), Mode::Constant, ty, 1) })
        });
        out.global(global, &globals[global])
    }
}

/// No lanes may be waiting at a `return`, so until the code is in gang form an `abort` stands for it.
pub fn leave(out: &mut Builder) {
    out.effect(Op::Abort, &[]);
}

pub fn context(out: &Builder) -> Value {
    out.function[out.function.body.expect("it is being built")].params[0]
}

/// The deref of a scalar some bytes from a pointer.
pub fn field(out: &mut Builder, base: Value, offset: i64, ty: Type) -> Value {
    let address = out.add_bytes(base, offset);
    out.cast(address, Mode::Generic, MemType::value(ty))
}

pub fn load_field(out: &mut Builder, base: Value, offset: i64, ty: Type) -> Value {
    let field = field(out, base, offset, ty);
    out.load(field)
}

/// Calls the function at an offset in the context, with the context before `args`.
pub fn call(out: &mut Builder, offset: usize, args: &[Value], results: &[Type]) -> Values {
    let callee = load_field(out, context(out), offset as i64, Type::PTR);
    call_pointer(out, callee, &[&[context(out)], args].concat(), results)
}

fn call_pointer(out: &mut Builder, callee: Value, args: &[Value], results: &[Type]) -> Values {
    let params = args.iter().map(|&it| Param::uniform(out.ty(it))).collect();
    let results = results.iter().copied().map(Param::uniform).collect();
    out.call_indirect(callee, &Signature { params, results, ..Signature::default() }, args)
}

/// Runs `stop` if the call has failed, or if the host wants it to end.
pub fn poll(out: &mut Builder, form: Form, context: Value, stop: impl FnOnce(&mut Builder)) {
    let place = |out: &mut Builder, offset: usize, ty| match form {
        Form::Lane => field(out, context, offset as i64, ty),
        Form::Gang => out.add_bytes(context, offset as i64),
    };
    let attention = place(out, offset_of!(Context, attention), Type::I32);
    let zero = out.int(Type::I32, 0);
    let attention = out.atomic(AtomicOp::Load, false, attention, &[zero]);
    let is_wanted = out.op(Op::Ne, &[attention, zero]);
    out.open_if(is_wanted, BranchHint::Rare, &[]);
    let attend = place(out, offset_of!(Context, attend), Type::PTR);
    let attend = out.value(InstKind::Load(Default::default()), &[attend], Type::PTR);
    let answer = call_pointer(out, attend, &[context], &[Type::I32])[0];
    let must_stop = out.op(Op::Ne, &[answer, zero]);
    out.open_if(must_stop, BranchHint::None, &[]);
    stop(out);
    out.close();
    out.close();
}
