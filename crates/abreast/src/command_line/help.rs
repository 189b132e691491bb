//! What abreast says about itself: the help, the version, the manual page and shell completions.

use crate::Target;
use crate::target::{Arch, Cpu, Os, Request, target_names};

use crate::command_line::flag::{Flag, Form, Group};
use crate::command_line::flags::GROUPS;
use crate::command_line::invocation::Page;

const SUMMARY: &str = "compile ISPC programs and Vulkan shaders to native SIMD code";

const USAGES: [(&str, &str); 6] = [
    ("abreast FILE [OPTION]...", "Compile, as ispc does"),
    ("abreast run FILE [OPTION]...", "Compile in memory and run"),
    ("abreast explain FILE [OPTION]...", "Show what is costly, and what to change"),
    ("abreast vulkan PROGRAM [ARGUMENT]...", "Run a program with abreast as its Vulkan driver"),
    ("abreast lsp", "Serve an editor, on standard input and output"),
    ("abreast link FILE... -o FILE", "Join files of LLVM bitcode or text into one"),
];

const EXAMPLES: [&str; 4] = [
    "abreast blur.ispc --target=avx2-i32x8 --pic -o blur.o -h blur.h",
    "abreast blur.ispc --target=sse4,avx2,avx512skx-x16 --pic -o blur.o -h blur.h",
    "abreast blur.ispc --target=neon-i32x4 --emit-asm -o -",
    "abreast run test.ispc --check",
];

const ARGUMENTS: &str = "FILE may be `-` for standard input. @FILE and the variable ISPC_ARGS give more arguments.";

pub fn text(page: Page) -> String {
    match page {
        Page::Help => help(),
        Page::Version => version(),
        Page::SupportMatrix => support_matrix(),
        Page::Passes => crate::pass_list(),
        Page::Manual => man_page(),
        Page::Bash => bash(),
        Page::Fish => fish(),
        Page::Zsh => zsh(),
    }
}

/// Build scripts take the first version in this line for that of the language.
pub fn version() -> String {
    let (own, llvm) = (env!("CARGO_PKG_VERSION"), crate::llvm_version());
    format!("abreast (compatible with ISPC), 1.31.0 (abreast {own}, LLVM {llvm})\n")
}

fn shown(group: &'static Group) -> impl Iterator<Item = &'static Flag> {
    group.flags.iter().filter(|flag| !flag.help.is_empty())
}

fn all_shown() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|group| shown(group))
}

fn synopsis(flag: &Flag) -> String {
    let (names, last) = (flag.names.join(", "), flag.names[flag.names.len() - 1]);
    match flag.form {
        Form::Switch => names,
        Form::Value(value) if last.starts_with("--") => format!("{names}={value}"),
        Form::Value(value) | Form::Prefix(value) => format!("{names} {value}"),
        Form::Optional(value) => format!("{names}[{}{value}]", optional_separator(last)),
    }
}

fn optional_separator(name: &str) -> char {
    if name == "--opt=fast-math" { ':' } else { '=' }
}

