// A loop may wait through a function that is not inlined.
// DISPATCH: --groups 64 --threads 1
// EXPECT Data: u32 0 64
#version 460
layout(binding = 0) buffer Data { uint lock, sum; };
bool is_taken() { return atomicCompSwap(lock, 0, 1) != 0; }
void main() {
    while (is_taken()) {}
    atomicAdd(sum, 1);
    atomicExchange(lock, 0);
}
