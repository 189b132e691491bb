// A loop whose pointers may overlap gets a copy behind a test, where that gains something.
// PASSES: optimise, version

// CHECK: fn @interleaved
// CHECK-COUNT-2: restrict
// CHECK: foreach interleave 4 (
// CHECK: foreach remainder
export void interleaved(uniform int n, const uniform uint8 from[], uniform uint8 to[]) {
    foreach (i = 0 ... n)
        to[i] = from[i] + 1;
}

struct Job { float gain; uniform float *uniform samples; };

// CHECK: fn @hoisted
// CHECK: = load
// CHECK: foreach whole
// CHECK-COUNT-1: = load
// CHECK: foreach remainder
export void hoisted(uniform int n, const uniform Job *uniform job) {
    foreach (i = 0 ... n)
        job->samples[i] /= job->gain;
}

// CHECK: fn @nothing_to_gain
// CHECK-NOT: restrict | remainder
export void nothing_to_gain(uniform int n, const uniform float from[], uniform float to[]) {
    foreach (i = 0 ... n)
        to[i] = from[i] + 1;
}

// CHECK: fn @inspected
// CHECK: reduce_umax
// CHECK: foreach interleave
export void inspected(uniform int n, const uniform uint16 keys[], const uniform float table[], uniform float to[]) {
    foreach (i = 0 ... n)
        to[i] = pow(table[keys[i]], 2.2f);
}

// Each arm has its own address of `to[i]`.
// CHECK: fn @two_arms
// CHECK: foreach interleave
export void two_arms(uniform int n, const uniform uint16 keys[], const uniform float table[], uniform float power,
                     uniform uint8 to[], uniform uint8 marks[]) {
    foreach (i = 0 ... n) {
        float x = table[keys[i]] * power;
        if (x < 1) {
            to[i] = 255 * pow(x, power);
        } else {
            to[i] = 255;
            marks[i] = 1;
        }
    }
}
