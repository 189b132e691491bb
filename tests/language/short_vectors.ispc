#include "show.isph"

struct Padded {
    int8 tag;
    float<3> position;
};

static int digits(int<3> v) { return v.x * 100 + v[1] * 10 + v.b; }

static int<3> counting(int from) {
    int<3> v = {from, from + 1, from + 2};
    return v;
}

static int with_one_cleared(int i) {
    int<3> v = counting(1);
    v[i % 3] = 0;
    return digits(v);
}

export void run() {
    SHOW("swizzle", digits(counting(i).zxx));
    SHOW("with a scalar", digits(counting(i) * 2 - i));
    SHOW("select", digits(counting(i) > 3 ? counting(0) : counting(i)));
    SHOW("varying index", with_one_cleared(i));

    uniform float<3> points[2] = {{1.5, 2.5}, {4, 5, 6}};
    points[0] += points[1];
    SHOW("gathered and converted", digits(points[i % 2]));
    print("% % %\n", sizeof(points), sizeof(uniform Padded), sizeof(uniform int8<5>));
}
