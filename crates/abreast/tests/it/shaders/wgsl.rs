//! WGSL that naga alone would refuse or mistranslate.

use abreast::Source;

use super::{at_width, bytes_of, dispatch, load};
use crate::support::Folder;

/// Runs four invocations, each of which knows its index as `me`, and gives the buffer `result`.
#[track_caller]
fn run(declarations: &str, main: &str) -> Vec<u32> {
    let text = format!(
        "{declarations}
        @group(0) @binding(0) var<storage, read_write> result: array<u32>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) me: u32) {{ {main} }}"
    );
    dispatch(&load(&Source::text("test.wgsl", text), &at_width(8)), [1; 3], &[&[0; 4]]).remove(0)
}

#[test]
fn a_function_may_end_in_a_loop_that_only_returns() {
    let functions = "fn divisor(first: u32, second: u32) -> u32 {
            var pair = vec2(first, second);
            loop { switch pair.y { case 0: { return pair.x; } default: { break; } } pair = vec2(pair.y, pair.x % pair.y); }
        }";
    assert_eq!(run(functions, "result[me] = divisor(12, me + 6);"), [6, 1, 4, 3]);
    let leaves =
        "fn f(x: u32) -> u32 { loop { if x > 0 { break; } return 1; } } @compute @workgroup_size(1) fn main() {}";
    assert!(abreast::compile(&Source::text("a.wgsl", leaves), &at_width(8)).is_err());
}

#[test]
fn what_naga_cannot_do_is_an_error_with_a_way_around() {
    let fails = |text: &str, wanted| {
        let error = abreast::compile(&Source::text("a.wgsl", text), &at_width(8)).unwrap_err().to_string();
        assert!(error.contains("a.wgsl:1") && error.contains(wanted), "{error}");
    };
    fails("const MIDDLE = mix(2.0, 6.0, 0.25);", "call it in a `let`");
    fails("enable f16; fn f(x: f16) { var exponent = 0; exponent = frexp(x).exp; }", "convert it with `i32(…)`");
    assert_eq!(run("", "let middle = mix(2.0f, 6.0f, 0.25f); result[me] = u32(middle);"), [3; 4]);
}

#[test]
fn an_external_texture_is_an_image_and_bgra_has_blue_first() {
    let copy = "@group(0) @binding(0) var video: texture_external;
        @group(0) @binding(1) var smoothly: sampler;
        @group(0) @binding(2) var screen: texture_storage_2d<bgra8unorm, write>;
        fn first(source: texture_external) -> vec4f { return textureLoad(source, vec2(0)); }
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) x: u32) {
            let last = textureSampleBaseClampToEdge(video, smoothly, vec2f(textureDimensions(video)));
            textureStore(screen, vec2(x, 0), select(first(video), last, x == 1));
        }";
    let folder = Folder::with(&[("a.wgsl", copy)]);
    folder.write("in", bytes_of(&[0x0403_0201, 0x0807_0605]));
    let run = |flags: &str| {
        folder.run(&format!("abreast run a.wgsl --groups 1 --size 2x1 {flags}"));
        folder.read("out")
    };
    assert_eq!(
        run("--format video=rgba8 --bind video=in --save screen=out --save screen=a.png"),
        [3, 2, 1, 4, 7, 6, 5, 8]
    );
    for format in ["", "--format video=bgra8"] {
        assert_eq!(run(&format!("{format} --bind video=a.png --save screen=out")), [3, 2, 1, 4, 7, 6, 5, 8]);
    }
    assert_eq!(run("--format video=bgra8 --bind video=in --save screen=out"), [1, 2, 3, 4, 5, 6, 7, 8]);
}
