// COMPILE: --width 16
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Target { float target[]; };
void main() {
    coopMatStore(coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1), target, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    //~^ error: need a workgroup of whole subgroups, which have 16 invocations here
}
