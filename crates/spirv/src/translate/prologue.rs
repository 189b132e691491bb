//! Descriptors, and what else is the same for a whole dispatch. It is computed once, and passed to the invocations.

use std::cell::RefCell;

use abreast_ir::{Layout, MemType, Mode, Op, Param, Region, Scalar, Value};
use rustc_hash::FxHashMap;

use super::emit::Emitter;
use crate::types::bytes;

/// Beyond so many parameters, constants are read where they are used.
const HOISTED_VALUES: usize = 256;

/// Where a descriptor lies.
#[derive(Clone, Copy)]
pub enum Descriptor {
    /// At this offset in the bindings.
    Fixed(u64),
    /// At this address. Unless it `exists`, it counts as one with no bytes or texels.
    Indexed { address: Value, exists: Value },
}

/// Something that follows from a descriptor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    Address {
        is_unique: bool,
    },
    /// An image's width, height or depth.
    Side(u32),
    /// How many elements of an array lie within a buffer, as an `i32`; at most `limit`.
    Count {
        first_end: u64,
        stride: u64,
        limit: u64,
    },
    /// A scalar in a buffer that is never written, or zero if it lies outside.
    Constant {
        offset: u64,
        scalar: Scalar,
    },
}

pub struct Prologue<'a> {
    emit: &'a Emitter<'a>,
    invocation: &'a Emitter<'a>,
    invocation_body: Region,
    /// The address of the bindings.
    bindings: Value,
    layout: Layout,
    results: RefCell<Vec<Value>>,
    /// The parameter for each fact of a fixed descriptor; under `None`, for the address of the bindings.
    params: RefCell<FxHashMap<Option<(u64, Fact)>, Value>>,
}

impl<'a> Prologue<'a> {
    pub fn new(emit: &'a Emitter<'a>, invocation: &'a Emitter<'a>, pointer_bytes: u32) -> Prologue<'a> {
        let (bindings, invocation_body) = (emit.build().params()[0], invocation.build().region());
        let layout = Layout { width: 1, pointer_bytes };
        Prologue {
            emit,
            invocation,
            invocation_body,
            bindings,
            layout,
            results: RefCell::default(),
            params: RefCell::default(),
        }
    }

    pub fn finish(self) {
        self.emit.build().return_values(&self.results.borrow());
    }

    pub fn has_room_for(&self, count: usize) -> bool {
        self.results.borrow().len() + count <= HOISTED_VALUES
    }

    /// The element of an array of descriptors that an `index` below its length names.
    pub fn indexed(&self, offset: u64, stride: u64, index: Value, exists: Value) -> Descriptor {
        let emit = self.invocation;
        let index = emit.resize(emit.select(exists, index, emit.int_like(index, 0)), Scalar::I64, false);
        let offset = emit.op_int(Op::Add, emit.op_int(Op::Mul, index, stride as i64), offset as i64);
        Descriptor::Indexed { address: emit.op(Op::PtrAdd, &[self.param(None, || self.bindings), offset]), exists }
    }

    /// The fact as a value of the invocation.
    pub fn get(&self, descriptor: Descriptor, fact: Fact) -> Value {
        match descriptor {
            Descriptor::Fixed(offset) => self.param(Some((offset, fact)), || {
                let address = self.emit.build().add_bytes(self.bindings, offset as i64);
                self.compute(self.emit, address, fact)
            }),
            Descriptor::Indexed { address, exists } => {
                let (emit, value) = (self.invocation, self.compute(self.invocation, address, fact));
                if matches!(fact, Fact::Address { .. }) {
                    value
                } else {
                    emit.select(exists, value, emit.int_like(value, 0))
                }
            }
        }
    }

    fn param(&self, key: Option<(u64, Fact)>, compute: impl FnOnce() -> Value) -> Value {
        *self.params.borrow_mut().entry(key).or_insert_with(|| {
            let value = compute();
            let param = Param::uniform(self.emit.scalar(value));
            self.results.borrow_mut().push(value);
            self.emit.build().function.signature.results.push(param);
            let function = &mut *self.invocation.build();
            let no_alias = matches!(key, Some((_, Fact::Address { is_unique: true })));
            function.function.signature.params.push(Param { no_alias, ..param });
            function.function.add_param(self.invocation_body, param.ty)
        })
    }

    fn compute(&self, emit: &Emitter, descriptor: Value, fact: Fact) -> Value {
        let pointer_bytes = u64::from(self.layout.pointer_bytes);
        let address = || load(emit, descriptor, 0, Scalar::Ptr);
        let size = || emit.resize(load(emit, descriptor, pointer_bytes, self.layout.pointer_int()), Scalar::I64, false);
        match fact {
            Fact::Address { .. } => address(),
            Fact::Side(axis) => load(emit, descriptor, pointer_bytes + 4 * u64::from(axis), Scalar::I32),
            Fact::Count { first_end, stride, limit } => {
                let reach = emit.op(Op::USubSat, &[emit.op_int(Op::Add, size(), stride as i64), emit.i64(first_end)]);
                let count = emit.op_int(Op::UDiv, reach, stride as i64);
                emit.resize(emit.op_int(Op::UMin, count, limit.min(i32::MAX as u64) as i64), Scalar::I32, false)
            }
            Fact::Constant { offset, scalar } => {
                let in_bounds = emit.op(Op::ULe, &[emit.i64(offset + bytes(scalar)), size()]);
                emit.guarded(in_bounds, &[scalar], || vec![load(emit, address(), offset, scalar)])[0]
            }
        }
    }
}

fn load(emit: &Emitter, base: Value, offset: u64, scalar: Scalar) -> Value {
    let mut builder = emit.build();
    let address = builder.add_bytes(base, offset as i64);
    let deref = builder.cast(address, Mode::Constant, MemType::value(scalar));
    builder.load(deref)
}
