//! Cuts a large module into partitions that LLVM compiles at the same time, for `merge` to join.
//!
//! The cuts depend on the module alone, and not on the number of threads, so that every machine gives the same bytes.

use std::cmp::Reverse;

use abreast_ir::Func;
use abreast_target::ObjectFormat;
use cranelift_entity::EntitySet;

use crate::{Options, Output, Unit};

/// Enough work to dwarf the few milliseconds that setting up LLVM takes.
const LEAST_INSTRUCTIONS: usize = 2500;
const MOST_PARTITIONS: usize = 8;

/// Internal symbols are hidden ones in a partition, and become local in the merged object.
#[derive(Default)]
pub struct Partition {
    pub functions: EntitySet<Func>,
    pub has_variables: bool,
    instructions: usize,
}

/// The partitions of a module: none if it is to be compiled whole.
pub fn cut(unit: &Unit, options: &Options, output: Output) -> Vec<Partition> {
    let can_merge = output == Output::Object
        && unit.target.os.object_format() == ObjectFormat::Elf
        && unit.target.pointer_bits() == 64
        && options.debug_info.is_none()
        && !options.sanitize_address;
    let definitions = unit.module.functions.iter().filter(|(_, function)| can_merge && function.body.is_some());
    let mut sizes: Vec<_> = definitions.map(|(func, function)| (func, function.all_insts().len())).collect();
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    let total: usize = sizes.iter().map(|&(_, size)| size).sum();
    let count = (total / LEAST_INSTRUCTIONS).min(MOST_PARTITIONS).min(sizes.len());
    if count < 2 {
        return Vec::new();
    }

    let mut partitions: Vec<_> =
        (0..count).map(|index| Partition { has_variables: index == 0, ..Partition::default() }).collect();
    for (func, size) in sizes {
        let lightest =
            partitions.iter_mut().min_by_key(|partition| partition.instructions).expect("two partitions or more");
        lightest.functions.insert(func);
        lightest.instructions += size;
    }
    partitions
}
