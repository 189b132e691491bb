//! What every sequence is written with: a builder that knows the target, and what the sequences share.

use std::ops::{Deref, DerefMut};

use abreast_ir::{
    Access, BranchHint, Builder, Flags, Function, Global, GlobalData, Initialiser, Inst, InstKind, Layout, Local,
    MemType, Mode, Op, Scalar, Type, Value, Values,
};
use abreast_target::{Feature, Target};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use crate::Options;
use abreast_analysis::{Range, Ranges};

const SCRATCH_ALIGN: u64 = 64;

/// What lasts while a module is legalised.
pub struct Context<'m> {
    pub target: Target,
    pub options: Options,
    pub layout: Layout,
    pub globals: &'m mut PrimaryMap<Global, GlobalData>,
    pub frame: Frame,
}

/// What lasts while a function is legalised.
#[derive(Clone, Default)]
pub struct Frame {
    pub ranges: Ranges,
    /// The variable that holds the scratch memory, and the pointer to it.
    scratch: Option<(Value, Value)>,
    scratch_bytes: u64,
    pub widest_overrun: u64,
    /// The variables that a scatter writes.
    pub scattered: Vec<Value>,
    /// The local variables that no other thread knows, and those that need margins.
    pub private: FxHashSet<Value>,
    pub with_margins: FxHashSet<Value>,
    /// Local variables, each with a size that it must have in the end.
    pub grown_locals: Vec<(Value, u64)>,
}

impl<'m> Context<'m> {
    pub fn new(
        target: Target,
        options: Options,
        layout: Layout,
        globals: &'m mut PrimaryMap<Global, GlobalData>,
    ) -> Context<'m> {
        Context { target, options, layout, globals, frame: Frame::default() }
    }

    /// As [`abreast_ir::rewrite`].
    pub fn rewrite(
        &mut self,
        function: &mut Function,
        mut rule: impl FnMut(&mut Emitter, Inst) -> Option<Values>,
    ) -> bool {
        abreast_ir::rewrite(function, |builder, inst| rule(&mut Emitter { builder, context: self }, inst))
    }

    /// Gives the size of the function's widest load that may run past the end of its object.
    pub fn finish(&mut self, function: &mut Function) -> u64 {
        let frame = std::mem::take(&mut self.frame);
        let scratch = frame.scratch.map(|(local, _)| (local, frame.scratch_bytes + SCRATCH_ALIGN));
        for (local, size) in scratch.into_iter().chain(frame.grown_locals) {
            let declaration = function.def_inst(local).expect("a local variable is declared");
            if let InstKind::Deref(deref) = &mut function[declaration].kind
                && deref.ty.size(self.layout) < size
            {
                deref.ty = bytes(size);
            }
        }
        if !frame.with_margins.is_empty() {
            crate::memory::add_margins(self, function, &frame.with_margins);
        }
        frame.widest_overrun
    }
}

fn bytes(count: u64) -> MemType {
    MemType::array(MemType::value(Type::I8), count, 1)
}

/// An instruction from the table of operations that has a result.
pub struct Operation {
    pub op: Op,
    pub flags: Flags,
    pub args: Values,
    pub result: Type,
}

impl Operation {
    pub fn of(function: &Function, inst: Inst) -> Option<Operation> {
        let data = &function[inst];
        let InstKind::Op(op, flags) = data.kind else { return None };
        Some(Operation { op, flags, args: data.args.clone(), result: function.ty(*data.results.first()?) })
    }
}

pub struct Emitter<'a, 'f, 'm> {
    builder: &'a mut Builder<'f>,
    pub context: &'a mut Context<'m>,
}

impl<'f> Deref for Emitter<'_, 'f, '_> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        self.builder
    }
}

impl DerefMut for Emitter<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.builder
    }
}

