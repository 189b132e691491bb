//! `foreach`: whole gangs with all lanes on, interleaved where that pays, then a masked one for the rest.

use std::ops::Range;

use abreast_analysis::Accumulation;
use abreast_analysis::loops::constant_length;
use abreast_cost::{Model, size};
use abreast_ir::{BranchHint, Fill, Flags, Function, Gangs, Inst, Op, Scalar, Type, Unroll, Value};

use super::Widener;
use super::versions::size_with_callees;

/// A body above this size gets one masked copy: its masks cost little beside its work, and a second copy much.
const COPIED_SIZE: usize = 4000;
const WIDE_TAIL_SIZE: usize = 300;
const WRITTEN_GANGS: i64 = 8;

/// Whether the gangs that are left over by an interleaved `foreach` run at once. That takes as long as one gang would,
/// given instructions that load under a mask, but is more code.
pub fn has_wide_tail(function: &Function, foreach: Inst, interleaved: u32, model: &Model) -> bool {
    let size = size(function, function[foreach].regions[0]) * interleaved as usize;
    interleaved > 1 && size <= WIDE_TAIL_SIZE && model.target.has_masked_access(4)
}

impl Widener<'_> {
    pub(super) fn foreach(&mut self, inst: Inst, Gangs { unroll, interleaved, fill }: Gangs) {
        let data = &self.source[inst];
        let (mask, width, only_lane) = (self.mask, self.lanes, self.only_lane.take());
        let (start, end) = (self.scalar(data.args[0]), self.scalar(data.args[1]));
        let end = self.out.op(Op::SMax, &[start, end]);
        self.lanes = self.layout.width * interleaved;
        if interleaved > 1 {
            self.accumulation = Accumulation::of(self.source, inst).unwrap_or_default();
        }
        let count = constant_length(self.source, inst);
        let has_tail = fill != Fill::Whole && count.is_none_or(|count| count % i64::from(self.lanes) != 0);
        let size = size_with_callees(self.source, data.regions[0], &self.versions.sizes);
        let was_in_tail = self.is_in_tail;
        if has_tail && (fill == Fill::Remainder || !self.options.optimise || self.options.small || size > COPIED_SIZE) {
            self.is_in_tail |= fill == Fill::Remainder;
            self.masked_gangs(inst, start, end);
        } else {
            let mut rest = self.whole_gangs(inst, start, end, unroll);
            self.is_in_tail = true;
            let is_narrow_tail =
                has_tail && interleaved > 1 && !has_wide_tail(self.source, inst, interleaved, self.model);
            if is_narrow_tail && count.is_some() {
                self.lanes = width;
                rest = self.whole_gangs(inst, rest, end, Unroll::Never);
            }
            if is_narrow_tail && count.is_none() {
                self.lanes = width;
                self.masked_gangs(inst, rest, end);
            } else if has_tail {
                let some_left = self.out.op(Op::Ne, &[rest, end]);
                self.out.open_if(some_left, BranchHint::None, &[]);
                let (_, tail) = self.mask_below(rest, end);
                self.tail_mask = Some(tail);
                self.gang(inst, rest, tail);
                self.out.close();
            }
        }
        (self.is_in_tail, self.accumulation) = (was_in_tail, Accumulation::default());
        (self.mask, self.maybe_empty, self.lanes, self.only_lane) = (mask, false, width, only_lane);
    }

    fn gang(&mut self, inst: Inst, first: Value, mask: Value) {
        let body = self.source[inst].regions[0];
        self.define(self.source[body].params[0], first);
        (self.mask, self.maybe_empty) = (mask, false);
        self.region(body);
    }

    /// The indices of the whole gangs, if they are so few that each gets code of its own. Arrays can then be in registers.
    fn written_out(&self, inst: Inst, start: Value, unroll: Unroll) -> Option<Range<i64>> {
        let (start, end) = (self.out.function.as_int(start)?, self.source.as_int(self.source[inst].args[1])?);
        let gangs = (end - start).max(0) / i64::from(self.lanes);
        let size = size(self.source, self.source[inst].regions[0])
            * self.lanes.div_ceil(self.model.one_register().count) as usize;
        let is_wanted = self.options.optimise && self.options.unroll && !self.options.small && unroll == Unroll::Auto;
        (is_wanted && gangs <= WRITTEN_GANGS && gangs as usize * size <= self.model.loop_size())
            .then(|| start..start + gangs * i64::from(self.lanes))
    }

    /// Gives the first index that is left.
    fn whole_gangs(&mut self, inst: Inst, start: Value, end: Value, unroll: Unroll) -> Value {
        if let Some(firsts) = self.written_out(inst, start, unroll) {
            for first in firsts.clone().step_by(self.lanes as usize) {
                let (first, everyone) = (self.out.int(Type::I32, first), self.out.int(self.mask_type(), 1));
                self.gang(inst, first, everyone);
            }
            return self.out.int(Type::I32, firsts.end);
        }
        let count = self.out.op(Op::Sub, &[end, start]);
        let left_over = self.out.op_int(Op::And, count, i64::from(self.lanes) - 1);
        let stop = self.out.op(Op::Sub, &[end, left_over]);
        let label = self.out.open_loop(unroll, &[start], &[]);
        let first = self.out.params()[0];
        let done = self.out.op(Op::SLe, &[stop, first]);
        self.out.exit_if(done, label, &[]);
        let everyone = self.out.int(self.mask_type(), 1);
        self.gang(inst, first, everyone);
        let step = self.out.int(Type::I32, self.lanes.into());
        let next = self.out.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[first, step]);
        self.out.yield_values(&[next]);
        self.out.close();
        stop
    }

    /// How many lanes of the gang at `first` are on, and their mask.
    fn mask_below(&mut self, first: Value, end: Value) -> (Value, Value) {
        let left = self.out.op(Op::Sub, &[end, first]);
        let count = self.out.op_int(Op::UMin, left, self.lanes.into());
        let (lanes, limit) = (self.lane_steps(Scalar::I32, 1), self.out.splat(count, self.lanes));
        (count, self.out.op(Op::SLt, &[lanes, limit]))
    }

    fn masked_gangs(&mut self, inst: Inst, start: Value, end: Value) {
        let label = self.out.open_loop(Unroll::Never, &[start], &[]);
        let first = self.out.params()[0];
        let done = self.out.op(Op::Eq, &[first, end]);
        self.out.exit_if(done, label, &[]);
        let (count, mask) = self.mask_below(first, end);
        self.gang(inst, first, mask);
        let next = self.out.op(Op::Add, &[first, count]);
        self.out.yield_values(&[next]);
        self.out.close();
    }
}
