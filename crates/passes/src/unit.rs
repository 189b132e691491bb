//! One function as the passes see it, with the facts that they need.

use std::cell::OnceCell;

use abreast_analysis::{IdleLanes, Shapes};
use abreast_cost::Model;
use abreast_ir::pass::Pass;
use abreast_ir::{Form, Func, Function, Module};
use cranelift_entity::EntitySet;

use crate::inline_policy::InlinePolicy;
use crate::registry::*;
use crate::speculate::Speculation;
use crate::{
    Options, aligned_indices, counted_checks, dead_code, hoist_loads, inline, interleave, invariant_loads, join_loads,
    last_lanes, linear_indices, merge_stores, needless_unmasked, pack, promote, relax_masks, reuse_loads, simplify,
    skip_further, small_strides, split_aggregates, unroll, version,
};

/// What is learned of functions as they are finished, for the sake of their callers.
#[derive(Default)]
pub struct Callees {
    /// Those that do not look at their callers' idle lanes.
    pub blind_to_idle_lanes: EntitySet<Func>,
    pub inline_policy: InlinePolicy,
}

/// A function that is apart from its module, which keeps the declaration meanwhile.
pub struct Unit<'a> {
    pub function: Function,
    facts: Facts<'a>,
    speculation: Speculation,
}

/// Each is found when a pass needs it, and forgotten when one changes the function.
struct Facts<'a> {
    module: &'a Module,
    callees: &'a Callees,
    shapes: OnceCell<Shapes>,
    idle: OnceCell<IdleLanes>,
}

impl<'a> Unit<'a> {
    pub fn new(function: Function, module: &'a Module, callees: &'a Callees) -> Unit<'a> {
        let facts = Facts { module, callees, shapes: OnceCell::new(), idle: OnceCell::new() };
        Unit { function, facts, speculation: Speculation::default() }
    }

    pub fn shapes(&self) -> &Shapes {
        self.facts.shapes(&self.function)
    }

    pub fn idle_lanes(&self) -> &IdleLanes {
        self.facts.idle(&self.function)
    }

    /// Gives whether the pass changed anything.
    pub fn run(&mut self, pass: &Pass, options: &Options, model: &Model) -> bool {
        let Unit { function: f, facts, speculation } = self;
        let module = facts.module;
        let keep_named = !options.optimise && module.form == Form::Gang;
        let changed = match *pass {
            JAM | VERSION | INTERLEAVE | LINEAR_INDICES | SPECULATE | UNROLL | LAST_LANES | SMALL_STRIDES
                if options.small =>
            {
                false
            }
            SIMPLIFY => simplify::run(f, module),
            NEEDLESS_UNMASKED => needless_unmasked::run(f, facts.shapes(f), |it| facts.find_idle(it)),
            SPLIT_AGGREGATES => split_aggregates::run(f, module.layout()),
            DROP_MASKS => relax_masks::drop_known_masks(f, facts.shapes(f)),
            PROMOTE => promote::run(f, facts.shapes(f), facts.idle(f), keep_named),
            DEAD_CODE => dead_code::run(f, keep_named),
            INLINE => inline::run(f, module, &facts.callees.inline_policy),
            COUNTED_CHECKS => counted_checks::run(f),
            UNROLL => options.unroll && unroll::run(f, model, options.short_arrays),
            REUSE_LOADS => reuse_loads::run(f, facts.shapes(f), facts.idle(f), module.layout()),
            SELECT_ELEMENTS => join_loads::select_elements(f, facts.shapes(f)),
            JOIN_LOADS => join_loads::run(f, facts.shapes(f), facts.idle(f), module.layout(), options.short_arrays),
            LAST_LANES => last_lanes::run(f, facts.shapes(f), facts.idle(f), model),
            SMALL_STRIDES => small_strides::run(f, facts.shapes(f), module.layout().width, options.short_arrays),
            INVARIANT_LOADS => invariant_loads::run(f, facts.shapes(f), facts.idle(f)),
            MERGE_STORES => merge_stores::run(f, facts.shapes(f), facts.idle(f), module.layout()),
            UNMASK_STORES => relax_masks::unmask_private_stores(f, facts.shapes(f), facts.idle(f)),
            JAM => options.unroll && version::jam::run(f, facts.shapes(f), model, module.layout()),
            VERSION => version::run(f, facts.shapes(f), model, module.layout()),
            INTERLEAVE => interleave::run(f, facts.shapes(f), model, module.layout()),
            ALIGNED_INDICES => aligned_indices::run(f, facts.shapes(f), module.layout().width),
            PACK => options.optimise && pack::run(f, model, module.layout()),
            LINEAR_INDICES => options.short_arrays && linear_indices::run(f, facts.shapes(f)),
            SPECULATE => speculation.run(f, facts.shapes(f), module.layout().width, options.short_arrays),
            HOIST_LOADS => options.optimise && !options.small && hoist_loads::run(f, module.layout()),
            SKIP_FURTHER => options.optimise && skip_further::run(f),
            _ => unreachable!("`{}` is no pass on a function", pass.name),
        };
        // These two only mark instructions.
        if changed && !matches!(*pass, UNMASK_STORES | INTERLEAVE) {
            (facts.shapes, facts.idle) = Default::default();
        }
        changed
    }
}

impl Facts<'_> {
    fn shapes(&self, function: &Function) -> &Shapes {
        self.shapes.get_or_init(|| match self.module.form {
            Form::Lane => Shapes::in_module(function, self.module),
            Form::Gang => Shapes::uniform(),
        })
    }

    fn idle(&self, function: &Function) -> &IdleLanes {
        self.idle.get_or_init(|| {
            if self.module.form == Form::Lane { self.find_idle(function) } else { IdleLanes::default() }
        })
    }

    fn find_idle(&self, function: &Function) -> IdleLanes {
        IdleLanes::of(function, self.shapes(function), &|callee| !self.callees.blind_to_idle_lanes.contains(callee))
    }
}
