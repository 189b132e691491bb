// RUN: --target=sse2-i32x4 --check
export void run() {
    uniform int flags[4];
    flags[0] = flags[1] = flags[3] = 0;
    if (flags[programIndex] > 0) //~ error: an uninitialised value decides a branch, in lane 2
        print("set\n");
}
