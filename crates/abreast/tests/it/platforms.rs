//! Objects for other architectures and operating systems, and the options that shape objects.

use crate::support::{Folder, SCALE};

/// Masks, a gather, a call each way, narrow arguments, a pointer in a global, and `print`.
const PROGRAM: &str = r#"
    extern "C" uniform int8 negate(uniform int8 x);
    static const uniform int table[] = { 10, 20, 30, 40, 50, 60, 70 };
    const uniform int * uniform third = &table[2];
    noinline int steps(int n) {
        int count = 0;
        while (n != 1) { n = (n & 1) ? 3 * n + 1 : n / 2; ++count; }
        return count;
    }
    export uniform int64 fill(uniform int out[], uniform int n, uniform int8 small, uniform double scale) {
        foreach (i = 0 ... n) out[i] = steps(i + 1) + table[(i * 3) % 7] * scale;
        if (programIndex != 1) print("% % %\n", programIndex * 0.5, negate(small), *third);
        return (uniform int64)small << 32;
    }
"#;

const HOST: &str = r#"
    #include <stdio.h>
    #include "k.h"
    signed char negate(signed char x) { return -x; }
    int main(void) {
        int out[8] = { 0 };
        printf("%lld", (long long)fill(out, 7, -3, 2));
        for (int i = 0; i < 8; ++i) printf(" %d", out[i]);
    }
"#;

const OUTPUT: &str = "[0.000000,((0.500000)),1.000000,1.500000] 3 30\n-12884901888 20 81 147 62 125 48 116 0";

fn program() -> Folder {
    Folder::with(&[("k.ispc", PROGRAM), ("main.c", HOST)])
}

#[test]
fn a_32_bit_program_runs() {
    for (flags, link) in [("--pic", "-pie"), ("-O0", "-no-pie")] {
        let compile = format!("abreast k.ispc --arch=x86 --target=sse2-i32x4 {flags} -o k.o -h k.h");
        assert_eq!(program().run(&format!("{compile} && gcc -m32 {link} main.c k.o && ./a.out")), OUTPUT);
    }
}

#[test]
fn neon_runs_under_qemu() {
    let line = "abreast k.ispc --target=neon-i32x4 -o k.o -h k.h && aarch64-linux-gnu-gcc -static main.c k.o";
    assert_eq!(program().run(&format!("{line} && qemu-aarch64 ./a.out")), OUTPUT);
}

#[test]
fn objects_link_in_every_model() {
    let hardened = "--stack-protector=all -ffunction-sections --no-omit-frame-pointer";
    for (flags, link) in [("", "-pie"), ("--mcmodel=large", "-no-pie"), (hardened, "-Wl,--gc-sections")] {
        let compile = format!("abreast k.ispc --target=sse4-i32x4 {flags} -o k.o -h k.h");
        assert_eq!(program().run(&format!("{compile} && gcc {link} main.c k.o && ./a.out")), OUTPUT);
    }
    let assembly = program().run(&format!("abreast k.ispc --target=sse2 {hardened} --emit-asm -o -"));
    assert!(["__stack_chk_fail", ".text.fill", "%rbp"].iter().all(|word| assembly.contains(word)), "{assembly}");
    program().run("abreast k.ispc --target=sse2 --PIC -o k.o && gcc -shared -z text k.o");
}

#[test]
fn symbols_follow_the_object_format() {
    for (flags, format, symbols) in [
        ("--target=avx2 --target-os=windows", "COFF-x86-64", ["T fill", "U negate", "U __acrt_iob_func"]),
        ("--target=avx2 --target-os=windows --vectorcall", "COFF-x86-64", ["T fill@@32", "U negate", "D third"]),
        ("--target=sse2 --target-os=windows --arch=x86", "COFF-i386", ["T _fill", "U _negate", "D _third"]),
        ("--target=neon --target-os=windows", "COFF-ARM64", ["T fill", "U negate", "D third"]),
        ("--target=avx2 --target-os=macos", "Mach-O 64-bit x86-64", ["T _fill", "U _negate", "U ___stdoutp"]),
        ("--target=neon --target-os=macos", "Mach-O arm64", ["T _fill", "U _negate", "U ___stdoutp"]),
        ("--target=neon --target-os=android --pic", "elf64-littleaarch64", ["T fill", "U negate", "U stdout"]),
    ] {
        let listing =
            program().run(&format!("abreast k.ispc {flags} -g -o k.o && llvm-readobj-22 k.o && llvm-nm-22 k.o"));
        for line in symbols.into_iter().chain([format]) {
            assert!(listing.contains(&format!(" {line}\n")), "{flags}: no `{line}` in\n{listing}");
        }
    }
}

