//! Loads, stores, sizes and sampling.

use abreast::shader::{Descriptor, Filter, ResourceSettings, Sampler, Wrap};

use super::{at_width, by_binding, compute, floats_of, load, noise, words_of};

/// One level of an image with one channel.
struct Level<'a> {
    texels: &'a [f32],
    sides: [i32; 3],
}

impl Level<'_> {
    fn texel(&self, wrap: Wrap, position: [i32; 3]) -> f32 {
        let wrapped = |axis: usize| match (wrap, position[axis], self.sides[axis]) {
            (Wrap::Clamp, at, side) => Some(at.clamp(0, side - 1)),
            (Wrap::Repeat, at, side) => Some(at.rem_euclid(side)),
            (Wrap::Mirror, at, side) if at.div_euclid(side) % 2 == 0 => Some(at.rem_euclid(side)),
            (Wrap::Mirror, at, side) => Some(side - 1 - at.rem_euclid(side)),
            (Wrap::Border, at, side) => (0..side).contains(&at).then_some(at),
        };
        let index = (0..3).rev().try_fold(0, |outer, axis| Some(outer * self.sides[axis] + wrapped(axis)?));
        index.map_or(0.0, |index| self.texels[index as usize])
    }

    fn sample(&self, Sampler { filter, wrap, .. }: Sampler, coordinate: &[f32]) -> f32 {
        let scaled = [0, 1, 2].map(|axis| coordinate[axis] * self.sides[axis] as f32);
        let corner = |corner: usize| {
            let position = [0, 1, 2].map(|axis| (scaled[axis] - 0.5).floor() + (corner >> axis & 1) as f32);
            let weight: f32 = (0..3).map(|axis| 1.0 - (position[axis] + 0.5 - scaled[axis]).abs()).product();
            weight * self.texel(wrap, position.map(|it| it as i32))
        };
        if filter == Filter::Nearest {
            self.texel(wrap, scaled.map(|it| it.floor() as i32))
        } else {
            (0..8).map(corner).sum()
        }
    }
}

#[test]
fn sampling_filters_wraps_and_chooses_a_level() {
    let source = compute(
        "layout(local_size_x = 8) in;
        layout(binding = 0) uniform sampler3D volume;
        layout(binding = 1) buffer Data { vec4 data[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            vec4 at = data[i];
            data[i] = vec4(textureLod(volume, at.xyz, at.w).ra, texelFetch(volume, ivec3(1, 0, 0), int(i % 3)).r, textureSize(volume, 1).x);
        }",
    );
    let unit = |bits: u32| (bits >> 8) as f32 / (1 << 24) as f32;
    let texels: Vec<f32> = noise(7).map(unit).take(5 * 3 * 2 + 2).collect();
    let levels = [Level { texels: &texels, sides: [5, 3, 2] }, Level { texels: &texels[30..], sides: [2, 1, 1] }];
    let places: Vec<f32> = noise(8).map(|bits| unit(bits) * 3.0 - 1.0).take(256).collect();
    let as_bytes = |floats: &[f32]| floats.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<u8>>();
    let (linear, nearest) = (Filter::Linear, Filter::Nearest);
    for (filter, wrap) in
        [(linear, Wrap::Clamp), (linear, Wrap::Border), (nearest, Wrap::Repeat), (nearest, Wrap::Mirror)]
    {
        let (mut options, sampler) = (at_width(8), Sampler { filter, wrap, ..Default::default() });
        let settings = ResourceSettings {
            format: "r32f".parse().ok(),
            levels: Some(2),
            sampler: Some(sampler),
            ..Default::default()
        };
        options.shader.settings.resources.insert("volume".into(), settings);
        let (kernel, mut image, mut data) = (load(&source, &options), as_bytes(&texels), as_bytes(&places));
        let descriptors = vec![vec![Descriptor::Image(&mut image, [5, 3, 2])], vec![Descriptor::Buffer(&mut data)]];
        kernel.dispatch(&mut by_binding(&kernel, descriptors), [8, 1, 1]).unwrap();

        for (i, (place, got)) in places.chunks(4).zip(floats_of(&words_of(&data)).chunks(4)).enumerate() {
            let weight = if filter == nearest { place[3].round() } else { place[3] }.clamp(0.0, 1.0);
            let red = (1.0 - weight) * levels[0].sample(sampler, place) + weight * levels[1].sample(sampler, place);
            let wanted = [red, 1.0, [texels[1], texels[31], 0.0][i % 3], 2.0];
            assert!(
                got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-5),
                "{sampler:?} at {place:?}: {got:?}, not {wanted:?}"
            );
        }
    }
}
