//! Calls to intrinsics that the IR names, which may come from the user and be wrong.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::intrinsics::Intrinsic;
use inkwell::types::FunctionType;
use inkwell::values::{CallSiteValue, FunctionValue};

use crate::builder::{Builder, Type, Value};

/// Calls the intrinsic whose full name is `name`, or says why not.
pub fn checked_call<'c>(
    builder: &Builder<'c, '_>,
    name: &str,
    arguments: &[Value<'c>],
    result: Option<Type<'c>>,
) -> Result<CallSiteValue<'c>, String> {
    let ty = builder.function_type(&arguments.iter().map(Value::get_type).collect::<Vec<_>>(), result);
    let function = match builder.module.get_function(name) {
        Some(function) if function.get_type() == ty => function,
        _ => declare(builder, name, ty)?,
    };
    let immediate = Attribute::get_named_enum_kind_id("immarg");
    for (index, argument) in (0..).zip(arguments) {
        let must_be_constant = function.get_enum_attribute(AttributeLoc::Param(index), immediate).is_some();
        let is_constant = matches!(argument, Value::IntValue(int) if int.is_const())
            || matches!(argument, Value::FloatValue(float) if float.is_const());
        if must_be_constant && !is_constant {
            return Err(format!("argument {} of `{name}` must be a constant", index + 1));
        }
    }
    Ok(builder.call(function, arguments))
}

fn declare<'c>(builder: &Builder<'c, '_>, name: &str, ty: FunctionType<'c>) -> Result<FunctionValue<'c>, String> {
    if Intrinsic::find(name).is_none() {
        return Err(format!("LLVM has no intrinsic `{name}`"));
    }
    // LLVM's verifier checks the types of an intrinsic at a call, so it gets a module with just that.
    let module = builder.context.create_module("");
    let trial = Builder::new(builder.context, &module);
    trial.begin(module.add_function("trial", trial.function_type(&[], None), None));
    let zeros: Vec<_> = ty.get_param_types().into_iter().flat_map(Type::try_from).map(Type::const_zero).collect();
    trial.call(module.add_function(name, ty, None), &zeros);
    trial.ret(None);
    let complaint = module.verify().err().map(|complaint| complaint.to_string()).unwrap_or_default();
    if complaint.starts_with("Intrinsic") || complaint.starts_with("intrinsic") {
        return Err(format!("`{name}` does not have the type `{}`", ty.print_to_string().to_string_lossy()));
    }
    Ok(builder.module.add_function(name, ty, None))
}
