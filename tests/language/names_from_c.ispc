// COMPILE: --target=avx2-i32x8
// CHECK: ISPC calls it `sqrt`
// CHECK: ISPC calls it `abs`
// CHECK: ISPC calls it `max`
float a(float x) { return sqrtf(x); } //~ error: `sqrtf` is not declared
float b(float x) { return fabs(x); } //~ error: `fabs` is not declared
float c(float x) { return fmaxf(x, 0); } //~ error: `fmaxf` is not declared
uniform int d() { return 'ab'; } //~ error: 'ab' is not one character
