//! A file's options, from the nearest `compile_commands.json`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Options, command_line};

/// A file that the database lacks, such as a header, gets the options of the nearest ISPC file in it.
pub fn options_of(path: &Path) -> Result<Options, String> {
    let places = path
        .ancestors()
        .skip(1)
        .flat_map(|folder| ["", "build"].map(|it| folder.join(it).join("compile_commands.json")));
    let Some((bytes, database)) = places.into_iter().find_map(|it| Some((std::fs::read(&it).ok()?, it))) else {
        return Ok(Options::default());
    };
    let in_database = |problem: String| format!("`{}`: {problem}", database.display());
    let entries: Vec<Value> = serde_json::from_slice(&bytes).map_err(|error| in_database(error.to_string()))?;
    let folder = |entry: &Value| database.with_file_name("").join(entry["directory"].as_str().unwrap_or_default());
    let file = |entry: &Value| real(&folder(entry).join(entry["file"].as_str().unwrap_or_default()));
    let (own, is_shader) = (real(path), crate::Source::text(path, "").is_shader());
    let candidates = entries.iter().map(|it| (it, file(it)));
    let candidates =
        candidates.filter(|(_, file)| *file == own || !is_shader && file.extension().is_some_and(|it| it == "ispc"));
    let nearness = |file: &Path| file.components().zip(own.components()).take_while(|(a, b)| a == b).count();
    let Some((entry, _)) = candidates.max_by_key(|(_, file)| nearness(file)) else { return Ok(Options::default()) };

    let listed =
        entry["arguments"].as_array().map(|all| all.iter().filter_map(Value::as_str).map(String::from).collect());
    let words: Vec<String> =
        listed.unwrap_or_else(|| command_line::split(entry["command"].as_str().unwrap_or_default()));
    let mut options = command_line::options_of_command(words.into_iter().skip(1).collect()).map_err(in_database)?;
    options.include_dirs.iter_mut().for_each(|it| *it = folder(entry).join(&it));
    // The best of several.
    options.targets = options.targets.iter().copied().max_by_key(|it| it.isa).into_iter().collect();
    Ok(options)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
