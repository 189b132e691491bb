//! The library, beyond its examples.

use abreast::{Options, Severity, Source};

use crate::support::SCALE;

#[test]
fn threads_compile_at_once() {
    let compile = || abreast::compile(&Source::text("k.ispc", SCALE), &Options::default()).unwrap().code;
    let objects =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(compile)).map(|thread| thread.join().unwrap()));
    assert_eq!(objects, [(); 4].map(|()| objects[0].clone()));
}

#[test]
fn a_diagnostic_of_several_targets_is_given_once() {
    let mut options = Options::default();
    options.targets = ["sse4", "avx2"].map(|name| abreast::Target::from_name(name).unwrap()).into();
    let compilation = abreast::compile(&Source::text("k.ispc", "#warning mind"), &options).unwrap();
    let [warning] = &compilation.report.warnings[..] else { panic!("{:?}", compilation.report) };
    assert_eq!((warning.severity, warning.message.as_str()), (Severity::Warning, "#warning mind"));
}
