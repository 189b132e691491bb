//! A scratch folder in which to run programs.

use std::path::PathBuf;
use std::process::{Command, Output};

pub const ABREAST: &str = env!("CARGO_BIN_EXE_abreast");

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names in the folder, sorted, a space between each two.
    pub fn names(&self) -> String {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
    }

    /// A line of the shell, to be run in the folder, in which `abreast` is the compiler under test.
    pub fn command(&self, line: &str) -> Command {
        let own = std::path::Path::new(ABREAST).parent().unwrap().to_owned();
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path))).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.0.path()).env("PATH", path);
        command.env_remove("ISPC_ARGS").env_remove("MAKEFLAGS");
        command
    }

    /// The standard output of a line that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        assert!(status.success(), "`{line}`: {status}\n{stdout}{stderr}");
        stdout.into_owned()
    }

    /// Checks that a line ends with status 1, and says `expected` on standard error.
    #[track_caller]
    pub fn fails(&self, line: &str, expected: &str) -> String {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && stderr.contains(expected), "`{line}`: {status}\n{stderr}");
        stderr.into_owned()
    }
}

/// The language and the text of each block of code on a page of the manual.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Writes each block whose first line is a comment with the name of a file.
pub fn write_examples(folder: &Folder, page: &str) {
    for (heading, text) in blocks(page).map(|(_, text)| text.split_once('\n').unwrap()) {
        if let Some(name) = heading.strip_prefix("// ").or(heading.strip_prefix("# ")) {
            folder.write(name, text);
        }
    }
}

pub const SCALE: &str = "export void scale(uniform float x[], uniform int n) { foreach (i = 0 ... n) x[i] *= 2; }\n";
