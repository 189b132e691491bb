#version 450
// Depth from two grey images, four pixels to a word: the shift at which a 5x5 window differs least.
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Push { ivec2 size; int shifts; };
layout(binding = 0) readonly buffer Left { uint left[]; };
layout(binding = 1) readonly buffer Right { uint right[]; };
layout(binding = 2) writeonly buffer Out { int disparity[]; };

int at(ivec2 p) {
    p = clamp(p, ivec2(0), size - 1);
    return p.y * size.x + p.x;
}

int fromLeft(int i) { return int(left[i >> 2] >> (8 * (i & 3)) & 255); }
int fromRight(int i) { return int(right[i >> 2] >> (8 * (i & 3)) & 255); }

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(p, size))) return;
    int least = 1 << 30, best = 0;
    for (int shift = 0; shift < shifts; shift++) {
        int cost = 0;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                cost += abs(fromLeft(at(p + ivec2(dx, dy))) - fromRight(at(p + ivec2(dx - shift, dy))));
        if (cost < least) {
            least = cost;
            best = shift;
        }
    }
    disparity[at(p)] = best;
}
