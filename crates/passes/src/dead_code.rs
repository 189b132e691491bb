//! Removes what no effect depends on: instructions, constructs, their results and parameters, and stores to locals that
//! are never read.

use abreast_ir::{Function, Inst, InstKind, Region, Step, Type, Value, ValueDef, Values};
use cranelift_entity::{EntitySet, SecondaryMap};

use abreast_analysis::Joins;

/// With `keep_named`, the variables that a debugger shows stay. Always says that it has changed something.
pub fn run(function: &mut Function, keep_named: bool) -> bool {
    let Some(body) = function.body else { return false };
    let joins = Joins::of(function);
    let mut marker = Marker {
        function,
        joins: &joins,
        live: Live::default(),
        stores: SecondaryMap::new(),
        insts: Vec::new(),
        values: Vec::new(),
    };
    for inst in function.all_insts() {
        marker.seed(inst, keep_named);
    }
    marker.spread();
    let live = marker.live;
    sweep(function, body, &joins, &live);
    true
}

#[derive(Default)]
struct Live {
    insts: EntitySet<Inst>,
    values: EntitySet<Value>,
}

struct Marker<'a> {
    function: &'a Function,
    joins: &'a Joins,
    live: Live,
    /// The stores to each local, until it is known to be read.
    stores: SecondaryMap<Value, Vec<Inst>>,
    insts: Vec<Inst>,
    values: Vec<Value>,
}

impl Marker<'_> {
    fn seed(&mut self, inst: Inst, keep_named: bool) {
        let function = self.function;
        let data = &function[inst];
        let is_named = |local| matches!(function.as_deref(local), Some((deref, _)) if matches!(&deref.step, Step::Local(it) if it.debug.is_some()));
        let needed = match &data.kind {
            InstKind::Store(_) | InstKind::Scatter { .. } | InstKind::StridedStore { .. } => {
                let root = function.root(data.args[0]);
                let private = function.is_local(root) && !(keep_named && is_named(root));
                if private {
                    self.stores[root].push(inst);
                }
                !private
            }
            InstKind::Loop(_) => self.joins.edges(inst).is_empty(),
            InstKind::Return => true,
            kind => kind.has_effect(),
        };
        if needed {
            self.insts.push(inst);
        }
    }

    fn spread(&mut self) {
        loop {
            if let Some(value) = self.values.pop() {
                self.mark_value(value);
            } else if let Some(inst) = self.insts.pop() {
                self.mark_inst(inst);
            } else {
                return;
            }
        }
    }

    fn mark_value(&mut self, value: Value) {
        if !self.live.values.insert(value) {
            return;
        }
        if let ValueDef::Result(inst) = *self.function.def(value) {
            self.insts.push(inst);
        }
        // Only a read, an escape or another live store makes a local's address live.
        if self.function.ty(value) == Type::PTR {
            self.insts.append(&mut self.stores[value]);
        }
        self.values.extend(self.joins.sources(self.function, value));
    }

    fn mark_inst(&mut self, inst: Inst) {
        if !self.live.insts.insert(inst) {
            return;
        }
        let data = &self.function[inst];
        self.insts.extend(self.joins.parent(inst));
        self.insts.extend(self.joins.edges(inst));
        if !matches!(data.kind, InstKind::Loop(_) | InstKind::Yield | InstKind::Exit(_)) {
            self.values.extend(&data.args);
        }
    }
}

fn sweep(function: &mut Function, region: Region, joins: &Joins, live: &Live) {
    let mut insts = std::mem::take(&mut function[region].insts);
    insts.retain(|&inst| live.insts.contains(inst) || function[inst].kind.is_terminator());
    for &inst in &insts {
        let Some(&first) = function[inst].regions.first() else { continue };
        if matches!(function[inst].kind, InstKind::Loop(_)) {
            let again = Some(function.terminator(first)).filter(|&it| function[it].kind == InstKind::Yield);
            let params = function[first].params.clone();
            function[first].params = keep_live(function, params, [inst].into_iter().chain(again), live);
        }
        let results = function[inst].results.clone();
        function[inst].results = keep_live(function, results, joins.edges(inst).iter().copied(), live);
        for inner in function[inst].regions.clone() {
            sweep(function, inner, joins, live);
        }
    }
    function[region].insts = insts;
}

/// Drops the dead among the values of a join, and the arguments of its edges that go with them.
fn keep_live(function: &mut Function, mut joined: Values, edges: impl Iterator<Item = Inst>, live: &Live) -> Values {
    for edge in edges {
        let mut targets = joined.iter();
        function[edge].args.retain(|_| targets.next().is_some_and(|&target| live.values.contains(target)));
    }
    joined.retain(|value| live.values.contains(*value));
    joined
}
