//! Objects and headers, used by a C program.

use crate::support::Folder;

const SHADER: &str = "#version 450
#include \"gain.glsl\"
layout(local_size_x = 16, local_size_y = 2) in;
struct Particle { vec3 place; float mass; vec2 speed; };
layout(push_constant) uniform Push { uint count; vec4 offset; };
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(binding = 1, std140) uniform Table { float weights[2]; mat3 turn; int template_; } table;
layout(binding = 2, r32f) uniform writeonly image2D field;
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uint i = at.y * 32 + at.x;
    if (i < count) particles[i].speed.y = gain(particles[i].mass) * table.weights[at.y % 2] + table.turn[1].z + offset.w;
    imageStore(field, ivec2(at), vec4(exp2(float(at.y))));
}
";

const HOST: &str = r#"#include <stdio.h>
#include "move.h"
int main(void) {
    static move_Particle particles[128];
    static move_Table table;
    static move_Push push;
    static float field[4][20];
    static move_bindings bindings;
    const uint32_t groups[3] = {2, 2, 1};
    for (int i = 0; i < 128; i++) particles[i].mass = (float)i;
    table.weights[0].value = 1, table.weights[1].value = -1, table.turn[1].value[2] = 0.5f;
    push.count = 100, push.offset[3] = 1000;
    bindings.particles.data = particles, bindings.particles.size = sizeof particles;
    bindings.table.data = &table, bindings.table.size = sizeof table;
    bindings.push.data = &push, bindings.push.size = sizeof push;
    bindings.field.data = field, bindings.field.width = 20, bindings.field.height = 4;
    move(&bindings, groups, 0, 1);
    printf("%g %g, ", particles[33].speed[1], particles[17].speed[1]);
    move(&bindings, groups, 1, 99);
    printf("%g %g %g %g %d\n", particles[17].speed[1], particles[99].speed[1], particles[100].speed[1], field[3][19], MOVE_WORKGROUP_X);
    return 0;
}
"#;

#[test]
fn a_c_host_runs_ranges_of_workgroups() {
    let folder = Folder::with(&[
        ("move.comp", SHADER),
        ("lib/gain.glsl", "float gain(float x) { return GAIN * x; }"),
        ("host.c", HOST),
    ]);
    let targets = if cfg!(target_arch = "x86_64") { "sse4,avx2,avx512skx" } else { "neon" };
    let rule = folder.run(&format!("abreast move.comp -Ilib -DGAIN=3 --target={targets} -o move.o -h move.h -M"));
    assert!(rule.contains("lib/gain.glsl"), "{rule}");
    folder.run("c++ -x c++ -Wall -Werror -fsyntax-only host.c");
    let output = folder.run("cc -std=c99 -pedantic -Wall -Werror host.c move*.o -o host && ./host");
    assert_eq!(output, "901.5 0, 1051.5 703.5 0 8 16\n");
}

#[test]
fn a_large_workgroup_runs_on_a_small_stack() {
    let shader = "#version 450
        layout(local_size_x = 1024) in;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint tile[1 << 16];
        void main() {
            uint i = gl_LocalInvocationIndex, kept[2200];
            for (uint k = 0; k < 2200; k++) kept[k] = k + i;
            tile[64 * i] = i;
            barrier();
            data[i] = kept[data[i]] + tile[64 * (1023 - i)];
        }";
    let host = r#"#include <pthread.h>
        #include "keep.h"
        static uint32_t data[1024] = {7, 2199};
        static void *run(void *unused) {
            keep(&(keep_bindings){{data, sizeof data}}, (uint32_t[]){1, 1, 1}, 0, 1);
            return unused;
        }
        int main(void) {
            pthread_t thread;
            pthread_attr_t small;
            pthread_attr_init(&small);
            if (pthread_attr_setstacksize(&small, 128 << 10) || pthread_create(&thread, &small, run, 0)) return 2;
            pthread_join(thread, 0);
            return data[0] != 1030 || data[1] != 3222 || data[1023] != 1023;
        }"#;
    let folder = Folder::with(&[("keep.comp", shader), ("host.c", host)]);
    folder.run("abreast keep.comp --pic --width 8 -o keep.o -h keep.h && cc -pthread host.c keep.o -o host && ./host");
}

#[test]
fn a_shader_that_sees_its_subgroups_has_the_width_of_the_target() {
    let shader = |input, body| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
            @compute @workgroup_size(128) fn main(@builtin({input}) i: u32) {{
                var n = data[i];
                for (var k = 0; k < 99; k++) {{ n = n * n + 1; }}
                data[i] = {body};
            }}"
        )
    };
    let folder = Folder::with(&[
        ("sum.wgsl", &shader("local_invocation_index", "subgroupAdd(n)")),
        ("lane.wgsl", &shader("subgroup_invocation_id", "n")),
        ("plain.wgsl", &shader("local_invocation_index", "n")),
    ]);
    let header = |flags| folder.run(&format!("abreast {flags} -h a.h && cat a.h"));
    assert!(header("sum.wgsl --target=avx2").contains("enum { SUM_SUBGROUP_SIZE = 8 };"));
    assert!(
        header("lane.wgsl --target=sse4,avx2").contains("{ LANE_SUBGROUP_SIZE_SSE4 = 4, LANE_SUBGROUP_SIZE_AVX2 = 8 }")
    );
    assert!(header("lane.wgsl --target=sse4,avx2 --width 32").contains("{ LANE_SUBGROUP_SIZE = 32, "));
    assert!(!header("plain.wgsl --target=avx2").contains("SUBGROUP_SIZE"));
    assert!(folder.run("abreast explain plain.wgsl --target=avx2").contains("chosen"));
}
