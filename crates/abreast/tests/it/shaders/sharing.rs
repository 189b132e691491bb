//! Memory that other workgroups write, or that a shader is given twice.

use super::{bytes_of, glsl_text, words_of};
use crate::support::Folder;

#[test]
fn a_workgroup_may_wait_for_an_earlier_one() {
    let main = "layout(local_size_x = 3) in;
        void main() {
            int group = int(gl_WorkGroupID.x);
            if (gl_LocalInvocationID.x != 2) return;
            uint left = 0;
            while (group > 0 && (left = GET(group - 1)) == 0) {}
            SET(group, left + 5);
        }";
    let buffer = "layout(binding = 0) QUALIFIER buffer Cells { uint cells[]; };
        #define GET(at) cells[at]\n#define SET(at, value) cells[at] = value\n";
    let image = "layout(binding = 0, r32ui) QUALIFIER uniform uimage1D cells;
        #define GET(at) imageLoad(cells, at).x\n#define SET(at, value) imageStore(cells, at, uvec4(value))\n";
    let model = "#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require\n";
    for (head, memory, qualifier) in [
        ("", buffer, "coherent restrict"),
        ("", image, "coherent"),
        ("", image, "volatile"),
        (model, buffer, "devicecoherent"),
        (model, image, "devicecoherent"),
        (model, image, "volatile"),
    ] {
        let folder =
            Folder::with(&[("a.comp", &glsl_text(&format!("{head}{memory}{main}").replace("QUALIFIER", qualifier)))]);
        folder.write("in", bytes_of(&[0; 500]));
        folder.run("timeout 60 abreast run a.comp --groups 500 --threads 2 --bind cells=in --save cells=out");
        assert!(words_of(&folder.read("out")).into_iter().eq((1..=500).map(|it| 5 * it)), "{head}{memory}{qualifier}");
    }
}

/// Each view reads its element again after a store through `data`.
const VIEWS: &str = "layout(local_size_x = 16) in;
    layout(binding = 0) QUALIFIER buffer Data { int data[]; };
    layout(binding = 1) readonly buffer Plain { int plain[]; };
    layout(binding = 2) uniform Block { int head; };
    layout(binding = 3, r32i) readonly uniform iimage1D picture;
    layout(binding = 4) buffer Many { int values[]; } many[2];
    layout(binding = 5) restrict writeonly buffer Seen { ivec4 seen[]; };
    ivec4 look(int i) { return ivec4(plain[i], i == 0 ? head : data[i], imageLoad(picture, i).x, many[1].values[i]); }
    void main() {
        int i = int(gl_LocalInvocationIndex);
        ivec4 before = look(i);
        data[i] = 3 * before.x;
        seen[i] = look(i) - before;
    }";

#[test]
fn one_buffer_on_several_bindings_gives_the_result_of_source_order() {
    let host = r#"#include "views.h"
        int main(void) {
            int data[16], seen[16][4], wrong = 0;
            for (int i = 0; i < 16; i++) data[i] = i + 1;
            views_bindings bindings = {.data = {data, 64}, .plain = {data, 64}, .head = {(views_Block *)data, 4},
                .picture = {data, 16, 1, 1}, .many = {{data, 64}, {data, 64}}, .seen = {seen, sizeof seen}};
            views(&bindings, (uint32_t[]){1, 1, 1}, 0, 1);
            for (int i = 0; i < 64; i++) wrong |= seen[i / 4][i % 4] != 2 * (i / 4 + 1);
            return wrong;
        }"#;
    let folder = Folder::with(&[("views.comp", &glsl_text(&VIEWS.replace("QUALIFIER", ""))), ("host.c", host)]);
    folder.run("abreast views.comp --pic -o views.o -h views.h && cc host.c views.o -o host && ./host");
}

#[test]
fn only_a_promise_keeps_resources_apart() {
    let reads_of_constants = |qualifier, flag| {
        let folder = Folder::with(&[("a.comp", &glsl_text(&VIEWS.replace("QUALIFIER", qualifier)))]);
        let code = folder.run(&format!("abreast a.comp --dump-after=descriptors -h a.h {flag} 2>&1"));
        code.split_once("fn @shader.prologue").unwrap().0.matches("constant").count()
    };
    assert_eq!(reads_of_constants("", ""), 0);
    for (qualifier, flag) in [("restrict", ""), ("", "--opt=no-overlap"), ("", "--distinct-descriptors")] {
        assert!(reads_of_constants(qualifier, flag) > 0, "{qualifier}{flag}");
    }
}

#[test]
fn an_address_may_lead_into_a_resource() {
    let shader = "layout(buffer_reference) buffer Cell { int value; };
        layout(binding = 0) uniform Block { int head; Cell cell; };
        layout(binding = 1) writeonly buffer Change { int change; };
        void main() { int before = head; cell.value = 3 * before; change = head - before; }";
    let host = r#"#include "a.h"
        int main(void) {
            int change = 0;
            a_Block block = {.head = 5, .cell = (uintptr_t)&block};
            a(&(a_bindings){.Block = {&block, sizeof block}, .change = {(void *)&change, 4}}, (uint32_t[]){1, 1, 1}, 0, 1);
            return change != 10;
        }"#;
    let folder = Folder::with(&[("a.comp", &glsl_text(shader)), ("host.c", host)]);
    folder.run("abreast a.comp --distinct-descriptors --pic -o a.o -h a.h && cc host.c a.o -o host && ./host");
}
