//! Whatever the front end accepts must also verify.
#![no_main]

use abreast_base::{Diagnostics, SourceMap};
use abreast_fuzz_parsers::{on_large_stack, preprocess};
use abreast_target::Target;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let options = abreast_ispc::Options::new(Target::from_name("sse4-i32x4").unwrap());
    let output = preprocess(bytes, abreast_ispc::predefined_macros(&options), &mut sources, &mut diagnostics);
    let output = output.filter(|_| !diagnostics.has_errors());
    let compiled =
        output.and_then(|output| abreast_ispc::compile(&output.tokens, &options, &mut sources, &mut diagnostics));
    if let Some(compiled) = compiled.filter(|_| !diagnostics.has_errors()) {
        abreast_ir::verify(&compiled.module).unwrap_or_else(|fault| panic!("{fault}"));
        abreast_interface::c::header(&[&compiled.interface], "input.h", true);
    }
}));
