//! Run-time dispatch between the variants of a program.
//!
//! Each function that C can call jumps through a pointer. That starts at a stub, which asks the processor, stores the
//! address of the best variant in the pointer and goes on there. Threads that race store the same address.

use abreast_base::{Diagnostic, Span};
use abreast_ir::{Function, GlobalData, Linkage, Print, PrintPiece, Signature, Stream};
use abreast_target::{Isa, Target};
use inkwell::AtomicOrdering;
use inkwell::module::Linkage as LlvmLinkage;
use inkwell::values::{BasicValue, FunctionValue, InstructionValue, LLVMTailCallKind};
use rustc_hash::FxHashMap;

use crate::builder::{Builder, Value, address_of, result};
use crate::detect::Detector;
use crate::translate::abi::Abi;
use crate::translate::print::Printer;
use crate::translate::{self, Part, Translator};
use crate::{Options, Unit, attributes};

/// The target of the dispatcher's own code, which runs on any processor of the architecture.
pub fn baseline(units: &[Unit]) -> Result<Target, Diagnostic> {
    let error = |message: String| Err(Diagnostic::error(Span::NONE, message));
    let Some(first) = units.first().map(|unit| unit.target) else { return error("no target was given".into()) };
    for (index, Unit { target, .. }) in units.iter().enumerate() {
        if target.arch != first.arch {
            return error(format!("the targets `{first}` and `{target}` are for different architectures"));
        }
        if let Some(twin) = units[..index].iter().find(|earlier| earlier.target.suffix() == target.suffix()) {
            return error(format!("the targets `{}` and `{target}` have the same instruction set", twin.target));
        }
    }
    let mut baseline = Target::native(if first.arch.is_x86() { Isa::Sse2 } else { Isa::Neon });
    (baseline.arch, baseline.os) = (first.arch, first.os);
    Ok(baseline)
}

pub fn define(builder: &Builder, units: &[Unit], baseline: &Target, options: &Options) -> Result<(), Diagnostic> {
    let mut units = units.to_vec();
    units.sort_by_key(|unit| unit.target.isa);
    check_shared_variables(&units)?;
    Translator::new(builder, units[0], options, Part::SharedVariables, None).run()?;

    let dispatcher = Dispatcher { builder, abi: Abi { builder, target: *baseline }, units: &units, options };
    let entries = entry_points(&units)?;
    if !entries.is_empty() {
        let best_variant = dispatcher.define_best_variant();
        entries.iter().for_each(|function| dispatcher.define_entry(function, best_variant));
    }
    Ok(())
}

/// The functions that C can call, which every variant must define alike.
fn entry_points<'a>(units: &[Unit<'a>]) -> Result<Vec<&'a Function>, Diagnostic> {
    let entries = |unit: &Unit<'a>| {
        unit.module.functions.values().filter(|function| function.body.is_some() && translate::has_c_name(function))
    };
    for unit in units {
        let own: FxHashMap<_, _> = entries(unit).map(|function| (&function.name, &function.signature)).collect();
        for function in units.iter().flat_map(entries) {
            let fault = match own.get(&function.name) {
                None => "is not defined",
                Some(&signature) if *signature != function.signature => "has another type",
                Some(_) if has_wide_vectors(&function.signature) => "passes vectors wider than 16 bytes",
                Some(_) => continue,
            };
            let message = format!("cannot dispatch `{}`: it {fault} for the target `{}`", function.name, unit.target);
            return Err(Diagnostic::error(function.span, message));
        }
    }
    Ok(entries(&units[0]).collect())
}

/// Instruction sets disagree on the registers for these.
fn has_wide_vectors(signature: &Signature) -> bool {
    signature.params.iter().chain(&signature.results).any(|param| param.ty.lanes * param.ty.scalar.bits() > 128)
}

