//! Flags, and the files that they ask for.

use crate::support::{Folder, SCALE};

const CALL_RUN: &str = "void run(void);\nint main(void) { run(); }\n";

#[test]
fn a_program_prints_the_same_in_memory_interpreted_and_linked() {
    let source = r#"export void run() {
        varying int p[programCount];
        for (uniform int i = 0; i < programCount; ++i) p[i] = i * programCount + programIndex;
        varying int * uniform first = &p[0];
        varying int * varying same = first;
        varying int * varying own = &p[programIndex];
        print("%\n%\n", *same, *own);
    }"#;
    let folder = Folder::with(&[("p.ispc", source), ("main.c", CALL_RUN)]);
    for line in [
        "abreast run p.ispc --target=generic-i32x4",
        "abreast run p.ispc --target=neon-i32x4 --interpret",
        "abreast run p.ispc --target=sse2-i32x4 --check",
        "abreast run p.ispc --target=sse2-i32x4 --interpret-after=widen",
        "abreast p.ispc --target=generic-i32x4 --emit-ir -o p.ir && abreast run p.ir --target=generic-i32x4",
        "abreast p.ispc --target=generic-i32x4 --pic -o p.o && cc main.c p.o && ./a.out",
    ] {
        assert_eq!(folder.run(line), "[0,1,2,3]\n[0,5,10,15]\n", "{line}");
    }
}

#[test]
fn run_calls_the_entry_and_its_tasks() {
    let source = r#"task void square(uniform int out[]) { out[taskIndex] = taskIndex * taskIndex; }
        export void squares() {
            uniform int out[100], sum = 0;
            launch[100] square(out);
            sync;
            for (uniform int i = 0; i < 100; ++i) sum += out[i];
            print("%\n", sum);
        }"#;
    let folder = Folder::with(&[("t.ispc", source)]);
    assert_eq!(folder.run("abreast run t.ispc --entry squares --threads 3"), "328350\n");
    folder.fails("abreast run t.ispc", "no `export void run()`");
}

