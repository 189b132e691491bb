//! Compiles ISPC files and shaders from a build script, links them into the crate, and writes their Rust bindings.
//!
//! ```no_run
//! // build.rs
//! abreast_build::Build::new().file("src/blur.ispc").compile("kernels");
//! ```
//!
//! ```text
//! // src/lib.rs: a module for each file, here `blur`.
//! include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
//! ```
//!
//! This runs an installed compiler: the one that the variable `ABREAST` names, or else `abreast` on the `PATH`.
//! A crate may also carry [prebuilt](Build::prebuilt) objects, and then its users need no compiler.
//! Neither the build script nor the finished program links LLVM. A crate whose kernels `launch` tasks also needs
//! `use abreast_runtime as _;`, and the bindings of a shader call that crate.

#![warn(missing_docs)]

mod prebuilt;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use prebuilt::Prebuilt;

const SHADER_EXTENSIONS: [&str; 5] = ["spv", "comp", "frag", "glsl", "wgsl"];

/// The files of one static library, and how to compile them.
#[derive(Clone, Debug, Default)]
pub struct Build {
    files: Vec<PathBuf>,
    targets: Vec<String>,
    flags: Vec<OsString>,
    is_raw_only: bool,
    prebuilt: Option<PathBuf>,
}

/// Why a build failed.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl Build {
    /// A build of no files.
    pub fn new() -> Build {
        Build::default()
    }

    /// Adds an ISPC file or a shader. Its bindings are a module named after it.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Build {
        self.files.push(path.as_ref().to_owned());
        self
    }

    /// Adds a folder for `#include` to search.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Build {
        self.flag("-I").flag(folder.as_ref())
    }

    /// Defines a macro.
    pub fn define(&mut self, name: &str, body: &str) -> &mut Build {
        self.flag(format!("-D{name}={body}"))
    }

    /// Adds a target such as `avx2-i32x8`. Without any, the code has one for each major instruction set that cargo's
    /// target may meet, and chooses at run time.
    pub fn target(&mut self, name: &str) -> &mut Build {
        self.targets.push(name.to_owned());
        self
    }

    /// Adds any argument of the command line. The code is optimised in every profile unless one says `-O0`.
    pub fn flag(&mut self, flag: impl Into<OsString>) -> &mut Build {
        self.flags.push(flag.into());
        self
    }

    /// Whether each ISPC file gets the module `checked` of safe functions, as it does unless this says otherwise.
    /// Without it the code is smaller, compiles sooner, and needs no `std`.
    pub fn checked(&mut self, is_wanted: bool) -> &mut Build {
        self.is_raw_only = !is_wanted;
        self
    }

    /// Takes the objects and the bindings from a folder of the crate, if it has them for cargo's target and for these
    /// sources and flags. A build with the variable `ABREAST_PREBUILD` set compiles them, and puts them there.
    pub fn prebuilt(&mut self, folder: impl AsRef<Path>) -> &mut Build {
        self.prebuilt = Some(folder.as_ref().to_owned());
        self
    }

    /// Compiles the files to the library `name`, and writes their bindings to `$OUT_DIR/name.rs`.
    /// On failure, prints why and ends the build script.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    /// As [`Build::compile`], but returns the failure.
    pub fn try_compile(&self, name: &str) -> Result<(), Error> {
        println!("cargo::rerun-if-env-changed=ABREAST");
        println!("cargo::rerun-if-env-changed={}", prebuilt::VARIABLE);
        let folder = PathBuf::from(cargo_variable("OUT_DIR")?);
        let (mut library, mut bindings) = (cc::Build::new(), String::new());
        for (index, file) in self.files.iter().enumerate() {
            let object = folder.join(format!("{name}-{index}.o"));
            let module = self.compile_file(name, file, &object)?;
            bindings += &format!("pub mod r#{} {{\n{module}}}\n", module_name(file));
            library.object(object);
        }
        // Where two crates still define one symbol, such as a global variable's, the linker must not just take the first.
        library.link_lib_modifier("+whole-archive");
        library.try_compile(name).map_err(|error| Error(error.to_string()))?;
        write(&folder.join(format!("{name}.rs")), bindings)
    }

    /// Returns the file's bindings.
    fn compile_file(&self, library: &str, file: &Path, object: &Path) -> Result<String, Error> {
        let (depfile, bindings) = (object.with_extension("d"), object.with_extension("rs"));
        // Another crate, or another version of this one, may have functions of the same names.
        let (package, version) = (cargo_variable("CARGO_PKG_NAME")?, cargo_variable("CARGO_PKG_VERSION")?);
        let unique = |name: &str| identifier(&format!("{package}_{version}_{name}"));
        let mut command = self.command()?;
        if file.extension().is_some_and(|found| SHADER_EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it))) {
            let stem = object.file_stem().unwrap_or_default().to_string_lossy();
            command.arg(format!("--function-name=shader_{}", unique(&stem)));
            // The bindings borrow each resource.
            command.arg("--distinct-descriptors");
        } else {
            command.arg(format!("--symbol-prefix=ispc_{}_", unique(library)));
            command.args((!self.is_raw_only).then_some("--checked-functions"));
        }
        command.args(&self.flags).arg(file);
        let prebuilt = self.prebuilt.as_ref().map(|folder| Prebuilt::new(folder, object, &command)).transpose()?;
        let is_prebuilding = prebuilt.is_some() && env::var_os(prebuilt::VARIABLE).is_some();
        let mut sources = prebuilt.as_ref().filter(|_| !is_prebuilding).and_then(|it| it.restore(object));
        if sources.is_none() {
            // What is published holds no paths of the machine that built it.
            command.args(env::var("DEBUG").is_ok_and(|debug| debug != "false" && !is_prebuilding).then_some("-g"));
            command.arg("-o").arg(object).arg("-MMM").arg(&depfile).arg("--rust-bindings").arg(&bindings);
            run(command, file)
                .map_err(|error| prebuilt.as_ref().map_or(Error(error.0.clone()), |it| it.explain(&error)))?;
            sources = Some(read(&depfile)?.lines().map(String::from).collect());
        }
        let sources = sources.unwrap_or_default();
        sources.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
        prebuilt.filter(|_| is_prebuilding).map(|it| it.store(object, &sources)).transpose()?;
        read(&bindings)
    }

    fn command(&self) -> Result<Command, Error> {
        let (arch, os) = (cargo_variable("CARGO_CFG_TARGET_ARCH")?, cargo_variable("CARGO_CFG_TARGET_OS")?);
        // Prebuilt code serves every user of a target.
        let features =
            env::var("CARGO_CFG_TARGET_FEATURE").ok().filter(|_| self.prebuilt.is_none()).unwrap_or_default();
        let targets = if self.targets.is_empty() { default_targets(&arch, &features) } else { self.targets.join(",") };
        let mut command = Command::new(env::var_os("ABREAST").unwrap_or("abreast".into()));
        command.args(["--pic", "--single-object", "--arch", &arch.replace('_', "-"), "--target-os", &os]);
        command.args(["--target", &targets]);
        Ok(command)
    }
}

