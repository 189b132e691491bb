//! Files and paths as people really have them.

use crate::support::Folder;

const CLEAN: &str =
    "// note\n#define TWICE(x) \\\n    (2 * (x))\nexport uniform int f(uniform int x) {\n    return TWICE(x);\n}\n";

fn variants(clean: &str) -> [Vec<u8>; 5] {
    [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace("    ", "\t").into(),
        clean.trim_end().into(),
    ]
}

#[test]
fn a_source_compiles_the_same_however_it_was_saved() {
    let folder = Folder::with(&[("k.ispc", CLEAN)]);
    let expected = folder.run("abreast k.ispc --emit-asm -o - -h -");
    let commented =
        [&b"/* caf\xe9 */"[..], "/* café → */".as_bytes()].map(|comment| [comment, CLEAN.as_bytes()].concat());
    for bytes in variants(CLEAN).into_iter().chain(commented) {
        folder.write("k.ispc", bytes);
        assert_eq!(folder.run("abreast k.ispc --emit-asm -o - -h -"), expected);
    }
}

#[test]
fn a_shader_runs_the_same_however_it_was_saved() {
    let glsl = "#version 450\n// note\n#define FOUR \\\n    4\nlayout(binding = 0) buffer V { uint v; };\n\
        void main() {\n    v = 61 + FOUR;\n}\n";
    let wgsl = "// note\n@group(0) @binding(0) var<storage, read_write> v: u32;\n\
        @compute @workgroup_size(1) fn main() {\n    v = 65;\n}\n";
    let folder = Folder::with(&[("before", "\0\0\0\0")]);
    for (name, clean) in [("a b#$é.comp", glsl), ("K.WGSL", wgsl)] {
        let commented = [&b"/* caf\xe9 */"[..], "/* → */".as_bytes()].map(|it| [it, clean.as_bytes()].concat());
        for bytes in variants(clean).into_iter().chain(commented) {
            folder.write(name, bytes);
            folder.run(&format!("abreast run '{name}' --groups 1 --bind 0.0=before --save 0.0=after"));
            assert_eq!(folder.read("after"), [65, 0, 0, 0]);
        }
    }
}

#[test]
fn an_argument_file_reads_the_same_however_it_was_saved() {
    let folder = Folder::with(&[("a é.ispc", "A\n")]);
    for bytes in variants("-E    \"a é.ispc\"\n-DA=7\n") {
        folder.write("arguments", bytes);
        assert!(folder.run("abreast @arguments").ends_with("\n7\n"));
    }
}

#[test]
fn utf16_is_named() {
    let folder = Folder::with(&[("main.ispc", "#include \"k.ispc\"\n")]);
    folder.write("k.ispc", "\u{feff}void f() {}".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.run("cp k.ispc k.comp && cp k.ispc k.wgsl");
    for line in ["abreast k.ispc", "abreast main.ispc", "abreast @k.ispc", "abreast k.comp", "abreast k.wgsl"] {
        folder.fails(line, "UTF-16");
    }
}

#[test]
fn make_and_ninja_read_odd_paths_in_a_depfile() {
    const HEADER: &str = "a b#c$d é/h:1.isph";
    let command = "abreast k.ispc -M -MF k.d -o k.o";
    let folder = Folder::with(&[
        ("k.ispc", &format!("#include \"{HEADER}\"\n")),
        (HEADER, ""),
        ("Makefile", &format!("k.o:\n\t{command}\n-include k.d\n")),
        ("build.ninja", &format!("rule ispc\n  command = {command}\n  depfile = k.d\nbuild k.o: ispc k.ispc\n")),
    ]);
    for (tool, idle) in [("LC_ALL=C make", "up to date"), ("ninja", "no work to do")] {
        folder.run(&format!("rm -f k.o k.d; touch -t 200001010000 '{HEADER}'; {tool}"));
        assert!(folder.run(tool).contains(idle), "{tool}");
        assert!(folder.run(&format!("touch -t 203701010000 '{HEADER}'; {tool}")).contains(command), "{tool}");
    }
}
