//! From the checked program to IR in lane form.
//!
//! Every variable becomes a local of the IR, and branches lower alike whether they are uniform or varying: the passes
//! build SSA and infer what is uniform. Only what other files can reach, directly or not, is lowered.

mod builtin;
mod call;
mod debug;
mod expression;
mod foreach;
mod forward;
mod function;
mod heap;
mod memory;
mod operand;
mod operator;
mod statement;
mod task;
mod types;

use std::hash::BuildHasher;

use abreast_ir::{self as ir, Func, GlobalData, Inlining, Linkage, MemType, Mode, Module};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::forward::{MaskUse, forward};
use self::types::Entry;
use crate::Options;
use crate::constant::{Data, Object};
use crate::ids::{FunctionId, GlobalId};
use crate::interface::{bits_symbol, exported_symbol, passes_float16};
use crate::tree::{Global, Program};
use crate::types::{Kind, Type};

struct ModuleLowering<'a> {
    program: &'a Program,
    options: &'a Options,
    module: Module,
    functions: FxHashMap<(FunctionId, Entry), Func>,
    /// The functions that other objects know too.
    symbols: FxHashMap<String, Func>,
    globals: SecondaryMap<GlobalId, Option<ir::Global>>,
    unbuilt_functions: Vec<(Func, FunctionId, Entry)>,
    unbuilt_globals: Vec<(ir::Global, &'a Data)>,
    memory_types: FxHashMap<Type, MemType>,
    debug_types: FxHashMap<Type, ir::DebugType>,
}

/// The module, and its functions for those `wanted`.
pub fn lower(program: &Program, options: &Options, wanted: &[FunctionId]) -> (Module, Vec<Func>) {
    let mut lowering = ModuleLowering {
        program,
        options,
        module: Module::new(Some(options.target.width), options.target.pointer_bytes()),
        functions: FxHashMap::default(),
        symbols: FxHashMap::default(),
        globals: SecondaryMap::new(),
        unbuilt_functions: Vec::new(),
        unbuilt_globals: Vec::new(),
        memory_types: FxHashMap::default(),
        debug_types: FxHashMap::default(),
    };
    lowering.declare_visible();
    let wanted = wanted.iter().map(|&function| lowering.function(function, Entry::Ispc)).collect();
    let mut mask_use = MaskUse::new(program);
    loop {
        if let Some((func, function, entry)) = lowering.unbuilt_functions.pop() {
            lowering.module.functions[func] = match (entry, lowering.functions.get(&(function, Entry::Exported))) {
                (Entry::ExportedBits, Some(&exported)) => forward(&lowering.module, func, exported),
                (Entry::Ispc, Some(&exported)) if mask_use.can_forward(function) => {
                    forward(&lowering.module, func, exported)
                }
                _ => function::build(&mut lowering, func, function, entry),
            };
        } else if let Some((global, data)) = lowering.unbuilt_globals.pop() {
            lowering.module.globals[global].initialiser = Some(lowering.initialiser(data));
        } else {
            return (lowering.module, wanted);
        }
    }
}

