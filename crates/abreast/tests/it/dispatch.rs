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
    Folder::with(&[("k.ispc", "#ifdef ISPC_TARGET_AVX2\nexport void f() {}\n#endif")]).fails(compile, "`f`");
}

const DEFINES_VARIABLES: &str = "
    float twice(float x) { return 2 * x; }
    static float square(float x) { return x * x; }
    typedef float (*Curve)(float);
    const uniform Curve curves[2] = { twice, square };
    static uniform int storage[3] = { 1, 2, 3 };
    uniform int *uniform current = &storage[1];
    uniform int *uniform *uniform handle = &current;
    uniform float weights[3] = { 1, 2, 4 };
    const float HALF = 0.5f;
    int steps[2] = { 3, 5 };
    int tally;
    uniform int width = programCount;
    #ifdef ISPC_TARGET_AVX2
    uniform int only_here = 9;
    #endif
    export uniform int update(uniform int n) {
        float sum = 0;
        foreach (i = 0 ... n) sum += weights[i];
        storage[1] = reduce_add(sum);
        return **handle;
    }";

const USES_VARIABLES: &str = "
    typedef float (*Curve)(float);
    extern const uniform Curve curves[2];
    extern const float HALF;
    extern int steps[2], tally;
    float twice(float x);
    export void apply(uniform float a[], uniform int which) {
        assert(curves[0] == twice);
        tally += 1;
        foreach (i = 0 ... 16) a[i] = curves[which](i) * HALF + steps[which] + tally;
    }";

/// The file that defines the variables is entered last, and the other one before `main`.
const HOST_OF_VARIABLES: &str = r#"
    #include <stdio.h>
    extern int width;
    int update(int);
    void apply(float *, int);
    float a[16], b[16];
    __attribute__((constructor(101))) void early(void) { apply(a, 0); }
    int main(void) {
        int wrong = 0, lanes = width++;
        apply(b, 1);
        for (int i = 0; i < 16; ++i) wrong += (a[i] != i + 4) + (b[i] != i * i / 2.0 + 7);
        int updated = update(3);
        printf("%d wrong, %d, %d %d", wrong, updated, lanes, width);
    }"#;

#[test]
fn shared_variables_start_with_the_values_of_the_chosen_target() {
    for flags in ["", "--single-object -g", "-O0 -g"] {
        let folder =
            Folder::with(&[("d.ispc", DEFINES_VARIABLES), ("u.ispc", USES_VARIABLES), ("main.c", HOST_OF_VARIABLES)]);
        let flags = format!("{flags} --target=sse4-i32x4,avx2-i32x16,avx1-i32x8");
        folder.run(&format!("abreast d.ispc {flags} -o d.o && abreast u.ispc {flags} -o u.o && gcc main.c *.o"));
        for (cpu, width) in [("Nehalem", 4), ("SandyBridge", 8), ("Haswell", 16)] {
            let expected = format!("0 wrong, 7, {width} {}", width + 1);
            assert_eq!(folder.run(&format!("qemu-x86_64 -cpu {cpu} ./a.out")), expected, "{flags}");
        }
        assert!(folder.run("llvm-readobj-22 -S d.o").contains("SHT_INIT_ARRAY"));
    }
}

#[test]
fn loading_a_program_needs_none_of_its_targets() {
    let folder = Folder::with(&[("d.ispc", DEFINES_VARIABLES), ("main.c", "int main(void) {}")]);
    folder.run("abreast d.ispc --target=sse4,avx2 -o d.o && gcc main.c *.o && qemu-x86_64 -cpu core2duo ./a.out");
}

#[test]
fn values_on_which_the_targets_agree_need_no_constructor() {
    let folder =
        Folder::with(&[("k.ispc", "const float HALF = 0.5f; uniform int w[3] = { 1 }, *uniform p = w; int n;")]);
    let assembly = folder.run("abreast k.ispc --target=sse4,avx2 --single-object --emit-asm -o -");
    assert!(assembly.contains("HALF:") && !assembly.contains("init_array"), "{assembly}");
}

const SIZED_BY_WIDTH: &str = "
    struct Row { uniform float a[programCount]; };
    struct Table { int count; Row rows[2]; };
    struct Lanes { varying int x; };
    struct Pair { float x, y; };
    struct Handle { uniform Row *row; uniform Row (*rows)[2]; varying Pair *pairs; };
    export uniform int row_bytes() { return sizeof(uniform Row); }
    export void fill(uniform Row rows[], const uniform Table &table, uniform Lanes *uniform lanes,
                     uniform Handle *uniform handle, uniform Pair value) {
        rows[0].a[programIndex] = programIndex;
    }";

#[test]
fn a_struct_whose_layout_differs_among_the_targets_is_incomplete() {
    let folder = Folder::with(&[("k.ispc", SIZED_BY_WIDTH)]);
    folder.run("abreast k.ispc --target=sse2-i32x4,avx2-i32x8 -o k.o -h k.h --rust-bindings k.rs");
    let (header, bindings) = (folder.text("k.h"), folder.text("k.rs"));
    for name in ["Row", "Table", "Lanes"] {
        assert!(header.contains(&format!("the header of each defines it. */\nstruct {name};")), "{header}");
        assert!(bindings.contains(&format!("pub struct {name} {{\n    _opaque")), "{bindings}");
        folder.write("size.c", format!("#include \"k.h\"\nint size = sizeof(struct {name});"));
        folder.fails("gcc -c size.c", "incomplete type");
    }
    folder.run(
        "g++ -fsyntax-only -x c++ -include k.h /dev/null && rustc --edition 2024 --crate-type lib --emit metadata k.rs",
    );

    let main = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include "k.h"
        _Static_assert(sizeof(struct Handle) == 3 * sizeof(void *), "");
        _Static_assert(sizeof(struct v4_varying_Pair) == 32 && sizeof(struct v8_varying_Pair) == 64, "");
        #include "k_avx2.h"
        int main(void) {
            struct Row *row = malloc(row_bytes());
            fill(row, NULL, NULL, NULL, (struct Pair){ 0 });
            printf("%d %g", (int)sizeof *row, row->a[7]);
        }"#;
    folder.write("main.c", main);
    assert_eq!(folder.run("gcc -Werror main.c k.o k_sse2.o k_avx2.o && qemu-x86_64 -cpu Haswell ./a.out"), "32 7");
}

#[test]
fn a_struct_whose_layout_differs_among_the_targets_cannot_pass_by_value() {
    for function in ["void f(uniform Table table) {}", "uniform Row f() { uniform Row row = {}; return row; }"] {
        let folder = Folder::with(&[("k.ispc", &format!("{SIZED_BY_WIDTH} export {function}"))]);
        folder.fails("abreast k.ispc --target=sse2-i32x4,avx2-i32x8 -h k.h", "by value, whose layout differs");
        folder.run("abreast k.ispc --target=sse4-i32x8,avx2-i32x8 -h k.h");
    }
}
