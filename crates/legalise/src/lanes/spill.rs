//! Stores a vector once before a loop that takes one lane after another from it. LLVM would store it in every turn.
//!
//! ```text
//! loop { %x = extract %v, %lane }    =>    store %slot, %v; loop { %x = load %slot[%lane] }
//! ```

use abreast_ir::{Function, Inst, InstKind, MemType, Op, Region, Scalar, Value, Values};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::emit::Context;

pub fn spill_for_loops(context: &mut Context, function: &mut Function) {
    let mut search = Search { function, depths: SecondaryMap::new(), open: Vec::new(), found: Vec::new() };
    function.body.into_iter().for_each(|body| search.region(body));
    let (mut extracts, mut slots) = (FxHashMap::<Inst, Vec<Inst>>::default(), FxHashMap::<Inst, Value>::default());
    search.found.into_iter().for_each(|(looping, extract)| extracts.entry(looping).or_default().push(extract));
    if extracts.is_empty() {
        return;
    }
    context.rewrite(function, |emit, inst| {
        let mut stored = FxHashMap::default();
        for &extract in extracts.get(&inst).into_iter().flatten() {
            // What is replaced here is a scalar, so the vector is still what the extraction names.
            let vector = emit.function[extract].args[0];
            let slot = *stored.entry(vector).or_insert_with(|| {
                let ty = MemType::value(emit.ty(vector));
                let slot = emit.local(ty);
                emit.store_at(slot, 0, vector);
                slot
            });
            slots.insert(extract, slot);
        }
        let (&slot, [vector, lane]) = (slots.get(&inst)?, [0, 1].map(|at| emit.function[inst].args.get(at).copied()));
        let ty = emit.ty(vector?);
        let lane = emit.op_int(Op::URem, lane?, ty.lanes.into());
        let (lane, bytes) = (emit.resize(lane, Scalar::I64, false), emit.bytes_of(ty.scalar));
        let offset = emit.op_int(Op::Mul, lane, bytes.into());
        let address = emit.op(Op::PtrAdd, &[slot, offset]);
        Some(Values::from_elem(emit.load_at(address, 0, ty.with_lanes(1)), 1))
    });
}

struct Search<'f> {
    function: &'f Function,
    /// How many loops are around each value's definition.
    depths: SecondaryMap<Value, usize>,
    open: Vec<Inst>,
    /// Each extraction, after the outermost loop that does not change its vector.
    found: Vec<(Inst, Inst)>,
}

impl Search<'_> {
    fn region(&mut self, region: Region) {
        let function = self.function;
        function[region].params.iter().for_each(|&param| self.depths[param] = self.open.len());
        for &inst in &function[region].insts {
            let data = &function[inst];
            if let (InstKind::Op(Op::Extract, _), &[vector, lane]) = (&data.kind, &data.args[..])
                && function.ty(vector).is_vector()
                && function.ty(vector).scalar != Scalar::Bool
                && self.depths[lane] > self.depths[vector]
            {
                self.found.push((self.open[self.depths[vector]], inst));
            }
            let is_loop = matches!(data.kind, InstKind::Loop(_));
            self.open.extend(is_loop.then_some(inst));
            data.regions.iter().for_each(|&inner| self.region(inner));
            self.open.pop_if(|_| is_loop);
            data.results.iter().for_each(|&result| self.depths[result] = self.open.len());
        }
    }
}
