//! Removes the bounds checks that hold in every iteration of a loop with a constant trip count.
//!
//! ```text
//! loop (%i = 0) { if %i >= 5 { exit }; if likely %i < 8 { A }; yield %i + 1 }    =>    loop ... { ...; A; ... }
//! ```

use abreast_ir::{BranchHint, Function, Inst, InstKind, Scalar};
use rustc_hash::FxHashMap;

use abreast_analysis::loops::count_iterations;
use abreast_cost::size;

/// The instructions that may be run for one loop.
const MOST_STEPS: usize = 20_000;

pub fn run(function: &mut Function) -> bool {
    let loops = function.all_insts().into_iter().filter(|&it| matches!(function[it].kind, InstKind::Loop(_)));
    let needless: Vec<Inst> = loops.flat_map(|looping| checks_that_hold(function, looping)).collect();
    for &check in &needless {
        function[check].args[0] = function.constant(Scalar::Bool.into(), 1);
    }
    !needless.is_empty()
}

fn checks_that_hold(function: &Function, looping: Inst) -> Vec<Inst> {
    let is_check = |inst: Inst| function[inst].kind == InstKind::If(BranchHint::Likely);
    let (body, mut has_check) = (function[looping].regions[0], false);
    function.walk(body, &mut |inst| has_check |= is_check(inst));
    let most = if has_check { MOST_STEPS / size(function, body).max(1) } else { 0 };

    let mut holds = FxHashMap::default();
    let iterations = count_iterations(function, looping, most, |outer, known| {
        let mut visit = |inst: Inst| {
            known.fold(inst);
            if is_check(inst) {
                *holds.entry(inst).or_insert(true) &= known.bits(function[inst].args[0]) == Some(1);
            }
        };
        visit(outer);
        function[outer].regions.iter().for_each(|&region| function.walk(region, &mut visit));
    });
    holds.into_iter().filter_map(|(check, holds)| (holds && iterations.is_some()).then_some(check)).collect()
}
