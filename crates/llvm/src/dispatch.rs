//! Run-time dispatch between the variants of a program.
//!
//! Each function that C can call jumps through a pointer. That starts at a stub, which asks the processor, stores the
//! address of the best variant in the pointer and goes on there. Threads that race store the same address.

use abreast_base::{Diagnostic, Span};
use abreast_ir::{Function, Print, PrintPiece, Signature, Stream};
use abreast_target::{ObjectFormat, Target};
use inkwell::AtomicOrdering;
use inkwell::module::Linkage as LlvmLinkage;
use inkwell::values::{BasicValue, FunctionValue, InstructionValue, LLVMTailCallKind};
use rustc_hash::FxHashMap;

use crate::builder::{Builder, Type, Value, address_of, result};
use crate::detect::Detector;
use crate::shared_variables::{self, InitialValue};
use crate::translate::abi::Abi;
use crate::translate::print::Printer;
use crate::{Options, Unit, attributes, translate};

/// Before any constructor of the host program, whose priorities start at 101, and after those of sanitizers.
const CONSTRUCTOR_PRIORITY: u32 = 100;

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
    let mut baseline = Target::native(first.arch.least_isa());
    (baseline.arch, baseline.os) = (first.arch, first.os);
    Ok(baseline)
}

pub fn define(builder: &Builder, units: &[Unit], baseline: &Target, options: &Options) -> Result<(), Diagnostic> {
    let mut units = units.to_vec();
    units.sort_by_key(|unit| unit.target.isa);
    let initial_values = shared_variables::define(builder, &units, options)?;
    let entries = entry_points(&units)?;
    if entries.is_empty() && initial_values.is_empty() {
        return Ok(());
    }

    let dispatcher = Dispatcher { builder, abi: Abi { builder, target: *baseline }, units: &units, options };
    let detect = dispatcher.define_detect();
    let initialise = (!initial_values.is_empty()).then(|| dispatcher.define_initialise(&initial_values, detect));
    if !entries.is_empty() {
        let best_variant = dispatcher.define_best_variant(detect, initialise);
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

struct Dispatcher<'a, 'c> {
    builder: &'a Builder<'c, 'a>,
    abi: Abi<'a, 'c>,
    /// From the least instruction set to the best.
    units: &'a [Unit<'a>],
    options: &'a Options,
}

impl<'c> Dispatcher<'_, 'c> {
    /// The function that gives the position of the best variant that runs here, or -1.
    fn define_detect(&self) -> FunctionValue<'c> {
        let builder = self.builder;
        let function = self.begin_helper("abreast.detect", Some(builder.int_type(32)));
        let mut detector = Detector::new(builder, self.abi.target.os);
        let none = builder.i32(u32::MAX);
        let best = (0..).zip(self.units).fold(none, |best, (index, unit)| {
            builder.select(detector.supports(unit.target.isa), builder.i32(index), best)
        });
        builder.ret(Some(best));
        function
    }

    /// The function that gives the shared variables their values, once, when the program is loaded. A program may test
    /// the processor itself, so one that can run no variant is not stopped here.
    fn define_initialise(&self, values: &[InitialValue<'c>], detect: FunctionValue<'c>) -> FunctionValue<'c> {
        let builder = self.builder;
        let function = self.begin_helper("abreast.initialise", None);
        let is_due = builder.module.add_global(builder.int_type(32), None, "abreast.is_due");
        is_due.set_linkage(LlvmLinkage::Internal);
        is_due.set_initializer(&builder.i32(1));
        let is_due = is_due.as_pointer_value().into();
        builder.only_if(builder.is_nonzero(builder.load(builder.int_type(32), is_due, 4)), || {
            let best = result(builder.call(detect, &[]));
            let chosen = builder.select(builder.is_negative(best), builder.i32(0), best);
            shared_variables::copy(builder, values, self.units.len(), chosen);
            builder.store(is_due, builder.i32(0), 4);
        });
        builder.ret(None);
        self.run_on_loading(function);
        function
    }

    fn run_on_loading(&self, function: FunctionValue<'c>) {
        let builder = self.builder;
        let add = |name: &str, linkage, value: Value<'c>| {
            let global = builder.module.add_global(value.get_type(), None, name);
            global.set_linkage(linkage);
            global.set_initializer(&value);
            global
        };
        if self.abi.target.os.object_format() == ObjectFormat::Elf {
            // Through its C interface, LLVM puts constructors in `.ctors`, which only GNU's linkers still run.
            let entry = add("abreast.constructor", LlvmLinkage::Internal, address_of(function));
            entry.set_section(Some(&format!(".init_array.{CONSTRUCTOR_PRIORITY:05}")));
            let used = builder.pointer_type().into_pointer_type().const_array(&[entry.as_pointer_value()]);
            add("llvm.compiler.used", LlvmLinkage::Appending, used.into()).set_section(Some("llvm.metadata"));
        } else {
            let fields = [builder.i32(CONSTRUCTOR_PRIORITY), address_of(function), builder.pointer_type().const_zero()];
            let entry = builder.context.const_struct(&fields, false);
            add("llvm.global_ctors", LlvmLinkage::Appending, entry.get_type().const_array(&[entry]).into());
        }
    }

    /// The function that gives the position of the best variant, and aborts if none runs here.
    fn define_best_variant(
        &self,
        detect: FunctionValue<'c>,
        initialise: Option<FunctionValue<'c>>,
    ) -> FunctionValue<'c> {
        let (builder, target) = (self.builder, &self.abi.target);
        let function = self.begin_helper("abreast.best_variant", Some(builder.int_type(32)));
        // Mach-O has no priorities, so a constructor of the host program may get here first.
        initialise.inspect(|&initialise| _ = builder.call(initialise, &[]));
        let best = result(builder.call(detect, &[]));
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

    fn begin_helper(&self, name: &str, result: Option<Type<'c>>) -> FunctionValue<'c> {
        let ty = self.builder.function_type(&[], result);
        let function = self.builder.module.add_function(name, ty, Some(LlvmLinkage::Internal));
        self.begin(function);
        function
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
