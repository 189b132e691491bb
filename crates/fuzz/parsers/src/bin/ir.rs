//! Whatever verifies must also parse back from its own text.
#![no_main]

use abreast_fuzz_parsers::on_large_stack;
use abreast_ir::{parse, verify};

libfuzzer_sys::fuzz_target!(|text: &str| on_large_stack(|| {
    if let Some(module) = parse(text).ok().filter(|module| verify(module).is_ok()) {
        let printed = module.to_string();
        assert_eq!(parse(&printed).unwrap().to_string(), printed);
    }
}));
