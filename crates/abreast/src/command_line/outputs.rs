//! Writes the files of a run: all of them whole, or none.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempPath;

/// Held while temporary files exist, so that an interrupt leaves none behind.
pub static REPLACING: Mutex<()> = Mutex::new(());

#[derive(Default)]
pub struct Outputs {
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Outputs {
    /// The path `-` is standard output.
    pub fn add(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        self.files.push((path.into(), bytes.into()));
    }

    /// Refuses to write a file twice, or over one of `inputs`.
    pub fn check_apart_from(&self, inputs: &[PathBuf]) -> Result<(), String> {
        let mut taken: Vec<_> = inputs.iter().map(|path| (resolve(path), "an input")).collect();
        for (path, _) in self.files.iter().filter(|(path, _)| !is_stream(path)) {
            let resolved = resolve(path);
            if let Some((_, what)) = taken.iter().find(|(other, _)| *other == resolved) {
                return Err(format!("the output `{}` would overwrite {what}", path.display()));
            }
            taken.push((resolved, "another output"));
        }
        Ok(())
    }

    /// Writes each file beside its place, and only when all are written moves them in.
    pub fn commit(self) -> Result<(), String> {
        let failed = |path: &Path, error: io::Error| format!("cannot write `{}`: {error}", path.display());
        let (streams, files): (Vec<_>, Vec<_>) = self.files.into_iter().partition(|(path, _)| is_stream(path));
        for (path, bytes) in streams {
            if path == Path::new("-") {
                print(&bytes)
            } else {
                std::fs::write(&path, bytes).map_err(|it| failed(&path, it))
            }?;
        }
        let _replacing = REPLACING.lock();
        let staged =
            files.iter().map(|(path, bytes)| stage(&resolve(path), bytes).map_err(|error| failed(path, error)));
        for (temporary, (path, _)) in staged.collect::<Result<Vec<_>, _>>()?.into_iter().zip(&files) {
            temporary.persist(resolve(path)).map_err(|error| failed(path, error.error))?;
        }
        Ok(())
    }
}

pub fn print(bytes: &[u8]) -> Result<(), String> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|it| format!("cannot write to standard output: {it}"))
}

/// Whether the path names something that must not be replaced, such as a pipe or `/dev/null`.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || path.starts_with("/dev/fd")
        || path == Path::new("/dev/stdout")
        || (path.exists() && !path.is_file())
}

/// The absolute path, through symbolic links if the file exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    // Made like any new file, with the permissions that the umask gives.
    let mut file =
        tempfile::Builder::new().prefix(".abreast").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file.into_temp_path())
}
