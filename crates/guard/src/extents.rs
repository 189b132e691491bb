//! Copies a function, gives each of its pointers an extent, and puts a check before each access and division.

use std::mem;

use abreast_ir::{
    Access, AtomicOp, Builder, Deref, Flags, Func, Function, Inst, InstKind, Layout, MemType, Mode, Op, PrintPiece,
    Region, Span, Step, Type, Value, ValueDef,
};
use abreast_runtime::checked::{self, Cause};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::arithmetic::{op, op_int, wide};
use crate::checks::{self, Check};
use crate::reach::task_handles;
use crate::{Guard, shadows};

/// Where a pointer is in its object, in bytes. All three are `i64`.
#[derive(Clone, Copy)]
pub struct Extent {
    pub offset: Value,
    pub size: Value,
    /// The address of the object's [shadow](crate::shadows), or else what [`checked::tag`] gives.
    pub tag: Value,
}

impl Extent {
    pub fn parts(self) -> [Value; 3] {
        [self.offset, self.size, self.tag]
    }
}

/// A copy with all its checks.
pub struct Instrumented {
    pub function: Function,
    /// The results of the operations that promised not to overflow. Nothing may rely on that until it is tested.
    pub promised: EntitySet<Value>,
    /// The parameters that point to a struct which was passed by value.
    pub records: Vec<Value>,
}

pub struct Instrumenter<'g, 'a> {
    pub guard: &'g mut Guard<'a>,
    layout: Layout,
    extents: FxHashMap<Value, Extent>,
    promised: EntitySet<Value>,
    /// The variable with the bytes of stack that are left.
    pub stack: Value,
    pub handles: Vec<Value>,
    /// The last in the user's text, which stands for those of the library.
    span: Span,
}

pub fn instrument(guard: &mut Guard, func: Func) -> Instrumented {
    let module = &*guard.host.module;
    let (mut function, declaration) = (module.functions[func].clone(), &module.functions[guard.copies[&func]]);
    let (body, handles) = (function.body.expect("only definitions are copied"), task_handles(module, &function));
    let (params, insts) = (mem::take(&mut function[body].params), mem::take(&mut function[body].insts));
    let by_value = params.iter().zip(&function.signature.params).filter(|(_, it)| it.record.is_some());
    let records = by_value.map(|(&param, _)| param).collect();
    (function.name, function.signature) = (declaration.name.clone(), declaration.signature.clone());
    (function.linkage, function.inlining) = (declaration.linkage, declaration.inlining);
    let [_, given_stack] = [Type::PTR, Type::I64].map(|ty| function.add_param(body, ty));
    function[body].params.extend(params.iter().copied());

    let mut out = Builder::at_end(&mut function, body);
    let stack = out.local(MemType::value(Type::I64));
    out.store(stack, given_stack);
    let (layout, span) = (module.layout(), out.span);
    let (extents, promised) = Default::default();
    let mut this = Instrumenter { guard, layout, extents, promised, stack, handles, span };
    this.add_extents(out.function, &params, |function| function.add_param(body, Type::I64));
    // Wherever the function leaves, it must find what it has launched.
    for handle in this.handles.clone() {
        out.append(out.function.def_inst(handle).expect("a handle is a variable"));
        let null = out.int(Type::PTR, 0);
        out.store(handle, null);
        this.whole(&mut out, handle, 8, checked::VARIABLE);
    }
    this.insts(&mut out, insts);
    Instrumented { promised: this.promised, records, function }
}

impl Instrumenter<'_, '_> {
    /// One that reaches nothing, for a pointer of unknown origin.
    pub fn extent(&self, out: &mut Builder, pointer: Value) -> Extent {
        let zero = out.int(Type::I64, 0);
        self.extents.get(&pointer).copied().unwrap_or(Extent { offset: zero, size: zero, tag: zero })
    }

    pub fn set_extent(&mut self, pointer: Value, extent: Extent) {
        self.extents.insert(pointer, extent);
    }

    /// Those of the pointers among some values, in their order.
    pub fn extents_of(&self, out: &mut Builder, values: &[Value]) -> Vec<Value> {
        let pointers: Vec<Value> = values.iter().copied().filter(|&it| out.ty(it) == Type::PTR).collect();
        pointers.into_iter().flat_map(|it| self.extent(out, it).parts()).collect()
    }

    /// Gives the pointers among some parameters or results three more of their kind.
    pub fn add_extents(&mut self, function: &mut Function, values: &[Value], add: impl Fn(&mut Function) -> Value) {
        for &pointer in values {
            if function.ty(pointer) == Type::PTR {
                self.set_extent(pointer, Extent { offset: add(function), size: add(function), tag: add(function) });
            }
        }
    }

    fn whole(&mut self, out: &mut Builder, object: Value, size: u64, tag: i64) {
        let [offset, size, tag] = [0, size as i64, tag].map(|it| out.int(Type::I64, it));
        self.set_extent(object, Extent { offset, size, tag });
    }

    fn region(&mut self, function: &mut Function, region: Region) {
        let insts = mem::take(&mut function[region].insts);
        self.insts(&mut Builder::at_end(function, region), insts);
    }

