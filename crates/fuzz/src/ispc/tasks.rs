//! Tasks whose results do not depend on their order: each writes a row of its own, or adds to a total.

use super::function::MOST_COST;
use super::types::variability;
use super::{Generator, Number, Scope, Type, Variable};
use crate::tree::{Node, Role};

/// What follows `launch`, and the number of tasks.
pub const COUNTS: [(&str, u32); 7] =
    [("", 1), ("[2]", 2), ("[3]", 3), ("[4]", 4), ("[2, 2]", 4), ("[1][3]", 3), ("[2, 1, 2]", 4)];
const MOST_TASKS: u32 = 4;

#[derive(Clone)]
pub struct Task {
    name: String,
    params: Vec<Variable>,
    cost: u32,
}

impl Generator {
    pub(super) fn task(&mut self) -> Node {
        let name = self.name("job");
        let params = self.several(1..=3, |it| {
            let (ty, is_uniform) = (it.element_type(), it.one_in(3));
            Variable { is_writable: !is_uniform, ..Variable::local(&it.name("a"), ty, is_uniform, is_uniform) }
        });
        (self.budget, self.cost) = (self.random.u32(1..=5), 1);
        let parts = self.independent(|it| {
            let globals = it.scope.variables.iter().map(|it| Variable { is_writable: false, ..it.clone() });
            it.scope =
                Scope { variables: globals.chain(params.clone()).collect(), is_traced: false, ..it.scope.clone() };
            for index in ["taskIndex", it.pick(&["taskIndex0", "taskIndex1", "taskIndex2", "taskCount", "taskCount1"])]
            {
                it.counter(&format!("(int32){index}"), Number::INT, true, true);
            }
            let mut body = Vec::new();
            while it.budget > 0 {
                body.push(it.statement());
            }
            [Node::block(body), it.value(Number::INT, false), it.value(Number::Unsigned(32), false)]
        });
        let declare = |it: &Variable| format!("{} {}", variability(it.is_uniform), it.ty.declare(&it.name));
        let head = format!("task void {name}({})", params.iter().map(declare).collect::<Vec<_>>().join(", "));
        let results = "job_rows[taskIndex][programIndex] = §;\natomic_add_global(&job_total, (varying uint32)§);";
        let globals = format!("uniform int32 job_rows[{MOST_TASKS}][64];\nuniform uint32 job_total;");
        self.tasks.push(Task { name, params, cost: self.cost });
        Node::statement(format!("{globals}\n{head} {{\n§{results}\n}}"), parts)
    }

    /// Until the `sync`, only what no task can see is changed.
    pub(super) fn launch(&mut self) -> Option<Node> {
        let Task { name, params, cost } = self.random.choice(&self.tasks)?.clone();
        let (counts, count) = self.pick(&COUNTS);
        self.cost += Some(cost * count * self.scope.trips).filter(|&cost| cost <= MOST_COST)?;
        let (mut statements, mut arguments) = (Vec::new(), Vec::new());
        for Variable { ty, is_uniform, .. } in params {
            arguments.push(match ty {
                Type::Number(number) => self.value(number, is_uniform),
                _ => self.whole_value(&ty, is_uniform, 1).unwrap_or_else(|| {
                    let name = self.name("v");
                    let declaration = format!("{} {} = §;", variability(is_uniform), ty.declare(&name));
                    statements.push(Node::statement(declaration, [self.initialiser(&ty, is_uniform, true)]));
                    Node::text(name)
                }),
            });
        }
        let arguments = Node::joined(Role::Fixed, ", ", arguments);
        let local = self.variable(|it| it.is_local && it.is_writable);
        let meanwhile = Node::block(Vec::from_iter(local.map(|it| self.assignment_to(it))));
        statements.push(Node::statement(format!("launch{counts} {name}(§);\n§sync;"), [arguments, meanwhile]));
        let row = self.random.u32(..count);
        statements.push(Node::statement(format!("show(job_rows[{row}][programIndex] ^ job_total);"), []));
        Some(Node::block(statements))
    }
}
