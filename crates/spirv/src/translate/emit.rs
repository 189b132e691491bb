//! Building IR from operands that nothing has checked.

use std::cell::{Cell, RefCell, RefMut};

use abreast_ir::scopes::repair_scopes;
use abreast_ir::shader::ShaderOp;
use abreast_ir::{BranchHint, Builder, Flags, Function, InstKind, MemType, Op, Region, Scalar, Type, Value};

/// A builder whose calls nest, which folds constants, and which notes operands of the wrong type and goes on.
pub struct Emitter<'f> {
    builder: RefCell<Builder<'f>>,
    /// Whether float operations may be fused.
    pub contracts: Cell<bool>,
    pub has_mismatch: Cell<bool>,
    /// The variables of the function, which go to its start in the end.
    locals: Region,
}

impl<'f> Emitter<'f> {
    pub fn new(function: &'f mut Function) -> Emitter<'f> {
        let locals = function.new_region(&[]);
        Emitter {
            builder: Builder::define(function).into(),
            contracts: true.into(),
            has_mismatch: false.into(),
            locals,
        }
    }

    /// Carries values to the uses outside their regions, which SPIR-V allows.
    pub fn finish(&self) {
        let mut builder = self.build();
        let (body, locals) = (builder.region(), std::mem::take(&mut builder.function[self.locals].insts));
        builder.function[body].insts.splice(0..0, locals);
        repair_scopes(builder.function, &body);
    }

    /// A variable of each lane.
    pub fn local(&self, ty: MemType) -> Value {
        let mut outer = self.build();
        let span = outer.span;
        let mut builder = Builder::at_end(outer.function, self.locals);
        builder.span = span;
        builder.local(ty.per_lane())
    }

    pub fn shader(&self, op: ShaderOp, args: &[Value], results: &[Scalar]) -> Vec<Value> {
        let (mut builder, types): (_, Vec<Type>) = (self.build(), results.iter().map(|&it| it.into()).collect());
        let inst = builder.inst(InstKind::Shader(op), args, &types);
        builder.function[inst].results.to_vec()
    }

    /// Whether an index is from 0 up to `count`.
    pub fn in_bounds(&self, index: Value, count: Value) -> Value {
        match self.as_bits(index).zip(self.as_bits(count)) {
            Some((index, count)) if index < count => self.bool(true),
            _ => self.shader(ShaderOp::InBounds, &[index, count], &[Scalar::Bool])[0],
        }
    }

    /// No other method may be called while the result lives.
    pub fn build(&self) -> RefMut<'_, Builder<'f>> {
        self.builder.borrow_mut()
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.build().ty(value).scalar
    }

    pub fn as_bits(&self, value: Value) -> Option<u64> {
        self.build().function.as_bits(value)
    }

    pub fn constant(&self, scalar: Scalar, bits: u64) -> Value {
        self.build().function.constant(scalar.into(), bits)
    }

    pub fn i32(&self, value: i64) -> Value {
        self.constant(Scalar::I32, value as u64)
    }

    pub fn i64(&self, value: u64) -> Value {
        self.constant(Scalar::I64, value)
    }

    pub fn bool(&self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// An integer of the type that `like` has.
    pub fn int_like(&self, like: Value, value: i64) -> Value {
        self.constant(self.scalar(like), value as u64)
    }

    pub fn float_like(&self, like: Value, value: f64) -> Value {
        let scalar = self.scalar(like);
        self.constant(scalar, scalar.encode_float(value))
    }

    fn mismatch(&self, scalar: Scalar) -> Value {
        self.has_mismatch.set(true);
        self.constant(scalar, 0)
    }

    /// `value`, which must have this type.
    pub fn expect(&self, value: Value, scalar: Scalar) -> Value {
        if self.scalar(value) == scalar { value } else { self.mismatch(scalar) }
    }

    fn fold(&self, op: Op, args: &[Value], result: Scalar) -> Option<Value> {
        let bits: Vec<u64> = args.iter().map(|&arg| self.as_bits(arg)).collect::<Option<_>>()?;
        let types: Vec<Scalar> = args.iter().map(|&arg| self.scalar(arg)).collect();
        // A constant stays one: a divisor that would trap counts as 1.
        let by_one = || op.row().may_trap.then(|| op.fold(&types, &[bits[0], 1], result))?;
        op.fold(&types, &bits, result).or_else(by_one).map(|bits| self.constant(result, bits))
    }

    pub fn op(&self, op: Op, args: &[Value]) -> Value {
        let contracts = self.contracts.get() && matches!(op, Op::FAdd | Op::FSub | Op::FMul);
        self.op_with(op, if contracts { Flags::CONTRACT } else { Flags::NONE }, args)
    }

    pub fn op_with(&self, op: Op, flags: Flags, args: &[Value]) -> Value {
        let types: Vec<Type> = args.iter().map(|&arg| self.scalar(arg).into()).collect();
        let Some(result) = op.row().result_type(&types) else { return self.mismatch(Scalar::I32) };
        self.fold(op, args, result.scalar).unwrap_or_else(|| self.build().op_with(op, flags, args))
    }

    pub fn op_int(&self, op: Op, value: Value, constant: i64) -> Value {
        self.op(op, &[value, self.int_like(value, constant)])
    }

    pub fn op_float(&self, op: Op, value: Value, constant: f64) -> Value {
        self.op(op, &[value, self.float_like(value, constant)])
    }

    pub fn convert(&self, op: Op, value: Value, to: Scalar) -> Value {
        match self.scalar(value) {
            from if from == to => value,
            from if !op.row().accepts(&[from], Some(to)) => self.mismatch(to),
            _ => self.fold(op, &[value], to).unwrap_or_else(|| self.build().convert(op, value, to)),
        }
    }

    pub fn resize(&self, value: Value, to: Scalar, signed: bool) -> Value {
        let extend = if signed { Op::SExt } else { Op::ZExt };
        self.convert(if to.bits() < self.scalar(value).bits() { Op::Trunc } else { extend }, value, to)
    }

    /// The `i32` that is nearest to a signed integer.
    pub fn saturate_to_i32(&self, mut value: Value) -> Value {
        if self.scalar(value) == Scalar::I64 {
            value = self.op_int(Op::SMin, self.op_int(Op::SMax, value, i32::MIN.into()), i32::MAX.into());
        }
        self.resize(value, Scalar::I32, true)
    }

    /// The same bits as an integer.
    pub fn to_bits(&self, value: Value) -> Value {
        self.convert(Op::Bitcast, value, Scalar::int_of_bits(self.scalar(value).bits()).unwrap_or(Scalar::I8))
    }

    pub fn select(&self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.as_bits(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.op(Op::Select, &[condition, if_true, if_false]),
        }
    }

    pub fn member(&self, parent: Value, index: u32) -> Value {
        self.build().member(parent, index)
    }

    pub fn element(&self, parent: Value, index: Value) -> Value {
        self.build().element(parent, index)
    }

    pub fn load(&self, deref: Value) -> Value {
        self.build().load(deref)
    }

    pub fn store(&self, deref: Value, value: Value) {
        self.build().store(deref, value);
    }

    pub fn not(&self, value: Value) -> Value {
        self.op(Op::Not, &[value])
    }

    pub fn and(&self, a: Value, b: Value) -> Value {
        match self.bool(true) {
            yes if a == yes => b,
            yes if b == yes => a,
            _ => self.op(Op::And, &[a, b]),
        }
    }

    pub fn fadd(&self, a: Value, b: Value) -> Value {
        self.op(Op::FAdd, &[a, b])
    }

    pub fn fsub(&self, a: Value, b: Value) -> Value {
        self.op(Op::FSub, &[a, b])
    }

    pub fn fmul(&self, a: Value, b: Value) -> Value {
        self.op(Op::FMul, &[a, b])
    }

    pub fn fdiv(&self, a: Value, b: Value) -> Value {
        self.op(Op::FDiv, &[a, b])
    }

    /// NaN gives `least`.
    pub fn fclamp(&self, value: Value, least: f64, most: f64) -> Value {
        self.op_float(Op::FMin, self.op_float(Op::FMax, value, least), most)
    }

    /// Combines values from the first to the last.
    pub fn reduce(&self, op: Op, values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().reduce(|a, b| self.op(op, &[a, b])).unwrap_or_else(|| self.mismatch(Scalar::I32))
    }

    pub fn dot(&self, a: &[Value], b: &[Value]) -> Value {
        self.reduce(Op::FAdd, a.iter().zip(b).map(|(&a, &b)| self.fmul(a, b)))
    }

    /// What `then` gives, which has the types of `otherwise`, in the lanes where `condition` holds.
    pub fn when(&self, condition: Value, otherwise: &[Value], then: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        match self.as_bits(condition) {
            Some(0) => return otherwise.to_vec(),
            Some(_) => return then(),
            None => {}
        }
        let types: Vec<Type> = otherwise.iter().map(|&value| self.scalar(value).into()).collect();
        let condition = self.expect(condition, Scalar::Bool);
        self.build().open_if(condition, BranchHint::Likely, &types);
        let values = then();
        let mut builder = self.build();
        builder.yield_values(&values);
        builder.open_else();
        builder.yield_values(otherwise);
        builder.close().to_vec()
    }

    pub fn zeros(&self, scalars: &[Scalar]) -> Vec<Value> {
        scalars.iter().map(|&scalar| self.constant(scalar, 0)).collect()
    }

    /// An access that happens only `in_bounds`, and otherwise gives zeros of these types.
    pub fn guarded(&self, in_bounds: Value, results: &[Scalar], access: impl FnOnce() -> Vec<Value>) -> Vec<Value> {
        self.when(in_bounds, &self.zeros(results), access)
    }
}
