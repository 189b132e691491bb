//! How an index or an address differs between lanes, as far as the text shows it.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{self, unconverted};
use crate::constant::Constant;
use crate::operator::Binary;
use crate::tree::{Body, Expr, ExprKind, Initialiser, LocalId, Program, StatementKind};

/// How many variables back a value is followed.
const DEPTH: u32 = 6;

/// Of two terms of a sum, the greater decides.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Spread {
    Uniform,
    /// It comes from data, in which nothing keeps two lanes from meeting.
    Data,
    Unknown,
    /// It has a term that counts the lanes.
    Apart,
}

pub struct Values<'a> {
    pub program: &'a Program,
    /// The variables that keep the value that they start with.
    definitions: FxHashMap<LocalId, &'a Expr>,
    indices: FxHashSet<LocalId>,
}

pub fn loaded_local(expr: &Expr) -> Option<LocalId> {
    let ExprKind::Load(address) = &unconverted(expr).kind else { return None };
    if let ExprKind::Local(local) = address.kind { Some(local) } else { None }
}

pub fn integer(expr: &Expr) -> Option<i128> {
    if let ExprKind::Constant(Constant::Integer(it)) = unconverted(expr).kind { Some(it) } else { None }
}

/// An address as a sum.
#[derive(Default)]
pub struct Sum {
    /// The text of each term that is neither a constant nor the index.
    pub terms: Vec<String>,
    pub constant: i128,
    pub index_count: i128,
}

