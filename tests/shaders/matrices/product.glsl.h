// Multiplies through shared memory, and gives the elements that plain loops confirm, and the sum of all.
layout(binding = 0) buffer Out { int right, total; };
shared FACTOR a[M * K + 3 * (M + K)], b[K * N + 3 * (K + N)];
shared SUM c[M * N + 3 * (M + N)];

uint at(uint row, uint column, uint rows, uint columns, int order) {
    return order == ROWS ? row * (columns + 3) + column : column * (rows + 3) + row;
}
#define STRIDE(rows, columns, order) (order == ROWS ? columns + 3 : rows + 3)
int of_a(uint i, uint k) { return int((i * 7 + k * 3) % 11) - 4; }
int of_b(uint k, uint j) { return int((k * 5 + j * j) % 7) - 2; }

void main() {
    uint own = gl_LocalInvocationIndex;
    for (uint e = own; e < M * K; e += 64) a[at(e / K, e % K, M, K, A)] = FACTOR(of_a(e / K, e % K));
    for (uint e = own; e < K * N; e += 64) b[at(e / N, e % N, K, N, B)] = FACTOR(of_b(e / N, e % N));
    barrier();
    if (gl_SubgroupID == 0) {
        LEFT(FACTOR, M, K) left;
        RIGHT(FACTOR, K, N) right;
        SUMS(SUM, M, N) sums = SUMS(SUM, M, N)(SUM(1));
        coopMatLoad(left, a, 0, STRIDE(M, K, A), A);
        coopMatLoad(right, b, 0, STRIDE(K, N, B), B);
        for (int turn = 0; turn < 2; turn++) sums = coopMatMulAdd(left, right, sums);
        coopMatStore(sums, c, 0, STRIDE(M, N, C), C);
    }
    barrier();
    for (uint e = own; e < M * N; e += 64) {
        int wanted = 1, got = int(c[at(e / N, e % N, M, N, C)]);
        for (uint k = 0; k < K; k++) wanted += 2 * of_a(e / N, k) * of_b(k, e % N);
        atomicAdd(right, int(got == wanted));
        atomicAdd(total, got);
    }
}
