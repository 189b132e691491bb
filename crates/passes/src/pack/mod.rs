//! Makes one vector operation of the like scalar operations that end in neighbouring stores, as uniform short vectors
//! and small structs give: superword-level parallelism. Works on gang form.
//!
//! ```text
//! store %p, (fadd (load %q), %x); store %p + 4, (fadd (load %q + 4), %x)
//!     =>    store %p, (fadd (load f32x2 %q), (splat %x))
//! ```
//!
//! The scalar operations stay, so whatever is chosen is right. Those that nothing needs any more are dead code.

mod emit;
mod graph;
mod places;

use abreast_cost::Model;
use abreast_ir::{Function, Inst, Layout, Values};

use self::graph::Graph;
use self::places::Places;

/// The size of the longest vector.
const MOST_REGISTERS: usize = 2;
const MOST_LANES: usize = 64;

pub fn run(function: &mut Function, model: &Model, layout: Layout) -> bool {
    let runs = places::runs_of_stores(function, layout);
    if runs.is_empty() {
        return false;
    }
    let places = Places::of(function, layout);
    let (mut graph, mut packed) = (Graph::new(function, &places, model), Vec::new());
    for run in &runs {
        let bytes = layout.bytes(function.ty(function[run[0]].args[1]).scalar) as usize;
        let mut rest = &run[..];
        while rest.len() > 1 {
            let most = rest.len().min(MOST_REGISTERS * model.target.register_bytes() as usize / bytes).min(MOST_LANES);
            let lengths = (2..=most).rev().filter(|&length| length == 3 || length.is_power_of_two());
            let mut tries = lengths.map(|length| &rest[..length]).filter(|stores| places.can_meet(function, stores));
            let stored = |stores: &[Inst]| stores.iter().map(|&store| function[store].args[1]).collect::<Values>();
            let found = tries.find_map(|stores| Some((stores, graph.add_if_cheaper(&stored(stores))?)));
            rest = &rest[found.map_or(1, |(stores, _)| stores.len())..];
            packed.extend(found);
        }
    }
    let nodes = graph.nodes;
    emit::run(function, &places, &nodes, &packed);
    !packed.is_empty()
}
