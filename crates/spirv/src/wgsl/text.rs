//! Rewrites the source for naga, and leaves every position in it as it was.

/// Extensions that naga refuses by name, each with its directive and a shorter one that naga takes.
const EXTENSIONS: [(&str, &str, &str); 2] =
    [("enable", "subgroups", "f16"), ("requires", "unrestricted_pointer_parameters", "pointer_composite_access")];

const ELECT: &str = "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }\n";

pub fn for_naga(source: &str) -> String {
    let (mut text, tokens) = (source.to_owned(), tokens(source));
    for statement in tokens.split(|&(_, token)| token == ";") {
        let [(_, keyword), names @ ..] = statement else { continue };
        for &(at, name) in names {
            if let Some((.., other)) = EXTENSIONS.iter().find(|it| (it.0, it.1) == (keyword, name)) {
                text.replace_range(at..at + name.len(), &format!("{other:0$}", name.len()));
            }
        }
    }
    let has = |first, second| tokens.windows(2).any(|pair| (pair[0].1, pair[1].1) == (first, second));
    if has("subgroupElect", "(") && !has("fn", "subgroupElect") {
        text += ELECT;
    }
    text
}

/// The words and other characters outside comments, each with its position.
fn tokens(source: &str) -> Vec<(usize, &str)> {
    let (mut tokens, mut at, mut open_comments) = (Vec::new(), 0, 0);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        at += if rest.starts_with("/*") {
            open_comments += 1;
            2
        } else if open_comments > 0 && rest.starts_with("*/") {
            open_comments -= 1;
            2
        } else if open_comments > 0 || first.is_whitespace() {
            first.len_utf8()
        } else if rest.starts_with("//") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else {
            let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
            let length = word.max(first.len_utf8());
            tokens.push((at, &rest[..length]));
            length
        };
    }
    tokens
}
