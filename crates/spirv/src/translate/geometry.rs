//! Vectors and matrices.

use abreast_ir::{Op as Ir, Value};
use spirv::{GlslStd450Op as Glsl, Op};

use super::emit::Emitter;
use super::{Operation, Outcome, Translator};
use crate::binary::Operands;
use crate::types::{Form, Kind};
use crate::{Result, invalid};

/// Columns of equal length; at least one.
struct Matrix(Vec<Vec<Value>>);

impl Matrix {
    fn transposed(&self) -> Matrix {
        Matrix((0..self.0[0].len()).map(|row| self.0.iter().map(|column| column[row]).collect()).collect())
    }

    fn times(&self, emit: &Emitter, right: &Matrix) -> Result<Vec<Value>> {
        if self.0.len() != right.0[0].len() {
            return Err(invalid("the sizes of the factors do not match"));
        }
        let rows = self.transposed().0;
        Ok(right.0.iter().flat_map(|column| rows.iter().map(|row| emit.dot(row, column))).collect())
    }

    /// The signed determinant of what is left without a column and a row.
    fn cofactor(&self, emit: &Emitter, column: usize, row: usize) -> Value {
        let mut minor = self.0.clone();
        minor.remove(column);
        minor.iter_mut().for_each(|column| _ = column.remove(row));
        let determinant = Matrix(minor).determinant(emit);
        if (column + row).is_multiple_of(2) { determinant } else { emit.op(Ir::FNeg, &[determinant]) }
    }

    fn determinant(&self, emit: &Emitter) -> Value {
        match self.0.len() {
            1 => self.0[0][0],
            size => emit.dot(&self.0[0], &(0..size).map(|row| self.cofactor(emit, 0, row)).collect::<Vec<_>>()),
        }
    }

    fn inverse(&self, emit: &Emitter) -> Vec<Value> {
        let (size, determinant) = (self.0.len(), self.determinant(emit));
        let scale = emit.fdiv(emit.float_like(determinant, 1.0), determinant);
        (0..size * size).map(|at| emit.fmul(self.cofactor(emit, at % size, at / size), scale)).collect()
    }
}

impl Translator<'_> {
    /// A vector is a matrix of one column.
    fn matrix(&self, id: u32) -> Result<Matrix> {
        let data = self.data(id)?;
        match data.ty.kind {
            Kind::Sequence { form: Form::Vector, .. } => Ok(Matrix(vec![data.scalars.to_vec()])),
            Kind::Sequence { form: Form::Matrix, ref element, .. } => {
                Ok(Matrix(data.scalars.chunks(element.part_count() as usize).map(<[Value]>::to_vec).collect()))
            }
            _ => Err(invalid(format!("%{id} is not a vector or a matrix"))),
        }
    }

    fn square(&self, id: u32) -> Result<Matrix> {
        Some(self.matrix(id)?)
            .filter(|it| it.0.len() == it.0[0].len())
            .ok_or_else(|| invalid("the matrix is not square"))
    }

    pub(super) fn linear_algebra(&mut self, Operation { op, operands, .. }: Operation) -> Outcome {
        let (emit, operand) = (self.emit, |position| self.matrix(operands.word(position)?));
        Ok(Some(match op {
            Op::Transpose => operand(0)?.transposed().0.concat(),
            Op::MatrixTimesMatrix | Op::MatrixTimesVector => operand(0)?.times(emit, &operand(1)?)?,
            Op::Dot | Op::VectorTimesMatrix => operand(0)?.transposed().times(emit, &operand(1)?)?,
            Op::OuterProduct => operand(0)?.times(emit, &operand(1)?.transposed())?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn geometry(&self, op: Glsl, operands: Operands) -> Outcome {
        let (emit, operand) = (self.emit, |position| self.scalars(operands.word(position)?));
        let length = |vector: &[Value]| match vector {
            &[only] => emit.op(Ir::FAbs, &[only]),
            _ => emit.op(Ir::Sqrt, &[emit.dot(vector, vector)]),
        };
        Ok(Some(match op {
            Glsl::Determinant => vec![self.square(operands.word(0)?)?.determinant(emit)],
            Glsl::MatrixInverse => self.square(operands.word(0)?)?.inverse(emit),
            Glsl::Length => vec![length(&operand(0)?)],
            Glsl::Distance => vec![length(&self.map(operands, |[a, b]| emit.fsub(a, b))?)],
            Glsl::Normalize => {
                let length = length(&operand(0)?);
                let scale = emit.fdiv(emit.float_like(length, 1.0), length);
                self.map(operands, |[x]| emit.fmul(x, scale))?
            }
            Glsl::Cross => {
                let (a, b) = (self.sized(operands.word(0)?, 3)?, self.sized(operands.word(1)?, 3)?);
                [(1, 2), (2, 0), (0, 1)].map(|(i, j)| emit.fsub(emit.fmul(a[i], b[j]), emit.fmul(b[i], a[j]))).to_vec()
            }
            Glsl::FaceForward => {
                let faces = emit.op_float(Ir::FLt, emit.dot(&operand(2)?, &operand(1)?), 0.0);
                self.map(operands, |[normal]| emit.select(faces, normal, emit.op(Ir::FNeg, &[normal])))?
            }
            Glsl::Reflect => {
                let twice = emit.op_float(Ir::FMul, emit.dot(&operand(1)?, &operand(0)?), 2.0);
                self.map(operands, |[incident, normal]| emit.fsub(incident, emit.fmul(twice, normal)))?
            }
            Glsl::Refract => {
                let cosine = emit.dot(&operand(1)?, &operand(0)?);
                let eta = emit.convert(Ir::FConvert, self.scalar(operands.word(2)?)?, emit.scalar(cosine));
                let (zero, one) = (emit.float_like(eta, 0.0), emit.float_like(eta, 1.0));
                let k = emit.fsub(one, emit.fmul(emit.fmul(eta, eta), emit.fsub(one, emit.fmul(cosine, cosine))));
                let (reflects, bend) =
                    (emit.op(Ir::FLt, &[k, zero]), emit.fadd(emit.fmul(eta, cosine), emit.op(Ir::Sqrt, &[k])));
                self.map(operands, |[incident, normal]| {
                    emit.select(reflects, zero, emit.fsub(emit.fmul(eta, incident), emit.fmul(bend, normal)))
                })?
            }
            _ => return Ok(None),
        }))
    }
}