impl ModuleLowering<'_> {
    fn declare_visible(&mut self) {
        for (id, function) in self.program.functions.iter().filter(|(_, function)| function.body.is_some()) {
            if function.traits.is_export {
                self.function(id, Entry::Exported);
                if passes_float16(function) {
                    self.function(id, Entry::ExportedBits);
                }
            }
            if !function.traits.is_internal && !function.traits.is_external_only {
                let func = self.function(id, Entry::Ispc);
                if function.traits.is_common {
                    self.offer_instance(&function.symbol, func);
                }
            }
        }
        for (id, global) in &self.program.globals {
            if !global.is_internal && global.data.is_some() {
                self.global(id);
            }
        }
    }

    /// Lets other files call an instance of a template. This file calls its own, since the one that the linker keeps
    /// may be for another instruction set.
    fn offer_instance(&mut self, symbol: &str, own: Func) {
        let mut weak = self.module.functions[own].declaration();
        (weak.name, weak.linkage) = (symbol.into(), Linkage::Weak);
        let weak = self.module.functions.push(weak);
        self.module.functions[weak] = forward(&self.module, weak, own);
    }

    fn function(&mut self, id: FunctionId, entry: Entry) -> Func {
        if let Some(&func) = self.functions.get(&(id, entry)) {
            return func;
        }
        let function = &self.program.functions[id];
        let is_internal = (function.traits.is_internal || function.traits.is_common) && function.body.is_some();
        let (name, linkage) = match entry {
            Entry::Exported => (exported_symbol(function, self.options), Linkage::Exported),
            Entry::ExportedBits => (bits_symbol(function, self.options), Linkage::Exported),
            Entry::TaskBody => (format!("{}.body.{}", function.symbol, id.as_u32()), Linkage::Internal),
            Entry::Ispc if is_internal => (format!("{}.{}", function.symbol, id.as_u32()), Linkage::Internal),
            Entry::Ispc if function.traits.is_extern_c && function.body.is_some() => {
                (function.symbol.clone(), Linkage::Exported)
            }
            Entry::Ispc => (function.symbol.clone(), Linkage::External),
        };
        let signature = self.signature_of(function, entry);
        let func = self.declare(name, signature, linkage);
        self.functions.insert((id, entry), func);
        let declaration = &mut self.module.functions[func];
        if declaration.name != function.name.as_str() && !function.traits.is_extern_c {
            declaration.source_name = Some(function.name.to_string());
        }
        if function.body.is_some() {
            declaration.span = function.span;
            declaration.inlining = match function.traits.inline {
                Some(true) => Inlining::Preferred,
                Some(false) => Inlining::Never,
                None => Inlining::Auto,
            };
            self.unbuilt_functions.push((func, id, entry));
        }
        func
    }

    /// A program may declare a C function that the library or the compiler uses too, even with another signature.
    fn declare(&mut self, name: String, signature: ir::Signature, linkage: Linkage) -> Func {
        let functions = &mut self.module.functions;
        *self.symbols.entry(name).or_insert_with_key(|name| functions.push(ir::Function::new(name, signature, linkage)))
    }

    fn global(&mut self, id: GlobalId) -> ir::Global {
        if let Some(global) = self.globals[id] {
            return global;
        }
        let global = &self.program.globals[id];
        let variable = &global.variable;
        let mode = if variable.ty.is_const && global.data.is_some() { Mode::Constant } else { Mode::Global };
        let (symbol, linkage) = match (global.is_common, global.is_internal) {
            (true, _) => (self.common_symbol(global), Linkage::Weak),
            (false, true) => (global.symbol.clone(), Linkage::Internal),
            (false, false) => (global.symbol.clone(), Linkage::External),
        };
        let data = GlobalData {
            linkage,
            initialiser: None,
            debug: self.debug_variable(variable, None),
            span: variable.span,
            ..GlobalData::new(symbol, mode, self.memory_type(&variable.ty), self.alignment(variable))
        };
        let lowered = self.module.globals.push(data);
        self.globals[id] = Some(lowered);
        self.unbuilt_globals.extend(global.data.as_ref().map(|data| (lowered, data)));
        lowered
    }

    /// Files share the variable where they agree on its layout and its initial value. If it holds lanes or addresses,
    /// they must have the same target too.
    fn common_symbol(&self, Global { symbol, variable, data, .. }: &Global) -> String {
        let is_per_target =
            |ty: &Type| ty.is_varying() || matches!(ty.kind, Kind::Pointer(_) | Kind::Reference(_) | Kind::Slice(_));
        let target = variable.ty.holds(&is_per_target).then(|| self.options.target.to_string());
        let layout = (self.program.layouts.size(&variable.ty), self.alignment(variable));
        format!("{symbol}.{:x}", FxBuildHasher.hash_one((layout, data.as_ref().map(|data| &data.bytes), target)))
    }

    fn initialiser(&mut self, data: &Data) -> ir::Initialiser {
        let relocations = data.addresses.iter().map(|&(offset, object, addend)| {
            let address = match object {
                Object::Global(global) => ir::Address::Global(self.global(global), addend),
                Object::Function(function) => ir::Address::Function(self.function(function, Entry::Ispc)),
            };
            ir::Relocation { offset, address }
        });
        ir::Initialiser { bytes: data.bytes.clone(), relocations: relocations.collect() }
    }
}
