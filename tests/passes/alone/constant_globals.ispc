// An internal variable that nothing writes is a constant.
// PASSES: simplify, promote, simplify, dead-code
// CHECK-NOT: constant
// PASSES: simplify, promote, simplify, dead-code, constant-globals
// CHECK: global .*table.* -> constant

static uniform int table[2] = {3, 5};
export uniform int f(uniform int i) { return table[i]; }
