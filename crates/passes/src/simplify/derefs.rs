//! Derefs: the casts and zero offsets that passing a pointer leaves behind once the call is inlined, and loads
//! of constants.

use abreast_ir::{Deref, Flags, Global, Inst, InstKind, MemType, Mode, Op, Step, Type, Value};

use super::Simplifier;

const LONG_CHAIN: usize = 8;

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
            // A pointer that is stepped again and again would make every walk to its root longer.
            (Step::Offset, Step::Offset, &[_, second], &[start, first]) if self.is_long_chain(start) => {
                let indices = [first, second].map(|index| match self.function.ty(index) {
                    Type::I64 => index,
                    _ => self.op(Op::SExt, &[index], Type::I64),
                });
                let index = self.op(Op::Add, &indices, Type::I64);
                Some(self.make(InstKind::Deref(Deref { step: Step::Offset, mode, ty }), &[start, index], Type::PTR))
            }
            _ => {
                if let InstKind::Deref(deref) = &mut self.function[inst].kind {
                    deref.mode = mode;
                }
                None
            }
        }
    }

    fn is_long_chain(&self, pointer: Value) -> bool {
        let parent = |&pointer: &Value| self.function.as_deref(pointer)?.1.first().copied();
        std::iter::successors(Some(pointer), parent).nth(LONG_CHAIN).is_some()
    }

    /// A load from a constant table at a constant place.
    pub(super) fn fold_load(&mut self, inst: Inst) -> Option<Value> {
        let data = &self.function[inst];
        let (InstKind::Load(_), &[address]) = (&data.kind, &data.args[..]) else { return None };
        let ty = self.function.ty(data.results[0]);
        self.function.as_deref(address).filter(|(it, _)| it.mode == Mode::Constant && it.ty == MemType::value(ty))?;
        let (global, offset) = self.place_in_global(address)?;
        let global = &self.module.globals[global];
        let initialiser = global.initialiser.as_ref().filter(|it| it.relocations.is_empty())?;
        let layout = self.module.layout();
        let end = offset
            .checked_add(layout.bytes(ty.scalar))
            .filter(|&end| end <= global.ty.size(layout) && !ty.is_vector())?;
        let byte = |at: u64| u64::from(initialiser.bytes.get(at as usize).copied().unwrap_or(0));
        let bits = (offset..end).rev().fold(0, |bits, at| bits << 8 | byte(at));
        Some(self.function.constant(ty, if ty == Type::BOOL { (bits != 0).into() } else { bits }))
    }

    fn place_in_global(&self, address: Value) -> Option<(Global, u64)> {
        let (deref, args) = self.function.as_deref(address)?;
        let index = match deref.step {
            Step::Global(global) => return Some((global, 0)),
            Step::Member(member) => member,
            Step::Element => self.function.as_int(args[1])?.try_into().ok()?,
            _ => return None,
        };
        let (global, offset) = self.place_in_global(args[0])?;
        let parent = &self.function.as_deref(args[0])?.0.ty;
        Some((global, offset.checked_add(parent.offset_of(index, self.module.layout()))?))
    }

    /// Whether the sum of two indices is known to fit their type.
    fn adds_up(&self, first: Value, second: Value) -> bool {
        let small = |index| self.function.as_int(index).is_some_and(|it| it.abs() < 1 << 30);
        self.function.as_bits(first) == Some(0)
            || (self.function.ty(first) == self.function.ty(second) && small(first) && small(second))
    }

    /// Whether stepping by the pointee's size is the same as stepping through `array`.
    fn is_dense(&self, element: &Deref, array: Value) -> bool {
        let stride_fits =
            |(array, _): (&Deref, _)| array.ty.stride(self.module.layout()) == element.ty.size(self.module.layout());
        element.step == Step::Offset || self.function.as_deref(array).is_some_and(stride_fits)
    }
}
