// RUN: --target=sse2-i32x4 --check
static void descend() {
    descend(); //~ error: calls are nested more than 100000 deep
}

export void run() { descend(); }
