//! The module `checked` of an ISPC program's bindings: a safe function for each that has a checked entry.

use std::collections::BTreeSet;

use super::{identifier, rust_type};
use crate::{Function, Type};

const ALLOW: &str = "#[allow(dead_code, improper_ctypes, missing_docs, nonstandard_style, unused, clippy::all)]";

/// `types` are all that the bindings define, and `support` is the text of `abreast_runtime::checked`.
pub fn module(
    functions: &[&Function],
    types: &BTreeSet<String>,
    is_opaque: &dyn Fn(&str) -> bool,
    support: &str,
) -> String {
    let (mut entries, mut calls) = (String::new(), String::new());
    for function in functions {
        let name = identifier(&function.name);
        match function.entry.clone().map(|entry| entry.and_then(|symbol| Ok((symbol, call(function, is_opaque)?)))) {
            Some(Ok((symbol, call))) => {
                entries += &format!(
                    "#[link_name = {symbol:?}]\npub fn {name}(_: *const Context, _: *const Argument, _: *mut u8);\n"
                );
                calls += &call;
            }
            Some(Err(reason)) => {
                calls += &format!("// `{name}` has no checked version: it {}.\n", reason.escape_debug())
            }
            None => {}
        }
    }
    if calls.is_empty() {
        return calls;
    }
    let types = types.iter().map(|it| identifier(it)).collect::<Vec<_>>().join(", ");
    format!(
        "\n{ALLOW}\npub mod checked {{\npub use self::calls::*;\npub use self::support::{{Cause, Error}};\n\n\
         mod calls {{\nuse super::super::{{{types}}};\n{calls}}}\n\n\
         mod entries {{\nuse super::support::{{Argument, Context}};\nunsafe extern \"C\" {{\n{entries}}}\n}}\n\n\
         mod support {{\n{support}}}\n}}\n"
    )
}

/// Fails with a reason that follows "it".
fn call(function: &Function, is_opaque: &dyn Fn(&str) -> bool) -> Result<String, String> {
    let (name, result) = (
        identifier(&function.name),
        if function.result == Type::Void { "()".into() } else { rust_type(&function.result) },
    );
    let (mut parameters, mut names, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let in_memory = function.result.is_aggregate();
    if matches!(function.result.unqualified(), Type::Reference(_)) {
        return Err("returns a reference".into());
    } else if in_memory {
        names.push("the result".to_owned());
        arguments.push("super::support::Argument::exclusive(0, &mut __result)".to_owned());
    }
    for (index, parameter) in function.parameters.iter().enumerate() {
        let (own, position) = (parameter.name.as_deref().map_or(format!("_{index}"), identifier), names.len());
        let (declaration, argument) = match parameter.ty.unqualified() {
            ty @ (Type::Pointer(to) | Type::Array(to, _) | Type::Reference(to)) => {
                if parameter.points_to_varying
                    || matches!(**to, Type::Function(..))
                    || to.held_struct().is_some_and(is_opaque)
                {
                    return Err(format!("takes `{own}`, whose layout Rust does not know"));
                }
                let element = if *to.unqualified() == Type::Void { "u8".into() } else { rust_type(to) };
                let memory = if matches!(ty, Type::Reference(_)) { element } else { format!("[{element}]") };
                let (borrow, form) = if to.is_const() { ("&", "shared") } else { ("&mut ", "exclusive") };
                (format!("{own}: {borrow}{memory}"), format!("{form}({position}, {own})"))
            }
            ty if ty.is_aggregate() => {
                (format!("mut {own}: {}", rust_type(ty)), format!("exclusive({position}, &mut {own})"))
            }
            ty => (format!("{own}: {}", rust_type(ty)), format!("number({own})")),
        };
        parameters.push(declaration);
        arguments.push(format!("super::support::Argument::{argument}"));
        names.push(own);
    }
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    let mut body = format!("super::support::call(super::entries::{name}, &{names:?}, &[{arguments}])");
    if in_memory {
        body = format!("let mut __result: {result} = ::core::mem::zeroed(); {body}.map(|()| __result)");
    }
    Ok(format!(
        "pub fn {name}({parameters}) -> ::core::result::Result<{result}, super::Error> {{\n    unsafe {{ {body} }}\n}}\n"
    ))
}
