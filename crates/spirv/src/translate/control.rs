//! Structured control flow, and calls.
//!
//! Each label that a merge instruction names is the end of a construct of the IR, so a branch to it is an exit:
//!
//! ```text
//! selection   block { if c { … } else { … } } merge: …
//! loop        loop { block { header: … } block { continue: … } } merge: …
//! switch      block { block { block { exits to the cases } first: … } second: … } merge: …
//! ```

use std::rc::Rc;

use abreast_base::limits::BLOCK_DEPTH;
use abreast_ir::{BranchHint, Builder, Inst, MemType, Op as Ir, Region, Scalar, Unroll, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

use super::{Item, Operation, Translator};
use crate::binary::{Instruction, Operands};
use crate::index::{Block, Function};
use crate::types::Type;
use crate::{Result, invalid, unsupported};

/// A call that is being translated.
pub struct Frame<'a> {
    id: u32,
    function: &'a Function<'a>,
    /// The block that returning leaves.
    end: Inst,
    region: Region,
    /// The labels that open constructs end at, innermost last.
    targets: Vec<(u32, Inst)>,
    reached: FxHashSet<u32>,
    translated: FxHashSet<u32>,
    /// The variables that hold the scalars of each `OpPhi`.
    phis: FxHashMap<u32, Rc<[Value]>>,
}

/// A branch: the labels of its block and of its target.
#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
}

/// The label to go on with in the current region, unless that has ended.
type Next = Result<Option<u32>>;

impl<'a> Translator<'a> {
    pub(super) fn function_call(&mut self, Operation { ty, operands, .. }: Operation) -> Result<Vec<Value>> {
        let arguments = operands.skip(1).0.iter().map(|&id| self.item(id).cloned()).collect::<Result<_>>()?;
        self.call(operands.word(0)?, arguments, &ty.scalars()?)
    }

    pub(super) fn call(&mut self, id: u32, arguments: Vec<Item>, results: &[Scalar]) -> Result<Vec<Value>> {
        let function = self.index.functions.get(&id).ok_or_else(|| invalid(format!("%{id} is not a function")))?;
        let entry = function.entry.ok_or_else(|| invalid(format!("the function %{id} has no body")))?;
        if self.frames.iter().any(|frame| frame.id == id) {
            return Err(invalid(format!("the function %{id} calls itself")));
        }
        if arguments.len() != function.parameters.len() {
            return Err(invalid(format!("the function %{id} takes {} arguments", function.parameters.len())));
        }
        self.items.extend(function.parameters.iter().copied().zip(arguments));
        let end = self.emit.build().open_block(&results.iter().map(|&scalar| scalar.into()).collect::<Vec<_>>());
        let region = self.emit.build().region();
        let (targets, reached, translated, phis) = Default::default();
        self.frames.push(Frame { id, function, end, region, targets, reached, translated, phis });
        self.blocks_from(Some(entry), None)?;
        self.frames.pop();
        Ok(self.emit.build().close().to_vec())
    }

    /// Less the parameters that glslang adds to it.
    pub(super) fn function_name(&self) -> &str {
        self.frames.last().and_then(|frame| self.index.name(frame.id).split('(').next()).unwrap_or("")
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is being translated")
    }

