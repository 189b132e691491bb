// Gradient-boosted trees of a fixed depth, with a logistic link.
export void boosted_trees(uniform int rows, uniform int width, const uniform float features[], uniform int trees, uniform int depth,
                          const uniform uint8 tested[], const uniform float thresholds[], const uniform float leaves[],
                          uniform float chances[]) {
    uniform int nodes = 1 << depth;
    foreach (row = 0 ... rows) {
        float sum = 0;
        for (uniform int tree = 0; tree < trees; tree++) {
            int node = 1;
            for (uniform int level = 0; level < depth; level++) {
                int at = tree * nodes + node;
                node = 2 * node + (features[row * width + tested[at]] > thresholds[at] ? 1 : 0);
            }
            sum += leaves[tree * nodes + node - nodes];
        }
        chances[row] = 1 / (1 + exp(-sum));
    }
}
