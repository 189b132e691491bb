//! Whether two derefs are the same place, or can never meet.

use abreast_ir::{Function, Step, Value};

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

/// Whether two pointers are into different objects. Two parameters may still be one array that is read and written
/// element by element, so a load may move up past a store, but not down.
pub fn are_apart(function: &Function, a: Value, b: Value) -> bool {
    let global = |root: Value| match function.as_deref(root)?.0.step {
        Step::Global(global) => Some(global),
        _ => None,
    };
    let (a, b) = (function.root(a), function.root(b));
    a != b && is_object(function, a) && is_object(function, b) && (global(a).is_none() || global(a) != global(b))
}

/// Whether a root is a variable, or a parameter that promises to be the only way to its memory.
pub fn is_object(function: &Function, root: Value) -> bool {
    let position = function.body.and_then(|body| function[body].params.iter().position(|&param| param == root));
    function.as_deref(root).is_some() || position.is_some_and(|it| function.signature.params[it].no_alias)
}
