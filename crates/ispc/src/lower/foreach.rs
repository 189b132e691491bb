//! The four `foreach` statements.

use abreast_ir::{self as ir, BranchHint, Flags, Op, Unroll, Value};
use smallvec::smallvec;

use super::function::Lowering;
use super::operand::Operand;
use crate::operator::Binary;
use crate::tree::{Expr, Foreach, LocalId, Range, Statement};
use crate::types::Scalar;

/// One dimension of a `foreach`.
struct Axis {
    variable: LocalId,
    start: Value,
    end: Value,
    /// How far a gang reaches along it.
    extent: u32,
}

/// The extents of a tile, the outermost first. They are ispc's, so lanes meet the same neighbours.
fn tile(mut lanes: u32, dimensions: usize) -> impl Iterator<Item = u32> {
    (1..=dimensions).rev().map(move |left| {
        let extent = match left {
            1 => lanes,
            2 if lanes >= 16 => 4,
            _ if left <= lanes.ilog2() as usize => 2,
            _ => 1,
        };
        lanes /= extent;
        extent
    })
}

impl Lowering<'_, '_> {
    fn provide(&mut self, variable: LocalId, value: Value) {
        self.parameter(variable, &Operand::Parts(smallvec![value]));
    }

    pub fn foreach(&mut self, foreach: &Foreach) {
        let extents = tile(self.unit.options.target.width, foreach.dimensions.len());
        let axes = foreach.dimensions.iter().zip(extents).map(|(dimension, extent)| {
            let [start, end] = self.bounds(&dimension.range);
            Axis { variable: dimension.variable, start, end, extent }
        });
        let axes: Vec<Axis> = axes.collect();
        if axes.len() == 1 {
            return self.rows(&axes, foreach);
        }
        self.ir.open_unmasked(&[]);
        if foreach.is_tiled {
            let is_inside = self.ir.bool(true);
            self.tiles(&axes, &mut Vec::new(), is_inside, foreach);
        } else {
            self.rows(&axes, foreach);
        }
        self.ir.close();
    }

    fn bounds(&mut self, range: &Range) -> [Value; 2] {
        let (start, end) = (self.scalar(&range.start), self.scalar(&range.end));
        let Some(message) = &range.too_long else { return [start, end] };
        let end = self.ir.op(Op::SMax, &[start, end]);
        let least = self.ir.int(ir::Type::I64, i32::MIN.into());
        let limits = [self.ir.op(Op::SLe, &[least, start]), self.ir.op_int(Op::SLe, end, i32::MAX.into())];
        let reasons = [self.ir.op(Op::And, &limits), self.ir.op(Op::Eq, &[start, end])];
        let fits = self.ir.op(Op::Or, &reasons);
        self.assert(fits, message);
        [start, end].map(|bound| self.ir.convert(Op::Trunc, bound, ir::Scalar::I32))
    }

    /// Lanes spread along the last axis alone.
    fn rows(&mut self, axes: &[Axis], foreach: &Foreach) {
        let (axis, inner) = axes.split_first().expect("a foreach has a dimension");
        if !inner.is_empty() {
            return self.count_up(axis.start, axis.end, Unroll::Auto, |this, index| {
                this.provide(axis.variable, index);
                this.rows(inner, foreach);
            });
        }
        let index = self.ir.open_foreach(axis.start, axis.end, self.unroll(foreach.unroll));
        self.provide(axis.variable, index);
        self.statements(&foreach.body);
        self.ir.close();
    }

    /// `places` has the corner of the tile, and each lane's offset from it, along the axes before the next.
    fn tiles(&mut self, axes: &[Axis], places: &mut Vec<[Value; 2]>, is_inside: Value, foreach: &Foreach) {
        let Some((axis, inner)) = axes[places.len()..].split_first() else {
            self.ir.open_if(is_inside, BranchHint::Coherent, &[]);
            for (axis, place) in axes.iter().zip(places.iter()) {
                let index = self.ir.op_with(Op::Add, Flags::NO_SIGNED_WRAP, place);
                self.provide(axis.variable, index);
            }
            self.statements(&foreach.body);
            self.ir.close();
            return;
        };
        let lane = self.ir.op(Op::LaneIndex, &[]);
        let row = self.ir.op_int(Op::LShr, lane, inner.iter().map(|axis| i64::from(axis.extent.ilog2())).sum());
        let offset = self.ir.op_int(Op::And, row, (axis.extent - 1).into());
        let label = self.ir.open_loop(self.unroll(foreach.unroll.filter(|_| inner.is_empty())), &[axis.start], &[]);
        let corner = self.ir.params()[0];
        let is_done = self.ir.op(Op::SLe, &[axis.end, corner]);
        self.ir.exit_if(is_done, label, &[]);
        // A tile may reach past the greatest `int32`, so no index is formed that is not below the end.
        let left = self.ir.op(Op::Sub, &[axis.end, corner]);
        let length = self.ir.op_int(Op::UMin, left, axis.extent.into());
        let is_before_end = self.ir.op(Op::SLt, &[offset, length]);
        let is_inside = self.ir.op(Op::And, &[is_inside, is_before_end]);
        places.push([corner, offset]);
        self.tiles(axes, places, is_inside, foreach);
        let next = self.ir.op_with(Op::Add, Flags::NO_SIGNED_WRAP, &[corner, length]);
        self.ir.yield_values(&[next]);
        self.ir.close();
    }

    /// Runs `body` for groups of the active lanes, the lowest first. `group` is given a lane, by number and as a mask.
    fn for_groups(
        &mut self,
        group: impl FnOnce(&mut Self, Value, Value) -> Option<Value>,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let mut turn = self.ir.open_lanes();
        let group = group(self, turn.lane, turn.is_member);
        self.ir.open_turn(&mut turn, group);
        body(self, turn.lane);
        self.ir.close_lanes(turn);
    }

    /// Runs `body` once for each active lane, given as a uniform `i32`, with that lane alone on.
    pub fn for_each_lane(&mut self, body: impl FnOnce(&mut Self, Value)) {
        self.for_groups(|_, _, _| None, body);
    }

    /// Runs `body` once for each value that active lanes have, with those lanes on. `scalar` is none for pointers.
    pub fn for_each_value(&mut self, values: Value, scalar: Option<Scalar>, body: impl FnOnce(&mut Self, Value)) {
        let group = |this: &mut Self, lane, is_own| {
            let value = this.ir.op(Op::Extract, &[values, lane]);
            let is_equal = this.scalar_binary(Binary::Equal, values, value, scalar);
            // NaN is not equal to itself.
            Some(if scalar.is_some_and(Scalar::is_float) { this.ir.op(Op::Or, &[is_own, is_equal]) } else { is_equal })
        };
        self.for_groups(group, |this, lane| {
            let value = this.ir.op(Op::Extract, &[values, lane]);
            body(this, value);
        });
    }

    pub fn foreach_active(&mut self, variable: LocalId, body: &[Statement]) {
        self.for_each_lane(|this, lane| {
            let lane = this.ir.convert(Op::SExt, lane, ir::Scalar::I64);
            this.provide(variable, lane);
            this.statements(body);
        });
    }

    pub fn foreach_unique(&mut self, variable: LocalId, values: &Expr, body: &[Statement]) {
        let lowered = self.scalar(values);
        self.for_each_value(lowered, values.ty.scalar(), |this, value| {
            this.provide(variable, value);
            this.statements(body);
        });
    }
}
