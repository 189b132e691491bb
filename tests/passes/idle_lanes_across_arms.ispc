// What a lane reads of another that is off is what that lane last stored, wherever it did.
// RUN: --target=sse2-i32x4 --check
// RUN: --target=sse2-i32x4
// RUN: --target=avx2-i32x4

uniform int memory[4], shown[4], quotients[4], divisors[4] = {2, 2, 5, 5}, count = 3;

static noinline void show() { unmasked { print("%\n", shown[programIndex]); } }
unmasked void keep(int x) { shown[programIndex] = x; }

static noinline void after_the_other_arm() {
    int x = programIndex;
    if (programIndex % 2 == 0)
        x += 100;
    else
        x = shuffle(x, programIndex - 1);
    shown[programIndex] = x;
}

static noinline void in_memory() {
    if (programIndex < 2) {
        memory[programIndex] = 1;
    } else {
        uniform int sum;
        unmasked { sum = reduce_add(memory[programIndex]); }
        memory[programIndex] = sum;
    }
    shown[programIndex] = memory[programIndex];
}

static noinline void in_an_unmasked_function() {
    int x = 3;
    if (programIndex < 2) {
        x = 9;
        keep(x);
    }
}

export void run() {
    after_the_other_arm();
    show();
    in_memory();
    show();
    in_an_unmasked_function();
    show();

    int divisor = divisors[programIndex];
    if (programIndex < 2) {
        quotients[programIndex] = 100 / divisor;
        unmasked { shown[programIndex] = 100 / divisor; }
    }
    show();

    foreach (i = 0 ... count) {
        bool valid = __mask;
        int x = i + 7;
        if (i == 1) {
            x = 100;
            shown[i] = shuffle(select(valid, x, 0), 0);
        }
    }
    show();
}
