//! The bounds of the math library, on special inputs and a sample of the rest. `scripts/math` checks more.

use crate::support::Folder;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/math");

/// Builds `accuracy.c` over the functions compiled with `flags`, and runs it. It fails if an error is too large.
fn measure(flags: &str, arguments: &str, rows: usize) {
    let folder = Folder::with(&[]);
    folder.run(&format!("abreast '{SOURCES}/functions.ispc' --pic -o functions.o {flags}"));
    folder.run(&format!("cc '{SOURCES}/accuracy.c' functions.o -lm -o accuracy"));
    assert_eq!(folder.run(&format!("./accuracy {arguments}")).lines().count(), rows);
}

#[test]
fn every_function_is_within_its_bound() {
    measure("", "sample 16384", 56);
}

#[test]
fn the_bounds_hold_without_fma() {
    let target = if cfg!(target_arch = "x86_64") { "--target=sse2-i32x4" } else { "--opt=disable-fma" };
    measure(target, "sample 16384", 56);
}

#[test]
fn the_fast_library_is_within_its_own_bounds() {
    measure("--math-lib=fast", "fast 65536", 5);
}

#[test]
fn the_system_library_calls_libm() {
    let source = "export void f(uniform float x[], uniform double y[]) {
        x[programIndex] = sin(x[programIndex]);
        y[0] = pow(y[0], y[1]);
    }";
    let folder = Folder::with(&[("f.ispc", source)]);
    let symbols = folder.run("abreast f.ispc --math-lib=system -o f.o && nm -u f.o");
    assert!(symbols.contains("sinf\n") && symbols.contains("pow\n"), "{symbols}");
    let symbols = folder.run("abreast f.ispc -o f.o && nm -u f.o");
    assert!(!symbols.contains("sin") && !symbols.contains("pow"), "{symbols}");
}
