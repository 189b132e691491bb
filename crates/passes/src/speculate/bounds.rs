//! Comparisons in 64 bits, of which only the strictest between the same two values is made. The taps of a stencil then share
//! their tests.

use abreast_ir::{Builder, Op, Type, Value};

/// A value that has been extended to 64 bits, if any, plus a constant.
#[derive(Clone, Copy)]
pub struct End {
    pub base: Option<Value>,
    pub offset: i64,
}

impl End {
    pub fn constant(offset: i64) -> End {
        End { base: None, offset }
    }

    pub fn plus(self, offset: i64) -> End {
        End { offset: self.offset + offset, ..self }
    }

    pub fn build(self, out: &mut Builder) -> Value {
        match self.base {
            Some(base) => out.op_int(Op::Add, base, self.offset),
            None => out.int(Type::I64, self.offset),
        }
    }
}

/// Each says that its first end is at most the base of its second.
#[derive(Default)]
pub struct Bounds(Vec<(End, Option<Value>)>);

impl Bounds {
    pub fn require_at_most(&mut self, lesser: End, greater: End) {
        let lesser = lesser.plus(-greater.offset);
        match self.0.iter_mut().find(|(known, limit)| (known.base, *limit) == (lesser.base, greater.base)) {
            Some((known, _)) => known.offset = known.offset.max(lesser.offset),
            None => self.0.push((lesser, greater.base)),
        }
    }

    pub fn build(&self, out: &mut Builder) -> Vec<Value> {
        let test = |&(lesser, base): &(End, Option<Value>)| {
            let ends = match base {
                Some(_) => [lesser, End { base, offset: 0 }],
                None => [End { offset: 0, ..lesser }, End::constant(-lesser.offset)],
            };
            let ends = ends.map(|end| end.build(out));
            out.op(Op::SLe, &ends)
        };
        self.0.iter().map(test).collect()
    }
}
