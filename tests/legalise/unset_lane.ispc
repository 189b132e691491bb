// A vector that is loaded with one lane from unset memory is right in the others.
// RUN: --target=avx2-i32x8
// CHECK: [0,0,0,0,0,0,0,0]
static noinline uniform bool<7> pattern() {
    uniform bool<7> chosen = { true, false, true, true, true, false, true };
    return chosen;
}

static noinline int count_wrong() {
    uniform int<7> a, b;
    foreach (i = 0 ... 7) {
        a[i] = 42 + i;
        b[i] = 815 + i;
    }
    uniform int<7> either = pattern() ? a : b;
    int wrong = 0;
    foreach (i = 0 ... 7)
        wrong += pattern()[i] && either[i] != a[i] || !pattern()[i] && either[i] != b[i] ? 1 : 0;
    return wrong;
}

export void run() { print("%\n", count_wrong()); }
