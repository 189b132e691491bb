//! `abreast run SHADER --check`.

use super::{bytes_of, words_of};
use crate::support::Folder;

/// Runs two subgroups of four on a buffer that holds 0 to 7. The statements are on line 8, after an `#include`.
fn folder_with(statements: &str) -> Folder {
    let shader = format!(
        "#version 450
        #include \"divide.glsl\"
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data {{ uint data[]; }};
        shared uint tile[8];
        void main() {{
            uint i = gl_LocalInvocationIndex;
            {statements}
        }}"
    );
    let folder = Folder::with(&[("a.comp", &shader), ("divide.glsl", "\nuint divide(uint by) { return 60 / by; }")]);
    folder.write("in", bytes_of(&[0, 1, 2, 3, 4, 5, 6, 7]));
    folder
}

const CHECK: &str = "abreast run a.comp --check --width 4 --groups 1 --bind data=in --save data=out";

#[track_caller]
fn reports(statements: &str, wanted: &[&str]) {
    let folder = folder_with(statements);
    let report = folder.fails(CHECK, "workgroup: [0, 0, 0]");
    assert!(wanted.iter().all(|it| report.contains(it)) && !folder.path("out").exists(), "{report}");
}

#[test]
fn an_access_out_of_bounds() {
    let wanted = ["a.comp:8", "of `data`, which has 32 bytes, in lane 2", "[24, 28, 32, 36]", "mask: [1, 0, 1, 1]"];
    reports("if (i != 5) data[i + 2] = i;", &wanted);
    reports("tile[2 * i] = i;", &["a.comp:8", "out of bounds: the index 8 among 8, in lane 0", "subgroup: 1"]);
    reports("uint rows[2][4]; rows[0][i] = i;", &["a.comp:8", "the index 4 among 4", "indices: [4, 5, 6, 7]"]);
}

#[test]
fn an_uninitialised_value() {
    reports("uint x; if (i != 2) x = i; data[i] = x + 1;", &["a.comp:8", "uninitialised", "lane 2"]);
    reports("if (tile[i] > 0) data[i] = 1;", &["a.comp:8", "uninitialised", "lane 0"]);
}

#[test]
fn a_division_by_zero() {
    reports("data[i] = divide(data[i] ^ 3);", &["divide.glsl:2", "by zero", "lane 3"]);
}

#[test]
fn a_race() {
    reports("tile[i] = i; data[i] = tile[i ^ 1];", &["a.comp:8", "race on shared memory", "lane 0"]);
}

#[test]
fn a_partial_barrier() {
    reports("if (i < 6) barrier();", &["a.comp:8", "lane 2 of subgroup 1 does not"]);
}

#[test]
fn a_right_shader_gives_its_results() {
    let folder = folder_with("tile[i] = i == 0 ? 0 : divide(i); barrier(); data[i] = tile[7 - i] + uint(exp2(i));");
    folder.run(CHECK);
    assert_eq!(words_of(&folder.read("out")), [9, 12, 16, 23, 36, 62, 124, 128]);
}

#[test]
fn a_fragment_shader_draws_what_native_code_does() {
    let shader = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        if (at.x == 2.5) { discard; }
        return vec4f(at.xy / 8, dpdx(at.x * at.y) / 16, 1);
    }";
    let folder = Folder::with(&[("a.wgsl", shader)]);
    folder.run("abreast run a.wgsl --size 7x5 --save-image native && abreast run a.wgsl --size 7x5 --save-image checked --check");
    assert_eq!(folder.read("checked"), folder.read("native"));
    assert_eq!(folder.read("checked")[..12], [16, 16, 8, 255, 48, 16, 8, 255, 0, 0, 0, 0]);
}
