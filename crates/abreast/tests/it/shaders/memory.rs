//! Bounds, layouts, arrays of descriptors, atomics, and WGSL.

use abreast::shader::Descriptor;
use abreast::{Options, Source};

use super::{at_width, by_binding, bytes_of, compute, dispatch, floats_of, load, noise, words_of};

#[test]
fn out_of_bounds_a_read_gives_zero_and_a_write_is_dropped() {
    let source = compute(
        "layout(local_size_x = 16) in;
        layout(binding = 0) buffer Indices { int indices[]; };
        layout(binding = 1) buffer Data { uint head; uvec2 data[]; };
        layout(binding = 2) buffer Out { uvec4 results[]; };
        layout(binding = 3) uniform Short { uint present, absent; };
        shared uint tile[4];
        void main() {
            uint i = gl_LocalInvocationIndex;
            int at = indices[i];
            uint own[3] = uint[](i, i + 1, i + 2);
            own[at] = 50;
            tile[i] = i + 20;
            barrier();
            results[i] = uvec4(data[at].y, own[at] + own[0], tile[at], data[i - 3].x + absent + present * data.length());
            barrier();
            data[at].y = 7;
        }",
    );
    let indices =
        [0, 1, 2, 3, 4, 5, -1, i32::MIN, i32::MAX, 1 << 29, 1 << 30, -(1 << 29), 6, 100, -2, 7].map(|it| it as u32);
    let data: Vec<u32> = (100..112).collect();
    for width in [4, 16] {
        let mut memory = bytes_of(&[&data[..], &[9; 8]].concat());
        let (mut indices_bytes, mut results, mut short) = (bytes_of(&indices), vec![0; 256], bytes_of(&[1000, 9]));
        let buffers = [&mut indices_bytes[..], &mut memory[..48], &mut results[..], &mut short[..4]];
        let kernel = load(&source, &at_width(width));
        kernel
            .dispatch(&mut by_binding(&kernel, buffers.map(|it| vec![Descriptor::Buffer(it)]).into()), [1; 3])
            .unwrap();

        let element = |at: u32, member: u32| if at < 5 { 102 + 2 * at + member } else { 0 };
        let row = |(i, at): (u32, u32)| {
            let own = if at < 3 { 50 } else { 0 } + if at == 0 { 50 } else { i };
            [element(at, 1), own, if at < 4 { at + 20 } else { 0 }, element(i.wrapping_sub(3), 0) + 5000]
        };
        assert_eq!(words_of(&results), (0..).zip(indices).flat_map(row).collect::<Vec<_>>());
        assert_eq!(words_of(&memory), [100, 101, 102, 7, 104, 7, 106, 7, 108, 7, 110, 7, 9, 9, 9, 9, 9, 9, 9, 9]);
    }
}

#[test]
fn small_members_and_row_major_matrices_lie_where_their_layout_says() {
    let source = compute(
        "layout(local_size_x = 3) in;
        struct Item { uint8_t tag; int16_t delta; u8vec4 bytes; uint64_t wide; };
        layout(binding = 0, scalar) buffer Items { Item items[]; };
        layout(binding = 1, std140, row_major) uniform Matrix { mat3x2 matrix; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            Item item = items[i];
            items[i] = Item(item.tag + uint8_t(1), -item.delta, item.bytes.wzyx, item.wide + uint64_t(matrix[i].y));
        }",
    );
    let items: Vec<u32> = (0..3).flat_map(|i| [0x0002_aaff, 0x0102_0304 + i, u32::MAX, 5]).collect();
    let matrix = [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0].map(f32::to_bits);
    let wanted: Vec<u32> = (0..3).flat_map(|i| [0xfffe_aa00, (0x0102_0304u32 + i).swap_bytes(), 3 + i, 6]).collect();
    assert_eq!(dispatch(&load(&source, &at_width(4)), [1; 3], &[&items, &matrix])[0], wanted);
}

#[test]
fn each_lane_may_choose_its_own_descriptor() {
    let source = compute(
        "layout(local_size_x = 8) in;
        layout(binding = 0) buffer In { uint values[]; } inputs[3];
        layout(binding = 1) buffer Out { uint results[]; };
        void main() { uint i = gl_LocalInvocationIndex; results[i] = inputs[nonuniformEXT(i % 4)].values[i / 4] + inputs[2].values[0]; }",
    );
    let (kernel, mut inputs) = (load(&source, &at_width(8)), [&[1, 2][..], &[10], &[100, 200]].map(bytes_of));
    let mut results = vec![0; 32];
    let descriptors =
        vec![inputs.iter_mut().map(|it| Descriptor::Buffer(it)).collect(), vec![Descriptor::Buffer(&mut results)]];
    kernel.dispatch(&mut by_binding(&kernel, descriptors), [1; 3]).unwrap();
    assert_eq!(words_of(&results), [101, 110, 200, 100, 102, 100, 300, 100]);
}

