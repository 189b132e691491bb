//! `new` and `delete`, over the C library's aligned allocation.

use abreast_ir::{self as ir, MemType, Op, Value, Values};
use abreast_target::Os;

use super::function::Lowering;
use super::operand::Lanes;
use crate::tree::{Expr, Initialiser};
use crate::types::Type;

/// That of the widest vector register, so that any block can be used for varying data.
const LEAST_ALIGNMENT: u32 = 64;

impl Lowering<'_, '_> {
    /// `ty` is the pointer that `new` gives. If it is varying, each lane gets a block of its own.
    pub fn allocate(&mut self, ty: &Type, count: Option<&Expr>, initialiser: Option<&Initialiser>) -> Values {
        let object = ty.pointee().expect("`new` gives a pointer");
        let layout = self.unit.program.layouts.of(object);
        let integer = self.unit.module.layout().pointer_int();
        let least = self.unit.options.force_alignment.unwrap_or(0).max(LEAST_ALIGNMENT);
        let alignment = self.ir.int(integer, layout.alignment.max(least).into());
        let mut size = self.ir.int(integer, layout.size as i64);
        if let Some(count) = count {
            let count = self.scalar(count);
            size = self.ir.op(Op::Mul, &[count, size]);
        }
        let mut pointer = self.zeros(ty);
        pointer[0] = if ty.is_varying() {
            self.allocate_for_lanes(size, alignment)
        } else {
            self.allocate_block(size, alignment)
        };
        if let Some(initialiser) = initialiser {
            let address = self.follow(&pointer, object);
            self.initialise(&address, initialiser, Lanes::Active);
        }
        pointer
    }

    fn allocate_for_lanes(&mut self, sizes: Value, alignment: Value) -> Value {
        let blocks = self.ir.local(MemType::value(ir::Type::PTR).per_lane());
        self.for_each_lane(|this, lane| {
            let size = this.ir.op(Op::Extract, &[sizes, lane]);
            let block = this.allocate_block(size, alignment);
            this.ir.store(blocks, block);
        });
        self.ir.load(blocks)
    }

    /// Null if there is no room.
    fn allocate_block(&mut self, size: Value, alignment: Value) -> Value {
        if self.unit.options.target.os == Os::Windows {
            return self.call_c("_aligned_malloc", &[size, alignment], &[ir::Type::PTR])[0];
        }
        let (block, null) = (self.ir.local(MemType::value(ir::Type::PTR)), self.ir.int(ir::Type::PTR, 0));
        self.ir.store(block, null);
        self.call_c("posix_memalign", &[block, alignment, size], &[ir::Type::I32]);
        self.ir.load(block)
    }

    pub fn delete(&mut self, pointer: &Expr) {
        let free = if self.unit.options.target.os == Os::Windows { "_aligned_free" } else { "free" };
        let blocks = self.scalar(pointer);
        if !pointer.ty.is_varying() {
            self.call_c(free, &[blocks], &[]);
            return;
        }
        self.for_each_lane(|this, lane| {
            let block = this.ir.op(Op::Extract, &[blocks, lane]);
            this.call_c(free, &[block], &[]);
        });
    }
}
