//! Files and paths as people really have them.

use crate::support::Folder;

const CLEAN: &str =
    "// note\n#define TWICE(x) \\\n    (2 * (x))\nexport uniform int f(uniform int x) {\n    return TWICE(x);\n}\n";

fn variants(clean: &str) -> [Vec<u8>; 4] {
    [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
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
    for line in ["abreast k.ispc", "abreast main.ispc", "abreast @k.ispc"] {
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
