//! Barriers in loops, branches and calls.

use super::{at_width, compute, dispatch, load, noise};

#[test]
fn values_and_arrays_outlive_barriers_in_calls_and_in_loops_that_memory_ends() {
    let source = compute(
        "layout(local_size_x = 6, local_size_y = 5) in;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint ring[30], rounds;
        uint neighbour(uint value, uint distance) {
            barrier();
            ring[gl_LocalInvocationIndex] = value;
            barrier();
            if (value % 5 == 0) return 1;
            return ring[(gl_LocalInvocationIndex + distance) % 30];
        }
        void main() {
            uint i = gl_WorkGroupID.x * 30 + gl_LocalInvocationIndex, a = data[i], b = i, seen[4] = uint[](0, 0, 0, 0);
            if (gl_LocalInvocationIndex == 29) rounds = gl_WorkGroupID.x + 2;
            barrier();
            for (uint round = 0; round < rounds; round++) {
                uint old = a;
                a = b;
                b = old + neighbour(a, round + 1);
                if (b % 3 == 0) continue;
                seen[b % 4]++;
            }
            data[i] = a ^ b ^ seen[a % 4];
        }",
    );
    let data: Vec<u32> = noise(5).map(|it| it >> 8).take(90).collect();
    let mut wanted = Vec::new();
    for (group, values) in data.chunks(30).enumerate() {
        let (mut a, mut b, mut seen) =
            (values.to_vec(), (30 * group as u32..).take(30).collect::<Vec<_>>(), [[0; 4]; 30]);
        for round in 0..group + 2 {
            std::mem::swap(&mut a, &mut b);
            for i in 0..30 {
                b[i] += if a[i] % 5 == 0 { 1 } else { a[(i + round + 1) % 30] };
                seen[i][b[i] as usize % 4] += u32::from(b[i] % 3 != 0);
            }
        }
        wanted.extend((0..30).map(|i| a[i] ^ b[i] ^ seen[i][a[i] as usize % 4]));
    }
    for width in [4, 16, 64] {
        assert_eq!(dispatch(&load(&source, &at_width(width)), [3, 1, 1], &[&data])[0], wanted, "at width {width}");
    }
}

/// Writes nests of loops and branches, with exits that all, some or no invocations take.
struct Generator<N> {
    noise: N,
}

impl<N: Iterator<Item = u32>> Generator<N> {
    fn below(&mut self, count: u32) -> u32 {
        self.noise.next().unwrap() % count
    }

    fn condition(&mut self) -> String {
        let subject = ["gl_WorkGroupID.x", "u", "same", "a", "(t / 8)"][self.below(5) as usize];
        format!("{subject} % 3 == {}", self.below(3))
    }

    fn statements(&mut self, depth: u32, is_in_loop: bool) -> String {
        (0..2 + self.below(3)).map(|_| self.statement(depth, is_in_loop)).collect()
    }

    fn statement(&mut self, depth: u32, is_in_loop: bool) -> String {
        match self.below(if depth == 0 { 7 } else { 12 }) {
            0 | 1 => format!("ring[t] = a; barrier(); b += ring[(t + {}) % 20]; barrier();\n", self.below(20)),
            2 => "{ uint old = a; a = b * 3 + u; b = old; }\n".into(),
            3 => "own[a % 3] += b; a ^= own[b % 3];\n".into(),
            4 => "u = u * 5 + 1; same += u >> 1;\n".into(),
            5 | 6 if is_in_loop => {
                format!("if ({}) {};\n", self.condition(), ["break", "continue"][self.below(2) as usize])
            }
            5 => format!("if ({}) return;\n", self.condition()),
            6 => "a += 7;\n".into(),
            7..=9 => {
                let count = ["2", "u % 3", "same % 3"][self.below(3) as usize];
                format!("for (uint k = 0, n = {count}; k < n; k++) {{\n{}}}\n", self.statements(depth - 1, true))
            }
            _ => {
                let (then, otherwise) = (self.statements(depth - 1, is_in_loop), self.statement(depth - 1, is_in_loop));
                format!("if ({}) {{\n{then}}} else {{\n{otherwise}}}\n", self.condition())
            }
        }
    }
}

/// In a workgroup of one gang nothing is split, so it shows what the phases must give.
#[test]
fn phases_give_what_one_gang_gives() {
    let count = std::env::var("ABREAST_SHADER_PROGRAMS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..count {
        let body = Generator { noise: noise(seed) }.statements(3, false);
        let source = compute(&format!(
            "layout(local_size_x = 20) in;
            layout(binding = 0) buffer Data {{ uint data[]; }};
            shared uint ring[20];
            uint t, a, b, own[3] = uint[](1, 2, 3);
            void work(uint u, uint same) {{\n{body}}}
            void main() {{
                t = b = gl_LocalInvocationIndex;
                ring[t] = a = data[gl_GlobalInvocationID.x];
                barrier();
                uint same = ring[7];
                barrier();
                work(gl_WorkGroupID.x + 1, same);
                barrier();
                data[gl_GlobalInvocationID.x] = a + 3 * b + own[t % 3] + ring[19 - t];
            }}"
        ));
        let data: Vec<u32> = noise(seed + 100).take(120).collect();
        let [split, whole] = [8, 32].map(|width| dispatch(&load(&source, &at_width(width)), [6, 1, 1], &[&data]));
        assert_eq!(split, whole, "for the seed {seed}:\n{body}");
    }
}
