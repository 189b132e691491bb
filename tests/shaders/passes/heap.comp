// PASSES: widen, heap
// CHECK: call @malloc
// CHECK: call @heap.workgroups
// CHECK: call @free
#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint tile[100000];
void main() { tile[data[0]] = 1; data[1] = tile[data[2]]; }
