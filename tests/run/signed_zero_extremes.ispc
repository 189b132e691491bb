// A choice between a number and a zero gives just the operand that it chooses.
// LINK: --target=neon-i32x4
// RUN: --target=sse2-i32x4
// RUN: --target=sse2-i32x4 --check

uniform float zeros[4] = {0.0, -0.0, -1, 1};

export void run() {
    float x = zeros[programIndex % 4];
    print("%\n%\n", x < 0 ? x : 0.0f, x > -0.0f ? x : -0.0f);
    print("%\n%\n", 0 > x ? 0.0f : x, x > 0 ? x : 0.0f);
}
