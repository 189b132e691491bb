//! What is particular to GLSL and to glslang.

use abreast::Source;

use super::{at_width, bytes_of, compute, dispatch, floats_of, glsl_text, load, words_of};
use crate::support::Folder;

#[test]
fn structs_that_hold_bools_are_compared_wherever_they_lie() {
    let source = compute(
        "layout(local_size_x = 4) in;
        struct Slot { int key; bool used; };
        struct Pair { Slot slots[2]; bvec2 flags; };
        layout(binding = 0) buffer Slots { Slot slots[]; };
        layout(binding = 1) buffer Rest { Pair pair; bool votes[2]; uint calls; };
        layout(binding = 2) buffer Found { uint found[]; };
        const Slot SEVEN = Slot(7, true);
        const int BITS[SEVEN == Slot(7, true) ? 2 : 1] = int[](1, 2);
        uint counted(uint i) { atomicAdd(calls, 1); return i; }
        bool is_seven(uint i) { return (slots[i]) == SEVEN; }
        void main() {
            uint i = gl_LocalInvocationIndex;
            Slot wanted = Slot(7, true), both[2] = Slot[2](slots[i], wanted);
            bool own[2] = votes;
            found[i] = uint(slots[counted(i)] == wanted) * BITS[0] + uint(wanted !=
                slots[uint(slots[i] != wanted) * 3]) * BITS[1]
                + uint(pair.slots == both) * 4 + uint(Pair(both, bvec2(true, false)) == pair) * 8
                + uint(slots[i] == slots[0] == true) * 16 + uint(is_seven(i)) * 32 + uint(own == votes && own[1]) * 64;
        }",
    );
    let (slots, rest) = ([7, 1, 7, 0, 7, 5, 3, 1], [7, 0, 7, 9, 2, 0, 0, 3, 0]);
    let results = dispatch(&load(&source, &at_width(4)), [1; 3], &[&slots, &rest, &[0; 4]]);
    assert_eq!((&results[2][..], results[1][8]), (&[113, 78, 113, 66][..], 4));
}

#[test]
fn a_macro_of_a_number_takes_a_swizzle() {
    let source = compute(
        "#define N 3\n#define HALF 5e-1\nlayout(binding = 0) buffer Out { vec4 result; };
        void main() { result = vec4(N.xx * ivec2(1, 2), HALF.rr + vec2(3.f, 3.e1)); }",
    );
    assert_eq!(floats_of(&dispatch(&load(&source, &at_width(4)), [1; 3], &[&[0; 4]])[0]), [3.0, 6.0, 3.5, 30.5]);
}

#[test]
fn macros_are_defined_whatever_comments_surround_the_version() {
    let mut options = at_width(4);
    options.defines.push(("VALUE".into(), "42".into()));
    for start in ["/*\n#version 100\n*/\n#version 450\n", "// #version 100\n\n# version 450 /* to\nhere */ // too\n\n"]
    {
        let text = format!(
            "{start}layout(binding = 0) buffer Out {{ uint result; }}; void main() {{ result = VALUE + __LINE__; }}"
        );
        let line = start.lines().count() as u32 + 1;
        assert_eq!(dispatch(&load(&Source::text("a.comp", text), &options), [1; 3], &[&[0]]), [[42 + line]]);
    }
}

#[test]
fn an_include_is_sought_beside_each_includer_from_the_innermost() {
    let main = "#version 450\n#include \"lib/outer.glsl\"\n#include \"last.glsl\"
        layout(binding = 0) buffer Out { uint result; }; void main() { result = BASE + NEAR + LAST; }";
    let folder = Folder::with(&[
        ("shaders/a.comp", main),
        ("shaders/lib/outer.glsl", "#include \"base.glsl\"\n#include \"near.glsl\""),
        ("shaders/base.glsl", "#define BASE 100"),
        ("shaders/lib/near.glsl", "#define NEAR 20"),
        ("shaders/near.glsl", "#error not the nearest"),
        ("shaders/lib/last.glsl", "#error no longer open"),
        ("other/last.glsl", "#define LAST 3"),
        ("in", "\0\0\0\0"),
    ]);
    folder.run("abreast run shaders/a.comp -Iother --groups 1 --bind 0.0=in --save 0.0=out");
    assert_eq!(words_of(&folder.read("out")), [123]);
}

#[test]
fn each_invocation_prints_a_line() {
    let compute = r#"#extension GL_EXT_debug_printf : require
        layout(local_size_x = 6) in;
        void main() {
            int i = int(gl_LocalInvocationIndex);
            if (i % 4 == 1) debugPrintfEXT("%3d %u %#06x %.2v2f %e %g 5.x%% %lu %ul", -i, i, 250 + i, vec2(i, 0.5), 1.5 * i,
                float16_t(0.25), 1ul << 40, 255ul);
            barrier();
            if (i == 0) debugPrintfEXT("%d \"%s\" %d\n", true);
        }"#;
    let fragment = r#"#extension GL_EXT_debug_printf : require
        void main() { if (gl_FragCoord.x < 1) discard; debugPrintfEXT("%.1v2f", gl_FragCoord.xy); }"#;
    let folder = Folder::with(&[("a.comp", &glsl_text(compute)), ("a.frag", &glsl_text(fragment))]);
    for how in ["", "--check"] {
        assert_eq!(
            folder.run(&format!("abreast run a.comp --groups 1 --width 4 {how}")),
            " -1 1 0x00fb 1.00, 0.50 1.500000e+00 0.25 5.x% 1099511627776 ff\n \
             -5 5 0x00ff 5.00, 0.50 7.500000e+00 0.25 5.x% 1099511627776 ff\n1 \"%s\" %d\n"
        );
        assert_eq!(folder.run(&format!("abreast run a.frag --size 3x1 {how}")), "1.5, 0.5\n2.5, 0.5\n");
    }
}

#[test]
fn the_name_of_a_constant_sets_all_that_have_its_id() {
    let shader = "layout(local_size_x_id = 0) in;
        layout(constant_id = 0) const uint SIZE = 1;
        layout(binding = 0) buffer Out { uint results[]; };
        void main() { results[gl_LocalInvocationIndex] = SIZE + 10 * gl_WorkGroupSize.x; }";
    let folder = Folder::with(&[("a.comp", &glsl_text(shader))]);
    folder.write("in", bytes_of(&[0; 4]));
    let run = "abreast run a.comp --groups 1 --bind 0.0=in --save 0.0=out";
    for key in ["SIZE", "0"] {
        folder.run(&format!("{run} --spec {key}=3"));
        assert_eq!(words_of(&folder.read("out")), [33, 33, 33, 0]);
    }
    folder.fails(&format!("{run} --spec SIZE=3 --spec 0=2"), "`0` and `SIZE` are one specialization constant");
}
