//! Loops that give each active lane a turn. A short body is written out for every lane, which leaves no branch to
//! mispredict: a lane that is off then makes its accesses at a spare place, or under a scalar mask.

use super::address::Address;
use abreast_analysis::loops::LaneLoop;
use abreast_cost::size;
use abreast_ir::{Choice, Inst, InstKind, Local, MemType, Op, Region, Scalar, Type, Unroll, Value, Values};

use super::Widener;
use super::one_lane::OneLane;

/// The largest body that is run for lanes that may be off.
const NEEDLESS_SIZE: usize = 10;
const MOST_LANES: u32 = 16;

impl Widener<'_> {
    /// Widens a loop if it is one of these.
    pub(super) fn lane_loop(&mut self, inst: Inst) -> Option<()> {
        let (source, data) = (self.source, &self.source[inst]);
        let looping = LaneLoop::of(source, inst).filter(|_| self.options.optimise)?;
        (!self.shapes.is_divergent(inst) && !self.shapes.loses_lanes(inst)).then_some(())?;
        let bits = self.held(data.args[looping.waiting]);
        let (Op::Ballot, &[lanes]) = self.out.function.as_op(bits)? else { return None };
        (lanes == self.mask || self.all_on() && self.out.function.as_bits(lanes) == Some(1)).then_some(())?;

        self.out.remark(data.span, Choice::LaneLoop);
        let (body, arm) = (&source[data.regions[0]], source[looping.turn].regions[0]);
        let pass = |this: &mut Self, values: &[Value], to: &[Value]| -> Values {
            values.iter().zip(to).map(|(&value, &to)| this.in_form_of(value, to)).collect()
        };
        let (next, last) = (&source[source.terminator(data.regions[0])].args, &source[looping.exit].args);
        let mut carried = pass(self, &data.args, &body.params);
        let may_run_needlessly = looping.carries_only_lanes
            && size(source, arm) <= NEEDLESS_SIZE
            && self.can_run_for_idle_lane(arm, looping.lane);
        let results = if self.repeats_for_lanes(size(source, arm)) && (self.all_on() || may_run_needlessly) {
            if !self.all_on() {
                self.redirect_idle_lanes(arm);
            }
            for lane in 0..self.lanes {
                carried[looping.waiting] = self.out.int(Type::I64, 1 << lane);
                let is_on = (!self.all_on()).then(|| {
                    let bit = self.out.op_int(Op::And, bits, 1 << lane);
                    self.out.op_int(Op::Ne, bit, 0)
                });
                self.turn(&looping, data.regions[0], &carried, is_on);
                carried = pass(self, next, &body.params);
            }
            self.redirected.clear();
            pass(self, last, &data.results)
        } else {
            let types: Vec<Type> = data.results.iter().map(|&result| self.held_type(result)).collect();
            let label = self.out.open_loop(Unroll::Never, &carried, &types);
            self.turn(&looping, data.regions[0], &self.out.params(), None);
            let (next, last) = (pass(self, next, &body.params), pass(self, last, &data.results));
            let is_done = self.out.op_int(Op::Eq, next[looping.waiting], 0);
            self.out.exit_if(is_done, label, &last);
            self.out.yield_values(&next);
            self.out.close()
        };
        data.results.iter().zip(results).for_each(|(&result, widened)| self.define(result, widened));
        Some(())
    }

    /// Finds at once each lane's address for the accesses of a turn that allow it. A lane that is off gets a spare place.
    fn redirect_idle_lanes(&mut self, arm: Region) {
        let (source, bytes) = (self.source, size_of::<u64>() as u64);

        let is_made_outside = |mut pointer: Value| {
            while let Some((_, &[parent, ref index @ ..])) = source.as_deref(pointer) {
                if !index.iter().all(|&it| self.is_before_loop(it, arm)) {
                    return false;
                }
                pointer = parent;
            }
            self.is_before_loop(pointer, arm)
        };
        let accesses = source[arm].insts.iter().filter(|&&inst| source[inst].kind.is_access());
        let derefs: Vec<Value> = accesses.map(|&inst| source[inst].args[0]).filter(|&it| is_made_outside(it)).collect();
        for deref in derefs {
            if !self.redirected.contains_key(&deref) {
                let (address, size) = (self.access_address(deref), bytes * u64::from(self.lanes));
                let spare = MemType::array(MemType::value(Type::I8), size, 1);
                let base = self.out.local_with(spare, Local { align: bytes as u32, debug: None });
                let [own, spare] = [address, Address::Strided { base, offset: 0, stride: bytes as i64 }]
                    .map(|it| self.lane_pointers(it));
                self.redirected.insert(deref, self.out.select(self.mask, own, spare));
            }
        }
    }

    fn is_before_loop(&self, value: Value, arm: Region) -> bool {
        let looping = self.joins.owner(arm).and_then(|turn| self.joins.parent(turn));
        looping.is_some_and(|looping| !self.is_inside(value, looping))
    }

    /// Whether code of this size is written out for each lane.
    fn repeats_for_lanes(&self, size: usize) -> bool {
        let fits = self.lanes <= MOST_LANES && size * self.lanes as usize <= self.model.loop_size();
        fits && self.options.optimise && self.options.unroll && !self.options.small && !self.is_in_tail
    }

    /// Whether a body does nothing but accesses, which a mask can stop, to memory that would not be in registers.
    fn can_run_for_idle_lane(&self, arm: Region, lane: Value) -> bool {
        let source = self.source;
        let is_harmless = |&inst: &Inst| match &source[inst].kind {
            InstKind::Op(op, _) => op.row().is_pure() && !op.row().may_trap,
            InstKind::Load(_) | InstKind::Store(_) => {
                let address = source[inst].args[0];
                !self.is_whole_vector(address) && !source.is_local(address)
            }
            kind => kind.is_pure() || *kind == InstKind::Yield,
        };
        source[arm].insts.iter().all(is_harmless) && self.keeps_to_lane(arm, Some(lane))
    }

    fn turn(&mut self, looping: &LaneLoop, body: Region, carried: &[Value], is_on: Option<Value>) {
        let source = self.source;
        source[body].params.iter().zip(carried).for_each(|(&param, &widened)| self.define(param, widened));
        for &inst in &source[body].insts {
            let data = &source[inst];
            self.out.span = data.span;
            if let InstKind::Op(op, flags) = data.kind {
                self.operation(inst, op, flags);
            } else if inst == looping.turn {
                let (chosen, mask, outer) = (self.vector(data.args[0]), self.mask, self.only_lane);
                let is_scalar = self.keeps_to_lane(data.regions[0], Some(looping.lane));
                self.only_lane = Some(OneLane { lane: self.held(looping.lane), is_scalar, is_on });
                self.mask = chosen;
                let own = self.region(data.regions[0]).expect("a turn ends in a yield");
                let others = &source[source.terminator(data.regions[1])].args;
                for ((&result, &own), &others) in data.results.iter().zip(&own).zip(others) {
                    let [own, others] = [own, others].map(|value| self.vector(value));
                    let blended = self.out.select(chosen, own, others);
                    self.define(result, blended);
                }
                (self.mask, self.only_lane, self.maybe_empty) = (mask, outer, false);
            }
        }
    }

    /// Builds `body` for the number of each active lane, from the lowest up.
    pub(super) fn for_each_active_lane(&mut self, why: Choice, mut body: impl FnMut(&mut Self, Value)) {
        self.out.remark(self.out.span, why);
        if self.all_on() && self.repeats_for_lanes(NEEDLESS_SIZE) {
            for lane in 0..self.lanes {
                let lane = self.out.int(Scalar::I32, lane.into());
                body(self, lane);
            }
            return;
        }
        let bits = self.out.op(Op::Ballot, &[self.mask]);
        let label = self.out.open_loop(Unroll::Never, &[bits], &[]);
        let left = self.out.params()[0];
        let done = self.out.op_int(Op::Eq, left, 0);
        self.out.exit_if(done, label, &[]);
        let lane = self.lowest_lane(left);
        body(self, lane);
        let below = self.out.op_int(Op::Add, left, -1);
        let left = self.out.op(Op::And, &[left, below]);
        self.out.yield_values(&[left]);
        self.out.close();
    }
}
