//! Making a failing program smaller. A step that breaks the program is refused like any other that loses the failure.

use crate::tree::{Language, Node, Role};

/// Statements go first, since each takes many expressions with it.
pub fn shrink(program: &mut Node, still_fails: &mut dyn FnMut(&Node) -> bool) {
    for expressions_too in [false, true, false] {
        Shrinker { program, still_fails, expressions_too }.visit(&mut Vec::new());
    }
}

struct Shrinker<'a> {
    program: &'a mut Node,
    still_fails: &'a mut dyn FnMut(&Node) -> bool,
    expressions_too: bool,
}

impl Shrinker<'_> {
    fn at(&mut self, path: &[usize]) -> &mut Node {
        path.iter().fold(self.program, |node, &index| &mut node.children[index])
    }

    /// Goes backward, so that uses are removed before their declarations.
    fn visit(&mut self, path: &mut Vec<usize>) {
        let expressions_too = self.expressions_too;
        while smaller(self.at(path), expressions_too).into_iter().any(|candidate| self.accepts(path, candidate)) {}
        for index in (0..self.at(path).children.len()).rev() {
            path.push(index);
            self.visit(path);
            path.pop();
        }
    }

    fn accepts(&mut self, path: &[usize], candidate: Node) -> bool {
        let old = std::mem::replace(self.at(path), candidate);
        let fails = (self.still_fails)(self.program);
        if !fails {
            *self.at(path) = old;
        }
        fails
    }
}

fn smaller(node: &Node, expressions_too: bool) -> Vec<Node> {
    let length = |node: &Node| node.source(Language::Own).len();
    let mut candidates = match node.role {
        Role::Statement => vec![Node::text("")],
        Role::Expression(number) if expressions_too => vec![Node::text(number.constant(1))],
        Role::Term(constant) if expressions_too => vec![Node::text(constant)],
        Role::Condition if expressions_too => vec![Node::text("true")],
        _ => return Vec::new(),
    };
    nearest(node, if node.role == Role::Statement { Role::Block } else { node.role }, &mut candidates);
    candidates.retain(|candidate| length(candidate) < length(node));
    candidates
}

fn nearest(node: &Node, role: Role, found: &mut Vec<Node>) {
    for child in &node.children {
        if child.role == role { found.push(child.clone()) } else { nearest(child, role, found) }
    }
}
