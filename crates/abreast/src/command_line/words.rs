//! The values of arguments.

use std::str::FromStr;

pub fn choose<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    choices.iter().find(|(name, _)| *name == word).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).filter(|name| !name.is_empty()).collect();
        format!("`{word}` is not one of {}", names.join(", "))
    })
}

pub fn number<T: FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is not a whole number in range"))
}

/// The end of a message about an unknown word.
pub fn suggestion(word: &str, known: impl Iterator<Item = String>) -> String {
    let nearest =
        known.map(|name| (strsim::damerau_levenshtein(word, &name), name)).min_by_key(|(distance, _)| *distance);
    match nearest {
        Some((distance, name)) if distance <= word.len() / 3 => format!("; did you mean `{name}`?"),
        _ => "; see `--help`".to_owned(),
    }
}
