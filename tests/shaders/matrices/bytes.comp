// Signed bytes are extended.
// EXPECT Out: i32 64 3852
#version 460
#include "matrices.glsl.h"
const uint M = 8, N = 8, K = 32;
const int A = ROWS, B = COLUMNS, C = ROWS;
#define FACTOR int8_t
#define SUM int
#include "product.glsl.h"
