//! What may be read in lanes that are off: by a shuffle or a print, or by code that turns every lane on.
//!
//! SSA values and blend-free stores are right only in the active lanes, so these reads need real, masked memory.

use abreast_ir::{Deref, Func, Function, Inst, InstKind, Op, Region, Step, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{Joins, Shapes};

#[derive(Default)]
pub struct IdleLanes {
    values: EntitySet<Value>,
    /// The roots of the memory whose idle lanes are read.
    roots: EntitySet<Value>,
    /// Whether that includes memory that came from elsewhere, or whatever a callee reads.
    foreign: bool,
    /// Whether a caller's idle lanes can matter to this function.
    reaches_caller: bool,
}

impl IdleLanes {
    /// `callee_reads` gives [`IdleLanes::reaches_caller`] of other functions.
    pub fn of(function: &Function, shapes: &Shapes, callee_reads: &dyn Fn(Func) -> bool) -> IdleLanes {
        let mut finder = Finder {
            function,
            shapes,
            callee_reads,
            found: IdleLanes::default(),
            pending: Vec::new(),
            whole_stores: SecondaryMap::new(),
            level: SecondaryMap::new(),
            mask: SecondaryMap::new(),
            masks: 0,
        };
        if let Some(body) = function.body {
            finder.seed_region(body, !function.signature.takes_mask, 0, 0);
            finder.spread();
            let takes_read_value = function[body].params.iter().any(|&it| finder.found.values.contains(it));
            // A function that takes no mask runs in its caller's idle lanes too.
            finder.found.reaches_caller = takes_read_value || finder.found.foreign || !function.signature.takes_mask;
        }
        finder.found
    }

    pub fn reads(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// Whether the idle lanes of a local may be read, given whether its address is known elsewhere.
    pub fn reads_local(&self, local: Value, escapes: bool) -> bool {
        self.roots.contains(local) || (escapes && self.foreign)
    }

    pub fn reaches_caller(&self) -> bool {
        self.reaches_caller
    }
}

struct Finder<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    callee_reads: &'a dyn Fn(Func) -> bool,
    found: IdleLanes,
    pending: Vec<Value>,
    /// The values stored to all lanes of each root.
    whole_stores: SecondaryMap<Value, Vec<Value>>,
    /// How many times lanes were turned on around each value's definition.
    level: SecondaryMap<Value, u32>,
    /// Values with the same number here are computed under the same mask.
    mask: SecondaryMap<Value, u32>,
    masks: u32,
}

impl Finder<'_> {
    fn seed_region(&mut self, region: Region, mut all_on: bool, level: u32, mut mask: u32) {
        let function = self.function;
        for &param in &function[region].params {
            self.level[param] = level;
        }
        for &inst in &function[region].insts {
            let data = &function[inst];
            self.seed(inst, all_on, level, mask);
            let turns_on = !all_on && matches!(data.kind, InstKind::Unmasked | InstKind::Foreach(_));
            for &inner in &data.regions {
                let keeps_mask = data.kind != InstKind::Unmasked && self.shapes.all_on_inside(function, inst, true);
                let (all_on, mask) = (
                    self.shapes.all_on_inside(function, inst, all_on),
                    if keeps_mask { mask } else { self.new_mask() },
                );
                self.seed_region(inner, all_on, level + u32::from(turns_on), mask);
            }
            if self.shapes.loses_lanes(inst) {
                (all_on, mask) = (false, self.new_mask());
            }
            for &result in &data.results {
                (self.level[result], self.mask[result]) = (level, mask);
            }
        }
    }

    fn new_mask(&mut self) -> u32 {
        self.masks += 1;
        self.masks
    }

    fn seed(&mut self, inst: Inst, all_on: bool, level: u32, mask: u32) {
        let function = self.function;
        let data = &function[inst];
        if level > 0 {
            self.pending.extend(data.args.iter().filter(|&&arg| self.level[arg] < level));
        }
        match &data.kind {
            InstKind::Load(_) if level > 0 => {
                let root = function.root(data.args[0]);
                if self.level[root] < level || !function.is_local(root) {
                    self.pending.push(data.results[0]);
                }
            }
            InstKind::Store(access) if access.all_lanes => {
                self.whole_stores[function.root(data.args[0])].push(data.args[1]);
            }
            // Lane memory seen as gang memory shows every lane.
            InstKind::Deref(deref @ Deref { step: Step::Cast, .. })
                if !deref.ty.is_per_lane()
                    && function.as_deref(data.args[0]).is_some_and(|(parent, _)| parent.ty != deref.ty) =>
            {
                self.pending.push(data.args[0]);
            }
            InstKind::Op(Op::CopyBytes | Op::MoveBytes, _) => self.pending.push(data.args[1]),
            InstKind::Op(op, _) if op.is_on_matrices() => {
                self.pending.extend(data.args.iter().filter(|&&it| function.as_deref(it).is_some()))
            }
            InstKind::Op(Op::Extract, _) if self.is_first_active_lane(data.args[1], mask) => {}
            InstKind::Op(op, _) if op.row().reads_other_lanes() && !all_on => {
                let data_operands = if *op == Op::Shuffle2 { 2 } else { 1 };
                self.pending.extend(data.args.iter().take(data_operands));
            }
            InstKind::Print(_) if !all_on => self.pending.extend(&data.args),
            InstKind::Call(callee) if !(self.callee_reads)(*callee) => {}
            InstKind::Call(_) | InstKind::CallIndirect(_) if !all_on || level > 0 => {
                self.found.foreign = true;
                self.pending.extend(&data.args);
            }
            _ => {}
        }
    }

    fn spread(&mut self) {
        let function = self.function;
        if self.pending.is_empty() {
            return;
        }
        let joins = Joins::of(function);
        while let Some(value) = self.pending.pop() {
            if function.is_constant(value) || !self.found.values.insert(value) {
                continue;
            }
            self.pending.extend(joins.sources(function, value));
            let Some(inst) = function.def_inst(value) else { continue };
            let data = &function[inst];
            match data.kind {
                InstKind::Load(_) if self.shapes.is_uniform(value) => {}
                InstKind::Load(_) => self.read_memory(data.args[0]),
                InstKind::Deref(_) => {
                    self.read_memory(value);
                    self.pending.extend(&data.args);
                }
                InstKind::Op(..) if self.shapes.is_uniform(value) => {}
                InstKind::Op(op, _) if self.ignores_idle_lanes(op, &data.args, self.mask[value]) => {}
                // Once it is inlined, a callee computes its result in every lane.
                InstKind::Op(..) | InstKind::Call(_) => self.pending.extend(&data.args),
                _ => {}
            }
        }
    }

    fn read_memory(&mut self, pointer: Value) {
        let root = self.function.root(pointer);
        self.found.foreign |= self.function.as_deref(root).is_none();
        if self.found.roots.insert(root) {
            self.pending.extend(&self.whole_stores[root]);
        }
    }

    fn is_first_active_lane(&self, lane: Value, mask: u32) -> bool {
        let operand = |value, wanted| self.function.as_op(value).filter(|it| it.0 == wanted).map(|it| it.1[0]);
        let lanes = [Op::Trunc, Op::TrailingZeros, Op::Ballot].into_iter().try_fold(lane, operand);
        lanes.is_some_and(|it| matches!(self.function.as_op(it), Some((Op::Active, _))) && self.mask[it] == mask)
    }

    /// Recognises the forms in which the library shuts out idle lanes before it looks across the gang.
    fn ignores_idle_lanes(&self, op: Op, args: &[Value], mask: u32) -> bool {
        let is_active = |value| matches!(self.function.as_op(value), Some((Op::Active, _))) && self.mask[value] == mask;
        match op {
            Op::Select => is_active(args[0]) && self.shapes.is_uniform(args[2]),
            Op::And => args.iter().any(|&arg| is_active(arg)),
            Op::Or => {
                args.iter().any(|&arg| matches!(self.function.as_op(arg), Some((Op::Not, &[it])) if is_active(it)))
            }
            _ => false,
        }
    }
}
