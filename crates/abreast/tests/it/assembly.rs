//! Properties of the generated code that its speed depends on.

use crate::support::{Folder, SCALE};

fn assembly(source: &str, flags: &str) -> String {
    Folder::with(&[("k.ispc", source)]).run(&format!("abreast k.ispc {flags} --emit-asm -o -"))
}

#[test]
fn wide_gangs_use_512_bit_registers_and_narrow_ones_do_not() {
    let wide = assembly(SCALE, "--target=avx512skx-x16");
    assert!(wide.contains("%zmm") && !wide.contains("%ymm"), "{wide}");
    assert!(!assembly(SCALE, "--target=avx512skx-x8").contains("%zmm"));
    assert!(!assembly(SCALE, "--target=avx512skx-x16 --opt=disable-zmm").contains("%zmm"));
}

#[test]
fn masks_cross_blocks_and_calls_without_packing() {
    let source = "
        float settle(float x, float limit);
        float orbit(float x, float limit) {
            while (x < limit) {
                if (x > 100) break;
                x = x > 1 ? settle(x, limit) : x * x + 1;
            }
            return x;
        }";
    for (target, packing) in [
        ("sse2-i32x4", &["pslld", "psrad"][..]),
        ("sse4-i32x8", &["pack", "punpck", "pmovzx", "pslld"]),
        ("avx2-i32x8", &["vpack", "vpmovzx", "vpmovsx", "vpslld"]),
        ("avx2-i32x16", &["vpack", "vpmovzx", "vpmovsx", "vpslld"]),
        ("avx512skx-x16", &["vpmovm2", "vpsllw"]),
        ("neon-i32x4", &["ushll", "shl\t"]),
    ] {
        let code = assembly(source, &format!("--target={target}"));
        assert!(packing.iter().all(|instruction| !code.contains(instruction)), "{target}:\n{code}");
    }
}

#[test]
fn multiplication_and_addition_fuse_unless_forbidden() {
    let source = "float f(float a, float b, float c) { return a * b + c; }";
    assert!(assembly(source, "--target=avx2").contains("vfmadd"));
    assert!(!assembly(source, "--target=avx2 --opt=disable-fma").contains("vfmadd"));
}

#[test]
fn float16_needs_no_helper_from_the_c_runtime() {
    let source = "float16 f(float16 h, double d, uniform int i) { print(\"%\", h); return h * (float16)d + (float16)i + (float16)(int)h; }";
    for target in ["sse2", "avx2", "neon"] {
        let code = assembly(source, &format!("--target={target}"));
        assert!(!code.contains("hf2") && !code.contains("hfsf"), "{target}:\n{code}");
    }
}

#[test]
fn uniform_loops_get_the_classic_optimisations() {
    let clear = "export void clear(uniform float x[], uniform int n) { for (uniform int i = 0; i < n; ++i) x[i] = 0; }";
    assert!(assembly(clear, "--target=sse2").contains("memset"));
    let decay = "export void decay(uniform float x[], uniform int n) {
        for (uniform int i = 1; i < n; ++i) x[i] = x[i - 1] * 0.5;
    }";
    let multiplications = |flags| assembly(decay, flags).matches("mulss").count();
    assert!(multiplications("--target=avx2") > multiplications("--target=avx2 --opt=disable-loop-unroll"));
}

#[test]
fn a_small_array_under_a_foreach_of_constant_length_stays_in_registers() {
    let source = "export void tile(uniform float a[], uniform float b[], uniform int n) {
        uniform float sum[32];
        foreach (i = 0 ... 32) sum[i] = 0;
        for (uniform int k = 0; k < n; ++k) foreach (i = 0 ... 32) sum[i] += a[k] * b[32 * k + i];
        foreach (i = 0 ... 32) a[i] = sum[i];
    }";
    let code = assembly(source, "--target=avx2");
    assert!(!code.contains("(%rsp"), "{code}");
}

#[test]
fn streaming_loads_of_narrow_types_compile() {
    let source = "
        uniform int one(uniform int8 a[]) { return streaming_load_uniform(a) + 1; }
        uniform int lane(uniform int16 a[]) { return extract(streaming_load(a), 1) + 1; }";
    assert!(assembly(source, "--target=avx2").contains("(%rdi)"));
}
