cmake_minimum_required(VERSION 3.19)
project(scale C)
enable_language(ISPC)

add_executable(scale main.c scale.ispc)
target_include_directories(scale PRIVATE include)
target_compile_definitions(scale PRIVATE OFFSET=1)
set_target_properties(scale PROPERTIES
    ISPC_INSTRUCTION_SETS "sse2-i32x4;avx2-i32x8;avx512skx-x16"
    POSITION_INDEPENDENT_CODE ON)
