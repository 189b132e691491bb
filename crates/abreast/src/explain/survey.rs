//! Collects the findings from the forms that a module passes through.

use std::collections::{BTreeMap, BTreeSet};

use abreast_base::Span;
use abreast_ir::{BranchHint, Choice, Function, InstData, InstKind, Module, Region};
use abreast_passes::Shapes;
use rustc_hash::FxHashMap;

use super::findings::Finding;

/// How often a region runs, as far as its place tells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Heat {
    /// No hint calls a branch around it rare.
    is_usual: bool,
    loops: u32,
}

/// The passes make several copies of a piece of source. This has the hottest in which each finding was made.
#[derive(Default)]
pub struct Survey(BTreeMap<Span, BTreeMap<Finding, Option<Heat>>>);

impl Survey {
    /// Of a module in lane form, at the places that `is_own_branch` accepts.
    pub fn divergence(&mut self, module: &Module, is_shader: bool, is_own_branch: impl Fn(Span) -> bool) {
        for function in module.functions.values().filter(|function| function.body.is_some()) {
            let shapes = Shapes::in_module(function, module);
            self.instructions(function, |inst, data| match data.kind {
                _ if !is_own_branch(data.span) => None,
                InstKind::If(_) if shapes.is_uniform(data.args[0]) => None,
                InstKind::If(BranchHint::Likely) => {
                    let is_turn = matches!(function.as_op(data.args[0]), Some((abreast_ir::Op::Eq, _)));
                    (is_shader && !is_turn).then_some(Finding::BoundsCheck)
                }
                InstKind::If(_) => {
                    // The test of a loop has no sides.
                    let has_work = data.regions.iter().any(|&arm| function[arm].insts.len() > 1);
                    has_work.then_some(Finding::DivergentBranch)
                }
                InstKind::Loop(_) => shapes.is_divergent(inst).then_some(Finding::DivergentLoop),
                _ => None,
            });
        }
    }

    /// Of a module in gang form that is not yet legal.
    pub fn vector_accesses(&mut self, module: &Module) {
        for function in module.functions.values() {
            self.instructions(function, |_, data| match data.kind {
                InstKind::Load(_) if function.ty(data.results[0]).is_vector() => Some(Finding::VectorLoad),
                InstKind::Store(_) if function.ty(data.args[1]).is_vector() => Some(Finding::VectorStore),
                _ => None,
            });
        }
    }

    /// Of a legal module.
    pub fn choices(&mut self, module: &Module) {
        for function in module.functions.values() {
            let heats = heats(function);
            for remark in &function.remarks {
                self.add(remark.span, Finding::Chosen(remark.choice), heats.get(&remark.region).copied());
            }
        }
    }

    fn instructions(&mut self, function: &Function, finding: impl Fn(abreast_ir::Inst, &InstData) -> Option<Finding>) {
        for (region, heat) in heats(function) {
            for &inst in &function[region].insts {
                if let Some(finding) = finding(inst, &function[inst]) {
                    self.add(function[inst].span, finding, Some(heat));
                }
            }
        }
    }

    fn add(&mut self, span: Span, finding: Finding, heat: Option<Heat>) {
        let hottest = self.0.entry(span).or_default().entry(finding).or_default();
        *hottest = heat.max(*hottest);
    }

    /// Each finding, and whether it holds of the usual copy. Of other copies, only what goes by lane is of interest.
    pub fn finish(self) -> BTreeSet<(Span, Finding, bool)> {
        let mut all = BTreeSet::new();
        for (span, mut findings) in self.0 {
            // The members of a record may travel as one wider element.
            for (whole, part) in [(Choice::RecordGather, Choice::Gather), (Choice::RecordScatter, Choice::Scatter)] {
                if findings.get(&Finding::Chosen(whole)) >= findings.get(&Finding::Chosen(part)) {
                    findings.remove(&Finding::Chosen(part));
                }
            }
            let hottest = findings.values().copied().max().flatten();
            for (finding, heat) in findings {
                let is_usual = heat.is_none_or(|it| it.is_usual && (heat == hottest || !finding.goes_by_lane()));
                all.extend((is_usual || finding.goes_by_lane()).then_some((span, finding, is_usual)));
            }
        }
        all
    }
}

fn heats(function: &Function) -> FxHashMap<Region, Heat> {
    let mut heats = FxHashMap::default();
    let mut waiting = Vec::from_iter(function.body.map(|body| (body, Heat { is_usual: true, loops: 0 })));
    while let Some((region, heat)) = waiting.pop() {
        heats.insert(region, heat);
        for data in function[region].insts.iter().map(|&inst| &function[inst]) {
            let inner = |arm: usize| match (&data.kind, arm) {
                (InstKind::If(BranchHint::Rare), 0) | (InstKind::If(BranchHint::Likely), 1) => {
                    Heat { is_usual: false, ..heat }
                }
                (InstKind::Loop(_) | InstKind::Foreach(_), _) => Heat { loops: heat.loops + 1, ..heat },
                _ => heat,
            };
            waiting.extend(data.regions.iter().enumerate().map(|(arm, &region)| (region, inner(arm))));
        }
    }
    heats
}

/// The file and line of each spill and reload of a vector, by LLVM's comments on its assembly.
pub fn spills(assembly: &str) -> Vec<(&str, u32)> {
    let (mut files, mut place, mut spills) = (BTreeMap::new(), None, Vec::new());
    for line in assembly.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next(), words.next()) {
            (Some(".file"), Some(number), Some(_)) => _ = files.insert(number, line.rsplit('"').nth(1).unwrap_or("")),
            // Line 0 marks code that stands for several lines; it goes with the line before.
            (Some(".loc"), Some(file), Some(line)) if line != "0" => {
                place = files.get(file).copied().zip(line.parse().ok())
            }
            _ if line.ends_with("Spill") || line.ends_with("Reload") => {
                spills.extend(place.filter(|_| ["16-byte", "32-byte", "64-byte"].iter().any(|it| line.contains(it))))
            }
            _ => {}
        }
    }
    spills
}
