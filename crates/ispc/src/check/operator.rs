//! Unary, binary, conditional and assignment operators.

use abreast_base::{Diagnostic, Span};

use super::Checker;
use super::convert::coerce;
use super::operand::Operand;
use crate::Result;
use crate::operator::{Binary, Unary};
use crate::syntax::ast;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Rate, Scalar, Type};

fn is_struct(operand: &Operand) -> bool {
    matches!(operand.ty().kind, Kind::Struct(_))
}

fn joint_rate(left: &Type, right: &Type) -> Rate {
    Rate::varying_if(left.is_varying() || right.is_varying())
}

/// The type of two operands that are numbers, enums or short vectors. An enum takes the type of a number beside it, if
/// that holds its enumerators.
fn arithmetic_type(left: &Type, right: &Type) -> Option<Type> {
    let rate = joint_rate(left, right);
    let scalar = match (&left.kind, &right.kind, left.component()?, right.component()?) {
        (Kind::Enum(ours), Kind::Enum(theirs), ..) if ours == theirs => return Some(left.with_rate(rate)),
        (Kind::Vector(_, ours), Kind::Vector(_, theirs), ..) if ours != theirs => return None,
        (Kind::Enum(definition), _, _, scalar) | (_, Kind::Enum(definition), scalar, _) if scalar != Scalar::Bool => {
            let is_too_narrow = scalar.is_integer() && scalar.bytes() < 4 && !definition.fits(scalar);
            if is_too_narrow { Scalar::Int32 } else { scalar }
        }
        (.., ours, theirs) => ours.common(theirs),
    };
    let shape = if matches!(left.kind, Kind::Vector(..)) { left } else { right };
    Some(shape.with_component(scalar).with_rate(rate))
}

/// Whether `operator` takes an operand of this type.
fn accepts(operator: Binary, ty: &Type) -> bool {
    ty.component().is_some_and(|scalar| match operator {
        _ if operator.is_comparison() || operator.is_logical() => true,
        _ if operator.is_bitwise() || operator.is_shift() => !scalar.is_float(),
        Binary::Remainder => scalar.is_integer(),
        _ => scalar != Scalar::Bool,
    })
}

/// The type in which `left op= right` computes, where that of `left` would give another result.
fn update_type(operator: Binary, left: &Type, right: &Type) -> Option<Type> {
    let common = arithmetic_type(left, right).filter(|_| accepts(operator, right) && !operator.is_shift())?;
    let (own, scalar) = (left.component()?, common.component()?);
    let keeps_low_bits = own.is_integer() && own.bytes() < 4 && scalar.is_integer() && !operator.is_division();
    (own != scalar && !keeps_low_bits).then(|| left.with_component(scalar))
}

