//! Shuffles by indices that are known only at run time: look-ups in a table that is held in registers.

use abreast_ir::{InstKind, Op, Scalar, Type, Value};
use abreast_target::Feature;

use crate::emit::{Emitter, Operation, int_of_bytes};
use abreast_analysis::Range;

/// What choosing one lane through memory costs, counted in instructions.
pub const SCALAR_LANE_COST: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Instruction {
    /// `vpermi2*`: any lane of two registers.
    TwoRegisters,
    /// `vperm*`: any lane of one.
    OneRegister,
    /// `pshufb`: any of 16 bytes.
    Bytes,
    /// `i8x16.swizzle`: the same.
    Swizzle,
    /// `tbl`: any byte of up to four registers.
    Neon,
}

/// How a target looks up `lanes` indices in a table: an instruction for each piece of each.
#[derive(Clone, Copy)]
pub struct Plan {
    instruction: Instruction,
    /// The size of what the instruction moves, of which an element may take several.
    unit_bytes: u32,
    /// How much of the table one instruction sees.
    piece_bytes: u32,
    /// The size of its result.
    register_bytes: u32,
    /// In instructions.
    pub cost: u32,
}

impl Plan {
    /// `table` has a power of two of lanes. `None` if the target has no instruction for it.
    pub fn choose(emit: &Emitter, table: Type, lanes: u32) -> Option<Plan> {
        let element = emit.bytes_of(table.scalar);
        let (table_bytes, result_bytes) = (element * table.lanes, element * lanes);
        let register = result_bytes.clamp(16, emit.integer_register_bytes());
        let (instruction, unit_bytes, piece_bytes, register_bytes) = if emit.has(Feature::Avx512)
            && (element > 1 || emit.has(Feature::Vbmi) && table_bytes > 16)
        {
            let register = register.max(table_bytes).clamp(32, emit.register_bytes());
            let instruction = if table_bytes > register { Instruction::TwoRegisters } else { Instruction::OneRegister };
            let piece = if table_bytes > register { 2 * register } else { register };
            (instruction, element, piece, register)
        } else if emit.has(Feature::Avx2) && element >= 4 {
            (Instruction::OneRegister, 4, 32, 32)
        } else if emit.has(Feature::Ssse3) {
            (Instruction::Bytes, 1, 16, register)
        } else if emit.has(Feature::Simd128) {
            (Instruction::Swizzle, 1, 16, 16)
        } else if emit.has(Feature::Neon) {
            (Instruction::Neon, 1, table_bytes.clamp(16, 64), 16)
        } else {
            return None;
        };
        // Each piece needs a blend too, and the indices of units take three steps to make.
        let index_cost = if unit_bytes < element { 4 } else { 1 };
        let cost = result_bytes.div_ceil(register_bytes) * (2 * table_bytes.div_ceil(piece_bytes) + index_cost + 1);
        Some(Plan { instruction, unit_bytes, piece_bytes, register_bytes, cost })
    }

    /// Element `indices[lane]` of the table, modulo its length.
    pub fn look_up(self, emit: &mut Emitter, table: Value, indices: Value) -> Value {
        let (scalar, lanes) = (emit.ty(table).scalar, emit.lanes(indices));
        let int = emit.int_like(scalar);
        let table = emit.as_int(table);
        let piece_lanes = self.piece_bytes / emit.bytes_of(int);
        let table = emit.tile(table, emit.lanes(table).max(piece_lanes));
        let pieces = emit.split(table, piece_lanes);
        let indices = emit.resize(indices, int, false);
        let units = self.unit_indices(emit, indices, piece_lanes);

        let look_up = |piece| {
            let piece = emit.as_lanes_of(piece, int_of_bytes(self.unit_bytes));
            let found = emit.by_register(&[units], self.register_bytes, |emit, units| self.run(emit, piece, units[0]));
            emit.reinterpret(found, Type::vector(int, lanes))
        };
        let pieces = pieces.into_iter().map(look_up).collect();
        let found = select_by_bits(emit, pieces, indices, piece_lanes.ilog2());
        emit.retype(found, scalar)
    }

