//! The table of operations. The builder, verifier, text form, folder and interpreter all derive from its rows.

mod meaning;
mod table;

pub use meaning::{GangOperands, Operands};
pub use table::Op;

use crate::{Scalar, Type};

/// The type of an operand or a result.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// The row's type, a member of its family, in each lane.
    T,
    /// This type, in each lane.
    Is(Scalar),
    /// The row's type, once for the gang. As an operand in lane form, the first active lane's.
    GangT,
    /// This type, once for the gang.
    Gang(Scalar),
    /// A conversion's result: any type for which the test of (from, to) holds.
    To(fn(Scalar, Scalar) -> bool),
}

impl Slot {
    pub fn is_per_lane(self) -> bool {
        !matches!(self, Slot::GangT | Slot::Gang(_))
    }

    fn admits(self, row_type: Scalar, scalar: Scalar) -> bool {
        match self {
            Slot::T | Slot::GangT => scalar == row_type,
            Slot::Is(fixed) | Slot::Gang(fixed) => scalar == fixed,
            Slot::To(test) => test(row_type, scalar),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// Each lane's result comes from that lane's operands. `None` where it is unspecified, or traps.
    Lane(fn(&Operands) -> Option<u64>),
    /// The same, but the target may give other bits nearby, so it is never folded.
    Approximate(fn(&Operands) -> Option<u64>),
    /// The result, for each lane or once, comes from the operands of all lanes, active or not.
    Gang(fn(&GangOperands) -> Vec<u64>),
    /// Reads the mask. Lane form only.
    Mask,
    /// Does something, or reads something that changes: once for the gang, or in each active lane if it has an
    /// operand that is per lane.
    Effect,
}

/// How the shape of the result follows from those of the operands. Under every rule but the last two, uniform
/// operands give a uniform result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShapeRule {
    /// Otherwise it is varying.
    Pointwise,
    Sum,
    Difference,
    Product,
    ShiftLeft,
    /// Keeps a stride, modulo the result's size.
    Truncation,
    /// Uniform if the first operand is.
    Rearrangement,
    Uniform,
    Varying,
}

#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    pub summary: &'static str,
    /// The types that `T` stands for.
    pub family: &'static [Scalar],
    pub operands: &'static [Slot],
    pub result: Option<Slot>,
    pub meaning: Meaning,
    pub shape: ShapeRule,
    pub commutes: bool,
    /// Traps where its meaning gives `None`, in an active lane.
    pub may_trap: bool,
}

/// The exact types of a row's operands and result.
pub type OpSignature = (Vec<Scalar>, Option<Scalar>);

impl Row {
    pub fn is_pure(&self) -> bool {
        !matches!(self.meaning, Meaning::Mask | Meaning::Effect)
    }

    pub fn has_effect(&self) -> bool {
        matches!(self.meaning, Meaning::Effect)
    }

    pub fn reads_other_lanes(&self) -> bool {
        matches!(self.meaning, Meaning::Gang(_))
    }

    /// What `T` stands for, if these operands fit the row.
    pub fn row_type(&self, operands: &[Scalar]) -> Option<Scalar> {
        let fits = |&row_type: &Scalar| self.operands.iter().zip(operands).all(|(slot, &it)| slot.admits(row_type, it));
        self.family.iter().copied().find(fits).filter(|_| operands.len() == self.operands.len())
    }

    pub fn accepts(&self, operands: &[Scalar], result: Option<Scalar>) -> bool {
        self.row_type(operands).is_some_and(|row_type| match (self.result, result) {
            (Some(slot), Some(scalar)) => slot.admits(row_type, scalar),
            (slot, scalar) => slot.is_none() && scalar.is_none(),
        })
    }

    /// The lane count that the operands that are per lane share, if the others are scalars.
    pub fn lane_count(&self, operands: &[Type]) -> Option<u32> {
        let slots = || self.operands.iter().zip(operands);
        let lanes = slots().find(|(slot, _)| slot.is_per_lane()).map_or(1, |(_, ty)| ty.lanes);
        slots().all(|(slot, ty)| ty.lanes == if slot.is_per_lane() { lanes } else { 1 }).then_some(lanes)
    }

    /// `None` if the operands do not fit, if there is no result, or for a conversion, whose user chooses it.
    pub fn result_type(&self, operands: &[Type]) -> Option<Type> {
        let scalars: smallvec::SmallVec<[Scalar; 4]> = operands.iter().map(|ty| ty.scalar).collect();
        let (row_type, lanes) = (self.row_type(&scalars)?, self.lane_count(operands)?);
        match self.result? {
            Slot::T => Some(Type::vector(row_type, lanes)),
            Slot::Is(scalar) => Some(Type::vector(scalar, lanes)),
            Slot::GangT => Some(row_type.into()),
            Slot::Gang(scalar) => Some(scalar.into()),
            Slot::To(_) => None,
        }
    }

    pub fn signatures(&self) -> Vec<OpSignature> {
        let mut signatures = Vec::new();
        for &row_type in self.family {
            let admitted = |slot: Slot| Scalar::ALL.into_iter().filter(move |&scalar| slot.admits(row_type, scalar));
            let operands: Vec<Scalar> = self.operands.iter().flat_map(|&slot| admitted(slot)).collect();
            match self.result {
                Some(slot) => signatures.extend(admitted(slot).map(|result| (operands.clone(), Some(result)))),
                None => signatures.push((operands, None)),
            }
        }
        signatures
    }
}

impl Op {
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn is_on_matrices(self) -> bool {
        matches!(self, Op::LoadMatrix | Op::StoreMatrix | Op::MultiplyMatrices)
    }

    pub fn is_guard(self) -> bool {
        matches!(self, Op::GuardAccess | Op::GuardDivision)
    }

    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// One lane's result, from its operands' types and bits. `None` if it is unspecified, traps, or is not a lane's own.
    pub fn evaluate(self, types: &[Scalar], bits: &[u64], result: Scalar) -> Option<u64> {
        match self.row().meaning {
            Meaning::Lane(meaning) | Meaning::Approximate(meaning) => {
                meaning(&Operands { types, bits, result }).map(|bits| bits & result.all_ones())
            }
            _ => None,
        }
    }

    /// The same, where it is exactly what running gives.
    pub fn fold(self, types: &[Scalar], bits: &[u64], result: Scalar) -> Option<u64> {
        let exact = matches!(self.row().meaning, Meaning::Lane(_));
        self.evaluate(types, bits, result).filter(|_| exact)
    }
}
