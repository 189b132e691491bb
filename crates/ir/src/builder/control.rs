//! Constructs and terminators. Each `open_*` moves the builder into the construct, and [`Builder::close`] out of it.

use crate::{BranchHint, Builder, Gangs, Inst, InstKind, Type, Unroll, Value, Values};

impl Builder<'_> {
    fn open(&mut self, kind: InstKind, args: &[Value], params: &[Type], results: &[Type]) -> Inst {
        let inst = self.inst(kind, args, results);
        self.open.push((inst, self.region));
        self.enter_new_region(inst, params);
        inst
    }

    fn enter_new_region(&mut self, inst: Inst, params: &[Type]) {
        self.region = self.function.new_region(params);
        self.function[inst].regions.push(self.region);
    }

    /// Gives the label for [`Builder::exit`].
    pub fn open_block(&mut self, results: &[Type]) -> Inst {
        self.open(InstKind::Block, &[], &[], results)
    }

    /// Gives the label for [`Builder::exit`]. [`Builder::params`] then gives the carried values.
    pub fn open_loop(&mut self, unroll: Unroll, initial: &[Value], results: &[Type]) -> Inst {
        let params: Vec<Type> = initial.iter().map(|&value| self.ty(value)).collect();
        self.open(InstKind::Loop(unroll), initial, &params, results)
    }

    pub fn open_if(&mut self, condition: Value, hint: BranchHint, results: &[Type]) {
        self.open(InstKind::If(hint), &[condition], &[], results);
    }

    /// Ends `then` and starts `else`. Not needed for an empty `else`.
    pub fn open_else(&mut self) {
        self.yield_values(&[]);
        let (inst, _) = *self.open.last().expect("an `if` is open");
        self.enter_new_region(inst, &[]);
    }

    pub fn open_unmasked(&mut self, results: &[Type]) {
        self.open(InstKind::Unmasked, &[], &[], results);
    }

    /// Gives the index.
    pub fn open_foreach(&mut self, start: Value, end: Value, unroll: Unroll) -> Value {
        self.open(InstKind::Foreach(Gangs::new(unroll)), &[start, end], &[Type::I32], &[]);
        self.params()[0]
    }

    /// Ends the innermost open construct, with an empty `yield` if it has no terminator, and gives its results.
    pub fn close(&mut self) -> Values {
        let (inst, outer) = *self.open.last().expect("a construct is open");
        if matches!(self.function[inst].kind, InstKind::If(_)) && self.function[inst].regions.len() == 1 {
            self.open_else();
        }
        self.yield_values(&[]);
        self.open.pop();
        self.region = outer;
        self.function[inst].results.clone()
    }

    fn terminate(&mut self, kind: InstKind, values: &[Value]) {
        if !self.is_terminated() {
            self.inst(kind, values, &[]);
        }
    }

    pub fn yield_values(&mut self, values: &[Value]) {
        self.terminate(InstKind::Yield, values);
    }

    pub fn exit(&mut self, label: Inst, values: &[Value]) {
        self.terminate(InstKind::Exit(label), values);
    }

    /// `if condition { exit label(values) }`
    pub fn exit_if(&mut self, condition: Value, label: Inst, values: &[Value]) {
        self.open_if(condition, BranchHint::None, &[]);
        self.exit(label, values);
        self.close();
    }

    pub fn return_values(&mut self, values: &[Value]) {
        self.terminate(InstKind::Return, values);
    }

    pub fn unreachable(&mut self) {
        self.terminate(InstKind::Unreachable, &[]);
    }

    /// Runs `body` for each uniform index from 0 up to the signed `count`.
    pub fn repeat(&mut self, count: Value, unroll: Unroll, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.int(self.ty(count), 0);
        let label = self.open_loop(unroll, &[zero], &[]);
        let index = self.params()[0];
        let done = self.op(crate::Op::SLe, &[count, index]);
        self.exit_if(done, label, &[]);
        body(self, index);
        let one = self.int(self.ty(count), 1);
        let next = self.op_with(crate::Op::Add, crate::Flags::NO_SIGNED_WRAP, &[index, one]);
        self.yield_values(&[next]);
        self.close();
    }
}
