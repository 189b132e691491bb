// What is known at compile time: sizes of arrays, and the contents of global variables.
#include "show.isph"

struct Entry {
    int8 tag;
    double weight;
    int parts[3];
};

static const uniform int COUNT = (1 << 2) + sizeof(uniform int16);
static uniform int squares[COUNT] = {0, 1, 2 * 2, COUNT > 5 ? 9 : -1, (uniform int)16.9};
static uniform Entry entries[] = {{1, 0.5d, {1, 2}}, {-2}};
static uniform int grid[][] = {{1, 2, 3}, {4, 5, 6}};
static uniform int *uniform pointers[] = {&squares[2], squares + 3, &entries[0].parts[1], NULL};
static const int lanes = programIndex * 3;
static varying int sevens[2] = {7, 8};

static uniform int next() {
    static uniform int calls = 10;
    return calls++;
}

export void run() {
    SHOW("squares", squares[i]);
    SHOW("grid", grid[i / 3][i % 3]);
    print("% % %\n", sizeof(squares), sizeof(entries), sizeof(grid[0]));
    print("% % % %\n", entries[0].weight, entries[0].parts[2], entries[1].tag, entries[1].weight);
    print("% % % %\n", *pointers[0], *pointers[1], *pointers[2], pointers[3] == NULL);
    print("% %\n", extract(lanes, 3), extract(sevens[1], 2));
    next();
    print("%\n", next());

    const uniform int table[] = {5, 4, 3};
    uniform int padded[40] = {1, 2};
    SHOW("local", table[i % 3] * 10 + padded[i * 7 + 1]);
}
