//! Calls of LLVM's intrinsics that fail late.

use crate::support::Folder;

#[test]
fn an_instruction_that_llvm_cannot_select_is_an_error_at_the_call() {
    let source = "export uniform int f(uniform int x) {\n return @llvm.x86.rdpid() + x; }";
    let folder = Folder::with(&[("k.ispc", source)]);
    for targets in ["sse2", "sse2,avx2 --single-object"] {
        let line = format!("abreast k.ispc --target={targets} --enable-llvm-intrinsics -o k.o");
        assert!(folder.fails(&line, "`llvm.x86.rdpid`").contains("k.ispc:2:"));
    }
    assert_eq!(folder.names(), "k.ispc");
}

#[test]
fn wrong_uses_of_amx_are_refused() {
    let folder = Folder::with(&[("k.ispc", "#include <amx.isph>\nexport void f(uniform int n) { CALL; }")]);
    for (call, target, message) in [
        ("amx_tile_zero(n)", "avx512spr", "must be a constant"),
        ("amx_tile_zero(8)", "avx512spr", "numbered from 0 to 7"),
        ("amx_dpbssd(0, 1, 1)", "avx512spr", "the tile 1 twice"),
        ("amx_dpfp16ps(0, 1, 2)", "avx512spr", "does not have"),
        ("amx_tile_release()", "avx512icl", "does not have"),
        ("amx_tile_release()", "avx10.2nvl", "does not have"),
    ] {
        let text = folder.fails(&format!("abreast k.ispc --target={target}-x16 '-DCALL={call}' -o k.o"), message);
        assert!(text.contains("k.ispc:2:"), "{text}");
    }
}