    /// The numbers of the units that make up each element, within a piece of the table.
    fn unit_indices(self, emit: &mut Emitter, indices: Value, piece_lanes: u32) -> Value {
        let units = emit.bytes_of(emit.ty(indices).scalar) / self.unit_bytes;
        let ignores_high_bits = matches!(self.instruction, Instruction::OneRegister | Instruction::TwoRegisters);
        let needs_no_mask = ignores_high_bits || emit.range(indices).within(Range::unsigned(piece_lanes.ilog2()));
        let indices = if needs_no_mask { indices } else { emit.op_int(Op::And, indices, (piece_lanes - 1).into()) };
        if units == 1 {
            return indices;
        }
        if units == 2 && self.unit_bytes == 1 || units == 4 && emit.has(Feature::Neon) {
            let ones = (emit.ty(indices).scalar.all_ones() / 0xff) as i64;
            let first = emit.op_int(Op::Mul, indices, ones * i64::from(units));
            let all = emit.op_int(Op::Add, first, i64::from_le_bytes([0, 1, 2, 3, 4, 5, 6, 7]));
            return emit.as_lanes_of(all, Scalar::I8);
        }
        let first = emit.op_int(Op::Shl, indices, units.ilog2().into());
        let first = emit.as_lanes_of(first, int_of_bytes(self.unit_bytes));
        let first = emit.pick(first, (0..emit.lanes(first)).map(|unit| unit - unit % units));
        let steps = emit.constant(emit.ty(first), |unit| (unit % units).into());
        emit.op(Op::Or, &[first, steps])
    }

    fn run(self, emit: &mut Emitter, piece: Value, indices: Value) -> Value {
        let (ty, bits, size) = (emit.ty(indices), 8 * self.register_bytes, self.unit_bytes.ilog2() as usize);
        let (name, args) = match self.instruction {
            Instruction::TwoRegisters => {
                let [low, high] = emit.halves(piece);
                (format!("x86.avx512.vpermi2var.{}.{bits}", ["qi", "hi", "d", "q"][size]), vec![low, indices, high])
            }
            Instruction::OneRegister if ty == Type::vector(Scalar::I32, 8) => {
                ("x86.avx2.permd".to_owned(), vec![piece, indices])
            }
            Instruction::OneRegister => {
                (format!("x86.avx512.permvar.{}.{bits}", ["qi", "hi", "si", "di"][size]), vec![piece, indices])
            }
            Instruction::Bytes => (pshufb_name(ty).to_owned(), vec![emit.tile(piece, ty.lanes), indices]),
            Instruction::Swizzle => ("wasm.swizzle".to_owned(), vec![piece, indices]),
            Instruction::Neon => {
                let registers = emit.split(piece, 16);
                (format!("aarch64.neon.tbl{}.v16i8", registers.len()), [registers, vec![indices]].concat())
            }
        };
        emit.intrinsic(&name, &args, ty)
    }
}

fn pshufb_name(ty: Type) -> &'static str {
    match ty.lanes {
        16 => "x86.ssse3.pshuf.b.128",
        32 => "x86.avx2.pshuf.b",
        _ => "x86.avx512.pshuf.b.512",
    }
}

/// In each lane, the choice that the bits of `indices` from `lowest_bit` up name.
pub fn select_by_bits(emit: &mut Emitter, mut choices: Vec<Value>, indices: Value, lowest_bit: u32) -> Value {
    let (mut bit, sign) = (lowest_bit, emit.ty(indices).scalar.bits() - 1);
    while choices.len() > 1 {
        let at_sign = emit.op_int(Op::Shl, indices, (sign - bit).into());
        let is_odd = emit.op_int(Op::SLt, at_sign, 0);
        let choose = |pair: &[Value]| if let [even, odd] = *pair { emit.select(is_odd, odd, even) } else { pair[0] };
        choices = choices.chunks(2).map(choose).collect();
        bit += 1;
    }
    choices[0]
}

pub fn lower(emit: &mut Emitter, operation: &Operation) -> Value {
    let (&indices, sources) = operation.args.split_last().expect("a shuffle has indices");
    let table = emit.concat(sources);
    if operation.result.scalar != Scalar::Bool {
        return look_up(emit, table, indices);
    }
    let table = emit.convert(Op::SExt, table, Scalar::I32);
    let found = look_up(emit, table, indices);
    emit.op_int(Op::SLt, found, 0)
}

/// Element `indices[lane]` of the table, modulo its length.
pub fn look_up(emit: &mut Emitter, table: Value, indices: Value) -> Value {
    let (ty, lanes) = (emit.ty(table), emit.lanes(indices));
    // An index is held in an element.
    let is_addressable = ty.lanes <= 256 || emit.bytes_of(ty.scalar) > 1;
    match Plan::choose(emit, ty, lanes) {
        Some(plan) if is_addressable && plan.cost <= SCALAR_LANE_COST * lanes => plan.look_up(emit, table, indices),
        _ => {
            let (indices, bytes) = (emit.resize(indices, Scalar::I32, false), emit.vector_bytes(ty));
            let (indices, copy) = (emit.op_int(Op::URem, indices, ty.lanes.into()), emit.scratch(bytes.into()));
            emit.store_at(copy, 0, table);
            let (all_on, scale) = (emit.int(Type::vector(Scalar::Bool, lanes), 1), emit.bytes_of(ty.scalar));
            emit.value(InstKind::Gather { scale }, &[copy, indices, all_on], ty.with_lanes(lanes))
        }
    }
}
