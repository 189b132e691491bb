// FLAGS: --enable-llvm-intrinsics
// COMPILE: --target=avx512gnr-x16
// COMPILE: --target=avx10.2dmr-x8 -O0
// CHECK: ldtilecfg
// CHECK: tilezero.*%tmm0
// CHECK: tileloadd.*%tmm1
// CHECK: tileloaddt1.*%tmm7
// CHECK: tdpbssd.*%tmm7, %tmm1, %tmm0
// CHECK: tdpbsud.*%tmm7, %tmm1, %tmm2
// CHECK: tdpbusd.*%tmm7, %tmm1, %tmm3
// CHECK: tdpbuud.*%tmm7, %tmm1, %tmm4
// CHECK: tdpbf16ps.*%tmm7, %tmm1, %tmm5
// CHECK: tdpfp16ps.*%tmm7, %tmm1, %tmm6
// CHECK: tilestored.*%tmm0,
// CHECK: tilestored.*%tmm3,
// CHECK: sttilecfg
// CHECK: tilerelease
#include <amx.isph>

static const uniform int LAST = 7;

export void multiply(uniform int8 config[], uniform int8 a[], uniform int8 b[], uniform int8 c[], uniform int stride) {
    amx_tile_loadconfig(config);
    amx_tile_zero(0);
    amx_tile_load(1, a, stride);
    amx_tile_load_t1(LAST, b, 64);
    amx_dpbssd(0, 1, LAST);
    amx_dpbsud(2, 1, LAST);
    amx_dpbusd(3, 1, LAST);
    amx_dpbuud(4, 1, LAST);
    amx_dpbf16ps(5, 1, LAST);
    amx_dpfp16ps(6, 1, LAST);
    amx_tile_store(0, c, stride);
    @llvm.x86.tilestored64(3, c, stride);
    amx_tile_storeconfig(config);
    amx_tile_release();
}
