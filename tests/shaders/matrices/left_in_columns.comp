// The left factor is read by columns.
// EXPECT Out: i32 192 5808
#version 460
#include "matrices.glsl.h"
const uint M = 16, N = 12, K = 16;
const int A = COLUMNS, B = ROWS, C = ROWS;
#define FACTOR float
#define SUM float
#include "product.glsl.h"
