//! Runs every program and shader under the top-level `tests/` folder as a test, and the tests whose programs
//! are generated. docs/testing.md gives the format.

mod case;
mod diagnostics;
mod patterns;
mod process;
mod resources;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use abreast_fuzz::{Kind, Verdict};
use libtest_mimic::{Arguments, Completion, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let mut trials = Vec::new();
    for path in test_files(&root) {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        match case::Case::read(&path).map(Arc::new) {
            Ok(case) => trials.extend(case.command_names().enumerate().map(|(index, command)| {
                let case = case.clone();
                Trial::ignorable_test(format!("{name}: {command}"), move || Ok(case.run(index)?))
            })),
            Err(cause) => trials.push(Trial::test(name, move || Err(cause.into()))),
        }
    }
    trials.extend(table::trials());
    for (kind, seeds) in [(Kind::Ispc, 0..24), (Kind::Shader, 0..8)] {
        trials.extend(seeds.map(|seed| generated(kind, seed)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn generated(kind: Kind, seed: u64) -> Trial {
    Trial::ignorable_test(format!("generated/{seed}.{}", kind.extension()), move || {
        let trial = abreast_fuzz::Trial::new(Path::new(process::ABREAST), kind, seed);
        match trial.compare().map_err(|failure| format!("{}\n{}", trial.blame(failure), trial.source()))? {
            Verdict::Agrees | Verdict::AgreesWithTwin => Ok(Completion::Completed),
            Verdict::Skipped => Ok(Completion::ignored_with("this CPU cannot run its target")),
        }
    })
}

fn test_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_test = |path: &PathBuf| {
        ["ispc", "ir", "comp", "frag", "wgsl", "spvasm"].iter().any(|it| path.extension() == Some(it.as_ref()))
    };
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { test_files(&path) } else { vec![path] })
        .filter(is_test)
        .collect()
}
