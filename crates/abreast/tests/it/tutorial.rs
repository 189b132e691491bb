//! The programs and commands of the tutorial and the README.

use crate::support::{Folder, blocks, write_examples};

#[test]
fn its_commands_give_what_it_says() {
    let (page, folder) = (include_str!("../../../../docs/tutorial.md"), Folder::with(&[]));
    write_examples(&folder, page);
    let commands = blocks(page).filter(|&(language, _)| language == "sh");
    let outputs: Vec<String> = commands.map(|(_, lines)| folder.run(&format!("set -e\n{lines}"))).collect();
    let [first, explained, second, checked, _] = &outputs[..] else { panic!("{outputs:?}") };
    for timed in [first, second] {
        assert!(timed.contains("C gives 2981 in") && timed.contains("abreast gives 2981 in"), "{timed}");
    }
    let (_, listing) = blocks(page).find(|&(language, _)| language == "text").unwrap();
    assert!(explained.contains(listing), "{explained}");
    assert_eq!(checked, "7.000000 16.000000 25.000000\n");

    folder.write("test.ispc", folder.text("test.ispc").replace("multiply(3", "multiply(4"));
    folder.fails("abreast run test.ispc --check", "out of bounds");

    let (_, conflict) = blocks(page).filter(|&(language, _)| language == "text").nth(1).unwrap();
    // The file is written without the line that names it.
    folder.fails("abreast run count.ispc --check --target=avx2-i32x8", &conflict.replace(":4:", ":3:"));
    let mended = folder.text("count.ispc").replace("bins[digits[i]] += 1", "atomic_add_local(&bins[digits[i]], 1)");
    folder.write("count.ispc", mended);
    assert_eq!(folder.run("abreast run count.ispc --check --werror --wno-perf"), "2 ones\n");
}

#[test]
fn the_readme_gives_what_it_shows() {
    let (page, folder) = (include_str!("../../../../README.md"), Folder::with(&[]));
    write_examples(&folder, page);
    let block = |wanted| blocks(page).find(|&(language, _)| language == wanted).unwrap().1;
    assert_eq!(block("glsl"), include_str!("../../../../examples/shader/rings.frag"));
    folder.write("examples/shader/rings.frag", block("glsl"));

    let commands = blocks(page).filter(|&(language, lines)| language == "sh" && lines.starts_with("abreast "));
    let printed: String = commands.map(|(_, lines)| folder.run(&format!("set -e\n{lines}"))).collect();
    assert_eq!(printed, block("text"));
    assert_eq!(folder.names(), "collatz.h collatz.ispc collatz.o examples rings.png");
}
