// COMPILE: --target=avx2-i32x8
// CHECK: needs no header
#include <math.h> //~ error: cannot find the file `math.h`
