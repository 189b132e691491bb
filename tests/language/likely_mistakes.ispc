uniform double step = 0.1; //~ warning: `0.1` is a `float`, so this `double` gets 0.10000000149011612

export void literals(uniform double out[]) {
    out[0] = 1e300; //~ warning: `1e300` is a `float`, so this `double` gets inf
    out[1] = out[2] * -0.3; //~ warning: `0.3` is a `float`
    out[2] = 0.5 + 0.1d + 0.1f + 3;
}

export void pasted_from_c(uniform float a[], uniform int n) {
    for (uniform int i = 0; i < n; i++) //~ performance warning: this loop never uses the lanes
        a[i] = 2 * a[i] + 1;
}

export void running_sum(uniform float a[], uniform int height, uniform int n) {
    foreach (i = 1 ... n) a[i] += a[i - 1]; //~ warning: `a[i - 1]` is read before
    foreach (y = 1 ... height, x = 0 ... n) a[y * n + x] += a[(y - 1) * n + x];
}

// An infinity to start a search with, and loops that must take turns.
export void meant(uniform float a[], uniform int n, uniform uint32 seed) {
    a[n] = 1e99;
    for (uniform int i = 0; i < n; i++) {
        seed = seed * 69069 + 1;
        a[i] = seed * 0.5;
    }
    for (uniform int i = 0; i < n; i++)
        print("%\n", 2 * a[i]);
}
