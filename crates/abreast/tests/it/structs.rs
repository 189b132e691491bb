//! Generated structs, passed by value both ways between abreast and C.

use std::collections::BTreeMap;
use std::fmt::Write;

use abreast_target::{Arch, Os, Request, Target};

use crate::support::Folder;

/// The declarations of members, and how to reach each of their scalars.
const MEMBERS: [(&str, &[&str]); 15] = [
    ("int8 @", &[""]),
    ("int16 @", &[""]),
    ("int32 @", &[""]),
    ("int64 @", &[""]),
    ("float16 @", &[""]),
    ("float @", &[""]),
    ("float @", &[""]),
    ("double @", &[""]),
    ("float @[2]", &["[0]", "[1]"]),
    ("int8 @[3]", &["[0]", "[1]", "[2]"]),
    ("float<3> @", &["#[0]", "#[1]", "#[2]"]),
    ("float<4> @", &["#[0]", "#[1]", "#[2]", "#[3]"]),
    ("int16<2> @", &["#[0]", "#[1]"]),
    ("Aligned8 @", &[".x"]),
    ("Aligned16 @", &[".x", ".y"]),
];

const ALIGNED: &str = "struct Aligned8 { int x; } __attribute__((aligned(8)));
    struct Aligned16 { double x, y; } __attribute__((aligned(16)));\n";

/// Each kind of member alone, and then chosen ones, some bare types and random ones.
const CASES: usize = MEMBERS.len() + 2 + 8 + 40;

/// A struct or a short vector, and the arguments before it that use up registers.
struct Case {
    ispc_type: String,
    c_type: String,
    /// `#` stands where C, but not ISPC, names the array inside a short vector.
    scalars: Vec<String>,
    before: Vec<&'static str>,
}

fn generate(definitions: &mut String) -> Vec<Case> {
    let mut seed = 1u32;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) as usize % limit
    };
    // These leave the next slot on the stack at an odd multiple of 8 bytes.
    let crowded = [vec!["int"; 8], vec!["double"; 9]].concat();
    let bare = |ispc_type: &str, c_type: &str, scalars: &[&str]| Case {
        ispc_type: ispc_type.into(),
        c_type: c_type.into(),
        scalars: scalars.iter().map(|&scalar| scalar.into()).collect(),
        before: if scalars.len() == 3 { vec!["int"] } else { crowded.clone() },
    };
    let mut cases = vec![
        bare("float<4>", "struct float4", &["#[0]", "#[1]", "#[2]", "#[3]"]),
        bare("int<3>", "struct int32_t3", &["#[0]", "#[1]", "#[2]"]),
        bare("int8<3>", "struct int8_t3", &["#[0]", "#[1]", "#[2]"]),
        bare("Aligned8", "struct Aligned8", &[".x"]),
        bare("Aligned16", "struct Aligned16", &[".x", ".y"]),
        bare("int8", "int8_t", &[""]),
        bare("uint16", "uint16_t", &[""]),
        bare("float16", "__ISPC_FLOAT16__", &[""]),
    ];
    let mut chosen = (0..MEMBERS.len()).map(|kind| vec![kind]).chain([vec![9, 0], vec![4, 4]]);
    *definitions += ALIGNED;
    for number in cases.len()..CASES {
        let (kinds, before) = match chosen.next() {
            Some(kinds) => (kinds, crowded.clone()),
            None => (
                (0..=below(3)).map(|_| below(MEMBERS.len())).collect(),
                [vec!["int"; below(9)], vec!["double"; below(10)]].concat(),
            ),
        };
        let (mut body, mut scalars) = (String::new(), Vec::new());
        for (member, (declaration, parts)) in kinds.into_iter().map(|kind| MEMBERS[kind]).enumerate() {
            write!(body, "{}; ", declaration.replace('@', &format!("m{member}"))).unwrap();
            scalars.extend(parts.iter().map(|part| format!(".m{member}{part}")));
        }
        writeln!(definitions, "struct S{number} {{ {body}}};").unwrap();
        cases.push(Case { ispc_type: format!("S{number}"), c_type: format!("struct S{number}"), scalars, before });
    }
    cases
}

/// C calls ISPC, which calls C. Each adds its last argument to every scalar.
fn sources() -> (String, String) {
    let (mut ispc, mut c, mut main) =
        (String::new(), "#include <stdio.h>\n#include \"k.h\"\n".to_owned(), String::new());
    for (number, Case { ispc_type, c_type, scalars, before }) in generate(&mut ispc).iter().enumerate() {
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
        ("--target=sse2 --arch=x86 --pic -O0", "gcc -m32 -msse2", ""),
        ("--target=neon -O0", "aarch64-linux-gnu-gcc -static", "qemu-aarch64"),
    ] {
        folder.run(&format!(
            "abreast k.ispc {flags} --no-internal-export-functions -o k.o -h k.h && {compiler} main.c k.o"
        ));
        assert_eq!(folder.run(&format!("{emulator} ./a.out")), ".".repeat(CASES), "{flags}");
    }
}

/// Splits at the commas outside brackets.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |character: char| {
        depth += i32::from("([{<".contains(character)) - i32::from(")]}>".contains(character));
        depth == 0 && character == ','
    };
    list.split(is_separator).map(str::trim)
}

