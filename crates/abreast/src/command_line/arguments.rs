//! Reads the arguments, from the command line, `ISPC_ARGS` and `@FILE`s, by the table of flags.

use std::collections::VecDeque;

use crate::Source;

use crate::command_line::flag::{Flag, Form};
use crate::command_line::flags;
use crate::command_line::invocation::{Command, Invocation};
use crate::command_line::link;
use crate::command_line::words::suggestion;

/// `@FILE` arguments in one command line.
const MOST_ARGUMENT_FILES: usize = 100;

pub fn read(invocation: &mut Invocation) -> Result<(), String> {
    apply(gather()?, invocation)
}

pub fn apply(mut arguments: VecDeque<String>, invocation: &mut Invocation) -> Result<(), String> {
    if arguments.pop_front_if(|first| first == "run").is_some() {
        invocation.command = Command::Run;
    } else if arguments.pop_front_if(|first| first == "explain").is_some() {
        invocation.command = Command::Explain;
    } else if arguments.pop_front_if(|first| first == "link").is_some() {
        invocation.command = Command::Link(Vec::new());
    }
    while let Some(argument) = arguments.pop_front()
        && !matches!(invocation.command, Command::Print(_))
    {
        if argument.starts_with('-') && argument != "-" {
            apply_flag(&argument, &mut arguments, invocation)?;
        } else if argument.is_empty() {
            // Build systems leave these where a variable is empty.
        } else if let Command::Link(inputs) = &mut invocation.command {
            inputs.push(argument.into());
        } else if let Some(first) = invocation.input.replace(argument.clone()) {
            return Err(format!("two input files, `{first}` and `{argument}`; compile one at a time"));
        }
    }
    Ok(())
}

/// Every argument, with each `@FILE` replaced by what it holds.
fn gather() -> Result<VecDeque<String>, String> {
    let not_unicode = |argument: std::ffi::OsString| format!("the argument `{}` is not UTF-8", argument.display());
    let given = std::env::args_os().skip(1).map(|argument| argument.into_string().map_err(not_unicode));
    let mut pending = given.collect::<Result<VecDeque<_>, _>>()?;
    pending.extend(split(&std::env::var_os("ISPC_ARGS").unwrap_or_default().into_string().map_err(not_unicode)?));

    let (mut arguments, mut files) = (VecDeque::new(), 0);
    while let Some(argument) = pending.pop_front() {
        let Some(path) = argument.strip_prefix('@') else {
            arguments.push_back(argument);
            continue;
        };
        files += 1;
        if files > MOST_ARGUMENT_FILES {
            return Err(format!(
                "`@{path}` passes the limit of {MOST_ARGUMENT_FILES} argument files; does it name itself?"
            ));
        }
        let text = Source::file(path).and_then(|file| file.to_text());
        let text = text.map_err(|error| format!("cannot read the arguments in `{path}`: {error}"))?;
        split(&text).into_iter().rev().for_each(|argument| pending.push_front(argument));
    }
    Ok(arguments)
}

/// Splits at white space outside quotes. A backslash escapes only a quote or a space, so Windows paths stay whole.
pub fn split(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let last = words.len() - 1;
        match character {
            '\\' => words[last].push(characters.next_if(|next| matches!(next, '"' | '\'' | ' ')).unwrap_or('\\')),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote.is_none() && character.is_ascii_whitespace() => words.push(String::new()),
            _ => words[last].push(character),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn apply_flag(argument: &str, rest: &mut VecDeque<String>, invocation: &mut Invocation) -> Result<(), String> {
    let Some((flag, name, attached)) = find(argument) else {
        let name = argument.split_once('=').map(|(name, _)| name).filter(|&name| name != "--opt").unwrap_or(argument);
        let names = flags::all().flat_map(|flag| flag.names).map(|name| name.to_string());
        return Err(format!("unknown option `{name}`{}", suggestion(name, names)));
    };
    let value = match (flag.form, attached) {
        (Form::Switch, Some(_)) => return Err(format!("`{name}` takes no value")),
        (Form::Switch | Form::Optional(_), attached) => attached.unwrap_or("").to_owned(),
        (_, Some(value)) => value.to_owned(),
        (Form::Value(what) | Form::Prefix(what), None) => {
            rest.pop_front().ok_or_else(|| format!("`{name}` needs a value: {what}"))?
        }
    };
    if flags::is_for_run(flag) && invocation.command != Command::Run {
        return Err(format!("`{name}` is an option of `abreast run`"));
    }
    if matches!(invocation.command, Command::Link(_)) && !link::FLAGS.contains(&flag.names[0]) {
        return Err(format!("`{name}` is not an option of `abreast link`, which takes {}", link::FLAGS.join(", ")));
    }
    (flag.apply)(invocation, &value).map_err(|problem| format!("`{name}`: {problem}"))
}

/// The flag that an argument is, the name by which it is called, and the value attached to it.
fn find(argument: &str) -> Option<(&'static Flag, &'static str, Option<&str>)> {
    let named = || flags::all().flat_map(|flag| flag.names.iter().map(move |&name| (flag, name)));
    let whole = named().find(|&(_, name)| name == argument).map(|(flag, name)| (flag, name, None));
    whole.or_else(|| {
        named().find_map(|(flag, name)| {
            let rest = argument.strip_prefix(name)?;
            let value = match flag.form {
                Form::Prefix(_) => rest,
                _ => rest.strip_prefix(if name.contains('=') { ['=', ':'] } else { ['='; 2] })?,
            };
            Some((flag, name, Some(value)))
        })
    })
}
