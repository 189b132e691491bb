// The bounds of a `foreach` may be of any integer type, and may end at the greatest `int32`.
uniform int top = INT32_MAX, bottom = INT32_MIN;
uniform uint32 none = 0, radius = 2;
uniform int64 count = 21, huge = 5000000000ll;

#define VISITS(kind, ...)                     \
    {                                         \
        int visits = 0;                       \
        kind (__VA_ARGS__)                    \
            visits++;                         \
        print("% ", reduce_add(visits));      \
    }

export void run() {
    VISITS(foreach, i = 0 ... count)
    VISITS(foreach, i = 0 ... none - 1)
    VISITS(foreach, i = -radius ... radius + 1)
    VISITS(foreach, i = huge ... count)
    VISITS(foreach, i = top - 11 ... (uniform int64)top)
    VISITS(foreach, y = top - 3 ... top, x = top - 5 ... top)
    VISITS(foreach_tiled, y = top - 3 ... top, x = top - 5 ... top)
    VISITS(foreach_tiled, z = bottom ... bottom + 2, y = top - 1 ... top, x = 0 ... count)
    print("\n");
}
