//! Addresses, and the loads, stores and copies of whole values.

use abreast_ir::{self as ir, Access, Mode, Op, Unroll, Value, Values};

use super::function::Lowering;
use super::operand::{Address, Lanes, Operand};
use super::types::parts;
use crate::tree::Initialiser;
use crate::types::{Kind, Rate, Type};

/// Arrays of up to this many scalars are handled without a loop, so that they can be split into variables.
const STRAIGHT_LENGTH: u32 = 16;

/// Whether an aggregate has only uniform parts, and so few that they can be held at once.
fn is_short_and_uniform(ty: &Type) -> bool {
    fn fits(ty: &Type, room: &mut u32) -> bool {
        let Some(left) = room.checked_sub(1).filter(|_| !ty.is_varying() && !ty.is_soa()) else { return false };
        *room = left;
        let mut indices = 0..ty.length().filter(|_| ty.is_aggregate()).unwrap_or(0) as usize;
        indices.all(|index| ty.part(index).is_some_and(|part| fits(&part, room)))
    }
    fits(ty, &mut (3 * STRAIGHT_LENGTH))
}

impl Lowering<'_, '_> {
    pub fn pointing_to(&mut self, pointer: Value, ty: &Type) -> Address {
        let memory_type = self.unit.memory_type(ty);
        let is_typed = self.ir.function.as_deref(pointer).is_some_and(|(deref, _)| deref.ty == memory_type);
        Address::new(if is_typed { pointer } else { self.ir.cast(pointer, Mode::Generic, memory_type) }, ty)
    }

    /// Where a pointer or a slice points.
    pub fn follow(&mut self, pointer: &[Value], pointee: &Type) -> Address {
        Address { slice: pointer.get(1).copied(), ..self.pointing_to(pointer[0], pointee) }
    }

    pub fn temporary(&mut self, ty: &Type) -> Address {
        let properties = ir::Local { align: self.unit.program.layouts.of(ty).alignment, debug: None };
        Address::new(self.ir.local_with(self.unit.memory_type(ty), properties), ty)
    }

    /// The address of a copy of `value` as a `ty`.
    pub fn copied(&mut self, value: &Operand, ty: &Type) -> Address {
        if let Operand::Fresh(address) = value
            && address.ty.matches(ty)
        {
            return address.clone();
        }
        let copy = self.temporary(ty);
        self.store(&copy, value, Lanes::All);
        copy
    }

    /// One scalar of `soa<>` data has an ordinary address.
    fn part_of(&mut self, whole: &Address, deref: Value, ty: Type) -> Address {
        match whole.slice {
            Some(index) if ty.ir().is_some() => {
                Address::new(self.ir.element(deref, index), &ty.with_rate(Rate::Uniform))
            }
            slice => Address { deref, slice, ty },
        }
    }

    /// Of an array or a short vector.
    pub fn element(&mut self, whole: &Address, index: Value) -> Address {
        let array =
            if matches!(whole.ty.kind, Kind::Vector(..)) { self.ir.member(whole.deref, 0) } else { whole.deref };
        let deref = self.ir.element(array, index);
        self.part_of(whole, deref, whole.ty.element().expect("the checker saw an array"))
    }

    /// A member or an element.
    pub fn part(&mut self, whole: &Address, index: u32) -> Address {
        if !matches!(whole.ty.kind, Kind::Struct(_)) {
            let index = self.count(index);
            return self.element(whole, index);
        }
        let deref = self.ir.member(whole.deref, index);
        self.part_of(whole, deref, whole.ty.part(index as usize).expect("the checker saw this member"))
    }

    fn count(&mut self, count: u32) -> Value {
        self.ir.int(if count > i32::MAX as u32 { ir::Type::I64 } else { ir::Type::I32 }, count.into())
    }

    /// The derefs of the parts of a value that is no aggregate, each with what an access of the whole knows of it.
    fn leaves(&mut self, address: &Address) -> Vec<(Value, Access)> {
        let derefs = match address.ty.kind {
            Kind::Vector(_, length) => (0..length).map(|index| self.part(address, index).deref).collect(),
            Kind::Slice(_) => (0..2).map(|index| self.ir.member(address.deref, index)).collect(),
            _ => Values::from_slice(&[address.deref]),
        };
        let is_padded =
            matches!(address.ty.kind, Kind::Vector(_, 3)) && !address.ty.is_varying() && !address.ty.is_soa();
        let access = |index| Access { padded: is_padded && address.slice.is_none() && index == 2, ..Access::default() };
        derefs.into_iter().enumerate().map(|(index, deref)| (deref, access(index))).collect()
    }

