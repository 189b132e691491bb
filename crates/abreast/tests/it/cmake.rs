//! A CMake project takes abreast for ispc.

#![cfg(target_arch = "x86_64")]

use crate::support::{ABREAST, Folder};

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