#[test]
fn atomics_lose_no_update() {
    let source = compute(
        "layout(local_size_x = 24) in;
        layout(binding = 0) buffer In { uint values[]; };
        layout(binding = 1) buffer Totals { uint64_t wide; uint next; int least; uint bits, product; float sum; uint unused, bins[8]; };
        layout(binding = 2) buffer Kept { uint kept[]; };
        shared uint own_bins[8], own_next, own_start;
        void main() {
            uint t = gl_LocalInvocationIndex, value = values[gl_GlobalInvocationID.x];
            own_bins[t] = own_next = 0;
            barrier();
            uint rank = (value & 1) == 1 ? atomicAdd(own_next, 1) : 0;
            atomicAdd(own_bins[value >> 29], 1);
            barrier();
            if (t == 0) own_start = atomicAdd(next, own_next);
            if (t < 8) atomicAdd(bins[t], own_bins[t]);
            barrier();
            if ((value & 1) == 1) kept[own_start + rank] = value;
            atomicAdd(wide, uint64_t(value));
            atomicMin(least, int(value));
            atomicXor(bits, value);
            atomicAdd(sum, float(value & 15));
            for (uint seen = 0, old; (old = atomicCompSwap(product, seen, seen * (value | 1))) != seen;) seen = old;
        }",
    );
    let values: Vec<u32> = noise(3).take(24 * 50).collect();
    let mut odd: Vec<u32> = values.iter().copied().filter(|value| value & 1 == 1).collect();
    odd.sort();
    let (all, wide) = (|| values.iter().copied(), values.iter().map(|&it| u64::from(it)).sum::<u64>());
    let mut wanted =
        vec![wide as u32, (wide >> 32) as u32, odd.len() as u32, all().min_by_key(|&it| it as i32).unwrap()];
    wanted.extend([all().fold(0, |a, b| a ^ b), all().fold(1, |a: u32, b| a.wrapping_mul(b | 1))]);
    wanted.extend([(all().map(|it| it & 15).sum::<u32>() as f32).to_bits(), 0]);
    wanted.extend((0..8).map(|bin| all().filter(|it| it >> 29 == bin).count() as u32));
    for width in [4, 16] {
        let mut totals = [0; 16];
        totals[5] = 1;
        let mut results =
            dispatch(&load(&source, &at_width(width)), [50, 1, 1], &[&values, &totals, &vec![0; odd.len()]]);
        results[2].sort();
        assert_eq!((&results[1], &results[2]), (&wanted, &odd));
    }
}

#[test]
fn atomic_bounds_of_shared_floats_pass_over_nans() {
    let source = compute(
        "#extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data { float values[4], results[2]; };
        shared float least, most;
        void main() {
            least = 100, most = values[3];
            barrier();
            atomicMin(least, values[gl_LocalInvocationIndex]);
            atomicMax(most, values[gl_LocalInvocationIndex]);
            barrier();
            results = float[](least, most);
        }",
    );
    let data = [-2.0, f32::NAN, 5.0, f32::NAN, 0.0, 0.0].map(f32::to_bits);
    assert_eq!(floats_of(&dispatch(&load(&source, &at_width(4)), [1; 3], &[&data])[0][4..]), [-2.0, 5.0]);
}

#[test]
fn small_workgroups_share_a_gang_and_keep_their_ids() {
    let source = compute(
        "layout(local_size_x = 3, local_size_y = 2) in;
        layout(binding = 0) buffer Out { uint results[]; };
        layout(binding = 1) buffer Counts { uint counts[]; };
        void main() {
            uvec3 at = gl_GlobalInvocationID;
            results[(at.z * 4 + at.y) * 21 + at.x] = gl_WorkGroupID.x * 1000 + gl_LocalInvocationIndex * 10 + gl_LocalInvocationID[at.z];
            atomicAdd(counts[gl_WorkGroupID.x], 1);
        }",
    );
    let results = dispatch(&load(&source, &at_width(8)), [7, 2, 2], &[&[0; 168], &[0; 7]]);
    let model = |i: u32| (i % 21, i / 21 % 2, i / 84);
    let wanted =
        (0..168).map(model).map(|(x, y, z)| x / 3 * 1000 + (y * 3 + x % 3) * 10 + if z == 0 { x % 3 } else { y });
    assert_eq!(results, [wanted.collect(), vec![24; 7]]);
}

#[test]
fn wgsl_has_overrides_cleared_shared_memory_and_defined_division() {
    let text = "override scale: u32 = 1;
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        var<workgroup> counts: array<atomic<u32>, 40>;
        fn collatz(start: u32) -> u32 {
            var n = start;
            var steps = 0u;
            loop { if n <= 1 { break; } n = select(n / 2, 3 * n + 1, n % 2 == 1); continuing { steps++; } }
            return steps;
        }
        @compute @workgroup_size(20) fn count(@builtin(global_invocation_id) id: vec3u) {
            let value = data[id.x];
            atomicAdd(&counts[value % 4], 1u);
            workgroupBarrier();
            data[id.x] = collatz(value) * scale + atomicLoad(&counts[value % 4]) + 7 / (value / 1000) + arrayLength(&data);
        }";
    let mut options = Options::default();
    options.shader.settings.constants.insert("scale".into(), "100".into());
    let steps = |start| {
        std::iter::successors(Some(start), |&n: &u32| (n > 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 }))
            .count() as u32
            - 1
    };
    let results =
        dispatch(&load(&Source::text("test.wgsl", text), &options), [2, 1, 1], &[&(0..40).collect::<Vec<_>>()]);
    assert_eq!(results[0], (0..40).map(|value| steps(value) * 100 + 5 + 7 + 40).collect::<Vec<_>>());
}
