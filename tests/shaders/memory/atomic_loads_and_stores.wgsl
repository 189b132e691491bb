// An atomic load or store is a plain one of each lane's word, with no lock.
// BIND words: u32 1..9
// EXPECT words: u32 2 4 6 8 10 12 14 16
@group(0) @binding(0) var<storage, read_write> words: array<atomic<u32>>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32) {
    let at = (i * 5) % 8;
    atomicStore(&words[at], 2 * atomicLoad(&words[at]));
}

// COMPILE: --target=avx2-i32x8
// CHECK-NOT: lock | xchg
