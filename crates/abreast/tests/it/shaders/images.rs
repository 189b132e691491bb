//! Loads, stores, sizes and sampling.

use abreast::shader::{Descriptor, Filter, Format, ResourceSettings, Sampler, Wrap};

use super::{at_width, by_binding, bytes_of, compute, floats_of, load, noise, words_of};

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
            (Wrap::MirrorOnce, at, side) => Some(if at < 0 { -1 - at } else { at }.min(side - 1)),
            (Wrap::Border, at, side) => (0..side).contains(&at).then_some(at),
        };
        let index = (0..3).rev().try_fold(0, |outer, axis| Some(outer * self.sides[axis] + wrapped(axis)?));
        index.map_or(0.0, |index| self.texels[index as usize])
    }

    fn sample(&self, Sampler { magnify: filter, wraps: [wrap, ..], .. }: Sampler, coordinate: &[f32]) -> f32 {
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
    let mut options = at_width(8);
    options
        .shader
        .settings
        .resources
        .insert("volume".into(), ResourceSettings { is_dynamic: true, ..Default::default() });
    let mut dynamic = load(&source, &options);
    let (linear, nearest) = (Filter::Linear, Filter::Nearest);
    for (filter, wrap) in [
        (linear, Wrap::Clamp),
        (linear, Wrap::Border),
        (nearest, Wrap::Repeat),
        (nearest, Wrap::Mirror),
        (linear, Wrap::MirrorOnce),
    ] {
        let (mut options, sampler) = (at_width(8), Sampler::new(filter, wrap));
        let settings = ResourceSettings {
            format: "r32f".parse().ok(),
            levels: Some(2),
            sampler: Some(sampler),
            ..Default::default()
        };
        options.shader.settings.resources.insert("volume".into(), settings);
        dynamic.describe("volume", &settings).unwrap();
        let results = [&load(&source, &options), &dynamic].map(|kernel| {
            let (mut image, mut data) = (as_bytes(&texels), as_bytes(&places));
            let descriptors = vec![vec![Descriptor::Image(&mut image, [5, 3, 2])], vec![Descriptor::Buffer(&mut data)]];
            kernel.dispatch(&mut by_binding(kernel, descriptors), [8, 1, 1]).unwrap();
            floats_of(&words_of(&data))
        });

        for (i, (place, got)) in results.iter().flat_map(|it| places.chunks(4).zip(it.chunks(4)).enumerate()) {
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

#[test]
fn a_format_from_the_descriptor_gives_what_one_compiled_in_does() {
    let floats = "rgba32f rg32f rgba16f r11f_g11f_b10f r16 bgra8 r8 rgb10_a2 rg8_snorm";
    for (prefix, formats) in [("", floats), ("i", "rgba32i rg16i r8i")] {
        let source = compute(&format!(
            "#extension GL_EXT_shader_image_load_formatted : require
            layout(local_size_x = 8) in;
            layout(binding = 0) uniform {prefix}image1D line;
            layout(binding = 1) buffer Data {{ {prefix}vec4 data[]; }};
            void main() {{
                int i = int(gl_LocalInvocationIndex);
                {prefix}vec4 old = imageLoad(line, i);
                imageStore(line, i, data[i]);
                data[i] = old;
            }}"
        ));
        let with = |settings| {
            let mut options = at_width(8);
            options.shader.settings.resources.insert("line".into(), settings);
            load(&source, &options)
        };
        let mut dynamic = with(ResourceSettings { is_dynamic: true, ..Default::default() });
        for format in formats.split(' ').map(|name| name.parse::<Format>().unwrap()) {
            let settings = ResourceSettings { format: Some(format), ..Default::default() };
            dynamic.describe("line", &settings).unwrap();
            let [known, read] = [&with(settings), &dynamic].map(|kernel| {
                let mut image: Vec<u8> =
                    noise(1).map(|it| it as u8 & 0xbb).take(7 * format.texel_bytes() as usize).collect();
                let mut data =
                    bytes_of(&noise(2).map(|it| (it as i32 as f32 / 2e9).to_bits()).take(32).collect::<Vec<_>>());
                let descriptors =
                    vec![vec![Descriptor::Image(&mut image, [7, 1, 1])], vec![Descriptor::Buffer(&mut data)]];
                kernel.dispatch(&mut by_binding(kernel, descriptors), [1; 3]).unwrap();
                (image, data)
            });
            assert_eq!(known, read, "{}", format.name);
        }
        let other = ResourceSettings {
            format: if prefix.is_empty() { "r8i" } else { "r64i" }.parse().ok(),
            ..Default::default()
        };
        assert!(dynamic.describe("line", &other).unwrap_err().to_string().contains("cannot have the format"));
        assert!(dynamic.describe("data", &other).unwrap_err().to_string().contains("not dynamic"));
    }
}

#[test]
fn a_sampler_of_its_own_may_be_dynamic() {
    let source = compute(
        "layout(binding = 0) uniform samplerShadow test;
        layout(binding = 1) uniform texture1D depths;
        layout(binding = 2) buffer Out { float result; };
        void main() { result = textureLod(sampler1DShadow(depths, test), vec3(0.375, 0, 0.5), 0); }",
    );
    let mut options = at_width(4);
    options
        .shader
        .settings
        .resources
        .insert("test".into(), ResourceSettings { is_dynamic: true, ..Default::default() });
    let mut kernel = load(&source, &options);
    for (sampler, wanted) in
        [("linear,clamp,less", 0.25), ("linear,clamp,greater", 0.75), ("nearest,clamp,greater", 1.0)]
    {
        kernel.describe("test", &ResourceSettings { sampler: sampler.parse().ok(), ..Default::default() }).unwrap();
        let (mut depths, mut result) = (bytes_of(&[0, 255]), [0; 4]);
        let descriptors =
            vec![vec![], vec![Descriptor::Image(&mut depths, [2, 1, 1])], vec![Descriptor::Buffer(&mut result)]];
        kernel.dispatch(&mut by_binding(&kernel, descriptors), [1; 3]).unwrap();
        assert_eq!(f32::from_le_bytes(result), wanted, "{sampler}");
    }
    assert!(abreast::compile(&source, &options).unwrap().header.contains("#error"));
}
