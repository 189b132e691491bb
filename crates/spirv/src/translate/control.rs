//! Control flow, structured from the dominators.
//!
//! Each *join*, a block where paths meet, follows a `block` that opens in its immediate dominator, so a branch to it
//! is an exit. Any other block has one branch to it, and is translated there.
//!
//! ```text
//! selection   block { block { if c { … } else { … } } join: … } merge: …
//! loop        loop { block { header: … block { … } continue: … } } merge: …
//! ```

use std::rc::Rc;

use abreast_base::limits::BLOCK_DEPTH;
use abreast_ir::{BranchHint, Inst, Scalar, Unroll, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

use super::Translator;
use super::function::Exit;
use super::item::Item;
use super::place::Pointer;
use crate::binary::{Instruction, Operands};
use crate::cfg::Cfg;
use crate::index::{Block, Function};
use crate::types::Type;
use crate::{Result, invalid, unsupported};

/// Stands for the merge block of a loop that has none.
const NO_LABEL: u32 = 0;

#[derive(Default)]
pub struct Control<'a> {
    pub id: u32,
    function: Option<&'a Function<'a>>,
    pub exit: Option<Exit>,
    pub cfg: Cfg,
    /// The labels that open constructs end at, innermost last.
    targets: Vec<(u32, Inst)>,
    reached: FxHashSet<u32>,
    translated: FxHashSet<u32>,
    /// The variable of each `OpPhi`.
    phis: FxHashMap<u32, Pointer>,
    /// The large results of the current block's `OpCompositeInsert`s.
    pub inserted: FxHashSet<u32>,
    depth: usize,
    loops: usize,
}

impl Control<'_> {
    /// Whether the current instruction may be in a loop, its own function's or a caller's.
    pub fn may_repeat(&self) -> bool {
        self.loops > 0 || self.exit.as_ref().is_some_and(|exit| exit.has_caller)
    }
}

/// A branch: the labels of its block and of its target.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
}

/// The label to go on with in the current region, unless that has ended.
pub type Next = Result<Option<u32>>;

impl<'a> Translator<'a> {
    pub(super) fn blocks_of(&mut self, function: &'a Function<'a>) -> Result<()> {
        let id = self.control.id;
        let entry = function.entry.ok_or_else(|| invalid(format!("the function %{id} has no body")))?;
        (self.control.function, self.control.cfg) = (Some(function), Cfg::new(self.index, function, entry)?);
        self.blocks_from(Some(entry), None)
    }

