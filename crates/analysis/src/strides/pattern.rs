//! How far each lane is from the first, where that is a constant.

use std::rc::Rc;

use abreast_ir::{Function, Op, Scalar, Value};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// With this stride; 0 for uniform.
    Linear(i64),
    /// No stride gives these.
    Irregular(Rc<[i64]>),
}

impl Pattern {
    pub const UNIFORM: Pattern = Pattern::Linear(0);

    /// That of the numbers which `at` gives for the lanes.
    pub fn from_fn(lanes: u32, at: impl Fn(u32) -> Option<i64>) -> Option<Pattern> {
        let first = at(0)?;
        let offsets: Vec<i64> = (0..lanes).map(|lane| at(lane)?.checked_sub(first)).collect::<Option<_>>()?;
        let is_linear = (0..).zip(&offsets).all(|(lane, &offset)| offsets[1].checked_mul(lane) == Some(offset));
        Some(if is_linear { Pattern::Linear(offsets[1]) } else { Pattern::Irregular(offsets.into()) })
    }

    /// That of an integer which [is made from the lane's number](super::aligned::is_of_lane).
    pub fn of_lane(function: &Function, value: Value, lanes: u32) -> Option<Pattern> {
        let scalar = Some(function.ty(value).scalar).filter(|it| it.is_int())?;
        Pattern::from_fn(lanes, |lane| Some(scalar.signed(bits_in_lane(function, value, lane)?)))
    }

    pub fn stride(&self) -> Option<i64> {
        if let Pattern::Linear(stride) = self { Some(*stride) } else { None }
    }

    pub fn at(&self, lane: u32) -> i64 {
        match self {
            Pattern::Linear(stride) => stride.saturating_mul(lane.into()),
            Pattern::Irregular(offsets) => offsets[lane as usize],
        }
    }

    /// The least and the greatest offset.
    pub fn bounds(&self, lanes: u32) -> [i64; 2] {
        (0..lanes).map(|lane| self.at(lane)).fold([0, 0], |[least, most], it| [least.min(it), most.max(it)])
    }
}

fn bits_in_lane(function: &Function, value: Value, lane: u32) -> Option<u64> {
    match function.as_op(value) {
        Some((Op::LaneIndex, _)) => Some(lane.into()),
        Some((op, args)) => {
            let types: SmallVec<[Scalar; 4]> = args.iter().map(|&arg| function.ty(arg).scalar).collect();
            let bits: Option<SmallVec<[u64; 4]>> = args.iter().map(|&arg| bits_in_lane(function, arg, lane)).collect();
            op.fold(&types, &bits?, function.ty(value).scalar)
        }
        None => function.as_bits(value),
    }
}
