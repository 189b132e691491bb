//! The table of flags. The parser, `--help`, the manual page and the completions all derive from it.

use std::str::FromStr;

use crate::{CodeModel, DebugInfo, Emit, Entries, FastMath, MathLib, OptLevel, Pic, StackProtector, Warnings};

use crate::command_line::flag::Form::{Optional, Prefix, Switch, Value};
use crate::command_line::flag::{Flag, Group, flags};
use crate::command_line::invocation::{Command, DepfileFormat, Page};
use crate::command_line::words::{choose, number};

pub static GROUPS: &[&Group] = &[
    &OUTPUT,
    &TARGET,
    &PREPROCESSOR,
    &OPTIMISATION,
    &LANGUAGE,
    &LINKING,
    &DIAGNOSTICS,
    &RUN,
    #[cfg(feature = "shaders")]
    &crate::command_line::shader::flags::COMPILING,
    #[cfg(feature = "shaders")]
    &crate::command_line::shader::flags::RUNNING,
    &INFORMATION,
    &OTHERS,
];

pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|group| group.flags)
}

pub fn is_for_run(flag: &Flag) -> bool {
    GROUPS.iter().any(|group| group.is_for_run && group.flags.iter().any(|it| it.names == flag.names))
}

static OUTPUT: Group = Group {
    title: "Output",
    is_for_run: false,
    flags: flags! {
        "-o" "--outfile", Value("FILE"), "Write the code to FILE; `-` is standard output", |it, path| it.output = Some(path.into());
        "-h" "--header-outfile", Value("FILE"), "Write a C and C++ header", |it, path| it.header = Some(path.into());
        "--rust-bindings", Value("FILE"), "Write declarations for Rust", |it, path| it.rust_bindings = Some(path.into());
                "--checked-functions", Switch, "Add versions that check their accesses, as safe functions of those declarations",
            |it, _| it.options.entries = Entries::CAndChecked;
    "--no-pragma-once", Switch, "Guard the header with #ifndef", |it, _| it.options.no_pragma_once = true;
        "--emit-obj", Switch, "The code is an object file (default)", |it, _| it.options.emit = Emit::Object;
        "--emit-asm", Switch, "The code is assembly", |it, _| it.options.emit = Emit::Assembly;
        "--emit-llvm", Switch, "The code is LLVM bitcode", |it, _| it.options.emit = Emit::Bitcode;
        "--emit-llvm-text", Switch, "The code is LLVM's IR as text", |it, _| it.options.emit = Emit::LlvmText;
        "--emit-ir", Switch, "The code is abreast's own IR", |it, _| it.options.emit = Emit::Ir;
        "--x86-asm-syntax", Value("{att,intel}"), "The syntax of assembly",
            |it, word| it.options.code.intel_syntax = choose(word, &[("att", false), ("intel", true)])?;
        "-g", Switch, "Add debug information", |it, _| it.options.code.debug_info.get_or_insert_default();
        "--dwarf-version", Value("{2,3,4,5}"), "Add debug information in this version of DWARF", |it, word| {
            let version = choose(word, &[("2", 2), ("3", 3), ("4", 4), ("5", 5)])?;
            it.options.code.debug_info = Some(DebugInfo { dwarf_version: Some(version) })
        };
        "-M", Switch, "Also write a rule for make that lists the included files",
            |it, _| it.depfile_format = Some(DepfileFormat::MakeRule);
        "-MF", Value("FILE"), "Write the rule to FILE, not standard output", |it, path| it.depfile = Some(path.into());
        "-MT", Value("NAME"), "The target of the rule", |it, name| it.depfile_target = Some(name.into());
        "-MMM", Value("FILE"), "Write the source and the included files to FILE, one a line",
            |it, path| (it.depfile_format, it.depfile) = (Some(DepfileFormat::List), Some(path.into()));
    },
};

static TARGET: Group = Group {
    title: "Target",
    is_for_run: false,
    flags: flags! {
        "--target", Value("TARGET[,TARGET...]"), "Instruction set and width, or ISA-auto; several get a dispatcher",
            |it, names| it.target_names = names.split(',').map(String::from).collect();
        "--single-object", Switch, "Put several targets and their dispatcher in one file", |it, _| it.options.single_object = true;
        "--arch", Value("{x86, x86-64, aarch64}"), "The architecture", |it, name| it.arch = Some(parse(name)?);
        "--target-os", Value("OS"), "The operating system", |it, name| it.os = Some(parse(name)?);
        "--cpu" "--device", Value("CPU"), "The CPU to tune for", |it, name| it.cpu = Some(parse(name)?);
    },
};

