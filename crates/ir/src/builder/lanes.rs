//! Lane form: loops over the active lanes, from the lowest up.

use crate::{BranchHint, Builder, Inst, Op, Scalar, Unroll, Value};

/// One turn of such a loop.
pub struct Turn {
    label: Inst,
    /// The lowest of the lanes that have not had a turn, as a uniform `i32`.
    pub lane: Value,
    /// True in that lane alone.
    pub is_member: Value,
    waiting: Value,
    /// A bit for each lane that waits for a later turn.
    rest: Value,
}

impl Builder<'_> {
    pub fn open_lanes(&mut self) -> Turn {
        let active = self.op(Op::Active, &[]);
        let all = self.op(Op::Ballot, &[active]);
        let label = self.open_loop(Unroll::Never, &[all], &[]);
        let waiting = self.params()[0];
        let lane = self.op(Op::TrailingZeros, &[waiting]);
        let (lane, lane_index) = (self.convert(Op::Trunc, lane, Scalar::I32), self.op(Op::LaneIndex, &[]));
        let (is_member, below) = (self.op(Op::Eq, &[lane_index, lane]), self.op_int(Op::Sub, waiting, 1));
        Turn { label, lane, is_member, waiting, rest: self.op(Op::And, &[waiting, below]) }
    }

    /// Opens the code that runs with the turn's lane on, or with all of a `group` that includes it.
    pub fn open_turn(&mut self, turn: &mut Turn, group: Option<Value>) {
        if let Some(group) = group {
            let members = self.op(Op::Ballot, &[group]);
            let outsiders = self.op(Op::Not, &[members]);
            (turn.is_member, turn.rest) = (group, self.op(Op::And, &[turn.waiting, outsiders]));
        }
        self.open_if(turn.is_member, BranchHint::Likely, &[]);
    }

    /// Closes the turn and the loop.
    pub fn close_lanes(&mut self, turn: Turn) {
        self.close();
        let is_done = self.op_int(Op::Eq, turn.rest, 0);
        self.exit_if(is_done, turn.label, &[]);
        self.yield_values(&[turn.rest]);
        self.close();
    }
}
