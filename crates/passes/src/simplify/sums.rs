//! Sums of the same two values that differ by constants: the later is the earlier plus a constant, so that neighbouring
//! accesses share their index.
//!
//! ```text
//! %p = add nsw %row, %x; %q = add nsw %row, (add nsw %x, 1)    =>    %q = add nsw %p, 1
//! ```

use abreast_ir::{Flags, Inst, InstKind, Op, Type, Value, Values};

use super::Simplifier;

const EXACT_ADD: InstKind = InstKind::Op(Op::Add, Flags::NO_SIGNED_WRAP);

impl Simplifier<'_> {
    pub(super) fn rebase_sum(&mut self, inst: Inst) -> Option<Value> {
        let sum = self.function.result(inst);
        let (terms, constant) = self.terms_of(sum)?;
        // No instruction has this kind with two arguments. An earlier sum is exact only in the lanes that were on for it.
        let key = (InstKind::Splat, terms, Type::I32, self.turned_on);
        let Some(&earlier) = self.known.get(&key) else {
            self.learned.push(key.clone());
            self.known.insert(key, sum);
            return None;
        };
        let distance = i32::try_from(constant - self.terms_of(earlier)?.1).ok()?;
        let distance = self.function.constant(Type::I32, distance as u64);
        Some(self.make(EXACT_ADD, &[earlier, distance], Type::I32))
    }

    fn terms_of(&self, sum: Value) -> Option<(Values, i64)> {
        let function = &*self.function;
        let operands =
            |value| Some(&function[function.def_inst(value)?]).filter(|it| it.kind == EXACT_ADD).map(|it| &it.args);
        let (mut terms, mut constant) = (operands(sum).filter(|_| function.ty(sum) == Type::I32)?.clone(), 0);
        for term in &mut terms {
            if let Some((rest, added)) = operands(*term).and_then(|it| Some((it[0], function.as_int(it[1])?))) {
                (*term, constant) = (rest, constant + added);
            }
        }
        terms.sort();
        terms.iter().all(|&term| !function.is_constant(term)).then_some((terms, constant))
    }
}
