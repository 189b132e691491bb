// Each lane that enters the loop loads its limit once.
// PASSES: optimise, invariant-loads, simplify, dead-code
// CHECK: fn @count_below
// CHECK-COUNT-1: = load
// CHECK: loop
// CHECK-COUNT-1: = load
// CHECK: fn @may_change
// CHECK-NOT: = load
// CHECK: loop

int count_below(const uniform float values[], const uniform float limits[], int first, int end, int row) {
    int count = 0;
    for (int j = first; j < end; j++)
        count += values[j] < limits[row] ? 1 : 0;
    return count;
}

void may_change(uniform float values[], const uniform float limits[], int first, int end, int row) {
    for (int j = first; j < end; j++)
        values[j] = limits[row];
}
