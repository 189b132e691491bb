//! Carrying values to uses outside their regions, for code whose definitions only come before their uses.
//!
//! ```text
//! block { %1 = add %a, %b }          %home = local
//! %2 = mul %1, %1               ─►   block { %1 = add %a, %b; store %home, %1 }
//!                                    %3 = load %home; %2 = mul %3, %3
//! ```

use std::mem;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Access, Builder, Function, Inst, MemType, Region, Value, Values};

/// How values are carried. A deref is always built again.
pub trait Carrier {
    /// The region at whose start new variables are declared.
    fn scope(&self) -> Region;

    /// Whether to compute the value again where it is used.
    fn recomputes(&self, _value: Value) -> bool {
        false
    }

    /// A variable that holds a value which no instruction defines.
    fn home(&self, _value: Value) -> Option<Value> {
        None
    }

    /// The type of a new variable for the value, and how to store to it.
    fn storage(&self, function: &Function, value: Value) -> (MemType, Access) {
        (MemType::value(function.ty(value)).per_lane(), Access::default())
    }
}

/// Keeps each value in a variable with an element for each lane.
impl Carrier for Region {
    fn scope(&self) -> Region {
        *self
    }
}

pub fn repair_scopes(function: &mut Function, carrier: &impl Carrier) {
    let Some(body) = function.body else { return };
    let declarations = function.new_region(&[]);
    let mut repair = Repair {
        function,
        carrier,
        declarations,
        visible: SecondaryMap::new(),
        copies: FxHashMap::default(),
        originals: FxHashMap::default(),
        variables: FxHashMap::default(),
    };
    repair.fetch_in(body);
    if !repair.variables.is_empty() {
        repair.store_in(body);
        let declarations = mem::take(&mut function[declarations].insts);
        function[carrier.scope()].insts.splice(0..0, declarations);
    }
}

struct Repair<'a, C> {
    function: &'a mut Function,
    carrier: &'a C,
    declarations: Region,
    visible: SecondaryMap<Value, bool>,
    /// The latest stand-in for each value.
    copies: FxHashMap<Value, Value>,
    /// What each stand-in stands for. An instruction that is repeated may have stand-ins among its arguments.
    originals: FxHashMap<Value, Value>,
    variables: FxHashMap<Value, (Value, Access)>,
}

impl<C: Carrier> Repair<'_, C> {
    fn set_visible(&mut self, values: Values, visible: bool) {
        values.into_iter().for_each(|value| self.visible[value] = visible);
    }

    fn fetch_in(&mut self, region: Region) {
        self.set_visible(self.function[region].params.clone(), true);
        for inst in mem::take(&mut self.function[region].insts) {
            self.function[inst].args = self.fetch_args(inst, region);
            self.function[region].insts.push(inst);
            for inner in self.function[inst].regions.clone() {
                self.fetch_in(inner);
            }
            self.set_visible(self.function[inst].results.clone(), true);
        }
        self.set_visible(self.function[region].params.clone(), false);
        for inst in self.function[region].insts.clone() {
            self.set_visible(self.function[inst].results.clone(), false);
        }
    }

    fn fetch_args(&mut self, inst: Inst, region: Region) -> Values {
        self.function[inst].args.clone().into_iter().map(|arg| self.fetch(arg, region)).collect()
    }

    /// A value equal to `value` that is visible at the end of `region`.
    fn fetch(&mut self, value: Value, region: Region) -> Value {
        if self.visible[value] || self.function.is_constant(value) {
            return value;
        }
        let value = self.originals.get(&value).copied().unwrap_or(value);
        if let Some(&copy) = self.copies.get(&value).filter(|&&copy| self.visible[copy]) {
            return copy;
        }
        let is_recomputed = self.function.as_deref(value).is_some() || self.carrier.recomputes(value);
        let copy = match self.function.def_inst(value).filter(|_| is_recomputed) {
            Some(inst) => {
                let args = self.fetch_args(inst, region);
                let (kind, ty) = (self.function[inst].kind.clone(), self.function.ty(value));
                Builder::at_end(self.function, region).value(kind, &args, ty)
            }
            None => {
                let variable = self.carrier.home(value).unwrap_or_else(|| self.variable(value));
                Builder::at_end(self.function, region).load(variable)
            }
        };
        self.visible[copy] = true;
        self.copies.insert(value, copy);
        self.originals.insert(copy, value);
        copy
    }

    fn variable(&mut self, value: Value) -> Value {
        let declare = || {
            let (ty, access) = self.carrier.storage(self.function, value);
            (Builder::at_end(self.function, self.declarations).local(ty), access)
        };
        self.variables.entry(value).or_insert_with(declare).0
    }

    fn store_in(&mut self, region: Region) {
        let insts = mem::take(&mut self.function[region].insts);
        self.store(self.function[region].params.clone(), region);
        for inst in insts {
            self.function[region].insts.push(inst);
            for inner in self.function[inst].regions.clone() {
                self.store_in(inner);
            }
            self.store(self.function[inst].results.clone(), region);
        }
    }

    fn store(&mut self, values: Values, region: Region) {
        for value in values {
            if let Some(&(variable, access)) = self.variables.get(&value) {
                Builder::at_end(self.function, region).store_with(variable, value, access);
            }
        }
    }
}
