// C that ispc refuses.
#include "show.isph"

enum Flags { READ = 1, WRITE = READ << 1, BOTH = READ | WRITE };

template <int N> uniform int times(uniform int x) { return N * x; }

static float twice(const float &x) { return 2 * x; }

export void run() {
    uniform int k = 1, m = k + 1;
    print("% % %\n", m, BOTH, times<-WRITE * 2 + 1>(m));
    SHOW("a const reference to a converted copy", twice(m) + twice(i));
}
