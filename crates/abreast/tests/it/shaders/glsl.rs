//! What is particular to GLSL and to glslang.

use abreast::Source;

use super::{at_width, bytes_of, dispatch, glsl_text, load, words_of};
use crate::support::Folder;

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
