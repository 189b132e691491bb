// Accesses that are combined keep their order where they meet.
#define COUNT 67
uniform int data[3 * COUNT + 8], indices[COUNT];

static void show(uniform int length) {
    uniform uint32 hash = 0;
    for (uniform int i = 0; i < length; i++)
        hash = hash * 31 + data[i];
    print("%\n", hash);
    for (uniform int i = 0; i < 3 * COUNT + 8; i++)
        data[i] = i * i;
}

static noinline void load_after_store(uniform int a[]) {
    foreach (i = 0 ... COUNT) {
        int x = a[3 * i];
        a[3 * i + 1] = x + 1;
        a[3 * i + 2] = a[3 * i + 1] * 2;
        a[3 * i + 1] = a[3 * i + 2] + 5;
    }
}

// The load of `a[3 * i]` must not join that of `a[3 * i + 1]`, which the first store moves past.
static noinline void load_between_stores(uniform int a[], uniform int sums[]) {
    foreach (i = 0 ... COUNT) {
        a[3 * i] = 0x01020304 * (i & 15);
        float y = ((uniform float *uniform)a)[3 * i + 1];
        a[3 * i + 2] = i;
        float x = ((uniform float *uniform)a)[3 * i];
        sums[i] = intbits(x) + intbits(y);
    }
}

struct Pair { int first, second; };

static noinline int through_pointers(uniform Pair *pair) { return pair->first - 2 * pair->second; }

// The first and the last rows lie partly outside the array.
static noinline uniform int partial_rows(int row) {
    uniform int squares[2 * programCount];
    foreach (i = 0 ... 2 * programCount)
        squares[i] = i * i;
    int at = programCount * row + programIndex - 1, wrong = 0;
    if (at >= 0 && at < 2 * programCount)
        wrong = squares[programCount * row + programIndex - 1] - at * at;
    return reduce_add(abs(wrong));
}

static noinline void in_place(uniform int from[], uniform int to[]) {
    foreach (i = 0 ... COUNT) {
        to[2 * i] = from[2 * i] + from[2 * i + 1];
        to[2 * i + 1] = from[2 * i + 1] * 3;
    }
}

// The second member of each record is the first of the next.
static noinline void overlapping_records(uniform int a[]) {
    if (programIndex < 4) {
        int first = indices[programIndex];
        a[first] = 10 + programIndex;
        a[first + 1] = 20 + programIndex;
    }
}

// The load is wider than the variable.
static noinline uniform int tiny_variable(uniform int count) {
    uniform int8 tiny[3] = {1, 2, 3};
    tiny[count - 2] = 40;
    int sum = 0;
    foreach (i = 0 ... count)
        sum += tiny[i];
    return reduce_add(sum);
}

uniform int three = 3;

export void run() {
    for (uniform int i = 0; i < COUNT; i++)
        indices[i] = i;
    show(0);
    load_after_store(data);
    show(3 * COUNT);
    in_place(data, data);
    show(2 * COUNT);
    overlapping_records(data);
    print("% % % % %\n", data[0], data[1], data[2], data[3], data[4]);
    print("%\n", tiny_variable(three));
    print("%\n", partial_rows((indices[programIndex] + 2) % 3) + partial_rows(indices[programIndex] % 3));
    print("%\n", extract(through_pointers((uniform Pair * uniform) data + 5 * indices[programIndex]), 1));
    load_between_stores(data, indices);
    print("%\n", indices[COUNT - 1]);
}
