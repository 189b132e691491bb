//! A CMake project takes abreast for ispc, and finds its package.

#![cfg(target_arch = "x86_64")]

use crate::support::{ABREAST, Folder, write_examples};

#[test]
fn a_project_builds_runs_and_rebuilds_under_ninja() {
    let folder = Folder::with(&[
        ("my project/CMakeLists.txt", include_str!("../cmake/CMakeLists.txt")),
        ("my project/main.c", include_str!("../cmake/main.c")),
        ("my project/scale.ispc", include_str!("../cmake/scale.ispc")),
        ("my project/include/factor.isph", "#define FACTOR 2\n"),
    ]);
    let log = folder.run(&format!("cmake -G Ninja -S 'my project' -B build '-DCMAKE_ISPC_COMPILER={ABREAST}'"));
    assert!(log.contains("The ISPC compiler identification is Intel 1.31"), "{log}");
    assert_eq!(folder.run("ninja -C build >&2 && build/scale"), "1 3 5 7 9\n");
    assert!(folder.run("ninja -C build").contains("no work to do"));

    folder.write("my project/include/factor.isph", "#define FACTOR 10\n");
    assert_eq!(folder.run("ninja -C build >&2 && build/scale"), "1 11 21 31 41\n");
}

#[test]
fn the_package_builds_for_any_cpu_as_the_manual_says() {
    let config = include_str!("../../../../cmake/abreast-config.cmake");
    let folder = Folder::with(&[("my prefix/lib/cmake/abreast/abreast-config.cmake", config), ("step.glsl", "")]);
    write_examples(&folder, include_str!("../../../../docs/cmake.md"));
    folder.write("shift.comp", folder.text("shift.comp").replace("void main", "#include \"step.glsl\"\nvoid main"));
    folder.run(&format!("mkdir 'my prefix/bin' && ln -s '{ABREAST}' 'my prefix/bin/abreast'"));
    folder.run("cmake -G Ninja -B 'my build' \"-DCMAKE_PREFIX_PATH=$PWD/my prefix\"");
    let build_and_run = "ninja -C 'my build' >&2 && 'my build/numbers'";
    assert_eq!(folder.run(build_and_run), "3 5 7\n");
    assert_eq!(folder.run("qemu-x86_64 -cpu core2duo 'my build/numbers'"), "3 5 7\n");
    assert!(folder.run("ninja -C 'my build'").contains("no work to do"));

    folder.write("step.glsl", "#undef AMOUNT\n#define AMOUNT 10\n");
    assert_eq!(folder.run(build_and_run), "22 24 26\n");
}
