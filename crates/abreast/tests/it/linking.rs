//! Programs of several files.

use crate::support::Folder;

const TEMPLATES: &str = "
    template <int STEP> uniform int ticket() {
        static uniform int last = 100;
        { static uniform int last = 0; ++last; }
        return last += STEP;
    }
    template <typename T> T total(T x) { static T sum; return sum += x; }
    template <int N> static uniform int own() { static uniform int last; return ++last; }
    template <typename T> T twice(T x) { return x + x; }
    template float twice<float>(float x);
    export uniform int NAME() {
        return ticket<5>() * 10000 + reduce_max(total((varying int)2)) * 100 + own<0>() * 10 + extract(twice((varying float)3), 0);
    }";

const DECLARES_TEMPLATE: &str = "
    template <typename T> T twice(T x);
    export uniform int c() { return extract(twice((float)programIndex), 3); }";

const HOST: &str = r#"
    #include <stdio.h>
    int a(void), b(void), c(void);
    int main(void) { int first = a(), second = b(); printf("%d %d %d", first, second, c()); }"#;

fn with_templates(extra: &str) -> Folder {
    Folder::with(&[("t.ispc", &format!("{TEMPLATES}{extra}")), ("c.ispc", DECLARES_TEMPLATE), ("main.c", HOST)])
}

fn compile_all(flags: &str) -> String {
    let compile = |file, name| format!("abreast {file}.ispc {flags} -DNAME={name} -o {name}.o");
    [compile("t", "a"), compile("t", "b"), compile("c", "c")].join(" && ")
}

#[test]
fn an_instance_of_a_template_has_one_copy_of_its_static_variables() {
    for flags in
        ["--target=sse2", "--target=sse2 -O0 -g", "--target=sse2,sse4-i32x8", "--target=sse2,sse4 --single-object"]
    {
        let line = format!("{} && gcc main.c *.o && ./a.out", compile_all(flags));
        assert_eq!(with_templates("").run(&line), "1050216 1100416 6", "{flags}");
    }
}

#[test]
fn instances_stay_weak_when_partitions_are_merged() {
    let steps: String = (0..1000).map(|step| format!("x = (x ^ (x >> 7)) * {} + 1; ", 2 * step + 1)).collect();
    let large = |name| format!("static noinline uint {name}(uint x) {{ {steps} return x + ticket<5>(); }}\n");
    let user = "#define JOIN(a, b) a##b\n#define OWN(a) JOIN(a, _large)\nuint OWN(NAME)(uint x) { return f(g(x)); }";
    let folder = with_templates(&format!("{}{}{user}", large("f"), large("g")));
    assert_eq!(
        folder.run(&format!("{} && gcc main.c *.o && ./a.out", compile_all("--target=sse2"))),
        "1050216 1100416 6"
    );
    assert!(folder.run("nm a.o").contains(".local"), "the program is too small to be partitioned");
}

#[test]
fn files_of_other_targets_share_only_the_static_variables_that_they_agree_on() {
    let compile = "abreast t.ispc --target=sse2-i32x4 -DNAME=a -o a.o && abreast c.ispc --target=sse2-i32x4 -o c.o
        abreast t.ispc --target=sse4-i32x8 -DNAME=b -o b.o";
    assert_eq!(with_templates("").run(&format!("{compile} && gcc main.c *.o && ./a.out")), "1050216 1100216 6");
}

#[test]
fn instances_are_weak_in_every_object_format() {
    for (flags, marker) in [
        ("--target-os=windows", ",discard,"),
        ("--target-os=windows -ffunction-sections", ",discard,"),
        ("--target-os=macos", ".weak_definition"),
    ] {
        let assembly = with_templates("").run(&format!("abreast t.ispc --target=sse2 {flags} --emit-asm -o -"));
        let count = |name| assembly.lines().filter(|line| line.contains(marker) && line.contains(name)).count();
        assert_eq!(["twice", ".last.1", ".sum.1", "own"].map(count), [1, 1, 1, 0], "{flags}\n{assembly}");
    }
}

#[test]
fn a_prefix_keeps_functions_of_one_name_apart() {
    let kernel =
        "noinline int helper() { return N; } export uniform int f(uniform int &x) { return x + extract(helper(), 0); }";
    let folder = Folder::with(&[
        ("k.ispc", kernel),
        ("one.cpp", "#include \"one.h\"\nextern \"C\" int one() { int x = 10; return ispc::f(x); }"),
        (
            "main.c",
            "#include \"two.h\"\nint one(void); int main(void) { int x = 20; return one() != 11 || f(&x) != 22; }",
        ),
    ]);
    folder.run("abreast k.ispc -DN=1 --symbol-prefix=one_ -o one.o -h one.h");
    folder.run("abreast k.ispc -DN=2 --symbol-prefix=two_ -o two.o -h two.h");
    folder.run("gcc -Wall -Werror main.c one.cpp one.o two.o && ./a.out");
    folder.fails("abreast k.ispc --symbol-prefix='a(' -o k.o", "no identifier");
}

#[test]
fn link_joins_bitcode_and_text() {
    let folder = with_templates("");
    folder.run(&compile_all("--target=sse2 --emit-llvm").replace("-o b.o", "--emit-llvm-text -o b.o"));
    folder.run("abreast link a.o b.o c.o -o all.bc && abreast link - < all.bc --emit-llvm-text -o all.ll");
    assert_eq!(folder.run("clang-22 -w main.c all.ll && ./a.out"), "1050216 1100416 6");

    folder.run("abreast c.ispc --target=neon --emit-llvm -o neon.bc && head -c 100 a.o > short.bc");
    for (arguments, message) in [
        ("a.o a.o", "multiply defined"),
        ("a.o neon.bc", "different platforms"),
        ("a.o c.ispc", "`c.ispc` is not valid LLVM"),
        ("short.bc", "`short.bc` is not valid LLVM"),
        ("missing.bc", "cannot read `missing.bc`"),
        ("a.o --emit-obj", "not an option of `abreast link`"),
        ("", "no input file"),
    ] {
        folder.fails(&format!("abreast link {arguments} -o out.bc"), message);
    }
    folder.fails("abreast link a.o -o a.o", "would overwrite an input");
    assert!(!folder.path("out.bc").exists());
}

#[test]
fn targets_that_pass_vectors_in_different_registers_fail_to_link() {
    let caller = "T twice(T x); export uniform int f() { return extract(twice((T)programIndex), programCount - 1); }";
    let main = "int f(void); int main(void) { return f() != 6; }";
    let folder = Folder::with(&[("a.ispc", caller), ("b.ispc", "T twice(T x) { return x + x; }"), ("main.c", main)]);
    let build = |ty, gang| {
        let compile = |file, isa| format!("abreast {file}.ispc -DT={ty} --target={isa}-{gang} -o {file}.o");
        format!("{} && {} && gcc main.c a.o b.o", compile("a", "sse2"), compile("b", "avx2"))
    };
    folder.run(&format!("{} && qemu-x86_64 -cpu Haswell ./a.out", build("float", "i32x4")));
    folder.fails(&build("double", "i32x4"), "twice__ab");
    folder.fails(&build("int8", "i32x8"), "twice__ab");
}