impl Emitter<'_, '_, '_> {
    pub fn has(&self, feature: Feature) -> bool {
        self.context.target.has(feature)
    }

    pub fn register_bytes(&self) -> u32 {
        self.context.target.register_bytes()
    }

    /// The widest register that integer instructions work on.
    pub fn integer_register_bytes(&self) -> u32 {
        if self.has(Feature::Avx2) { self.register_bytes() } else { 16 }
    }

    pub fn bytes_of(&self, scalar: Scalar) -> u32 {
        self.context.layout.bytes(scalar) as u32
    }

    /// The integer that is as wide as `scalar` in memory.
    pub fn int_like(&self, scalar: Scalar) -> Scalar {
        int_of_bytes(self.bytes_of(scalar))
    }

    pub fn range(&mut self, value: Value) -> Range {
        self.context.frame.ranges.of(self.builder.function, value)
    }

    /// The same bits in each lane as another scalar of the same size.
    pub fn retype(&mut self, value: Value, to: Scalar) -> Value {
        match (self.ty(value).scalar, to) {
            (from, to) if from == to => value,
            (Scalar::Ptr, _) => {
                let int = self.int_like(Scalar::Ptr);
                let address = self.convert(Op::PtrToInt, value, int);
                self.retype(address, to)
            }
            (_, Scalar::Ptr) => {
                let address = self.retype(value, self.int_like(Scalar::Ptr));
                self.convert(Op::IntToPtr, address, to)
            }
            _ => self.convert(Op::Bitcast, value, to),
        }
    }

    pub fn as_int(&mut self, value: Value) -> Value {
        self.retype(value, self.int_like(self.ty(value).scalar))
    }

    /// An operation on a value and a float constant of the same type.
    pub fn op_float(&mut self, op: Op, value: Value, constant: f64) -> Value {
        let ty = self.ty(value);
        let constant = self.float(ty, constant);
        self.op(op, &[value, constant])
    }

    /// `value` where `mask` is on, else zero.
    pub fn or_zero(&mut self, mask: Value, value: Value) -> Value {
        if self.is_all_on(mask) {
            return value;
        }
        let ty = self.ty(value);
        let zero = self.int(ty, 0);
        self.select(mask, value, zero)
    }

    pub fn is_all_on(&self, mask: Value) -> bool {
        self.function.as_bits(mask) == Some(1)
    }

    pub fn intrinsic(&mut self, name: &str, args: &[Value], result: Type) -> Value {
        self.value(InstKind::Intrinsic { name: format!("llvm.{name}").into(), pure: true }, args, result)
    }

    pub fn impure_intrinsic(&mut self, name: &str, args: &[Value], results: &[Type]) -> Values {
        let call = self.inst(InstKind::Intrinsic { name: format!("llvm.{name}").into(), pure: false }, args, results);
        self.function[call].results.clone()
    }

    /// Loads from `pointer + offset`, aligned or not.
    pub fn load_at(&mut self, pointer: Value, offset: i64, ty: Type) -> Value {
        let address = self.add_bytes(pointer, offset);
        self.value(InstKind::Load(UNALIGNED), &[address], ty)
    }

    /// The same. An odd number of lanes comes as two vectors that overlap, where LLVM would take a piece for each bit of it.
    pub fn load_lanes(&mut self, pointer: Value, offset: i64, ty: Type) -> Value {
        if ty.lanes.count_ones() <= 2 || self.vector_bytes(ty) > 2 * self.register_bytes() {
            return self.load_at(pointer, offset, ty);
        }
        let (part, element) = (1 << ty.lanes.ilog2(), self.bytes_of(ty.scalar));
        let [low, high] = [0, ty.lanes - part]
            .map(|first| self.load_at(pointer, offset.wrapping_add((first * element).into()), ty.with_lanes(part)));
        let indices: Vec<u32> =
            (0..ty.lanes).map(|lane| if lane < part { lane } else { lane + 2 * part - ty.lanes }).collect();
        self.permute(low, high, &indices)
    }

    pub fn store_at(&mut self, pointer: Value, offset: i64, value: Value) {
        let address = self.add_bytes(pointer, offset);
        self.store_with(address, value, UNALIGNED);
    }

    /// Runs `body` if a scalar condition holds.
    pub fn when(&mut self, condition: Value, hint: BranchHint, body: impl FnOnce(&mut Self)) {
        self.open_if(condition, hint, &[]);
        body(self);
        self.close();
    }

    /// At least `size` bytes of the frame, which the next sequence may overwrite.
    pub fn scratch(&mut self, size: u64) -> Value {
        self.context.frame.scratch_bytes = self.context.frame.scratch_bytes.max(size);
        let scratch = self.context.frame.scratch.unwrap_or_else(|| self.declare_scratch());
        self.context.frame.scratch = Some(scratch);
        scratch.1
    }

    /// Aligns by hand: LLVM then neither realigns the frame nor turns a choice between pointers into a branch in order
    /// to keep the memory in registers.
    fn declare_scratch(&mut self) -> (Value, Value) {
        let address_type = self.int_like(Scalar::Ptr);
        let function = &mut *self.builder.function;
        let prologue = function.new_region(&[]);
        let mut builder = Builder::at_end(function, prologue);
        let local = builder.local_with(bytes(0), Local { align: 1, debug: None });
        let inside = builder.add_bytes(local, SCRATCH_ALIGN as i64 - 1);
        let high_bits = builder.int(address_type, -(SCRATCH_ALIGN as i64));
        let name = format!("llvm.ptrmask.p0.{}", address_type.name()).into();
        let pointer = builder.value(InstKind::Intrinsic { name, pure: true }, &[inside, high_bits], Type::PTR);
        let insts = std::mem::take(&mut function[prologue].insts);
        let body = function.body.expect("only a definition is rewritten");
        function[body].insts.splice(0..0, insts);
        (local, pointer)
    }

    /// The address of constant bytes, which the module holds once under `name`.
    pub fn table(&mut self, name: &str, contents: impl FnOnce() -> Vec<u8>) -> Value {
        let (globals, name) = (&mut *self.context.globals, format!("abreast.{name}"));
        let is_table = |&(_, data): &(Global, &GlobalData)| data.name.starts_with("abreast.");
        let known =
            globals.iter().rev().take_while(is_table).find(|(_, data)| data.name == name).map(|(global, _)| global);
        let global = known.unwrap_or_else(|| {
            let contents = contents();
            let data = GlobalData::new(name, Mode::Constant, bytes(contents.len() as u64), 64);
            let initialiser = Some(Initialiser { bytes: contents, relocations: Vec::new() });
            globals.push(GlobalData { initialiser, ..data })
        });
        self.builder.global(global, &globals[global])
    }
}

pub const UNALIGNED: Access = Access { align: 1, streaming: false, all_lanes: false, padded: false };

pub fn int_of_bytes(bytes: u32) -> Scalar {
    Scalar::int_of_bits(8 * bytes).expect("an integer has this size")
}