fn check_shared_variables<'a>(units: &[Unit<'a>]) -> Result<(), Diagnostic> {
    let shared = |unit: &Unit<'a>| {
        let layout = unit.module.layout();
        let is_shared = |data: &&GlobalData| data.linkage != Linkage::Internal && data.initialiser.is_some();
        unit.module.globals.values().filter(is_shared).map(move |data| (data, data.ty.size(layout)))
    };
    let sizes: FxHashMap<_, _> = shared(&units[0]).map(|(data, size)| (&data.name, size)).collect();
    match units.iter().flat_map(shared).find(|(data, size)| sizes.get(&data.name) != Some(size)) {
        Some((data, _)) => {
            let message = format!("`{}` is shared by all targets, but does not have the same size for each", data.name);
            Err(Diagnostic::error(data.span, message).with_help("make it `static`, or use targets of one width"))
        }
        None => Ok(()),
    }
}

struct Dispatcher<'a, 'c> {
    builder: &'a Builder<'c, 'a>,
    abi: Abi<'a, 'c>,
    /// From the least instruction set to the best.
    units: &'a [Unit<'a>],
    options: &'a Options,
}

impl<'c> Dispatcher<'_, 'c> {
    /// The function that gives the position of the best variant that runs here, and aborts if none does.
    fn define_best_variant(&self) -> FunctionValue<'c> {
        let (builder, target) = (self.builder, &self.abi.target);
        let ty = builder.function_type(&[], Some(builder.int_type(32)));
        let function = builder.module.add_function("abreast.best_variant", ty, Some(LlvmLinkage::Internal));
        self.begin(function);
        let mut detector = Detector::new(builder, target.os);
        let none = builder.i32(u32::MAX);
        let best = (0..).zip(self.units).fold(none, |best, (index, unit)| {
            builder.select(detector.supports(unit.target.isa), builder.i32(index), best)
        });
        builder.only_if(builder.is_negative(best), || {
            let text = format!("This program needs a processor with {} instructions.\n", self.units[0].target.isa);
            let print = Print { stream: Stream::Error, pieces: vec![PrintPiece::Text(text.into())] };
            Printer { builder, target }.print(&print, &[]);
            builder.call_library("abort", builder.function_type(&[], None), &[]);
        });
        builder.ret(Some(best));
        function
    }

    fn define_entry(&self, function: &Function, best_variant: FunctionValue<'c>) {
        let (builder, signature, name) = (self.builder, &function.signature, translate::symbol_name(function));
        let (pointer, align) = (builder.pointer_type(), self.abi.target.pointer_bytes());
        let entry = self.abi.declare(&name, signature);
        translate::export_from_dll(entry, &self.units[0], self.options);
        let stub = self.abi.declare(&format!("{name}.choose"), signature);
        stub.set_linkage(LlvmLinkage::Internal);
        let chosen = builder.module.add_global(pointer, None, &format!("{name}.chosen"));
        chosen.set_linkage(LlvmLinkage::Internal);
        chosen.set_initializer(&address_of(stub));
        let chosen = chosen.as_pointer_value().into();

        self.begin(entry);
        let callee = builder.load(pointer, chosen, align);
        make_atomic(callee.as_instruction_value().expect("a load"));
        self.forward(entry, signature, callee);

        self.begin(stub);
        let best = result(builder.call(best_variant, &[]));
        let callee = (0..).zip(self.units).fold(pointer.const_zero(), |callee, (index, unit)| {
            let variant = address_of(self.abi.declare(&translate::variant_name(function, unit), signature));
            builder.select(builder.compare(inkwell::IntPredicate::EQ, best, builder.i32(index)), variant, callee)
        });
        make_atomic(builder.store(chosen, callee, align));
        self.forward(stub, signature, callee);
    }

    fn begin(&self, function: FunctionValue<'c>) {
        attributes::configure_definition(self.builder, function, &self.abi.target, self.options);
        self.builder.begin(function);
    }

    fn forward(&self, from: FunctionValue<'c>, signature: &Signature, callee: Value<'c>) {
        let call = self.abi.call(signature, callee, &from.get_params());
        call.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindTail);
        self.builder.ret(call.try_as_basic_value().basic());
    }
}

fn make_atomic(access: InstructionValue) {
    access.set_atomic_ordering(AtomicOrdering::Monotonic).expect("a load or a store");
}
