// RUN: --target=avx2-i32x8 --check
// CHECK: the write, in lane 7 of task 0
task void add(uniform int total[]) {
    uniform int old = total[0]; //~ error: nothing orders this read by task 1 and a write by task 0
    total[0] = old + 1;
}

export void run() {
    uniform int total[1] = {0};
    launch[2] add(total);
}
