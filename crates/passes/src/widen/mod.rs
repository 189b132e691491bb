//! Turns lane form into gang form: varying values become vectors, and divergent control flow becomes masks.
//!
//! ```text
//! if %c { store (element %a, %i), %v }    =>    %m = and %mask, %c; store (ptr_add %a, 4 * %i0), %v, %m
//! ```
//!
//! Whatever flows along an edge goes through a new local, which promotion turns back into SSA.

mod accumulate;
mod address;
mod choices;
mod control;
mod foreach;
mod in_place;
mod lane_loops;
mod memory;
mod one_lane;
mod runs;
mod skipping;
mod values;
mod versions;
mod window;
mod wrapping;

use abreast_cost::Model;
use abreast_ir::{Address, Builder, Form, Function, Layout, Linkage, Module, Scalar, Type, Value};
use abreast_target::Target;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub use self::foreach::has_wide_tail;
use self::versions::Versions;
use crate::Options;
use abreast_analysis::{Accumulation, IdleLanes, Joins, Shapes};

/// Widens what the outside can reach, and drops the rest.
pub fn run(module: &mut Module, options: &Options, model: &Model) {
    let target = &options.target;
    let mut versions = Versions::new(module);
    for (func, function) in &module.functions {
        if function.linkage != Linkage::Internal && function.body.is_some() {
            versions.request(module, func, false);
        }
    }
    let mut globals = module.globals.clone();
    for relocation in globals.values_mut().flat_map(|it| &mut it.initialiser).flat_map(|it| &mut it.relocations) {
        if let Address::Function(func) = &mut relocation.address {
            *func = versions.request(module, *func, false);
        }
    }
    while let Some((func, version, all_on)) = versions.pending.pop() {
        let (source, mut function) = (&module.functions[func], versions.functions[version].declaration());
        let shapes = Shapes::in_module(source, module);
        let mut out = Builder::define(&mut function);
        let layout = module.layout();
        let everyone = out.int(Type::vector(Scalar::Bool, layout.width), 1);
        let mask = if source.signature.takes_mask && !all_on { out.params().pop() } else { None };
        let mut widener = Widener {
            module,
            source,
            shapes: &shapes,
            joins: &Joins::of(source),
            idle: &IdleLanes::of(source, &shapes, &|_| true),
            in_place: Default::default(),
            target,
            model,
            options,
            layout,
            tail_mask: None,
            accumulation: Accumulation::default(),
            is_in_tail: false,
            only_lane: None,
            redirected: Default::default(),
            versions: &mut versions,
            out,
            lanes: layout.width,
            values: SecondaryMap::new(),
            mask: mask.unwrap_or(everyone),
            maybe_empty: false,
            frames: Vec::new(),
        };
        widener.body();
        versions.functions[version] = function;
    }
    (module.functions, module.globals, module.form) = (versions.functions, globals, Form::Gang);
}

struct Widener<'a> {
    module: &'a Module,
    source: &'a Function,
    shapes: &'a Shapes,
    joins: &'a Joins,
    idle: &'a IdleLanes,
    in_place: in_place::InPlace,
    target: &'a Target,
    model: &'a Model,
    options: &'a Options,
    layout: Layout,
    versions: &'a mut Versions,
    out: Builder<'a>,
    /// The width, or a multiple of it where gangs are interleaved.
    lanes: u32,
    /// A vector for a varying value, and otherwise the scalar of lane 0. Derefs are made where they are used.
    values: SecondaryMap<Value, Option<Value>>,
    /// The constant true when all lanes are known to be on.
    mask: Value,
    /// The mask of the last gang of a `foreach`, in which some lane is off.
    tail_mask: Option<Value>,
    /// Of the `foreach` whose gangs run at once.
    accumulation: Accumulation,
    /// Whether this is the code for the gangs that a `foreach` leaves over.
    is_in_tail: bool,
    only_lane: Option<one_lane::OneLane>,
    /// For derefs in a loop over the lanes that is written out: an address that each lane may access, on or off.
    redirected: FxHashMap<Value, Value>,
    /// Whether the mask has lost lanes since it was last tested.
    maybe_empty: bool,
    frames: Vec<control::Frame>,
}
