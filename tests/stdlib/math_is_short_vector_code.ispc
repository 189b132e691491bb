// The everyday path of each function is inline, with one test for rare inputs and no division or gather.
// COMPILE: --target=avx2-i32x8

// CHECK: exponential
// CHECK-NOT: call | vdiv | gather
// CHECK: vpslld $23
// CHECK-NOT: call | vdiv | gather
unmasked float exponential(float x) { return exp(x); }

// CHECK: logarithm
// CHECK-NOT: call | vdiv | gather
// CHECK: vcvtdq2ps
// CHECK-NOT: call | vdiv | gather
unmasked float logarithm(float x) { return log(x); }

// CHECK: sine
// CHECK-NOT: call | vdiv | gather | blend
// CHECK: ret
unmasked float sine(float x) { return sin(x); }

// CHECK: power
// CHECK-NOT: call | vdiv | gather | vcvtps2pd
// CHECK: ret
unmasked float power(float x, float y) { return pow(x, y); }
