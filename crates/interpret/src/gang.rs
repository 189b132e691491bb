//! The state of a gang. It is all data, so that a gang can wait at a barrier and recurse deeply.

use abreast_base::Span;
use abreast_ir::{Function, Inst, InstKind, Region, Scalar, Value, ValueDef};

use crate::datum::{Cell, Data, Datum, Mask, all_on};

pub(crate) enum Pause {
    Returned(Data),
    Barrier,
}

pub(crate) struct Gang<'a> {
    pub frames: Vec<Frame<'a>>,
}

/// A function that is running.
pub(crate) struct Frame<'a> {
    pub function: &'a Function,
    pub mask: Mask,
    /// The instruction that is running.
    pub current: Option<Inst>,
    pub values: Vec<Datum>,
    pub scopes: Vec<Scope>,
}

/// A construct that is running, or the function's body.
pub(crate) struct Scope {
    pub construct: Option<Inst>,
    pub region: Region,
    pub next: usize,
    /// The mask outside the construct.
    pub outer: Mask,
    /// The lanes that wait at the end, and their results.
    pub arrived: Mask,
    pub results: Data,
    /// The objects that end with the region.
    pub locals: Vec<u64>,
    pub pending: Pending,
}

/// What a construct has left to run when its region ends.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Nothing,
    Else(Region, Mask),
    Indices { first: i64, end: i64 },
}

impl<'a> Gang<'a> {
    pub fn new(function: &'a Function, args: Data, mask: Mask) -> Gang<'a> {
        Gang { frames: vec![Frame::new(function, args, mask)] }
    }

    pub fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the gang is running")
    }

    pub fn mask(&self) -> Mask {
        self.frames.last().map_or(0, |frame| frame.mask)
    }

    /// The instruction that is running in each function.
    pub fn position(&self) -> impl Iterator<Item = Option<Inst>> {
        self.frames.iter().map(|frame| frame.current)
    }

    /// Their places, innermost first.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let span = |frame: &Frame| frame.current.map(|inst| frame.function[inst].span);
        self.frames.iter().rev().filter_map(span).filter(|&span| span != Span::NONE)
    }
}

impl<'a> Frame<'a> {
    pub fn new(function: &'a Function, args: Data, mask: Mask) -> Frame<'a> {
        let body = function.body.expect("the function is defined");
        let values = vec![Datum::known(0); function.value_count()];
        let mut frame = Frame { function, mask, current: None, values, scopes: Vec::new() };
        frame.open(None, body, Pending::Nothing);
        frame.set(&function[body].params, args);
        frame
    }

    pub fn get(&self, value: Value) -> Datum {
        match self.function.def(value) {
            ValueDef::Result(_) | ValueDef::Param(_) => self.values[value.as_u32() as usize].clone(),
            ValueDef::Constant(bits) => Datum::known(*bits),
            ValueDef::Lanes(lanes) => Datum::from_bits(lanes),
            ValueDef::Unspecified => Datum::Uniform(Cell::unspecified(self.scalar(value))),
        }
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.function.ty(value).scalar
    }

    pub fn set(&mut self, values: &[Value], data: impl IntoIterator<Item = Datum>) {
        for (value, datum) in values.iter().zip(data) {
            self.values[value.as_u32() as usize] = datum;
        }
    }

    pub fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the function is running")
    }

    pub fn open(&mut self, construct: Option<Inst>, region: Region, pending: Pending) {
        let (outer, results, locals) = (self.mask, Data::new(), Vec::new());
        self.scopes.push(Scope { construct, region, next: 0, outer, arrived: 0, results, locals, pending });
    }

    pub fn kind_of(&self, scope: &Scope) -> Option<&'a InstKind> {
        scope.construct.map(|construct| &self.function[construct].kind)
    }

    /// Sends the active lanes to the end of the scope at `depth`.
    pub fn arrive(&mut self, depth: usize, results: Data, width: usize) {
        let unmasked =
            self.scopes[depth..].iter().filter(|scope| matches!(self.kind_of(scope), Some(InstKind::Unmasked)));
        let mask = unmasked.fold(self.mask, |mask, scope| mask & scope.outer);
        let target = &mut self.scopes[depth];
        if target.arrived == 0 {
            target.results = results;
        } else if mask != 0 {
            target.results.iter_mut().zip(&results).for_each(|(old, new)| old.blend(new, mask, width));
        }
        target.arrived |= mask;
    }

    /// Starts what the innermost construct has left to run, if anything.
    pub fn start_pending(&mut self, width: usize) -> bool {
        let scope = self.scope();
        scope.next = 0;
        match std::mem::replace(&mut scope.pending, Pending::Nothing) {
            Pending::Else(region, mask) if mask != 0 => (scope.region, self.mask) = (region, mask),
            Pending::Indices { first, end } if first < end => {
                scope.pending = Pending::Indices { first: first + width as i64, end };
                let region = scope.region;
                let index = Datum::from_fn(width, |lane| Cell::known(u64::from((first + lane as i64) as u32)));
                self.set(&self.function[region].params, [index]);
                self.mask = all_on(width.min((end - first) as usize));
            }
            _ => return false,
        }
        true
    }
}
