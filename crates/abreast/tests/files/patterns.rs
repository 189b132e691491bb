//! `CHECK`, `CHECK-NOT` and `CHECK-COUNT-N` lines.

#[derive(Clone)]
pub struct Pattern {
    text: String,
    /// How many lines between the neighbouring `CHECK`s match. `None` for a `CHECK`.
    count: Option<usize>,
}

impl Pattern {
    pub fn new(keyword: &str, text: &str) -> Option<Pattern> {
        let count = match keyword.strip_prefix("CHECK")? {
            "" => None,
            "-NOT" => Some(0),
            suffix => Some(suffix.strip_prefix("-COUNT-")?.parse().ok()?),
        };
        Some(Pattern { text: single_spaced(text), count }).filter(|_| !text.is_empty())
    }

    /// `.*` stands for any text, and `|` between spaces separates alternatives.
    fn matches(&self, line: &str) -> bool {
        let after = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
        self.text.split(" | ").any(|choice| choice.split(".*").try_fold(line, after).is_some())
    }
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn check(patterns: &[Pattern], output: &str) -> Result<(), String> {
    let lines: Vec<String> = output.lines().map(single_spaced).collect();
    let mut start = 0;
    for group in patterns.split_inclusive(|pattern| pattern.count.is_none()) {
        let end = match group.last().filter(|last| last.count.is_none()) {
            Some(next) => (start..lines.len())
                .find(|&index| next.matches(&lines[index]))
                .ok_or_else(|| format!("no `{}` after line {start} of:\n{output}", next.text))?,
            None => lines.len(),
        };
        for (pattern, count) in group.iter().filter_map(|pattern| Some((pattern, pattern.count?))) {
            let found = lines[start..end].iter().filter(|line| pattern.matches(line)).count();
            if found != count {
                return Err(format!(
                    "{found} of `{}`, not {count}, in lines {} to {end} of:\n{output}",
                    pattern.text,
                    start + 1
                ));
            }
        }
        start = end + 1;
    }
    Ok(())
}
