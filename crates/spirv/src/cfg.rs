//! The control-flow graph of a function, and its dominators.
//!
//! A header has an edge to each block that its merge instruction names, so that invocations meet again where the
//! module promises, even if no two paths do.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::index::{Block, Function, Index};
use crate::{Result, invalid};

#[derive(Default)]
pub struct Cfg {
    /// In reverse postorder, so an edge that goes to no later node closes a loop.
    nodes: Vec<Node>,
    positions: FxHashMap<u32, usize>,
}

#[derive(Default)]
struct Node {
    label: u32,
    /// The earlier nodes that have an edge to it, in order.
    predecessors: Vec<usize>,
    dominator: usize,
    /// Whether it is a merge block or a continue target.
    is_named: bool,
    has_back_edge: bool,
    joins: Vec<u32>,
}

impl Cfg {
    pub fn new(index: &Index, function: &Function, entry: u32) -> Result<Cfg> {
        let order = reverse_postorder(index, function, entry)?;
        let nodes = order.iter().map(|&label| Node { label, ..Node::default() }).collect();
        let mut cfg = Cfg { nodes, positions: order.iter().copied().zip(0..).collect() };
        for (position, label) in order.into_iter().enumerate() {
            let node = &cfg.nodes[position];
            let dominator = node.predecessors.iter().rev().copied().reduce(|a, b| cfg.common_dominator(a, b));
            let is_join = node.is_named || node.predecessors.len() > 1;
            cfg.nodes[position].dominator = dominator.unwrap_or(0);
            cfg.nodes[dominator.unwrap_or(0)].joins.extend(is_join.then_some(label));

            let block = &function.blocks[&label];
            for successor in successors(index, block)? {
                let target = cfg.positions[&successor];
                let node = &mut cfg.nodes[target];
                if target <= position {
                    node.has_back_edge = true;
                } else if node.predecessors.last() != Some(&position) {
                    node.predecessors.push(position);
                    node.is_named |= named(block).contains(&successor);
                }
            }
        }
        Ok(cfg)
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        loop {
            match a.cmp(&b) {
                Ordering::Equal => return a,
                Ordering::Greater => a = self.nodes[a].dominator,
                Ordering::Less => b = self.nodes[b].dominator,
            }
        }
    }

    fn node(&self, label: u32) -> Option<&Node> {
        self.positions.get(&label).map(|&position| &self.nodes[position])
    }

    pub fn has_back_edge(&self, label: u32) -> bool {
        self.node(label).is_some_and(|node| node.has_back_edge)
    }

    /// The blocks where paths meet that this one immediately dominates. None leads to an earlier one.
    pub fn joins(&self, label: u32) -> Vec<u32> {
        self.node(label).map(|node| node.joins.clone()).unwrap_or_default()
    }

    /// For each case of a switch that falls through, the case that it falls into. None if they do not form chains.
    pub fn fallthroughs(&self, header: u32, targets: impl Iterator<Item = u32>) -> Option<FxHashMap<u32, u32>> {
        let header = *self.positions.get(&header)?;
        let is_case = |&at: &usize| at > header && self.nodes[at].dominator == header && !self.nodes[at].is_named;
        let cases: FxHashSet<usize> =
            targets.filter_map(|it| self.positions.get(&it).copied()).filter(is_case).collect();
        let (mut into, mut from) = (FxHashMap::default(), FxHashMap::default());
        for &case in &cases {
            for &predecessor in self.nodes[case].predecessors.iter().filter(|&&it| it != header) {
                let above = |&at: &usize| Some(self.nodes[at].dominator).filter(|&it| it > header);
                let owner = std::iter::successors(Some(predecessor), above).last().filter(|it| cases.contains(it))?;
                let [owner, case] = [owner, case].map(|at| self.nodes[at].label);
                if *into.entry(owner).or_insert(case) != case || *from.entry(case).or_insert(owner) != owner {
                    return None;
                }
            }
        }
        Some(into)
    }
}

/// The merge block, and for a loop the continue target.
fn named<'a>(block: &Block<'a>) -> &'a [u32] {
    let labels = block.merge.and_then(|it| it.operands.0.get(..if it.op == Op::LoopMerge { 2 } else { 1 }));
    labels.unwrap_or_default()
}

/// The merge block comes last.
fn successors(index: &Index, block: &Block) -> Result<Vec<u32>> {
    let operands = block.terminator.operands;
    let mut labels = match block.terminator.op {
        Op::Branch => vec![operands.word(0)?],
        Op::BranchConditional => operands.skip(1).first::<2>()?.to_vec(),
        Op::Switch => index.cases(operands)?.into_iter().map(|(_, label)| label).chain([operands.word(1)?]).collect(),
        _ => Vec::new(),
    };
    labels.extend(named(block).iter().rev());
    Ok(labels)
}

fn reverse_postorder(index: &Index, function: &Function, entry: u32) -> Result<Vec<u32>> {
    let (mut pending, mut seen, mut order) = (vec![(entry, false)], FxHashSet::default(), Vec::new());
    while let Some((label, is_finished)) = pending.pop() {
        if is_finished {
            order.push(label);
        } else if seen.insert(label) {
            let block = function.blocks.get(&label).ok_or_else(|| invalid(format!("%{label} is not a label")))?;
            pending.push((label, true));
            pending.extend(successors(index, block)?.into_iter().map(|successor| (successor, false)));
        }
    }
    order.reverse();
    Ok(order)
}
