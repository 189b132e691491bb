// RUN: --target=sse2-i32x4 --check
// CHECK: called from here
static float before(uniform float row[]) {
    return row[1 - programIndex]; //~ error: at offset -4 of a local variable, which has 12 bytes, in lane 2
}

export void run() {
    uniform float row[3] = {1, 2, 3};
    print("%\n", before(row));
}
