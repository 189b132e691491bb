//! A body is checked only when a program calls it, so these tests check them all.

use abreast_base::{Diagnostics, SourceMap, limits};
use abreast_target::{Os, Target};

use super::units;
use crate::{MathLib, Options, whole_library};

/// The names of the functions in a module of the whole library, which must be valid.
fn check_every_body(options: Options) -> Vec<String> {
    let check = move || {
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let module = whole_library(&options, &mut sources, &mut diagnostics);
        assert_eq!(diagnostics.render(&sources), "");
        let module = module.unwrap();
        abreast_ir::verify(&module).unwrap();
        module.functions.values().map(|function| function.name.to_string()).collect()
    };
    std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(check).unwrap().join().unwrap()
}

fn options(target: &str, os: Os, math_lib: MathLib) -> Options {
    let mut target = Target::from_name(target).unwrap();
    target.os = os;
    Options { math_lib, ..Options::new(target) }
}

#[test]
fn every_provided_function_is_defined() {
    let defined = check_every_body(options("avx2-i32x8", Os::Linux, MathLib::Default));
    for name in units().flat_map(|unit| unit.provides()).filter(|name| !name.starts_with(char::is_uppercase)) {
        let overload = format!("{name}__al_");
        assert!(defined.iter().any(|symbol| symbol.starts_with(&overload)), "`{name}` is not defined");
    }
}

#[test]
fn every_body_is_valid_without_fma_and_with_fast_math() {
    check_every_body(options("sse2-i32x4", Os::Windows, MathLib::Fast));
}

#[test]
fn every_body_is_valid_with_the_system_math() {
    check_every_body(options("neon-i32x4", Os::MacOs, MathLib::System));
}
