//! Values while a program runs.

use std::rc::Rc;

use abreast_ir::Scalar;
use smallvec::SmallVec;

/// A bit for each lane, lane 0 lowest.
pub(crate) type Mask = u64;

pub(crate) fn all_on(width: usize) -> Mask {
    Mask::MAX >> (64 - width)
}

pub(crate) fn is_on(mask: Mask, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

pub(crate) fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize
}

/// The lanes that are on, from the lowest up.
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// One scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub bits: u64,
    /// The bits that stem from memory that was never initialised, or from an unspecified value.
    pub unknown: u64,
}

impl Cell {
    pub fn known(bits: u64) -> Cell {
        Cell { bits, unknown: 0 }
    }

    pub fn unspecified(scalar: Scalar) -> Cell {
        Cell { bits: 0, unknown: scalar.all_ones() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Datum {
    /// The same in every lane, because nothing that it came from depends on the lane.
    Uniform(Cell),
    Varying(Rc<[Cell]>),
}

pub(crate) type Data = SmallVec<[Datum; 4]>;

impl Datum {
    pub fn known(bits: u64) -> Datum {
        Datum::Uniform(Cell::known(bits))
    }

    pub fn from_fn(count: usize, mut cell: impl FnMut(usize) -> Cell) -> Datum {
        if count == 1 { Datum::Uniform(cell(0)) } else { Datum::Varying((0..count).map(cell).collect()) }
    }

    pub fn try_from_fn<E>(count: usize, cell: impl FnMut(usize) -> Result<Cell, E>) -> Result<Datum, E> {
        let cells = (0..count).map(cell).collect::<Result<SmallVec<[Cell; 16]>, E>>()?;
        Ok(Datum::from_fn(count, |lane| cells[lane]))
    }

    /// One number for the gang, or one for each lane.
    pub fn from_bits(bits: &[u64]) -> Datum {
        Datum::from_fn(bits.len(), |lane| Cell::known(bits[lane]))
    }

    pub fn cells(&self) -> &[Cell] {
        match self {
            Datum::Uniform(cell) => std::slice::from_ref(cell),
            Datum::Varying(cells) => cells,
        }
    }

    pub fn at(&self, lane: usize) -> Cell {
        match self {
            Datum::Uniform(cell) => *cell,
            Datum::Varying(cells) => cells[lane],
        }
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Datum::Uniform(_))
    }

    /// The value of the first lane that is on, for the whole gang.
    pub fn first(&self, mask: Mask) -> Datum {
        Datum::Uniform(self.at(first_lane(mask)))
    }

    /// The lanes of `mask` that are not zero.
    pub fn true_lanes(&self, mask: Mask) -> Mask {
        match self {
            Datum::Uniform(cell) => mask * Mask::from(cell.bits != 0),
            Datum::Varying(cells) => lanes(mask).filter(|&lane| cells[lane].bits != 0).map(|lane| 1 << lane).sum(),
        }
    }

    /// Takes the lanes of `mask` from `other`.
    pub fn blend(&mut self, other: &Datum, mask: Mask, width: usize) {
        if self != other {
            *self = Datum::from_fn(width, |lane| if is_on(mask, lane) { other.at(lane) } else { self.at(lane) });
        }
    }

    /// For a report: `7` or `[0, 1, ?, 3]`, where `?` is not initialised.
    pub fn describe(&self, scalar: Scalar) -> String {
        let describe = |cell: &Cell| match scalar {
            _ if cell.unknown != 0 => "?".into(),
            Scalar::Bool => (cell.bits != 0).to_string(),
            Scalar::Ptr => format!("{:#x}", cell.bits),
            Scalar::F64 => format!("{:?}", scalar.decode_float(cell.bits)),
            Scalar::F16 | Scalar::F32 => format!("{:?}", scalar.decode_float(cell.bits) as f32),
            _ => scalar.signed(cell.bits).to_string(),
        };
        let text = self.cells().iter().map(describe).collect::<Vec<_>>().join(", ");
        if self.is_uniform() { text } else { format!("[{text}]") }
    }
}

/// How many cells a result of these operands has: one, unless one of them is varying.
pub(crate) fn cell_count(operands: &[Datum]) -> usize {
    operands.iter().map(|operand| operand.cells().len()).max().unwrap_or(1)
}
