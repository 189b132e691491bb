//! Fragment shaders over a grid of pixels.

use abreast::shader::Descriptor;
use abreast::{Options, Source};

use super::{at_width, glsl_text, load, words_of};

/// Odd, so that the last quads hang over the edges.
const SIZE: [u32; 2] = [11, 5];

/// Checks each pixel against `model`, and gives the word in the shader's buffer.
#[track_caller]
fn draw(source: &Source, options: &Options, model: impl Fn(u32, u32) -> [u32; 4]) -> u32 {
    let (mut pixels, mut counter) = (vec![9; (4 * SIZE[0] * SIZE[1]) as usize], [0; 4]);
    load(source, options).draw(&mut [vec![Descriptor::Buffer(&mut counter)]], &mut pixels, SIZE).unwrap();
    for (at, pixel) in (0..).zip(pixels.as_chunks::<4>().0) {
        assert_eq!(pixel.map(u32::from), model(at % SIZE[0], at / SIZE[0]), "at {}, {}", at % SIZE[0], at / SIZE[0]);
    }
    words_of(&counter)[0]
}

fn fragment(main: &str) -> Source {
    let head = "#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) out vec4 colour;
        layout(binding = 0) buffer Counter { uint counter; };";
    Source::text("test.frag", glsl_text(&format!("{head} void main() {{ uvec2 at = uvec2(gl_FragCoord); {main} }}")))
}

#[test]
fn derivatives_span_quads_and_helpers_never_store() {
    let source = fragment(
        "if (at.x == 2) demote;
        float area = at.x * at.x * (at.y + 1);
        colour = vec4(dFdxFine(area), dFdyFine(area), dFdxCoarse(area), fwidth(gl_FragCoord.x + 2 * gl_FragCoord.y)) / 255;
        atomicAdd(counter, 1);",
    );
    let model = |x: u32, y: u32| {
        if x == 2 { [0; 4] } else { [(2 * (x & !1) + 1) * (y + 1), x * x, (2 * (x & !1) + 1) * ((y & !1) + 1), 3] }
    };
    for width in [4, 16, 64] {
        assert_eq!(draw(&source, &at_width(width), model), 50);
    }
}

#[test]
fn a_discarded_pixel_keeps_its_zeros() {
    let source = fragment(
        "if ((at.x + at.y) % 3 == 0) discard; atomicAdd(counter, 1); colour = vec4(gl_FragCoord.xy * 2 / 255, 7, -1);",
    );
    let model = |x, y| if (x + y) % 3 == 0 { [0; 4] } else { [2 * x + 1, 2 * y + 1, 255, 0] };
    assert_eq!(draw(&source, &Options::default(), model), 37);
}

#[test]
fn the_sample_mask_scales_the_pixel() {
    let source = fragment(
        "gl_SampleMask[at.x / 100] = int(at.x) + 16; colour = vec4(200, gl_SampleMaskIn[0] * 4, 0, 100) / 255;",
    );
    let mut options = at_width(8);
    options.shader.settings.samples = Some(4);
    draw(&source, &options, |x, _| [50, 15, 0, 25].map(|quarter| quarter * x.count_ones()));
}

#[test]
fn a_discard_in_wgsl_still_feeds_derivatives() {
    let text = "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
        if at.x < 1 { discard; }
        var sum = 0.0;
        for (var i = 0.0; i < at.x; i += 1) { sum += 3; }
        return vec4f(dpdxFine(sum) / 255, 0, 0, 1);
    }";
    draw(&Source::text("test.wgsl", text), &at_width(8), |x, _| if x == 0 { [0; 4] } else { [3, 0, 0, 255] });
}
