//! WGSL that naga alone would refuse or mistranslate.

use abreast::Source;

use super::{at_width, bytes_of, dispatch, load, words_of};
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
fn halves_and_subgroups_can_be_enabled() {
    let enable = "/* enable /* it */ */ enable f16, // and\n subgroups;";
    let halves = "let subgroups = f16(me) * 0.5h; result[me] = u32(subgroups * 6h) + u32(frexp(8h + subgroups).exp);";
    assert_eq!(run(enable, halves), [4, 7, 10, 13]);
    let lanes = "if me > 0 { result[me] = subgroupAdd(me) + select(0u, 100u, subgroupElect()); }
        result[me] += 10 * subgroupShuffle(me, 3 - i32(me)) + 1000 * subgroupBroadcast(me, 2) * subgroupShuffleXor(me, 1);";
    assert_eq!(run("enable subgroups;", lanes), [2030, 126, 6016, 4006]);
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
fn a_function_takes_any_pointer() {
    let functions = "requires unrestricted_pointer_parameters;
        struct Bins { total: u32, counts: array<u32, 4> }
        var<private> own: array<Bins, 2>;
        var<workgroup> sums: array<atomic<u32>, 2>;
        fn raise(by: u32, cell: ptr<function, u32>) -> u32 { var old = 1u; old *= *cell; *cell += by; return old; }
        fn count(bins: ptr<function, Bins>, at: i32) { bins.total += raise(5, &bins.counts[at]); }
        fn put(cell: ptr<private, u32>, value: u32) { *cell = value; }
        fn add(sum: ptr<workgroup, atomic<u32>>, value: u32) { atomicAdd(sum, value); }
        fn store(cell: ptr<storage, u32, read_write>, value: u32) { for (var i = 0u; i < 2; i++) { *cell += value; } }
        fn mark(cells: ptr<storage, array<u32>, read_write>, at: u32, value: u32) {
            store(&cells[arrayLength(cells) - 1 - at], value);
        }";
    let main = "var all = array(Bins(0, array(1, 2, 3, 4)), Bins(0, array(10, 20, 30, 40)));
        let mine = &all[me % 2];
        count(mine, i32(me));
        count(&all[1], 1);
        put(&own[me / 2].counts[me], 100);
        add(&sums[me % 2], 1000 * me);
        workgroupBarrier();
        mark(&result, me, all[0].total + all[1].total + own[1].counts[2] + atomicLoad(&sums[1]));";
    assert_eq!(run(functions, main), [4060, 4123, 4045, 4021].map(|it| 2 * it));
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
fn a_helper_runs_what_follows_discard() {
    let shader = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        var x = 9.0;
        loop { if at.x < 1 { discard; x = 2.0; break; } if at.x > 1 { break; } }
        return vec4f(dpdx(x) / 255);
    }";
    let folder = Folder::with(&[("a.wgsl", shader)]);
    folder.run("timeout 60 abreast run a.wgsl --size 2x1 --save-image out");
    assert_eq!(words_of(&folder.read("out")), [0, 0x0707_0707]);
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