static PREPROCESSOR: Group = Group {
    title: "Preprocessor",
    is_for_run: false,
    flags: flags! {
        "-D", Prefix("NAME[=BODY]"), "Define a macro", |it, definition| {
            let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
            it.options.defines.push((name.into(), body.into()))
        };
        "-I", Prefix("FOLDER"), "Search FOLDER for included files",
            |it, folders| it.options.include_dirs.extend(include_folders(folders));
        "-E", Switch, "Only preprocess", |it, _| it.options.emit = Emit::Preprocessed;
        "-dD", Switch, "Only preprocess, and keep the definitions", |it, _| it.macro_listing = Some(Emit::PreprocessedWithMacros);
        "-dM", Switch, "Only list the macros", |it, _| it.macro_listing = Some(Emit::Macros);
        "--ignore-preprocessor-errors", Switch, "Go on after the preprocessor's errors",
            |it, _| it.options.ignore_preprocessor_errors = true;
    },
};

static OPTIMISATION: Group = Group {
    title: "Optimisation",
    is_for_run: false,
    flags: flags! {
        "-O0", Switch, "Do not optimise", |it, _| it.options.code.opt_level = OptLevel::None;
        "-O1", Switch, "Optimise for size", |it, _| it.options.code.opt_level = OptLevel::Size;
        "-O2" "-O3" "-O", Switch, "Optimise for speed (default)", |it, _| it.options.code.opt_level = OptLevel::Speed;
        "--math-lib", Value("{default,fast,system}"), "Accurate math functions, faster ones, or those of libm",
            |it, word| it.options.math_lib = math_lib(word)?;
        "--opt=fast-math", Optional("{legacy,balanced,aggressive}"), "Depart from IEEE arithmetic", |it, word| {
            use FastMath::{Aggressive, Balanced, Legacy};
            let modes = [("", Legacy), ("legacy", Legacy), ("balanced", Balanced), ("aggressive", Aggressive)];
            it.options.code.fast_math = choose(word, &modes)?
        };
        "--opt=no-overlap", Switch, "Promise that pointer parameters, and resources, do not overlap",
            |it, _| it.options.no_overlap = true;
        "--opt=disable-assertions", Switch, "Drop assert statements", |it, _| it.options.disable_assertions = true;
        "--opt=disable-fma", Switch, "Do not fuse multiplications with additions", |it, _| it.options.code.contract = false;
        "--opt=disable-gathers", Switch, "Use no gather instructions", |it, _| it.options.disable_gathers = true;
        "--opt=disable-scatters", Switch, "Use no scatter instructions", |it, _| it.options.disable_scatters = true;
        "--opt=disable-loop-unroll", Switch, "Do not unroll loops", |it, _| it.options.code.unroll_loops = false;
        "--opt=disable-zmm", Switch, "Keep to 256-bit registers on AVX-512", |it, _| it.avoid_zmm = true;
        "--opt=reset-ftz-daz", Switch, "Flush subnormal numbers to zero during each call from C",
            |it, _| it.options.code.reset_ftz_daz = true;
    },
};

static LANGUAGE: Group = Group {
    title: "Language",
    is_for_run: false,
    flags: flags! {
        "--addressing", Value("{32,64}"), "Bits in `size_t`",
            |it, word| it.options.addressing_64 = choose(word, &[("32", false), ("64", true)])?;
        "--wrap-signed-int", Switch, "Signed overflow wraps", |it, _| it.options.wrap_signed_int = true;
        "--no-wrap-signed-int", Switch, "Signed overflow is undefined (default)", |it, _| it.options.wrap_signed_int = false;
        "--force-alignment", Value("BYTES"), "The alignment of memory from `new`",
            |it, word| it.options.force_alignment = Some(alignment(word)?);
        "--enable-llvm-intrinsics", Switch, "Allow calls of @llvm.NAME", |it, _| it.options.llvm_intrinsics = true;
        "--nostdlib", Switch, "Hide the standard library", |it, _| it.options.no_stdlib = true;
    },
};

