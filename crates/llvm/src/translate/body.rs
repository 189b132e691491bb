//! The body of a function: structured control flow becomes blocks and phis.

use abreast_base::Diagnostic;
use abreast_ir::{self as ir, BranchHint, Func, Inst, InstData, InstKind, Region, Scalar, Unroll, ValueDef};
use cranelift_entity::SecondaryMap;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, InstructionOpcode as Opcode, InstructionValue, PhiValue};
use rustc_hash::FxHashMap;

use super::print::Printer;
use super::{Translator, loops};
use crate::builder::{Builder, Type, Value, address_of, constant_vector, int};
use crate::{attributes, internal_error};

pub fn define(translator: &mut Translator, func: Func) -> Result<(), Diagnostic> {
    let (builder, function) = (translator.builder, &translator.unit.module.functions[func]);
    let (declared, region) = (translator.function(func)?, function.body.expect("a definition"));
    // A debugger steps over a function that has no lines.
    let unused_debug = translator.debug.take_if(|it| function.span != ir::Span::NONE && !it.has_file(function.span));
    if let Some(debug) = &mut translator.debug {
        debug.begin_function(declared, function);
    }
    builder.begin(declared);
    let start = builder.new_block();
    let frame_end = builder.jump(start);
    builder.enter(start);

    let mut body = Body {
        translator,
        builder,
        function,
        declared,
        frame_end,
        values: SecondaryMap::with_capacity(function.value_count()),
        exits: FxHashMap::default(),
        live_locals: Vec::new(),
        permutations: FxHashMap::default(),
        saved_float_mode: None,
        returned_record: None,
    };
    body.enter_function(region);
    let result = body.region(region, None);
    builder.inner.unset_current_debug_location();
    if unused_debug.is_some() {
        translator.debug = unused_debug;
    }
    result
}

pub struct Body<'t, 'a, 'c> {
    pub translator: &'t mut Translator<'a, 'c>,
    pub builder: &'a Builder<'c, 'a>,
    pub function: &'a ir::Function,
    pub declared: FunctionValue<'c>,
    /// The end of the first block, before which the frame's variables are allocated.
    pub frame_end: InstructionValue<'c>,
    pub values: SecondaryMap<ir::Value, Option<Value<'c>>>,
    /// The ends of the enclosing blocks and loops.
    exits: FxHashMap<Inst, Join<'c>>,
    /// The variables of the enclosing regions whose lifetimes LLVM is told.
    pub live_locals: Vec<Value<'c>>,
    pub permutations: FxHashMap<ir::Value, Permutation<'c>>,
    pub saved_float_mode: Option<Value<'c>>,
    /// The registers in which a struct is returned, and where it is until then.
    pub returned_record: Option<(Type<'c>, Value<'c>)>,
}

/// A permutation with unspecified lanes, before it was frozen. Further permutations start from it, so that LLVM can
/// merge them.
#[derive(Clone)]
pub struct Permutation<'c> {
    pub value: Value<'c>,
    pub is_poison: Vec<bool>,
}

/// A block that several branches lead to, with a phi for each value that they carry.
#[derive(Clone)]
struct Join<'c> {
    block: BasicBlock<'c>,
    phis: Vec<PhiValue<'c>>,
    /// How many of [`Body::live_locals`] outlive a branch to here.
    locals: usize,
    /// The wish of the loop that starts here.
    unroll: Unroll,
}

