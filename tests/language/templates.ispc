#include "show.isph"

template <typename T> T later(T x);

template <typename T> uniform int size_of(T x) { return sizeof(T) / sizeof(uniform T); }
template <typename T> uniform int opposite(uniform T x) { return sizeof(T) / sizeof(uniform T); }

template <typename T> T sum(uniform T values[], uniform int count) {
    T total = 0;
    for (uniform int k = 0; k < count; ++k)
        total += values[k];
    return total;
}

template <typename T> T add(T a, T b) { return a + b; }

template <typename T, uint N> T last(T<N> v) { return v[N - 1]; }

template <int N> int scaled(int x) { return N * x; }
template <> int scaled<0>(int x) { return -1; }
template <int N> int nested(int x) { return scaled<N>(x) + 1; }
template int nested<7>(int x);

template <typename T> uniform int which(T x) { return 1; }
static uniform int which(uniform float x) { return 2; }

export void run() {
    uniform int whole = 2;
    uniform float real = 2;
    print("% % %\n", size_of(whole), size_of(programIndex) == programCount, opposite(whole) == programCount);
    print("% % %\n", size_of<int>(whole) == programCount, which(whole), which(real));

    uniform int16 values[] = {1, 2, 3};
    uniform float<3> vector = {1, 2, 3.5};
    print("% %\n", extract(sum(values, 3), 1), last<uniform float, 3>(vector));
    SHOW("values", nested<3>(i) * 10 + nested<0>(i));
    SHOW("the varying argument decides", add(i * 0.5, 1) * 2);
    SHOW("defined after its use", later(i));
}

template <typename T> T later(T x) { return x * x; }
