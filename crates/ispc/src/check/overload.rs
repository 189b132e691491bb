//! The choice among overloaded functions and templates.

use std::rc::Rc;

use abreast_base::{Diagnostic, Span};

use super::Checker;
use super::convert::{Request, can_convert, refers_to, untyped_array};
use super::lossless::Loss;
use super::names::Callee;
use super::operand::{Operand, Origin, Overloads};
use super::template::Argument;
use crate::Result;
use crate::ids::FunctionId;
use crate::syntax::ast::Name;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Signature, Type};

/// The costs of passing an argument, which add up over a call. With these, the choices are ispc's.
mod cost {
    /// The factor for an argument that is no literal or enumerator.
    pub const NOT_LITERAL: u64 = 512;
    /// A reference or something `const` passed by value, or a change of `const` behind a pointer.
    pub const COPY: u64 = 1;
    /// Each of these: an operand that is no reference passed as one, and `const` added to a reference.
    pub const REFERENCE: u64 = 2;
    pub const WIDENING: u64 = 8;
    pub const TO_VARYING: u64 = 16;
    pub const CONVERSION: u64 = 64;
    pub const WIDENING_TO_VARYING: u64 = 128;
    pub const CONVERSION_TO_VARYING: u64 = 192;
    /// A `const` reference to a converted copy. ispc refuses that, so it loses to anything that ispc accepts.
    pub const CONVERTED_COPY: u64 = 1 << 32;
}

const CANDIDATES_SHOWN: usize = 8;

#[derive(Clone)]
pub struct Candidate {
    callee: Callee,
    template_arguments: Vec<Argument>,
    signature: Rc<Signature>,
}

/// The least wins. As in ispc, a template's body prefers what was declared before it. Then by cost, then the user's
/// before the library's, then the more specific before the more general.
type Rank = (bool, u64, bool, usize);

/// Whether a value is computed from constants and `const` variables alone.
fn is_const(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Constant(_) | ExprKind::LaneIndex => true,
        ExprKind::Load(address) => address.pointee().is_const,
        ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => is_const(operand),
        ExprKind::Binary(operator, left, right) => is_const(left) && (operator.is_shift() || is_const(right)),
        ExprKind::Conditional(operands) => operands[1..].iter().all(is_const),
        _ => false,
    }
}

fn conversion_cost(from: &Type, to: &Type, is_null: bool) -> Option<u64> {
    if from.matches(to) {
        let changes_const = from.pointee().zip(to.pointee()).is_some_and(|(ours, theirs)| ours != theirs);
        return Some(if changes_const { cost::COPY } else { 0 });
    }
    can_convert(from, to, if is_null { Request::FromNull } else { Request::Implicit }).ok()?;
    if is_null && to.pointee().is_some() {
        return Some(if from.rate == to.rate { cost::COPY } else { cost::REFERENCE });
    }
    let widens =
        matches!((&from.kind, &to.kind), (Kind::Scalar(ours), Kind::Scalar(theirs)) if ours.widens_to(*theirs));
    Some(match (from.rate == to.rate, widens) {
        (true, true) => cost::WIDENING,
        (true, false) => cost::CONVERSION,
        (false, _) if from.with_rate(to.rate).matches(to) => cost::TO_VARYING,
        (false, true) => cost::WIDENING_TO_VARYING,
        (false, false) => cost::CONVERSION_TO_VARYING,
    })
}

