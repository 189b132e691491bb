//! Cooperative matrices. Lane *i* has every element whose number is *i* modulo the width, so a variable of all lanes is the
//! matrix with no gaps. Work on elements is ordinary work on arrays; loads, stores and products take the whole memory.

use std::rc::Rc;

use abreast_ir::matrix::{MOST_ELEMENTS, Product, Transfer};
use abreast_ir::shader::{ShaderOp, Stage};
use abreast_ir::{MemType, Op as Ir, Scalar, Step, Value};
use spirv::{CooperativeMatrixOperands as Flags, Op, Scope};

use super::item::Item;
use super::place::{Memory, Place, Pointer};
use super::{Operation, Translator};
use crate::binary::Operands;
use crate::types::{Cooperative, Form, Kind, Role, Type, bytes};
use crate::{Result, invalid, unsupported};

/// For each [`Role`], whether matrices lie column after column. A product needs its sums to lie as one factor does: in
/// rows with the right one, or in columns with the left.
pub type Orders = [bool; 3];

const ORDERS: [Orders; 4] = [[false, false, false], [true, false, false], [true, false, true], [true, true, true]];

fn shape_of(ty: &Type) -> Result<Cooperative> {
    ty.as_cooperative().ok_or_else(|| invalid(format!("the type %{} is no cooperative matrix", ty.id)))
}

