//! Whether two derefs are the same place, or can never meet.

use abreast_ir::{Function, Layout, Step, Value};

use super::{Shape, Shapes};

const DEPTH: u32 = 8;

/// Whether two values are equal because they are computed alike.
pub fn are_equal(function: &Function, a: Value, b: Value) -> bool {
    are_alike(function, a, b, DEPTH)
}

fn are_alike(function: &Function, a: Value, b: Value, depth: u32) -> bool {
    let [Some(first), Some(second)] = [a, b].map(|it| function.def_inst(it).map(|inst| &function[inst])) else {
        return a == b;
    };
    a == b
        || (depth > 0
            && first.kind.is_pure()
            && first.kind == second.kind
            && function.ty(a) == function.ty(b)
            && first.args.iter().zip(&second.args).all(|(&a, &b)| are_alike(function, a, b, depth - 1)))
}

/// Whether no two lanes meet in an access through a deref.
pub fn lanes_are_apart(function: &Function, shapes: &Shapes, layout: Layout, address: Value) -> bool {
    function.as_deref(address).is_some_and(|(deref, _)| match shapes.get(address) {
        Shape::Uniform => deref.ty.is_per_lane(),
        Shape::Linear { stride, .. } => stride.unsigned_abs() >= deref.ty.size(layout),
        Shape::Varying => false,
    })
}

/// Whether two derefs are in different objects, or are different parts of one. Two parameters may still be one array
/// that is read and written element by element, so a load may move up past a store, but not down.
pub fn are_apart(function: &Function, a: Value, b: Value) -> bool {
    let global = |root: Value| match function.as_deref(root)?.0.step {
        Step::Global(global) => Some(global),
        _ => None,
    };
    if are_different_parts(function, a, b) {
        return true;
    }
    let (a, b) = (function.root(a), function.root(b));
    a != b && is_object(function, a) && is_object(function, b) && (global(a).is_none() || global(a) != global(b))
}

/// Whatever the lanes' addresses are, two members of a struct do not meet.
fn are_different_parts(function: &Function, a: Value, b: Value) -> bool {
    let (Some((first, &[a])), Some((second, &[b]))) = (function.as_deref(a), function.as_deref(b)) else {
        return false;
    };
    match (&first.step, &second.step) {
        (Step::Member(first), Step::Member(second)) => {
            (a == b && first != second) || are_different_parts(function, a, b)
        }
        _ => false,
    }
}

/// Whether a root is a variable, or a parameter that promises to be the only way to its memory.
pub fn is_object(function: &Function, root: Value) -> bool {
    let position = function.body.and_then(|body| function[body].params.iter().position(|&param| param == root));
    function.as_deref(root).is_some() || position.is_some_and(|it| function.signature.params[it].no_alias)
}
