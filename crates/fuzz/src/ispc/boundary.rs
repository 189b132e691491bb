//! Calls of exported functions, which the host makes from C where the program is linked with one.

use super::{Generator, Number, Type, Variable, as_integer};
use crate::tree::Node;

/// Starts a line of a program that belongs to its host.
const FOR_HOST: &str = "// C: ";

/// The C program that runs this ISPC program and its tasks.
pub fn host(source: &str) -> String {
    let lines = source.lines().filter_map(|line| line.strip_prefix(FOR_HOST));
    lines.fold(include_str!("host.c").to_owned(), |host, line| host + line + "\n")
}

impl Generator {
    /// The declarations for a call whose text is both C and ISPC, and the statement that makes it.
    pub(super) fn call_from_c(&mut self, c_declarations: &str, call: &str) -> (Node, Node) {
        let name = self.name("host");
        let host = format!("extern \"C\" void {name}();\n{FOR_HOST}void {name}(void) {{ {c_declarations}{call}; }}");
        (Node::statement(host, []), Node::statement(format!("from_c({name}, {call});"), []))
    }

    /// Two exported functions, of which one returns a vector or a struct and the other shows several.
    pub(super) fn exports_by_value(&mut self) -> Option<(Node, Node)> {
        let vector = self.random.choice(&self.vectors).cloned().filter(|_| self.random.bool())?;
        let structure = self.structs.iter().find(|it| it.holds(&vector)).cloned();
        let ty = structure.filter(|_| self.random.bool()).unwrap_or(vector);
        let (make, take, number) = (self.name("make"), self.name("take"), self.number());
        let initialiser = self.scoped(|it| {
            it.scope.variables = vec![Variable::local("a", Type::Number(number), true, true)];
            it.initialiser(&ty, true, true)
        });
        let maker =
            format!("{}(uniform {number} a) {{\nuniform {} = §;\nreturn v;\n}}", ty.declare(&make), ty.declare("v"));
        // Nine are more than there are registers for.
        let names: Vec<String> = (0..self.pick(&[1, 2, 3, 9])).map(|_| self.name("a")).collect();
        let parameters: Vec<String> = names.iter().map(|name| format!("uniform {}", ty.declare(name))).collect();
        let leaves = names.iter().rev().take(2).flat_map(|name| ty.leaves(name));
        let terms = (1..).zip(leaves).map(|(index, (leaf, it))| format!("(uint64){} * {index}", as_integer(&leaf, it)));
        let sum = terms.collect::<Vec<_>>().join(" + ");
        let taker = format!("{take}({}) {{\nprint(\"%\\n\", {sum});\n}}", parameters.join(", "));
        let arguments: Vec<String> = (0..names.len()).map(|index| format!("{make}({index})")).collect();
        let (host, call) = self.call_from_c("", &format!("{take}({})", arguments.join(", ")));
        let functions = Node::statement(format!("export uniform {maker}\nexport void {taker}"), [initialiser]);
        Some((Node::block(vec![functions, host]), call))
    }
}

pub fn c_type(number: Number) -> String {
    match number {
        Number::Half => "_Float16".into(),
        Number::Float | Number::Double => number.to_string(),
        Number::Signed(_) | Number::Unsigned(_) => format!("{number}_t"),
    }
}
