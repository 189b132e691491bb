//! Keeps glslang from comparing a struct that holds a `bool` where it lies in a buffer. There the `bool` is an integer,
//! and glslang aborts the process if the other operand's is not. The result of `?:` is a copy with true `bool`s.
//!
//! ```text
//! slots[i] == wanted    =>    ((0, true) ? slots[i] : slots[i]) == ((0, true) ? wanted : wanted)
//! ```

use std::ops::Range;

use crate::tokens::{self, Token, is_word};

/// In the text whose tree is read, each `==` and `!=` is on the line of this number plus twice its position.
/// Old versions of GLSL add one to the number of a `#line`.
const FIRST_MARK: usize = 1 << 28;
/// Comparisons within the operands of others double in size at each level.
const MOST_OPERAND_BYTES: usize = 1 << 20;

/// `tree_of` gives the syntax tree of a text as glslang prints it, which is all that it tells of types.
pub fn copy_operands(tokens: &mut [Token], tree_of: impl FnOnce(&str) -> String) -> Result<(), String> {
    if !has_struct_with_bool(tokens) {
        return Ok(());
    }
    let operators = comparisons_of_such_structs(&tree_of(&marked(tokens)));
    let operators = operators.into_iter().filter(|&at| tokens.get(at).is_some_and(is_comparison));
    let mut operands: Vec<Range<usize>> =
        operators.flat_map(|at| [operand_before(tokens, at), operand_after(tokens, at)]).flatten().collect();
    operands.sort_by_key(Range::len);
    for operand in operands {
        let copy = tokens[operand.clone()].iter().map(|token| token.mended.as_str()).collect::<Vec<_>>().join(" ");
        if copy.len() > MOST_OPERAND_BYTES {
            return Err("ERROR: comparisons of structs are nested too deeply".into());
        }
        // The comma keeps the condition from being folded.
        tokens[operand.start].mended.insert_str(0, &format!("((0, true) ? {copy} : "));
        tokens[operand.end - 1].mended.push(')');
    }
    Ok(())
}

fn is_comparison(token: &Token) -> bool {
    matches!(token.text, "==" | "!=")
}

fn has_struct_with_bool(tokens: &[Token]) -> bool {
    let mut structs = tokens.split(|token| token.text == "struct").skip(1);
    structs.any(|rest| {
        rest.iter().take_while(|it| it.text != "}").any(|it| matches!(it.text, "bool" | "bvec2" | "bvec3" | "bvec4"))
    })
}

fn marked(tokens: &[Token]) -> String {
    let piece = |(at, token): (usize, &Token)| match is_comparison(token) {
        true => format!("\n#line {}\n{}\n#line 1\n", FIRST_MARK + 2 * at, token.text),
        false => tokens::join(std::slice::from_ref(token)),
    };
    tokens.iter().enumerate().map(piece).collect()
}

/// A node is a line such as `0:12    Compare Equal ( temp bool)`, with two blanks for each level.
fn comparisons_of_such_structs(tree: &str) -> Vec<usize> {
    let nodes: Vec<(&str, usize, &str)> = (tree.lines().filter_map(|line| line.split_once(':')?.1.split_once(' ')))
        .map(|(line, rest)| (line, (rest.len() - rest.trim_start().len()).div_ceil(2), rest.trim_start()))
        .collect();
    let position = |(at, &(line, depth, text)): (usize, &(&str, usize, &str))| {
        let position = line.parse::<usize>().ok()?.checked_sub(FIRST_MARK).filter(|_| text.starts_with("Compare"))?;
        let mut operands = nodes[at + 1..].iter().take_while(|it| it.1 > depth).filter(|it| it.1 == depth + 1);
        operands.any(|(.., text)| text.contains("structure{") && text.contains("bool")).then_some(position / 2)
    };
    nodes.iter().enumerate().filter_map(position).collect()
}

/// No operator gives a struct, so an operand is names, dots and whatever is in brackets.
fn operand_length<'a>(texts: impl Iterator<Item = &'a str>, opening: [&str; 2], closing: [&str; 2]) -> usize {
    let mut depth = 0;
    let is_inside = |text: &&str| {
        if opening.contains(text) {
            depth += 1;
        } else if closing.contains(text) {
            depth -= 1;
            return depth >= 0;
        }
        depth > 0 || *text == "." || (is_word(text) && !matches!(*text, "return" | "else" | "do"))
    };
    texts.take_while(is_inside).count()
}

fn operand_before(tokens: &[Token], operator: usize) -> Option<Range<usize>> {
    let length = operand_length(tokens[..operator].iter().rev().map(|it| it.text), [")", "]"], ["(", "["]);
    (length > 0).then(|| operator - length..operator)
}

fn operand_after(tokens: &[Token], operator: usize) -> Option<Range<usize>> {
    let length = operand_length(tokens[operator + 1..].iter().map(|it| it.text), ["(", "["], [")", "]"]);
    (length > 0).then(|| operator + 1..operator + 1 + length)
}
