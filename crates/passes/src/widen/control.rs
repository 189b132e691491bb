//! Constructs and exits under masks.
//!
//! An exit that the whole gang takes stays a jump. Where lanes part, an exit adds its lanes and their values to those
//! waiting at its target, and the gang *leaves* for the end of the innermost construct that has lanes waiting. The
//! same happens when a test finds the mask empty.

use abreast_ir::{BranchHint, Inst, InstKind, MemType, Op, Region, Scalar, Type, Unroll, Value, Values};

use super::Widener;
use super::in_place::Contents;
use super::one_lane::OneLane;

/// A construct, or the function, that is being widened.
pub(super) struct Frame {
    construct: Option<Inst>,
    /// The block of gang form whose end stands for this one's.
    label: Inst,
    /// Whether lanes may be waiting at that end.
    waits: bool,
    /// The locals that collect the results.
    results: Values,
    /// The positions of those that count a loop's iterations, which need nothing from its exits.
    counted: Vec<usize>,
    /// The local that collects the lanes that reach the end, if not all that came in do.
    arrived: Option<Value>,
    /// The mask just before.
    outer_mask: Value,
    /// What the variables that are updated in place had just before, and the values that got theirs for this construct.
    outer_contents: Contents,
    assigned: Vec<Value>,
}

