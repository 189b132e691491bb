//! Translates a module in gang form to LLVM IR: its symbols here, and the bodies of its functions in `body`.

pub mod abi;
mod body;
mod calls;
mod debug;
mod half;
mod loops;
mod memory;
mod ops;
pub mod print;
mod records;
mod variables;
mod vectors;

use abreast_base::Diagnostic;
use abreast_ir::{self as ir, Convention, Func, Global, Inlining, Linkage};
use abreast_target::Os;
use cranelift_entity::SecondaryMap;
use inkwell::comdat::ComdatSelectionKind;
use inkwell::module::Linkage as LlvmLinkage;
use inkwell::values::{FunctionValue, GlobalValue};
use inkwell::{DLLStorageClass, GlobalVisibility};

use crate::builder::Builder;
use crate::partitions::Partition;
use crate::{Options, Unit, attributes};
use abi::Abi;
use debug::Debug;

/// Which of a module's symbols an object defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// All but the visible variables, with the target's suffix on the names of functions.
    Variant,
    /// None: `shared_variables` asks for what it needs.
    SharedVariables,
}

/// Declares each symbol when it is first needed, so that what nothing visible reaches is never translated.
pub struct Translator<'a, 'c> {
    builder: &'a Builder<'c, 'a>,
    unit: Unit<'a>,
    options: &'a Options,
    part: Part,
    partition: Option<&'a Partition>,
    abi: Abi<'a, 'c>,
    debug: Option<Debug<'a, 'c>>,
    functions: SecondaryMap<Func, Option<FunctionValue<'c>>>,
    globals: SecondaryMap<Global, Option<GlobalValue<'c>>>,
    /// Declared, and still to be defined.
    waiting: Vec<Symbol>,
}

#[derive(Clone, Copy)]
enum Symbol {
    Function(Func),
    Global(Global),
}

impl<'a, 'c> Translator<'a, 'c> {
    pub fn new(
        builder: &'a Builder<'c, 'a>,
        unit: Unit<'a>,
        options: &'a Options,
        part: Part,
        partition: Option<&'a Partition>,
    ) -> Self {
        Translator {
            builder,
            unit,
            options,
            part,
            partition,
            abi: Abi { builder, target: unit.target },
            debug: options.debug_info.map(|info| Debug::new(builder, unit, options, info)),
            functions: SecondaryMap::new(),
            globals: SecondaryMap::new(),
            waiting: Vec::new(),
        }
    }

    pub fn run(mut self) -> Result<(), Diagnostic> {
        let module = self.unit.module;
        for (func, function) in &module.functions {
            if self.is_reachable_from_outside(function.linkage) && self.defines_function(func) {
                self.function(func)?;
            }
        }
        for (global, data) in &module.globals {
            if self.is_reachable_from_outside(data.linkage) && self.defines_global(data) {
                self.global(global)?;
            } else if self.holds_initial_value(data) {
                self.initial_value(global)?;
            }
        }
        while let Some(symbol) = self.waiting.pop() {
            match symbol {
                Symbol::Function(func) => body::define(&mut self, func)?,
                Symbol::Global(global) => self.define_global(global)?,
            }
        }
        self.debug.inspect(Debug::finish);
        Ok(())
    }

    fn is_reachable_from_outside(&self, linkage: Linkage) -> bool {
        linkage != Linkage::Internal || self.partition.is_some()
    }

    fn defines_function(&self, func: Func) -> bool {
        self.unit.module.functions[func].body.is_some()
            && self.part != Part::SharedVariables
            && self.partition.is_none_or(|partition| partition.functions.contains(func))
    }

    fn make_internal(&self, symbol: GlobalValue<'c>) {
        match self.partition {
            Some(_) => symbol.set_visibility(GlobalVisibility::Hidden),
            None => symbol.set_linkage(LlvmLinkage::Internal),
        }
    }

    fn make_weak(&self, symbol: GlobalValue<'c>) {
        symbol.set_linkage(LlvmLinkage::WeakAny);
        // Microsoft's linker takes two weak definitions for a clash, unless each is a COMDAT.
        if self.unit.target.os == Os::Windows {
            let comdat = self.builder.module.get_or_insert_comdat(&symbol.get_name().to_string_lossy());
            comdat.set_selection_kind(ComdatSelectionKind::Any);
            symbol.set_comdat(comdat);
        }
    }

    fn function(&mut self, func: Func) -> Result<FunctionValue<'c>, Diagnostic> {
        if let Some(declared) = self.functions[func] {
            return Ok(declared);
        }
        let function = &self.unit.module.functions[func];
        let is_per_target = self.part != Part::Whole && (function.body.is_some() || !has_c_name(function));
        let name = if is_per_target { variant_name(function, &self.unit) } else { symbol_name(function) };
        let declared = self.abi.declare(&name, &function.signature);
        if self.defines_function(func) {
            self.configure(declared, function);
            self.waiting.push(Symbol::Function(func));
        }
        if function.linkage == Linkage::Internal && function.body.is_some() {
            self.make_internal(declared.as_global_value());
        }
        self.functions[func] = Some(declared);
        Ok(declared)
    }

    fn configure(&self, declared: FunctionValue<'c>, function: &ir::Function) {
        attributes::configure_definition(self.builder, declared, &self.unit.target, self.options);
        if function.inlining == Inlining::Never {
            attributes::add_flags(self.builder, declared, &["noinline"]);
        }
        attributes::align_spills(self.builder, declared, function, &self.unit.target);
        if function.linkage == Linkage::Weak {
            self.make_weak(declared.as_global_value());
        }
        if function.linkage != Linkage::Internal {
            export_from_dll(declared, &self.unit, self.options);
        }
    }
}

/// Whether C code can name the function: the name is not mangled.
pub fn has_c_name(function: &ir::Function) -> bool {
    match function.linkage {
        Linkage::Internal | Linkage::Weak => false,
        Linkage::External => function.source_name.is_none(),
        Linkage::Exported => true,
    }
}

pub fn symbol_name(function: &ir::Function) -> String {
    let prefix = if function.signature.convention == Convention::RegCall { "__regcall3__" } else { "" };
    format!("{prefix}{}", function.name)
}

pub fn variant_name(function: &ir::Function, unit: &Unit) -> String {
    format!("{}_{}", symbol_name(function), unit.target.suffix())
}

pub fn export_from_dll(function: FunctionValue, unit: &Unit, options: &Options) {
    if options.dllexport && unit.target.os == Os::Windows {
        function.as_global_value().set_dll_storage_class(DLLStorageClass::Export);
    }
}
