// Workgroups that take a lock do not share a gang.
// DISPATCH: --groups 1024 --threads 1
// EXPECT Data: u32 0 1024
#version 460
layout(binding = 0) coherent buffer Data { uint lock, sum; };
void main() {
    while (atomicCompSwap(lock, 0, 1) != 0) {}
    sum++;
    memoryBarrierBuffer();
    atomicExchange(lock, 0);
}
