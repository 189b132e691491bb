// Both factors lie against the sums.
// EXPECT Out: i32 64 972
#version 460
#include "matrices.glsl.h"
const uint M = 8, N = 8, K = 8;
const int A = COLUMNS, B = COLUMNS, C = ROWS;
#define FACTOR float16_t
#define SUM float16_t
#include "product.glsl.h"
