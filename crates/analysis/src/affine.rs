//! An address or an index as a constant plus multiples of integers, exactly: in 64 bits, where nothing wraps.
//!
//! ```text
//! element %floats, (add nsw (mul nsw %i, 3), 1)    is    %floats + 4 + 12 × sext %i
//! ```

use abreast_ir::{Flags, Function, InstKind, Layout, Op, Step, Type, Value};
use smallvec::SmallVec;

/// How far into an index expression to look.
const DEPTH: u32 = 8;

/// An integer, extended to 64 bits and multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub value: Value,
    pub signed: bool,
    pub factor: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Affine {
    pub constant: i64,
    /// Oldest value first, with none twice.
    pub terms: SmallVec<[Term; 4]>,
}

/// Says whether to look into the operation that makes a term, given its operands.
pub type Splits<'a> = &'a dyn Fn(Term, Op, &[Value]) -> bool;

impl Affine {
    /// Where a chain of derefs and pointer additions starts, and the bytes that it adds.
    pub fn of_address(function: &Function, layout: Layout, mut pointer: Value, splits: Splits) -> (Value, Affine) {
        let mut sum = Affine::default();
        loop {
            let (parent, index, unit) = match (function.as_deref(pointer), function.as_op(pointer)) {
                (Some((deref, args @ &[parent, ..])), _) => {
                    let parent_type = function.as_deref(parent).map_or(&deref.ty, |(parent, _)| &parent.ty);
                    let unit = match deref.step {
                        Step::Member(member) => parent_type.offset_of(member, layout),
                        Step::Element => parent_type.stride(layout),
                        Step::Offset => deref.ty.size(layout),
                        _ => 0,
                    };
                    (parent, args.get(1).copied(), unit as i64)
                }
                (_, Some((Op::PtrAdd, &[parent, bytes]))) => (parent, Some(bytes), 1),
                _ => return (pointer, sum),
            };
            match index {
                Some(value) => sum.distribute(function, Term { value, signed: true, factor: unit }, splits, DEPTH),
                None => sum.constant = sum.constant.wrapping_add(unit),
            }
            pointer = parent;
        }
    }

    /// Of a signed integer.
    pub fn of_index(function: &Function, value: Value, splits: Splits) -> Affine {
        let mut sum = Affine::default();
        sum.distribute(function, Term { value, signed: true, factor: 1 }, splits, DEPTH);
        sum
    }

    /// Distributes the extension and the factor over sums and products that do not wrap.
    fn distribute(&mut self, function: &Function, term: Term, splits: Splits, depth: u32) {
        let Term { value, signed, factor } = term;
        let constant = |it| if signed { function.as_int(it) } else { function.as_bits(it).map(|bits| bits as i64) };
        if let Some(constant) = constant(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        if let Some(data) = function.def_inst(value).filter(|_| depth > 0).map(|inst| &function[inst])
            && let (&InstKind::Op(op, flags), args @ &[first, ..]) = (&data.kind, &data.args[..])
            && splits(term, op, args)
        {
            let is_wide = function.ty(value) == Type::I64;
            let exact = is_wide || flags.has(if signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP });
            let mut add = |value, signed, by: i64| {
                self.distribute(function, Term { value, signed, factor: factor.wrapping_mul(by) }, splits, depth - 1);
            };
            match (op, args.get(1), args.get(1).copied().and_then(constant)) {
                (Op::SExt, ..) if signed || is_wide => return add(first, true, 1),
                (Op::ZExt, ..) => return add(first, false, 1),
                (Op::Add | Op::Sub, Some(&second), _) if exact => {
                    add(first, signed, 1);
                    return add(second, signed, if op == Op::Add { 1 } else { -1 });
                }
                (Op::Mul, _, Some(by)) if exact => return add(first, signed, by),
                (Op::Shl, _, Some(by @ 0..32)) if exact => return add(first, signed, 1 << by),
                _ => {}
            }
        }
        match self.terms.binary_search_by_key(&(value, signed), |it| (it.value, it.signed)) {
            Ok(position) => self.terms[position].factor = self.terms[position].factor.wrapping_add(factor),
            Err(position) => self.terms.insert(position, term),
        }
        self.terms.retain(|it| it.factor != 0);
    }
}

/// A value as another plus a constant, where `add` is the addition for its type.
pub fn without_constant(function: &Function, add: Op, mut value: Value) -> (Value, i64) {
    let mut total = 0i64;
    while let Some((_, &[rest, constant])) = function.as_op(value).filter(|&(op, _)| op == add)
        && let Some(constant) = function.as_int(constant)
    {
        (value, total) = (rest, total.wrapping_add(constant));
    }
    (value, total)
}