    fn block(&self, label: u32) -> Result<Block<'a>> {
        let block = self.control.function.and_then(|function| function.blocks.get(&label));
        block.copied().ok_or_else(|| invalid(format!("%{label} is not a label")))
    }

    pub(super) fn target(&self, label: u32) -> Option<Inst> {
        self.control.targets.iter().rev().find(|(end, _)| *end == label).map(|&(_, construct)| construct)
    }

    fn nest(&mut self, levels: usize) -> Result<()> {
        self.control.depth += levels;
        if self.control.depth > BLOCK_DEPTH {
            return Err(format!("control flow passes the limit of {BLOCK_DEPTH} levels"));
        }
        Ok(())
    }

    /// Fills the current region, which falls through to the label `end`.
    pub(super) fn blocks_from(&mut self, mut next: Option<u32>, end: Option<u32>) -> Result<()> {
        self.nest(1)?;
        while let Some(label) = next.filter(|_| next != end) {
            next = match self.target(label) {
                Some(construct) => {
                    self.emit.build().exit(construct, &[]);
                    None
                }
                None => self.enter(label)?,
            };
        }
        self.control.depth -= 1;
        Ok(())
    }

    fn enter(&mut self, label: u32) -> Next {
        let (block, joins) = (self.block(label)?, self.control.cfg.joins(label));
        if !self.control.translated.insert(label) {
            return Err(invalid(format!("the loop through %{label} has more than one entry")));
        }
        let (merge, control) = match block.merge.filter(|merge| merge.op == Op::LoopMerge) {
            Some(merge) => merge.operands.first().map(|[merge, _, control]| (merge, control))?,
            None if self.control.cfg.has_back_edge(label) => (NO_LABEL, 0),
            None => return self.block_and_terminator(label, block, &joins),
        };
        let (inside, merge, outside) = match joins.iter().position(|&join| join == merge) {
            Some(position) => (&joins[..position], merge, &joins[position + 1..]),
            None => (&joins[..], NO_LABEL, &[][..]),
        };
        let unroll = match LoopControl::from_bits_retain(control) {
            control if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
            control if control.contains(LoopControl::UNROLL) => Unroll::Fully,
            _ => Unroll::Auto,
        };
        self.before_joins(outside, |this| {
            let construct = this.emit.build().open_loop(unroll, &[], &[]);
            this.control.targets.push((merge, construct));
            this.control.loops += 1;
            this.before_joins(&[label], |this| this.block_and_terminator(label, block, inside))?;
            this.control.loops -= 1;
            Ok(this.close_target())
        })
    }

    /// Translates `first`, which may branch to any of `joins`, and then all of those but the last.
    pub(super) fn before_joins(&mut self, joins: &[u32], first: impl FnOnce(&mut Self) -> Next) -> Next {
        let levels = joins.len().saturating_sub(1);
        self.nest(levels)?;
        for &label in joins.iter().rev() {
            let construct = self.emit.build().open_block(&[]);
            self.control.targets.push((label, construct));
        }
        let mut next = first(self)?;
        for &label in joins {
            self.blocks_from(next, Some(label))?;
            next = self.close_target();
        }
        self.control.depth -= levels;
        Ok(next)
    }

    /// Closes the innermost construct, and gives the label after it if anything leads there.
    fn close_target(&mut self) -> Option<u32> {
        self.emit.build().close();
        let (label, _) = self.control.targets.pop().expect("a construct is open");
        let is_reached = self.control.reached.contains(&label);
        if !is_reached {
            self.emit.build().unreachable();
        }
        is_reached.then_some(label)
    }

    fn block_and_terminator(&mut self, from: u32, block: Block<'a>, joins: &[u32]) -> Next {
        self.control.inserted.clear();
        block.body.iter().try_for_each(|&instruction| self.instruction(instruction))?;
        self.visit(block.terminator)?;
        if block.terminator.op == Op::Switch {
            return self.switch(from, block.terminator.operands, joins);
        }
        let is_selection = block.merge.is_some_and(|merge| merge.op == Op::SelectionMerge);
        let join = joins.first().copied().filter(|_| is_selection);
        self.before_joins(joins, |this| this.terminator(from, block.terminator, join))
    }

    /// `join` is where the arms of a selection fall through to.
    fn terminator(&mut self, from: u32, Instruction { op, operands, .. }: Instruction, join: Option<u32>) -> Next {
        match op {
            Op::Branch => return self.take(Edge { from, to: operands.word(0)? }),
            Op::BranchConditional => return self.conditional(from, operands, join),
            Op::Return => self.return_item(None)?,
            Op::ReturnValue => self.return_item(Some(self.item(operands.word(0)?)?))?,
            Op::Kill
                if self.input.is_from_wgsl
                    && let Some(&(to, _)) = self.control.targets.last() =>
            {
                self.demote()?;
                return self.take(Edge { from, to });
            }
            Op::Kill | Op::TerminateInvocation => {
                self.demote()?;
                self.leave(true)?;
            }
            // Should an invocation come here all the same, it does no harm.
            Op::Unreachable => self.leave(false)?,
            _ => return Err(unsupported(format!("a block that ends in `Op{op:?}`"))),
        }
        Ok(None)
    }

    fn conditional(&mut self, from: u32, operands: Operands, join: Option<u32>) -> Next {
        let [condition, if_true, if_false] = operands.first()?;
        let condition = self.emit.expect(self.scalar(condition)?, Scalar::Bool);
        self.check_types()?;
        let (if_true, if_false) = (Edge { from, to: if_true }, Edge { from, to: if_false });
        if if_true.to == if_false.to {
            self.take(if_true)
        } else if join.is_some() {
            self.open_arm(condition, if_true, join)?;
            self.emit.build().open_else();
            let next = self.take(if_false)?;
            self.blocks_from(next, join)?;
            self.emit.build().close();
            Ok(join)
        } else {
            // As a rule, one of the two is a break or a continue. The other goes on in this region.
            let nesting = |edge: Edge| self.control.targets.iter().position(|(label, _)| *label == edge.to);
            let leaves_if_true = nesting(if_true).unwrap_or(usize::MAX) < nesting(if_false).unwrap_or(usize::MAX);
            let (leaving, staying) = if leaves_if_true { (if_true, if_false) } else { (if_false, if_true) };
            self.open_arm(if leaves_if_true { condition } else { self.emit.not(condition) }, leaving, None)?;
            self.emit.build().close();
            self.take(staying)
        }
    }

    /// Opens an `if`, and fills its `then`.
    fn open_arm(&mut self, condition: Value, edge: Edge, end: Option<u32>) -> Result<()> {
        self.emit.build().open_if(condition, BranchHint::None, &[]);
        let next = self.take(edge)?;
        self.blocks_from(next, end)
    }

    /// Gives the target's `OpPhi`s their values.
    pub(super) fn take(&mut self, edge: Edge) -> Next {
        self.control.reached.insert(edge.to);
        let phis = self.block(edge.to)?.body.iter().take_while(|it| matches!(it.op, Op::Phi | Op::ExtInst));
        for phi in phis.filter(|it| it.op == Op::Phi) {
            let [ty, id] = phi.operands.first()?;
            let source = phi.operands.skip(2).0.as_chunks().0.iter().find(|[_, parent]| *parent == edge.from);
            let &[source, _] = source.ok_or_else(|| invalid(format!("%{id} has no value for %{}", edge.from)))?;
            let variable = self.phi_variable(id, &self.ty(ty)?)?;
            self.store_item(&variable, &self.item(source)?)?;
        }
        Ok(Some(edge.to))
    }

    pub(super) fn phi(&mut self, id: u32, ty: &Rc<Type>) -> Result<Item> {
        let variable = self.phi_variable(id, ty)?;
        self.load_value(&variable, ty)
    }

    fn phi_variable(&mut self, id: u32, ty: &Rc<Type>) -> Result<Pointer> {
        if !self.control.phis.contains_key(&id) {
            self.control.phis.insert(id, self.variable_pointer(ty, self.local(ty)?));
        }
        Ok(self.control.phis[&id].clone())
    }
}
