// The product is that of the transposes.
// EXPECT Out: i32 256 7620
#version 460
#include "matrices.glsl.h"
const uint M = 8, N = 32, K = 16;
const int A = ROWS, B = COLUMNS, C = COLUMNS;
#define FACTOR float16_t
#define SUM float
#include "product.glsl.h"
