// Compound assignments, mixed operands, overloads and enums keep values that ispc's rules lose.
enum Side { LEFT = -1, MIDDLE, RIGHT };
enum Size { SMALL = 44, LARGE = 300 };

uniform int ten = 10, minus_five = -5;
uniform uint32 three = 3;
uniform float fraction = 2.75f;

static uniform int pick(int a, int b) { return 1; }
static uniform int pick(float a, float b) { return 2; }
static uniform int pick(double a, double b) { return 3; }

#define FIRST(x) extract(x, 0)

export void run() {
    uniform int i = ten;
    uniform int64 wide = ten;
    uniform uint8 byte = 200, other = 200;
    uniform int<2> pair = ten;
    uniform float real = fraction;
    uniform bool flag = true;
    int each = -ten;
    i *= 0.5;
    wide *= 0.25;
    byte /= 300;
    other %= 300;
    pair *= 1.5f;
    real += wide;
    flag += true;
    each += 0.5f;
    print("% % % % % % % %\n", i, wide, byte, other, pair.y, real, flag, FIRST(each));
    print("% %\n", fraction * wide, fraction / wide);

    float x = fraction;
    int n = minus_five;
    uint8 small = ten;
    print("% % %\n", FIRST(max(x, -1)), FIRST(min(x, ten)), FIRST(clamp(x, -3, 3)));
    print("% % %\n", FIRST(max(n, three)), FIRST(clamp(n, 0, three - 1)), FIRST(max(small, 300)));
    print("% % % %\n", pick(n, 1), pick(x, ten), pick(n, 0.5f), pick(x, wide));

    uniform Side side = LEFT;
    uniform uint8 size = 44;
    print("% % % %\n", side < MIDDLE, fraction * side, (uniform int64)side, size == LARGE);
}
