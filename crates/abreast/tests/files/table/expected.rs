//! What the table says that each result is.

use abreast_ir::Op;
use abreast_ir::ops::{GangOperands, Meaning};

use super::operands::bytes;
use super::{Case, Operands};

/// Takes the case's words from the program's output.
pub fn check(case: &Case, width: usize, words: &mut impl Iterator<Item = u64>) -> Result<(), String> {
    let size = bytes(case.result);
    let output: Vec<u8> = words.take(case.count() * size / 8).flat_map(u64::to_le_bytes).collect();
    if output.len() != case.count() * size {
        return Err(format!("{case:?}: the output ends early"));
    }
    for (index, result) in output.chunks(size).enumerate() {
        let found = result.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let operands: Vec<u64> = (0..case.types.len()).map(|position| case.operand(position, index)).collect();
        let expected = match case.op.row().meaning {
            Meaning::Gang(meaning) => across_lanes(case, meaning, width, index),
            _ => case.op.evaluate(&case.types, &operands, case.result),
        };
        if let Some(expected) = expected.filter(|&expected| !is_allowed(case, &operands, expected, found)) {
            return Err(format!("{case:?}: result {index}, of {operands:x?}, is {found:x}, not {expected:x}"));
        }
    }
    Ok(())
}

fn across_lanes(case: &Case, meaning: fn(&GangOperands) -> Vec<u64>, width: usize, index: usize) -> Option<u64> {
    let (lane, step) = if case.operands == Operands::Uniform { (0, 0) } else { (index % width, 1) };
    let row = case.op.row();
    let lanes = |position: usize| if row.operands[position].is_per_lane() { width } else { 1 };
    let operand =
        |position| (0..lanes(position)).map(|other| case.operand(position, index - lane + step * other)).collect();
    let result = |operands: &[Vec<u64>]| {
        let operands: Vec<&[u64]> = operands.iter().map(Vec::as_slice).collect();
        let results =
            meaning(&GangOperands { row_type: row.row_type(&case.types).unwrap(), width, operands: &operands });
        results[lane % results.len()]
    };
    let operands: Vec<Vec<u64>> = (0..case.types.len()).map(operand).collect();
    let is_unspecified =
        matches!(case.op, Op::Compress | Op::Expand) && result(&[vec![1; width], operands[1].clone()]) == 0;
    (!is_unspecified).then(|| result(&operands))
}

fn is_allowed(case: &Case, operands: &[u64], expected: u64, found: u64) -> bool {
    let ty = case.result;
    if expected == found || !ty.is_float() {
        return expected == found;
    }
    let is_same = |bits: u64| bits == found || (ty.decode_float(bits).is_nan() && ty.decode_float(found).is_nan());
    let is_subnormal = |bits: u64| bits & ty.encode_float(f64::INFINITY) == 0 && bits & !ty.sign_bit() != 0;
    let apply = |op: Op, a: u64, b: u64| op.evaluate(&[ty; 2], &[a, b], ty).unwrap();
    is_same(expected)
        || match case.op {
            Op::MulAdd => is_same(apply(Op::FAdd, apply(Op::FMul, operands[0], operands[1]), operands[2])),
            Op::RcpEstimate | Op::RsqrtEstimate => {
                let error = (ty.decode_float(found) / ty.decode_float(expected) - 1.0).abs();
                error < 2f64.powi(-11)
                    || expected.abs_diff(found) == 1
                    || is_subnormal(operands[0])
                    || is_subnormal(expected)
            }
            _ => false,
        }
}
