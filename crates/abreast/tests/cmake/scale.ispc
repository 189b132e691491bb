#include <factor.isph>

export void scale(uniform int x[], uniform int count) {
    foreach (i = 0 ... count)
        x[i] = x[i] * FACTOR + OFFSET;
}
