//! Calls of LLVM's intrinsics.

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

#[test]
fn calls_on_which_llvm_would_crash_are_refused() {
    let source = "export void f(uniform int a[]) {\n int i = a[programIndex]; float16 h = i; CALL; }";
    let folder = Folder::with(&[("k.ispc", source)]);
    for (call, target, message) in [
        ("@llvm.xray.customevent(a, 1)", "sse2", "cannot be called"),
        ("@llvm.vp.ceil(i, i > 0, 4)", "sse2", "cannot be called"),
        ("@llvm.ldexp(h, a[0])", "sse2", "does not take"),
        ("@llvm.memcpy.inline(a, a, i, false)", "sse2", "does not take"),
        ("@llvm.vector.reduce.fmaximum(i)", "neon", "does not take"),
        ("@llvm.aarch64.neon.smin(h, h)", "neon", "does not take"),
        ("@llvm.aarch64.neon.sqshl((uniform int8)1, (uniform int8)4)", "neon", "does not take"),
        ("@llvm.aarch64.sve.cntb(31)", "neon", "does not have"),
    ] {
        let line = format!("abreast k.ispc --target={target} --enable-llvm-intrinsics '-DCALL={call}' -o k.o");
        assert!(folder.fails(&line, message).contains("k.ispc:2:"), "{call}");
    }
}

#[test]
fn intrinsics_of_aarch64_run() {
    let source = r#"export void run() {
        uniform uint crc = 0xffffffff;
        for (uniform uint8 digit = 49; digit <= 57; ++digit) crc = @llvm.aarch64.crc32cb(crc, digit);
        print("% %", ~crc, @llvm.aarch64.neon.saddv(programIndex));
    }"#;
    let folder = Folder::with(&[("k.ispc", source), ("main.c", "void run(void); int main(void) { run(); }")]);
    folder.run("abreast k.ispc --target=neon-i32x4 --enable-llvm-intrinsics -o k.o");
    assert_eq!(folder.run("aarch64-linux-gnu-gcc -static main.c k.o && qemu-aarch64 ./a.out"), "3808858755 6");
}
