// Four members of a struct at a varying index, or behind a varying pointer, are one load for each lane.
// COMPILE: --target=avx2-i32x8 --dump-after=legalise
// CHECK-COUNT-8: f32x4 = load
// CHECK: return
// CHECK-COUNT-8: f32x4 = load
// CHECK: return

struct Colour { float r, g, b, a; };

unmasked float weigh(const uniform Colour palette[], int index) {
    Colour colour = palette[index];
    return (colour.r + colour.g + colour.b) * colour.a;
}

unmasked float weigh(const uniform Colour *colour) { return (colour->r + colour->g + colour->b) * colour->a; }