fn run(mut command: Command, file: &Path) -> Result<(), Error> {
    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        Error(format!("cannot run `{program}`: {error}; install abreast, or set ABREAST to its path"))
    })?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(Error(format!("{messages}cannot compile `{}`", file.display())));
    }
    messages.lines().filter(|line| !line.is_empty()).for_each(|line| println!("cargo::warning={line}"));
    Ok(())
}

/// Leaves out the instruction sets below those that the Rust code already takes for granted.
/// No width is named, so that of a shader is chosen by its cost.
fn default_targets(arch: &str, features: &str) -> String {
    if arch == "aarch64" {
        return "neon".to_owned();
    }
    let ladder = [("sse2", "sse2"), ("sse4.2", "sse4.2"), ("avx2", "avx2"), ("avx512vl", "avx512skx")];
    let lowest = ladder.iter().rposition(|(feature, _)| features.split(',').any(|it| it == *feature)).unwrap_or(0);
    ladder[lowest..].iter().map(|&(_, target)| target).collect::<Vec<_>>().join(",")
}

fn identifier(text: &str) -> String {
    text.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

fn module_name(file: &Path) -> String {
    let stem = identifier(&file.file_stem().unwrap_or_default().to_string_lossy());
    if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem } else { format!("file_{stem}") }
}

fn cargo_variable(name: &str) -> Result<String, Error> {
    env::var(name).map_err(|error| Error(format!("{name}: {error}; abreast-build is for build scripts")))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    fs::write(path, contents).map_err(|error| Error(format!("cannot write `{}`: {error}", path.display())))
}

fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(|error| Error(format!("cannot read `{}`: {error}", path.display())))
}
