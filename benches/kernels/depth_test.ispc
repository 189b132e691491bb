// Draws a layer over a picture where it is nearer: 8- and 16-bit stores under masks that follow no pattern.

export void depth_test(uniform int count, const uniform uint16 scene_depth[], const uniform uint16 layer_depth[],
                       const uniform uint8 layer[], uniform uint16 depth[], uniform uint8 picture[]) {
    foreach (i = 0 ... count) {
        if (layer_depth[i] < scene_depth[i]) {
            depth[i] = layer_depth[i];
            picture[i] = layer[i];
        }
    }
}
