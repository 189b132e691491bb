//! Bounds and atomics.

use abreast::shader::Descriptor;

use super::{at_width, by_binding, bytes_of, compute, dispatch, load, noise, words_of};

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
