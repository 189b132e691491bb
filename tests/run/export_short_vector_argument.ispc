// An exported function that ignores its mask takes a uniform short vector by value.
export uniform float total(uniform float<3> v) { return v.x + v.y + v.z; }
export uniform int64<1> next(uniform int64<1> v) { return v + 1; }

export void run() {
    uniform float<3> v = {1, 2, 4};
    uniform int64<1> w = {8};
    print("% %\n", (uniform int)total(v), next(w).x);
}
