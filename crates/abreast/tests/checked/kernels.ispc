// Kernels that the tests call wrongly, from Python and from Rust.

// Doubles each value.
export void twice(const uniform int from[], uniform int to[], uniform int count) {
    foreach (i = 0 ... count) to[i] = 2 * from[i];
}
export void shifted(uniform int a[], uniform int count, uniform int by) { foreach (i = 0 ... count) a[i + by] = 1; }
export uniform int element(const uniform int a[], uniform int64 index) { return a[index]; }
export void gather(const uniform int a[], uniform int indices[], uniform int count) {
    foreach (i = 0 ... count) indices[i] = a[indices[i]];
}
export void tally(uniform int bins[], const uniform int data[], uniform int count) {
    foreach (i = 0 ... count) atomic_add_local(&bins[data[i]], 1);
}
export void rows(uniform int a[], uniform int height, uniform int width, uniform int pitch) {
    foreach (y = 0 ... height, x = 0 ... width) a[y * pitch + x] = 1;
}
export void walk(uniform int *uniform p, uniform int count) {
    for (uniform int i = 0; i < count; i++) *p++ = i;
}
export void either(uniform int a[], uniform int b[], uniform int count) {
    foreach (i = 0 ... count) (i % 2 == 0 ? (uniform int *)a : (uniform int *)b)[i] = 1;
}

struct View { uniform int *uniform data; uniform int start; };
static noinline void put(const uniform View &view, int index) { view.data[view.start + index] = 1; }
export void through_struct(uniform int a[], uniform int start, uniform int count) {
    uniform View view = {a, start};
    foreach (i = 0 ... count) put(view, i);
}
static noinline uniform int *uniform middle(uniform int a[], uniform int count) { return a + count / 2; }
export void through_result(uniform int a[], uniform int count) { *middle(a, count) = 1; }
static void first(uniform int a[], uniform int count) { a[0] = 1; }
static void last(uniform int a[], uniform int count) { a[count - 1] = 1; }
typedef void (*Setter)(uniform int a[], uniform int count);
export void through_table(uniform int a[], uniform int count, uniform int which) {
    static const uniform Setter setters[] = {first, last, NULL};
    setters[which](a, count);
}

static task void mark(uniform int a[]) { a[taskIndex] = 1; }
static task void mark_rows(uniform int a[], uniform int width) { launch[width] mark(a + taskIndex * width); }
export void in_tasks(uniform int a[], uniform int height, uniform int width) { launch[height] mark_rows(a, width); }
export void after_launch(uniform int a[], uniform int index) {
    uniform int own[4];
    launch[4] mark(own);
    a[index] = 1;
}

export uniform int in_variable(uniform int index) {
    uniform int squares[40];
    foreach (i = 0 ... 40) squares[i] = i * i;
    return squares[index];
}
export uniform int on_heap(uniform int count, uniform int index) {
    uniform int *uniform *uniform lines = uniform new uniform int *uniform[2];
    lines[1] = uniform new uniform int[count];
    lines[1][index] = 5;
    uniform int found = lines[1][index];
    delete[] lines[1];
    delete[] lines;
    return found;
}
static const uniform int odd[] = {1, 3, 5}, even[] = {2, 4};
static const uniform int *uniform tables[] = {odd + 1, even};
export uniform int in_tables(uniform int which, uniform int index) { return tables[which][index]; }
export uniform int remembers(const uniform int a[]) {
    tables[1] = a;
    return in_tables(1, 0);
}
export void frees(uniform int a[]) { delete a; }
export void copies(const uniform int from[], uniform int to[], uniform int bytes) { memcpy(to, (void *uniform)from, bytes); }
export uniform int packs(uniform int to[], uniform int count) {
    uniform int kept = 0;
    foreach (i = 0 ... count) if (i % 2 == 0) kept += packed_store_active(to + kept, i);
    return kept;
}
export void casts_const_away(const uniform int a[]) { *(uniform int *uniform)a = 1; }

export void divides(uniform int a[], uniform int count, uniform int dividend) {
    foreach (i = 0 ... count) a[i] = dividend / a[i];
}
export void asserts(const uniform int a[], uniform int count) { foreach (i = 0 ... count) assert(a[i] >= 0); }
export uniform int recurses(uniform int a[], uniform int depth) { return depth == 0 ? 0 : a[recurses(a, depth - 1) & 1]; }
export uniform int allocates(uniform int64 bytes) {
    uniform int8 *uniform memory = (uniform int8 *uniform)alloca(bytes);
    memory[bytes - 1] = 3;
    return memory[bytes - 1];
}

struct Pair { float weight; int16 count; };
export uniform Pair scaled(uniform Pair pair, uniform float<3> by, uniform float16 bias) {
    uniform Pair result = {pair.weight * by.z + bias, pair.count + 1};
    return result;
}
export uniform int peeks(uniform uint64 address) { return *(uniform int *uniform)address; }
