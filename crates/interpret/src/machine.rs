//! The state of a running program, and the ways into it.

use std::io::Write;

use abreast_base::Span;
use abreast_ir::{Address, Form, Func, Global, Layout, Mode, Module, Scalar};
use cranelift_entity::PrimaryMap;

use crate::conflicts::Conflicts;
use crate::datum::{Cell, Data, Datum, Mask, all_on, lanes};
use crate::gang::{Gang, Pause};
use crate::memory::{Memory, Origin};
use crate::races::Races;
use crate::{Fault, FaultKind};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also stop where an uninitialised value is observed, and at races on shared memory.
    pub check: bool,
    /// Stop after this many instructions.
    pub steps: Option<u64>,
}

pub struct Machine<'a> {
    pub(crate) module: &'a Module,
    pub(crate) layout: Layout,
    /// The lanes that control flow tells apart: the width in lane form, and one in gang form.
    pub(crate) width: usize,
    pub(crate) options: Options,
    pub(crate) memory: Memory,
    pub(crate) functions: PrimaryMap<Func, u64>,
    pub(crate) globals: PrimaryMap<Global, u64>,
    pub(crate) out: &'a mut dyn Write,
    pub(crate) error: &'a mut dyn Write,
    pub(crate) steps: u64,
    pub(crate) task_depth: usize,
    /// While a workgroup is being checked.
    pub(crate) races: Option<Races>,
    /// While an ISPC program is.
    pub(crate) conflicts: Option<Conflicts>,
}

impl<'a> Machine<'a> {
    /// Lays out and initialises the globals. What the program prints goes to `out` and `error`.
    pub fn new(
        module: &'a Module,
        options: Options,
        out: &'a mut dyn Write,
        error: &'a mut dyn Write,
    ) -> Result<Machine<'a>, Fault> {
        if module.pointer_bytes != 8 {
            return Err(Fault::new(FaultKind::Unsupported, "the interpreter needs a target with 64-bit pointers"));
        }
        let layout = module.layout();
        let mut machine = Machine {
            module,
            layout,
            width: if module.form == Form::Lane { layout.width as usize } else { 1 },
            options,
            memory: Memory::new(),
            functions: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            out,
            error,
            steps: 0,
            task_depth: 0,
            races: None,
            conflicts: None,
        };
        machine.place_symbols()?;
        machine.initialise_globals()?;
        Ok(machine)
    }

    fn place_symbols(&mut self) -> Result<(), Fault> {
        for func in self.module.functions.keys() {
            self.functions.push(self.memory.allocate(Origin::Function(func), 0, true)?);
        }
        for global in self.module.globals.values() {
            let (size, zeroed) = (global.ty.size(self.layout), global.initialiser.is_some());
            self.globals.push(self.memory.allocate(Origin::Named(global.name.clone()), size, zeroed)?);
        }
        Ok(())
    }

    fn initialise_globals(&mut self) -> Result<(), Fault> {
        for (global, data) in &self.module.globals {
            let (Some(initialiser), start) = (&data.initialiser, self.globals[global]) else { continue };
            self.memory.write_bytes(start, &initialiser.bytes)?;
            for relocation in &initialiser.relocations {
                let address = match relocation.address {
                    Address::Function(func) => self.functions[func],
                    Address::Global(global, offset) => self.globals[global].wrapping_add_signed(offset),
                };
                self.memory.write(start + relocation.offset, Scalar::Ptr, Cell::known(address))?;
            }
            if data.mode == Mode::Constant {
                self.memory.make_constant(start);
            }
        }
        Ok(())
    }

    /// The address of a new object with these contents. Reports call it `name`.
    pub fn allocate(&mut self, name: &str, bytes: &[u8]) -> Result<u64, Fault> {
        let address = self.memory.allocate(Origin::Named(name.into()), bytes.len() as u64, true)?;
        self.memory.write_bytes(address, bytes).map(|()| address)
    }

    /// The address of a new object that is some bytes of another.
    pub fn window(&mut self, name: &str, address: u64, size: u64) -> Result<u64, Fault> {
        self.memory.window(Origin::Named(name.into()), address, size)
    }

    /// Makes the whole of the object at `address` uninitialised.
    pub fn forget(&mut self, address: u64) {
        self.memory.forget(address);
    }

    pub fn read(&self, address: u64, size: u64) -> Result<Vec<u8>, Fault> {
        self.memory.read_bytes(address, size)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.memory.write_bytes(address, bytes)
    }

    /// Calls a function with all lanes on. Each argument and result has the bits of one value for the gang, or of one
    /// for each lane. In gang form the mask may be left out.
    pub fn call(&mut self, func: Func, args: &[Vec<u64>]) -> Result<Vec<Vec<u64>>, Fault> {
        let results = self.call_with(func, args.iter().map(|bits| Datum::from_bits(bits)).collect())?;
        Ok(results.iter().map(|result| result.cells().iter().map(|cell| cell.bits).collect()).collect())
    }

    pub(crate) fn call_with(&mut self, func: Func, args: Data) -> Result<Data, Fault> {
        let mut gang = self.start(func, args, all_on(self.width))?;
        match self.resume(&mut gang)? {
            Pause::Returned(results) => Ok(results),
            Pause::Barrier => {
                Err(self.locate(Fault::new(FaultKind::Unsupported, "a barrier outside a workgroup"), &gang))
            }
        }
    }

    pub(crate) fn start(&mut self, func: Func, mut args: Data, mask: Mask) -> Result<Gang<'a>, Fault> {
        let function = &self.module.functions[func];
        let params = &function.signature.params;
        if self.module.form == Form::Gang && function.signature.takes_mask && args.len() + 1 == params.len() {
            args.push(Datum::known(1));
        }
        if function.body.is_none() || args.len() != params.len() {
            let message = format!("`{}` is not defined as a function with {} parameters", function.name, args.len());
            return Err(Fault::new(FaultKind::Unsupported, message));
        }
        Ok(Gang::new(function, args, mask))
    }

    /// Adds the place, the mask and the callers to a fault.
    pub(crate) fn locate(&self, mut fault: Fault, gang: &Gang) -> Fault {
        if self.width > 1 && fault.diagnostic.span == Span::NONE {
            let bits: Vec<String> = (0..self.width).map(|lane| (gang.mask() >> lane & 1).to_string()).collect();
            fault = fault.with_values("mask", format!("[{}]", bits.join(", ")));
        }
        fault.at(gang.spans())
    }

    /// In the checked mode, a fault if one of these lanes is not initialised. `usage` says what is done with it.
    pub(crate) fn observe(&self, datum: &Datum, scalar: Scalar, mask: Mask, usage: &str) -> Result<(), Fault> {
        match lanes(if self.options.check { mask } else { 0 }).find(|&lane| datum.at(lane).unknown != 0) {
            None => Ok(()),
            Some(lane) => Err(Fault::new(FaultKind::Uninitialised, format!("an uninitialised value {usage}"))
                .in_lane(lane)
                .with_values("values", datum.describe(scalar))),
        }
    }
}