#[test]
fn several_targets_give_the_files_that_builds_wait_for() {
    let folder = Folder::with(&[("k.ispc", SCALE)]);
    folder.run("abreast k.ispc --target=sse4,avx2,avx512skx-i32x16 -o k.dev.o -h k.h");
    assert_eq!(
        folder.names(),
        "k.dev.o k.dev_avx2.o k.dev_avx512skx.o k.dev_sse4.o k.h k.ispc k_avx2.h k_avx512skx.h k_sse4.h"
    );
    folder.fails("abreast k.ispc --target=avx2-i32x8,avx2-i32x16 -o k.o", "suffix `_avx2`");
    folder.fails("abreast k.ispc --target=sse4,avx2 -o -", "standard output");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_single_object_holds_every_target() {
    let folder = Folder::with(&[("k.ispc", r#"export void run() { print("here\n"); }"#), ("main.c", CALL_RUN)]);
    folder.run("abreast k.ispc --target=sse2,avx2 --single-object --pic -o k.o");
    assert_eq!(folder.names(), "k.ispc k.o main.c");
    assert_eq!(folder.run("cc main.c k.o && ./a.out"), "here\n");
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let folder = Folder::with(&[("k.ispc", SCALE)]);
    folder.run("abreast k.ispc -g -o a.o && abreast k.ispc -g -o b.o");
    assert_eq!(folder.read("a.o"), folder.read("b.o"));
}

#[test]
fn the_preprocessor_runs_alone() {
    let folder = Folder::with(&[("k.ispc", "#include <h.isph>\nA B TARGET_WIDTH\n"), ("inc/h.isph", "#define B 2\n")]);
    assert!(folder.run("abreast k.ispc -E -I inc -DA=x --target=avx2-i32x16").ends_with("# 2 \"k.ispc\"\nx 2 16\n"));
    assert!(folder.run("abreast k.ispc -dM -Iinc").contains("#define ABREAST 1\n#define B 2\n"));
    assert!(folder.run("abreast - -E -dD -Iinc < k.ispc").contains("# 1 \"inc/h.isph\"\n#define B 2\n"));
    folder.fails("abreast k.ispc -E", "cannot find the file `h.isph`");
    assert!(folder.run("abreast k.ispc -E --ignore-preprocessor-errors").contains("A B "));
}

#[test]
fn dependencies_are_listed() {
    let folder = Folder::with(&[("k.ispc", "#include \"h.isph\"\n#include \"h.isph\"\n"), ("h.isph", "")]);
    assert_eq!(folder.run("abreast k.ispc -M"), "k.o: k.ispc \\\n h.isph\n");
    assert_eq!(folder.run("abreast k.ispc -M -MT '$(OBJECT)' -MF k.d && cat k.d"), "$(OBJECT): k.ispc \\\n h.isph\n");
    assert_eq!(folder.run("abreast k.ispc -MMM list && cat list"), "k.ispc\nh.isph\n");
}

#[test]
fn arguments_come_from_files_and_the_environment() {
    let folder = Folder::with(&[("k.ispc", "A B C\n"), ("outer", "-E \"-DA=1 2\"\n@inner"), ("inner", r#"-DB=\"b\""#)]);
    assert!(folder.run("ISPC_ARGS=-DC=3 abreast @outer k.ispc").ends_with("1 2 \"b\" 3\n"));
    folder.fails("echo @loop > loop; abreast @loop", "does it name itself?");
}

#[test]
fn mistaken_arguments_are_named() {
    let folder = Folder::with(&[("k.ispc", SCALE)]);
    folder.fails("abreast", "no input file");
    folder.fails("abreast missing.ispc", "cannot read `missing.ispc`");
    folder.fails("abreast k.ispc --emit-ams", "did you mean `--emit-asm`?");
    folder.fails("abreast k.ispc --opt=disable-gather", "did you mean `--opt=disable-gathers`?");
    folder.fails("abreast k.ispc --target=avx2-i32x9", "did you mean `avx2-i32x");
    folder.fails("abreast k.ispc --addressing=16", "`16` is not one of 32, 64");
    folder.fails("abreast k.ispc -o", "`-o` needs a value");
    folder.fails("abreast k.ispc --entry f", "an option of `abreast run`");
    folder.fails("abreast k.ispc --math-lib=svml", "does not support `svml`");
    folder.fails("abreast k.ispc --nanobind-wrapper=w.cpp", "does not support nanobind");
    folder.fails("touch s.comp; abreast s.comp -o s.o", "`s.comp` needs a `#version` line");
    folder.fails("abreast k.ispc --dump-after=nothing", "there is no pass `nothing`");
}

#[test]
fn diagnostics_follow_their_flags() {
    let wrong = "int f() { return y; }\nint g() { return z; }\n";
    let folder =
        Folder::with(&[("wrong.ispc", wrong), ("pragma.ispc", "#pragma odd\n"), ("note.ispc", "#warning mind\n")]);
    let text = folder.fails("abreast wrong.ispc -o k.o", "wrong.ispc:2:18");
    assert!(text.contains("wrong.ispc:1:18") && text.contains("int g() { return z; }") && !text.contains('\x1b'));
    assert!(!folder.fails("abreast wrong.ispc -o k.o --error-limit=1", "wrong.ispc:1:18").contains(":2:18"));
    assert_eq!(folder.fails("abreast wrong.ispc -o k.o --quiet", ""), "");
    folder.fails("abreast wrong.ispc -o k.o --colored-output", "\x1b[");

    let json = folder.fails("abreast wrong.ispc -o k.o --error-format=json", "");
    let first: serde_json::Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    assert_eq!(first["place"], serde_json::json!({"file": "wrong.ispc", "line": 1, "column": 18}));

    folder.fails("abreast pragma.ispc -o k.o --werror", "because of `--werror`");
    assert_eq!(folder.run("abreast pragma.ispc -o k.o --woff 2>&1"), "");
    assert!(folder.run("abreast note.ispc -o k.o --werror 2>&1").contains("#warning mind"));
}

#[test]
fn passes_can_be_watched() {
    let text = Folder::with(&[("k.ispc", SCALE)]).run("abreast k.ispc --dump-after=front-end --time-passes 2>&1");
    assert!(text.contains("after front-end") && text.contains("scale") && text.contains(" ms  llvm"), "{text}");
}

#[test]
fn build_scripts_can_read_the_version_and_the_help() {
    let folder = Folder::with(&[]);
    assert!(folder.run("abreast --version").contains("ISPC), 1.31.0 "));
    assert!(folder.run("abreast --help").contains("--arch={x86, x86-64, aarch64}"));
    let complete = "COMP_LINE='abreast --target=sse2-'; COMP_POINT=99; _abreast; echo ${COMPREPLY[@]}";
    let words = folder.run(&format!("abreast --completions=bash > c; cat >> c <<'END'\n{complete}\nEND\nbash c"));
    assert_eq!(words, "sse2-i32x4 sse2-i32x8\n");
}

const COSTLY: &str = "export void f(uniform float a[], uniform float b[], uniform int at[], uniform int n) {
    foreach (i = 0 ... n) {
        float x = b[3 * i];
        float y = b[at[i]];
        while (x < y)
            x *= 2;
#pragma ignore warning(perf)
        a[at[i]] = x;
    }
}";

#[test]
fn gathers_are_warned_of() {
    let folder = Folder::with(&[("k.ispc", COSTLY)]);
    let text = folder.run("abreast k.ispc -o k.o 2>&1");
    assert!(
        text.contains("is a gather") && text.contains("k.ispc:4:") && text.matches("warning:").count() == 1,
        "{text}"
    );
    assert_eq!(folder.run("abreast k.ispc -o k.o --wno-perf --werror 2>&1"), "");
}

#[test]
fn explain_says_what_each_line_costs() {
    let text = Folder::with(&[("k.ispc", COSTLY)]).run("abreast explain k.ispc --target=avx2");
    for expected in [
        "b[3 * i];\n       = strided load (12 bytes apart)",
        "b[at[i]];\n       = vector load, gather",
        "divergent loop",
        "= x;\n       = scatter",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
}

#[test]
fn explain_follows_the_choices_of_the_last_passes_into_the_library() {
    let source = "struct P { float x, y, z, w; };
    static const uniform float table[8] = { 1, 2, 3, 4, 5, 6, 7, 9 };
    export void f(uniform float a[], uniform int at[], uniform P p[], uniform int counts[], uniform int n) {
        foreach (i = 0 ... n) {
            float x = table[at[i] & 7];
            x += p[at[i]].x * p[at[i]].y;
            atomic_add_global(&counts[at[i]], 1);
            foreach_active (lane) counts[at[i]] += 1;
            a[i] = x + a[i % (n / 2)];
        }
    }";
    let text = Folder::with(&[("k.ispc", source)]).run("abreast explain k.ispc --target=avx2");
    let mut lines = text.lines().zip(text.lines().skip(1));
    for (line, expected) in [
        ("& 7]", "lookup in registers"),
        ("].y", "2 x gather of records"),
        ("atomic_add", "atomic for each lane"),
        ("foreach_active", "loop over lanes"),
        ("(n / 2)", "vector load, vector store"),
    ] {
        let findings = lines.find(|(it, _)| it.contains(line)).unwrap_or_default().1;
        assert!(findings.contains(expected), "{expected}\n{text}");
    }
    assert!(text.contains("in rare gangs: gather") && !text.contains("  gather: "), "{text}");
}

#[test]
fn explain_tells_spills_from_local_arrays() {
    let source = "export void f(uniform float a[], uniform int at) {
        float rows[COUNT];
        #pragma unroll
        for (uniform int k = 0; k < COUNT; k++) rows[k] = a[k * programCount + programIndex] * 3;
        a[at] = 0;
        #pragma unroll
        for (uniform int k = 0; k < COUNT; k++) a[k * programCount + programIndex] = rows[INDEX];
    }";
    let folder = Folder::with(&[("k.ispc", source)]);
    assert!(folder.run("abreast explain k.ispc --target=avx2 -DCOUNT=40 -DINDEX=39-k").contains("spill or reload"));
    assert!(!folder.run("abreast explain k.ispc --target=avx2 -DCOUNT=4 -DINDEX=at^k").contains("spill"));
}

#[test]
fn the_width_is_chosen_unless_it_shows_outside_the_file() {
    let waits = "export void f(uniform float a[], uniform int n) {
        foreach (i = 0 ... n) { float x = a[i]; while (x < 9) x = (x * x + 1) * x + 2; a[i] = x; }
    }";
    let folder = Folder::with(&[("waits.ispc", waits), ("none.ispc", "export void f() {}")]);
    assert!(folder.run("abreast explain waits.ispc --target=avx2-auto").starts_with("waits.ispc for avx2-i32x16"));
    assert!(folder.run("abreast explain none.ispc --target=avx2-auto").starts_with("none.ispc for avx2-i32x8"));
    for (crossing, name) in [
        ("export void f(varying float *uniform p) {}", "`f`"),
        ("struct S { varying int x; }; extern \"C\" void g(uniform S *uniform p);", "`S`"),
        ("int lanes;", "`lanes`"),
        ("float h(float x); export void f() { h(1); }", "`h`"),
        ("uniform int (*uniform p)(); export void f() { p(); }", "`f`"),
    ] {
        folder.write("k.ispc", crossing);
        assert!(
            folder.fails("abreast k.ispc --target=avx2-auto -o k.o", "cannot be chosen").contains(name),
            "{crossing}"
        );
    }
}

#[test]
fn a_pass_can_be_skipped_if_it_is_optional() {
    let folder = Folder::with(&[("k.ispc", "export uniform int f() { uniform int x = 20; return x + 22; }")]);
    assert!(folder.run("abreast k.ispc --emit-ir -o -").contains("return 42"));
    assert!(!folder.run("abreast k.ispc --skip-pass=promote --emit-ir -o -").contains("return 42"));
    folder.fails("abreast k.ispc --skip-pass=widen", "`widen` cannot be skipped");
    folder.fails("abreast k.ispc --passes=narrow -o k.o", "`narrow` can only run after `widen`");
}

#[test]
fn every_pass_has_a_test_file() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
    let lines = Folder::with(&[]).run(&format!("grep -rhE '^(//|;) PASSES:' '{tests}'"));
    // A test may clean up after its pass.
    let last = |line| str::rsplit(line, [' ', ',']).find(|name| !["", "simplify", "dead-code"].contains(name));
    let tested: Vec<&str> = lines.lines().flat_map(|line| [line.rsplit(' ').next(), last(line)]).flatten().collect();
    // `guard` runs only for checked calls, whose tests call them.
    let is_tested = |name: &&str| *name == "guard" || tested.contains(name);
    let untested: Vec<_> = abreast::pass_names().into_iter().skip(1).filter(|name| !is_tested(name)).collect();
    assert!(untested.is_empty(), "no `PASSES:` line ends in {untested:?}");
}
