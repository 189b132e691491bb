#include "harness.h"

void depth_test(int count, const uint16_t *scene_depth, const uint16_t *layer_depth, const uint8_t *layer,
                uint16_t *depth, uint8_t *picture);

enum { COUNT = 65533 };

int main(void) {
    uint16_t *scene_depth = (uint16_t *)random_bytes(2 * COUNT), *layer_depth = (uint16_t *)random_bytes(2 * COUNT);
    uint16_t *depth = NEW(uint16_t, COUNT);
    uint8_t *layer = random_bytes(COUNT), *picture = NEW(uint8_t, COUNT);

    double ns = MEASURE(depth_test(COUNT, scene_depth, layer_depth, layer, depth, picture));

    for (int i = 0; i < COUNT; i++) {
        int is_nearer = layer_depth[i] < scene_depth[i];
        expect_equal("depth", i, depth[i], is_nearer ? layer_depth[i] : POISON << 8 | POISON);
        expect_equal("picture", i, picture[i], is_nearer ? layer[i] : POISON);
    }
    return finish(ns);
}
