#version 450
// One step of a cloth of springs that falls on a sphere.
layout(local_size_x = 10, local_size_y = 10) in;
struct Particle { vec4 position, velocity; };  // position.w is 1 where the cloth is pinned
layout(push_constant) uniform Push { ivec2 size; float stiffness, rest, step; };
layout(binding = 0) readonly buffer In { Particle before[]; };
layout(binding = 1) writeonly buffer Out { Particle after[]; };

vec3 spring(vec3 from, uint to, float restLength) {
    vec3 along = before[to].position.xyz - from;
    return normalize(along) * stiffness * (length(along) - restLength);
}

void main() {
    ivec2 id = ivec2(gl_GlobalInvocationID.xy);
    if (id.x >= size.x || id.y >= size.y) return;
    uint i = id.y * size.x + id.x;
    Particle p = before[i];
    if (p.position.w == 0.0) {
        vec3 force = vec3(0, 0, -9.8);
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                ivec2 other = id + ivec2(dx, dy);
                if ((dx != 0 || dy != 0) && all(greaterThanEqual(other, ivec2(0))) && all(lessThan(other, size)))
                    force += spring(p.position.xyz, i + dy * size.x + dx, rest * length(vec2(dx, dy)));
            }
        p.velocity.xyz += step * force;
        p.position.xyz += step * p.velocity.xyz;
        if (length(p.position.xyz) < 5.0) p.position.xyz = 5.0 * normalize(p.position.xyz);
    }
    after[i] = p;
}
