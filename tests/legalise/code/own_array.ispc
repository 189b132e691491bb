// A small array that each lane indexes in its own way is read and written by selects.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// COMPILE: --target=sse4-i32x4 --dump-after=legalise
// CHECK-NOT: = gather | scatter | = extract
// CHECK: = select
// CHECK-NOT: = gather | scatter | = extract

float most_of(uniform int count, const varying int choices[], int wanted) {
    float totals[7] = {0, 0, 0, 0, 0, 0, 0};
    for (uniform int i = 0; i < count; i++)
        totals[choices[i]] += 1;
    return totals[wanted];
}