impl<'a> Values<'a> {
    pub fn of(program: &'a Program, body: &'a Body) -> Values<'a> {
        let (mut definitions, mut indices) = (FxHashMap::default(), FxHashSet::default());
        walk::statements(&body.statements, &mut |statement| match &statement.kind {
            StatementKind::Declare(local, Some(Initialiser::Value(value))) => _ = definitions.insert(*local, value),
            StatementKind::Foreach(foreach) => indices.extend(foreach.dimensions.iter().map(|it| it.variable)),
            _ => {}
        });
        walk::expressions(&body.statements, &mut |expr| {
            for operand in walk::operands(expr).into_iter().filter(|_| !matches!(expr.kind, ExprKind::Load(_))) {
                if let ExprKind::Local(local) = operand.kind {
                    definitions.remove(&local);
                }
            }
        });
        Values { program, definitions, indices }
    }

    pub fn library_name(&self, callee: &Expr) -> Option<&'a str> {
        let ExprKind::Function(id) = callee.kind else { return None };
        Some(&self.program.functions[id]).filter(|it| it.traits.is_library).map(|it| it.name.as_str())
    }

    pub fn spread(&self, expr: &Expr) -> Spread {
        self.spread_within(expr, DEPTH)
    }

    fn spread_within(&self, expr: &Expr, depth: u32) -> Spread {
        let of = |it: &Expr| self.spread_within(it, depth);
        let greatest =
            |all: &[&Expr]| all.iter().map(|it| of(it)).fold(Spread::Uniform, |a, b| if a < b { b } else { a });
        let mixed = |all: &[&Expr]| Some(greatest(all)).filter(|&it| it != Spread::Apart).unwrap_or(Spread::Unknown);
        match &expr.kind {
            _ if !expr.ty.is_varying() => Spread::Uniform,
            ExprKind::LaneIndex => Spread::Apart,
            ExprKind::Convert(it) if it.ty.is_varying() && it.ty.scalar().is_some_and(|it| it.is_float()) => {
                Some(of(it)).filter(|&it| it == Spread::Uniform).unwrap_or(Spread::Data)
            }
            ExprKind::Convert(it) | ExprKind::Member(it, _) => of(it),
            ExprKind::Load(address) => match address.kind {
                ExprKind::Local(local) if self.indices.contains(&local) => Spread::Apart,
                ExprKind::Local(local) if depth > 0 => {
                    self.definitions.get(&local).map_or(Spread::Unknown, |it| self.spread_within(it, depth - 1))
                }
                _ if address.ty.is_varying() && expr.ty.scalar().is_some() => Spread::Data,
                _ => Spread::Unknown,
            },
            ExprKind::Element(a, b) | ExprKind::Binary(Binary::Add | Binary::Subtract | Binary::Or, a, b) => {
                greatest(&[a, b])
            }
            ExprKind::Binary(Binary::Multiply | Binary::ShiftLeft, a, b) => greatest(&[a, b]),
            ExprKind::Binary(Binary::Divide | Binary::ShiftRight, a, b)
                if of(a) == Spread::Apart && integer(b).is_some() =>
            {
                Spread::Unknown
            }
            ExprKind::Binary(_, a, b) => mixed(&[a, b]),
            ExprKind::Call(callee, all)
                if matches!(self.library_name(callee), Some("min" | "max" | "clamp" | "abs")) =>
            {
                mixed(&all.iter().collect::<Vec<_>>())
            }
            _ => Spread::Unknown,
        }
    }

    /// The parts of the address of an element, in terms of one index.
    pub fn sum(&self, address: &Expr, index: LocalId) -> Option<Sum> {
        let mut sum = Sum::default();
        self.add_terms(address, 1, index, DEPTH, &mut sum)?;
        sum.terms.sort();
        Some(sum)
    }

    fn add_terms(&self, expr: &Expr, sign: i128, index: LocalId, depth: u32, sum: &mut Sum) -> Option<()> {
        let (expr, local) = (unconverted(expr), loaded_local(expr));
        let definition = local.and_then(|it| self.definitions.get(&it)).filter(|it| depth > 0 && it.ty.is_varying());
        match (&expr.kind, definition) {
            _ if local == Some(index) => sum.index_count += sign,
            _ if let Some(constant) = integer(expr) => sum.constant += sign * constant,
            (_, Some(definition)) => self.add_terms(definition, sign, index, depth - 1, sum)?,
            (ExprKind::Element(a, b) | ExprKind::Binary(Binary::Add | Binary::Subtract, a, b), _) => {
                // The stride of a row is another than that of its elements.
                match &unconverted(a).kind {
                    ExprKind::Element(..) if expr.ty.pointee().is_some() => sum.terms.push(self.steady_text(a, index)?),
                    _ => self.add_terms(a, sign, index, depth, sum)?,
                }
                let is_taken = matches!(expr.kind, ExprKind::Binary(Binary::Subtract, ..));
                self.add_terms(b, if is_taken { -sign } else { sign }, index, depth, sum)?;
            }
            (ExprKind::Member(whole, member), _) if whole.ty.is_varying() => {
                sum.terms.push(format!(".{member}"));
                self.add_terms(whole, sign, index, depth, sum)?;
            }
            _ => sum.terms.push(format!("{sign}{}", self.steady_text(expr, index)?)),
        }
        Some(())
    }

    /// The text of what is the same for all the lanes of a gang. The other indices of a `foreach` are.
    fn steady_text(&self, expr: &Expr, index: LocalId) -> Option<String> {
        let mut is_steady = true;
        walk::within(expr, &mut |it| {
            let is_source = matches!(it.kind, ExprKind::Load(_) | ExprKind::LaneIndex | ExprKind::Call(..));
            let is_row = loaded_local(it).is_some_and(|it| it != index && self.indices.contains(&it));
            is_steady &= !is_source || !it.ty.is_varying() || is_row;
        });
        is_steady.then(|| text(expr))
    }
}

/// The same for expressions that are written alike.
pub fn text(expr: &Expr) -> String {
    let mut text = String::new();
    walk::within(expr, &mut |it| {
        let _ = match &it.kind {
            ExprKind::Convert(_) => Ok(()),
            ExprKind::Binary(operator, ..) => write!(text, "{operator:?} "),
            ExprKind::Unary(operator, _) => write!(text, "{operator:?} "),
            ExprKind::Member(_, member) => write!(text, ".{member} "),
            leaf if walk::operands(it).is_empty() => write!(text, "{leaf:?} "),
            other => write!(text, "{:?} ", std::mem::discriminant(other)),
        };
    });
    text
}
