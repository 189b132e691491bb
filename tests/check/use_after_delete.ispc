// RUN: --target=sse2-i32x4 --check
export void run() {
    uniform int * uniform p = uniform new uniform int[4];
    delete[] p;
    p[programIndex] = 0; //~ error: in an allocation whose life has ended, in lane 0
}
