//! A program large enough for its functions to be compiled in parallel and merged.

use crate::support::Folder;

const FUNCTIONS: u32 = 12;
const STEPS: u32 = 120;

/// Each function calls the one before, and all share a variable, a table and the table's address.
pub fn source() -> String {
    let mut source = "
        static uniform uint calls, abort = 3;
        static const uniform uint table[] = { 5, 7, 11, 13 };
        const uniform uint * uniform home = table;
        static noinline uint f0(uint x) { return x; }\n"
        .to_owned();
    for index in 1..=FUNCTIONS {
        let steps: String =
            (0..STEPS).map(|step| format!("x = (x ^ (x >> 7)) * {} + 1; ", 2 * (step + index) + 1)).collect();
        let shared = format!("assert(home == table); x += table[calls++ & 3] + table[{}] + abort++;", index % 4);
        source += &format!("static noinline uint f{index}(uint x) {{ {shared} {steps} return f{}(x); }}\n", index - 1);
    }
    source + &format!("export void run() {{ print(\"% %\", extract(f{FUNCTIONS}(programIndex), 1), calls); }}")
}

fn expected() -> String {
    let table = [5, 7, 11, 13];
    let result = (0..FUNCTIONS).fold(1u32, |x, calls| {
        let index = FUNCTIONS - calls;
        let x = x.wrapping_add(table[calls as usize % 4] + table[index as usize % 4] + 3 + calls);
        (0..STEPS).fold(x, |x, step| (x ^ (x >> 7)).wrapping_mul(2 * (step + index) + 1).wrapping_add(1))
    });
    format!("{result} {FUNCTIONS}")
}

#[test]
fn partitions_merge_into_one_object_whatever_the_threads() {
    let folder = Folder::with(&[("k.ispc", &source()), ("main.c", "void run(void); int main(void) { run(); }")]);
    assert_eq!(folder.run("abreast run k.ispc"), expected());
    assert_eq!(folder.run("abreast k.ispc --target=sse4 -o k.o && gcc main.c k.o && ./a.out"), expected());
    assert!(folder.run("nm k.o").contains(".local"), "the program is too small to be partitioned");
    assert_eq!(folder.run("nm -gj --defined-only k.o | grep -v ^run"), "home\n");
    folder.run("RAYON_NUM_THREADS=1 abreast k.ispc --target=sse4 -o alone.o && cmp k.o alone.o");
    let cross =
        "abreast k.ispc --target=neon -o k.o && aarch64-linux-gnu-gcc -static main.c k.o && qemu-aarch64 ./a.out";
    assert_eq!(folder.run(cross), expected());
}
