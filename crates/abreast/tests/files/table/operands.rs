//! The operands: tables in which each pair of edge values meets.

use abreast_ir::{Op, Scalar};

use super::{Case, Operands};

const EDGES: usize = 16;
pub const COUNT: usize = EDGES * EDGES;
/// One for each operand's position, and one of tame values.
pub const TABLES: usize = 4;
/// Divisors that do not trap, and floats whose sums and products are finite.
const TAME: usize = 3;

fn edge(scalar: Scalar, number: usize) -> u64 {
    let (sign, bits) = (scalar.sign_bit(), u64::from(scalar.bits()));
    let float = |value: f64| scalar.encode_float(value);
    #[rustfmt::skip]
    let edges: [u64; EDGES] = match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => [
            0, sign, 1, float(1.0), float(-1.5), float(2.5), float(0.5) - 1, float(-0.3), float(127.7), float(40_000.0),
            float(-2_147_483_648.0), float(3e9), float(1.2e19), float(f64::INFINITY) - 1, float(f64::NEG_INFINITY),
            float(f64::NAN),
        ],
        _ => [
            0, 1, 2, 3, 7, bits - 1, 100, 0x0100_0001, sign - 1, sign, sign + 1, u64::MAX, u64::MAX - 1, !139,
            0x9e37_79b9_7f4a_7c15, 0x4000_0040_0000_8001,
        ],
    };
    edges[number % EDGES] & scalar.all_ones()
}

pub fn entry(scalar: Scalar, table: usize, index: usize) -> u64 {
    let (row, hash) =
        (index / EDGES, (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(9 * table as u32));
    match table {
        _ if scalar == Scalar::Bool => {
            if index < 128 {
                index as u64 / 64
            } else {
                hash >> 63
            }
        }
        0 => edge(scalar, index),
        1 => edge(scalar, index + row),
        2 => edge(scalar, 5 * index + 3 * row),
        _ if scalar.is_float() => scalar.encode_float(0.5 + (hash >> 56) as f64 / 200.0),
        _ => match entry(scalar, 1, index) {
            0 => 10,
            divisor if divisor == scalar.all_ones() && entry(scalar, 0, index) == scalar.sign_bit() => 60,
            divisor => divisor,
        },
    }
}

impl Case {
    pub fn table(&self, position: usize) -> usize {
        let is_divisor = self.op.row().may_trap && position == 1;
        if is_divisor || matches!(self.op, Op::ReduceFAdd | Op::ReduceFMul) { TAME } else { position }
    }

    pub fn constant(&self, position: usize) -> Option<u64> {
        let (scalar, table) = (self.types[position], self.table(position));
        match self.operands {
            Operands::Constant(index) => Some(entry(scalar, table, index % COUNT)),
            Operands::LastConstant(index) if position + 1 == self.types.len() => {
                let bits = entry(scalar, table, index % COUNT);
                Some(if table == TAME && bits == scalar.all_ones() { 9 } else { bits })
            }
            _ => None,
        }
    }

    pub fn operand(&self, position: usize, index: usize) -> u64 {
        self.constant(position).unwrap_or_else(|| entry(self.types[position], self.table(position), index))
    }

    /// How many results there are.
    pub fn count(&self) -> usize {
        if matches!(self.operands, Operands::Constant(_)) { 8 } else { COUNT }
    }
}

pub fn bytes(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(8) as usize
}
