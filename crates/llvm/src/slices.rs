//! Cuts a large module into slices that LLVM compiles at the same time, for `merge` to join.
//!
//! The cuts depend on the module alone, and not on the number of threads, so that every machine gives the same bytes.

use std::cmp::Reverse;

use abreast_ir::Func;
use abreast_target::ObjectFormat;
use cranelift_entity::EntitySet;

use crate::{Options, Output, Unit};

/// Enough work to dwarf the few milliseconds that setting up LLVM takes.
const LEAST_INSTRUCTIONS: usize = 2500;
const MOST_SLICES: usize = 8;

/// Internal symbols are hidden ones in a slice, and become local in the merged object.
#[derive(Default)]
pub struct Slice {
    pub functions: EntitySet<Func>,
    pub has_variables: bool,
    instructions: usize,
}

/// The slices of a module: none if it is to be compiled whole.
pub fn cut(unit: &Unit, options: &Options, output: Output) -> Vec<Slice> {
    let can_merge = output == Output::Object
        && unit.target.os.object_format() == ObjectFormat::Elf
        && unit.target.pointer_bits() == 64
        && options.debug_info.is_none()
        && !options.sanitize_address;
    let definitions = unit.module.functions.iter().filter(|(_, function)| can_merge && function.body.is_some());
    let mut sizes: Vec<_> = definitions.map(|(func, function)| (func, function.all_insts().len())).collect();
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    let total: usize = sizes.iter().map(|&(_, size)| size).sum();
    let count = (total / LEAST_INSTRUCTIONS).min(MOST_SLICES).min(sizes.len());
    if count < 2 {
        return Vec::new();
    }

    let mut slices: Vec<_> = (0..count).map(|index| Slice { has_variables: index == 0, ..Slice::default() }).collect();
    for (func, size) in sizes {
        let lightest = slices.iter_mut().min_by_key(|slice| slice.instructions).expect("two slices or more");
        lightest.functions.insert(func);
        lightest.instructions += size;
    }
    slices
}
