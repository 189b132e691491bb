//! `abreast vulkan`: runs a program with the Vulkan driver selected.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::command_line::outputs;
use crate::command_line::report::Failure;

const USAGE: &str =
    "usage: abreast vulkan [--check] [--profile] [--save FOLDER] PROGRAM [ARGUMENT]..., or abreast vulkan --manifest";

/// The arguments after the program's name are its own, so the table of flags plays no part.
pub fn execute(arguments: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    let (mut arguments, mut variables) = (arguments.peekable(), Vec::new());
    while let Some(flag) = arguments.next_if(|it| it.as_encoded_bytes().starts_with(b"-")) {
        match flag.to_str() {
            Some("--manifest") => {
                return Ok(outputs::print(&[manifest()?.as_os_str().as_encoded_bytes(), b"\n"].concat())?);
            }
            Some("--profile") => variables.push(("ABREAST_VULKAN_PROFILE", "1".into())),
            Some("--check") => variables.push(("ABREAST_VULKAN_CHECK", "1".into())),
            Some("--save") => {
                // The program may change its folder.
                let folder = std::path::absolute(arguments.next().ok_or(USAGE)?).map_err(|error| error.to_string())?;
                variables.push(("ABREAST_VULKAN_SAVE", folder.into_os_string()));
            }
            Some("--") => break,
            _ => return Err(format!("unknown option `{}`; {USAGE}", flag.display()).into()),
        }
    }
    let (program, manifest) = (arguments.next().ok_or(USAGE)?, manifest()?);
    // Loaders before 1.3.207 know only the second.
    let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, &manifest));
    let error = Command::new(&program).args(arguments).envs(drivers).envs(variables).exec();
    Err(format!("cannot run `{}`: {error}", program.display()).into())
}

/// It lies beside the driver. A package has it, and in the folder of a build it is written when it is first needed.
fn manifest() -> Result<PathBuf, String> {
    let program = std::env::current_exe().and_then(|it| it.canonicalize());
    let program = program.map_err(|error| format!("cannot find where abreast is: {error}"))?;
    let (own, library) = (program.parent().unwrap_or(&program), format!("{DLL_PREFIX}abreast_vulkan{DLL_SUFFIX}"));
    let folders = [own.to_owned(), own.with_file_name("lib").join("abreast")];
    let folder = folders.iter().find(|folder| folder.join(&library).exists());
    let folder = folder.ok_or_else(|| {
        format!("`{library}` is neither in `{}` nor in `{}`", folders[0].display(), folders[1].display())
    })?;
    let path = folder.join("abreast_vulkan.json");
    if !path.exists() {
        let text = serde_json::json!({
            "file_format_version": "1.0.0",
            "ICD": { "library_path": format!("./{library}"), "api_version": "1.3.0" },
        });
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{text:#}")?;
            file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
            file.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        write().map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
    }
    Ok(path)
}
