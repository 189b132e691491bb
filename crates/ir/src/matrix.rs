//! The constants that say what an operation on matrices does. A gang holds a matrix in its own memory, with no gaps.

use crate::Scalar::{self, F16, F32, F64, I32, I64};

/// Along each side.
pub const MOST_ELEMENTS: u32 = 1 << 10;

/// Of [`LoadMatrix`](crate::Op::LoadMatrix) and [`StoreMatrix`](crate::Op::StoreMatrix).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transfer {
    /// The other memory has so many runs of elements, a stride apart.
    pub lines: u32,
    pub length: u32,
    pub stored: Scalar,
    /// The same type, or `f32` for `f16`.
    pub held: Scalar,
    /// Whether the matrix has the first element of every line first.
    pub is_transposed: bool,
}

/// Of [`MultiplyMatrices`](crate::Op::MultiplyMatrices). Each matrix lies row after row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Product {
    pub rows: u32,
    pub columns: u32,
    pub terms: u32,
    pub scalar: Scalar,
    /// Whether the left factor lies column after column instead.
    pub is_left_transposed: bool,
}

fn pack(fields: [u32; 5]) -> u64 {
    fields.into_iter().rfold(0, |code, field| code << 12 | u64::from(field))
}

fn unpack(code: u64) -> [u32; 5] {
    [0, 1, 2, 3, 4].map(|at| (code >> (12 * at)) as u32 & 0xfff)
}

fn are_sides(sides: &[u32]) -> bool {
    sides.iter().all(|side| (1..=MOST_ELEMENTS).contains(side))
}

impl Transfer {
    pub fn code(self) -> u64 {
        pack([self.lines, self.length, self.stored as u32, self.held as u32, self.is_transposed.into()])
    }

    pub fn from_code(code: u64) -> Option<Transfer> {
        let [lines, length, stored, held, is_transposed] = unpack(code);
        let (stored, held) = (*Scalar::ALL.get(stored as usize)?, *Scalar::ALL.get(held as usize)?);
        let fits = (stored == held && (stored.is_int() || stored.is_float())) || (stored, held) == (F16, F32);
        (fits && are_sides(&[lines, length])).then_some(Transfer {
            lines,
            length,
            stored,
            held,
            is_transposed: is_transposed != 0,
        })
    }

    /// The elements of the matrix from one line to the next, and from one element of a line to the next.
    pub fn steps(self) -> [u32; 2] {
        if self.is_transposed { [1, self.lines] } else { [self.length, 1] }
    }
}

impl Product {
    pub fn code(self) -> u64 {
        pack([self.rows, self.columns, self.terms, self.scalar as u32, self.is_left_transposed.into()])
    }

    pub fn from_code(code: u64) -> Option<Product> {
        let [rows, columns, terms, scalar, is_transposed] = unpack(code);
        let scalar = [F32, F64, I32, I64].into_iter().find(|&it| it as u32 == scalar)?;
        are_sides(&[rows, columns, terms]).then_some(Product {
            rows,
            columns,
            terms,
            scalar,
            is_left_transposed: is_transposed != 0,
        })
    }

    /// The elements of the left factor from one row to the next, and from one term to the next.
    pub fn left_steps(self) -> [u32; 2] {
        if self.is_left_transposed { [1, self.rows] } else { [self.terms, 1] }
    }
}