    fn insts(&mut self, out: &mut Builder, insts: Vec<Inst>) {
        let mut insts = insts.into_iter().peekable();
        while let Some(inst) = insts.next() {
            let span = out.function[inst].span;
            if span != self.span && (self.guard.host.locate)(span).is_some() {
                self.span = span;
            }
            out.span = self.span;
            if let InstKind::Print(print) = out.function[inst].kind.clone()
                && let [PrintPiece::Text(message)] = &print.pieces[..]
                && insts.next_if(|&it| matches!(out.function[it].kind, InstKind::Op(Op::Abort, _))).is_some()
            {
                self.guard.host.fail_with_text(out, Cause::Assertion, message.trim_ascii_end(), &[]);
            } else {
                self.inst(out, inst);
            }
        }
    }

    fn inst(&mut self, out: &mut Builder, inst: Inst) {
        let is_join = out.function[inst].kind.is_terminator() || matches!(out.function[inst].kind, InstKind::Loop(_));
        for (position, arg) in out.function[inst].args.clone().into_iter().enumerate() {
            // An access and its check must agree on what it is.
            if !is_join && *out.function.def(arg) == ValueDef::Unspecified {
                out.function[inst].args[position] = out.int(out.ty(arg), 0);
            }
        }
        let data = out.function[inst].clone();
        match &data.kind {
            InstKind::Deref(_) if self.handles.contains(&data.results[0]) => {}
            InstKind::Deref(deref) => {
                out.append(inst);
                self.deref(out, deref, &data.args, data.results[0]);
            }
            &InstKind::Op(op, flags) => self.operation(out, inst, op, flags),
            &InstKind::Load(access) | &InstKind::Store(access) => self.access(out, inst, access),
            InstKind::Atomic { op, .. } => {
                let bytes = out.int(Type::I64, self.layout.bytes(out.ty(data.args[1]).scalar) as i64);
                self.check(out, data.args[0], bytes, *op != AtomicOp::Load);
                out.append(inst);
            }
            InstKind::Call(_) | InstKind::CallIndirect(_) => self.call(out, inst),
            _ => {
                if is_join {
                    let extents = self.extents_of(out, &data.args);
                    out.function[inst].args.extend(extents);
                }
                if !data.regions.is_empty() {
                    self.add_extents(out.function, &data.results, |function| function.add_result(inst, Type::I64));
                }
                out.append(inst);
                for &region in &data.regions {
                    let params = out.function[region].params.clone();
                    self.add_extents(out.function, &params, |function| function.add_param(region, Type::I64));
                    self.region(out.function, region);
                }
            }
        }
    }

    fn deref(&mut self, out: &mut Builder, deref: &Deref, args: &[Value], pointer: Value) {
        let size = deref.ty.size(self.layout);
        let bytes = match deref.step {
            Step::Local(_) if shadows::holds_pointers(&deref.ty) => {
                let tag = shadows::declare(out, size);
                self.whole(out, pointer, size, 0);
                return self.set_extent(pointer, Extent { tag, ..self.extent(out, pointer) });
            }
            Step::Global(global) => {
                let tag = shadows::tag_of_global(
                    out,
                    self.guard.host.module,
                    global,
                    self.guard.shadows.get(&global).copied(),
                );
                self.whole(out, pointer, size, 0);
                return self.set_extent(pointer, Extent { tag, ..self.extent(out, pointer) });
            }
            Step::Local(_) => return self.whole(out, pointer, size, checked::VARIABLE),
            Step::Cast => out.int(Type::I64, 0),
            Step::Member(index) => out.int(Type::I64, out.deref_of(args[0]).ty.offset_of(index, self.layout) as i64),
            Step::Element | Step::Offset => {
                let (index, stride) = (wide(out, args[1]), self.stride(out.function, pointer).unwrap_or(0));
                op_int(out, Op::Mul, index, stride as i64)
            }
        };
        self.move_by(out, args[0], bytes, pointer);
    }

    /// That of the index of a deref, if it has one.
    fn stride(&self, function: &Function, pointer: Value) -> Option<u64> {
        match function.as_deref(pointer)? {
            (Deref { step: Step::Offset, ty, .. }, _) => Some(ty.size(self.layout)),
            (Deref { step: Step::Element, .. }, args) => Some(function.as_deref(args[0])?.0.ty.stride(self.layout)),
            _ => None,
        }
    }

    fn move_by(&mut self, out: &mut Builder, from: Value, bytes: Value, to: Value) {
        let extent = self.extent(out, from);
        self.set_extent(to, Extent { offset: op(out, Op::Add, &[extent.offset, bytes]), ..extent });
    }

