//! What the interfaces of several targets have in common, which is all that a caller of their dispatcher can rely on.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Interface, Member, Struct, Type};

pub type Structs<'a> = FxHashSet<&'a str>;

/// Fails if a function passes by value a struct that has no one layout.
pub fn check_dispatch(interfaces: &[&Interface]) -> Result<(), String> {
    let differing = differing_layouts(interfaces);
    for function in interfaces.iter().flat_map(|interface| &interface.functions) {
        let types = function.parameters.iter().map(|it| &it.ty).chain([&function.result]);
        // An array is passed by its address.
        let mut by_value = types.filter(|ty| !matches!(ty, Type::Array(..))).filter_map(Type::held_struct);
        if let Some(name) = by_value.find(|name| differing.contains(name)) {
            return Err(format!(
                "cannot dispatch `{}`: it passes `{name}` by value, whose layout differs among the targets",
                function.name
            ));
        }
    }
    Ok(())
}

/// The structs that two targets lay out differently under one name, and those that hold them.
pub fn differing_layouts<'a>(interfaces: &[&'a Interface]) -> Structs<'a> {
    let mut first = FxHashMap::default();
    let defined = interfaces.iter().flat_map(|interface| &interface.structs).filter(|it| it.members.is_some());
    let differing = defined.filter(|&it| !is_same_layout(first.entry(&it.name).or_insert(it), it));
    with_holders(differing.map(|it| it.name.as_str()).collect(), interfaces)
}

/// The structs that not every target declares in the same words, and those that hold them.
pub fn differing_declarations<'a>(interfaces: &[&'a Interface]) -> Structs<'a> {
    let all = interfaces.iter().flat_map(|interface| &interface.structs);
    let differing = all.filter(|it| interfaces.iter().any(|other| !other.structs.contains(it)));
    with_holders(differing.map(|it| it.name.as_str()).collect(), interfaces)
}

fn with_holders<'a>(mut structs: Structs<'a>, interfaces: &[&'a Interface]) -> Structs<'a> {
    for definition in interfaces.iter().flat_map(|interface| &interface.structs) {
        if definition.members.iter().flatten().filter_map(|it| it.ty.held_struct()).any(|it| structs.contains(it)) {
            structs.insert(&definition.name);
        }
    }
    structs
}

fn is_same_layout(one: &Struct, other: &Struct) -> bool {
    let is_alike = |(one, other): (&Member, &Member)| one.offset == other.offset && is_same_shape(&one.ty, &other.ty);
    let [members, others] = [one, other].map(|it| it.members.as_deref().unwrap_or_default());
    (one.size, one.alignment, members.len()) == (other.size, other.alignment, others.len())
        && members.iter().zip(others).all(is_alike)
}

/// What a pointer leads to is no part of a layout.
fn is_same_shape(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Const(one), other) | (other, Type::Const(one)) => is_same_shape(one, other),
        (Type::Array(one, length), Type::Array(other, other_length)) => {
            length == other_length && is_same_shape(one, other)
        }
        (Type::Pointer(_) | Type::Reference(_), Type::Pointer(_) | Type::Reference(_)) => true,
        _ => one == other,
    }
}
