#version 450
// Sorts each run of 512 pairs by key in shared memory, with a bitonic network.
const uint N = 512;
layout(local_size_x = N / 2) in;
layout(binding = 0) readonly buffer In { uvec2 pairs[]; };
layout(binding = 1) writeonly buffer Out { uvec2 sorted[]; };

shared uint keys[N], values[N];

void main() {
    uint t = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * N;
    for (uint i = t; i < N; i += N / 2) {
        keys[i] = pairs[base + i].x;
        values[i] = pairs[base + i].y;
    }
    for (uint size = 2; size <= N; size <<= 1) {
        for (uint stride = size / 2; stride > 0; stride >>= 1) {
            barrier();
            uint a = 2 * t - (t & (stride - 1)), b = a + stride;
            if ((keys[a] > keys[b]) == ((a & size) == 0)) {
                uint key = keys[a], value = values[a];
                keys[a] = keys[b];
                values[a] = values[b];
                keys[b] = key;
                values[b] = value;
            }
        }
    }
    barrier();
    for (uint i = t; i < N; i += N / 2) sorted[base + i] = uvec2(keys[i], values[i]);
}