/// What decides where a parameter or a result goes, without the differences in LLVM's types that decide nothing.
fn places(text: &str, arch: &str, is_result: bool) -> Vec<String> {
    let words = text.split(' ').filter(|word| !["define", "declare", "dso_local", "noundef"].contains(word));
    let (extension, words): (Vec<_>, Vec<_>) = words.partition(|word| word.ends_with("ext"));
    let ty = words.join(" ");
    let place = match words[0] {
        _ if ty.contains("sret") => "result's address".into(),
        _ if ty.contains("byval") => format!("stack {}", ty.split_once("align ").unwrap().1.split(' ').next().unwrap()),
        "{" => return split_list(&ty[1..ty.find('}').unwrap()]).flat_map(|it| places(it, arch, is_result)).collect(),
        "i128" if is_result => "[2 x i64]".into(),
        // Floats that each return in their own register.
        _ if is_result && (ty.starts_with("%struct") || ty.starts_with('[') && !ty.contains("i64")) => "floats".into(),
        _ if ty.starts_with('[') => {
            ty[..=ty.find(']').unwrap()].to_owned() + if ty.contains("alignstack(16)") { " 16" } else { "" }
        }
        _ if arch == "x86-64" && ["<2", "<3", "<4", "half", "float", "double"].contains(&words[0]) => "float".into(),
        "i128" | "ptr" | "void" | "half" | "float" | "double" => words[0].into(),
        _ => [&["integer"], &extension[..]].concat().join(" "),
    };
    vec![place]
}

/// Each function's name, and the places of its result and its arguments.
fn lowered_signatures(llvm_text: &str, arch: &str, os: &str) -> BTreeMap<String, Vec<String>> {
    let heads = llvm_text.lines().filter(|line| line.starts_with("define") || line.starts_with("declare"));
    let signature = |head: &str| {
        let (result, rest) = head.split_once(" @")?;
        let (name, parameters) = rest.split_once('(')?;
        let mut passed: Vec<_> =
            split_list(parameters.rsplit_once(')')?.0).flat_map(|it| places(it, arch, false)).collect();
        if arch == "x86" {
            // All is on the stack, where clang spells out the members of some structs.
            passed.retain(|place| !["stack 4", "integer", "float", "double", "half"].contains(&place.as_str()));
        } else if arch == "x86-64" && os != "windows" {
            let integers = passed.iter_mut().filter(|place| *place == "integer" || *place == "result's address");
            integers.skip(6).for_each(|place| *place = "stack 8".into());
        }
        let is_ours = (name.starts_with("forth") || name.starts_with("back")) && !name.ends_with("bits");
        is_ours.then(|| (name.to_owned(), [places(result, arch, true), passed].concat()))
    };
    heads.filter_map(signature).collect()
}

#[test]
fn signatures_are_those_of_clang_on_every_platform() {
    let (ispc, c) = sources();
    let c = c.replace("#include <stdio.h>", "int putchar(int);");
    let folder = Folder::with(&[("k.ispc", &ispc), ("main.c", &c)]);
    let mut differences = String::new();
    for (os, arch) in Os::ALL.into_iter().flat_map(|os| Arch::ALL.map(|arch| (os, arch))) {
        let name = if arch.is_x86() { "sse2" } else { "neon" };
        if Target::resolve(Request { name: Some(name), arch: Some(arch), os: Some(os), cpu: None }).is_err() {
            continue;
        }
        let flags = format!("--target={name} --arch={arch} --target-os={os} -O0 --no-internal-export-functions");
        let ours = folder.run(&format!("abreast k.ispc {flags} --emit-llvm-text -o - -h k.h"));
        let triple = ours.split_once("target triple = ").unwrap().1.lines().next().unwrap();
        let sse = if arch.is_x86() { "-msse2" } else { "" };
        let clang = folder.run(&format!("clang-22 -target {triple} {sse} -ffreestanding -S -emit-llvm -o - main.c"));
        let [ours, clang] = [&ours, &clang].map(|text| lowered_signatures(text, arch.name(), os.name()));
        assert_eq!((ours.len(), clang.len()), (2 * CASES, 2 * CASES));
        for (function, places) in ours.iter().filter(|&(function, places)| clang[function] != *places) {
            writeln!(differences, "{os} {arch} {function}: {places:?}, not {:?}", clang[function]).unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn float16_passes_as_its_bits_where_the_caller_has_no_such_type() {
    let kernel = "
        struct Pair { float16 a; float b; };
        export uniform float16 add(uniform int n, uniform float16 x, uniform Pair p) { return n + x + p.a + p.b; }
        export uniform float16<2> both(uniform float16 x) { uniform float16<2> v = { x, -x }; return v; }";
    let c = r#"
        #include <stdio.h>
        #include "k.h"
        int main(void) { struct Pair p = { 0x4000, 4 }; printf("%x %x", add(8, 0x3c00, p), both(0x3c00).v[1]); }"#;
    let rust = r#"
        include!("k.rs");
        fn main() { unsafe { print!("{:x} {:x}", add(8, 0x3c00, Pair { a: 0x4000, b: 4.0 }), both(0x3c00).v[1]) } }"#;
    let folder = Folder::with(&[("k.ispc", kernel), ("main.c", c), ("main.rs", rust)]);
    for (flags, build) in [
        ("--target=sse2", "gcc -U__FLT16_MAX__ main.c k.o &&"),
        ("--target=sse2 --arch=x86 --pic", "gcc -m32 main.c k.o &&"),
        ("--target=neon", "aarch64-linux-gnu-gcc -U__FLT16_MAX__ -static main.c k.o && qemu-aarch64"),
        ("--target=sse2,avx2 --single-object", "rustc --edition 2024 main.rs -C link-arg=k.o -o a.out &&"),
    ] {
        let line = format!("abreast k.ispc {flags} -o k.o -h k.h --rust-bindings k.rs && {build} ./a.out");
        assert_eq!(folder.run(&line), "4b80 bc00", "{flags}");
    }
}
