//! The one place where a deref becomes an address: `base + constant + stride * lane + varying offsets`.

use abreast_ir::{Flags, InstKind, MemKind, Mode, Op, Scalar, Step, Type, Value, ValueDef};
use smallvec::SmallVec;

use super::Widener;
use abreast_analysis::{Affine, Range, Shape, Term, range};

/// The largest constant that is moved out of a varying index, so that its neighbours share the rest.
const MOVED_CONSTANT: i64 = 1 << 12;

fn is_movable(constant: i64) -> bool {
    constant.unsigned_abs() <= MOVED_CONSTANT as u64
}

#[derive(Default)]
struct Sum {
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
    Scattered { base: Value, offsets: Value, scale: u32 },
}

impl Widener<'_> {
    /// The address of each lane's access through a deref: lane memory adds the lane.
    pub(super) fn access_address(&mut self, deref: Value) -> Address {
        match self.only_lane.filter(|_| !self.is_whole_vector(deref)) {
            Some(only) if let Some(&pointers) = self.redirected.get(&deref) => {
                Address::Strided { base: self.out.op(Op::Extract, &[pointers, only.lane]), offset: 0, stride: 0 }
            }
            Some(only) => {
                let (base, offset) = self.address_in_lane(deref, self.lane_stride(deref), only.lane);
                Address::Strided { base, offset, stride: 0 }
            }
            None => self.address(deref, self.lane_stride(deref)),
        }
    }

    /// One lane's address, and a constant to add to it.
    pub(super) fn address_in_lane(&mut self, deref: Value, lane_stride: i64, lane: Value) -> (Value, i64) {
        let (root, sum) =
            Affine::of_address(self.source, self.layout, deref, &|term, op, args| self.splits(term, op, args, false));
        let mut base =
            if self.shapes.is_uniform(root) { self.base(root, &Sum::default()) } else { self.in_lane(root, lane) };
        let mut indices: Vec<_> =
            sum.terms.iter().map(|&it| (self.in_lane(it.value, lane), it.signed, it.factor)).collect();
        if lane_stride != 0 {
            indices.push((lane, true, lane_stride));
        }
        for (index, signed, factor) in indices {
            let index = self.out.resize(index, Scalar::I64, signed);
            let bytes = self.out.op_int(Op::Mul, index, factor);
            base = match self.out.function.as_bits(base) {
                Some(0) => self.out.convert(Op::IntToPtr, bytes, Scalar::Ptr),
                _ => self.out.op(Op::PtrAdd, &[base, bytes]),
            };
        }
        (base, sum.constant)
    }

    pub(super) fn lane_stride(&self, deref: Value) -> i64 {
        let ty = self.source.as_deref(deref).map(|(deref, _)| &deref.ty).filter(|ty| ty.is_per_lane());
        ty.and_then(|ty| ty.as_value()).map_or(0, |ty| self.layout.bytes(ty.scalar) as i64)
    }

    /// If the lanes of an access differ by one index: that, and the bytes from lane to lane besides.
    pub(super) fn lone_term(&self, deref: Value) -> Option<(Term, i64)> {
        let (root, sum) = self.sum(deref, self.lane_stride(deref));
        let [term] = sum.varying[..] else { return None };
        self.shapes.is_uniform(root).then_some((term, sum.lane_stride))
    }

    /// The same for an index that can be read as signed, with its factor.
    pub(super) fn varying_term(&self, deref: Value) -> Option<(Value, i64, i64)> {
        let (Term { value, signed, factor }, lane_stride) = self.lone_term(deref)?;
        (signed || range(self.source, value).is_natural()).then_some((value, factor, lane_stride))
    }

    /// The rest of the address of an access that has a [`Widener::lone_term`].
    pub(super) fn uniform_part(&mut self, deref: Value) -> Value {
        let (root, sum) = self.sum(deref, 0);
        let base = self.base(root, &sum);
        self.out.add_bytes(base, sum.constant)
    }

    /// Whether offsets of zero lead to the first element of each array, which is there if any lane's is. The legaliser
    /// knows more of a variable at a constant place.
    pub(super) fn has_first_element(&self, deref: Value) -> bool {
        let (root, sum) = self.sum(deref, self.lane_stride(deref));
        let is_buffer = self.options.short_arrays && matches!(self.source.def(root), ValueDef::Param(_));
        // The index from a device address is signed, and may be negative.
        let is_checked = sum.varying.iter().all(|term| !term.signed);
        let mut part = deref;
        while let Some((step, args @ &[parent, ..])) =
            self.source.as_deref(part).filter(|_| !self.shapes.is_uniform(part))
        {
            let array = self.source.as_deref(parent).map(|(array, _)| array.ty.lane_kind());
            let is_array = step.step == Step::Element
                && matches!(array, Some(&MemKind::Array { length, .. }) if length > 0 || is_buffer && (step.mode != Mode::Buffer || is_checked));
            if !is_array && args.get(1).is_some_and(|&index| !self.shapes.is_uniform(index)) {
                return false;
            }
            part = parent;
        }
        let keeps_sums = |term: Term, op, args: &[Value]| {
            (self.shapes.is_uniform(term.value) || !matches!(op, Op::Add | Op::Sub))
                && self.splits(term, op, args, false)
        };
        let whole = self.sorted(Affine::of_address(self.source, self.layout, deref, &keeps_sums).1, 0);
        let is_plain = |term: &Term| term.factor > 0 && self.fits_signed(*term);
        self.shapes.is_uniform(part)
            && (self.source.as_deref(root).is_none() || !sum.uniform.is_empty())
            && (whole.constant, &whole.uniform) == (sum.constant, &sum.uniform)
            && sum.uniform.iter().all(|term| self.shapes.is_uniform(term.value))
            && sum.varying.iter().all(is_plain)
    }

    /// Whether an index is the same if it is read as signed, in the lanes that are on.
    fn fits_signed(&self, term: Term) -> bool {
        term.signed || self.options.short_arrays && term.factor > 0 || self.range_of(term).within(Range::signed(32))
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
        let sum = self
            .sorted(Affine::of_index(self.source, extension, &|term, op, args| self.splits(term, op, args, false)), 0);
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
            let splits = |term, op, args: &[Value]| self.splits(term, op, args, splits_varying);
            let (root, affine) = Affine::of_address(self.source, self.layout, deref, &splits);
            (root, self.sorted(affine, lane_stride))
        };
        // Without its uniform part an index may need more than 32 bits.
        let (root, split) = sum_of(true);
        let is_lone = |term: &Term| {
            let is_scale = [1, 2, 4, 8].contains(&term.factor) || !self.is_small(root);
            split.lane_stride == 0 && is_scale && self.source.ty(term.value) != Type::I64
        };
        match &split.varying[..] {
            [term] if !is_lone(term) && !self.offsets_fit(&split, 1) => sum_of(false),
            [_, _, ..] if !self.offsets_fit(&split, 1) => sum_of(false),
            _ => (root, split),
        }
    }

    /// Older values change less often, so the partial sums of the uniform terms can leave loops.
    fn sorted(&self, affine: Affine, lane_stride: i64) -> Sum {
        let mut sum = Sum { constant: affine.constant, lane_stride, ..Sum::default() };
        for term in affine.terms {
            match self.stride_of(term) {
                Some(stride) => {
                    sum.lane_stride = sum.lane_stride.wrapping_add(stride.wrapping_mul(term.factor));
                    sum.uniform.push(term);
                }
                None => sum.varying.push(term),
            }
        }
        sum
    }

    fn stride_of(&self, term: Term) -> Option<i64> {
        self.shapes.get(term.value).extended_stride(self.source.ty(term.value).scalar, term.signed)
    }

    /// Whether a root is a variable in which every offset fits 32 bits.
    fn is_small(&self, root: Value) -> bool {
        self.source.as_deref(root).is_some_and(|(it, _)| (1..1 << 31).contains(&it.ty.size(self.layout)))
    }

    /// Whether the varying terms and the lane's step fit 32 bits, in units of `scale`.
    fn offsets_fit(&self, sum: &Sum, scale: i64) -> bool {
        let reach = |term: &Term| {
            let Range { least, most } = self.range_of(*term);
            least.abs().max(most).saturating_mul(i128::from(term.factor / scale).abs())
        };
        let steps = i128::from(sum.lane_stride / scale).abs() * i128::from(self.lanes);
        sum.varying.iter().map(reach).fold(steps, i128::saturating_add) <= i32::MAX.into()
    }

    fn range_of(&self, term: Term) -> Range {
        let range = range(self.source, term.value);
        if term.signed { range } else { range.as_unsigned(self.source.ty(term.value).scalar.bits()) }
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
        self.scattered(base, &sum, self.is_small(root))
    }

    /// Whether a term is better taken apart. With `splits_varying`, the uniform parts of a varying one are.
    fn splits(&self, term: Term, op: Op, args: &[Value], splits_varying: bool) -> bool {
        match (self.stride_of(term), op, args) {
            // The difference of two linear values is uniform even if they wrap.
            (Some(_), ..) => args.iter().all(|&arg| self.is_linear_when_extended(arg, op, term.signed)),
            (None, Op::Add | Op::Sub, &[_, second]) => {
                splits_varying && args.iter().any(|&arg| self.shapes.is_uniform(arg))
                    || self.source.as_int(second).is_some_and(is_movable)
            }
            _ => true,
        }
    }

    fn is_linear_when_extended(&self, operand: Value, op: Op, signed: bool) -> bool {
        let signed = op == Op::SExt || (signed && op != Op::ZExt);
        self.shapes.get(operand).extended_stride(self.source.ty(operand).scalar, signed).is_some()
    }

    fn uniform_term(&mut self, term: Term) -> Value {
        let index = self.held(term.value);
        let index = self.out.resize(index, Scalar::I64, term.signed);
        self.out.op_int(Op::Mul, index, term.factor)
    }

    /// The varying terms and the lane's step, in units of `scale`.
    fn offsets(&mut self, sum: &Sum, scalar: Scalar, scale: i64) -> Value {
        let mut offsets = self.lane_steps(scalar, sum.lane_stride / scale);
        for term in &sum.varying {
            let index = self.vector(term.value);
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
        let fits = is_small || self.layout.pointer_bytes == 4 || self.offsets_fit(sum, scale);
        if let ([term], 0, false) = (&sum.varying[..], sum.lane_stride, fits)
            && self.source.ty(term.value) != Type::I64
            && let Ok(scale) = u32::try_from(term.factor.unsigned_abs())
        {
            let (offsets, rest) = self.lone_offsets(*term);
            let constant = sum.constant.wrapping_add(rest.wrapping_mul(scale.into()));
            return Address::Scattered { base: self.out.add_bytes(base, constant), offsets, scale };
        }
        let offsets = self.offsets(sum, if fits { Scalar::I32 } else { Scalar::I64 }, scale);
        Address::Scattered { base: self.out.add_bytes(base, sum.constant), offsets, scale: scale as u32 }
    }

    /// An index of up to 32 bits, with the sign of its factor, as signed offsets plus a constant.
    fn lone_offsets(&mut self, term: Term) -> (Value, i64) {
        let index = self.vector(term.value);
        let (mut offsets, mut rest) = (self.out.resize(index, Scalar::I32, term.signed), 0);
        if !self.fits_signed(term) {
            // Count from the middle of the unsigned range.
            (offsets, rest) = (self.out.op_int(Op::Xor, offsets, i32::MIN.into()), 1 << 31);
        }
        if term.factor < 0 { (self.out.op(Op::Not, &[offsets]), 1 - rest) } else { (offsets, rest) }
    }
}
