//! Functions and calls.
//!
//! Which resource a pointer or an image leads to is part of the code. So a function has one *instance* for each way
//! in which its calls differ in that, which as a rule is one.

use std::cell::RefCell;
use std::rc::Rc;

use abreast_base::Diagnostic;
use abreast_ir::shader::Shader;
use abreast_ir::{BranchHint, Func, Function, Inlining, Inst, Linkage, MemType, Mode, Param, Scalar, Signature, Value};
use rustc_hash::FxHashMap;

use super::item::Item;
use super::place::{Place, Pointer};
use super::{Input, Operation, Translator, Unit, define};
use crate::types::Type;
use crate::{Result, invalid};

#[derive(Default)]
pub struct Instances {
    known: FxHashMap<Rc<Instance>, Func>,
    pending: Vec<(Func, Rc<Instance>)>,
}

#[derive(PartialEq, Eq, Hash)]
struct Instance {
    id: u32,
    result: Rc<Type>,
    /// Each of their values is the number of one of `passed`. The memory for a large result comes last.
    arguments: Vec<Item>,
    passed: Vec<Passed>,
}

#[derive(PartialEq, Eq, Hash)]
enum Passed {
    Constant(Scalar, u64),
    Value(Scalar),
    Deref(Mode, MemType),
}

/// How the current function ends.
pub struct Exit {
    /// The block that returning leaves.
    block: Inst,
    results: Vec<Scalar>,
    large_result: Option<Pointer>,
    /// Whether a last result tells the caller that the invocation has ended.
    tells_termination: bool,
    pub has_caller: bool,
}

/// Defines the invocation, and all that it calls.
pub fn define_all(input: &Input, unit: &RefCell<Unit>) -> std::result::Result<(), Diagnostic> {
    let signature = Signature { takes_mask: true, ..Signature::default() };
    let mut invocation = Function::new(Shader::INVOCATION, signature, Linkage::External);
    define(input, unit, &mut invocation, |it| {
        it.initialise_variables()?;
        it.body(input.entry.function, Vec::new(), None)
    })?;
    unit.borrow_mut().module.functions.push(invocation);
    loop {
        let Some((func, instance)) = unit.borrow_mut().instances.pending.pop() else { return Ok(()) };
        let mut function = unit.borrow().module.functions[func].declaration();
        define(input, unit, &mut function, |it| {
            it.body(instance.id, it.parameters(&instance), Some(&instance.result))
        })?;
        unit.borrow_mut().module.functions[func] = function;
    }
}

/// The scalars that a function returns as values.
fn returned(ty: &Type) -> Result<Vec<Scalar>> {
    if ty.is_large() { Ok(Vec::new()) } else { ty.scalars() }
}