impl<'c> Body<'_, '_, 'c> {
    pub fn value(&mut self, value: ir::Value) -> Value<'c> {
        let function = self.function;
        if let Some(known) = self.values[value] {
            return known;
        }
        let ty = function.ty(value);
        let constant = match function.def(value) {
            ValueDef::Constant(bits) => self.constant(ty, *bits),
            ValueDef::Lanes(lanes) => {
                constant_vector(&lanes.iter().map(|&bits| self.constant(ty.scalar.into(), bits)).collect::<Vec<_>>())
            }
            // LLVM's `undef` may differ from one use to the next, which would defeat a bounds check.
            ValueDef::Unspecified => self.constant(ty, 0),
            ValueDef::Result(_) | ValueDef::Param(_) => panic!("{value} is used before it is defined"),
        };
        self.values[value] = Some(constant);
        constant
    }

    pub fn constant(&self, ty: ir::Type, bits: u64) -> Value<'c> {
        let builder = self.builder;
        let integers = ty.with_scalar(Scalar::int_of_bits(ty.scalar.bits()).unwrap_or(Scalar::Bool));
        let opcode = if ty.scalar == Scalar::Ptr { Opcode::IntToPtr } else { Opcode::BitCast };
        builder.cast(opcode, int(builder.value_type(integers), bits as i64), builder.value_type(ty))
    }

    pub fn arguments(&mut self, data: &InstData) -> Vec<Value<'c>> {
        data.args.iter().map(|&argument| self.value(argument)).collect()
    }

    pub fn result_type(&self, data: &InstData) -> ir::Type {
        self.function.ty(data.results[0])
    }

    /// Translates a region from the current block on. Its `yield` goes to `next`.
    fn region(&mut self, region: Region, next: Option<&Join<'c>>) -> Result<(), Diagnostic> {
        let (function, outer_locals) = (self.function, self.live_locals.len());
        if let Some(debug) = &mut self.translator.debug {
            debug.enter_region(next.is_none());
        }
        for &inst in &function[region].insts {
            let data = &function[inst];
            if let Some(debug) = &mut self.translator.debug {
                debug.locate(data.span);
            }
            match data.kind {
                InstKind::Block | InstKind::Loop(_) | InstKind::If(_) => self.construct(inst)?,
                InstKind::Yield => self.go_to(next.expect("a region inside a construct"), data),
                InstKind::Exit(target) => self.go_to(&self.exits[&target].clone(), data),
                InstKind::Return => self.leave_function(data),
                InstKind::Unreachable => self.builder.unreachable(),
                _ => self.instruction(data)?,
            }
        }
        if let Some(debug) = &mut self.translator.debug {
            debug.leave_region();
        }
        self.live_locals.truncate(outer_locals);
        Ok(())
    }

    fn construct(&mut self, inst: Inst) -> Result<(), Diagnostic> {
        let (builder, data) = (self.builder, &self.function[inst]);
        let end = self.join(&data.results);
        self.exits.insert(inst, end.clone());
        match data.kind {
            InstKind::If(hint) => {
                let (other, then) = (builder.new_block(), builder.new_block());
                let branch = builder.branch(self.value(data.args[0]), then, other);
                match hint {
                    BranchHint::Rare => attributes::weigh_branch(builder, branch, false),
                    BranchHint::Likely => attributes::weigh_branch(builder, branch, true),
                    BranchHint::None | BranchHint::Coherent => {}
                }
                for (block, &region) in [then, other].into_iter().zip(&data.regions) {
                    builder.enter(block);
                    self.region(region, Some(&end))?;
                }
            }
            InstKind::Loop(unroll) => {
                let start = self.join(&self.function[data.regions[0]].params);
                self.go_to(&start, data);
                builder.enter(start.block);
                let is_loop = |&other: &Inst| other != inst && matches!(self.function[other].kind, InstKind::Loop(_));
                let unroll = loops::unrolling(self.function, data.regions[0], unroll, self.exits.keys().any(is_loop));
                self.region(data.regions[0], Some(&Join { unroll, ..start }))?;
            }
            _ => self.region(data.regions[0], Some(&end))?,
        }
        self.exits.remove(&inst);
        builder.enter(end.block);
        if end.block.get_first_use().is_none() {
            self.drop_phis(end, &data.results);
        }
        Ok(())
    }

    /// A new block whose phis are `values`.
    fn join(&mut self, values: &[ir::Value]) -> Join<'c> {
        let builder = self.builder;
        let (current, block) = (builder.current_block(), builder.new_block());
        builder.enter(block);
        let phis: Vec<_> =
            values.iter().map(|&value| builder.phi(builder.value_type(self.function.ty(value)))).collect();
        for (&value, phi) in values.iter().zip(&phis) {
            self.values[value] = Some(phi.as_basic_value());
        }
        builder.enter(current);
        Join { block, phis, locals: self.live_locals.len(), unroll: Unroll::Auto }
    }

    /// LLVM refuses phis in a block that nothing leads to.
    fn drop_phis(&mut self, join: Join<'c>, values: &[ir::Value]) {
        for (phi, &value) in join.phis.into_iter().zip(values) {
            self.values[value] = Some(phi.as_basic_value().get_type().const_zero());
            phi.as_instruction().erase_from_basic_block();
        }
    }

    /// Branches to `join` with the arguments of `data`.
    fn go_to(&mut self, join: &Join<'c>, data: &InstData) {
        let builder = self.builder;
        for (phi, argument) in join.phis.iter().zip(self.arguments(data)) {
            phi.add_incoming(&[(&argument, builder.current_block())]);
        }
        for &local in &self.live_locals[join.locals..] {
            builder.call_intrinsic("llvm.lifetime.end", &[local.get_type()], &[local]);
        }
        attributes::ask_to_unroll(builder, builder.jump(join.block), join.unroll);
    }

    fn instruction(&mut self, data: &InstData) -> Result<(), Diagnostic> {
        let (builder, arguments) = (self.builder, self.arguments(data));
        let result = match &data.kind {
            &InstKind::Op(op, _) if op.row().has_effect() => self.effect(op, &arguments, data)?,
            &InstKind::Op(op, flags) => Some(self.operation(op, flags, &arguments, data)?),
            InstKind::Deref(deref) => Some(self.variable(deref, data)?),
            &InstKind::FunctionAddress(func) => Some(address_of(self.translator.function(func)?)),
            &InstKind::Load(access) => Some(self.load(access, &arguments, self.result_type(data))),
            &InstKind::Gather { scale } => Some(self.gather(scale, &arguments, self.result_type(data))),
            &InstKind::Atomic { op, .. } => Some(self.atomic(op, &arguments, self.result_type(data))),
            InstKind::Splat => Some(builder.splat(arguments[0], self.result_type(data).lanes)),
            InstKind::Permute(indices) => Some(self.permute(indices, data)),
            InstKind::Reinterpret => Some(self.reinterpret(arguments[0], self.result_type(data))),
            _ => return self.statement(data, &arguments),
        };
        if let Some(&value) = data.results.first() {
            self.values[value] = result;
        }
        Ok(())
    }

    /// An instruction with no result, or with any number.
    fn statement(&mut self, data: &InstData, arguments: &[Value<'c>]) -> Result<(), Diagnostic> {
        match &data.kind {
            &InstKind::Store(access) => self.store(access, arguments, self.function.ty(data.args[1])),
            &InstKind::Scatter { scale } => self.scatter(scale, arguments, self.function.ty(data.args[2])),
            &InstKind::Call(func) => self.call(func, arguments, data)?,
            InstKind::CallIndirect(signature) => self.call_pointer(signature, arguments[0], &arguments[1..], data),
            InstKind::Intrinsic { name, .. } => self.call_named_intrinsic(name, arguments, data)?,
            InstKind::Print(print) => {
                Printer { builder: self.builder, target: &self.translator.unit.target }.print(print, arguments);
            }
            kind => return Err(internal_error(data.span, format!("{kind:?} reached code generation"))),
        }
        Ok(())
    }
}
