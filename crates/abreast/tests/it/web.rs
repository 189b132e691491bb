//! WebAssembly: calls from C that clang has compiled, under Node.

use crate::support::Folder;

const RUN: &str = concat!(
    "clang-22 --target=wasm32-wasi main.c k.o -o main.wasm && node --no-warnings '",
    env!("CARGO_MANIFEST_DIR"),
    "/../../examples/wasm/run.mjs' main.wasm"
);

#[test]
fn structs_pass_as_in_c() {
    let kernel = "
        struct One { int16 a; }; struct Real { double a; }; struct Two { int8 a; float b; };
        export uniform One one(uniform One x, uniform int8 y) { x.a += y; return x; }
        export uniform Real real(uniform Real x) { x.a *= 2; return x; }
        export uniform Two two(uniform Two x, uniform float<3> y) { x.b += y.z; return x; }";
    let main = r#"#include <stdio.h>
        #include "k.h"
        int main(void) {
            struct Two sum = two((struct Two){1, 2}, (struct float3){{0, 0, 3}});
            printf("%d %g %d %g\n", one((struct One){-300}, -4).a, real((struct Real){1.25}).a, sum.a, sum.b);
        }"#;
    let folder = Folder::with(&[("k.ispc", kernel), ("main.c", main)]);
    folder.run("abreast k.ispc --target=wasm-i32x4 --arch=wasm32 --target-os=web -g -o k.o -h k.h");
    assert_eq!(folder.run(RUN), "-304 2.5 1 5\n");
    folder.run("abreast k.ispc --target=wasm-i32x4 --arch=wasm64 --pic -o wide.o");
    assert!(folder.run("llvm-readobj-22 wide.o").contains("wasm64"));
    folder.fails(
        "abreast k.ispc --target=avx2 --target-os=web -o k.o",
        "web is not supported on the architecture x86-64",
    );
}

#[test]
fn a_shader_runs_with_its_barriers_and_bounds() {
    let shader = "#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Values { float values[]; };
        shared float tile[8];
        void main() {
            uint i = gl_LocalInvocationIndex;
            tile[i] = subgroupInclusiveAdd(values[i]);
            barrier();
            values[i] = floor(tile[7 - i] * 1.5);
        }";
    let main = r#"#include <stdio.h>
        #include "k.h"
        int main(void) {
            float values[] = {1, 2, 3, 4, 5, 6, 99};
            k(&(k_bindings){{values, 6 * sizeof(float)}}, (const uint32_t[]){1, 1, 1}, 0, 1);
            for (int i = 0; i < 7; i++) printf("%g ", values[i]);
        }"#;
    let folder = Folder::with(&[("k.comp", shader), ("main.c", main)]);
    folder.run("abreast k.comp --target=wasm-i32x4 -o k.o -h k.h");
    assert_eq!(folder.run(RUN), "16 16 16 7 15 9 99 ");
    assert!(folder.run("abreast k.comp --target=wasm-i32x4 --emit-asm -o -").contains("f32x4.floor"));
}
