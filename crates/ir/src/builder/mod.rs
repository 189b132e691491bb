//! Appending instructions to a function. Misuse is a fault of the compiler, and panics.

mod control;
mod lanes;
mod memory;

use abreast_base::Span;
use smallvec::SmallVec;

use crate::{Flags, Func, Function, Inst, InstKind, Op, Region, Scalar, Signature, Type, Value, Values};

/// Appends to the end of a region. Whatever is built after a terminator is dropped, so callers need not track dead code.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Given to each new instruction.
    pub span: Span,
    region: Region,
    /// The constructs being built, each with the region that holds it.
    open: Vec<(Inst, Region)>,
}

impl<'f> Builder<'f> {
    /// Notes how the code at `span` is done here.
    pub fn remark(&mut self, span: Span, choice: crate::Choice) {
        self.function.remarks.push(crate::Remark { span, region: self.region, choice });
    }

    /// Gives a declaration a body, which the caller must end with a terminator.
    pub fn define(function: &'f mut Function) -> Builder<'f> {
        let params: Vec<Type> = function.signature.params.iter().map(|param| param.ty).collect();
        let body = function.new_region(&params);
        function.body = Some(body);
        Builder::at_end(function, body)
    }

    pub fn at_end(function: &'f mut Function, region: Region) -> Builder<'f> {
        Builder { span: function.span, function, region, open: Vec::new() }
    }

    pub fn region(&self) -> Region {
        self.region
    }

    /// The parameters of the current region.
    pub fn params(&self) -> Values {
        self.function[self.region].params.clone()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn is_terminated(&self) -> bool {
        self.function[self.region].insts.last().is_some_and(|&last| self.function[last].kind.is_terminator())
    }

    /// Places an instruction that is in no region.
    pub fn append(&mut self, inst: Inst) {
        if !self.is_terminated() {
            self.function[self.region].insts.push(inst);
        }
    }

    pub fn inst(&mut self, kind: InstKind, args: &[Value], results: &[Type]) -> Inst {
        let inst = self.function.new_inst(kind, args, results, self.span);
        self.append(inst);
        inst
    }

    /// An instruction with one result.
    pub fn value(&mut self, kind: InstKind, args: &[Value], ty: Type) -> Value {
        let inst = self.inst(kind, args, &[ty]);
        self.function.result(inst)
    }

    pub fn int(&mut self, ty: impl Into<Type>, value: i64) -> Value {
        self.function.constant(ty.into(), value as u64)
    }

    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        let ty = ty.into();
        self.function.constant(ty, ty.scalar.encode_float(value))
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.function.constant(Type::BOOL, value.into())
    }

    /// An operation whose operands decide its result's type.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.op_with(op, Flags::NONE, args)
    }

    pub fn op_with(&mut self, op: Op, flags: Flags, args: &[Value]) -> Value {
        let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = op.row().result_type(&types).unwrap_or_else(|| panic!("{} gives nothing for {types:?}", op.name()));
        self.value(InstKind::Op(op, flags), args, ty)
    }

    /// An operation with no result.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.inst(InstKind::Op(op, Flags::NONE), args, &[]);
    }

    /// A conversion of each lane. To the type that it has, the value itself.
    pub fn convert(&mut self, op: Op, value: Value, to: Scalar) -> Value {
        let from = self.ty(value);
        if from.scalar == to {
            return value;
        }
        debug_assert!(op.row().accepts(&[from.scalar], Some(to)), "{} from {from} to {to:?}", op.name());
        self.value(InstKind::Op(op, Flags::NONE), &[value], from.with_scalar(to))
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, to: Scalar, signed: bool) -> Value {
        let extend = if signed { Op::SExt } else { Op::ZExt };
        self.convert(if to.bits() < self.ty(value).scalar.bits() { Op::Trunc } else { extend }, value, to)
    }

    /// An operation on a value and an integer constant of the same type.
    pub fn op_int(&mut self, op: Op, value: Value, constant: i64) -> Value {
        let constant = self.int(self.ty(value), constant);
        self.op(op, &[value, constant])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, &[condition, if_true, if_false])
    }

    /// Lane form: the number of the lowest active lane, as a uniform `i32`.
    pub fn first_active_lane(&mut self) -> Value {
        let active = self.op(Op::Active, &[]);
        let bits = self.op(Op::Ballot, &[active]);
        let lane = self.op(Op::TrailingZeros, &[bits]);
        self.convert(Op::Trunc, lane, Scalar::I32)
    }

    pub fn call(&mut self, callee: Func, signature: &Signature, args: &[Value]) -> Values {
        self.call_as(InstKind::Call(callee), signature, args)
    }

    pub fn call_indirect(&mut self, callee: Value, signature: &Signature, args: &[Value]) -> Values {
        self.call_as(InstKind::CallIndirect(signature.clone().into()), signature, &[&[callee], args].concat())
    }

    fn call_as(&mut self, kind: InstKind, signature: &Signature, args: &[Value]) -> Values {
        let results: Vec<Type> = signature.results.iter().map(|result| result.ty).collect();
        let call = self.inst(kind, args, &results);
        self.function[call].results.clone()
    }

    /// Gang form: `scalar` in each of `lanes` lanes.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        match self.function.as_bits(scalar) {
            _ if lanes == 1 => scalar,
            Some(bits) => self.function.constant(ty, bits),
            None => self.value(InstKind::Splat, &[scalar], ty),
        }
    }

    /// Gang form: see [`InstKind::Permute`].
    pub fn permute(&mut self, a: Value, b: Value, indices: &[u32]) -> Value {
        self.value(InstKind::Permute(indices.into()), &[a, b], self.ty(a).with_lanes(indices.len() as u32))
    }

    /// Gang form: the same bits as another type.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.value(InstKind::Reinterpret, &[value], ty) }
    }
}
