// The vectors are stored once, and each turn loads its lane.
// PASSES: optimise, widen, tidy, spill-lanes
// CHECK-COUNT-2: store
// CHECK: loop
// CHECK-NOT: extract

void f(uniform int counts[], int bin, int amount) {
    atomic_add_global(&counts[bin], amount);
}
