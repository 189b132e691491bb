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
fn a_division_by_zero() {
    reports("data[i] = divide(data[i] ^ 3);", &["divide.glsl:2", "by zero", "lane 3"]);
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
