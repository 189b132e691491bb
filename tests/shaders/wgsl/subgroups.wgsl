// EXPECT result: u32 2030 126 6016 4006
enable subgroups;
@group(0) @binding(0) var<storage, read_write> result: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) me: u32) {
    if me > 0 { result[me] = subgroupAdd(me) + select(0u, 100u, subgroupElect()); }
    result[me] += 10 * subgroupShuffle(me, 3 - i32(me)) + 1000 * subgroupBroadcast(me, 2) * subgroupShuffleXor(me, 1);
}
