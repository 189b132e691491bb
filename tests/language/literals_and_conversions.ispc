// The types of literals and of mixed operands, told apart by their sizes and values.
enum Colour { RED = -1, GREEN, BLUE = 0x10 };

export void run() {
    print("% % % % %\n", 0b101, 0x1F, 2k, 3Gu, 010);
    print("% % % %\n", sizeof(2147483648), sizeof(4294967296), sizeof(1ll), 0xffffffffffffffff);
    print("% % % % %\n", 0x1.8p1, 1.5e1d, 1.25d+2, .5f16, 0x1p-1074d > 0);
    print("% % %\n", sizeof(1.0), sizeof(1.0d), sizeof(1 + 1.0f16));
    print("% % %\n", FLT_MIN == 1.17549435e-38f, FLT_MAX == 3.40282347e38f, F16_MAX == 65504.f16);

    uniform uint8 small = 200;
    uniform int8 tiny = -128;
    print("no promotion: % % %\n", small + small, small + 200, tiny >> 7u);

    uniform int whole = 5;
    uniform float half = 0.5;
    whole *= half;
    print("only the result is converted: %\n", whole);

    uniform Colour colour = RED;
    ++colour;
    print("enum: % % %\n", (uniform int)colour, RED + 1, BLUE * 0.5);
    print("bool: % % %\n", (uniform int)true, (uniform bool)0.25, (uniform float)(3 > 2));
    print("escapes: \x41\102\t\"" "joined\n");
}
