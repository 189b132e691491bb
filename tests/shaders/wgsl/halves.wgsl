// A directive may be among comments.
// EXPECT result: u32 4 7 10 13
/* enable /* it */ */ enable f16, // and
 subgroups;
@group(0) @binding(0) var<storage, read_write> result: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) me: u32) {
    let subgroups = f16(me) * 0.5h;
    result[me] = u32(subgroups * 6h) + u32(frexp(8h + subgroups).exp);
}
