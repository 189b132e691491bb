//! The operations on matrices.

use abreast_ir::matrix::{Product, Transfer};
use abreast_ir::{InstData, Mode, Op};

use crate::datum::{Cell, Datum};
use crate::gang::Frame;
use crate::memory::bytes_of;
use crate::operation::in_lane;
use crate::races::AccessKind;
use crate::{Fault, FaultKind, Machine};

impl Machine<'_> {
    pub(crate) fn matrix(&mut self, frame: &Frame, op: Op, data: &InstData, args: &[u64]) -> Result<(), Fault> {
        let code = args[args.len() - 1];
        match op {
            Op::MultiplyMatrices => self.multiply(Product::from_code(code).expect("it is verified"), args),
            _ => {
                let mode = frame.function.as_deref(data.args[1]).map_or(Mode::Buffer, |(deref, _)| deref.mode);
                self.transfer(Transfer::from_code(code).expect("it is verified"), op, mode, data, args)
            }
        }
    }

    fn transfer(&mut self, shape: Transfer, op: Op, mode: Mode, data: &InstData, args: &[u64]) -> Result<(), Fault> {
        let (Transfer { stored, held, .. }, [matrix, base, offset, stride, size]) =
            (shape, [0, 1, 2, 3, 4].map(|at| args[at]));
        let convert = |cell, from, to| {
            if from == to { cell } else { in_lane(Op::FConvert, &[from], &[Datum::Uniform(cell)], 0, to) }
        };
        for (line, at) in (0..shape.lines).flat_map(|line| (0..shape.length).map(move |at| (line, at))) {
            let element = line * shape.steps()[0] + at * shape.steps()[1];
            let (own, lane) = (matrix + u64::from(element) * bytes_of(held), element as usize % self.width);
            let place =
                offset.wrapping_add(stride.wrapping_mul(line.into())).wrapping_add(u64::from(at) * bytes_of(stored));
            let (address, is_inside) = (base.wrapping_add(place), place < size.saturating_sub(bytes_of(stored) - 1));
            let kind = match op {
                _ if !is_inside && self.options.check => {
                    let message = format!("out of bounds: a matrix reaches offset {place} of {size} bytes");
                    return Err(Fault::new(FaultKind::OutOfBounds, message));
                }
                Op::LoadMatrix => {
                    let cell = if is_inside { self.memory.read(address, stored)? } else { Cell::known(0) };
                    self.memory.write(own, held, convert(cell, stored, held))?;
                    AccessKind::Read
                }
                _ if is_inside => {
                    let cell = convert(self.memory.read(own, held)?, held, stored);
                    if mode == Mode::Buffer {
                        self.observe(&Datum::Uniform(cell), stored, 1 << lane, "is stored in a buffer")?;
                    }
                    self.memory.write(address, stored, cell)?;
                    AccessKind::Write(cell.bits)
                }
                _ => continue,
            };
            if let (Some(races), Mode::Shared) = (&mut self.races, mode) {
                races.note(address, lane, kind, data.span)?;
            }
        }
        Ok(())
    }

    fn multiply(&mut self, shape: Product, args: &[u64]) -> Result<(), Fault> {
        let (Product { rows, columns, terms, scalar, .. }, [down, along]) = (shape, shape.left_steps());
        let address = |operand: usize, element: u32| args[operand] + u64::from(element) * bytes_of(scalar);
        let apply = |op, cells: &[Cell]| {
            in_lane(
                op,
                &[scalar; 3][..cells.len()],
                &cells.iter().map(|&it| Datum::Uniform(it)).collect::<Vec<_>>(),
                0,
                scalar,
            )
        };
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let mut sum = self.memory.read(address(3, row * columns + column), scalar)?;
            for term in 0..terms {
                let left = self.memory.read(address(1, row * down + term * along), scalar)?;
                let right = self.memory.read(address(2, term * columns + column), scalar)?;
                sum = match scalar.is_float() {
                    true => apply(Op::MulAdd, &[left, right, sum]),
                    false => apply(Op::Add, &[apply(Op::Mul, &[left, right]), sum]),
                };
            }
            self.memory.write(address(0, row * columns + column), scalar, sum)?;
        }
        Ok(())
    }
}