#[test]
fn arguments_follow_the_calling_convention() {
    let source =
        "export void put(uniform int8 a, uniform float b, uniform int x[], uniform float y[]) { *x = a; *y = b; }";
    let folder = Folder::with(&[("k.ispc", source)]);
    let assembly = |flags: &str| {
        let text = folder.run(&format!("abreast k.ispc {flags} --no-internal-export-functions --emit-asm -o -"));
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for (flags, instructions) in [
        // Windows numbers integer and float registers together, and leaves the callee to extend a small integer.
        ("--target=sse2 --target-os=windows", ["movsbl %cl,", "movss %xmm1, (%r9)"]),
        ("--target=sse2 --target-os=macos", ["movl %edi, (%rsi)", "movss %xmm0, (%rdx)"]),
        ("--target=neon --target-os=macos", ["str w0, [x1]", "str s0, [x2]"]),
        ("--target=neon --target-os=linux", ["sxtb", "str s0, [x2]"]),
        ("--target=sse2 --x86-asm-syntax=intel", ["mov dword ptr [rsi], edi", "movss dword ptr [rdx], xmm0"]),
    ] {
        let text = assembly(flags);
        assert!(instructions.iter().all(|instruction| text.contains(instruction)), "{flags}: {text}");
    }
    assert!(assembly("--target=sse2 --target-os=windows --dllexport").contains("/EXPORT:put"));
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let compile =
        |folder| format!("mkdir {folder} && abreast k.ispc --target=sse2,avx2,avx512skx-x16 -g -o {folder}/k.o");
    program().run(&format!("{} && {} && diff -r one two", compile("one"), compile("two")));
}

#[test]
fn subnormals_are_flushed_only_inside_the_call() {
    let host = r#"
        #include <stdio.h>
        float halve(float);
        volatile float least = 0x1p-126f;
        int main(void) { float inside = halve(least); printf("%a %a", inside, least / 2); }
    "#;
    let folder =
        Folder::with(&[("k.ispc", "export uniform float halve(uniform float x) { return x / 2; }"), ("main.c", host)]);
    let compile = "abreast k.ispc --opt=reset-ftz-daz -o k.o";
    assert_eq!(folder.run(&format!("{compile} --target=sse2 && gcc main.c k.o && ./a.out")), "0x0p+0 0x1p-127");
    let cross = "aarch64-linux-gnu-gcc -static main.c k.o && qemu-aarch64 ./a.out";
    assert_eq!(folder.run(&format!("{compile} --target=neon && {cross}")), "0x0p+0 0x1p-127");
}

#[test]
fn large_frames_probe_the_stack() {
    let source = r#"extern "C" void use(uniform int8 *uniform); export void f() { uniform int8 a[100000]; use(a); }"#;
    let folder = Folder::with(&[("k.ispc", source)]);
    for (target, inline_probe) in [("sse2", "movq\t$0, (%rsp)"), ("neon", "xzr, [sp]")] {
        for os in ["linux", "android", "freebsd", "macos", "windows"] {
            let assembly = folder.run(&format!("abreast k.ispc --target={target} --target-os={os} --emit-asm -o -"));
            assert!(assembly.contains(if os == "windows" { "__chkstk" } else { inline_probe }), "{os}: {assembly}");
        }
    }
}

#[test]
fn an_alignment_that_the_object_format_lacks_is_refused() {
    let folder = Folder::with(&[("k.ispc", "\n__attribute__((aligned(N))) uniform int x = 1;")]);
    for (flags, most) in [
        ("--target=sse2 --target-os=windows", 8192),
        ("--target=sse2,avx2 --target-os=windows", 8192),
        ("--target=sse2 --target-os=macos", 4096),
        ("--target=neon --target-os=macos", 16384),
    ] {
        folder.run(&format!("abreast k.ispc {flags} -DN={most} -o k.o"));
        let message = folder.fails(&format!("abreast k.ispc {flags} -DN={} -o k.o", 2 * most), "k.ispc:2:");
        assert!(message.contains(&format!("at most {most} bytes")), "{message}");
    }
}

#[test]
fn what_a_platform_lacks_is_named() {
    let folder = Folder::with(&[("k.ispc", SCALE)]);
    folder.fails("abreast k.ispc --target=sse2 --arch=x86 --mcmodel=large -o k.o", "no large code model");
    folder.fails("abreast k.ispc --opt=disable-apx=egpr,bogus", "bogus");
    folder.run("abreast k.ispc --opt=disable-apx --opt=disable-apx=egpr,nf -o k.o");
}

#[test]
fn the_address_sanitizer_sees_masked_accesses_and_gathers() {
    let source = format!(
        "{SCALE} export uniform float pick(uniform float x[], uniform int last) {{
            return reduce_add(x[programIndex == 2 ? last : 0]);
        }}"
    );
    let host = r#"
        #include <stdlib.h>
        #include "k.h"
        int main(int count, char **words) {
            float *x = calloc(5, sizeof(float));
            scale(x, atoi(words[1]));
            pick(x, atoi(words[2]));
            free(x);
        }
    "#;
    let folder = Folder::with(&[("k.ispc", &source), ("main.c", host)]);
    folder.run("abreast k.ispc --target=host --sanitize=address -g -o k.o -h k.h && gcc -fsanitize=address main.c k.o");
    folder.run("ASAN_OPTIONS=detect_leaks=0 ./a.out 5 4");
    folder.fails("./a.out 6 4", "heap-buffer-overflow");
    folder.fails("./a.out 5 5", "k.ispc:3");
}