    pub fn check(&mut self, out: &mut Builder, address: Value, bytes: Value, writes: bool) {
        let Extent { offset, size, tag } = self.extent(out, address);
        let chain = std::iter::successors(Some(address), |&it| out.function.as_deref(it)?.1.first().copied());
        let unit = chain.filter_map(|it| self.stride(out.function, it)).last();
        let unit = unit.or(out.function.as_deref(address).map(|(it, _)| it.ty.size(self.layout))).unwrap_or(1);
        let (unit, zero) = (out.int(Type::I64, unit as i64), out.int(Type::I64, 0));
        let forbidden = op_int(out, Op::And, tag, if writes { checked::READ_ONLY } else { 0 });
        let (is_allowed, is_empty) = (op(out, Op::Eq, &[forbidden, zero]), op(out, Op::Eq, &[bytes, zero]));
        let (limit, offset) =
            (op(out, Op::Select, &[is_allowed, size, zero]), op(out, Op::Select, &[is_empty, zero, offset]));
        checks::mark(out, Check::Access { offset, bytes, limit, size, unit, tag });
    }

    fn access(&mut self, out: &mut Builder, inst: Inst, access: Access) {
        let (args, writes) = (out.function[inst].args.clone(), out.function[inst].kind.is_store());
        // Nothing vouches for more alignment than a scalar's, or for what follows a member of a struct that was cast.
        let padded = access.padded && out.function.is_local(out.function.root(args[0]));
        let access = Access { all_lanes: access.all_lanes, padded, ..Access::default() };
        out.function[inst].kind = if writes { InstKind::Store(access) } else { InstKind::Load(access) };
        let ty = out.deref_of(args[0]).ty.clone();
        let bytes = out.int(Type::I64, ty.size(self.layout) as i64);
        self.check(out, args[0], bytes, writes);
        out.append(inst);
        if ty.as_value() == Some(Type::PTR) && !self.handles.contains(&args[0]) {
            let place = (args[0], self.extent(out, args[0]));
            if writes {
                let extent = self.extent(out, args[1]);
                shadows::store(out, place, (args[1], extent), access);
            } else {
                let pointer = out.function.result(inst);
                self.set_extent(pointer, shadows::load(out, place, pointer));
            }
        }
    }

    fn operation(&mut self, out: &mut Builder, inst: Inst, operation: Op, flags: Flags) {
        let (args, result) = (out.function[inst].args.clone(), out.function[inst].results.first().copied());
        out.function[inst].kind = InstKind::Op(operation, flags.without_promises());
        self.promised.extend(result.filter(|_| flags.has(Flags::NO_SIGNED_WRAP)));
        match (operation, &args[..]) {
            (Op::SDiv | Op::SRem | Op::UDiv | Op::URem, &[dividend, divisor]) => {
                let is_signed = matches!(operation, Op::SDiv | Op::SRem);
                let dividend = if is_signed { dividend } else { out.int(out.ty(divisor), 0) };
                let check = Check::division(out, dividend, divisor);
                checks::mark(out, check);
            }
            (Op::CopyBytes | Op::MoveBytes, &[to, from, bytes]) => {
                self.check(out, from, bytes, false);
                self.check(out, to, bytes, true);
            }
            (Op::FillBytes, &[to, _, bytes]) => self.check(out, to, bytes, true),
            (Op::CompressStore, &[to, value, chosen]) => {
                let lanes = out.op(Op::Ballot, &[chosen]);
                let count = out.op(Op::PopCount, &[lanes]);
                let bytes = op_int(out, Op::Mul, count, self.layout.bytes(out.ty(value).scalar) as i64);
                let scalars = out.cast(to, Mode::Generic, MemType::value(out.ty(value)));
                self.set_extent(scalars, self.extent(out, to));
                self.check(out, scalars, bytes, true);
            }
            (Op::StackAlloc, &[size]) => {
                let stack = out.load(self.stack);
                let is_exhausted = out.op(Op::ULt, &[stack, size]);
                self.guard.host.fail_if(out, is_exhausted, Cause::Stack, &[]);
                let (left, zero) = (out.op(Op::Sub, &[stack, size]), out.int(Type::I64, 0));
                let left = out.op_int(Op::USubSat, left, 64);
                out.store(self.stack, left);
                self.set_extent(
                    out.function.result(inst),
                    Extent { offset: zero, size, tag: out.int(Type::I64, checked::VARIABLE) },
                );
            }
            (Op::Assume, &[holds]) => {
                let fails = out.op(Op::Not, &[holds]);
                return self.guard.host.fail_if(out, fails, Cause::Assumption, &[]);
            }
            (Op::Abort, _) => return self.guard.host.fail(out, Cause::Assertion, &[]),
            _ => {}
        }
        out.append(inst);
        let Some(pointer) = result.filter(|&it| out.ty(it) == Type::PTR) else { return };
        match operation {
            Op::PtrAdd => self.move_by(out, args[0], args[1], pointer),
            Op::Restrict => self.set_extent(pointer, self.extent(out, args[0])),
            Op::Select | Op::Extract | Op::Insert | Op::Shuffle | Op::Shuffle2 => {
                let [offset, size, tag] = [0, 1, 2].map(|part| {
                    let of =
                        |&arg: &Value| if out.ty(arg) == Type::PTR { self.extent(out, arg).parts()[part] } else { arg };
                    let args: Vec<Value> = args.iter().map(of).collect();
                    out.op(operation, &args)
                });
                self.set_extent(pointer, Extent { offset, size, tag });
            }
            _ => {}
        }
    }
}
