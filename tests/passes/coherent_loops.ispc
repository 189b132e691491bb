// A `cfor` runs with no mask for as long as every lane goes on.
// COMPILE: --target=avx2-i32x8
// CHECK: vmovups %ymm.*(
// CHECK: vmaskmovps %ymm

unmasked void fill(uniform float rows[], uniform int pitch, int count, float value) {
    cfor (uniform int r = 0; r < count; r++)
        rows[r * pitch + programIndex] = value;
}