    pub fn load_parts(&mut self, address: &Address) -> Values {
        self.leaves(address).into_iter().map(|(leaf, access)| self.ir.load_with(leaf, access)).collect()
    }

    pub fn load(&mut self, address: Address) -> Operand {
        if address.is_aggregate() { Operand::Memory(address) } else { Operand::Parts(self.load_parts(&address)) }
    }

    pub fn store(&mut self, to: &Address, value: &Operand, lanes: Lanes) {
        match value {
            Operand::Parts(values) => {
                let all_lanes = lanes == Lanes::All && to.ty.is_varying();
                for ((leaf, access), &value) in self.leaves(to).into_iter().zip(values) {
                    self.ir.store_with(leaf, value, Access { all_lanes, ..access });
                }
            }
            // With all the loads first, neighbours can be moved together although the two may overlap.
            Operand::Memory(from) | Operand::Fresh(from) if is_short_and_uniform(&to.ty) => {
                let [to, from] = [to, from].map(|whole| self.simple_parts(whole));
                let values: Vec<Operand> = from.into_iter().map(|part| self.load(part)).collect();
                to.iter().zip(&values).for_each(|(part, value)| self.store(part, value, lanes));
            }
            Operand::Memory(from) | Operand::Fresh(from) => self.for_parts(to, 0, |this, to, part| {
                let from = part(this, from);
                let value = this.load(from);
                this.store(to, &value, lanes);
            }),
        }
    }

    /// The parts of a value that are no aggregates, at any depth.
    fn simple_parts(&mut self, whole: &Address) -> Vec<Address> {
        if !whole.is_aggregate() {
            return vec![whole.clone()];
        }
        let parts: Vec<Address> = (0..whole.ty.length().unwrap_or(0)).map(|index| self.part(whole, index)).collect();
        parts.iter().flat_map(|part| self.simple_parts(part)).collect()
    }

    /// Visits the parts of an aggregate from `first` on, each with a way to find the same part of another.
    fn for_parts(
        &mut self,
        whole: &Address,
        first: u32,
        mut visit: impl FnMut(&mut Self, &Address, &dyn Fn(&mut Self, &Address) -> Address),
    ) {
        let length = whole.ty.length().unwrap_or(0);
        let longest =
            whole.ty.element().map_or(u32::MAX, |element| if element.is_aggregate() { 1 } else { STRAIGHT_LENGTH });
        if length - first <= longest {
            for index in first..length {
                let part = self.part(whole, index);
                visit(self, &part, &|this, other| this.part(other, index));
            }
            return;
        }
        let end = self.count(length);
        let start = self.ir.int(self.ir.ty(end), first.into());
        self.count_up(start, end, Unroll::Auto, |this, index| {
            let element = this.element(whole, index);
            visit(this, &element, &|this, other| this.element(other, index));
        });
    }

    /// A loop over a uniform range.
    pub fn count_up(&mut self, start: Value, end: Value, unroll: Unroll, body: impl FnOnce(&mut Self, Value)) {
        let label = self.ir.open_loop(unroll, &[start], &[]);
        let index = self.ir.params()[0];
        let is_done = self.ir.op(Op::SLe, &[end, index]);
        self.ir.exit_if(is_done, label, &[]);
        body(self, index);
        let step = self.ir.int(self.ir.ty(index), 1);
        let next = self.ir.op_with(Op::Add, ir::Flags::NO_SIGNED_WRAP, &[index, step]);
        self.ir.yield_values(&[next]);
        self.ir.close();
    }

    pub fn zeros(&mut self, ty: &Type) -> Values {
        parts(ty).into_iter().map(|scalar| self.ir.int(scalar, 0)).collect()
    }

    fn clear(&mut self, address: &Address, lanes: Lanes) {
        if address.is_aggregate() {
            return self.for_parts(address, 0, |this, part, _| this.clear(part, lanes));
        }
        let zeros = Operand::Parts(self.zeros(&address.ty));
        self.store(address, &zeros, lanes);
    }

    pub fn initialise(&mut self, address: &Address, initialiser: &Initialiser, lanes: Lanes) {
        match initialiser {
            Initialiser::Value(value) => {
                let value = self.operand(value);
                self.store(address, &value, lanes);
            }
            Initialiser::List(given) => {
                for (index, initialiser) in (0..).zip(given) {
                    let part = self.part(address, index);
                    self.initialise(&part, initialiser, lanes);
                }
                self.for_parts(address, given.len() as u32, |this, part, _| this.clear(part, lanes));
            }
        }
    }
}