static LINKING: Group = Group {
    title: "Linking",
    is_for_run: false,
    flags: flags! {
        "--pic", Switch, "Position-independent code", |it, _| it.options.code.pic = Pic::Small;
        "--PIC", Switch, "The same, with no limit on the global offset table", |it, _| it.options.code.pic = Pic::Large;
        "--mcmodel", Value("{small,large}"), "The code model",
            |it, word| it.options.code.code_model = choose(word, &[("small", CodeModel::Small), ("large", CodeModel::Large)])?;
        "-ffunction-sections", Switch, "Give each function a section", |it, _| it.options.code.function_sections = true;
        "-fno-function-sections", Switch, "Do not (default)", |it, _| it.options.code.function_sections = false;
        "--no-omit-frame-pointer", Switch, "Keep frame pointers", |it, _| it.options.code.keep_frame_pointer = true;
        "--stack-protector", Optional("{none,on,strong,all}"), "Check for overruns of the stack", |it, word| {
            use StackProtector::{All, None, On, Strong};
            let levels = [("", On), ("none", None), ("on", On), ("strong", Strong), ("all", All)];
            it.options.code.stack_protector = choose(word, &levels)?
        };
        "--sanitize", Value("{address}"), "Check accesses with the host program's AddressSanitizer",
            |it, word| it.options.code.sanitize_address = choose(word, &[("address", true)])?;
        "--internal-export-functions", Switch, "Other ISPC files may call export functions (default)",
            |it, _| it.options.no_internal_exports = false;
        "--no-internal-export-functions", Switch, "They may not", |it, _| it.options.no_internal_exports = true;
        "--symbol-prefix", Value("PREFIX"), "Start the symbols of functions with PREFIX; the header hides it",
            |it, prefix| it.options.symbol_prefix = prefix.into();
        "--darwin-version-min", Value("MAJOR.MINOR"), "The oldest macOS or iOS to run on; empty for none",
            |it, word| it.options.code.darwin_version_min = Some(darwin_version(word)?);
        "--dllexport", Switch, "On Windows, export functions from the DLL", |it, _| it.options.code.dllexport = true;
        "--vectorcall", Switch, "On Windows, use __vectorcall", |it, _| it.options.vectorcall = true;
        "--no-vectorcall", Switch, "Do not (default)", |it, _| it.options.vectorcall = false;
    },
};

static DIAGNOSTICS: Group = Group {
    title: "Diagnostics",
    is_for_run: false,
    flags: flags! {
        "--werror", Switch, "Fail on a warning", |it, _| it.options.warnings_are_errors = true;
        "--woff", Switch, "Give no warnings",
            |it, _| (it.options.warnings, it.reporter.hides_warnings) = (Warnings::None, true);
        "--wno-perf", Switch, "Give no warnings about slow code", |it, _| if it.options.warnings == Warnings::All {
            it.options.warnings = Warnings::NoPerformance
        };
        "--quiet", Switch, "Print no diagnostics", |it, _| it.reporter.is_quiet = true;
        "--error-limit", Value("COUNT"), "Print at most COUNT errors", |it, count| it.reporter.error_limit = Some(number(count)?);
        "--error-format", Value("{human,json}"), "With json, each diagnostic is an object on one line",
            |it, word| it.reporter.is_json = choose(word, &[("human", false), ("json", true)])?;
        "--colored-output", Switch, "Use colour off a terminal too", |it, _| it.reporter.forces_colour = true;
        "--dump-after", Value("PASS[,PASS...]"), "Print the IR after these passes, or after `all` stages",
            |it, names| it.options.dump_after.extend(names.split(',').map(String::from));
        "--skip-pass", Value("PASS[,PASS...]"), "Leave out these passes",
            |it, names| it.options.skip_passes.extend(names.split(',').map(String::from));
        "--passes", Value("PASS[,PASS...]"), "Run only these passes, in this order",
            |it, names| it.options.only_passes.extend(names.split(',').map(String::from));
        "--time-passes", Switch, "Print the time that each step took", |it, _| it.time_passes = true;
    },
};

