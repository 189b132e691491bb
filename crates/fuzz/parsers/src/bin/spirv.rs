//! Whatever the reader accepts must also verify, before and after its operations are lowered.
#![no_main]

use abreast_base::SourceMap;
use abreast_fuzz_parsers::on_large_stack;
use abreast_interface::shader::Settings;
use abreast_ir::pass::Unwatched;
use abreast_shader::{Bindings, Lowered};
use abreast_spirv::{Specialisation, Spirv};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| {
    let (Ok(spirv), settings) = (Spirv::from_bytes(bytes), Settings::default()) else { return };
    let specialisation = Specialisation { entry: None, constants: &settings.constants, width: 8, workgroup_count: None };
    let Ok(read) = abreast_spirv::read(&spirv, specialisation, 8, &mut SourceMap::default()) else { return };
    abreast_ir::verify(&read.shader.module).unwrap_or_else(|fault| panic!("{fault}"));
    let Ok(bindings) = Bindings::new(&read.shader, &read.declarations, &settings) else { return };
    let Ok(lowered) = Lowered::new(read.shader, &bindings, &settings, &mut Unwatched) else { return };
    let Ok(module) = lowered.for_interpreter(8) else { return };
    abreast_ir::verify(&module).unwrap_or_else(|fault| panic!("{fault}"));
}));
