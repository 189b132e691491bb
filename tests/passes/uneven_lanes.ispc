// Lanes that finish a loop by themselves, and butterflies of each span, give what scalar code gives. Each line counts the
// elements that differ.
#define N 128
struct Slot { int key, value; };
uniform Slot slots[N];
uniform int links[N], data[N], results[N], count = N;

#define BOTH(name, body)                                      \
    static noinline int name(int x) { typedef int T; body }   \
    static noinline uniform int name(uniform int x) { typedef uniform int T; body }

BOTH(row, T sum = x; for (T j = x; j < min(x + x % 5 * (x % 7), N); j++) sum += data[links[j]] * links[data[j]]; return sum;)
BOTH(probe, for (T at = x; slots[links[at]].key != 0; at = (at + 1) % N) if (slots[data[at]].key == x % 9) return at; return -1;)
BOTH(found, T steps = 0; T at = x; do { at = links[data[links[at]]]; if (at % 11 == 0) break; } while (++steps < x % 23); return steps * N + at;)

#define COMPARE(name)                                \
    {                                                \
        uniform int wrong = 0;                       \
        foreach (i = 0 ... count - 3)                \
            results[i] = name(i);                    \
        for (uniform int i = 0; i < count - 3; i++)  \
            wrong += results[i] != name(i) ? 1 : 0;  \
        print(#name ": %\n", wrong);                 \
    }

static void butterflies() {
    uniform int own[N], plain[N], wrong = 0;
    for (uniform int i = 0; i < N; i++)
        own[i] = plain[i] = data[i];
#define STEP(T, array)                                                     \
    {                                                                      \
        T a = 2 * t - (t & (span - 1));                                    \
        T low = array[a], high = array[a + span];                          \
        if ((low > high) == ((a & size) == 0)) { array[a] = high; array[a + span] = low; } \
    }
    for (uniform int size = 2; size <= count; size *= 2)
        for (uniform int span = size / 2; span > 0; span >>= 1) {
            foreach (t = 0 ... count / 2) STEP(int, own)
            for (uniform int t = 0; t < count / 2; t++) STEP(uniform int, plain)
        }
    for (uniform int i = 0; i < N; i++)
        wrong += own[i] != plain[i] || own[i] < own[max(i - 1, 0)] ? 1 : 0;
    print("butterflies: %\n", wrong);
}

export void run() {
    for (uniform int i = 0; i < N; i++) {
        links[i] = (i * 37 + 5) % N;
        data[i] = i * i * 7 % 101;
        slots[i].key = i % 13;
    }
    COMPARE(row) COMPARE(probe) COMPARE(found)
    butterflies();
}
