//! What may run under an empty mask, and what is cheaper to run than to skip.

use abreast_ir::{Func, Function, Inst, InstKind, MemKind, Module, Op, Region, Step, Type, Value};

use cranelift_entity::SecondaryMap;

use super::Widener;
use abreast_analysis::{Shape, callees_first, size};

/// About what a test of the mask costs, counting its share of mispredictions.
const SKIP_COST: usize = 12;

pub(super) fn sizes_with_callees(module: &Module) -> SecondaryMap<Func, usize> {
    let mut sizes = SecondaryMap::new();
    for func in callees_first(module) {
        let function = &module.functions[func];
        sizes[func] = function.body.map_or(0, |body| size_with_callees(function, body, &sizes));
    }
    sizes
}

pub(super) fn size_with_callees(function: &Function, region: Region, sizes: &SecondaryMap<Func, usize>) -> usize {
    let mut callees = Vec::new();
    function.walk(region, &mut |inst| {
        if let InstKind::Call(callee) = function[inst].kind {
            callees.push(callee);
        }
    });
    callees.sort();
    callees.dedup();
    callees.into_iter().fold(size(function, region), |total, callee| total.saturating_add(sizes[callee]))
}

/// Whether enough of a function runs under its caller's mask to pay for a copy without it.
pub(super) fn is_mostly_masked(function: &Function) -> bool {
    fn unmasked_size(function: &Function, region: Region) -> usize {
        let inside = |&inst: &Inst| {
            let is_unmasked = matches!(function[inst].kind, InstKind::Unmasked | InstKind::Foreach(_));
            let measure = if is_unmasked { size } else { unmasked_size };
            function[inst].regions.iter().map(|&inner| measure(function, inner)).sum::<usize>()
        };
        function[region].insts.iter().map(inside).sum()
    }
    let is_mostly_masked = |body| 3 * unmasked_size(function, body) <= 2 * size(function, body);
    function.signature.takes_mask && function.body.is_some_and(is_mostly_masked)
}

impl Widener<'_> {
    /// Whether running this with no lane on could trap or be seen. Terminators decide for themselves.
    pub(super) fn needs_a_lane(&self, inst: Inst) -> bool {
        let data = &self.source[inst];
        match &data.kind {
            InstKind::Op(op, _) if op.row().may_trap => {
                self.shapes.is_uniform(data.args[1]) && self.source.as_int(data.args[1]).is_none_or(|by| by <= 0)
            }
            InstKind::Op(op, _) => op.row().has_effect(),
            InstKind::Deref(_) | InstKind::FunctionAddress(_) | InstKind::Block => false,
            InstKind::If(_) => !self.shapes.is_divergent(inst),
            InstKind::Load(_) => self.shapes.is_uniform(data.args[0]) && !self.is_inside_variable(data.args[0]),
            InstKind::Store(_) if self.is_whole_vector(data.args[0]) => {
                let is_private = self.source.is_local(self.source.root(data.args[0]));
                !(is_private && self.is_inside_variable(data.args[0]))
            }
            InstKind::Store(_) => self.shapes.is_uniform(data.args[0]),
            kind => !kind.is_terminator(),
        }
    }

    /// Whether the target has instructions that load and store this type under a mask.
    pub(super) fn has_masked_access(&self, ty: Type) -> bool {
        self.target.has_masked_access(self.layout.bytes(ty.scalar))
    }

    /// Whether a deref is a variable, or a part of one by a constant path.
    fn is_inside_variable(&self, pointer: Value) -> bool {
        let Some((deref, args)) = self.source.as_deref(pointer) else { return false };
        match deref.step {
            Step::Local(_) | Step::Global(_) => true,
            Step::Member(_) => self.is_inside_variable(args[0]),
            Step::Element => {
                let length = match self.source.as_deref(args[0]).map(|(array, _)| array.ty.lane_kind()) {
                    Some(&MemKind::Array { length, .. }) => length,
                    _ => 0,
                };
                self.source.as_bits(args[1]).is_some_and(|index| index < length) && self.is_inside_variable(args[0])
            }
            Step::Offset | Step::Cast => false,
        }
    }

    /// Whether to test the mask before these instructions, rather than run them for no lane.
    pub(super) fn is_worth_skipping(&self, insts: &[Inst]) -> bool {
        let mut budget = SKIP_COST;
        !self.options.optimise || self.spend(insts, &mut budget).is_none()
    }

    fn spend(&self, insts: &[Inst], budget: &mut usize) -> Option<()> {
        for &inst in insts {
            let data = &self.source[inst];
            let cost = match data.kind {
                _ if self.needs_a_lane(inst) => return None,
                InstKind::Deref(_) | InstKind::Yield | InstKind::Block => 0,
                InstKind::Op(op, _) if op.row().may_trap || op == Op::Sqrt => 12,
                InstKind::Op(Op::FDiv | Op::Ldexp, _) => 8,
                InstKind::Load(_) | InstKind::Store(_) if self.shapes.get(data.args[0]) == Shape::Varying => {
                    return None;
                }
                InstKind::Load(_) | InstKind::Store(_) if !self.shapes.is_uniform(data.args[0]) => {
                    let accessed = self.source.ty(*data.args.get(1).or(data.results.first())?);
                    self.has_masked_access(accessed).then_some(4)?
                }
                _ => 1,
            };
            *budget = budget.checked_sub(cost)?;
            for &region in &data.regions {
                self.spend(&self.source[region].insts, budget)?;
            }
        }
        Some(())
    }
}