impl Translator<'_> {
    pub(super) fn call(&mut self, Operation { ty, operands, .. }: Operation) -> Result<Item> {
        let (emit, id) = (self.emit, operands.word(0)?);
        let mut arguments = operands.skip(1).0.iter().map(|&id| self.argument(id)).collect::<Result<Vec<_>>>()?;
        let large_result = ty.is_large().then(|| self.local(ty)).transpose()?.map(|it| Item::Stored(ty.clone(), it));
        arguments.extend(large_result.clone());

        let (mut passed, mut args) = (Vec::new(), Vec::new());
        let number = |argument: Item| {
            let is_data = matches!(argument, Item::Data(_));
            argument.map_values(&mut |value| {
                let how = self.passing(value, is_data);
                args.extend((!matches!(how, Passed::Constant(..))).then_some(value));
                passed.push(how);
                Value::from_u32(passed.len() as u32 - 1)
            })
        };
        let arguments = arguments.into_iter().map(number).collect();
        let callee = self.instance(Instance { id, result: ty.clone(), arguments, passed })?;
        let mut results = emit.build().call(callee, &self.unit().module.functions[callee].signature, &args).to_vec();
        if let Some(has_ended) = results.pop_if(|_| self.input.calls.may_terminate(id)) {
            emit.build().open_if(has_ended, BranchHint::None, &[]);
            self.leave(true)?;
            emit.build().close();
        }
        large_result.map_or_else(|| self.data_item(ty, results), Ok)
    }

    fn argument(&self, id: u32) -> Result<Item> {
        match self.item(id)? {
            // An input has no address.
            Item::Pointer(input @ Pointer { place: Place::Variable(deref), .. }) if self.is_input(deref) => {
                let copy = self.variable_pointer(&input.ty, self.local(&input.ty)?);
                self.store(&copy, &self.load(&input)?)?;
                Ok(Item::Pointer(copy))
            }
            item @ (Item::Pointer(_) | Item::Handle(_)) => Ok(item),
            item => match item.ty() {
                Some(ty) if ty.is_large() => Ok(Item::Stored(ty.clone(), self.memory_of(&item)?)),
                _ => self.split(&item).map(Item::Data),
            },
        }
    }

    fn passing(&self, value: Value, is_data: bool) -> Passed {
        let builder = self.emit.build();
        match (builder.function.as_deref(value), builder.function.as_bits(value)) {
            (Some((deref, _)), _) => {
                let keeps_mode = matches!(deref.mode, Mode::Constant | Mode::Shared);
                Passed::Deref(if keeps_mode { deref.mode } else { Mode::Generic }, deref.ty.clone())
            }
            (_, Some(bits)) if !is_data => Passed::Constant(builder.ty(value).scalar, bits),
            _ => Passed::Value(builder.ty(value).scalar),
        }
    }

    fn instance(&self, instance: Instance) -> Result<Func> {
        let unit = &mut *self.unit();
        if let Some(&func) = unit.instances.known.get(&instance) {
            return Ok(func);
        }
        let param = |passed: &Passed| match passed {
            Passed::Constant(..) => None,
            Passed::Value(scalar) => Some(Param::varying(*scalar)),
            Passed::Deref(..) => Some(Param::varying(Scalar::Ptr)),
        };
        let termination = self.input.calls.may_terminate(instance.id).then_some(Scalar::Bool);
        let signature = Signature {
            params: instance.passed.iter().filter_map(param).collect(),
            results: returned(&instance.result)?.into_iter().chain(termination).map(Param::varying).collect(),
            takes_mask: true,
            ..Signature::default()
        };
        let name = self.name_of(instance.id).replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let name = format!("shader.{name}.fn{}", unit.instances.known.len());
        let mut function = Function::new(name, signature, Linkage::Internal);
        (function.inlining, function.span) = (Inlining::Eager, self.emit.build().span);
        let (func, instance) = (unit.module.functions.push(function), Rc::new(instance));
        unit.instances.known.insert(instance.clone(), func);
        unit.instances.pending.push((func, instance));
        Ok(func)
    }

    fn parameters(&self, instance: &Instance) -> Vec<Item> {
        let mut builder = self.emit.build();
        let mut params = builder.params().into_iter();
        let mut next = || params.next().expect("the signature follows what is passed");
        let received = |passed: &Passed| match passed {
            Passed::Constant(scalar, bits) => builder.int(*scalar, *bits as i64),
            Passed::Value(_) => next(),
            Passed::Deref(mode, ty) => builder.cast(next(), *mode, ty.clone()),
        };
        let values: Vec<Value> = instance.passed.iter().map(received).collect();
        instance
            .arguments
            .iter()
            .map(|it| it.clone().map_values(&mut |number| values[number.as_u32() as usize]))
            .collect()
    }

    /// The entry point has no type of `result`.
    fn body(&mut self, id: u32, mut arguments: Vec<Item>, result: Option<&Rc<Type>>) -> Result<()> {
        let function = self.index.functions.get(&id).ok_or_else(|| invalid(format!("%{id} is not a function")))?;
        let large_result = match arguments.pop_if(|_| result.is_some_and(|ty| ty.is_large())) {
            Some(Item::Stored(ty, deref)) => Some(self.variable_pointer(&ty, deref)),
            _ => None,
        };
        if arguments.len() != function.parameters.len() {
            return Err(invalid(format!("the function %{id} takes {} arguments", function.parameters.len())));
        }
        self.items.extend(function.parameters.iter().copied().zip(arguments));
        let types: Vec<_> = self.emit.build().function.signature.results.iter().map(|it| it.ty).collect();
        self.control.id = id;
        self.control.exit = Some(Exit {
            block: self.emit.build().open_block(&types),
            results: result.map_or(Ok(Vec::new()), |ty| returned(ty))?,
            large_result,
            tells_termination: result.is_some() && self.input.calls.may_terminate(id),
            has_caller: result.is_some(),
        });
        self.blocks_of(function)?;
        let mut builder = self.emit.build();
        let results = builder.close();
        builder.return_values(&results);
        Ok(())
    }

    /// Less the parameters that glslang adds to it.
    fn name_of(&self, function: u32) -> &str {
        self.index.name(function).split('(').next().unwrap_or("")
    }

    pub(super) fn function_name(&self) -> &str {
        self.name_of(self.control.id)
    }

    fn exit(&self) -> Result<&Exit> {
        self.control.exit.as_ref().ok_or_else(|| invalid("a call is outside the functions"))
    }

    pub(super) fn return_item(&self, item: Option<Item>) -> Result<()> {
        let values = match (item, &self.exit()?.large_result) {
            (Some(item), Some(memory)) => self.store_item(memory, &item).map(|()| Vec::new())?,
            (Some(item), None) => self.split(&item)?.scalars.to_vec(),
            (None, _) => Vec::new(),
        };
        if !values.iter().map(|&value| self.emit.scalar(value)).eq(self.exit()?.results.iter().copied()) {
            return Err(invalid("a function returns the wrong type"));
        }
        self.return_values(values, false)
    }

    /// Returns zeros.
    pub(super) fn leave(&self, terminates: bool) -> Result<()> {
        self.return_values(self.emit.zeros(&self.exit()?.results), terminates)
    }

    fn return_values(&self, mut values: Vec<Value>, terminates: bool) -> Result<()> {
        let exit = self.exit()?;
        values.extend(exit.tells_termination.then(|| self.emit.bool(terminates)));
        self.emit.build().exit(exit.block, &values);
        Ok(())
    }
}