/// The values that the word in a flag's synopsis stands for, where they can be listed.
fn choices(flag: &Flag) -> Vec<String> {
    let (Form::Value(value) | Form::Optional(value)) = flag.form else { return Vec::new() };
    if let Some(list) = value.strip_prefix('{') {
        return list.trim_end_matches('}').split(',').map(|word| word.trim().to_owned()).collect();
    }
    match value.split('[').next() {
        Some("TARGET") => target_names().collect(),
        Some("CPU") => Cpu::ALL.iter().map(|cpu| cpu.name().to_owned()).collect(),
        Some("OS") => Os::ALL.map(|os| os.name().to_owned()).into(),
        Some("PASS") => crate::pass_names().into_iter().map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// The words of synopses that stand for long lists, with the lists.
fn long_lists() -> impl Iterator<Item = (&'static str, Vec<String>)> {
    all_shown().filter_map(|flag| match flag.form {
        Form::Value(value) if !value.starts_with('{') => {
            Some((value.split('[').next()?, choices(flag))).filter(|(_, list)| !list.is_empty())
        }
        _ => None,
    })
}

fn help() -> String {
    let row = |left: &str, right: &str| match left.len() {
        ..36 => format!("  {left:36}{right}\n"),
        _ => format!("  {left}\n  {:36}{right}\n", ""),
    };
    let mut text = format!("{}\nUsage:\n", version());
    text.extend(USAGES.map(|(usage, meaning)| row(usage, meaning)));
    text += &format!("\n{ARGUMENTS}\n\nExamples:\n");
    text.extend(EXAMPLES.map(|example| format!("  {example}\n")));
    for group in GROUPS {
        text += &format!("\n{}:\n", group.title);
        text.extend(shown(group).map(|flag| row(&synopsis(flag), flag.help)));
    }
    for (word, list) in long_lists() {
        text += &format!("\n{word} is one of:\n");
        text.extend(list.chunks(6).map(|line| format!("  {}\n", line.join(", "))));
    }
    text
}

fn support_matrix() -> String {
    let row = |first: &str, cells: [String; Os::ALL.len()]| {
        format!("{first:16}{}", cells.map(|cell| format!(" | {cell:12}")).concat()).trim_end().to_owned() + "\n"
    };
    let architectures = |name: &str, os| {
        let exists = |&arch: &Arch| {
            Target::resolve(Request { name: Some(name), arch: Some(arch), os: Some(os), cpu: None }).is_ok()
        };
        Arch::ALL.into_iter().filter(exists).map(Arch::name).collect::<Vec<_>>().join(", ")
    };
    let mut text = row("", Os::ALL.map(|os| os.name().to_owned()));
    text.extend(target_names().map(|name| row(&name, Os::ALL.map(|os| architectures(&name, os)))));
    text
}

fn man_page() -> String {
    let roff = |text: &str| format!("\\&{}", text.replace('\\', "\\e").replace('-', "\\-"));
    let item = |term: &str, meaning: &str| format!(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
    let mut text = format!(".TH ABREAST 1\n.SH NAME\nabreast \\- {SUMMARY}\n.SH SYNOPSIS\n");
    text.extend(USAGES.map(|(usage, meaning)| item(usage, meaning)));
    text += &format!(".PP\n{}\n.SH OPTIONS\n", roff(ARGUMENTS));
    for group in GROUPS {
        text += &format!(".SS {}\n", group.title);
        text.extend(shown(group).map(|flag| item(&synopsis(flag), flag.help)));
    }
    text += ".SH VALUES\n";
    text.extend(long_lists().map(|(word, list)| item(word, &list.join(", "))));
    text += ".SH EXAMPLES\n.nf\n";
    text.extend(EXAMPLES.map(|example| roff(example) + "\n"));
    text + ".fi\n"
}

/// Each whole argument that a flag can be, with its help.
fn completions() -> impl Iterator<Item = (String, &'static str)> {
    all_shown().flat_map(|flag| {
        let choices = choices(flag);
        flag.names.iter().flat_map(move |&name| {
            let with_values = choices.iter().map(|choice| format!("{name}{}{choice}", optional_separator(name)));
            let is_bare = choices.is_empty() || matches!(flag.form, Form::Optional(_));
            let words: Vec<String> = is_bare.then(|| name.to_owned()).into_iter().chain(with_values).collect();
            words.into_iter().map(|word| (word, flag.help))
        })
    })
}

fn completion_words() -> String {
    completions().map(|(word, _)| word).collect::<Vec<_>>().join(" ")
}

fn bash() -> String {
    // Bash splits words at `=` and `:`, and replaces only the last part.
    let function = r#"    local word=${COMP_LINE:0:COMP_POINT}
    word=${word##* }
    [[ $word == -* ]] || return
    COMPREPLY=($(compgen -W "$words" -- "$word"))
    COMPREPLY=("${COMPREPLY[@]#"${word%"${word##*[=:]}"}"}")"#;
    format!(
        "_abreast() {{\n    local words='{}'\n{function}\n}}\ncomplete -o default -F _abreast abreast\n",
        completion_words()
    )
}

fn zsh() -> String {
    format!("#compdef abreast\nif [[ $PREFIX == -* ]]; then compadd -- {}; else _files; fi\n", completion_words())
}

fn fish() -> String {
    let line = |(word, help): (String, &str)| {
        let help = help.replace('\'', "\\'");
        format!("complete -c abreast -n 'string match -q -- \"-*\" (commandline -ct)' -a '{word}' -d '{help}'\n")
    };
    completions().map(line).collect()
}
