#![no_main]

use abreast_base::{Diagnostics, SourceMap};
use abreast_fuzz_parsers::{on_large_stack, preprocess};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    if let Some(output) = preprocess(bytes, Vec::new(), &mut sources, &mut diagnostics) {
        output.text(&sources, true);
    }
    diagnostics.render(&sources);
}));
