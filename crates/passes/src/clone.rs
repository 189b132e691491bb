//! Copying instructions, within a function or from another.

use abreast_ir::{Builder, Function, Inst, InstKind, Region, Span, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Values and labels that it has not been told of, or copied, stay as they are.
#[derive(Default)]
pub struct Cloner<'a> {
    /// `None` when copying within one function.
    source: Option<&'a Function>,
    values: FxHashMap<Value, Value>,
    labels: FxHashMap<Inst, Inst>,
    /// Values that other values of the source stand for.
    substitutes: FxHashMap<Value, Value>,
    /// The block that stands for the source function.
    returns_to: Option<Inst>,
    /// The place of the call, for code that has none of its own.
    call: Option<Span>,
}

impl<'a> Cloner<'a> {
    pub fn for_inlining(source: &'a Function, returns_to: Inst, call: Span) -> Cloner<'a> {
        Cloner { source: Some(source), returns_to: Some(returns_to), call: Some(call), ..Cloner::default() }
    }

    pub fn substituting(substitutes: FxHashMap<Value, Value>) -> Cloner<'a> {
        Cloner { substitutes, ..Cloner::default() }
    }

    pub fn bind(&mut self, old: &[Value], new: &[Value]) {
        self.values.extend(old.iter().copied().zip(new.iter().copied()));
    }

    pub fn value(&self, function: &mut Function, old: Value) -> Value {
        let old = *self.substitutes.get(&old).unwrap_or(&old);
        match (self.values.get(&old), self.source) {
            (Some(&new), _) => new,
            (None, Some(source)) => function.import_constant(source, old),
            (None, None) => old,
        }
    }

    /// Appends a copy of a region's instructions. If it ends in a yield, that is left out and its values are given.
    pub fn splice(&mut self, builder: &mut Builder, region: Region) -> Option<Values> {
        for inst in self.source.unwrap_or(builder.function)[region].insts.clone() {
            let copy = self.inst(builder.function, inst);
            if builder.function[copy].kind == InstKind::Yield {
                return Some(builder.function[copy].args.clone());
            }
            builder.append(copy);
        }
        None
    }

    pub fn append(&mut self, builder: &mut Builder, inst: Inst) {
        let copy = self.inst(builder.function, inst);
        builder.append(copy);
    }

    /// A copy that is in no region yet.
    pub fn inst(&mut self, function: &mut Function, inst: Inst) -> Inst {
        let source = self.source.unwrap_or(function);
        let old = source[inst].clone();
        let types: SmallVec<[Type; 4]> = old.results.iter().map(|&result| source.ty(result)).collect();
        let args: Values = old.args.iter().map(|&arg| self.value(function, arg)).collect();
        let kind = match (old.kind, self.returns_to) {
            (InstKind::Exit(target), _) => InstKind::Exit(*self.labels.get(&target).unwrap_or(&target)),
            (InstKind::Return, Some(block)) => InstKind::Exit(block),
            (kind, _) => kind,
        };
        let copy =
            function.new_inst(kind, &args, &types, self.call.filter(|_| old.span == Span::NONE).unwrap_or(old.span));
        self.bind(&old.results, &function[copy].results);
        if !old.regions.is_empty() {
            self.labels.insert(inst, copy);
            function[copy].regions = old.regions.iter().map(|&region| self.region(function, region)).collect();
        }
        copy
    }

    fn region(&mut self, function: &mut Function, region: Region) -> Region {
        let source = self.source.unwrap_or(function);
        let old = source[region].clone();
        let types: SmallVec<[Type; 4]> = old.params.iter().map(|&param| source.ty(param)).collect();
        let copy = function.new_region(&types);
        self.bind(&old.params, &function[copy].params);
        function[copy].insts = old.insts.iter().map(|&inst| self.inst(function, inst)).collect();
        copy
    }
}
