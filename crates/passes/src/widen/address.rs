//! The one place where a deref becomes an address: `base + constant + stride * lane + varying offsets`.

use abreast_ir::{Flags, InstKind, Op, Scalar, Step, Type, Value};
use smallvec::SmallVec;

use super::Widener;
use crate::analysis::{Shape, range};

/// How far into an index expression to look.
const DEPTH: u32 = 8;
/// The largest constant that is moved out of a varying index: the rest must still fit 32 bits.
const MOVED_CONSTANT: i64 = 1 << 12;

fn is_movable(constant: i64) -> bool {
    constant.unsigned_abs() <= MOVED_CONSTANT as u64
}

/// An integer of lane form, extended to 64 bits and multiplied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    index: Value,
    signed: bool,
    factor: i64,
}

#[derive(Default)]
struct Sum {
    /// Whether the uniform parts of a varying index are terms of their own.
    splits_varying: bool,
    constant: i64,
    lane_stride: i64,
    /// Of each, the value in lane 0 counts.
    uniform: SmallVec<[Term; 4]>,
    varying: SmallVec<[Term; 2]>,
}

pub(super) enum Address {
    /// Lane *i* is at `base + offset + i * stride`.
    Strided { base: Value, offset: i64, stride: i64 },
    /// Lane *i* is at `base + scale * offsets[i]`. A null base means that the offsets are whole addresses.
    Scattered { base: Value, offsets: Value, scale: u8 },
}

