//! Runs the constants of a loop, round by round.

use abreast_ir::{Function, Inst, InstKind, Scalar, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The values that are constants in one round.
pub struct Known<'a> {
    function: &'a Function,
    values: FxHashMap<Value, u64>,
}

impl Known<'_> {
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.function.as_bits(value).or_else(|| self.values.get(&value).copied())
    }

    /// Learns the result of an operation whose operands are known.
    pub fn fold(&mut self, inst: Inst) {
        let (function, data) = (self.function, &self.function[inst]);
        if let (&InstKind::Op(op, _), &[result]) = (&data.kind, &data.results[..]) {
            let types: SmallVec<[Scalar; 4]> = data.args.iter().map(|&it| function.ty(it).scalar).collect();
            let operands: Option<SmallVec<[u64; 4]>> = data.args.iter().map(|&it| self.bits(it)).collect();
            let bits = operands.and_then(|it| op.fold(&types, &it, function.ty(result).scalar));
            self.values.extend(bits.map(|bits| (result, bits)));
        }
    }
}

/// How many times the body starts before an exit is certain, if that is no more than `most`. Each round shows `visit`
/// the instructions of the body that it reaches, but not those nested in them.
pub fn count_rounds(
    function: &Function,
    looping: Inst,
    most: usize,
    mut visit: impl FnMut(Inst, &mut Known),
) -> Option<usize> {
    let body = &function[function[looping].regions[0]];
    let mut carried: Vec<Option<u64>> = function[looping].args.iter().map(|&it| function.as_bits(it)).collect();
    for round in 1..=most {
        let values = body.params.iter().zip(&carried).filter_map(|(&param, &bits)| Some((param, bits?))).collect();
        let mut known = Known { function, values };
        if known.values.is_empty() {
            return None;
        }
        for &inst in &body.insts {
            let data = &function[inst];
            known.fold(inst);
            visit(inst, &mut known);
            match data.kind {
                InstKind::If(_) => {
                    let taken = known.bits(data.args[0]).map(|bits| data.regions[usize::from(bits == 0)]);
                    if taken.is_some_and(|arm| function[function.terminator(arm)].kind != InstKind::Yield) {
                        return Some(round);
                    }
                }
                InstKind::Yield => carried = data.args.iter().map(|&it| known.bits(it)).collect(),
                _ => {}
            }
        }
    }
    None
}
