//! The symbols that a module needs from elsewhere.

use abreast_base::Diagnostic;
use abreast_ir::Module;

use crate::builder::Builder;

/// Refuses a symbol that is used and that nothing defines, with its place in the source.
pub fn check(builder: &Builder, module: &Module, is_provided: impl Fn(&str) -> bool) -> Result<(), Diagnostic> {
    let functions = module.functions.values().filter(|it| it.body.is_none() && !it.name.starts_with("llvm."));
    let functions = functions.map(|it| (&it.name, it.source_name.as_ref().unwrap_or(&it.name), it.span));
    let globals = module.globals.values().filter(|it| it.initialiser.is_none()).map(|it| (&it.name, &it.name, it.span));
    for (symbol, name, span) in functions.chain(globals) {
        let is_used = builder.module.get_function(symbol).is_some() || builder.module.get_global(symbol).is_some();
        if is_used && !is_provided(symbol) {
            return Err(Diagnostic::error(span, format!("`{name}` is declared and used, but not defined")));
        }
    }
    Ok(())
}