impl Translator<'_> {
    pub(super) fn matrix_type(&self, operands: Operands) -> Result<Kind> {
        let ([component, ids @ ..], width) = (operands.first::<5>()?, self.input.width);
        let (element, [scope, rows, columns, role]) = (self.ty(component)?, ids.map(|id| self.constant(id)));
        let role = [Role::Left, Role::Right, Role::Sums].get(role? as usize).copied();
        let (Some(role), Kind::Scalar { scalar, .. }) = (role, &element.kind) else {
            return Err(invalid("a cooperative matrix has a wrong use or component"));
        };
        let (rows, columns, most) = (rows?, columns?, u64::from(MOST_ELEMENTS));
        if scope? != Scope::Subgroup as u64 || *scalar == Scalar::Bool {
            return Err(unsupported("a cooperative matrix of `bool`, or whose scope is not the subgroup,"));
        } else if [rows, columns].iter().any(|side| !(1..=most).contains(side))
            || (rows * columns) % u64::from(width) != 0
        {
            return Err(format!(
                "a cooperative matrix has sides of 1 to {most}, and a multiple of the subgroup's {width} elements, not {rows}×{columns}"
            ));
        }
        let form = Form::Cooperative(Cooperative { rows: rows as u32, columns: columns as u32, role });
        Ok(Kind::Sequence { form, element, length: rows * columns / u64::from(width) })
    }

    /// Chooses the orders under which loads and stores transpose the least.
    pub(super) fn choose_orders(&self) {
        let cost = |orders: &&Orders| -> u64 {
            let of_access = |&(ty, layout, loops): &(u32, u32, usize)| {
                let Cooperative { rows, columns, role } = self.ty(ty).ok()?.as_cooperative()?;
                let is_transposed = (self.constant(layout).ok()? != 0) != orders[role as usize];
                is_transposed.then_some(u64::from(rows * columns) << (2 * loops.min(8)))
            };
            self.input.usage.matrix_accesses.iter().filter_map(of_access).sum()
        };
        let best = *ORDERS.iter().min_by_key(cost).expect("there are orders");
        self.unit().orders = best;
    }

    /// None if it is an operation on the elements, or on no matrix.
    pub(super) fn cooperative(&self, Operation { op, ty, operands }: Operation) -> Result<Option<Item>> {
        Ok(Some(match op {
            Op::CooperativeMatrixLengthKHR => {
                let length = self.emit.i32(self.ty(operands.word(0)?)?.part_count() as i64);
                self.data_item(ty, vec![length])?
            }
            Op::CooperativeMatrixLoadKHR => {
                let matrix = self.local(ty)?;
                self.transfer(Ir::LoadMatrix, ty, matrix, &self.pointer(operands.word(0)?)?, operands.skip(1))?;
                Item::Stored(ty.clone(), matrix)
            }
            Op::CooperativeMatrixMulAddKHR => self.product(ty, operands)?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn store_matrix(&self, operands: Operands) -> Result<()> {
        let (pointer, matrix) = (self.pointer(operands.word(0)?)?, self.item(operands.word(1)?)?);
        let ty = matrix.ty().ok_or_else(|| invalid("an operand is not a value"))?;
        if !self.is_writable(&pointer)? {
            return Err(invalid("a matrix is stored in a constant"));
        }
        self.transfer(Ir::StoreMatrix, ty, self.memory_of(&matrix)?, &pointer, operands.skip(2))
    }

    /// The operands are the layout and the stride.
    fn transfer(&self, op: Ir, ty: &Type, matrix: Value, pointer: &Pointer, operands: Operands) -> Result<()> {
        let (emit, Cooperative { rows, columns, role }) = (self.emit, shape_of(ty)?);
        let by_columns = match self.constant(operands.word(0)?)? {
            layout @ 0..=1 => layout == 1,
            _ => return Err(unsupported("a cooperative matrix that lies neither in rows nor in columns")),
        };
        if !matches!(pointer.ty.kind, Kind::Scalar { .. } | Kind::Sequence { form: Form::Vector, .. }) {
            return Err(invalid("a matrix lies in an array of neither scalars nor vectors"));
        }
        let stride = operands.get(1).map_or(Ok(emit.i32(0)), |id| self.scalar(id))?;
        let stride = emit.resize(emit.resize(stride, Scalar::I32, false), Scalar::I64, false);
        let stride = emit.op_int(Ir::Mul, stride, pointer.ty.natural()?.size as i64);
        let ([lines, length], is_transposed) = (
            if by_columns { [columns, rows] } else { [rows, columns] },
            by_columns != self.unit().orders[role as usize],
        );
        let shape = Transfer { lines, length, stored: ty.component()?, held: ty.held()?, is_transposed };
        let [base, offset, size] = self.reach(pointer)?;
        let size = emit.select(pointer.in_bounds, size, emit.i64(0));
        self.whole_subgroup(op, &[matrix, base, offset, stride, size, emit.i64(shape.code())])
    }

    fn whole_subgroup(&self, op: Ir, args: &[Value]) -> Result<()> {
        let width = self.input.width;
        if !matches!(self.stage()?, Stage::Compute { workgroup_size: [x, y, z] } if (x * y * z) % width == 0) {
            return Err(format!(
                "cooperative matrices need a workgroup of whole subgroups, which have {width} invocations here"
            ));
        }
        self.check_types().map(|()| self.emit.build().effect(op, args))
    }

    /// The start of the memory that a pointer leads into, its offset there, and the size of that memory.
    fn reach(&self, pointer: &Pointer) -> Result<[Value; 3]> {
        let (emit, layout) = (self.emit, self.unit().module.layout());
        if let Place::Variable(mut deref) = pointer.place {
            let mut offset = emit.i64(0);
            loop {
                let step = emit.build().function.as_deref(deref).map(|(it, args)| (it.clone(), args.to_vec()));
                let (own, args) = step.expect("a variable is a deref");
                if own.ty.is_per_lane() {
                    return Err(invalid("a matrix lies in the memory of one invocation"));
                }
                let parent = || emit.build().deref_of(args[0]).ty.clone();
                let distance = match own.step {
                    Step::Member(member) => emit.i64(parent().offset_of(member, layout)),
                    Step::Element => {
                        emit.op_int(Ir::Mul, emit.resize(args[1], Scalar::I64, true), parent().stride(layout) as i64)
                    }
                    _ => return Ok([deref, offset, emit.i64(own.ty.size(layout))]),
                };
                (deref, offset) = (args[0], emit.op(Ir::Add, &[offset, distance]));
            }
        }
        let buffer = self.buffer(pointer)?;
        let offset = self.distance(&buffer);
        Ok(match buffer.memory {
            Memory::Resource { resource, element } => {
                let ask = |op, scalar| self.on_resource(op, resource, element, &[], &[scalar])[0];
                [ask(ShaderOp::Address, Scalar::Ptr), offset, ask(ShaderOp::Size, Scalar::I64)]
            }
            Memory::Shared(global) => {
                let size = self.unit().module.globals[global].ty.size(layout);
                [self.global(global), offset, emit.i64(size)]
            }
            Memory::Chosen { is_shared, key } => {
                let (base, size) = self.look_up(is_shared, key);
                [base, offset, size]
            }
            Memory::At(base) => [emit.op(Ir::PtrAdd, &[base, offset]), emit.i64(0), emit.i64(u64::MAX)],
        })
    }

    fn product(&self, ty: &Rc<Type>, operands: Operands) -> Result<Item> {
        let (emit, flags) = (self.emit, Flags::from_bits_truncate(operands.get(3).unwrap_or(0)));
        let [left, right, addend] = operands.first::<3>()?.map(|id| self.item(id));
        let items = [left?, right?, addend?];
        let types = items
            .iter()
            .map(|it| it.ty().ok_or_else(|| invalid("an operand is not a value")))
            .collect::<Result<Vec<_>>>()?;
        let ([a, b, c], sums) = ([shape_of(types[0])?, shape_of(types[1])?, shape_of(types[2])?], shape_of(ty)?);
        let components = types.iter().chain([&ty]).map(|it| it.component()).collect::<Result<Vec<_>>>()?;
        let (is_float, is_wide) = (components[3].is_float(), components.iter().any(|it| it.bits() == 64));
        if (a.role, b.role, sums.role, c) != (Role::Left, Role::Right, Role::Sums, sums)
            || (a.rows, a.columns, b.columns) != (sums.rows, b.rows, sums.columns)
            || components.iter().any(|it| it.is_float() != is_float)
        {
            return Err(invalid("the matrices of a product do not fit one another"));
        }
        let scalar =
            [[Scalar::I32, Scalar::I64], [Scalar::F32, Scalar::F64]][usize::from(is_float)][usize::from(is_wide)];
        let saturates = !is_float && flags.contains(Flags::SATURATING_ACCUMULATION_KHR);
        let is_signed = |operand: usize| flags.bits() >> operand & 1 != 0;
        let convert = |value, to, signed| {
            if is_float { emit.convert(Ir::FConvert, value, to) } else { emit.resize(value, to, signed) }
        };
        let variable = |length| emit.local(MemType::array(MemType::value(scalar), length, bytes(scalar)));
        let memory = |operand: usize| -> Result<Value> {
            let is_left_out = saturates && operand == 2;
            if types[operand].held()? == scalar && !is_left_out {
                return self.memory_of(&items[operand]);
            }
            let copy = variable(types[operand].part_count());
            for (at, &value) in (0..).zip(self.split(&items[operand])?.scalars.iter()) {
                let value =
                    if is_left_out { emit.constant(scalar, 0) } else { convert(value, scalar, is_signed(operand)) };
                emit.store(emit.element(copy, emit.i32(at)), value);
            }
            Ok(copy)
        };
        let (result, [left, right, addend]) = (variable(ty.part_count()), [memory(0)?, memory(1)?, memory(2)?]);
        // Columns are the rows of the transposed product.
        let ([left_order, right_order, by_columns], terms) = (self.unit().orders, a.columns);
        let (factors, [rows, columns], is_left_transposed) = match by_columns {
            false => ([left, right], [sums.rows, sums.columns], left_order),
            true => ([right, left], [sums.columns, sums.rows], !right_order),
        };
        let code = emit.i64(Product { rows, columns, terms, scalar, is_left_transposed }.code());
        self.whole_subgroup(Ir::MultiplyMatrices, &[result, factors[0], factors[1], addend, code])?;
        if components[3] == scalar && !saturates {
            return Ok(Item::Stored(ty.clone(), result));
        }
        let mut values: Vec<Value> = (0..ty.part_count())
            .map(|at| convert(emit.load(emit.element(result, emit.i32(at as i64))), components[3], false))
            .collect();
        if saturates {
            for (value, &addend) in values.iter_mut().zip(self.split(&items[2])?.scalars.iter()) {
                let addend = convert(addend, components[3], is_signed(2));
                *value = emit.op(if is_signed(3) { Ir::SAddSat } else { Ir::UAddSat }, &[*value, addend]);
            }
        }
        self.data_item(ty, values)
    }
}
