//! What an expression is found to be: a value, a place, or a set of functions.

use std::rc::Rc;

use abreast_base::Span;

use super::names::Callee;
use super::template::Argument;
use crate::syntax::ast::Name;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Type};

/// A checked expression, before its use decides whether it is loaded.
#[derive(Clone)]
pub enum Operand {
    Value(Expr),
    Place(Place),
    Functions(Overloads),
}

#[derive(Clone)]
pub struct Place {
    pub address: Expr,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Object,
    /// A reference itself, which overloads that take references prefer.
    Reference,
    /// Part of a value that is no lvalue.
    Temporary,
}

/// The functions that a name stands for.
#[derive(Clone)]
pub struct Overloads {
    pub name: Name,
    pub callees: Rc<Vec<Callee>>,
    pub template_arguments: Option<Vec<Argument>>,
}

impl From<Expr> for Operand {
    fn from(value: Expr) -> Operand {
        Operand::Value(value)
    }
}

impl Place {
    /// The type of what the gang reads here: varying, if the lanes have addresses of their own.
    pub fn ty(&self) -> Type {
        let object = self.address.pointee();
        let is_sliced = matches!(self.address.ty.kind, Kind::Slice(_));
        if is_sliced || self.address.ty.is_varying() { object.with_rate(self.address.ty.rate) } else { object.clone() }
    }
}

impl Operand {
    pub fn at(address: Expr, origin: Origin) -> Operand {
        Operand::Place(Place { address, origin })
    }

    /// The variable or member at `address`, or what it refers to if it is a reference.
    pub fn named(address: Expr, origin: Origin) -> Operand {
        let Kind::Reference(referent) = &address.pointee().kind else { return Operand::at(address, origin) };
        let (ty, span) = ((**referent).clone().address(address.ty.rate), address.span);
        Operand::at(Expr::new(ExprKind::Load(Box::new(address)), ty, span), Origin::Reference)
    }

    pub fn span(&self) -> Span {
        match self {
            Operand::Value(expr) | Operand::Place(Place { address: expr, .. }) => expr.span,
            Operand::Functions(overloads) => overloads.name.span,
        }
    }

    /// Arrays have not yet become pointers. The name of a function has no type until its use picks one.
    pub fn ty(&self) -> Type {
        match self {
            Operand::Value(value) => value.ty.clone(),
            Operand::Place(place) => place.ty(),
            Operand::Functions(_) => Type::VOID,
        }
    }

    /// A number as written, an enumerator, or a template's value.
    pub fn is_literal(&self) -> bool {
        matches!(self, Operand::Value(Expr { kind: ExprKind::Constant(_), .. }))
    }

    pub fn into_place(self) -> Place {
        match self {
            Operand::Place(place) => place,
            Operand::Value(value) => {
                let (ty, span) = (value.ty.clone().address(Rate::Uniform), value.span);
                Place { address: Expr::new(ExprKind::Temporary(Box::new(value)), ty, span), origin: Origin::Temporary }
            }
            Operand::Functions(_) => unreachable!("a function is no object"),
        }
    }

    pub fn into_address(self) -> Expr {
        self.into_place().address
    }
}

impl Origin {
    pub fn of_part(self) -> Origin {
        if self == Origin::Temporary { self } else { Origin::Object }
    }
}
