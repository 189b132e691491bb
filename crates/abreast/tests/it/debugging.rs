//! Debug information, as gdb reads it.

use crate::support::Folder;

const PROGRAM: &str = "\
struct Node { float weight; uniform Node * uniform next; };
static uniform int calls = 7;
export void run(uniform float out[], uniform int scale) {
    int scaled = programIndex * scale;
    uniform Node node = { 1.5, NULL };
    if (scaled > 0) {
        float root = max(scaled, 0) + cos(0.0 * scaled) / 2;
        out[programIndex] = root * node.weight + calls++;
    }
}
";

const HOST: &str = "void run(float *, int); int main(void) { float out[4]; run(out, 3); }";

fn debug(flags: &str, commands: &[&str]) -> String {
    let folder = Folder::with(&[("k.ispc", PROGRAM), ("main.c", HOST), ("commands", &commands.join("\n"))]);
    folder.run(&format!("abreast k.ispc --target=sse2-i32x4 -g {flags} -o k.o && gcc main.c k.o"));
    folder.run("llvm-dwarfdump-22 --verify k.o");
    folder.run("gdb -nx -batch -x commands ./a.out")
}

#[test]
fn gdb_breaks_on_a_line_and_prints_variables() {
    let prints = ["print scaled", "print scale", "print root[2]", "print node", "print calls"];
    for flags in ["-O0", "-O0 --dwarf-version=5"] {
        let session = debug(flags, &[&["break k.ispc:8", "run"], &prints[..], &["backtrace"]].concat());
        for expected in
            ["$1 = {0, 3, 6, 9}", "$2 = 3", "$3 = 6.5", "$4 = {weight = 1.5, next = 0x0}", "$5 = 7", "in main"]
        {
            assert!(session.contains(expected), "no `{expected}` in\n{session}");
        }
    }
}

#[test]
fn gdb_shows_the_mask_and_steps_over_the_library() {
    let commands = ["break k.ispc:7", "run", "print __mask", "print programIndex", "step", "frame"];
    let session = debug("-O0", &commands);
    assert!(session.contains("$1 = {false, true, true, true}") && session.contains("$2 = {0, 1, 2, 3}"), "{session}");
    assert!(session.contains("at k.ispc:8") && !session.contains("stdlib"), "{session}");
}

#[test]
fn optimised_code_keeps_its_lines() {
    let session = debug("-O2", &["break k.ispc:8", "run"]);
    assert!(session.contains("at k.ispc:8"), "{session}");
}
