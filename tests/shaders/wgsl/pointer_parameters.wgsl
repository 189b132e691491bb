// A function takes any pointer.
// EXPECT result: u32 8120 8246 8090 8042
requires unrestricted_pointer_parameters;
struct Bins { total: u32, counts: array<u32, 4> }
var<private> own: array<Bins, 2>;
var<workgroup> sums: array<atomic<u32>, 2>;
fn raise(by: u32, cell: ptr<function, u32>) -> u32 { var old = 1u; old *= *cell; *cell += by; return old; }
fn count(bins: ptr<function, Bins>, at: i32) { bins.total += raise(5, &bins.counts[at]); }
fn put(cell: ptr<private, u32>, value: u32) { *cell = value; }
fn add(sum: ptr<workgroup, atomic<u32>>, value: u32) { atomicAdd(sum, value); }
fn store(cell: ptr<storage, u32, read_write>, value: u32) { for (var i = 0u; i < 2; i++) { *cell += value; } }
fn mark(cells: ptr<storage, array<u32>, read_write>, at: u32, value: u32) {
    store(&cells[arrayLength(cells) - 1 - at], value);
}
@group(0) @binding(0) var<storage, read_write> result: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) me: u32) {
    var all = array(Bins(0, array(1, 2, 3, 4)), Bins(0, array(10, 20, 30, 40)));
    let mine = &all[me % 2];
    count(mine, i32(me));
    count(&all[1], 1);
    put(&own[me / 2].counts[me], 100);
    add(&sums[me % 2], 1000 * me);
    workgroupBarrier();
    mark(&result, me, all[0].total + all[1].total + own[1].counts[2] + atomicLoad(&sums[1]));
}
