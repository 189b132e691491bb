// Small constant exponents need no logarithm.
// BIND data: f32 4*6
// EXPECT data: f32 16 8 2 0.5 0.015625 1024
// COMPILE: --target=avx2-i32x8 --dump-after=front-end
// CHECK-NOT: call .*pow
#version 460
layout(binding = 0) buffer Data { vec2 data[3]; };
void main() {
    data[0] = pow(data[0], vec2(2, 1.5));
    data[1] = pow(data[1], vec2(0.5, -0.5));
    data[2] = pow(data[2], vec2(-3, 5));
}
