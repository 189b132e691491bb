//! Finds how each bundle of scalars could be had as a vector, and whether that pays.

use abreast_analysis::Joins;
use abreast_cost::Model;
use abreast_ir::{Function, Inst, InstKind, Op, Region, Scalar as ScalarType, Type, Value, ValueDef, Values};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::places::{Places, Scalar, extent};

/// Bounds on the search from one run of stores.
const MOST_DEPTH: u32 = 64;
const MOST_NODES: usize = 512;

/// A position in [`Graph::nodes`].
pub type NodeId = usize;

pub struct Node {
    /// A vector of three has four lanes, of which the last is unspecified.
    pub scalars: Values,
    pub source: Source,
}

pub enum Source {
    /// Made from the scalars, where it is used.
    Inserted,
    /// These lanes of another node.
    Permuted(NodeId, Vec<u32>),
    /// Loaded at `first`, just before the `last` of the scalar loads.
    Loaded { first: Scalar, count: u32, last: Inst },
    /// Computed like `last`, and just before it.
    Computed { last: Inst, operands: Vec<NodeId> },
    /// A new parameter or result of a construct, with what each edge passes to it.
    Joined { join: Join, edges: Vec<(Inst, NodeId)> },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    Param(Region),
    Result(Inst),
}

impl Node {
    pub fn ty(&self, function: &Function) -> Type {
        function.ty(self.scalars[0]).with_lanes(self.scalars.len().next_power_of_two() as u32)
    }

    /// Whether the scalars are better taken from the vector than computed.
    pub fn replaces_scalars(&self) -> bool {
        matches!(self.source, Source::Computed { .. } | Source::Joined { .. })
    }

    fn operands(&self) -> Vec<NodeId> {
        match &self.source {
            Source::Computed { operands, .. } => operands.clone(),
            Source::Joined { edges, .. } => edges.iter().map(|&(_, node)| node).collect(),
            _ => Vec::new(),
        }
    }
}

pub struct Graph<'a> {
    function: &'a Function,
    places: &'a Places,
    model: &'a Model,
    joins: Joins,
    /// Of each value, the uses that no node stands for.
    uses: SecondaryMap<Value, i32>,
    pub nodes: Vec<Node>,
    known: FxHashMap<Values, NodeId>,
    /// The first node of the present search.
    start: NodeId,
}

