// The areas of a mesh's triangles: gathers of the three members of each vertex.

struct Vertex { float x, y, z; };

export void triangle_areas(uniform int count, const uniform int corners[], const uniform Vertex vertices[],
                           uniform float areas[]) {
    foreach (i = 0 ... count) {
        Vertex a = vertices[corners[3 * i]], b = vertices[corners[3 * i + 1]], c = vertices[corners[3 * i + 2]];
        float ux = b.x - a.x, uy = b.y - a.y, uz = b.z - a.z;
        float vx = c.x - a.x, vy = c.y - a.y, vz = c.z - a.z;
        float nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx;
        areas[i] = 0.5f * sqrt(nx * nx + ny * ny + nz * nz);
    }
}
