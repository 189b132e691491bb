//! Gives an invocation's own globals to it as locals, and leaves the invocation the only function to name any global
//! but a constant. The others get an address, or for an input its value.
//!
//! ```text
//! fn @f() { load (global @seed) }       fn @f(%seed: ptr) { load (cast %seed) }
//! call @f                         =>    %seed = local; call @f %seed
//! ```

use std::mem;

use abreast_ir::shader::SystemValue;
use abreast_ir::{Builder, Deref, Func, Global, GlobalData, InstKind, Mode, Module, Param, Step, Type, rewrite};

use crate::edit::{body, definitions, inherit_mode, load_component, with_function};
use crate::implicit_params::ImplicitParams;
use crate::system_values;
use crate::variables::{replace_globals, system_deref, system_value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Address(Global),
    Component(SystemValue, usize),
}

fn is_private(data: &GlobalData) -> bool {
    use SystemValue::{Colour, Helper, SampleMask};
    data.mode == Mode::Global || matches!(SystemValue::of(data), Some(Colour | SampleMask | Helper))
}

pub fn run(module: &mut Module, invocation: Func) {
    let mut params = ImplicitParams::new(module);
    for func in definitions(module).into_iter().filter(|&func| func != invocation) {
        with_function(module, func, |function, module| {
            rewrite(function, |builder, inst| {
                inherit_mode(builder.function, inst);
                let value = match (builder.function[inst].kind.clone(), builder.function[inst].args.first()) {
                    (InstKind::Deref(Deref { step: Step::Global(global), mode, ty }), _)
                        if mode == Mode::Shared || is_private(&module.globals[global]) =>
                    {
                        let address =
                            params.get(func, builder.function, Key::Address(global), Param::uniform(Type::PTR));
                        builder.cast(address, if mode == Mode::Shared { mode } else { Mode::Generic }, ty)
                    }
                    (InstKind::Load(_), Some(&pointer)) => {
                        let value = system_value(builder.function, module, pointer)?;
                        system_values::load(builder, value, pointer, |builder, at| {
                            Some(params.get(
                                func,
                                builder.function,
                                Key::Component(value, at),
                                Param::varying(value.scalar()),
                            ))
                        })?
                    }
                    _ => return None,
                };
                Some([value][..].into())
            });
            system_values::drop_derefs(function);
        });
    }
    params.connect(module, |caller, builder, module, key| {
        (caller == invocation).then(|| match key {
            Key::Address(global) => builder.global(global, &module.globals[global]),
            Key::Component(value, at) => {
                let deref = system_deref(builder, module, value);
                if value.length().is_some() { load_component(builder, deref, at as i64) } else { builder.load(deref) }
            }
        })
    });

    let function = &mut module.functions[invocation];
    let body = body(function);
    let rest = mem::take(&mut function[body].insts);
    let mut builder = Builder::at_end(function, body);
    let private = module.globals.iter().filter(|(_, data)| is_private(data));
    let locals = private.map(|(global, data)| (global, builder.local(data.ty.clone()))).collect();
    function[body].insts.extend(rest);
    replace_globals(function, &locals);
}
