//! `//~ error: text` comments, and the diagnostics that they stand for.

const SEVERITIES: [&str; 3] = ["error", "warning", "performance warning"];

pub struct Diagnostic {
    pub severity: &'static str,
    /// 0 if it has no place.
    line: usize,
    text: String,
}

impl Diagnostic {
    fn parse(line: usize, text: &str) -> Option<Diagnostic> {
        let (severity, text) = text.trim().split_once(": ")?;
        Some(Diagnostic { severity: SEVERITIES.into_iter().find(|it| *it == severity)?, line, text: text.into() })
    }

    fn describes(&self, reported: &Diagnostic) -> bool {
        (self.severity, self.line) == (reported.severity, reported.line) && reported.text.contains(&self.text)
    }
}

/// Each `^` after `//~` moves the diagnostic a line up.
pub fn expected(source: &str) -> Result<Vec<Diagnostic>, String> {
    let comments =
        (1..).zip(source.lines()).flat_map(|(number, line)| line.split("//~").skip(1).map(move |it| (number, it)));
    let parse = |(number, comment): (usize, &str)| {
        let text = comment.trim_start_matches('^');
        Diagnostic::parse(number - (comment.len() - text.len()), text)
            .ok_or(format!("line {number}: a bad `//~` comment"))
    };
    comments.map(parse).collect()
}

fn reported(stderr: &str) -> Vec<Diagnostic> {
    let with_place = |title: &str| {
        let (place, rest) = title.split_once(": ")?;
        let rest = rest.strip_suffix(" [performance]").map_or(rest.to_owned(), |it| format!("performance {it}"));
        Diagnostic::parse(place.rsplit(':').nth(1)?.parse().ok()?, &rest).filter(|_| !place.contains(' '))
    };
    stderr.lines().filter_map(|title| with_place(title).or_else(|| Diagnostic::parse(0, title))).collect()
}

/// Every error must be expected, and so must every warning of a severity that the file mentions.
pub fn check(expected: &[Diagnostic], stderr: &str) -> Result<(), String> {
    let reported = reported(stderr);
    let missing = expected.iter().find(|it| !reported.iter().any(|reported| it.describes(reported)));
    let counts =
        |it: &&Diagnostic| it.severity == "error" || expected.iter().any(|other| other.severity == it.severity);
    let extra = reported.iter().filter(counts).find(|it| !expected.iter().any(|expected| expected.describes(it)));
    match missing.map(|it| ("missing", it)).or(extra.map(|it| ("unexpected", it))) {
        Some((what, it)) => Err(format!("{what} {} at line {}: {}\n{stderr}", it.severity, it.line, it.text)),
        None => Ok(()),
    }
}
