//! Hands values down the calls, as parameters, to the functions that need them.

use std::hash::Hash;

use abreast_ir::{Builder, Form, Func, Function, InstKind, Module, Param, Value, rewrite};
use rustc_hash::FxHashMap;

use crate::edit::{body, definitions, with_function};

/// Each value is known by a key.
pub struct ImplicitParams<K> {
    form: Form,
    keys: FxHashMap<Func, Vec<(K, Param)>>,
    values: FxHashMap<(Func, K), Value>,
}

impl<K: Copy + Eq + Hash> ImplicitParams<K> {
    pub fn new(module: &Module) -> ImplicitParams<K> {
        ImplicitParams { form: module.form, keys: FxHashMap::default(), values: FxHashMap::default() }
    }

    /// How many parameters stay after the new ones: the mask.
    fn trailing(&self, function: &Function) -> usize {
        usize::from(self.form == Form::Gang && function.signature.takes_mask)
    }

    /// The parameter for a key, which is added if it is new.
    pub fn get(&mut self, func: Func, function: &mut Function, key: K, param: Param) -> Value {
        let (body, at) = (body(function), function.signature.params.len() - self.trailing(function));
        *self.values.entry((func, key)).or_insert_with(|| {
            self.keys.entry(func).or_default().push((key, param));
            function.signature.params.insert(at, param);
            let value = function.add_param(body, param.ty);
            function[body].params[at..].rotate_right(1);
            value
        })
    }

    /// Those of a function, in order.
    pub fn keys(&self, func: Func) -> Vec<(K, Param)> {
        self.keys.get(&func).cloned().unwrap_or_default()
    }

    /// Adds the arguments to every call. A caller gets a parameter in turn, unless `provide` builds the value in it.
    pub fn connect(
        &mut self,
        module: &mut Module,
        mut provide: impl FnMut(Func, &mut Builder, &mut Module, K) -> Option<Value>,
    ) {
        for func in definitions(module) {
            with_function(module, func, |function, module| {
                rewrite(function, |builder, call| {
                    let InstKind::Call(callee) = builder.function[call].kind else { return None };
                    for (key, param) in self.keys(callee) {
                        let value = provide(func, builder, module, key);
                        let value = value.unwrap_or_else(|| self.get(func, builder.function, key, param));
                        let args = &mut builder.function[call].args;
                        args.insert(args.len() - self.trailing(&module.functions[callee]), value);
                    }
                    None
                });
            });
        }
    }
}
