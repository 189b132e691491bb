// A step of Euler's method in an array of large structs, of which some members are read and others written.

struct Particle { float x, y, z, age, vx, vy, vz, next_x, next_y, next_z; };

export void particles(uniform int count, uniform float step, uniform Particle all[]) {
    foreach (i = 0 ... count) {
        float dt = all[i].age < 0.5f ? step : 0.5f * step;
        all[i].next_x = all[i].x + dt * all[i].vx;
        all[i].next_y = all[i].y + dt * all[i].vy;
        all[i].next_z = all[i].z + dt * all[i].vz;
    }
}