impl Widener<'_> {
    /// The address of each lane's access through a deref: lane memory adds the lane.
    pub(super) fn access_address(&mut self, deref: Value) -> Address {
        let address = self.address(deref, self.lane_stride(deref));
        match self.only_lane.filter(|_| !self.is_whole_vector(deref)) {
            Some(lane) => self.address_of_lane(address, lane),
            None => address,
        }
    }

    fn lane_stride(&self, deref: Value) -> i64 {
        let ty = self.source.as_deref(deref).map(|(deref, _)| &deref.ty).filter(|ty| ty.is_per_lane());
        ty.and_then(|ty| ty.as_value()).map_or(0, |ty| self.layout.bytes(ty.scalar) as i64)
    }

    /// If the lanes of an access differ by one index: that, its factor, and the bytes from lane to lane besides.
    pub(super) fn varying_term(&self, deref: Value) -> Option<(Value, i64, i64)> {
        let (root, sum) = self.sum(deref, self.lane_stride(deref));
        let [Term { index, signed, factor }] = sum.varying[..] else { return None };
        let is_signed = signed || *range(self.source, index).start() >= 0;
        (is_signed && self.shapes.is_uniform(root)).then_some((index, factor, sum.lane_stride))
    }

    /// The rest of the address of an access that has a [`Widener::varying_term`].
    pub(super) fn uniform_part(&mut self, deref: Value) -> Value {
        let (root, sum) = self.sum(deref, 0);
        let base = self.base(root, &sum);
        self.out.add_bytes(base, sum.constant)
    }

    /// A deref as a value.
    pub(super) fn pointer(&mut self, deref: Value) -> Value {
        match self.address(deref, 0) {
            Address::Strided { base, offset, .. } if self.shapes.get(deref) != Shape::Varying => {
                self.out.add_bytes(base, offset)
            }
            address => self.lane_pointers(address),
        }
    }

    pub(super) fn lane_pointers(&mut self, address: Address) -> Value {
        let (base, bytes) = match address {
            Address::Strided { base, offset, stride } => {
                (self.out.add_bytes(base, offset), self.lane_steps(Scalar::I64, stride))
            }
            Address::Scattered { base, offsets, scale } => {
                let offsets = self.out.resize(offsets, Scalar::I64, true);
                (base, self.out.op_int(Op::Mul, offsets, scale.into()))
            }
        };
        if self.out.function.as_bits(base) == Some(0) {
            return self.out.convert(Op::IntToPtr, bytes, Scalar::Ptr);
        }
        let base = self.out.splat(base, self.lanes);
        self.out.op(Op::PtrAdd, &[base, bytes])
    }

    /// Lane 0 of a linear value that extends another, computed in the wider type.
    pub(super) fn extended_base(&mut self, extension: Value) -> Value {
        let mut sum = Sum::default();
        self.add_index(&mut sum, Term { index: extension, signed: true, factor: 1 }, DEPTH);
        let mut base = self.out.int(Type::I64, sum.constant);
        for term in sum.uniform {
            let term = self.uniform_term(term);
            base = self.out.op(Op::Add, &[term, base]);
        }
        self.out.resize(base, self.source.ty(extension).scalar, true)
    }

    /// Where a deref starts, and what it adds.
    fn sum(&self, deref: Value, lane_stride: i64) -> (Value, Sum) {
        let sum_of = |splits_varying| {
            let mut sum = Sum { lane_stride, splits_varying, ..Sum::default() };
            let root = self.add_path(&mut sum, deref);
            // Older values change less often, so the partial sums can leave loops.
            sum.uniform.sort();
            (root, sum)
        };
        // Without its uniform part an index may be too large to scale in 32 bits.
        let (root, split) = sum_of(true);
        let needs_no_scaling = |term: &Term| {
            split.lane_stride == 0 && [1, 2, 4, 8].contains(&term.factor) && self.source.ty(term.index) != Type::I64
        };
        let is_small = |term: &Term| {
            let range = range(self.source, term.index);
            [range.start(), range.end()].iter().all(|end| end.saturating_mul(term.factor).unsigned_abs() < 1 << 24)
        };
        match &split.varying[..] {
            [term] if !needs_no_scaling(term) && !is_small(term) => sum_of(false),
            [_, _, ..] => sum_of(false),
            _ => (root, split),
        }
    }

    fn base(&mut self, root: Value, sum: &Sum) -> Value {
        let mut base = match self.source.as_deref(root) {
            Some((deref, _)) if matches!(deref.step, Step::Global(_)) => {
                self.out.value(InstKind::Deref(deref.clone()), &[], Type::PTR)
            }
            _ => self.held(root),
        };
        for &term in &sum.uniform {
            let bytes = self.uniform_term(term);
            let bytes = self.out.splat(bytes, self.out.ty(base).lanes);
            base = self.out.op(Op::PtrAdd, &[base, bytes]);
        }
        base
    }

    fn address(&mut self, deref: Value, lane_stride: i64) -> Address {
        let (root, mut sum) = self.sum(deref, lane_stride);
        let base = self.base(root, &sum);
        match self.shapes.get(root).stride() {
            Some(stride) => sum.lane_stride = sum.lane_stride.wrapping_add(stride),
            None => return self.whole_addresses(base, &sum),
        }
        if sum.varying.is_empty() {
            return Address::Strided { base, offset: sum.constant, stride: sum.lane_stride };
        }
        let is_small =
            self.source.as_deref(root).is_some_and(|(it, _)| (1..1 << 31).contains(&it.ty.size(self.layout)));
        self.scattered(base, &sum, is_small)
    }

    /// Adds the steps of a deref chain, and gives where it starts.
    fn add_path(&self, sum: &mut Sum, mut pointer: Value) -> Value {
        loop {
            let (parent, index, unit) = match (self.source.as_deref(pointer), self.source.as_op(pointer)) {
                (Some((deref, args @ &[parent, ..])), _) => {
                    let parent_type = self.source.as_deref(parent).map_or(&deref.ty, |(parent, _)| &parent.ty);
                    let unit = match deref.step {
                        Step::Member(member) => parent_type.offset_of(member, self.layout),
                        Step::Element => parent_type.stride(self.layout),
                        Step::Offset => deref.ty.size(self.layout),
                        _ => 0,
                    };
                    (parent, args.get(1).copied(), unit as i64)
                }
                (_, Some((Op::PtrAdd, &[parent, bytes]))) => (parent, Some(bytes), 1),
                _ => return pointer,
            };
            match index {
                Some(index) => self.add_index(sum, Term { index, signed: true, factor: unit }, DEPTH),
                None => sum.constant = sum.constant.wrapping_add(unit),
            }
            pointer = parent;
        }
    }

    /// Distributes the extension and the factor over sums and products that do not wrap.
    fn add_index(&self, sum: &mut Sum, term: Term, depth: u32) {
        let Term { index, signed, factor } = term;
        let (source, scalar) = (self.source, self.source.ty(index).scalar);
        let constant = |value| if signed { source.as_int(value) } else { source.as_bits(value).map(|it| it as i64) };
        if let Some(constant) = constant(index) {
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let stride = self.shapes.get(index).extended_stride(scalar, signed);
        if let Some(inst) = source.def_inst(index)
            && let InstKind::Op(op, flags) = source[inst].kind
            && let [first, ..] = source[inst].args[..]
            && depth > 0
            // The difference of two linear values is uniform even if they wrap.
            && (stride.is_none() || source[inst].args.iter().all(|&arg| self.is_linear_when_extended(arg, op, signed)))
        {
            let exact = scalar == Scalar::I64
                || flags.has(if signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP });
            let second = source[inst].args.get(1).copied();
            let splits = sum.splits_varying && source[inst].args.iter().any(|&arg| self.shapes.is_uniform(arg));
            let mut add = |index, signed, by: i64| {
                self.add_index(sum, Term { index, signed, factor: factor.wrapping_mul(by) }, depth - 1);
            };
            match (op, second, second.and_then(constant)) {
                (Op::SExt, ..) if signed || scalar == Scalar::I64 => return add(first, true, 1),
                (Op::ZExt, ..) => return add(first, false, 1),
                (Op::Add | Op::Sub, Some(second), amount)
                    if exact
                        && (stride.is_some()
                            || splits
                            || amount.is_some_and(is_movable)
                            || self.hides_constant([first, second])) =>
                {
                    add(first, signed, 1);
                    return add(second, signed, if op == Op::Add { 1 } else { -1 });
                }
                (Op::Mul, _, Some(by)) if exact => return add(first, signed, by),
                (Op::Shl, _, Some(by @ 0..32)) if exact => return add(first, signed, 1 << by),
                _ => {}
            }
        }
        match stride {
            Some(stride) => {
                sum.lane_stride = sum.lane_stride.wrapping_add(stride.wrapping_mul(factor));
                sum.uniform.push(term);
            }
            None => sum.varying.push(term),
        }
    }

    /// Whether two varying terms have a constant in them, as `row + (x + 1)` has. Without it, neighbours share their
    /// offsets. The terms are added again in 32 bits, where they wrap together.
    fn hides_constant(&self, terms: [Value; 2]) -> bool {
        !self.options.wide_offsets
            && terms.iter().all(|&it| self.shapes.get(it) == Shape::Varying)
            && terms.iter().any(|&it| self.adds_constant(it, DEPTH / 2))
    }

    fn adds_constant(&self, index: Value, depth: u32) -> bool {
        let Some((Op::Add, terms)) = self.source.as_op(index).filter(|_| depth > 0) else { return false };
        terms.iter().any(|&it| self.source.as_int(it).is_some_and(is_movable) || self.adds_constant(it, depth - 1))
    }

    fn is_linear_when_extended(&self, operand: Value, op: Op, signed: bool) -> bool {
        let signed = op == Op::SExt || (signed && op != Op::ZExt);
        self.shapes.get(operand).extended_stride(self.source.ty(operand).scalar, signed).is_some()
    }

    fn uniform_term(&mut self, term: Term) -> Value {
        let index = self.held(term.index);
        let index = self.out.resize(index, Scalar::I64, term.signed);
        self.out.op_int(Op::Mul, index, term.factor)
    }

    /// The varying terms and the lane's step, in units of `scale`.
    fn offsets(&mut self, sum: &Sum, scalar: Scalar, scale: i64) -> Value {
        let mut offsets = self.lane_steps(scalar, sum.lane_stride / scale);
        for term in &sum.varying {
            let index = self.vector(term.index);
            let index = self.out.resize(index, scalar, term.signed);
            let factor = self.out.int(self.out.ty(index), term.factor / scale);
            let scaled = self.out.op_with(Op::Mul, Flags::EXACT_IF_ACTIVE, &[index, factor]);
            offsets = self.out.op_with(Op::Add, Flags::EXACT_IF_ACTIVE, &[scaled, offsets]);
        }
        offsets
    }

    fn whole_addresses(&mut self, pointers: Value, sum: &Sum) -> Address {
        let (addresses, offsets) =
            (self.out.convert(Op::PtrToInt, pointers, Scalar::I64), self.offsets(sum, Scalar::I64, 1));
        let addresses = self.out.op(Op::Add, &[addresses, offsets]);
        let offsets = self.out.op_int(Op::Add, addresses, sum.constant);
        Address::Scattered { base: self.out.int(Type::PTR, 0), offsets, scale: 1 }
    }

    fn scattered(&mut self, base: Value, sum: &Sum, is_small: bool) -> Address {
        let factors = sum.varying.iter().fold(sum.lane_stride, |bits, term| bits | term.factor);
        let scale = 1 << factors.trailing_zeros().min(3);
        let bits = |term: &Term| self.source.ty(term.index).scalar.bits();
        let lone = match sum.varying[..] {
            [term] if term.factor == scale && sum.lane_stride == 0 && bits(&term) <= 32 => Some(term),
            _ => None,
        };
        let short =
            is_small || lone.is_some() || (!self.options.wide_offsets && sum.varying.iter().all(|it| bits(it) <= 32));
        let may_be_huge = |term: &Term| !term.signed && bits(term) == 32 && *range(self.source, term.index).start() < 0;
        let is_unsigned_word = lone.as_ref().is_some_and(may_be_huge);
        let mut offsets = self.offsets(sum, if short { Scalar::I32 } else { Scalar::I64 }, scale);
        let mut constant = sum.constant;
        if is_unsigned_word && self.layout.pointer_bytes == 8 {
            // Offsets are signed, so count from the middle of the index's range.
            offsets = self.out.op_int(Op::Xor, offsets, i32::MIN.into());
            constant = constant.wrapping_add(scale << 31);
        }
        Address::Scattered { base: self.out.add_bytes(base, constant), offsets, scale: scale as u8 }
    }
}
