//! Types as text: for messages, and for the names of overloaded functions in an object.

use std::fmt::{self, Write};

use abreast_base::Symbol;

use super::{Convention, Kind, Rate, Type};

/// The type as ISPC spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.around(String::new()).trim_end())
    }
}

impl Type {
    /// A declaration of `declarator` with this type.
    fn around(&self, declarator: String) -> String {
        let constness = if self.is_const { "const " } else { "" };
        let qualifiers = match self.rate {
            Rate::Unbound => constness.to_owned(),
            Rate::Uniform => format!("{constness}uniform "),
            Rate::Varying => format!("{constness}varying "),
            Rate::Soa(width) => format!("{constness}soa<{width}> "),
        };
        let enclosed = || match declarator.starts_with(['*', '&']) {
            true => format!("({})", declarator.trim_end()),
            false => declarator.clone(),
        };
        let base = match &self.kind {
            Kind::Void => return format!("{constness}void {declarator}"),
            Kind::Pointer(pointee) | Kind::Slice(pointee) => {
                return pointee.around(format!("* {qualifiers}{declarator}"));
            }
            Kind::Reference(referent) => return referent.around(format!("&{declarator}")),
            Kind::Array(element, None) => return element.around(format!("{}[]", enclosed())),
            Kind::Array(element, Some(length)) => return element.around(format!("{}[{length}]", enclosed())),
            Kind::Function(signature) => {
                let parameters: Vec<String> = signature.parameters.iter().map(Type::to_string).collect();
                let convention = match signature.convention {
                    Convention::Masked => "",
                    Convention::Unmasked => "unmasked ",
                    Convention::Task => "task ",
                };
                let rest = signature.result.around(format!("{}({})", enclosed(), parameters.join(", ")));
                return format!("{convention}{rest}");
            }
            Kind::Scalar(scalar) => scalar.keyword().to_owned(),
            Kind::Vector(scalar, length) => format!("{}<{length}>", scalar.keyword()),
            Kind::Enum(definition) => definition.name.get().map_or("enum", Symbol::as_str).to_owned(),
            Kind::Struct(definition) => definition.name.get().map_or("struct", Symbol::as_str).to_owned(),
        };
        format!("{qualifiers}{base} {declarator}")
    }

    /// Appends a code made of letters, digits and `_` that no other type's code starts with.
    pub fn mangle(&self, text: &mut String) -> fmt::Result {
        if self.is_const {
            text.push('K');
        }
        match self.rate {
            Rate::Soa(width) => write!(text, "O{width}_")?,
            Rate::Varying => text.push('v'),
            Rate::Uniform | Rate::Unbound => text.push('u'),
        }
        let mut named = |name: Option<Symbol>| {
            let name = name.map_or("", Symbol::as_str);
            write!(text, "N{}{name}", name.len())
        };
        match &self.kind {
            Kind::Enum(definition) => named(definition.name.get()),
            Kind::Struct(definition) => named(definition.name.get()),
            Kind::Void => text.write_str("void"),
            Kind::Scalar(scalar) => write!(text, "{}_", scalar.keyword()),
            Kind::Vector(scalar, length) => write!(text, "{}x{length}_", scalar.keyword()),
            Kind::Pointer(pointee) | Kind::Slice(pointee) => text.write_char('P').and_then(|()| pointee.mangle(text)),
            Kind::Reference(referent) => text.write_char('R').and_then(|()| referent.mangle(text)),
            Kind::Array(element, length) => {
                write!(text, "A{}_", length.unwrap_or(0)).and_then(|()| element.mangle(text))
            }
            Kind::Function(signature) => {
                write!(text, "F{}{}_", signature.convention as u8, signature.parameters.len())?;
                signature.parameters.iter().chain([&signature.result]).try_for_each(|ty| ty.mangle(text))
            }
        }
    }
}
