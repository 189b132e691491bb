//! Every row of the table of operations on edge values. The folder and the interpreter share the rows' meanings, so
//! only native code checks those.

mod expected;
mod operands;
mod program;

use abreast::Target;
use abreast_ir::ops::{Meaning, OpSignature};
use abreast_ir::{Op, Scalar};
use libtest_mimic::Trial;

use crate::process::{ABREAST, Outcome, link_and_run};

/// Between them, every way of lowering. The tests of the other targets are run with `--ignored`.
const USUAL_TARGETS: [&str; 5] = ["sse2-i32x4", "avx1-i32x8", "avx2-i32x8", "avx512icl-x16", "neon-i32x4"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operands {
    Varying,
    Uniform,
    /// The last is a constant: the edge value of this number.
    LastConstant(usize),
    /// All are constants: the values of this number.
    Constant(usize),
}

/// A row with one of its signatures.
#[derive(Debug)]
struct Case {
    op: Op,
    types: Vec<Scalar>,
    result: Scalar,
    operands: Operands,
}

fn cases(operands: impl Fn(usize) -> Operands) -> Vec<Case> {
    let signatures =
        Op::ALL.iter().flat_map(|&op| op.row().signatures().into_iter().map(move |signature| (op, signature)));
    let case = |(index, (op, (types, result))): (usize, (Op, OpSignature))| {
        let operands = operands(index);
        let applies = match (op.row().meaning, operands) {
            (Meaning::Mask | Meaning::Effect, _) => false,
            (Meaning::Gang(_), Operands::Uniform) => op != Op::LaneIndex,
            (_, Operands::LastConstant(_)) => types.len() > 1,
            _ => true,
        };
        applies.then_some(Case { op, types, result: result?, operands })
    };
    signatures.enumerate().filter_map(case).collect()
}

pub fn trials() -> Vec<Trial> {
    let trial = |name: String, target: &str, flag: &'static str, cases: Vec<Case>| {
        let target = Target::from_name(target).unwrap();
        Trial::test(format!("table/{name}"), move || Ok(run(&cases, target, flag)?))
    };
    let mut trials = vec![
        trial("interpreted".into(), "avx2-i32x16", "--check", cases(|_| Operands::Varying)),
        trial(
            "folded".into(),
            "sse2-i32x4",
            "--interpret-after=optimise",
            cases(|index| Operands::Constant(index * 37)),
        ),
    ];
    for (round, target) in abreast_target::target_names().enumerate() {
        let is_usual = USUAL_TARGETS.contains(&target.as_str());
        let kinds = [
            ("varying", is_usual, cases(|_| Operands::Varying)),
            ("uniform", target == USUAL_TARGETS[0], cases(|_| Operands::Uniform)),
            ("constant", target == USUAL_TARGETS[2], cases(|index| Operands::LastConstant(index + round))),
        ];
        for (kind, is_usual, cases) in kinds {
            trials.push(trial(format!("{kind}/{target}"), &target, "-O2", cases).with_ignored_flag(!is_usual));
        }
    }
    trials
}

/// Only compiles, if nothing here runs the target.
fn run(cases: &[Case], target: Target, flag: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("table.ir"), program::text(cases, target.width)).unwrap();
    let args = ["table.ir", &format!("--target={target}"), flag, "--woff"];
    let abreast = |more: &[&str]| Outcome::of(folder.path(), ABREAST, &[more, &args].concat()).exited(0);
    let outcome = if target.runs_on_host() || flag != "-O2" {
        Some(abreast(&["run"])?)
    } else {
        abreast(&["--pic", "-o", "test.o"])?;
        link_and_run(folder.path(), None, target)?
    };
    let Some(outcome) = outcome else { return Ok(()) };
    let mut words = outcome.stdout.lines().map(|line| line.parse::<u64>().unwrap());
    let faults: Vec<String> =
        cases.iter().filter_map(|case| expected::check(case, target.width as usize, &mut words).err()).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}
