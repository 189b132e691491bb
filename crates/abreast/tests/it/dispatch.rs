//! Several targets in one program, on processors that qemu imitates.

use crate::support::Folder;

const PROGRAM: &str = "
    uniform int calls = 40;
    uniform int width();
    export uniform int describe(uniform double scale, uniform int8 offset) {
        ++calls;
    #if defined(ISPC_TARGET_AVX2)
        return 3000 + width() * scale + offset;
    #elif defined(ISPC_TARGET_SSE4)
        return 2000 + width() * scale + offset;
    #else
        return 1000 + width() * scale + offset;
    #endif
    }
";

const HOST: &str = r#"
    #include <stdio.h>
    #include "k.h"
    extern int calls;
    int main(void) {
        int first = describe(10, -1), second = describe(1, 0);
        printf("%d %d %d", first, second, calls);
    }
"#;

fn build(flags: &str, objects: &str) -> Folder {
    let width = "uniform int width() { return programCount; }";
    let folder = Folder::with(&[("k.ispc", PROGRAM), ("w.ispc", width), ("main.c", HOST)]);
    folder
        .run(&format!("abreast k.ispc {flags} -o k.o -h k.h && abreast w.ispc {flags} -o w.o && gcc main.c {objects}"));
    folder
}

#[test]
fn the_best_target_that_the_processor_and_the_system_support_runs() {
    let targets = "--target=avx2-i32x16,sse2-i32x4,avx512skx-x16,sse4-i32x8";
    for folder in [build(targets, "*.o"), build(&format!("{targets} --single-object"), "k.o w.o")] {
        for (cpu, expected) in [
            ("core2duo", "1039 1004 42"),
            ("Nehalem", "2079 2008 42"),
            ("Haswell", "3159 3016 42"),
            ("Haswell,-fma", "2079 2008 42"),
            ("Haswell,-xsave", "2079 2008 42"),
        ] {
            assert_eq!(folder.run(&format!("qemu-x86_64 -cpu {cpu} ./a.out")), expected, "{cpu}");
        }
    }
}

#[test]
fn a_processor_without_any_of_the_targets_gets_a_message() {
    let folder = build("--target=avx2,sse4", "*.o");
    folder.fails("ulimit -c 0; qemu-x86_64 -cpu core2duo ./a.out || exit 1", "needs a processor with sse4.2");
}

#[test]
fn variants_that_disagree_are_refused() {
    let compile = "abreast k.ispc --target=sse2,avx2 -o k.o";
    Folder::with(&[("k.ispc", "float lanes;")]).fails(compile, "does not have the same size");
    Folder::with(&[("k.ispc", "#ifdef ISPC_TARGET_AVX2\nexport void f() {}\n#endif")]).fails(compile, "`f`");
}
