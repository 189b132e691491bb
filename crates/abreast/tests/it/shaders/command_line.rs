//! `abreast run` and `abreast explain`. Most of these are in WGSL, because glslang is slow to start.

use super::{bytes_of, glsl_text, words_of};
use crate::support::Folder;

const SCALE: &str = "@id(3) override factor = 1u;
@group(1) @binding(2) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= factor; }";

#[test]
fn buffers_come_from_files_and_each_repeat_starts_anew() {
    let folder = Folder::with(&[("scale.wgsl", SCALE)]);
    folder.write("in", bytes_of(&[1, 2, 3, 4, 5]));
    let log =
        folder.run("abreast run scale.wgsl --groups 2 --spec 3=10 --bind 1.2=in --save data=out.npy --repeat 3 2>&1");
    assert!(log.starts_with("dispatch: ") && log.ends_with(" ms\n"), "{log}");
    assert!(folder.read("out.npy")[10..].starts_with(b"{'descr': '<u4', 'fortran_order': False, 'shape': (5, ), }"));
    folder.run("abreast run scale.wgsl --groups 1 --width 64 --spec 3=2 --bind data=out.npy --save data=out");
    assert_eq!(words_of(&folder.read("out")), [20, 40, 60, 80, 50]);

    folder.fails("abreast run scale.wgsl --groups 1", "1.2 `data`: a buffer, written");
    folder.fails("abreast run scale.wgsl --groups 1 --bind date=in", "no resource `date`");
    folder.fails("abreast run scale.wgsl --bind data=in --save data=never", "needs `--groups");
    folder.fails("abreast run scale.wgsl --groups 1 --width 12", "12");
    folder.fails(
        "head -c 130 out.npy > cut.npy; abreast run scale.wgsl --groups 1 --bind data=cut.npy",
        "do not fit the shape",
    );
    assert!(!folder.path("never").exists());
}

#[test]
fn pictures_are_drawn_read_and_written() {
    let draw = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return vec4f(floor(at.xy) / 255, 0.2, 1); }";
    let flip = "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var flipped: texture_storage_2d<rgba32float, write>;
        @compute @workgroup_size(2, 3) fn main(@builtin(global_invocation_id) id: vec3u) {
            textureStore(flipped, id.xy, textureLoad(source, id.yx, 0) * 255);
        }";
    let folder = Folder::with(&[("draw.wgsl", draw), ("flip.wgsl", flip)]);
    folder.run("abreast run draw.wgsl --size 3x2 --save-image a.png");
    folder.run("abreast run flip.wgsl --groups 1 --bind source=a.png --save flipped=out");
    let wanted: Vec<u32> = (0..6).flat_map(|at| [at / 2, at % 2, 51, 255]).collect();
    assert_eq!(
        words_of(&folder.read("out")).into_iter().map(|it| f32::from_bits(it).round() as u32).collect::<Vec<_>>(),
        wanted
    );
}

#[test]
fn buffer_device_addresses_lead_to_bound_files() {
    let shader = "layout(local_size_x = 3) in;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint values[]; };
        layout(push_constant) uniform Push { uint add; Node first; };
        void main() {
            for (Node node = first; uint64_t(node) != 0; node = node.next) node.values[gl_LocalInvocationIndex] += add;
        }";
    let folder = Folder::with(&[("list.comp", &glsl_text(shader))]);
    folder.write("push", bytes_of(&[10, 0, 0, 0]));
    folder.write("node", bytes_of(&[0, 0, 1, 2, 3]));
    folder.run(
        "abreast run list.comp --groups 1 --push push --bind push+8=node --bind push+8+0=node --save push+8+0=out",
    );
    assert_eq!(words_of(&folder.read("out")), [0, 0, 11, 12, 13]);
}

#[test]
fn explain_says_why_each_width_won_or_lost() {
    let tiles = "var<workgroup> tile: array<array<f32, 8>, 8>;
        @group(0) @binding(0) var<storage, read_write> data: array<array<f32, 1000>>;
        @compute @workgroup_size(8, 8) fn main(@builtin(local_invocation_id) id: vec3u) {
            tile[id.y][id.x] = data[id.y][id.x];
            workgroupBarrier();
            data[id.y][id.x] = tile[7 - id.y][id.x];
        }";
    let text = Folder::with(&[("tiles.wgsl", tiles)]).run("abreast explain tiles.wgsl --target=avx512skx");
    let verdict = |width: &str| text.lines().find(|line| line.trim_start().starts_with(width)).unwrap_or_default();
    assert!(verdict("8 ").contains("chosen") && verdict("16 ").contains("lost: gangs span rows"), "{text}");
}

