//! Derefs, loads, stores and copies.

use crate::{
    Access, AtomicOp, Builder, Deref, Global, GlobalData, InstKind, Local, MemKind, MemType, Mode, Op, Step, Type,
    Unroll, Value,
};

/// Arrays up to this long are copied without a loop, so that they can be split into scalars.
const STRAIGHT_COPY_LENGTH: u64 = 4;

impl Builder<'_> {
    fn deref(&mut self, step: Step, mode: Mode, ty: MemType, args: &[Value]) -> Value {
        self.value(InstKind::Deref(Deref { step, mode, ty }), args, Type::PTR)
    }

    /// What is known of a pointer that is a deref.
    pub fn deref_of(&self, pointer: Value) -> &Deref {
        self.function.as_deref(pointer).expect("the pointer is a deref").0
    }

    /// Declares a variable that lives until the current region ends.
    pub fn local(&mut self, ty: MemType) -> Value {
        self.local_with(ty, Local::default())
    }

    pub fn local_with(&mut self, ty: MemType, local: Local) -> Value {
        self.deref(Step::Local(local), Mode::Local, ty, &[])
    }

    pub fn global(&mut self, global: Global, data: &GlobalData) -> Value {
        self.deref(Step::Global(global), data.mode, data.ty.clone(), &[])
    }

    pub fn member(&mut self, parent: Value, index: u32) -> Value {
        let Deref { mode, ty, .. } = self.deref_of(parent);
        self.deref(Step::Member(index), *mode, ty.part(index).expect("the struct has this member"), &[parent])
    }

    /// `index` is a signed `i32` or `i64`.
    pub fn element(&mut self, parent: Value, index: Value) -> Value {
        let Deref { mode, ty, .. } = self.deref_of(parent);
        self.deref(Step::Element, *mode, ty.part(0).expect("the parent is an array"), &[parent, index])
    }

    /// `parent + index`, as in C.
    pub fn offset(&mut self, parent: Value, index: Value) -> Value {
        let Deref { mode, ty, .. } = self.deref_of(parent);
        self.deref(Step::Offset, *mode, ty.clone(), &[parent, index])
    }

    pub fn cast(&mut self, pointer: Value, mode: Mode, ty: MemType) -> Value {
        self.deref(Step::Cast, mode, ty, &[pointer])
    }

    /// `pointer + bytes`, for a scalar pointer.
    pub fn add_bytes(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes);
        self.op(Op::PtrAdd, &[pointer, bytes])
    }

    pub fn load(&mut self, deref: Value) -> Value {
        self.load_with(deref, Access::default())
    }

    pub fn load_with(&mut self, deref: Value, access: Access) -> Value {
        let ty = self.deref_of(deref).ty.as_value().expect("an aggregate is not loaded");
        self.value(InstKind::Load(access), &[deref], ty)
    }

    pub fn store(&mut self, deref: Value, value: Value) {
        self.store_with(deref, value, Access::default());
    }

    pub fn store_with(&mut self, deref: Value, value: Value, access: Access) {
        self.inst(InstKind::Store(access), &[deref, value], &[]);
    }

    /// The first store to a part of a new variable: inactive lanes get their value too.
    pub fn initialise(&mut self, deref: Value, value: Value) {
        self.store_with(deref, value, Access { all_lanes: true, ..Access::default() });
    }

    /// See [`InstKind::Atomic`] for the `operands` after the address.
    pub fn atomic(&mut self, op: AtomicOp, per_lane: bool, address: Value, operands: &[Value]) -> Value {
        self.value(InstKind::Atomic { op, per_lane }, &[&[address], operands].concat(), self.ty(operands[0]))
    }

    /// Copies scalar by scalar, with `access` on the stores. The two derefs have the same structure, but may differ in
    /// their layouts and in which parts are per lane.
    pub fn copy(&mut self, to: Value, from: Value, access: Access) {
        let ty = self.deref_of(to).ty.clone();
        let copy_element = |builder: &mut Self, index| {
            let (to, from) = (builder.element(to, index), builder.element(from, index));
            builder.copy(to, from, access);
        };
        match *ty.lane_kind() {
            MemKind::Struct { ref members, .. } => {
                for index in 0..members.len() as u32 {
                    let (to, from) = (self.member(to, index), self.member(from, index));
                    self.copy(to, from, access);
                }
            }
            MemKind::Array { ref element, length, .. }
                if length <= STRAIGHT_COPY_LENGTH && element.as_value().is_some() =>
            {
                for index in 0..length {
                    let index = self.int(Type::I32, index as i64);
                    copy_element(self, index);
                }
            }
            MemKind::Array { length, .. } => {
                let count = self.int(if length > i32::MAX as u64 { Type::I64 } else { Type::I32 }, length as i64);
                self.repeat(count, Unroll::Auto, copy_element);
            }
            MemKind::Value(_) | MemKind::Lanes(_) => {
                let value = self.load(from);
                self.store_with(to, value, access);
            }
        }
    }
}