impl Widener<'_> {
    pub(super) fn all_on(&self) -> bool {
        self.out.function.as_bits(self.mask) == Some(1)
    }

    pub(super) fn mask_type(&self) -> Type {
        Type::vector(Scalar::Bool, self.lanes)
    }

    pub(super) fn both(&mut self, a: Value, b: Value) -> Value {
        match [a, b].map(|it| self.out.function.as_bits(it)) {
            [Some(1), _] => b,
            [_, Some(1)] => a,
            _ => self.out.op(Op::And, &[a, b]),
        }
    }

    pub(super) fn variable(&mut self, initial: Value) -> Value {
        let local = self.out.local(MemType::value(self.out.ty(initial)));
        self.out.store(local, initial);
        local
    }

    pub(super) fn body(&mut self) {
        let Some(body) = self.source.body else { return };
        for (&param, widened) in self.source[body].params.iter().zip(self.out.params()) {
            self.define(param, widened);
        }
        let types: Vec<Type> = self.out.function.signature.results.iter().map(|result| result.ty).collect();
        let results: Values = types.into_iter().map(|ty| self.out.local(MemType::value(ty))).collect();
        let (label, waits) = (self.out.open_block(&[]), self.shapes.returns_diverge());
        let outer_mask = self.mask;
        self.frames.push(Frame {
            construct: None,
            label,
            waits,
            results: results.clone(),
            counted: Vec::new(),
            arrived: None,
            outer_mask,
            outer_contents: Contents::default(),
            assigned: Vec::new(),
        });
        self.region(body);
        self.out.close();
        let values: Values = results.into_iter().map(|local| self.out.load(local)).collect();
        self.out.return_values(&values);
    }

    /// Widens a region up to its terminator, and that too unless it is a yield, whose values are given.
    pub(super) fn region(&mut self, region: Region) -> Option<Values> {
        let source = self.source;
        let insts = &source[region].insts;
        let mut mask_is_new = self.maybe_empty;
        for (position, &inst) in insts.iter().enumerate() {
            let data = &source[inst];
            self.out.span = data.span;
            let has_work = !data.kind.is_terminator();
            if self.maybe_empty
                && has_work
                && (self.needs_a_lane(inst) || (mask_is_new && self.is_worth_skipping(&insts[position..])))
            {
                self.leave_if_empty();
            }
            mask_is_new = self.shapes.loses_lanes(inst);
            match &data.kind {
                _ if self.accumulation.contains(inst) => {
                    let insts = self.accumulation.in_region(region);
                    if insts.last() == Some(&inst) {
                        let insts = insts.to_vec();
                        self.accumulate(&insts);
                    }
                }
                InstKind::Op(op, flags) => self.operation(inst, *op, *flags),
                InstKind::Deref(deref) => self.declare(inst, deref),
                InstKind::Load(access) => self.load(inst, *access),
                InstKind::Store(access) => self.store(inst, *access),
                InstKind::Atomic { op, per_lane } => self.atomic(inst, *op, *per_lane),
                InstKind::If(hint) if self.shapes.is_divergent(inst) => self.divergent_if(inst, *hint),
                InstKind::Loop(_) if self.lane_loop(inst).is_some() => {}
                InstKind::Block | InstKind::Loop(_) | InstKind::If(_) | InstKind::Unmasked => self.construct(inst),
                InstKind::Foreach(gangs) => self.foreach(inst, *gangs),
                InstKind::Yield => return Some(data.args.clone()),
                InstKind::Exit(target) => self.exit(Some(*target), &data.args),
                InstKind::Return => self.exit(None, &data.args),
                InstKind::Unreachable if self.maybe_empty => self.leave(),
                InstKind::Unreachable => self.out.unreachable(),
                _ => self.call(inst),
            }
        }
        None
    }

    pub(super) fn is_in_divergent_loop(&self) -> bool {
        let is_loop =
            |frame: &&Frame| frame.construct.is_some_and(|it| matches!(self.source[it].kind, InstKind::Loop(_)));
        self.frames.iter().rfind(is_loop).is_some_and(|frame| frame.waits)
    }

    /// Goes to where lanes are waiting, now that none is left here.
    fn leave(&mut self) {
        match self.frames.iter().rfind(|frame| frame.waits) {
            Some(frame) => self.out.exit(frame.label, &[]),
            None => self.out.unreachable(),
        }
    }

    pub(super) fn leave_if_empty(&mut self) {
        self.leave_if_empty_with(BranchHint::None);
    }

    fn leave_if_empty_with(&mut self, hint: BranchHint) {
        if self.maybe_empty {
            let some = self.out.op(Op::Any, &[self.mask]);
            self.leave_unless(some, hint);
        }
    }

    fn leave_unless(&mut self, condition: Value, hint: BranchHint) {
        self.out.open_if(condition, hint, &[]);
        self.out.open_else();
        self.leave();
        self.out.close();
        self.maybe_empty = false;
    }

    /// Declares the locals of a construct and opens its block.
    fn open_frame(&mut self, inst: Inst) {
        let assigned = self.assign_variables(inst);
        let source = self.source;
        let local = |&result: &Value| {
            let ty = MemType::value(self.held_type(result));
            self.in_place.home(result).unwrap_or_else(|| self.out.local(ty))
        };
        let results = source[inst].results.iter().map(local).collect();
        let nobody = self.out.int(self.mask_type(), 0);
        let arrived = self.shapes.loses_lanes(inst).then(|| self.variable(nobody));
        let (label, waits) = (self.out.open_block(&[]), self.shapes.is_divergent(inst));
        self.frames.push(Frame {
            construct: Some(inst),
            label,
            waits,
            results,
            counted: Vec::new(),
            arrived,
            outer_mask: self.mask,
            outer_contents: self.in_place.contents.clone(),
            assigned,
        });
    }

    fn close_frame(&mut self, inst: Inst, was_maybe_empty: bool) {
        self.out.close();
        let frame = self.frames.pop().expect("a frame is open");
        self.in_place.contents = frame.outer_contents;
        self.in_place.forget_changes(inst);
        for (&result, local) in self.source[inst].results.iter().zip(frame.results) {
            let value = self.out.load(local);
            self.define(result, value);
            self.in_place.contents.extend(self.in_place.home(result).map(|variable| (variable, result)));
        }
        self.release_variables(frame.assigned);
        self.mask = frame.arrived.map_or(frame.outer_mask, |arrived| self.out.load(arrived));
        self.maybe_empty = frame.waits && (was_maybe_empty || frame.arrived.is_some());
    }

    /// Brings the active lanes and their values to the end of the frame at `depth`. `chosen` tells them from those that
    /// are there already.
    fn arrive(&mut self, depth: usize, values: &[Value], chosen: Value) {
        let Frame { construct, waits, arrived, .. } = self.frames[depth];
        for (position, (&value, local)) in values.iter().zip(self.frames[depth].results.clone()).enumerate() {
            if self.frames[depth].counted.contains(&position) {
                continue;
            } else if construct.is_some_and(|it| self.in_place.home(self.source[it].results[position]).is_some()) {
                self.update_variable(local, value);
                continue;
            }
            let mut widened = match construct {
                Some(construct) => self.in_form_of(value, self.source[construct].results[position]),
                None => self.passed(value, &self.source.signature.results[position]),
            };
            let is_join = construct.is_none_or(|it| self.source[it].kind != InstKind::Unmasked);
            if waits && is_join {
                let chosen = if self.out.ty(widened).is_vector() { chosen } else { self.out.op(Op::Any, &[self.mask]) };
                let earlier = self.out.load(local);
                widened = self.out.select(chosen, widened, earlier);
            }
            self.out.store(local, widened);
        }
        if let Some(arrived) = arrived {
            let earlier = self.out.load(arrived);
            let lanes = self.out.op(Op::Or, &[earlier, self.mask]);
            self.out.store(arrived, lanes);
        }
    }

    fn exit(&mut self, target: Option<Inst>, values: &[Value]) {
        let depth = self.frames.iter().rposition(|it| it.construct == target).expect("the target is around the exit");
        if !self.frames[depth].waits {
            self.leave_if_empty();
        }
        let is_unmasked = |frame: &&Frame| frame.construct.is_some_and(|it| self.source[it].kind == InstKind::Unmasked);
        let were_on: Values = self.frames[depth + 1..].iter().filter(is_unmasked).map(|it| it.outer_mask).collect();
        for were_on in were_on {
            self.mask = self.both(self.mask, were_on);
        }
        self.arrive(depth, values, self.mask);
        if self.frames[depth].waits { self.leave() } else { self.out.exit(self.frames[depth].label, &[]) }
    }

    /// Widens a region whose yield ends the innermost frame.
    fn region_to_end(&mut self, region: Region) {
        if let Some(values) = self.region(region) {
            let depth = self.frames.len() - 1;
            if !self.frames[depth].waits {
                self.leave_if_empty();
            }
            if self.frames[depth].construct.is_some_and(|it| self.source[it].kind == InstKind::Unmasked) {
                self.mask = self.both(self.mask, self.frames[depth].outer_mask);
            }
            self.arrive(depth, &values, self.mask);
        }
    }

    fn start_arm(&mut self) {
        self.in_place.contents.clone_from(&self.frames[self.frames.len() - 1].outer_contents);
    }

    /// Any construct that the gang enters as one.
    fn construct(&mut self, inst: Inst) {
        let data = &self.source[inst];
        let (mask, was_maybe_empty) = (self.mask, self.maybe_empty);
        self.open_frame(inst);
        match data.kind {
            InstKind::Loop(unroll) => self.widen_loop(inst, unroll),
            InstKind::If(hint) => {
                let condition = self.held(data.args[0]);
                self.out.open_if(condition, if hint == BranchHint::Coherent { BranchHint::None } else { hint }, &[]);
                self.region_to_end(data.regions[0]);
                self.out.open_else();
                (self.mask, self.maybe_empty) = (mask, false);
                self.start_arm();
                self.region_to_end(data.regions[1]);
                self.out.close();
            }
            ref kind => {
                let only_lane = self.only_lane;
                if *kind == InstKind::Unmasked {
                    (self.mask, self.only_lane) = (self.out.int(self.mask_type(), 1), None);
                }
                self.region_to_end(data.regions[0]);
                self.only_lane = only_lane;
            }
        }
        self.close_frame(inst, was_maybe_empty);
    }

    /// Lanes that have left go on computing: nothing reads their carried values, so none is blended.
    fn widen_loop(&mut self, inst: Inst, unroll: Unroll) {
        let data = &self.source[inst];
        let params = &self.source[data.regions[0]].params;
        let shrinks = self.shapes.is_divergent(inst) || self.shapes.loses_lanes(inst);
        let carried = |widener: &mut Self, values: &[Value]| {
            let mut carried = Values::new();
            for (&value, &param) in values.iter().zip(params) {
                match widener.in_place.home(param) {
                    Some(variable) => widener.update_variable(variable, value),
                    None => carried.push(widener.in_form_of(value, param)),
                }
            }
            carried.extend(shrinks.then_some(widener.mask));
            carried
        };
        let counters = self.start_counters(inst);
        let initial = carried(self, &data.args);
        self.out.open_loop(unroll, &initial, &[]);
        let mut widened = self.out.params().into_iter();
        self.in_place.forget_changes(inst);
        for &param in params {
            match self.in_place.home(param) {
                Some(variable) => self.read_variable(variable, param),
                None => self.define(param, widened.next().expect("it is carried")),
            }
        }
        self.mask = widened.next().unwrap_or(self.mask);
        if let Some(values) = self.region(data.regions[0]) {
            self.leave_if_empty();
            for (local, step) in counters {
                let (count, zero) = (self.out.load(local), self.out.int(self.out.ty(step), 0));
                let step = self.out.select(self.mask, step, zero);
                let count = self.out.op(Op::Add, &[count, step]);
                self.out.store(local, count);
            }
            let next = carried(self, &values);
            self.out.yield_values(&next);
        }
        self.out.close();
        self.out.unreachable();
    }

    /// Finds the results that are a uniform counter's value when each lane left. Adding the step in the lanes that go
    /// iteration is cheaper than a blend at each exit. Gives their locals and steps.
    fn start_counters(&mut self, looping: Inst) -> Vec<(Value, Value)> {
        let (source, depth) = (self.source, self.frames.len() - 1);
        let mut counters = Vec::new();
        for (position, &result) in
            source[looping].results.iter().enumerate().filter(|_| self.shapes.is_divergent(looping))
        {
            let [value, ref others @ ..] = self.joins.sources(source, result)[..] else { continue };
            let (param, ahead) = match source.as_op(value) {
                Some((Op::Add, &[param, by])) if source.as_int(by).is_some() => (param, source.as_int(by).unwrap_or(0)),
                _ => (value, 0),
            };
            if others.iter().all(|&other| other == value)
                && self.in_place.home(result).is_none()
                && source[source[looping].regions[0]].params.contains(&param)
                && self.shapes.is_uniform(param)
                && let [initial, next] = self.joins.sources(source, param)[..]
                && let Some((Op::Add, &[counter, step])) = source.as_op(next)
                && counter == param
                && source.is_constant(step)
            {
                let (local, initial) = (self.frames[depth].results[position], self.vector(initial));
                let initial = self.out.op_int(Op::Add, initial, ahead);
                self.out.store(local, initial);
                self.frames[depth].counted.push(position);
                counters.push((local, self.vector(step)));
            }
        }
        counters
    }

    fn divergent_if(&mut self, inst: Inst, hint: BranchHint) {
        let data = &self.source[inst];
        let (mask, was_maybe_empty) = (self.mask, self.maybe_empty);
        let condition = self.vector(data.args[0]);
        let inverse = self.out.op(Op::Not, &[condition]);
        let mut arms = [(data.regions[0], condition, BranchHint::Rare), (data.regions[1], inverse, BranchHint::Likely)];
        // An empty arm first: its values need no blend, and the other's blend can be skipped with it.
        if self.source[data.regions[1]].insts.len() == 1 {
            arms.reverse();
        }
        self.open_frame(inst);
        let depth = self.frames.len() - 1;
        for (region, chosen, rare_if) in arms {
            (self.mask, self.maybe_empty) = (self.both(mask, chosen), true);
            self.start_arm();
            self.frames[depth].label = self.out.open_block(&[]);
            let (insts, outer_lane) = (&self.source[region].insts, self.only_lane);
            if region == data.regions[0]
                && self.is_worth_skipping(insts)
                && let Some(lane) = self.only_lane(data.args[0])
            {
                let is_on = self.has_lane(mask, lane);
                self.leave_unless(is_on, BranchHint::None);
                self.only_lane = Some(OneLane { lane, is_scalar: self.keeps_to_lane(region, None), is_on: None });
            } else if hint == rare_if && insts.len() > 1 {
                self.leave_if_empty_with(BranchHint::Rare);
            }
            if let Some(values) = self.region(region) {
                self.arrive(depth, &values, chosen);
            }
            self.only_lane = outer_lane;
            self.out.close();
        }
        self.close_frame(inst, was_maybe_empty);
    }
}
