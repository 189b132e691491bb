#include <stdio.h>

#include "scale_ispc.h"

int main(void) {
    int32_t x[5] = {0, 1, 2, 3, 4};
    scale(x, 5);
    printf("%d %d %d %d %d\n", x[0], x[1], x[2], x[3], x[4]);
}