impl Checker<'_> {
    fn candidate(&mut self, callee: Callee, written: Option<&[Argument]>, types: &[Type]) -> Option<Candidate> {
        let (template_arguments, signature) = match callee {
            Callee::Function(_) if written.is_some() => return None,
            Callee::Function(function) => (Vec::new(), self.program.functions[function].signature.clone()),
            Callee::Template(template) => {
                let arguments = self.deduce(template, written.unwrap_or_default(), types)?;
                let signature = self.instance_signature(template, &arguments)?;
                (arguments, signature)
            }
        };
        Some(Candidate { callee, template_arguments, signature })
    }

    fn rank(&mut self, candidate: &Candidate, arguments: &[Operand]) -> Option<Rank> {
        let parameters = &candidate.signature.parameters;
        let (required, in_library, generality) = match candidate.callee {
            Callee::Function(function) => {
                let function = &self.program.functions[function];
                (function.parameters.iter().filter(|it| it.default.is_none()).count(), function.traits.is_library, 0)
            }
            Callee::Template(template) => {
                let template = &self.templates[template];
                let written = template.syntax.declarator.parameters().unwrap_or_default();
                let detail = written.iter().map(|it| it.ty.detail()).sum::<usize>();
                (written.iter().filter(|it| it.default.is_none()).count(), template.in_library, usize::MAX - detail)
            }
        };
        if !(required..=parameters.len()).contains(&arguments.len()) {
            return None;
        }
        let costs = arguments.iter().zip(parameters).map(|(argument, parameter)| {
            Some(self.cost(argument, parameter)? * if argument.is_literal() { 1 } else { cost::NOT_LITERAL })
        });
        let cost = costs.sum::<Option<u64>>()?;
        Some((self.is_beyond_horizon(candidate.callee), cost, in_library, generality))
    }

    fn cost(&mut self, argument: &Operand, parameter: &Type) -> Option<u64> {
        let is_reference = matches!(argument, Operand::Place(place) if place.origin == Origin::Reference);

        let Kind::Reference(referent) = &parameter.kind else {
            return Some(if is_reference { cost::COPY } else { 0 } + self.value_cost(argument, parameter)?);
        };
        let ty = argument.ty();
        if !refers_to(referent, &ty) {
            return Some(cost::CONVERTED_COPY + self.value_cost(argument, referent).filter(|_| referent.is_const)?);
        }
        let is_const = ty.is_const || argument.is_literal();
        let changes = u64::from(!is_reference) + u64::from(is_const != referent.is_const);
        (referent.is_const || !is_const).then_some(changes * cost::REFERENCE)
    }

    fn value_cost(&mut self, argument: &Operand, parameter: &Type) -> Option<u64> {
        let mut dropped = 0;
        let (ty, is_null) = match argument {
            Operand::Value(value) => (value.ty.clone(), parameter.pointee().is_some() && self.is_null(value)),
            Operand::Place(place) => match &place.address.pointee().kind {
                Kind::Array(element, _) => {
                    let keeps_const = element.is_const && untyped_array(argument, parameter).is_none();
                    dropped = if keeps_const == element.is_const { 0 } else { cost::COPY };
                    (element.with_const(keeps_const).pointer(place.address.ty.rate), false)
                }
                _ => (place.ty(), false),
            },
            Operand::Functions(overloads) => {
                let candidate = self.designated(overloads, parameter.pointee().and_then(Type::signature))?;
                (function_pointer(candidate.signature), false)
            }
        };
        let cost = conversion_cost(&ty, parameter, is_null)? + dropped;
        // Between `f(x, c)` as two floats and as two integers, this makes the `const` one give way.
        let is_const = ty.is_const || matches!(argument, Operand::Value(value) if is_const(value));
        Some(if cost == 0 && is_const { cost::COPY } else { cost })
    }

    /// The candidates that share the best rank, or else the one that keeps a value that they would lose.
    pub(super) fn best_candidates(&mut self, overloads: &Overloads, arguments: &[Operand]) -> Vec<Candidate> {
        let types: Vec<Type> = arguments.iter().map(deduced_from).collect();
        let mut ranked = Vec::new();
        for &callee in overloads.callees.iter() {
            if let Some(candidate) = self.candidate(callee, overloads.template_arguments.as_deref(), &types) {
                ranked.extend(self.rank(&candidate, arguments).map(|rank| (rank, candidate)));
            }
        }
        let least = ranked.iter().map(|(rank, _)| *rank).min();
        let (best, others): (Vec<_>, Vec<_>) = ranked.into_iter().partition(|(rank, _)| Some(*rank) == least);
        let loses = |(_, candidate): &(Rank, Candidate)| {
            arguments.iter().zip(&candidate.signature.parameters).any(|(it, ty)| self.loss(it, ty) == Loss::Value)
        };
        if !best.iter().any(loses) {
            return best.into_iter().map(|(_, candidate)| candidate).collect();
        }
        let chosen = best.iter().find(|it| loses(it)).map(|(_, it)| it.signature.clone()).expect("one loses a value");
        // A function that hands its work on to a narrower overload must not call itself.
        let own = self.context.function.map(|function| &self.program.functions[function]);
        let is_better = |(rank, it): &&(Rank, Candidate)| {
            Some(rank.0) == least.map(|least| least.0)
                && !own.is_some_and(|own| own.name == overloads.name.text && own.signature == it.signature)
                && self.keeps_more(arguments, &it.signature.parameters, &chosen.parameters)
        };
        match best.iter().chain(&others).filter(is_better).min_by_key(|it| (loses(it), it.0)) {
            Some((_, better)) => vec![better.clone()],
            None => best.into_iter().map(|(_, candidate)| candidate).collect(),
        }
    }

    pub(super) fn resolve(&mut self, overloads: &Overloads, arguments: &[Operand], span: Span) -> Result<FunctionId> {
        let best = self.best_candidates(overloads, arguments);
        match (&best[..], &overloads.callees[..]) {
            ([only], _) => return self.select(only, span),
            // Passing the arguments will tell what is wrong with them.
            ([], &[Callee::Function(only)]) if overloads.template_arguments.is_none() => return Ok(only),
            _ => {}
        }
        let types: Vec<String> = arguments.iter().map(|argument| argument.ty().to_string()).collect();
        let call = format!("{}({})", overloads.name.text, types.join(", "));
        let (message, shown) = match best.is_empty() {
            true => (format!("no function fits the call `{call}`"), overloads.callees.to_vec()),
            false => {
                (format!("the call `{call}` fits several functions equally"), best.iter().map(|it| it.callee).collect())
            }
        };
        let error = self.with_candidates(Diagnostic::error(span, message), &shown);
        self.report(error)
    }

    fn with_candidates(&self, mut error: Diagnostic, callees: &[Callee]) -> Diagnostic {
        for &callee in callees.iter().take(CANDIDATES_SHOWN) {
            error = match callee {
                Callee::Function(function) => {
                    let function = &self.program.functions[function];
                    let types: Vec<String> = function.signature.parameters.iter().map(Type::to_string).collect();
                    error.with_help(format!("there is `{}({})`", function.name, types.join(", ")))
                }
                Callee::Template(template) if self.templates[template].in_library => error,
                Callee::Template(_) => error.with_note(self.callee_span(callee), "there is this template"),
            };
        }
        error
    }

    fn select(&mut self, candidate: &Candidate, span: Span) -> Result<FunctionId> {
        let function = match candidate.callee {
            Callee::Function(function) => function,
            Callee::Template(template) => self.instantiate(template, &candidate.template_arguments, span)?,
        };
        self.mark_used(function, span)?;
        Ok(function)
    }

    /// The function that has the `wanted` signature, or else the only one.
    fn designated(&mut self, overloads: &Overloads, wanted: Option<&Rc<Signature>>) -> Option<Candidate> {
        let types: Vec<Type> = wanted.iter().flat_map(|it| &it.parameters).map(|ty| ty.referent().clone()).collect();
        let written = overloads.template_arguments.as_deref();
        let mut candidates: Vec<_> =
            overloads.callees.iter().filter_map(|&it| self.candidate(it, written, &types)).collect();
        let fitting =
            candidates.iter().position(|it| wanted.is_some_and(|wanted| wanted.parameters == it.signature.parameters));
        Some(candidates.swap_remove(fitting.or((candidates.len() == 1).then_some(0))?))
    }

    pub(super) fn function_address(&mut self, overloads: &Overloads, wanted: Option<&Rc<Signature>>) -> Result<Expr> {
        let Name { text, span } = overloads.name;
        let Some(candidate) = self.designated(overloads, wanted) else {
            let error = Diagnostic::error(span, format!("nothing here tells which function `{text}` is meant"));
            let error = self.with_candidates(error, &overloads.callees);
            return self.report(error);
        };
        Ok(Expr::new(ExprKind::Function(self.select(&candidate, span)?), function_pointer(candidate.signature), span))
    }

    /// The function of this name that has these parameters, for callers that are not ISPC programs.
    pub fn function_for(&mut self, name: &str, parameters: &[Type]) -> Option<FunctionId> {
        let name = Name { text: abreast_base::Symbol::intern(name), span: Span::NONE };
        let super::names::Entity::Functions(callees) = self.lookup(name.text)? else { return None };
        let operands: Vec<Operand> =
            parameters.iter().map(|ty| Expr::new(ExprKind::LaneIndex, ty.clone(), name.span).into()).collect();
        let best = self.best_candidates(&Overloads { name, callees, template_arguments: None }, &operands);
        self.select(best.first().filter(|it| it.signature.parameters == parameters)?, name.span).ok()
    }
}

pub fn function_pointer(signature: Rc<Signature>) -> Type {
    Type::new(Kind::Function(signature), Rate::Uniform).address(Rate::Uniform)
}

/// The type from which a template's arguments are deduced.
fn deduced_from(argument: &Operand) -> Type {
    match argument {
        Operand::Place(place) if matches!(place.address.pointee().kind, Kind::Array(..)) => {
            place.address.pointee().clone()
        }
        _ => argument.ty(),
    }
}
