//! The object and the bindings of a file, kept in the crate for one of cargo's targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::Xxh3;

use crate::{Error, cargo_variable, write};

pub const VARIABLE: &str = "ABREAST_PREBUILD";

const OUTPUTS: [&str; 2] = ["o", "rs"];
/// Has the hash on its first line, and a source on each of the others.
const RECORD: &str = "sources";

pub struct Prebuilt {
    object: PathBuf,
    flags: String,
    /// The crate's own, which differs from one machine to the next.
    root: String,
}

impl Prebuilt {
    pub fn new(folder: &Path, object: &Path, command: &Command) -> Result<Prebuilt, Error> {
        let root = cargo_variable("CARGO_MANIFEST_DIR")?;
        let flags = command.get_args().map(|it| it.to_string_lossy().replace(&root, ".") + "\0").collect();
        Ok(Prebuilt {
            object: folder.join(cargo_variable("TARGET")?).join(object.file_name().unwrap_or_default()),
            flags,
            root,
        })
    }

    fn hash(&self, sources: &[String]) -> Option<String> {
        let mut hash = Xxh3::new();
        hash.update(self.flags.as_bytes());
        for source in sources {
            hash.update(&fs::read(source).ok()?);
        }
        for extension in OUTPUTS {
            hash.update(&fs::read(self.object.with_extension(extension)).ok()?);
        }
        Some(format!("{:032x}", hash.digest128()))
    }

    /// Copies the outputs beside `object`, if they are up to date, and gives their sources.
    pub fn restore(&self, object: &Path) -> Option<Vec<String>> {
        let record = fs::read_to_string(self.object.with_extension(RECORD)).ok()?;
        let lines: Vec<String> = record.lines().map(String::from).collect();
        let (_, sources) = lines.split_first().filter(|(hash, sources)| self.hash(sources).as_ref() == Some(hash))?;
        copy(&self.object, object).ok().map(|()| sources.to_vec())
    }

    pub fn store(&self, object: &Path, sources: &[String]) -> Result<(), Error> {
        let sources: Vec<String> = sources.iter().map(|it| it.replace(&self.root, ".")).collect();
        copy(object, &self.object)?;
        let hash = self.hash(&sources).ok_or_else(|| Error(format!("cannot read all of {sources:?}")))?;
        write(&self.object.with_extension(RECORD), format!("{hash}\n{}\n", sources.join("\n")))
    }

    pub fn explain(&self, error: &Error) -> Error {
        let folder = self.object.parent().unwrap_or(&self.object).display();
        Error(format!("`{folder}` has no prebuilt object for these sources and flags, so they are compiled\n{error}"))
    }
}

fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    let copy = || {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        OUTPUTS.iter().try_for_each(|it| fs::write(to.with_extension(it), fs::read(from.with_extension(it))?))
    };
    copy().map_err(|error| Error(format!("cannot copy `{}` to `{}`: {error}", from.display(), to.display())))
}
