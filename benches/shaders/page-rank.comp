#version 450
// One step of PageRank: each page pulls from those that link to it. A few have many links.
layout(local_size_x = 128) in;
layout(push_constant) uniform Push { uint pages; float damping; };
layout(binding = 0) readonly buffer Starts { uint starts[]; };
layout(binding = 1) readonly buffer Sources { uint sources[]; };
layout(binding = 2) readonly buffer Degrees { uint degrees[]; };
layout(binding = 3) readonly buffer Before { float before[]; };
layout(binding = 4) writeonly buffer After { float after[]; };

void main() {
    uint page = gl_GlobalInvocationID.x;
    if (page >= pages) return;
    float sum = 0.0;
    for (uint link = starts[page]; link < starts[page + 1]; link++) {
        uint source = sources[link];
        sum += before[source] / float(degrees[source]);
    }
    after[page] = (1.0 - damping) / float(pages) + damping * sum;
}
