//! Replacing instructions in one forward walk. Definitions come before their uses, so no lists of uses are needed.

use std::mem;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{Builder, Function, Inst, Region, Value, Values};

/// The values that stand in for others.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        if old != new {
            self.0[old] = new.into();
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            value = next;
        }
        value
    }

    pub fn apply(&self, function: &mut Function, inst: Inst) {
        for arg in &mut function[inst].args {
            *arg = self.resolve(*arg);
        }
    }
}

/// Offers every instruction to `rule`, in order, with the builder placed just before it. To replace the instruction,
/// the rule builds what it needs and gives the values that stand for its results (none for a store). What it builds is
/// not offered in this walk. Returns whether anything was replaced.
pub fn rewrite(function: &mut Function, mut rule: impl FnMut(&mut Builder, Inst) -> Option<Values>) -> bool {
    function.body.is_some_and(|body| rewrite_region(function, body, &mut Replacements::default(), &mut rule))
}

fn rewrite_region(
    function: &mut Function,
    region: Region,
    replacements: &mut Replacements,
    rule: &mut impl FnMut(&mut Builder, Inst) -> Option<Values>,
) -> bool {
    let mut changed = false;
    for inst in mem::take(&mut function[region].insts) {
        replacements.apply(function, inst);
        let mut builder = Builder::at_end(function, region);
        builder.span = builder.function[inst].span;
        if let Some(values) = rule(&mut builder, inst) {
            for (&old, new) in function[inst].results.iter().zip(values) {
                replacements.insert(old, new);
            }
            changed = true;
        } else {
            function[region].insts.push(inst);
            for inner in function[inst].regions.clone() {
                changed |= rewrite_region(function, inner, replacements, rule);
            }
        }
    }
    changed
}
