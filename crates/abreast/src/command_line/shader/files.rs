//! Reads and writes contents in the format that a file's extension names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::contents::{Contents, MOST_BYTES, Memory, Number, Shape};
use super::{npy, png};

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub fn read(path: &Path) -> Result<Contents, String> {
    let read = || {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|it| it.to_string())?;
        match path {
            _ if has_extension(path, "npy") => npy::decode(&bytes),
            _ if has_extension(path, "png") => png::decode(&bytes),
            _ => Ok(Contents { bytes: Memory::copy_of(&bytes)?, ..Contents::default() }),
        }
    };
    read().map_err(|problem| format!("cannot read `{}`: {problem}", path.display()))
}

/// The bytes of a file of the kind that `path` names.
pub fn encode(contents: &Contents, path: &Path) -> Result<Vec<u8>, String> {
    let of_bytes = Shape { number: Number::BYTE, lengths: vec![contents.bytes.len()] };
    match path {
        _ if has_extension(path, "npy") => {
            Ok(npy::encode(contents.shape.as_ref().unwrap_or(&of_bytes), &contents.bytes))
        }
        _ if has_extension(path, "png") => {
            png::encode(contents).map_err(|it| format!("cannot write `{}`: {it}", path.display()))
        }
        _ => Ok(contents.bytes.to_vec()),
    }
}
