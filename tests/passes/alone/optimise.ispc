// Calls, variables and counted loops all fold away.
// PASSES: optimise
// CHECK: fn @f
// CHECK: return 10:i32

static uniform int sum(uniform int n) {
    uniform int total = 0;
    for (uniform int i = 0; i <= n; i++)
        total += i;
    return total;
}
export uniform int f() { return sum(4); }
