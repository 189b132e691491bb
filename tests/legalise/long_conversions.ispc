// Conversions between floats and 64-bit integers, and high products, give in vectors what they give in scalars.
#define COUNT 16
uniform double reals[COUNT] = { 0, -0.9d, 1.5d, -2147483648.5d, 2147483648.d, 4294967296.5d, -4503599627370497.d, 9007199254740992.d,
                                9223371487098961920.d, -9223372036854775808.d, 16777217.d, -1e15d, 3e18d, 0.49d, -7.d, 1e10d };
uniform int64 longs[COUNT] = { 0, -1, 1, 4294967295ll, -4294967296ll, 9007199254740993ll, -9007199254740995ll, 9223372036854775807ll,
                               -9223372036854775807ll - 1, 2147483648ll, 1234567890123456789ll, -3, 4611686018427388417ll, 77, 1ll << 40, 5 };

#define COMPARE(label, Type, expression)                   \
    {                                                      \
        uniform Type results[COUNT];                       \
        uniform int wrong = 0;                             \
        foreach (i = 0 ... COUNT)                          \
            results[i] = expression;                       \
        for (uniform int i = 0; i < COUNT; i++)            \
            wrong += results[i] != (uniform Type)(expression) ? 1 : 0; \
        print(label ": %\n", wrong);                       \
    }

export void run() {
    COMPARE("double to int64", int64, (int64)reals[i])
    COMPARE("float to int64", int64, (int64)(float)reals[i])
    COMPARE("double to uint64", uint64, (uint64)(abs(reals[i]) * 1.9d))
    COMPARE("float to uint64", uint64, (uint64)(float)(abs(reals[i]) * 1.9d))
    COMPARE("int64 to double", double, (double)longs[i])
    COMPARE("high half of 32", uint32, (uint32)((uint64)(uint32)longs[i] * (uint32)(longs[i] >> 20) >> 32))
    COMPARE("scaled byte", float, (uint8)(longs[i] * 37) / 255.0f)
    COMPARE("scaled half", float, (int16)(longs[i] * 12345) / -32767.0f)
    COMPARE("quotient of 64", uint64, (uint64)longs[i] / 1000003)
    COMPARE("quotient of 16", uint16, (uint16)longs[i] / (uint16)255)
}
