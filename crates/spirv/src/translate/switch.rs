//! `OpSwitch`: a binary search among the cases. Each is an `if` that leaves when it is done, so none is inside another.
//!
//! ```text
//! block { if x < 8 { if x == 1 { …; exit }; if x == 2 || x == 3 { if x == 2 { … }; …; exit } } else { … }; default }
//! ```

use abreast_ir::{BranchHint, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::control::{Edge, Next};
use crate::Result;
use crate::binary::Operands;

/// So many chains are tested one after another.
const TESTED_IN_TURN: usize = 8;

struct Switch {
    header: u32,
    selector: Value,
    default: u32,
    /// Of each label but the default.
    literals: FxHashMap<u32, Vec<u64>>,
}

/// Cases of which each falls through to the next.
struct Chain {
    labels: Vec<u32>,
    least: u64,
    most: u64,
}

impl Translator<'_> {
    pub(super) fn switch(&mut self, header: u32, operands: Operands, joins: &[u32]) -> Next {
        let (selector, default) = (self.scalar(operands.word(0)?)?, operands.word(1)?);
        let mut switch = Switch { header, selector, default, literals: FxHashMap::default() };
        for (literal, label) in self.index.cases(operands)?.into_iter().filter(|&(_, label)| label != default) {
            switch.literals.entry(label).or_default().push(literal & self.emit.scalar(selector).all_ones());
        }
        let labels = || switch.literals.keys().copied().chain([default]);
        let cases = labels().filter(|&label| self.target(label).is_none());
        let falls_into = self.control.cfg.fallthroughs(header, cases).unwrap_or_default();
        let fallen_into: FxHashSet<u32> = falls_into.values().copied().collect();
        let chain_from = |first| {
            let labels: Vec<u32> = std::iter::successors(Some(first), |it| falls_into.get(it).copied()).collect();
            let literals = || labels.iter().filter_map(|label| switch.literals.get(label)).flatten().copied();
            Chain { least: literals().min().unwrap_or(0), most: literals().max().unwrap_or(0), labels }
        };
        let mut chains: Vec<Chain> = labels().filter(|label| !fallen_into.contains(label)).map(chain_from).collect();
        chains.sort_by_key(|chain| (chain.labels.contains(&default), chain.least));
        let last = chains.pop().expect("the default is in a chain");
        let joins: Vec<u32> = joins.iter().copied().filter(|join| !fallen_into.contains(join)).collect();
        self.before_joins(&joins, |this| {
            this.search(&switch, &chains)?;
            this.chain(&switch, &last.labels)
        })
    }

    fn search(&mut self, switch: &Switch, chains: &[Chain]) -> Result<()> {
        let emit = self.emit;
        if let Some((lower, upper)) = halves(chains) {
            let is_lower = emit.op_int(Op::ULt, switch.selector, upper[0].least as i64);
            self.check_types()?;
            emit.build().open_if(is_lower, BranchHint::None, &[]);
            self.search(switch, lower)?;
            emit.build().open_else();
            self.search(switch, upper)?;
            emit.build().close();
            return Ok(());
        }
        for chain in chains {
            let is_chosen = emit.reduce(Op::Or, chain.labels.iter().map(|&label| self.is_chosen(switch, label)));
            self.check_types()?;
            emit.build().open_if(is_chosen, BranchHint::None, &[]);
            let next = self.chain(switch, &chain.labels)?;
            self.blocks_from(next, None)?;
            emit.build().close();
        }
        Ok(())
    }

    fn is_chosen(&self, switch: &Switch, label: u32) -> Value {
        let is_equal = |&literal: &u64| self.emit.op_int(Op::Eq, switch.selector, literal as i64);
        self.emit.reduce(Op::Or, switch.literals[&label].iter().map(is_equal))
    }

    /// For the lanes that chose one of its cases.
    fn chain(&mut self, switch: &Switch, labels: &[u32]) -> Next {
        let emit = self.emit;
        for &to in labels {
            self.take(Edge { from: switch.header, to })?;
        }
        // A case runs in the lanes that chose it or an earlier one. From the default on: in those that chose no later one.
        let default = labels.iter().position(|&label| label == switch.default).unwrap_or(labels.len() - 1);
        let any_so_far = |any: &mut Value, &label: &u32| {
            *any = emit.op(Op::Or, &[*any, self.is_chosen(switch, label)]);
            Some(*any)
        };
        let mut conditions: Vec<Value> = labels[..default].iter().scan(emit.bool(false), any_so_far).collect();
        let later: Vec<Value> = labels[default + 1..].iter().rev().scan(emit.bool(false), any_so_far).collect();
        conditions.extend(later.into_iter().rev().map(|any| emit.not(any)));
        self.check_types()?;
        for (pair, condition) in labels.windows(2).zip(conditions) {
            emit.build().open_if(condition, BranchHint::None, &[]);
            self.before_joins(&pair[1..], |_| Ok(Some(pair[0])))?;
            emit.build().close();
        }
        Ok(labels.last().copied())
    }
}

/// Splits many chains near their middle, at a place that no chain's literals straddle.
fn halves(chains: &[Chain]) -> Option<(&[Chain], &[Chain])> {
    let mut most = 0;
    let gaps = (1..chains.len()).filter(|&at| {
        most = chains[at - 1].most.max(most);
        most < chains[at].least
    });
    let middle = gaps.min_by_key(|at| at.abs_diff(chains.len() / 2))?;
    (chains.len() > TESTED_IN_TURN).then(|| chains.split_at(middle))
}
