// Enough cases for a search, with fall-through, shared labels, exits from a loop and a default in the middle.
// EXPECT results: i32 87000 1 87000 87000 2 543 540 500 77 8 36 49 64 81 100 121 144 87006 80000 87000
#version 460
layout(local_size_x = 20) in;
layout(binding = 0) buffer Out { int results[]; };
void main() {
    int i = int(gl_LocalInvocationIndex), r = 0;
    for (int once = 0; once < 1; once++) {
        switch (i - 4) {
        case -3: case 40: r = 1; break;
        case 0: r = 2; continue;
        case 1: r += 3;
        case 2: r += 40; if (r > 100) break;
        case 3: r += 500; break;
        case 4: results[i] = 77; return;
        case 5: r = 8; break;
        case 6: r = 6 * (i - 4); break;
        case 7: r = 7 * (i - 4); break;
        case 8: r = 8 * (i - 4); break;
        case 9: r = 9 * (i - 4); break;
        case 10: r = 10 * (i - 4); break;
        case 11: r = 11 * (i - 4); break;
        case 12: r = 12 * (i - 4); break;
        case 13: r += 6;
        default: r += 7000;
        case 14: r += 80000;
        }
    }
    results[i] = r;
}
