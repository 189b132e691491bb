// Nested branches that update a variable share one blend, small loops are written out, and a loop runs without a mask
// while all lanes are below their limits. Each line counts the lanes that differ from the same code on uniform values.
uniform int count = 131;

#define BOTH(name, body)                                      \
    static noinline int name(int x) { typedef int T; body }   \
    static noinline uniform int name(uniform int x) { typedef uniform int T; body }

BOTH(nested, T a = x; T b = 1; if (x & 1) { a += 3; if (x & 2) { a *= 5; if (x & 4) b = a; else a--; } else b = 7; } return a * 100 + b;)
BOTH(read_between, T a = 0; T b = 0; if (x & 1) { a = x; if (x & 2) { b = a; a = 9; } b += a; } return a * 1000 + b;)
BOTH(skips, T sum = 0; for (T j = 0; j < x % 7; j++) { if (j == x % 3) continue; if ((x ^ j) & 1) sum += j; else if (j > 3) break; sum++; } return sum;)
BOTH(small_bound, T sum = 0; for (T j = 0; j < min(x % 6, 4); j++) sum = sum * 10 + j + 1; return sum;)
BOTH(limit, T sum = 0; for (uniform int j = 0; j < x % 5 + 20; j++) sum += j ^ x; return sum;)

#define COMPARE(name)                                \
    {                                                \
        uniform int results[131], wrong = 0;         \
        foreach (i = 0 ... count)                    \
            results[i] = name(i);                    \
        for (uniform int i = 0; i < count; i++)      \
            wrong += results[i] != name(i) ? 1 : 0;  \
        print(#name ": %\n", wrong);                 \
    }

export void run() {
    COMPARE(nested) COMPARE(read_between) COMPARE(skips) COMPARE(small_bound) COMPARE(limit)
}