fn node(operator: Binary, left: Expr, right: Expr, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::Binary(operator, Box::new(left), Box::new(right)), ty, span)
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &ast::Expr, span: Span) -> Result<Operand> {
        let operand = self.operand(operand)?;
        if is_struct(&operand) {
            // Unary `+` cannot be overloaded, and changes nothing.
            if operator == Unary::Plus {
                return self.load(operand).map(Operand::Value);
            }
            return self.call_operator(operator.symbol(), vec![operand], span);
        }
        let mut value = self.load(operand)?;
        let is_valid = match (operator, value.ty.component()) {
            (Unary::Not, component) => component.is_some() || value.ty.pointee().is_some(),
            (Unary::Complement, Some(scalar)) => scalar.is_integer(),
            (_, component) => component.is_some_and(|scalar| scalar != Scalar::Bool || operator == Unary::Plus),
        };
        if !is_valid {
            return self.error(span, format!("`{}` cannot apply to `{}`", operator.symbol(), value.ty));
        }
        if operator == Unary::Not {
            let ty = value.ty.with_component(Scalar::Bool);
            value = coerce(value, &ty);
        }
        let ty = value.ty.clone();
        Ok(if operator == Unary::Plus {
            value
        } else {
            Expr::new(ExprKind::Unary(operator, Box::new(value)), ty, span)
        }
        .into())
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Operand> {
        let (left, right) = (self.operand(left), self.operand(right));
        let (left, right) = (left?, right?);
        if is_struct(&left) || is_struct(&right) {
            return self.call_operator(operator.symbol(), vec![left, right], span);
        }
        let left = self.load_for(left, &right.ty())?;
        let right = self.load_for(right, &left.ty)?;
        let value = match (left.ty.pointee(), right.ty.pointee()) {
            _ if operator.is_logical() => self.logical(operator, left, right, span),
            (None, None) => self.arithmetic(operator, left, right, span),
            _ => self.pointer_arithmetic(operator, left, right, span),
        };
        value.map(Operand::Value)
    }

    fn unfit<T>(&mut self, symbol: &str, left: &Type, right: &Type, span: Span) -> Result<T> {
        let error = Diagnostic::error(span, format!("`{symbol}` cannot apply to `{left}` and `{right}`"));
        let has_bool = [left, right].iter().any(|ty| ty.component() == Some(Scalar::Bool));
        self.report(if has_bool { error.with_help("`bool` is no number in ISPC; cast it to one") } else { error })
    }

    fn logical(&mut self, operator: Binary, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        let truths = [&left.ty, &right.ty].map(|ty| ty.with_component(Scalar::Bool));
        let Some(ty) = arithmetic_type(&truths[0], &truths[1]) else {
            return self.unfit(operator.symbol(), &left.ty, &right.ty, span);
        };
        Ok(node(operator, self.convert_truth(left, &ty)?, self.convert_truth(right, &ty)?, ty, span))
    }

    fn convert_truth(&mut self, value: Expr, ty: &Type) -> Result<Expr> {
        let value = if value.ty.pointee().is_some() { self.truth(value)? } else { value };
        self.convert(value, ty)
    }

    fn arithmetic(&mut self, operator: Binary, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        let common = arithmetic_type(&left.ty, &right.ty)
            .filter(|_| accepts(operator, &left.ty) && accepts(operator, &right.ty));
        let Some(mut ty) = common else { return self.unfit(operator.symbol(), &left.ty, &right.ty, span) };
        if operator.is_shift()
            && let Some(scalar) = left.ty.component().filter(|&scalar| scalar != Scalar::Bool)
        {
            ty = ty.with_component(scalar);
        }
        if ty.component() == Some(Scalar::Bool) && operator.is_shift() {
            return self.unfit(operator.symbol(), &left.ty, &right.ty, span);
        }
        self.warn_of_zero_divisor(operator, &right, &ty);
        let result = if operator.is_comparison() { ty.with_component(Scalar::Bool) } else { ty.clone() };
        Ok(node(operator, coerce(left, &ty), coerce(right, &ty), result, span))
    }

    fn warn_of_zero_divisor(&mut self, operator: Binary, divisor: &Expr, ty: &Type) {
        let is_integer = ty.component().is_some_and(Scalar::is_integer);
        if operator.is_division() && is_integer && self.evaluator().integer(divisor) == Some(0) {
            self.warn(divisor.span, "division by zero is undefined");
        }
    }

    fn pointer_arithmetic(&mut self, operator: Binary, left: Expr, right: Expr, span: Span) -> Result<Expr> {
        let is_number = |expr: &Expr| expr.ty.scalar().is_some();
        match operator {
            Binary::Add if is_number(&left) => return self.pointer_arithmetic(operator, right, left, span),
            Binary::Add | Binary::Subtract if is_number(&right) => {
                let offset = self.index_value(right)?;
                return self.offset_pointer(operator, left, offset, span);
            }
            _ => {}
        }
        let are_pointers = left.ty.pointee().is_some() && right.ty.pointee().is_some();
        let is_valid = operator.is_comparison() || operator == Binary::Subtract && are_pointers;
        let Some(ty) = self.pointer_type(&left, &right).filter(|_| is_valid) else {
            return self.unfit(operator.symbol(), &left.ty, &right.ty, span);
        };
        let mut result = Scalar::Bool;
        if operator == Binary::Subtract {
            self.require_stride(&ty, span)?;
            result = Scalar::integer(self.options.target.pointer_bytes(), true);
        }
        Ok(node(operator, self.convert(left, &ty)?, self.convert(right, &ty)?, ty.with_component(result), span))
    }

    /// The type of two operands of which one at least is a pointer.
    fn pointer_type(&self, left: &Expr, right: &Expr) -> Option<Type> {
        let ty = match (left.ty.pointee(), right.ty.pointee()) {
            (Some(_), _) if self.is_null(right) => &left.ty,
            (_, Some(_)) if self.is_null(left) => &right.ty,
            (Some(ours), Some(theirs)) if ours.matches(theirs) => {
                if ours.is_const {
                    &left.ty
                } else {
                    &right.ty
                }
            }
            (Some(ours), Some(theirs)) if ours.is_void() || theirs.is_void() => {
                &Type::VOID.with_const(ours.is_const || theirs.is_const).address(Rate::Uniform)
            }
            _ => return None,
        };
        Some(ty.with_rate(joint_rate(&left.ty, &right.ty)))
    }

    fn require_stride(&mut self, pointer: &Type, span: Span) -> Result<()> {
        match (&pointer.kind, pointer.pointee()) {
            (Kind::Slice(pointee), _) if pointee.body().is_none() => {
                self.error(span, "a pointer to a part of `soa<>` data allows no arithmetic")
            }
            (_, Some(pointee)) if !pointee.is_complete() => {
                self.error(span, format!("`{pointer}` allows no arithmetic, since what it points to has no size"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn offset_pointer(&mut self, operator: Binary, pointer: Expr, offset: Expr, span: Span) -> Result<Expr> {
        self.require_stride(&pointer.ty, span)?;
        let ty = pointer.ty.with_rate(joint_rate(&pointer.ty, &offset.ty));
        Ok(node(operator, pointer, offset, ty, span))
    }

    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[ast::Expr; 3], span: Span) -> Result<Expr> {
        let (condition, then, otherwise) = (self.value(condition), self.value(then), self.value(otherwise));
        let (condition, then, otherwise) = (condition?, then?, otherwise?);
        let truth = condition.ty.with_component(Scalar::Bool);
        let condition = self.convert(condition, &truth)?;
        let mut common = match (&then.ty.kind, &otherwise.ty.kind) {
            (Kind::Void | Kind::Struct(_), _) if then.ty.kind == otherwise.ty.kind => {
                Some(then.ty.with_rate(joint_rate(&then.ty, &otherwise.ty)))
            }
            _ => arithmetic_type(&then.ty, &otherwise.ty).or_else(|| self.pointer_type(&then, &otherwise)),
        };
        if matches!(truth.kind, Kind::Vector(..)) {
            common = common.and_then(|ty| arithmetic_type(&ty, &truth));
        }
        let Some(ty) = common else { return self.unfit("?:", &then.ty, &otherwise.ty, span) };
        let ty = ty.with_rate(joint_rate(&ty, &truth));
        let mut branch = |value: Expr| if ty.is_void() { Ok(value) } else { self.convert(value, &ty) };
        Ok(Expr::new(ExprKind::Conditional(Box::new([condition, branch(then)?, branch(otherwise)?])), ty, span))
    }

    pub(super) fn assign(
        &mut self,
        operator: Option<Binary>,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Operand> {
        let (left, right) = (self.operand(left), self.operand(right));
        let operands = [left?, right?];
        let symbol = format!("{}=", operator.map_or("", Binary::symbol));
        if operands.iter().any(is_struct) && (operator.is_some() || self.has_operator(&symbol, &operands)) {
            return self.call_operator(&symbol, operands.into(), span);
        }
        let [left, right] = operands;
        let (address, ty) = self.assignable(left)?;
        let Some(operator) = operator else {
            let value = self.pass(right, &ty)?;
            return Ok(Expr::new(ExprKind::Store(Box::new(address), Box::new(value)), ty, span).into());
        };
        let operand = self.load(right)?;
        self.update(operator, (address, ty), operand, false, span)
    }

    /// `a op= b` is `a = a op b`. ispc converts `b` to the type of `a` first, so it takes operands that `op` does not:
    /// with those, so does this.
    fn update(
        &mut self,
        operator: Binary,
        (address, ty): (Expr, Type),
        operand: Expr,
        yields_old: bool,
        span: Span,
    ) -> Result<Operand> {
        // A `bool` counts as 0 or 1, so `true + true` is true.
        let is_sum = matches!(operator, Binary::Add | Binary::Subtract | Binary::Multiply);
        let operated =
            if is_sum && ty.component() == Some(Scalar::Bool) { ty.with_component(Scalar::Int32) } else { ty.clone() };
        let is_offset = matches!(operator, Binary::Add | Binary::Subtract) && operand.ty.scalar().is_some();
        let operand = if ty.pointee().is_some() && is_offset {
            self.require_stride(&ty, span)?;
            let offset = self.index_value(operand)?;
            let offset_type = offset.ty.with_rate(Rate::varying_if(ty.is_varying() && offset.ty.is_varying()));
            self.convert(offset, &offset_type)?
        } else if accepts(operator, &operated) && !(operator.is_shift() && ty.component() == Some(Scalar::Bool)) {
            let common = update_type(operator, &operated, &operand.ty).unwrap_or(operated);
            self.warn_of_zero_divisor(operator, &operand, &common);
            self.convert(operand, &common)?
        } else {
            return self.unfit(&format!("{}=", operator.symbol()), &ty, &operand.ty, span);
        };
        let kind = ExprKind::Update { operator, address: Box::new(address), operand: Box::new(operand), yields_old };
        Ok(Expr::new(kind, ty, span).into())
    }

    pub(super) fn step(
        &mut self,
        operator: Binary,
        is_postfix: bool,
        operand: &ast::Expr,
        span: Span,
    ) -> Result<Operand> {
        let operand = self.operand(operand)?;
        let symbol = operator.symbol().repeat(2);
        let one = Expr::integer(1, Type::uniform(Scalar::Int32), span);
        if is_struct(&operand) {
            let operands = if is_postfix { vec![operand, one.into()] } else { vec![operand] };
            return self.call_operator(&symbol, operands, span);
        }
        let (address, ty) = self.assignable(operand)?;
        if ty.component() == Some(Scalar::Bool) {
            return self.error(span, format!("`{symbol}` cannot apply to `{ty}`"));
        }
        let one = if ty.pointee().is_some() { one } else { coerce(one, &ty) };
        self.update(operator, (address, ty), one, is_postfix, span)
    }
}
