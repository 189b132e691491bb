template <typename T> T add(T a, T b) { return a + b; }
template <typename T> T add(T a, T b) { return a; } //~ error: already defined
template <typename T> export void exported(T x); //~ error: a template cannot be `export`
template <float N> void real(); //~ error: must be a uniform integer
template <typename T> T member(T x) { return x.absent; } //~ error: has no members
template <int N> int endless() { return endless<N + 1>(); } //~ error: passes the limit of 256 levels

int uses(int whole, float number) {
    add(whole, number); //~ error: no function fits
    add<int, int>(whole, whole); //~ error: no function fits
    return add(whole, whole) + member(whole);
}

template <> int add<int>(int a, int b) { return 0; } //~ error: before its first use
template <> int add<float>(int a, int b); //~ error: no template `add` has these arguments

int recursion() { return endless<0>(); }
