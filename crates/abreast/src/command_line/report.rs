//! Prints diagnostics to standard error.

use std::io::{IsTerminal, Write};

use crate::{Diagnostic, Place, Report, Severity};
use serde_json::{Value, json};

pub enum Failure {
    /// A fault of the arguments or of the machine.
    Message(String),
    Compilation(crate::Error),
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Message(message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Failure {
        Failure::Message(message.into())
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Failure {
        Failure::Compilation(error)
    }
}

#[derive(Default)]
pub struct Reporter {
    pub is_quiet: bool,
    pub is_json: bool,
    pub hides_warnings: bool,
    pub forces_colour: bool,
    pub error_limit: Option<usize>,
}

impl Reporter {
    pub fn uses_colour(&self) -> bool {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        self.forces_colour || (std::io::stderr().is_terminal() && !is_refused && !self.is_json)
    }

    pub fn failure(&self, failure: &Failure) {
        match failure {
            Failure::Message(message) => self.print(&[Diagnostic::new(Severity::Error, message, self.uses_colour())]),
            Failure::Compilation(error) => self.print(&error.diagnostics),
        }
    }

    /// A warning about the arguments.
    pub fn warning(&self, message: &str) {
        if !self.hides_warnings {
            self.print(&[Diagnostic::new(Severity::Warning, message, self.uses_colour())]);
        }
    }

    /// The warnings and dumps of a compilation that succeeded, and if wanted its times.
    pub fn success(&self, report: &Report, with_times: bool) {
        self.print(&report.warnings);
        write(&report.dumps);
        if with_times {
            let total = report.times.iter().map(|&(_, time)| time).sum();
            for (step, time) in report.times.iter().chain([&("total", total)]) {
                write(&format!("{:10.1} ms  {step}\n", time.as_secs_f64() * 1e3));
            }
        }
    }

    fn print(&self, diagnostics: &[Diagnostic]) {
        let mut errors = 0;
        for diagnostic in diagnostics.iter().filter(|_| !self.is_quiet) {
            errors += usize::from(diagnostic.severity == Severity::Error);
            if self.error_limit.is_some_and(|limit| errors > limit) {
                break;
            }
            let text = match &diagnostic.place {
                _ if self.is_json => to_json(diagnostic).to_string(),
                Some(place) if !std::io::stderr().is_terminal() && !self.forces_colour => for_tools(diagnostic, place),
                _ => diagnostic.rendered.clone(),
            };
            write(&format!("{text}\n"));
        }
    }
}

/// With the first line that the matchers of editors and build systems read.
fn for_tools(diagnostic: &Diagnostic, Place { file, line, column }: &Place) -> String {
    let (severity, suffix) = match diagnostic.severity {
        Severity::Error => ("error", ""),
        Severity::Warning => ("warning", ""),
        Severity::Performance => ("warning", " [performance]"),
    };
    let source =
        diagnostic.rendered.split_inclusive('\n').skip_while(|it| !it.trim_start().starts_with("--> ")).skip(1);
    format!("{file}:{line}:{column}: {severity}: {}{suffix}\n{}", diagnostic.message, source.collect::<String>())
}

/// Unlike `eprint!`, does not panic when standard error is closed: there is nowhere left to complain.
pub fn write(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn to_json(diagnostic: &Diagnostic) -> Value {
    let place =
        |place: &Option<Place>| place.as_ref().map(|it| json!({"file": it.file, "line": it.line, "column": it.column}));
    let notes: Vec<Value> =
        diagnostic.notes.iter().map(|note| json!({"message": note.message, "place": place(&note.place)})).collect();
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Performance => "performance",
    };
    json!({
        "severity": severity,
        "message": diagnostic.message,
        "place": place(&diagnostic.place),
        "notes": notes,
        "rendered": diagnostic.rendered,
    })
}
