//! Generated structs, passed by value both ways between abreast and C.

use std::fmt::Write;

use crate::support::Folder;

/// The declarations of members, and how to reach each of their scalars.
const MEMBERS: [(&str, &[&str]); 10] = [
    ("int8 @", &[""]),
    ("int16 @", &[""]),
    ("int32 @", &[""]),
    ("int64 @", &[""]),
    ("float @", &[""]),
    ("float @", &[""]),
    ("double @", &[""]),
    ("float @[2]", &["[0]", "[1]"]),
    ("int8 @[3]", &["[0]", "[1]", "[2]"]),
    ("float<3> @", &["#[0]", "#[1]", "#[2]"]),
];

/// A struct or a short vector, and the arguments before it that use up registers.
struct Case {
    ispc_type: String,
    c_type: String,
    /// `#` stands where C, but not ISPC, names the array inside a short vector.
    scalars: Vec<String>,
    before: Vec<&'static str>,
}

fn generate(count: usize, definitions: &mut String) -> Vec<Case> {
    let mut seed = 1u32;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) as usize % limit
    };
    let vector = |ispc_type: &str, c_type: &str, length| Case {
        ispc_type: ispc_type.into(),
        c_type: c_type.into(),
        scalars: (0..length).map(|index| format!("#[{index}]")).collect(),
        before: vec!["int"],
    };
    let mut cases = vec![vector("float<4>", "struct float4", 4), vector("int<3>", "struct int32_t3", 3)];
    for number in 0..count {
        let (mut body, mut scalars) = (String::new(), Vec::new());
        for member in 0..=below(4) {
            let (declaration, parts) = MEMBERS[below(MEMBERS.len())];
            write!(body, "{}; ", declaration.replace('@', &format!("m{member}"))).unwrap();
            scalars.extend(parts.iter().map(|part| format!(".m{member}{part}")));
        }
        writeln!(definitions, "struct S{number} {{ {body}}};").unwrap();
        let before = [vec!["int"; below(9)], vec!["double"; below(10)]].concat();
        cases.push(Case { ispc_type: format!("S{number}"), c_type: format!("struct S{number}"), scalars, before });
    }
    cases
}

/// C calls ISPC, which calls C. Each adds its last argument to every scalar.
fn sources() -> (String, String) {
    let (mut ispc, mut c, mut main) =
        (String::new(), "#include <stdio.h>\n#include \"k.h\"\n".to_owned(), String::new());
    for (number, Case { ispc_type, c_type, scalars, before }) in generate(60, &mut ispc).iter().enumerate() {
        let each = |statement: &dyn Fn(usize, &str) -> String, array: &str| -> String {
            scalars.iter().enumerate().map(|(index, scalar)| statement(index, &scalar.replace('#', array))).collect()
        };
        let add = |array| each(&|_, scalar| format!("s{scalar} += last; "), array);
        let parameters = |rate: &str, ty: &str| {
            let before: String =
                before.iter().enumerate().map(|(index, ty)| format!("{rate}{ty} p{index}, ")).collect();
            format!("({before}{rate}{ty} s, {rate}int last)")
        };
        let (zeros, own) = ("0, ".repeat(before.len()), parameters("uniform ", ispc_type));
        writeln!(ispc, "extern \"C\" uniform {ispc_type} back{number}{own};").unwrap();
        let body = format!("{} return back{number}({zeros}s, 20);", add(""));
        writeln!(ispc, "export uniform {ispc_type} forth{number}{own} {{ {body} }}").unwrap();
        writeln!(c, "{c_type} back{number}{} {{ {} return s; }}", parameters("", c_type), add(".v")).unwrap();
        let fill = each(&|index, scalar| format!("s{scalar} = {index}; "), ".v");
        let check = each(&|index, scalar| format!(" && s{scalar} == {index} && r{scalar} == {index} + 70"), ".v");
        let call = format!("{c_type} r = forth{number}({zeros}s, 50);");
        writeln!(main, "{{ {c_type} s; {fill}{call} putchar(1{check} ? '.' : 'X'); }}").unwrap();
    }
    (ispc, format!("{c}int main(void) {{\n{main}}}\n"))
}

#[test]
fn structs_pass_by_value_as_in_c() {
    let (ispc, c) = sources();
    let folder = Folder::with(&[("k.ispc", &ispc), ("main.c", &c)]);
    for (flags, compiler, emulator) in [
        ("--target=sse2", "gcc", ""),
        ("--target=sse2,sse4 --single-object -O0", "gcc", ""),
        ("--target=sse2 --arch=x86 --pic -O0", "gcc -m32", ""),
        ("--target=neon -O0", "aarch64-linux-gnu-gcc -static", "qemu-aarch64"),
    ] {
        folder.run(&format!(
            "abreast k.ispc {flags} --no-internal-export-functions -o k.o -h k.h && {compiler} main.c k.o"
        ));
        assert_eq!(folder.run(&format!("{emulator} ./a.out")), ".".repeat(62), "{flags}");
    }
}

/// Each function's name, and how LLVM returns its result and passes each argument.
fn lowered_signatures(llvm_text: &str) -> Vec<(String, Vec<String>)> {
    let heads = llvm_text.lines().filter(|line| line.starts_with("define") || line.starts_with("declare"));
    let mut signatures: Vec<_> = heads
        .filter_map(|head| {
            let (result, rest) = head.split_once(" @")?;
            let (name, parameters) = rest.split_once('(')?;
            let passed = parameters.rsplit_once(')')?.0.split(", ").map(|parameter| {
                let ty = parameter.split(' ').next().unwrap();
                ["sret", "byval"].into_iter().find(|&manner| parameter.contains(manner)).unwrap_or(ty)
            });
            let types = result.rsplit(' ').take(1).chain(passed).map(String::from).collect();
            (name.starts_with("forth") || name.starts_with("back")).then(|| (name.to_owned(), types))
        })
        .collect();
    signatures.sort();
    signatures
}

#[test]
fn structs_are_lowered_for_windows_as_clang_lowers_them() {
    let (ispc, c) = sources();
    let c = c.replace("#include <stdio.h>", "int putchar(int);");
    let folder = Folder::with(&[("k.ispc", &ispc), ("main.c", &c)]);
    let flags = "--target=sse2 --target-os=windows -O0 --no-internal-export-functions";
    let ours = lowered_signatures(&folder.run(&format!("abreast k.ispc {flags} --emit-llvm-text -o - -h k.h")));
    let clang = folder.run("clang-22 -target x86_64-pc-windows-msvc -ffreestanding -S -emit-llvm -o - main.c");
    assert_eq!(ours.len(), 2 * 62);
    assert_eq!(ours, lowered_signatures(&clang));
}
