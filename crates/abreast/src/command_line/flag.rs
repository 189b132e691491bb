//! A row of the table of flags.

use crate::command_line::invocation::Invocation;

pub struct Flag {
    pub names: &'static [&'static str],
    pub form: Form,
    /// Empty for a flag that `--help` leaves out.
    pub help: &'static str,
    pub apply: fn(&mut Invocation, &str) -> Result<(), String>,
}

/// How a flag takes its value, and what `--help` calls the value.
#[derive(Clone, Copy)]
pub enum Form {
    Switch,
    /// `--flag=VALUE` or `--flag VALUE`.
    Value(&'static str),
    /// `--flag` or `--flag=VALUE`.
    Optional(&'static str),
    /// `-FVALUE` or `-F VALUE`.
    Prefix(&'static str),
}

pub struct Group {
    pub title: &'static str,
    /// Whether only `abreast run` takes its flags.
    pub is_for_run: bool,
    pub flags: &'static [Flag],
}

/// Rows of `names, form, help, |invocation, value| effect;`. An effect may use `?`.
macro_rules! flags {
    ($($($name:literal)+, $form:expr, $help:literal, |$invocation:pat_param, $value:pat_param| $effect:expr;)*) => {
        &[$($crate::command_line::flag::Flag {
            names: &[$($name),+],
            form: $form,
            help: $help,
            apply: |$invocation, $value| {
                $effect;
                Ok(())
            },
        }),*]
    };
}

pub(super) use flags;
