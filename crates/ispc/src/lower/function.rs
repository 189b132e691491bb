//! The frame of a function: its parameters, its variables and its result.

use std::sync::Arc;

use abreast_ir::{self as ir, Builder, Func, Inst, Value, Values};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use super::operand::{Address, Lanes, Operand};
use super::types::{Entry, parts, returns_in_memory};
use crate::ids::FunctionId;
use crate::tree::{Body, Expr, Function, Label, LocalId, Statement, StatementKind, Variable};
use crate::types::{Convention, Scalar, Type};

pub struct Lowering<'a, 'p> {
    pub unit: &'a mut ModuleLowering<'p>,
    pub ir: Builder<'a>,
    pub function: &'p Function,
    pub body: &'p Body,
    pub locals: SecondaryMap<LocalId, Option<Value>>,
    pub labels: FxHashMap<Label, Inst>,
    /// In a task, the values of `taskIndex` and its kin.
    pub task_variables: Values,
    /// Where the task system keeps track of this call's launches.
    pub task_handle: Option<Value>,
    /// The variable in which a debugger finds the mask.
    pub shown_mask: Option<Value>,
    result: Option<Address>,
    /// The block that `return` leaves.
    end: Option<Inst>,
}

pub fn build(unit: &mut ModuleLowering, func: Func, id: FunctionId, entry: Entry) -> ir::Function {
    let mut built = unit.module.functions[func].declaration();
    let function = &unit.program.functions[id];
    let mut lowering = Lowering {
        unit,
        ir: Builder::define(&mut built),
        function,
        body: function.body.as_ref().expect("only definitions are built"),
        locals: SecondaryMap::new(),
        labels: FxHashMap::default(),
        task_variables: Values::new(),
        task_handle: None,
        shown_mask: None,
        result: None,
        end: None,
    };
    let results = if function.signature.convention == Convention::Task && entry == Entry::Ispc {
        lowering.task(id)
    } else {
        lowering.plain_function()
    };
    lowering.ir.return_values(&results);
    built
}

impl Lowering<'_, '_> {
    fn plain_function(&mut self) -> Values {
        let mut values = self.ir.params().into_iter();
        let signature = &self.function.signature;
        if returns_in_memory(&signature.result) {
            self.result = values.next().map(|pointer| self.pointing_to(pointer, &signature.result));
        }
        for (local, ty) in self.body.locals.keys().zip(&signature.parameters) {
            let params = &self.ir.function.signature.params;
            if !ty.is_aggregate() && params[params.len() - values.len()].record.is_none() {
                self.parameter(local, &Operand::Parts(values.by_ref().take(parts(ty).len()).collect()));
            } else if let Some(pointer) = values.next() {
                let copy = self.pointing_to(pointer, ty);
                if self.unit.options.debug_info {
                    self.parameter(local, &Operand::Memory(copy));
                } else {
                    self.locals[local] = Some(copy.deref);
                }
            }
        }
        self.task_variables = values.collect();
        if self.unit.options.debug_info && !self.function.traits.is_library {
            let index = self.shown_variable("programIndex", Scalar::Int32);
            let lane = self.ir.op(ir::Op::LaneIndex, &[]);
            self.ir.initialise(index, lane);
            self.shown_mask = Some(self.shown_variable("__mask", Scalar::Bool));
        }
        self.run_body()
    }

    /// A variable that only a debugger reads.
    fn shown_variable(&mut self, name: &str, scalar: Scalar) -> Value {
        let (name, ty) = (Some(abreast_base::Symbol::intern(name)), Type::varying(scalar));
        let variable = Variable { name, ty, alignment: None, constant: None, span: self.function.span };
        let properties = ir::Local { align: 0, debug: self.unit.debug_variable(&variable, None).map(Arc::new) };
        self.ir.local_with(self.unit.memory_type(&variable.ty), properties)
    }

    /// It belongs to the line `before`, and so has happened when a debugger stops at the next.
    pub fn show_mask(&mut self, before: ir::Span) {
        if let Some(shown) = self.shown_mask {
            self.ir.span = before;
            let active = self.ir.op(ir::Op::Active, &[]);
            self.ir.initialise(shown, active);
        }
    }

    pub fn parameter(&mut self, local: LocalId, value: &Operand) {
        let address = self.declare(local);
        self.store(&address, value, Lanes::All);
    }

    /// The variable's address. It is made here unless an earlier declaration has made it.
    pub fn declare(&mut self, local: LocalId) -> Address {
        let variable = &self.body.locals[local];
        let deref = self.locals[local].unwrap_or_else(|| {
            let position = local.as_u32() + 1;
            let parameter = (position as usize <= self.function.parameters.len()).then_some(position);
            let debug = self.unit.debug_variable(variable, parameter).filter(|_| !self.function.traits.is_library);
            let properties = ir::Local { align: self.unit.alignment(variable), debug: debug.map(Arc::new) };
            self.ir.local_with(self.unit.memory_type(&variable.ty), properties)
        });
        self.locals[local] = Some(deref);
        Address::new(deref, &variable.ty)
    }

    /// Lowers the statements, and gives what the function returns in values.
    fn run_body(&mut self) -> Values {
        let ty = &self.function.signature.result;
        if self.body.launches_tasks {
            self.prepare_launches();
        } else if let (1, Some((Statement { kind: StatementKind::Return(Some(value)), span }, rest))) =
            (self.body.returns, self.body.statements.split_last())
        {
            self.statements(rest);
            self.show_mask(self.ir.span);
            self.ir.span = *span;
            return self.only_return(value);
        }
        let is_in_memory = self.result.is_some();
        if !is_in_memory && !ty.is_void() {
            self.result = Some(self.temporary(ty));
        }
        self.end = (self.body.returns > 0).then(|| self.ir.open_block(&[]));
        self.statements(&self.body.statements);
        if self.end.is_some() {
            self.ir.close();
        }
        self.sync();
        self.result.clone().filter(|_| !is_in_memory).map(|result| self.load_parts(&result)).unwrap_or_default()
    }

    /// All the lanes that return do so here, so none has a result to keep.
    fn only_return(&mut self, value: &Expr) -> Values {
        let Some(result) = self.result.clone() else { return self.parts(value) };
        let value = self.operand(value);
        self.store(&result, &value, Lanes::All);
        Values::new()
    }

    pub fn return_statement(&mut self, value: Option<&Expr>) {
        if let (Some(value), Some(result)) = (value.map(|value| self.operand(value)), self.result.clone()) {
            self.store(&result, &value, Lanes::Active);
        }
        self.ir.exit(self.end.expect("the checker counted this return"), &[]);
    }
}
