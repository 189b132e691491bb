// A program's own hides all of the library's, so the argument is converted.
static uniform int exp2(uniform int n) { return -n; }

export void run() {
    uniform int hypot = 3, twice = 2 * hypot;
    print("% % % %\n", 'a', '\n', exp2(3.5f), twice);
    print("% % % %\n", log2(8.0), log10(1000.0), extract(log10(0.01d + programIndex), 0), fma(2.0, 3.0, 1.0));
}
