//! Whether two accesses are to the same place, or can never meet: the one rule of aliasing, for both forms.
//!
//! Any two pointers may overlap, unless they lead into different variables, or one is a parameter marked `noalias`, or
//! they come through different `restrict` operations.

use abreast_ir::{Function, Global, InstKind, Layout, Mode, Op, Step, Type, Value};
use cranelift_entity::EntitySet;

use crate::{Shape, Shapes};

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

/// How two accesses, of which one writes, stand to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Never,
    /// Among the lanes that run a `foreach` at once, no store meets a later access, nor an access of another lane. So
    /// a load may move up and a store down, but not out of that turn of the loop.
    NotAbreast,
    Possible,
}

/// What a pointer leads into.
#[derive(Clone, Copy, PartialEq)]
enum Object {
    /// A local variable, or what a `noalias` parameter points to: only pointers made from this one reach it.
    Own(Value),
    Global(Global),
    /// What another parameter points to, which was there before the call.
    Outside,
    Unknown,
}

/// Knows which pointers of a function are kept, passed on or converted, and so may come back as any other.
pub struct Objects {
    escaped: EntitySet<Value>,
}

impl Objects {
    pub fn of(function: &Function) -> Objects {
        let mut escaped = EntitySet::new();
        for data in function.all_insts().into_iter().map(|inst| &function[inst]) {
            let follows =
                matches!(data.kind, InstKind::Deref(_) | InstKind::Op(Op::PtrAdd | Op::Restrict | Op::FillBytes, _));
            let others = data.args.iter().skip(usize::from(follows || data.kind.is_access()));
            escaped.extend(others.filter(|&&it| function.ty(it) == Type::PTR).map(|&it| origin(function, it)));
        }
        Objects { escaped }
    }

    pub fn escapes(&self, root: Value) -> bool {
        self.escaped.contains(root)
    }

    pub fn overlap(&self, function: &Function, a: Value, b: Value) -> Overlap {
        let is_constant = |pointer| function.as_deref(pointer).is_some_and(|(it, _)| it.mode == Mode::Constant);
        let [first, second] = [a, b].map(|pointer| object(function, origin(function, pointer)));
        let are_different_objects = match (first, second) {
            (Object::Own(root), Object::Unknown) | (Object::Unknown, Object::Own(root)) => !self.escapes(root),
            (Object::Own(_), _) | (_, Object::Own(_)) | (Object::Global(_), Object::Global(_)) => first != second,
            _ => false,
        };
        if are_different_objects || is_constant(a) || is_constant(b) || are_different_parts(function, a, b) {
            return Overlap::Never;
        }
        let roots = [a, b].map(|pointer| function.root(pointer));
        let are_restricted = roots.iter().all(|&root| matches!(function.as_op(root), Some((Op::Restrict, _))));
        if are_restricted && roots[0] != roots[1] { Overlap::NotAbreast } else { Overlap::Possible }
    }

    /// Whether, within one turn of a loop, a store and a later access may change places.
    pub fn are_apart(&self, function: &Function, a: Value, b: Value) -> bool {
        self.overlap(function, a, b) != Overlap::Possible
    }
}

/// The root of a pointer, seen through `restrict`.
fn origin(function: &Function, pointer: Value) -> Value {
    let root = function.root(pointer);
    match function.as_op(root) {
        Some((Op::Restrict, &[plain])) => origin(function, plain),
        _ => root,
    }
}

fn object(function: &Function, root: Value) -> Object {
    let position = function.body.and_then(|body| function[body].params.iter().position(|&param| param == root));
    match (function.as_deref(root).map(|(deref, _)| &deref.step), position) {
        (Some(&Step::Global(global)), _) => Object::Global(global),
        (Some(_), _) => Object::Own(root),
        (_, Some(position)) if function.signature.params[position].no_alias => Object::Own(root),
        (_, Some(_)) => Object::Outside,
        _ => Object::Unknown,
    }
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
    matches!(object(function, root), Object::Own(_) | Object::Global(_))
}
