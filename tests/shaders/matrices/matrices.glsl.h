#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
#define LEFT(T, M, K) coopmat<T, gl_ScopeSubgroup, M, K, gl_MatrixUseA>
#define RIGHT(T, K, N) coopmat<T, gl_ScopeSubgroup, K, N, gl_MatrixUseB>
#define SUMS(T, M, N) coopmat<T, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
#define ROWS gl_CooperativeMatrixLayoutRowMajor
#define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
layout(local_size_x = 64) in;
