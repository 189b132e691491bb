// Three-float structs are loaded and stored as whole registers.
// FLAGS: --opt=no-overlap
// COMPILE: --target=avx2-i32x8
// CHECK-NOT: vgather | vinsertps | vextractps
// CHECK: vpermps
// CHECK-NOT: vgather | vinsertps | vextractps
// COMPILE: --target=avx512skx-x16
// CHECK-NOT: vgather | vscatter | vinsertps | vextractps
// CHECK: vpermt2 | vpermi2
// CHECK-NOT: vgather | vscatter | vinsertps | vextractps
// COMPILE: --target=neon-i32x4
// CHECK: ld3
// CHECK: st3

struct Point { float x, y, z; };

export void rotate(uniform int count, const uniform Point from[], uniform Point to[]) {
    foreach (i = 0 ... count) {
        to[i].x = from[i].y * from[i].z;
        to[i].y = from[i].z - from[i].x;
        to[i].z = from[i].x + from[i].y;
    }
}
