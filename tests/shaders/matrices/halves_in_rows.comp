// Nothing is transposed.
// EXPECT Out: i32 256 7914
#version 460
#include "matrices.glsl.h"
const uint M = 16, N = 16, K = 16;
const int A = ROWS, B = ROWS, C = ROWS;
#define FACTOR float16_t
#define SUM float
#include "product.glsl.h"
