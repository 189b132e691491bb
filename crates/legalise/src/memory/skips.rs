//! Finds the tests that skip nothing but a packed store and its count.
//!
//! ```text
//! block { if none %on { exit %n }; compress_store %p, %x, %on; yield add %n, (popcount %on) }
//! ```
//!
//! With no lane on, such a block changes nothing. Where the store is cheap, the test is worse than useless: whether a
//! filter keeps any lane of a gang is hard to predict.

use abreast_ir::{BranchHint, Function, Inst, InstKind, Op, Scalar, Value};

use super::access::packed;

/// The instructions that are run rather than skipped.
const MOST_SIZE: usize = 32;

/// `is_cheap` says which packed stores and masked loads cost little with no lane on.
pub fn needless_tests(function: &Function, is_cheap: impl Fn(Inst) -> bool) -> Vec<Inst> {
    let blocks = function.all_insts().into_iter().filter(|&inst| function[inst].kind == InstKind::Block);
    blocks.filter_map(|block| needless_test(function, block, &is_cheap)).collect()
}

fn needless_test(function: &Function, block: Inst, is_cheap: impl Fn(Inst) -> bool) -> Option<Inst> {
    let insts = &function[function[block].regions[0]].insts;
    let position = insts.iter().rposition(|&inst| !function[inst].regions.is_empty())?;
    let (test, (&end, skipped)) = (&function[insts[position]], insts[position + 1..].split_last()?);
    let (InstKind::If(BranchHint::None), &[then, otherwise]) = (&test.kind, &test.regions[..]) else { return None };
    let (&[stay], &[leave]) = (&function[then].insts[..], &function[otherwise].insts[..]) else { return None };
    let (Op::Any, &[mask]) = function.as_op(test.args[0])? else { return None };
    let kinds = [stay, leave, end].map(|inst| &function[inst].kind);
    let is_store = |&inst: &Inst| is_cheap(inst) && packed(function, inst).is_some_and(|[_, on]| on == mask);
    let is_harmless = |&inst: &Inst| match function[inst].kind {
        InstKind::Op(op, _) => op.row().is_pure() && !op.row().may_trap,
        InstKind::Load(_) => is_cheap(inst) && function[inst].args.get(1) == Some(&mask),
        ref kind => kind.is_pure(),
    };
    let is_unchanged = |(&done, &skipped): (&Value, &Value)| match function.as_op(done) {
        Some((Op::Add, &[added, old] | &[old, added])) if old == skipped => {
            with_none_on(function, added, mask) == Some(0)
        }
        _ => done == skipped,
    };
    (kinds == [&InstKind::Yield, &InstKind::Exit(block), &InstKind::Yield]
        && test.results.is_empty()
        && skipped.len() <= MOST_SIZE
        && skipped.iter().any(is_store)
        && skipped.iter().all(|inst| is_store(inst) || is_harmless(inst))
        && function[end].args.iter().zip(&function[leave].args).all(is_unchanged))
    .then_some(insts[position])
}

/// The bits of a scalar that depends on nothing but a mask, when no lane of that is on.
fn with_none_on(function: &Function, value: Value, mask: Value) -> Option<u64> {
    match function.as_op(value) {
        Some((Op::Ballot | Op::Any, &[operand])) => (operand == mask).then_some(0),
        Some((op, &[first, ref rest @ ..])) => {
            let types: Vec<Scalar> = [first].iter().chain(rest).map(|&it| function.ty(it).scalar).collect();
            let bits =
                [with_none_on(function, first, mask)].into_iter().chain(rest.iter().map(|&it| function.as_bits(it)));
            op.fold(&types, &bits.collect::<Option<Vec<u64>>>()?, function.ty(value).scalar)
        }
        _ => None,
    }
}
