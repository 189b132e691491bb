// Neighbouring entries of a table are one load by each lane, wherever in the index the constant is.
// COMPILE: --target=sse4-i32x4 --dump-after=legalise
// CHECK-COUNT-4: f64 = load

unmasked float slope(uniform float table[], int row, int x) { return table[row + (x + 1)] - table[row + x]; }
