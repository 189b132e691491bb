//! Tells an internal function what all of its calls agree on: that an argument is uniform, or is one constant.
//!
//! ```text
//! fn @f(%a: varying i32, %b: varying i32) { … %b … }    =>    fn @f(%a: i32, %b: i32) { … 8 … }
//! call @f %uniform, 8
//! ```

use abreast_ir::{Address, Func, Function, InstKind, Linkage, Module, Replacements};
use cranelift_entity::SecondaryMap;

use abreast_analysis::{Shapes, referenced_functions};

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Constant(u64),
    Uniform,
    Varying,
}

impl Argument {
    fn join(self, other: Argument) -> Argument {
        match (self, other) {
            _ if self == other => self,
            (Argument::Varying, _) | (_, Argument::Varying) => Argument::Varying,
            _ => Argument::Uniform,
        }
    }
}

/// Is to be shown the functions with callers first.
#[derive(Default)]
pub struct CommonArguments {
    /// The mentions of each function that have not been seen as calls. Those of its address never are.
    unseen: SecondaryMap<Func, usize>,
    arguments: SecondaryMap<Func, Vec<Argument>>,
}

impl CommonArguments {
    pub fn new(module: &Module, live: &[Func]) -> CommonArguments {
        let mut common = CommonArguments::default();
        for func in live.iter().flat_map(|&func| referenced_functions(&module.functions[func])) {
            common.unseen[func] += 1;
        }
        for relocation in module.globals.values().flat_map(|it| &it.initialiser).flat_map(|it| &it.relocations) {
            if let Address::Function(func) = relocation.address {
                common.unseen[func] += 1;
            }
        }
        common
    }

    /// Changes a function to suit its calls, and returns whether it did.
    pub fn apply(&self, func: Func, function: &mut Function) -> bool {
        let is_known = function.linkage == Linkage::Internal && self.unseen[func] == 0;
        let Some(body) = function.body.filter(|_| is_known) else { return false };
        let (mut replacements, mut changed) = (Replacements::default(), false);
        for (position, &argument) in self.arguments[func].iter().enumerate() {
            let (param, declared) = (function[body].params[position], &mut function.signature.params[position]);
            if argument != Argument::Varying {
                changed |= std::mem::take(&mut declared.varying);
            }
            if let Argument::Constant(bits) = argument {
                replacements.insert(param, function.constant(function.ty(param), bits));
                changed = true;
            }
        }
        function.all_insts().into_iter().for_each(|inst| replacements.apply(function, inst));
        changed
    }

    /// To be called before `function` is changed in any way that adds or removes calls.
    pub fn note_calls(&mut self, function: &Function, shapes: &Shapes) {
        for data in function.all_insts().into_iter().map(|inst| &function[inst]) {
            let InstKind::Call(callee) = data.kind else { continue };
            let passed = data.args.iter().map(|&arg| match function.as_bits(arg) {
                Some(bits) => Argument::Constant(bits),
                None if shapes.is_uniform(arg) => Argument::Uniform,
                None => Argument::Varying,
            });
            let known = &self.arguments[callee];
            let joined = passed.enumerate().map(|(at, it)| known.get(at).map_or(it, |known| known.join(it))).collect();
            self.arguments[callee] = joined;
            self.unseen[callee] -= 1;
        }
    }
}
