// For each position, the first polygon that holds it, by the crossings of a ray.
struct Point { double longitude, latitude; };
struct Fence { Point least, most; int first, count; };

static bool holds(const uniform Fence &fence, const uniform Point corners[], Point p) {
    if (p.longitude < fence.least.longitude || p.longitude > fence.most.longitude || p.latitude < fence.least.latitude ||
        p.latitude > fence.most.latitude)
        return false;
    bool inside = false;
    for (uniform int i = 0, j = fence.count - 1; i < fence.count; j = i++) {
        uniform Point a = corners[fence.first + i], b = corners[fence.first + j];
        if ((a.latitude > p.latitude) != (b.latitude > p.latitude) &&
            p.longitude < (b.longitude - a.longitude) * (p.latitude - a.latitude) / (b.latitude - a.latitude) + a.longitude)
            inside = !inside;
    }
    return inside;
}

export void geofence(uniform int count, const uniform Point track[], uniform int fence_count, const uniform Fence fences[],
                     const uniform Point corners[], uniform int found[]) {
    foreach (i = 0 ... count) {
        Point p = track[i];
        int holder = -1;
        for (uniform int f = 0; f < fence_count; f++) {
            if (holder < 0 && holds(fences[f], corners, p)) holder = f;
            if (all(holder >= 0)) break;
        }
        found[i] = holder;
    }
}
