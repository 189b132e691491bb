//! Derefs: the casts and zero offsets that passing a pointer leaves behind once the call is inlined.

use abreast_ir::{Deref, Flags, Inst, InstKind, Op, Step, Type, Value};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn rewrite_deref(&mut self, inst: Inst) -> Option<Value> {
        let (this, args) = self.function.as_deref(self.function.result(inst))?;
        let (parent, parent_args) = self.function.as_deref(*args.first()?)?;
        let (mode, ty) = (parent.mode, this.ty.clone());
        match (&this.step, &parent.step, args, parent_args) {
            (Step::Cast, _, &[same], _) if parent.ty == ty => Some(same),
            (Step::Offset, _, &[same, index], _) if self.function.as_bits(index) == Some(0) => Some(same),
            (Step::Offset, Step::Element | Step::Offset, &[_, second], &[array, first])
                if self.adds_up(first, second) && self.is_dense(parent, array) =>
            {
                let step = parent.step.clone();
                let index = match self.function.as_bits(first) {
                    Some(0) => second,
                    _ => self.make(
                        InstKind::Op(Op::Add, Flags::NO_SIGNED_WRAP),
                        &[first, second],
                        self.function.ty(first),
                    ),
                };
                Some(self.make(InstKind::Deref(Deref { step, mode, ty }), &[array, index], Type::PTR))
            }
            _ => {
                if let InstKind::Deref(deref) = &mut self.function[inst].kind {
                    deref.mode = mode;
                }
                None
            }
        }
    }

    /// Whether the sum of two indices is known to fit their type.
    fn adds_up(&self, first: Value, second: Value) -> bool {
        let small = |index| self.function.as_int(index).is_some_and(|it| it.abs() < 1 << 30);
        self.function.as_bits(first) == Some(0)
            || (self.function.ty(first) == self.function.ty(second) && small(first) && small(second))
    }

    /// Whether stepping by the pointee's size is the same as stepping through `array`.
    fn is_dense(&self, element: &Deref, array: Value) -> bool {
        let stride_fits = |(array, _): (&Deref, _)| array.ty.stride(self.layout) == element.ty.size(self.layout);
        element.step == Step::Offset || self.function.as_deref(array).is_some_and(stride_fits)
    }
}
