//! The visible variables of a program with several targets. Each exists once, with room for the widest target.
//!
//! Where the targets disagree on an initial value, as on an array of varying numbers or on the address of a function or
//! of a `static` variable, the variable starts as zeros. The value of the chosen target is copied in when the program
//! is loaded: another file's code may be the first to read it.

use std::collections::BTreeMap;

use abreast_base::Diagnostic;
use abreast_ir::{Address, Global, GlobalData, Linkage, Mode, Module};
use inkwell::IntPredicate;

use crate::builder::{Builder, Value, int};
use crate::translate::{Part, Translator, has_c_name};
use crate::{Options, Unit};

/// A variable's initial value for one target.
pub struct InitialValue<'c> {
    /// The target's position among the units.
    unit: usize,
    variable: Value<'c>,
    value: Value<'c>,
    bytes: u64,
}

/// A variable as one target has it.
#[derive(Clone, Copy)]
struct Definition<'a> {
    unit: usize,
    module: &'a Module,
    global: Global,
}

pub fn is_shared(data: &GlobalData) -> bool {
    matches!(data.linkage, Linkage::External | Linkage::Exported) && data.initialiser.is_some()
}

/// Whether an initial value holds an address that differs between targets. The target's own object then holds the value.
pub fn points_into_variant(data: &GlobalData, module: &Module) -> bool {
    data.initialiser.iter().flat_map(|it| &it.relocations).any(|relocation| match relocation.address {
        Address::Function(func) => module.functions[func].body.is_some() || !has_c_name(&module.functions[func]),
        Address::Global(global, _) => matches!(module.globals[global].linkage, Linkage::Internal | Linkage::Weak),
    })
}

/// Defines the variables, and gives the values that are left to be copied.
pub fn define<'c>(
    builder: &Builder<'c, '_>,
    units: &[Unit],
    options: &Options,
) -> Result<Vec<InitialValue<'c>>, Diagnostic> {
    let mut variables = BTreeMap::<&str, Vec<Definition>>::new();
    for (unit, &Unit { module, .. }) in units.iter().enumerate() {
        for (global, data) in module.globals.iter().filter(|(_, data)| is_shared(data)) {
            variables.entry(&data.name).or_default().push(Definition { unit, module, global });
        }
    }
    let translator = |&unit| Translator::new(builder, unit, options, Part::SharedVariables, None);
    let mut translators: Vec<_> = units.iter().map(translator).collect();

    // All exist before any value is made, since one may point to another.
    let declare = |definitions: Vec<Definition<'_>>| {
        let largest = *definitions.iter().max_by_key(|it| it.size()).expect("a definition");
        let is_copied = !definitions.iter().all(|it| it.starts_like(&largest));
        let variable = translators[largest.unit].declare_shared(largest.global, is_copied)?;
        variable.set_alignment(definitions.iter().map(|it| it.data().align).fold(1, u32::max));
        variable.set_constant(!is_copied && definitions.iter().all(|it| it.data().mode == Mode::Constant));
        let copied = definitions.iter().filter(|_| is_copied).map(|it| (it.unit, it.global, it.size()));
        Ok((variable, (largest.unit, largest.global), copied.collect::<Vec<_>>()))
    };
    let declared = variables.into_values().map(declare).collect::<Result<Vec<_>, Diagnostic>>()?;

    let mut values = Vec::new();
    for (variable, (unit, global), copied) in declared {
        if copied.is_empty() {
            translators[unit].initialise(variable, global)?;
        }
        for (unit, global, bytes) in copied {
            let value = translators[unit].initial_value(global)?.as_pointer_value().into();
            values.push(InitialValue { unit, variable: variable.as_pointer_value().into(), value, bytes });
        }
    }
    translators.into_iter().try_for_each(Translator::run)?;
    Ok(values)
}

/// Generates the copies for the unit at the position `chosen`.
pub fn copy<'c>(builder: &Builder<'c, '_>, values: &[InitialValue<'c>], units: usize, chosen: Value<'c>) {
    for unit in 0..units {
        builder.only_if(builder.compare(IntPredicate::EQ, chosen, builder.i32(unit as u32)), || {
            for it in values.iter().filter(|it| it.unit == unit) {
                builder.copy("llvm.memcpy", it.variable, it.value, int(builder.int_type(64), it.bytes as i64));
            }
        });
    }
}

impl<'a> Definition<'a> {
    fn data(&self) -> &'a GlobalData {
        &self.module.globals[self.global]
    }

    fn size(&self) -> u64 {
        self.data().ty.size(self.module.layout())
    }

    /// Whether the initial value of `larger` serves for this target too.
    fn starts_like(&self, larger: &Definition<'a>) -> bool {
        let size = self.size();
        !points_into_variant(self.data(), self.module)
            && self.bytes_below(size) == larger.bytes_below(size)
            && self.pointers().eq(larger.pointers())
    }

    /// Less the zeros at the end.
    fn bytes_below(&self, end: u64) -> &'a [u8] {
        let bytes = self.data().initialiser.as_ref().map_or(&[][..], |it| &it.bytes);
        let bytes = &bytes[..end.min(bytes.len() as u64) as usize];
        &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    }

    /// Where each lies, and its symbol and offset.
    fn pointers(&self) -> impl Iterator<Item = (u64, &'a str, i64)> {
        let module = self.module;
        self.data().initialiser.iter().flat_map(|it| &it.relocations).map(move |it| match it.address {
            Address::Function(func) => (it.offset, module.functions[func].name.as_str(), 0),
            Address::Global(global, offset) => (it.offset, module.globals[global].name.as_str(), offset),
        })
    }
}
