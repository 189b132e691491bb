// A side that fills no register.
// EXPECT Out: i32 192 24226
#version 460
#include "matrices.glsl.h"
const uint M = 64, N = 3, K = 64;
const int A = ROWS, B = ROWS, C = ROWS;
#define FACTOR float
#define SUM float
#include "product.glsl.h"
