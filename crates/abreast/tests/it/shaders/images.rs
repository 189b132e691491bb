//! Loads, stores, sizes and sampling.

use abreast::shader::{Descriptor, Filter, ResourceSettings, Sampler, Wrap};

use super::{at_width, by_binding, bytes_of, compute, floats_of, load, noise, words_of};

#[test]
fn texels_are_converted_and_kept_in_bounds() {
    let source = compute(
        "layout(local_size_x = 4, local_size_y = 4, local_size_z = 2) in;
        layout(binding = 0, rgba8) uniform readonly image2D picture;
        layout(binding = 1, rg16i) uniform writeonly iimage3D volume;
        layout(binding = 2, r32ui) uniform uimage2D counts;
        void main() {
            ivec3 at = ivec3(gl_GlobalInvocationID);
            vec4 colour = imageLoad(picture, at.xy - 1);
            imageStore(volume, at, ivec4(round(colour.b * -255), imageSize(picture).x * 10 + imageSize(volume).z + at.z, 0, 0));
            imageAtomicAdd(counts, ivec2(at.x / 3, 0), 1);
        }",
    );
    let picture: Vec<u32> = noise(6).take(6).collect();
    let (kernel, mut picture_bytes, mut volume, mut counts) =
        (load(&source, &at_width(8)), bytes_of(&picture), vec![0; 160], vec![0; 8]);
    let images = [(&mut picture_bytes, [3, 2, 1]), (&mut volume, [5, 4, 2]), (&mut counts, [2, 1, 1])];
    kernel
        .dispatch(
            &mut by_binding(&kernel, images.map(|(bytes, sides)| vec![Descriptor::Image(bytes, sides)]).into()),
            [2, 2, 1],
        )
        .unwrap();

    let texel = |(x, y, z): (usize, usize, usize)| {
        let blue =
            if (1..4).contains(&x) && (1..3).contains(&y) { picture[(y - 1) * 3 + x - 1] >> 16 & 255 } else { 0 };
        blue.wrapping_neg() & 0xffff | (32 + z as u32) << 16
    };
    assert_eq!(words_of(&volume), (0..40).map(|at| (at % 5, at / 5 % 4, at / 20)).map(texel).collect::<Vec<_>>());
    assert_eq!(words_of(&counts), [48, 48]);
}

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

    fn sample(&self, Sampler { filter, wrap }: Sampler, coordinate: &[f32]) -> f32 {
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
        let (mut options, sampler) = (at_width(8), Sampler { filter, wrap });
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