impl<'a> Graph<'a> {
    pub fn new(function: &'a Function, places: &'a Places, model: &'a Model) -> Graph<'a> {
        let mut uses = SecondaryMap::new();
        function.all_insts().into_iter().flat_map(|inst| &function[inst].args).for_each(|&arg| uses[arg] += 1);
        let (nodes, known) = Default::default();
        Graph { function, places, model, joins: Joins::of(function), uses, nodes, known, start: 0 }
    }

    /// The node of the values of some stores, if one store of it takes less work than they do.
    pub fn add_if_cheaper(&mut self, stored: &Values) -> Option<NodeId> {
        self.start = self.nodes.len();
        let root = self.node(stored, 0);
        let used: Vec<NodeId> = self.nodes[self.start..].iter().flat_map(Node::operands).chain([root]).collect();
        self.count_uses(&used, -1);
        let gain: f32 = self.nodes[self.start..].iter().map(|node| self.gain(node)).sum();
        if gain + stored.len() as f32 - accesses(stored.len()) > 0.0 {
            return Some(root);
        }
        self.count_uses(&used, 1);
        self.nodes.drain(self.start..).for_each(|node| _ = self.known.remove(&node.scalars));
        None
    }

    fn count_uses(&mut self, used: &[NodeId], change: i32) {
        for node in used.iter().map(|&node| &self.nodes[node]).filter(|it| !matches!(it.source, Source::Inserted)) {
            node.scalars.iter().for_each(|&scalar| self.uses[scalar] += change);
        }
    }

    /// The work that a node saves.
    fn gain(&self, node: &Node) -> f32 {
        let (function, count) = (self.function, node.scalars.len() as f32);
        let still_used = node.scalars.iter().filter(|&&scalar| self.uses[scalar] > 0).count() as f32;
        match node.source {
            Source::Inserted if node.scalars.iter().all(|&it| it == node.scalars[0]) => -0.5,
            Source::Inserted => -(node.scalars.iter().filter(|&&it| !function.is_constant(it)).count() as f32),
            Source::Permuted(..) => -1.0,
            Source::Loaded { .. } => count - still_used / 2.0 - accesses(node.scalars.len()),
            Source::Computed { last, .. } => {
                let work = |lanes| self.model.operation(function, last, lanes).work;
                count * work(1).max(1.0) - work(node.ty(function).lanes) - still_used
            }
            Source::Joined { .. } => -still_used,
        }
    }

    fn node(&mut self, scalars: &Values, depth: u32) -> NodeId {
        if let Some(&node) = self.known.get(scalars) {
            return node;
        }
        // A loop's parameter leads back to itself, so the node is known before its source is.
        let node = self.nodes.len();
        self.known.insert(scalars.clone(), node);
        self.nodes.push(Node { scalars: scalars.clone(), source: Source::Inserted });
        if depth < MOST_DEPTH && node - self.start < MOST_NODES && scalars.iter().any(|&it| it != scalars[0]) {
            self.nodes[node].source = self.source(node, scalars, depth + 1).unwrap_or(Source::Inserted);
        }
        node
    }

    fn source(&mut self, node: NodeId, scalars: &Values, depth: u32) -> Option<Source> {
        let function = self.function;
        let lanes_in = |others: &Values| -> Option<Vec<u32>> {
            scalars.iter().map(|scalar| Some(others.iter().position(|other| other == scalar)? as u32)).collect()
        };
        let insts: Option<Vec<Inst>> = scalars.iter().map(|&scalar| function.def_inst(scalar)).collect();
        let is_load = insts.as_ref().is_some_and(|it| matches!(function[it[0]].kind, InstKind::Load(_)));
        // Each set of scalars is made once, in the order of its first node or of its addresses.
        let earlier = (self.start..node).rev().filter(|_| !is_load);
        if let Some(found) = earlier.into_iter().find_map(|it| Some((it, lanes_in(&self.nodes[it].scalars)?))) {
            return Some(Source::Permuted(found.0, found.1));
        }
        if let Some(join) = self.join_of(scalars[0]) {
            return self.joined(join, scalars, depth);
        }
        let insts = insts?;
        if !is_load {
            return self.computed(&insts, depth);
        }
        let loads = insts.iter().map(|&inst| Some((Scalar::of(function, inst)?, inst)));
        let mut loads: Vec<(Scalar, Inst)> = loads.collect::<Option<_>>()?;
        loads.sort();
        loads.dedup();
        let (first, bytes) = (loads[0].0, self.places.layout.bytes(loads[0].0.ty.scalar) as i64);
        let place = |position: i64| Scalar { offset: first.offset.wrapping_add(position * bytes), ..first };
        let is_run = (0..).zip(&loads).all(|(position, load)| load.0 == place(position));
        (is_run && self.places.can_meet(function, &insts)).then_some(())?;
        let in_order: Values = loads.iter().map(|&(_, inst)| function.result(inst)).collect();
        if in_order == *scalars {
            let count = extent(function, insts[insts.len() - 1], insts.len());
            return Some(Source::Loaded { first, count, last: self.places.last(&insts)? });
        }
        Some(Source::Permuted(self.node(&in_order, depth), lanes_in(&in_order)?))
    }

    fn computed(&mut self, insts: &[Inst], depth: u32) -> Option<Source> {
        let (function, last) = (self.function, self.places.last(insts)?);
        let model = &function[last];
        let InstKind::Op(op, _) = model.kind else { return None };
        let types = |inst: Inst| function[inst].args.iter().chain(&function[inst].results).map(|&it| function.ty(it));
        let is_lane_wise = op.row().is_pure() && !op.row().reads_other_lanes() && op != Op::Restrict;
        // The spare lane of a vector of three could trap.
        let can_widen = types(last).all(|ty| ty.scalar != ScalarType::Ptr) && !(op.row().may_trap && insts.len() == 3);
        let is_alike = |&inst: &Inst| function[inst].kind == model.kind && types(inst).eq(types(last));
        (is_lane_wise && can_widen && insts.iter().all(is_alike)).then_some(())?;

        let mut rows: Vec<Values> = insts.iter().map(|&inst| function[inst].args.clone()).collect();
        for lane in (1..rows.len()).filter(|_| op.row().commutes) {
            let fit = |order: [usize; 2]| [0, 1].map(|it| self.likeness(rows[lane - 1][it], rows[lane][order[it]], 2));
            if fit([1, 0]).iter().sum::<u32>() > fit([0, 1]).iter().sum() {
                rows[lane].swap(0, 1);
            }
        }
        let column = |position: usize| rows.iter().map(|row| row[position]).collect::<Values>();
        let operands = (0..model.args.len()).map(|position| self.node(&column(position), depth)).collect();
        Some(Source::Computed { last, operands })
    }

    /// How well two values would go in neighbouring lanes.
    fn likeness(&self, a: Value, b: Value, depth: u32) -> u32 {
        let function = self.function;
        let (Some(first), Some(second)) = (function.def_inst(a), function.def_inst(b)) else {
            return 3 * u32::from(a == b) + 2 * u32::from(self.join_of(a) == self.join_of(b));
        };
        match (Scalar::of(function, first), Scalar::of(function, second)) {
            _ if a == b => 5,
            (Some(a), Some(b)) if a.base == b.base => {
                if a.offset.abs_diff(b.offset) == self.places.layout.bytes(a.ty.scalar) { 6 } else { 2 }
            }
            _ if function[first].kind != function[second].kind => 0,
            _ if depth == 0 || !function[first].kind.is_pure() => 1,
            _ => {
                let best = |&a: &Value| function[second].args.iter().map(|&b| self.likeness(a, b, depth - 1)).max();
                1 + function[first].args.iter().filter_map(best).sum::<u32>()
            }
        }
    }

    fn join_of(&self, value: Value) -> Option<Join> {
        match *self.function.def(value) {
            ValueDef::Param(region) => self.joins.owner(region).map(|_| Join::Param(region)),
            ValueDef::Result(inst) if !self.function[inst].regions.is_empty() => Some(Join::Result(inst)),
            _ => None,
        }
    }

    fn joined(&mut self, join: Join, scalars: &Values, depth: u32) -> Option<Source> {
        scalars.iter().all(|&scalar| self.join_of(scalar) == Some(join)).then_some(())?;
        let sources: Vec<_> = scalars.iter().map(|&scalar| self.joins.sources(self.function, scalar)).collect();
        let edges = match join {
            Join::Param(region) => vec![self.joins.owner(region)?, self.function.terminator(region)],
            Join::Result(inst) => self.joins.edges(inst).to_vec(),
        };
        let passed = |position: usize| sources.iter().map(|source| source[position]).collect::<Values>();
        let edges = edges.into_iter().take(sources[0].len()).enumerate();
        Some(Source::Joined { join, edges: edges.map(|(at, edge)| (edge, self.node(&passed(at), depth))).collect() })
    }
}

/// The instructions that load or store so many lanes.
fn accesses(lanes: usize) -> f32 {
    lanes.count_ones() as f32
}
