//! What the rows' meanings are written in.

use crate::{Op, Scalar};

/// One lane's operands, as zero-extended bits.
pub struct Operands<'a> {
    pub types: &'a [Scalar],
    pub bits: &'a [u64],
    pub result: Scalar,
}

impl Operands<'_> {
    pub(super) fn u(&self, index: usize) -> u64 {
        self.bits[index]
    }

    pub(super) fn s(&self, index: usize) -> i64 {
        self.types[index].signed(self.bits[index])
    }

    pub(super) fn f(&self, index: usize) -> f64 {
        self.types[index].decode_float(self.bits[index])
    }

    pub(super) fn size(&self) -> u32 {
        self.types[0].bits()
    }

    /// Rounds to the result's type. A double has enough bits that this second rounding of a sum, product, quotient or
    /// root changes nothing.
    pub(super) fn round(&self, value: f64) -> Option<u64> {
        Some(self.result.encode_float(value))
    }

    pub(super) fn fused(&self) -> Option<u64> {
        match self.result {
            Scalar::F32 => Some((self.f(0) as f32).mul_add(self.f(1) as f32, self.f(2) as f32).to_bits().into()),
            _ => self.round(self.f(0).mul_add(self.f(1), self.f(2))),
        }
    }

    pub(super) fn shift(&self) -> Option<u64> {
        Some(self.u(1)).filter(|&amount| amount < self.size().into())
    }

    /// The divisor, unless the signed division traps.
    pub(super) fn divisor(&self) -> Option<i64> {
        let overflows = self.u(0) == self.result.sign_bit() && self.s(1) == -1;
        Some(self.s(1)).filter(|&divisor| divisor != 0 && !overflows)
    }

    fn range(&self, signed: bool) -> (i128, i128) {
        let half = i128::from(self.result.sign_bit());
        if signed { (-half, half - 1) } else { (0, 2 * half - 1) }
    }

    pub(super) fn saturate(&self, value: i128, signed: bool) -> Option<u64> {
        let (least, most) = self.range(signed);
        Some(value.clamp(least, most) as u64)
    }

    /// A whole number as the result's type, unless it is out of range.
    pub(super) fn whole(&self, value: f64, signed: bool) -> Option<u64> {
        let (least, most) = self.range(signed);
        (!value.is_nan() && (least..=most).contains(&(value as i128))).then_some(value as i128 as u64)
    }

    pub(super) fn round_int(&self, value: i128) -> Option<u64> {
        self.round(if self.result == Scalar::F32 { f64::from(value as f32) } else { value as f64 })
    }

    /// The third operand plus the products of the `part`s of the first two.
    pub(super) fn dot(&self, part: Scalar, signed: [bool; 2]) -> i128 {
        let product = |shift: u32| -> i128 {
            let factor = |index: usize| {
                let bits = (self.u(index) >> shift) & part.all_ones();
                if signed[index] { i128::from(part.signed(bits)) } else { i128::from(bits) }
            };
            factor(0) * factor(1)
        };
        (0..32).step_by(part.bits() as usize).map(product).sum::<i128>() + i128::from(self.s(2))
    }
}

/// The operands of all lanes. One that is once for the gang has one element.
pub struct GangOperands<'a> {
    pub row_type: Scalar,
    pub width: usize,
    pub operands: &'a [&'a [u64]],
}

impl GangOperands<'_> {
    pub(super) fn each(&self, lane_value: impl FnMut(usize) -> u64) -> Vec<u64> {
        (0..self.width).map(lane_value).collect()
    }

    pub(super) fn at(&self, operand: usize, lane: usize) -> u64 {
        self.operands[operand][lane]
    }

    /// The first operand in the lane that `index` names, modulo the width.
    pub(super) fn pick(&self, index: u64) -> u64 {
        self.at(0, index as usize % self.width)
    }

    fn combine(&self, op: Op, a: u64, b: u64) -> u64 {
        op.evaluate(&[self.row_type; 2], &[a, b], self.row_type).unwrap_or(a)
    }

    /// Combines the lower half with the upper until one is left.
    pub(super) fn reduce(&self, op: Op) -> Vec<u64> {
        let mut lanes = self.operands[0].to_vec();
        while lanes.len() > 1 {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            lanes = low.iter().zip(high).map(|(&a, &b)| self.combine(op, a, b)).collect();
        }
        lanes
    }

    pub(super) fn compress(&self) -> Vec<u64> {
        let mut kept = (0..self.width).filter(|&lane| self.at(1, lane) != 0);
        self.each(|_| kept.next().map_or(0, |lane| self.at(0, lane)))
    }

    pub(super) fn expand(&self) -> Vec<u64> {
        let mut packed = self.operands[0].iter().copied();
        self.each(|lane| if self.at(1, lane) != 0 { packed.next().unwrap_or(0) } else { 0 })
    }
}
