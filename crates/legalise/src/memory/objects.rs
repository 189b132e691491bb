//! Which pointers cannot reach the same memory.

use abreast_ir::{Function, Global, Step, Value, ValueDef};

#[derive(PartialEq, Eq)]
enum Object {
    Local(Value),
    Global(Global),
    /// One that is `no_alias`.
    Parameter(usize),
}

impl Object {
    fn of(function: &Function, pointer: Value) -> Option<Object> {
        let root = function.root(pointer);
        match (function.as_deref(root).map(|(deref, _)| &deref.step), function.def(root)) {
            (Some(Step::Local(_)), _) => Some(Object::Local(root)),
            (Some(&Step::Global(global)), _) => Some(Object::Global(global)),
            (_, &ValueDef::Param(region)) if Some(region) == function.body => {
                let index = function[region].params.iter().position(|&param| param == root)?;
                function.signature.params[index].no_alias.then_some(Object::Parameter(index))
            }
            _ => None,
        }
    }
}

/// Where this is false, a load may move up and a store down, but not the other way: a kernel that is given one array as
/// its input and its output must still read each element before it writes it.
pub fn may_alias(function: &Function, a: Value, b: Value) -> bool {
    Object::of(function, a).zip(Object::of(function, b)).is_none_or(|(a, b)| a == b)
}
