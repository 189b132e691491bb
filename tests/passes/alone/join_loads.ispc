// A member between two that each lane loads is there, so it is loaded with them. One beyond them may not be.
// PASSES: optimise, join-loads, dead-code
// CHECK-COUNT-3: = load
// CHECK: if
// CHECK-COUNT-1: = load
// CHECK: return

struct Record { float first, middle, last, beyond; };

float f(const uniform Record records[], int at) {
    float sum = records[at].first;
    if (sum > 0)
        sum += records[at].middle * records[at].beyond;
    return sum + records[at].last;
}
