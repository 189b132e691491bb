//! A program as nested pieces of text, which say how they may be made smaller.

use crate::ispc::Number;

/// Stands for the next child in a template.
const HOLE: char = '§';

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Keeps the program defined: a bound, a mask on an index, a loop's header.
    Fixed,
    /// May be removed, or replaced by a block inside it.
    Statement,
    Block,
    /// May be replaced by a constant, or by an expression of the same type inside it.
    Expression(Number),
    /// The same in GLSL, with that constant.
    Term(&'static str),
    Condition,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// ISPC or GLSL.
    Own,
    C,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub role: Role,
    template: String,
    /// For the C twin, where it differs.
    c_template: Option<String>,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(role: Role, template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node { role, template: template.into(), c_template: None, children: children.into() }
    }

    pub fn fixed(template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node::new(Role::Fixed, template, children)
    }

    pub fn text(text: impl Into<String>) -> Node {
        Node::fixed(text, [])
    }

    pub fn statement(template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node::new(Role::Statement, template.into() + "\n", children)
    }

    pub fn joined(role: Role, separator: &str, children: Vec<Node>) -> Node {
        Node::new(role, vec![HOLE.to_string(); children.len()].join(separator), children)
    }

    pub fn block(statements: Vec<Node>) -> Node {
        Node::joined(Role::Block, "", statements)
    }

    pub fn in_c(self, template: impl Into<String>) -> Node {
        Node { c_template: Some(template.into() + "\n"), ..self }
    }

    /// With `from` replaced throughout.
    pub fn replaced(self, from: &str, to: &str) -> Node {
        let children = self.children.into_iter().map(|child| child.replaced(from, to)).collect();
        Node { template: self.template.replace(from, to), children, ..self }
    }

    fn write(&self, language: Language, text: &mut String) {
        let template = self.c_template.as_ref().filter(|_| language == Language::C).unwrap_or(&self.template);
        for (index, piece) in template.split(HOLE).enumerate() {
            if index > 0 {
                self.children[index - 1].write(language, text);
            }
            *text += piece;
        }
    }

    /// The source text, indented by its braces.
    pub fn source(&self, language: Language) -> String {
        let (mut flat, mut depth) = (String::new(), 0);
        self.write(language, &mut flat);
        let indented = |line: &str| {
            depth -= usize::from(line.starts_with('}'));
            let line = format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with("{\n"));
            line
        };
        flat.lines().map(indented).collect()
    }
}
