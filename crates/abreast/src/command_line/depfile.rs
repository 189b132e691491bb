//! Lists of the files that a compilation read, for build tools.

use std::path::{Path, PathBuf};

/// `target: files`, as make and Ninja read it. The target is written as given.
pub fn make_rule(target: &str, files: &[PathBuf]) -> Result<String, String> {
    let files = files.iter().map(|path| escape(path)).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("{target}: {}\n", files.join(" \\\n ")))
}

/// One path a line.
pub fn list(files: &[PathBuf]) -> Result<String, String> {
    files.iter().map(|path| Ok(one_line(path)? + "\n")).collect()
}

pub fn escape(path: &Path) -> Result<String, String> {
    let mut escaped = String::new();
    for character in one_line(path)?.chars() {
        match character {
            '$' => escaped.push('$'),
            ' ' | '\t' | '#' | ':' if character != ':' || cfg!(unix) => {
                // Backslashes stand for themselves, except in a run before one of these.
                let backslashes = escaped.len() - escaped.trim_end_matches('\\').len();
                escaped += &"\\".repeat(backslashes + 1);
            }
            _ => {}
        }
        escaped.push(character);
    }
    Ok(escaped)
}

fn one_line(path: &Path) -> Result<String, String> {
    let text = path.to_string_lossy();
    if text.contains(['\n', '\r']) {
        return Err(format!("a depfile cannot hold the path {text:?}, which has a line break"));
    }
    Ok(text.into_owned())
}
