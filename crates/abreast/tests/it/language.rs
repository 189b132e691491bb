//! The ISPC language where a test file will not do: generated sources, several files, and headers.

use crate::support::Folder;

#[test]
fn nesting_past_a_limit_is_an_error_that_names_it() {
    let many = |text: &str| text.repeat(30_000);
    let doubling = |line: fn(usize) -> String| (0..50).map(line).collect::<String>();
    let sources = [
        (format!("int x = {}1{};", many("("), many(")")), "nesting of expressions"),
        (format!("int x = {}1;", many("- ")), "nesting of expressions"),
        (format!("int x[] = {}{};", many("{"), many("}")), "nesting of expressions"),
        (format!("int x = 1{};", many("+1")), "chained operators"),
        (format!("void f() {}{}", many("{"), many("}")), "nesting of statements"),
        (format!("void f(int x) {{ {}; }}", many("if (x) ")), "nesting of statements"),
        (format!("int {}x;", many("*")), "nesting of types"),
        (many("struct {"), "nesting of types"),
        (format!("void f() {{ foreach ({} i = 0 ... 1); }}", many("i = 0 ... 1,")), "32 dimensions"),
        ("typedef int S0;".to_owned() + &doubling(|n| format!("struct S{} {{ S{n} a, b; }};", n + 1)), "65536 members"),
        ("typedef int F0;".to_owned() + &doubling(|n| format!("typedef F{n} (*F{})(F{n});", n + 1)), "4096 parts"),
        ("uniform int x[2][1 << 28] = {{0}, {1}};".to_owned(), "128 MiB"),
    ];
    let folder = Folder::with(&[]);
    for (source, limit) in sources {
        folder.write("deep.ispc", source);
        folder.fails("abreast deep.ispc -o deep.o", limit);
    }
}

#[test]
fn nesting_within_the_limits_runs() {
    let body = format!("{}print(\"%\", {}x{});", "if (x > 0) ".repeat(990), "(1 + ".repeat(990), ")".repeat(990));
    let folder = Folder::with(&[("deep.ispc", &format!("uniform int x = 10; export void run() {{ {body} }}"))]);
    assert_eq!(folder.run("abreast run deep.ispc"), "1000");
}

#[test]
fn files_share_functions_templates_and_variables() {
    let shared = "struct Pair { int a, b; };
        extern uniform int calls;
        extern int (*uniform chosen)(Pair);
        Pair ordered(int x, int y);
        template <typename T> T twice(T x);";
    let library = r#"#include "shared.isph"
        uniform int calls = 0;
        static int difference(Pair pair) { return pair.b - pair.a; }
        int (*uniform chosen)(Pair) = difference;
        Pair ordered(int x, int y) { ++calls; Pair pair = {min(x, y), max(x, y)}; return pair; }
        template <typename T> T twice(T x) { return 2 * x; }
        template int twice<int>(int x);"#;
    let program = r#"#include "shared.isph"
        export uniform int main() {
            int result = -1;
            if (programIndex != 1)
                result = twice(chosen(ordered(programIndex, 2)));
            print("% %", result, calls);
            return 0;
        }"#;
    let folder = Folder::with(&[("shared.isph", shared), ("library.ispc", library), ("program.ispc", program)]);
    let build = "for f in library program; do abreast $f.ispc --target=generic-i32x4 --pic -o $f.o || exit; done";
    assert_eq!(folder.run(&format!("{build} && cc library.o program.o -o program && ./program")), "[4,-1,0,2] 1");
}

#[test]
fn the_header_gives_c_and_cpp_the_same_layouts() {
    let source = "enum Kind { NEGATIVE = -1, POSITIVE = 1 };
        typedef struct { int8 tag; double weight; } Inner;
        struct Lanes { bool flag; float x; };
        struct Opaque;
        struct Node {
            bool is_leaf;
            float<3> position;
            Inner inner[2][3];
            struct { int16 a; } nameless;
            Kind kind;
            varying Lanes lanes;
            const Node *next;
            float16 half;
            unmasked uniform int (*callback)(Opaque *uniform, uniform float);
        } __attribute__((aligned(128)));
        export uniform int size(const uniform Node &node, uniform int rows[][4], uniform int this) { return sizeof(node); }
        export uniform int offset(uniform Node *uniform node) {
            return (uniform int8 *uniform)&node->callback - (uniform int8 *uniform)node;
        }";
    let caller = r#"#include <stddef.h>
        #include "node.h"
        #ifdef __cplusplus
        using namespace ispc;
        #define REFERENCE(x) x
        #else
        #define REFERENCE(x) &x
        #endif
        static struct Node node;
        int main(void) {
            node.inner[1][2].weight = node.position.v[2] = node.lanes.x[3] = node.kind = NEGATIVE;
            return size(REFERENCE(node), 0, 0) != sizeof node || offset(&node) != offsetof(struct Node, callback);
        }"#;
    let folder = Folder::with(&[("node.ispc", source), ("main.c", caller)]);
    folder.run("abreast node.ispc --target=generic-i32x8 --pic -o node.o -h node.h");
    for compiler in ["cc -std=c99", "c++ -std=c++11 -x c++"] {
        folder.run(&format!("{compiler} -Wall -Werror -Wno-sign-compare main.c -x none node.o -o main && ./main"));
    }
}

#[test]
fn a_foreach_too_long_for_its_index_stops_with_its_line() {
    for count in ["int64 count = 3000000000ll", "size_t count = 3000000000u"] {
        let source = format!("uniform {count};\nexport void run() {{\n    foreach (i = 0 ... count) {{}}\n}}\n");
        let folder = Folder::with(&[("long.ispc", &source)]);
        folder.fails("abreast run long.ispc --check", "long.ispc:3:24: the range of this `foreach` does not fit");
    }
}

#[test]
fn a_header_is_valid_with_pointers_to_functions_that_have_lanes() {
    let source = "struct Field {
            varying float (*uniform sample)(const uniform Field *uniform self, const varying float &at);
            varying float<3> (*uniform slope)(varying int *uniform at, varying float<3> step);
            uniform Field *varying (*uniform next)(varying bool valid);
        };
        export void use(const uniform Field *uniform field) {}";
    let folder = Folder::with(&[("field.ispc", source)]);
    folder.run("abreast field.ispc -h field.h && cc -fsyntax-only -xc field.h && c++ -fsyntax-only -xc++ field.h");
}

#[test]
fn a_header_is_valid_with_an_empty_array_in_an_inner_struct() {
    let source = "struct Ray { float far; uint32 padding[0]; };
        struct Path { Ray ray; int depth; };
        export void use(uniform Path *uniform one, varying Path *uniform many) {}";
    let folder = Folder::with(&[("path.ispc", source)]);
    folder.run("abreast path.ispc -h path.h && cc -fsyntax-only -xc path.h && c++ -fsyntax-only -xc++ path.h");
}
