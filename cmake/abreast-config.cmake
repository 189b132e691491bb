# The CMake package of abreast, installed as PREFIX/lib/cmake/abreast. docs/cmake.md describes it.

if(CMAKE_VERSION VERSION_LESS 3.20)
    set(abreast_FOUND FALSE)
    set(abreast_NOT_FOUND_MESSAGE "abreast's package needs CMake 3.20 or later")
    return()
endif()

# Where /lib is a link to /usr/lib, the prefix is that of the real path.
get_filename_component(_abreast_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_abreast_prefix "${_abreast_prefix}/../../.." ABSOLUTE)

if(NOT TARGET abreast::compiler)
    add_executable(abreast::compiler IMPORTED)
    set_target_properties(abreast::compiler PROPERTIES IMPORTED_LOCATION "${_abreast_prefix}/bin/abreast")

    add_library(abreast::tasks STATIC IMPORTED)
    set_target_properties(abreast::tasks PROPERTIES
        IMPORTED_LOCATION "${_abreast_prefix}/lib/libabreast_runtime.a"
        INTERFACE_LINK_LIBRARIES "pthread;${CMAKE_DL_LIBS};m")
endif()
# For ISPC files, if the language is enabled after this. Without targets the code would need the builder's CPU.
if(NOT CMAKE_ISPC_COMPILER)
    set(CMAKE_ISPC_COMPILER "${_abreast_prefix}/bin/abreast")
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    set(_abreast_targets neon-i32x4)
else()
    set(_abreast_targets sse2-i32x4 sse4-i32x4 avx2-i32x8 avx512skx-x16)
endif()
if(NOT DEFINED CMAKE_ISPC_INSTRUCTION_SETS AND NOT CMAKE_ISPC_FLAGS MATCHES "--target")
    set(CMAKE_ISPC_INSTRUCTION_SETS ${_abreast_targets})
endif()
unset(_abreast_targets)
unset(_abreast_prefix)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# abreast_add_shaders(TARGET FILE... [TARGETS NAME...] [DEFINITIONS NAME[=BODY]...] [INCLUDE_DIRECTORIES FOLDER...]
#                     [OPTIONS FLAG...])
function(abreast_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "TARGETS;DEFINITIONS;INCLUDE_DIRECTORIES;OPTIONS")
    if(NOT given_TARGETS AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
        set(given_TARGETS neon)
    elseif(NOT given_TARGETS)
        set(given_TARGETS sse2 sse4.2 avx2 avx512skx)
    endif()
    list(JOIN given_TARGETS "," targets)
    set(flags ${given_DEFINITIONS})
    list(TRANSFORM flags PREPEND -D)
    foreach(folder IN LISTS given_INCLUDE_DIRECTORIES)
        get_filename_component(folder "${folder}" ABSOLUTE)
        list(APPEND flags -I "${folder}")
    endforeach()

    set(outputs "${CMAKE_CURRENT_BINARY_DIR}/${target}.shaders")
    file(MAKE_DIRECTORY "${outputs}")
    foreach(shader IN LISTS given_UNPARSED_ARGUMENTS)
        get_filename_component(shader "${shader}" ABSOLUTE)
        get_filename_component(name "${shader}" NAME_WLE)
        string(REGEX REPLACE "\\.(comp|frag)$" "" name "${name}")
        set(stem "${outputs}/${name}")
        add_custom_command(
            OUTPUT "${stem}.o" "${stem}.h"
            COMMAND abreast::compiler "${shader}" "--target=${targets}" --single-object --pic ${flags} ${given_OPTIONS}
                -o "${stem}.o" -h "${stem}.h" -M -MF "${stem}.d"
            DEPENDS "${shader}" abreast::compiler
            DEPFILE "${stem}.d"
            COMMENT "Compiling the shader ${name}"
            VERBATIM)
        target_sources(${target} PRIVATE "${stem}.o" "${stem}.h")
    endforeach()
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${outputs}>")
endfunction()

cmake_policy(POP)
