//! Whatever the reader accepts must also verify.
#![no_main]

use abreast_base::SourceMap;
use abreast_fuzz_parsers::on_large_stack;
use abreast_spirv::{Settings, Spirv};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| {
    let Ok(spirv) = Spirv::from_bytes(bytes) else { return };
    let Ok(translation) = abreast_spirv::read(&spirv, &Settings::default(), 8, &mut SourceMap::default()) else { return };
    abreast_ir::verify(&translation.shader.module).unwrap_or_else(|fault| panic!("{fault}"));
    abreast_spirv::header(&translation.interface, "input", true);
}));