#[test]
fn explain_marks_the_lines_of_a_shader() {
    let counts = "@group(0) @binding(0) var<storage> keys: array<u32>;
        @group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            let key = keys[id.x];
            let bin = keys[key];
            atomicAdd(&counts[bin], 1);
        }";
    let text = Folder::with(&[("counts.wgsl", counts)]).run("abreast explain counts.wgsl --target=avx2");
    for expected in ["[id.x];\n       = vector load", "[key];\n       = gather", "1);\n       = atomic for each lane"] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
    assert!(text.contains("neighbours in x") && !text.contains("foreach"), "{text}");
}

#[test]
fn the_tests_of_clamped_indices_are_shared_by_a_wide_gang() {
    let smooth = "@group(0) @binding(0) var<storage> rough: array<f32>;
        @group(0) @binding(1) var<storage, read_write> even: array<f32>;
        @compute @workgroup_size(16) fn main(@builtin(global_invocation_id) id: vec3u) {
            let x = i32(id.x);
            even[x] = rough[clamp(x - 1, 0, 999)] + rough[clamp(x, 0, 999)] + rough[clamp(x + 1, 0, 999)];
        }";
    let text = Folder::with(&[("smooth.wgsl", smooth)]).run("abreast explain smooth.wgsl --target=avx2");
    assert!(text.lines().any(|line| line.trim_start().starts_with("16 ") && line.contains("chosen")), "{text}");
}

fn npy(description: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {description}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn an_array_of_records_must_be_little_endian() {
    let folder = Folder::with(&[("scale.wgsl", SCALE)]);
    let run = "abreast run scale.wgsl --groups 1 --spec 3=2 --bind data=in.npy --save data=out";
    folder.write("in.npy", npy("[('a', '<u4'), ('b', [('c', '>u4')])]", "(1,)", &[0; 8]));
    folder.fails(run, "`>u4` is not a little-endian number");
    folder.write("in.npy", npy("[('a', '<u4'), ('b', [('c', '<u4')])]", "(1,)", &bytes_of(&[1, 2])));
    folder.run(run);
    assert_eq!(words_of(&folder.read("out")), [2, 4]);
}

#[test]
fn the_format_of_an_image_is_never_guessed_in_silence() {
    let shader = "layout(binding = 0) uniform sampler2D photos[2];
        layout(binding = 1) uniform writeonly image2D copy;
        void main() { imageStore(copy, ivec2(0), texelFetch(photos[0], ivec2(0), 0)); }";
    let host = "#include \"a.h\"\nvoid bind(a_bindings *bindings, TEXEL *texels) { bindings->copy.data = texels; }";
    let folder = Folder::with(&[("a.comp", &glsl_text(shader)), ("host.c", host), ("raw", "abcd")]);
    folder.write("real.npy", npy("'<f4'", "(1, 1)", &9f32.to_le_bytes()));
    folder.write("byte.npy", npy("'|u1'", "(1, 1)", &[9]));
    let run = "abreast run a.comp --groups 1 --size 1x1";
    folder.fails(&format!("{run} --bind photos=raw --save copy=out.png"), "`--format 0.0=FORMAT`");
    folder.fails(&format!("{run} --bind photos=real.npy --bind 'photos[1]=byte.npy'"), "`--format 0.0=FORMAT`");
    folder.fails(&format!("{run} --bind photos=real.npy --save copy=out.npy"), "`--format 0.1=FORMAT`");
    folder.run(&format!("{run} --bind photos=real.npy --save copy=out.png"));
    folder.run(&format!("{run} --bind photos=real.npy --format copy=r32f --save copy=out"));
    assert_eq!(folder.read("out"), 9f32.to_le_bytes());

    assert!(
        folder.run("abreast a.comp -h a.h 2>&1").contains("a format is assumed for 0.1 `copy`: a 2D image of rgba8")
    );
    folder.run("cc -Werror -fsyntax-only -DTEXEL=uint8_t host.c");
    folder.fails("cc -Werror -fsyntax-only -DTEXEL=float host.c", "incompatible");
}
