// WGSL has overrides, cleared shared memory and defined division.
// FLAGS: --spec scale=100
// DISPATCH: --groups 2
// BIND data: u32 0..40
// EXPECT data: u32 52 52 152 752 252 552 852 1652 352 1952 652 1452 952 952 1752 1752 452 1252 2052 2052
// EXPECT data: u32 752 752 1552 1552 1052 2352 1052 11152 1852 1852 1852 10652 552 2652 1352 1352 2152 2152 2152 3452
override scale: u32 = 1;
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
}
