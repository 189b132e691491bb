#version 450
// Ripples from three stones, with edges smoothed by derivatives.
layout(location = 0) out vec4 colour;

void main() {
    vec2 at = gl_FragCoord.xy / 160.0;
    float height = 0.0;
    for (int stone = 0; stone < 3; stone++) {
        vec2 centre = vec2(0.45 + 0.55 * stone, 0.3 + 0.4 * (stone % 2));
        height += sin(36.0 * distance(at, centre));
    }
    float crest = smoothstep(-1.0, 1.0, (height - 0.4) / fwidth(height));
    vec3 tint = 0.6 + 0.4 * cos(2.2 * at.x + vec3(0, 2, 4));
    colour = vec4(mix(vec3(0.05, 0.07, 0.16), tint, crest), 1.0);
}
