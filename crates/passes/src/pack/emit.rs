//! Builds the vectors of a graph beside their scalars.

use abreast_ir::{Access, Builder, Function, Inst, InstKind, Op, Type, Value, Values, rewrite};
use rustc_hash::FxHashMap;

use super::graph::{Join, Node, NodeId, Source};
use super::places::{Places, extent};

const UNALIGNED: Access = Access { align: 1, streaming: false, all_lanes: false, padded: false };

/// Replaces each run of stores with a store of its node.
pub fn run(function: &mut Function, places: &Places, nodes: &[Node], stores: &[(&[Inst], NodeId)]) {
    let mut vectors = Vectors { nodes, built: vec![None; nodes.len()], lanes: FxHashMap::default() };
    let (mut before, mut passed) =
        (FxHashMap::<Inst, Vec<NodeId>>::default(), FxHashMap::<Inst, Vec<NodeId>>::default());
    for (id, node) in nodes.iter().enumerate() {
        let ty = node.ty(function);
        match node.source {
            Source::Loaded { last, .. } | Source::Computed { last, .. } => before.entry(last).or_default().push(id),
            Source::Joined { join, ref edges } => {
                vectors.define(
                    id,
                    match join {
                        Join::Param(region) => function.add_param(region, ty),
                        Join::Result(construct) => function.add_result(construct, ty),
                    },
                );
                edges.iter().for_each(|&(edge, source)| passed.entry(edge).or_default().push(source));
            }
            Source::Inserted | Source::Permuted(..) => {}
        }
    }
    let runs: FxHashMap<Inst, _> = stores.iter().flat_map(|run| run.0.iter().map(move |&inst| (inst, run))).collect();
    rewrite(function, |out, inst| {
        if let Some(&&(run, node)) = runs.get(&inst) {
            if places.last(run) == Some(inst) {
                let vector = vectors.get(out, node);
                let exact = first_lanes(out, vector, extent(out.function, run[run.len() - 1], run.len()));
                out.store_with(out.function[run[0]].args[0], exact, UNALIGNED);
            }
            return Some(Values::new());
        }
        before.get(&inst).into_iter().flatten().for_each(|&node| vectors.build(out, node));
        let mut args: Values = out.function[inst].args.clone().into_iter().map(|it| vectors.scalar(out, it)).collect();
        args.extend(passed.get(&inst).into_iter().flatten().map(|&node| vectors.get(out, node)));
        out.function[inst].args = args;
        None
    });
}

struct Vectors<'a> {
    nodes: &'a [Node],
    built: Vec<Option<Value>>,
    /// The vector and the lane that stand for a scalar from here on.
    lanes: FxHashMap<Value, (Value, i64)>,
}

impl Vectors<'_> {
    fn define(&mut self, id: NodeId, vector: Value) {
        let node = &self.nodes[id];
        self.built[id] = Some(vector);
        if node.replaces_scalars() {
            self.lanes.extend(node.scalars.iter().zip(0..).map(|(&scalar, lane)| (scalar, (vector, lane))));
        }
    }

    fn scalar(&self, out: &mut Builder, scalar: Value) -> Value {
        let Some(&(vector, lane)) = self.lanes.get(&scalar) else { return scalar };
        let lane = out.int(Type::I32, lane);
        out.op(Op::Extract, &[vector, lane])
    }

    fn build(&mut self, out: &mut Builder, id: NodeId) {
        let node = &self.nodes[id];
        let ty = node.ty(out.function);
        let vector = match node.source {
            Source::Loaded { first, count, .. } => {
                let address = out.add_bytes(first.base, first.offset);
                let exact = out.value(InstKind::Load(UNALIGNED), &[address], ty.with_lanes(count));
                let own = if ty.scalar.is_int() { exact } else { first_lanes(out, exact, node.scalars.len() as u32) };
                first_lanes(out, own, ty.lanes)
            }
            Source::Computed { last, ref operands } => {
                let InstKind::Op(op, flags) = out.function[last].kind else { unreachable!("only operations are") };
                let operands: Values = operands.iter().map(|&operand| self.get(out, operand)).collect();
                out.value(InstKind::Op(op, flags.without_promises()), &operands, ty)
            }
            _ => unreachable!("the others are made where they are used"),
        };
        self.define(id, vector);
    }

    fn get(&self, out: &mut Builder, id: NodeId) -> Value {
        let node = &self.nodes[id];
        let ty = node.ty(out.function);
        match (self.built[id], &node.source) {
            (Some(vector), _) => vector,
            (None, Source::Permuted(other, lanes)) if self.built[*other].is_some() => {
                let lanes = lanes.iter().copied().chain([InstKind::ANY_LANE]).take(ty.lanes as usize);
                let other = self.get(out, *other);
                out.permute(other, other, &lanes.collect::<Vec<_>>())
            }
            _ => {
                let first = self.scalar(out, node.scalars[0]);
                let others = (0..).zip(&node.scalars).filter(|&(_, &scalar)| scalar != node.scalars[0]);
                others.fold(out.splat(first, ty.lanes), |vector, (lane, &scalar)| {
                    let operands = [vector, out.int(Type::I32, lane), self.scalar(out, scalar)];
                    out.op(Op::Insert, &operands)
                })
            }
        }
    }
}

/// Lanes that the vector lacks repeat its last, so that they hold an ordinary number.
fn first_lanes(out: &mut Builder, vector: Value, count: u32) -> Value {
    let own = out.ty(vector).lanes;
    if own == count {
        return vector;
    }
    out.permute(vector, vector, &(0..count).map(|lane| lane.min(own - 1)).collect::<Vec<_>>())
}