static RUN: Group = Group {
    title: "abreast run",
    is_for_run: true,
    flags: flags! {
        "--entry", Value("NAME"), "Call `export void NAME()`, not `run`", |it, name| it.interpretation.entry = name.into();
        "--threads", Value("COUNT"), "Threads for tasks and workgroups (default: one a core)",
            |it, count| it.threads = Some(number(count)?);
        "--interpret", Switch, "Interpret the program, at the width of any target", |it, _| it.interpret = true;
        "--check", Switch, "Interpret it, and stop at the first undefined behaviour", |it, _| (it.interpret, it.interpretation.check) = (true, true);
                "--allow-conflicts", Switch, "With --check, go on past conflicts between lanes or tasks", |it, _| it.interpretation.allows_conflicts = true;
        "--interpret-after", Value("PASS"), "Interpret it as this pass leaves it",
            |it, pass| (it.interpret, it.interpretation.after_pass) = (true, Some(pass.into()));
    },
};

static INFORMATION: Group = Group {
    title: "Information",
    is_for_run: false,
    flags: flags! {
        "--help" "--help-dev", Switch, "Print this", |it, _| it.command = Command::Print(Page::Help);
        "--version" "-v", Switch, "Print the version", |it, _| it.command = Command::Print(Page::Version);
        "--support-matrix", Switch, "Print the architectures of each target and operating system",
            |it, _| it.command = Command::Print(Page::SupportMatrix);
        "--list-passes", Switch, "Print the passes in their order", |it, _| it.command = Command::Print(Page::Passes);
        "--completions", Value("{bash,fish,zsh}"), "Print completions for a shell", |it, shell| {
            let shells = [("bash", Page::Bash), ("fish", Page::Fish), ("zsh", Page::Zsh)];
            it.command = Command::Print(choose(shell, &shells)?)
        };
        "--man-page", Switch, "Print the manual page", |it, _| it.command = Command::Print(Page::Manual);
    },
};

static OTHERS: Group = Group {
    title: "Taken from ispc's builds, and without effect",
    is_for_run: false,
    flags: flags! {
        "--opt=fast-masked-vload", Switch, "Loads never fault past an array's end", |_, _| {};
        "--opt=force-aligned-memory", Switch, "Unaligned instructions are as fast on aligned memory", |_, _| {};
        "--opt=disable-apx", Optional("LIST"), "APX instructions are never used", |_, list| {
            let features = ["egpr", "ndd", "push2pop2", "ppx", "ccmp", "cf", "nf", "zu", "jmpabs"].map(|it| (it, ()));
            list.split_terminator(',').try_for_each(|word| choose(word, &features))?
        };
        "--include-float16-conversions", Switch, "Conversions of float16 are always inline", |_, _| {};
        "--nowrap", Switch, "Messages are never wrapped", |_, _| {};
        "--discard-value-names" "--no-discard-value-names", Switch, "Values have no names", |_, _| {};

        "--dev-stub" "--host-stub", Optional(""), "", |_, _| unsupported("offload stubs")?;
        "--nanobind-wrapper", Optional(""), "", |_, _| unsupported("nanobind wrappers")?;
        "--sample-profiling-debug-info" "--profile-sample-use", Optional(""), "", |_, _| unsupported("sample profiles")?;
        "--instrument", Switch, "", |_, _| unsupported("instrumentation")?;
        "--emit-spirv" "--emit-zebin", Switch, "", |_, _| unsupported("GPU targets")?;
    },
};

fn unsupported(feature: &str) -> Result<(), String> {
    Err(format!("abreast does not support {feature}"))
}

fn parse<T: FromStr<Err = crate::target::Error>>(name: &str) -> Result<T, String> {
    name.parse::<T>().map_err(|error| error.to_string())
}

fn alignment(word: &str) -> Result<u32, String> {
    Some(number::<u32>(word)?).filter(|bytes| bytes.is_power_of_two()).ok_or(format!("{word} is not a power of two"))
}

fn darwin_version(word: &str) -> Result<String, String> {
    let is_number = |part: &str| !part.is_empty() && part.len() <= 3 && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_valid = word.is_empty() || word.splitn(3, '.').all(is_number);
    is_valid.then(|| word.to_owned()).ok_or(format!("`{word}` is not a version such as 12.0"))
}

fn math_lib(word: &str) -> Result<MathLib, String> {
    match word {
        "svml" => Err("abreast does not support `svml`; its default math functions are vector code too".into()),
        _ => choose(word, &[("default", MathLib::Default), ("fast", MathLib::Fast), ("system", MathLib::System)]),
    }
}

/// As in ispc, one `-I` may list several folders in the manner of `PATH`.
fn include_folders(list: &str) -> Vec<std::path::PathBuf> {
    if std::path::Path::new(list).is_dir() { vec![list.into()] } else { std::env::split_paths(list).collect() }
}
