// The faces of a cube: +x, -x, +y, -y, +z and -z.

// In a tie, z wins over y and y over x.
int cube_face(float x, float y, float z) {
    bool is_z = abs(z) >= max(abs(x), abs(y)), is_y = abs(y) >= abs(x);
    return select(is_z, 4, select(is_y, 2, 0)) + (int)(select(is_z, z, select(is_y, y, x)) < 0);
}

static inline float face_sign(int face) { return select((face & 1) != 0, -1.0f, 1.0f); }

// The part of a direction along one axis of a face.
static inline float along_face(int face, float x, float y, float z, uniform int axis) {
    if (axis == 0) return select(face < 2, -face_sign(face) * z, select(face < 4, x, face_sign(face) * x));
    return select(face >> 1 == 1, face_sign(face) * z, -y);
}

// From 0 to 1.
float cube_coordinate(int face, float x, float y, float z, uniform int axis) {
    return clamp(0.5f * along_face(face, x, y, z, axis) / max(abs(z), max(abs(x), abs(y))) + 0.5f, 0.0f, 1.0f);
}

// The column, the row or the face of a tap. One past an edge is in the next face, and one past a corner in either.
int cube_tap(int column, int row, int face, int side, uniform int axis) {
    // The direction of its centre, in half texels.
    float s = 2 * column + 1 - side, t = 2 * row + 1 - side, sign = face_sign(face), major = sign * side;
    float x = select(face < 2, major, select(face < 4, s, sign * s));
    float y = select(face >> 1 == 1, major, -t);
    float z = select(face < 2, -sign * s, select(face < 4, sign * t, major));
    int next = cube_face(x, y, z);
    if (axis == 2) return next;
    return clamp((to_position(along_face(next, x, y, z, axis)) + side) >> 1, 0, side - 1);
}
