// Smith-Waterman scores with affine gaps: one query against many sequences, a sequence in each lane.
#define MOST_QUERY 64
#define LETTERS 20

export void align_proteins(uniform int count, const uniform int starts[], const uniform uint8 letters[], uniform int length,
                           const uniform uint8 query[], const uniform int8 scores[], uniform int open, uniform int extend,
                           uniform int best[]) {
    foreach (s = 0 ... count) {
        int h[MOST_QUERY], e[MOST_QUERY], top = 0;
        for (uniform int q = 0; q < length; q++) h[q] = e[q] = 0;
        for (int at = starts[s]; at < starts[s + 1]; at++) {
            int letter = letters[at], diagonal = 0, left = 0, f = 0;
            for (uniform int q = 0; q < length; q++) {
                e[q] = max(e[q] - extend, h[q] - open);
                f = max(f - extend, left - open);
                left = max(max(diagonal + scores[query[q] * LETTERS + letter], 0), max(e[q], f));
                diagonal = h[q];
                h[q] = left;
                top = max(top, left);
            }
        }
        best[s] = top;
    }
}
