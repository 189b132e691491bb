//! Replaces calls with their callee's body.
//!
//! ```text
//! %y = call @twice(%x)    =>    %y = block { %t = add %x, %x; exit(%t) }
//! ```

use abreast_ir::{Builder, Function, InstKind, Module, Type, Value, Values, rewrite};

use crate::clone::Cloner;
use crate::inline_policy::{InlinePolicy, calls_in_loops};

/// `function` is out of the module meanwhile.
pub fn run(function: &mut Function, module: &Module, policy: &InlinePolicy) -> bool {
    let (mut grown, in_loops) = (0, calls_in_loops(function));
    rewrite(function, |builder, call| {
        let InstKind::Call(func) = builder.function[call].kind else { return None };
        let callee = &module.functions[func];
        policy.accepts(builder.function, call, in_loops.contains_key(&call), func, callee, &mut grown).then(|| {
            let args = builder.function[call].args.clone();
            splice(builder, callee, &args)
        })?
    })
}

/// Appends a copy of a function's body, and gives its results.
pub fn splice(builder: &mut Builder, callee: &Function, args: &[Value]) -> Option<Values> {
    let body = callee.body?;
    let types: Vec<Type> = callee.signature.results.iter().map(|result| result.ty).collect();
    if !callee.signature.takes_mask {
        builder.open_unmasked(&types);
    }
    let block = builder.open_block(&types);
    let mut cloner = Cloner::for_inlining(callee, block, builder.span);
    cloner.bind(&callee[body].params, args);
    cloner.splice(builder, body);
    let results = builder.close();
    if callee.signature.takes_mask {
        return Some(results);
    }
    builder.yield_values(&results);
    Some(builder.close())
}
