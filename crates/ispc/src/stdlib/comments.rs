//! The library's `///` comments.

use std::fmt::Write;

use super::{units_defining, words_after};

/// A doc comment, and the signatures of the functions between it and the next.
#[derive(Default)]
pub struct Entry {
    pub comment: String,
    pub signatures: Vec<String>,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut lines = text.lines();
    let mut in_comment = false;
    while let Some(line) = lines.next() {
        let comment = line.strip_prefix("/// ");
        if comment.is_some() && !in_comment {
            entries.push(Entry::default());
        }
        in_comment = comment.is_some();
        let Some(entry) = entries.last_mut() else { continue };
        if let Some(comment) = comment {
            let _ = writeln!(entry.comment, "{comment}");
        } else if let Some(start) = line.strip_prefix("inline ") {
            let mut declaration = start.to_owned();
            while !declaration.contains(" {") {
                declaration = format!("{declaration} {}", lines.next().expect("a function has a body").trim());
            }
            let signature = declaration.split(" {").next().unwrap_or_default();
            if !signature.contains("__") {
                entry.signatures.push(signature.to_owned());
            }
        }
    }
    entries
}

/// The signatures and the comments of the functions of one name, with a line that says what `T` and `V` stand for.
pub fn describe(name: &str) -> Option<Entry> {
    let mut found = Entry::default();
    for unit in units_defining(name) {
        for Entry { comment, signatures } in entries(unit.text()) {
            let signatures = signatures.iter().map(|it| it.replace("NAME", unit.member.unwrap_or("NAME")));
            let own: Vec<String> = signatures.filter(|it| it.contains(&format!(" {name}("))).collect();
            if !own.is_empty() {
                found.comment += &comment;
                found.signatures.extend(own);
            }
        }
        let types: Vec<_> = words_after(unit.text(), "// for each T:").collect();
        if !types.is_empty() {
            let _ =
                writeln!(found.comment, "\n`T` is one of `{}`, and `V` is `uniform` or `varying`.", types.join("`, `"));
        }
    }
    (!found.signatures.is_empty()).then_some(found)
}