#[test]
fn float16_converts_as_in_c() {
    let source = "
        export void widen(uniform float16 from[], uniform float to[], uniform int n) { foreach (i = 0 ... n) to[i] = from[i]; }
        export void narrow(uniform double from[], uniform float16 to[], uniform int n) { foreach (i = 0 ... n) to[i] = from[i]; }";
    // Every value, and the doubles at and next to the midpoint between it and the next.
    let host = r#"
        #include <math.h>
        #include <stdio.h>
        #include <string.h>
        enum { N = 65536 };
        void widen(_Float16 *, float *, int), narrow(double *, _Float16 *, int);
        _Float16 halves[N], narrowed[4 * N]; float widened[N]; double doubles[4 * N];
        int differ(double a, double b) { return !(isnan(a) && isnan(b)) && (a != b || signbit(a) != signbit(b)); }
        int main(void) {
            int wrong = 0;
            for (int i = 0; i < N; ++i) memcpy(&halves[i], &i, 2);
            for (int i = 0; i < N - 1; ++i) {
                double next = isinf(halves[i + 1]) ? copysign(65536, halves[i]) : halves[i + 1];
                double middle = (halves[i] + next) / 2, *four = &doubles[4 * i];
                four[0] = halves[i], four[1] = middle, four[2] = nextafter(middle, 0), four[3] = nextafter(middle, next);
            }
            widen(halves, widened, N), narrow(doubles, narrowed, 4 * N);
            for (int i = 0; i < N; ++i) wrong += differ(widened[i], halves[i]);
            for (int i = 0; i < 4 * N; ++i) wrong += differ(narrowed[i], (_Float16)doubles[i]);
            printf("%d wrong", wrong);
        }
    "#;
    let folder = Folder::with(&[("k.ispc", source), ("main.c", host)]);
    for target in ["sse2", "host"] {
        assert_eq!(
            folder.run(&format!("abreast k.ispc --target={target} -o k.o && gcc main.c k.o -lm && ./a.out")),
            "0 wrong"
        );
    }
}
