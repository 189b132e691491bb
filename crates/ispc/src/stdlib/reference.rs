//! Makes `docs/standard-library.md` from the library's `///` comments, and checks that it is current.

use std::fmt::Write;

use super::comments::{Entry, entries};
use super::{FILES, words_after};

const INTRODUCTION: &str = include_str!("../../stdlib/reference-introduction.md");

fn write_section(page: &mut String, text: &'static str) {
    let entries = entries(text);
    if entries.is_empty() {
        return;
    }
    let title = text.lines().next().unwrap_or_default().trim_start_matches("// ");
    let _ = write!(page, "\n## {title}\n");
    for (name, prefix) in [("NAME", "// one unit for each NAME:"), ("T", "// for each T:")] {
        let values: Vec<_> = words_after(text, prefix).collect();
        if !values.is_empty() {
            let _ = write!(page, "\n`{name}` is one of `{}`.\n", values.join("`, `"));
        }
    }
    for Entry { comment, signatures } in entries {
        let _ = write!(page, "\n```c\n{}\n```\n\n{comment}", signatures.join("\n"));
    }
}

#[test]
fn the_reference_page_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for (_, text) in FILES {
        write_section(&mut page, text);
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/standard-library.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let current = std::fs::read_to_string(path).unwrap();
    assert!(current == page, "docs/standard-library.md is out of date: run this test with UPDATE_DOCS=1");
}