    fn block(&mut self, label: u32) -> Result<Block<'a>> {
        self.frame().function.blocks.get(&label).copied().ok_or_else(|| invalid(format!("%{label} is not a label")))
    }

    fn target(&mut self, label: u32) -> Option<Inst> {
        self.frame().targets.iter().rev().find(|(end, _)| *end == label).map(|&(_, construct)| construct)
    }

    /// Fills the current region, which falls through to the label `end`.
    fn blocks_from(&mut self, mut next: Option<u32>, end: Option<u32>) -> Result<()> {
        self.depth += 1;
        if self.depth > BLOCK_DEPTH {
            return Err(format!("control flow and calls pass the limit of {BLOCK_DEPTH} levels"));
        }
        while let Some(label) = next.filter(|_| next != end) {
            next = match self.target(label) {
                Some(construct) => {
                    self.emit.build().exit(construct, &[]);
                    None
                }
                None => self.enter(label)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }

    fn enter(&mut self, label: u32) -> Next {
        let block = self.block(label)?;
        if !self.frame().translated.insert(label) {
            return Err(unsupported(format!("control flow that meets at %{label}, which is no merge block,")));
        }
        match block.merge {
            Some(merge) if merge.op == Op::LoopMerge => self.loop_construct(label, block, merge.operands),
            _ => self.block_and_terminator(label, block),
        }
    }

    fn open_target(&mut self, label: u32) {
        let construct = self.emit.build().open_block(&[]);
        self.frame().targets.push((label, construct));
    }

    /// Closes the innermost construct, and gives the label after it if anything leads there.
    fn close_target(&mut self) -> Option<u32> {
        self.emit.build().close();
        let (label, _) = self.frame().targets.pop().expect("a construct is open");
        let is_reached = self.frame().reached.contains(&label);
        if !is_reached {
            self.emit.build().unreachable();
        }
        is_reached.then_some(label)
    }

    fn loop_construct(&mut self, header: u32, block: Block<'a>, operands: Operands) -> Next {
        let [merge, continue_target, control] = operands.first()?;
        let never_unrolled = LoopControl::from_bits_retain(control).contains(LoopControl::DONT_UNROLL);
        let construct =
            self.emit.build().open_loop(if never_unrolled { Unroll::Never } else { Unroll::Auto }, &[], &[]);
        self.frame().targets.push((merge, construct));

        self.loops += 1;
        self.open_target(continue_target);
        let next = self.block_and_terminator(header, block)?;
        self.blocks_from(next, Some(continue_target))?;
        if let Some(label) = self.close_target().filter(|&label| label != header) {
            self.open_target(header);
            self.blocks_from(Some(label), Some(header))?;
            self.close_target();
        }
        self.loops -= 1;
        Ok(self.close_target())
    }

    fn block_and_terminator(&mut self, label: u32, block: Block<'a>) -> Next {
        block.body.iter().try_for_each(|&instruction| self.instruction(instruction))?;
        self.visit(block.terminator)?;
        let Some(merge) = block.merge.filter(|merge| merge.op == Op::SelectionMerge) else {
            return self.terminator(label, block.terminator, None);
        };
        let merge = merge.operands.word(0)?;
        self.open_target(merge);
        let next = self.terminator(label, block.terminator, Some(merge))?;
        self.blocks_from(next, Some(merge))?;
        Ok(self.close_target())
    }

    fn terminator(&mut self, from: u32, Instruction { op, operands, .. }: Instruction, merge: Option<u32>) -> Next {
        match op {
            Op::Branch => return self.take(Edge { from, to: operands.word(0)? }),
            Op::BranchConditional => return self.conditional(from, operands, merge),
            Op::Switch => return self.switch(from, operands),
            Op::Return => self.leave(self.frames.len() - 1, Some(&[]))?,
            Op::ReturnValue => self.leave(self.frames.len() - 1, Some(&self.data(operands.word(0)?)?.scalars))?,
            Op::Kill
                if self.input.is_from_wgsl
                    && let Some(&(to, _)) = self.frame().targets.last() =>
            {
                self.demote()?;
                return self.take(Edge { from, to });
            }
            Op::Kill | Op::TerminateInvocation => {
                self.demote()?;
                self.leave(0, None)?;
            }
            // Should an invocation come here all the same, it does no harm.
            Op::Unreachable => self.leave(self.frames.len() - 1, None)?,
            _ => return Err(unsupported(format!("a block that ends in `Op{op:?}`"))),
        }
        Ok(None)
    }

    /// Returns from one of the frames, with these values or else with zeros.
    fn leave(&mut self, frame: usize, values: Option<&[Value]>) -> Result<()> {
        let (emit, end) = (self.emit, self.frames[frame].end);
        let results = emit.build().function[end].results.clone();
        let types: Vec<Scalar> = results.iter().map(|&result| emit.scalar(result)).collect();
        let values = values.map_or_else(|| emit.zeros(&types), <[Value]>::to_vec);
        if !values.iter().map(|&value| emit.scalar(value)).eq(types) {
            return Err(invalid("a function returns the wrong type"));
        }
        emit.build().exit(end, &values);
        Ok(())
    }

    fn conditional(&mut self, from: u32, operands: Operands, merge: Option<u32>) -> Next {
        let [condition, if_true, if_false] = operands.first()?;
        let condition = self.emit.expect(self.scalar(condition)?, Scalar::Bool);
        self.check_types()?;
        let (if_true, if_false) = (Edge { from, to: if_true }, Edge { from, to: if_false });
        if if_true.to == if_false.to {
            self.take(if_true)
        } else if merge.is_some() {
            self.open_arm(condition, if_true, merge)?;
            self.emit.build().open_else();
            let next = self.take(if_false)?;
            self.blocks_from(next, merge)?;
            self.emit.build().close();
            Ok(merge)
        } else {
            // One of the two is a break or a continue. The other goes on in this region.
            let mut nesting = |edge: Edge| self.frame().targets.iter().position(|(label, _)| *label == edge.to);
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

    fn switch(&mut self, from: u32, operands: Operands) -> Next {
        let (selector, default) = (self.scalar(operands.word(0)?)?, operands.word(1)?);
        let literal_words = self.emit.scalar(selector).bits().div_ceil(32) as usize;
        let mut cases: Vec<(u32, Value)> = Vec::new();
        for case in operands.skip(2).0.chunks_exact(literal_words + 1) {
            let matches = self.emit.op_int(Ir::Eq, selector, Operands(&case[..literal_words]).number()? as i64);
            match cases.iter_mut().find(|(label, _)| *label == case[literal_words]) {
                Some((_, condition)) => *condition = self.emit.op(Ir::Or, &[*condition, matches]),
                None if case[literal_words] == default => {}
                None => cases.push((case[literal_words], matches)),
            }
            self.check_types()?;
            if self.depth + cases.len() > BLOCK_DEPTH {
                return Err(format!("control flow and cases pass the limit of {BLOCK_DEPTH} levels"));
            }
        }
        let order = self.case_order(cases.iter().map(|&(label, _)| label).chain([default]).collect())?;
        order.iter().rev().for_each(|&label| self.open_target(label));
        self.depth += order.len();
        for (to, condition) in cases {
            self.open_arm(condition, Edge { from, to }, None)?;
            self.emit.build().close();
        }
        let mut next = self.take(Edge { from, to: default })?;
        for &label in &order {
            self.blocks_from(next, Some(label))?;
            next = self.close_target();
        }
        self.depth -= order.len();
        Ok(next)
    }

    /// Those of `labels` that start a case, each before the one that it falls through to.
    fn case_order(&mut self, mut labels: Vec<u32>) -> Result<Vec<u32>> {
        labels.retain(|&label| self.target(label).is_none());
        let mut falls_to = FxHashMap::default();
        for &case in &labels {
            let (mut pending, mut seen) = (vec![case], FxHashSet::default());
            while let Some(label) = pending.pop() {
                self.work += 1;
                if label != case && labels.contains(&label) {
                    falls_to.insert(case, label);
                } else if self.target(label).is_none() && seen.insert(label) {
                    pending.extend(self.successors(label)?);
                }
            }
        }
        let fallen_into: FxHashSet<u32> = falls_to.values().copied().collect();
        let chain = |&first: &u32| {
            std::iter::successors(Some(first), |label| falls_to.get(label).copied()).take(labels.len() + 1)
        };
        let order: Vec<u32> = labels.iter().filter(|label| !fallen_into.contains(label)).flat_map(chain).collect();
        if order.len() == labels.len() { Ok(order) } else { Err(invalid("the cases of a switch are not structured")) }
    }

    fn successors(&mut self, label: u32) -> Result<Vec<u32>> {
        let Instruction { op, operands, .. } = self.block(label)?.terminator;
        let is_label = |word: &u32| self.frames.last().is_some_and(|frame| frame.function.blocks.contains_key(word));
        Ok(match op {
            Op::Branch => vec![operands.word(0)?],
            Op::BranchConditional => operands.skip(1).first::<2>()?.to_vec(),
            // The selector has not been translated, so the size of its literals shows only in where the labels lie.
            Op::Switch => {
                let labels = |step| operands.skip(1).0.iter().copied().step_by(step);
                let is_narrow = operands.0.len().is_multiple_of(2) && labels(2).all(|word| is_label(&word));
                labels(if is_narrow { 2 } else { 3 }).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Gives the target's `OpPhi`s their values.
    fn take(&mut self, edge: Edge) -> Next {
        self.frame().reached.insert(edge.to);
        let phis = self.block(edge.to)?.body.iter().take_while(|it| matches!(it.op, Op::Phi | Op::ExtInst));
        for phi in phis.filter(|it| it.op == Op::Phi) {
            let [ty, id] = phi.operands.first()?;
            let source = phi.operands.skip(2).0.as_chunks().0.iter().find(|[_, parent]| *parent == edge.from);
            let &[source, _] = source.ok_or_else(|| invalid(format!("%{id} has no value for %{}", edge.from)))?;
            let (ty, values) = (self.ty(ty)?, self.data(source)?.scalars);
            self.check_fit(&ty, &values)?;
            for (&variable, &value) in self.phi_variables(id, &ty)?.iter().zip(values.iter()) {
                self.emit.store(variable, value);
            }
        }
        Ok(Some(edge.to))
    }

    pub(super) fn phi(&mut self, id: u32, ty: &Type) -> Result<Vec<Value>> {
        Ok(self.phi_variables(id, ty)?.iter().map(|&variable| self.emit.load(variable)).collect())
    }

    fn phi_variables(&mut self, id: u32, ty: &Type) -> Result<Rc<[Value]>> {
        let (emit, scalars, frame) = (self.emit, ty.scalars()?, self.frame());
        let function = &mut *emit.build();
        let declare = || {
            let declarations = function.function.new_region(&[]);
            let mut builder = Builder::at_end(function.function, declarations);
            let variables = scalars.iter().map(|&scalar| builder.local(MemType::value(scalar).per_lane())).collect();
            let declarations = std::mem::take(&mut function.function[declarations].insts);
            function.function[frame.region].insts.splice(0..0, declarations);
            variables
        };
        let variables = frame.phis.entry(id).or_insert_with(declare).clone();
        let fits = variables
            .iter()
            .map(|&it| function.deref_of(it).ty.as_value())
            .eq(scalars.iter().map(|&it| Some(it.into())));
        if fits { Ok(variables) } else { Err(invalid(format!("%{id} is defined twice"))) }
    }
}
