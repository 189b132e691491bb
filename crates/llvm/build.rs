//! Links LLVM: as a shared library in debug builds, which link faster, and statically in release builds, which then
//! start in a fraction of the time and run where LLVM is not installed.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const COMPONENTS: [&str; 9] = [
    "x86codegen",
    "x86asmparser",
    "aarch64codegen",
    "webassemblycodegen",
    "passes",
    "bitwriter",
    "irreader",
    "linker",
    "orcjit",
];

/// Overrides the choice above, with `static` or `shared`.
const LINK_VARIABLE: &str = "ABREAST_LLVM_LINK";

/// The root of an installation of LLVM that is not on the `PATH`. The `llvm-sys` crate reads it too.
const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

fn main() {
    println!("cargo::rerun-if-env-changed={LINK_VARIABLE}");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let by_profile = if env::var("PROFILE").as_deref() == Ok("release") { "static" } else { "shared" };
    let is_static = env::var(LINK_VARIABLE).unwrap_or(by_profile.into()) == "static";

    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]).trim());
    let (mode, kind) = if is_static { ("--link-static", "static:-bundle") } else { ("--link-shared", "dylib") };
    for library in llvm_config(&[&[mode, "--libs"], &COMPONENTS[..]].concat()).split_whitespace() {
        println!("cargo::rustc-link-lib={kind}={}", library.trim_start_matches("-l"));
    }
    if is_static {
        let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").as_deref() == Ok("apple");
        for library in ["z", "zstd", "m", if is_apple { "c++" } else { "stdc++" }] {
            println!("cargo::rustc-link-lib=dylib={library}");
        }
    }
}

fn llvm_config(arguments: &[&str]) -> String {
    let folder = env::var_os(PREFIX_VARIABLE).map(|prefix| PathBuf::from(prefix).join("bin")).unwrap_or_default();
    let run = |name, arguments: &[&str]| {
        let output = Command::new(folder.join(name)).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let name = ["llvm-config-22", "llvm-config"]
        .into_iter()
        .find(|name| run(*name, &["--version"]).is_some_and(|version| version.starts_with("22.")))
        .unwrap_or_else(|| panic!("LLVM 22 was not found: run scripts/setup, or set {PREFIX_VARIABLE} to its root"));
    run(name, arguments).unwrap_or_else(|| panic!("`{name} {}` failed", arguments.join(" ")))
}
