//! Functions that are one `foreach` over tables, as most real kernels are.

use std::rc::Rc;

use super::expression::cast;
use super::{Generator, LINEAR_END, MOST_STRIDE, Number, TABLE_LENGTH, Type, Variable, element_leaves};
use crate::tree::Node;

impl Generator {
    /// A function that computes independent elements of one table from another, and a call of it. Only such loops
    /// have their gangs interleaved.
    pub(super) fn map(&mut self) -> Option<(Node, Node)> {
        let is_table = |it: &Variable| matches!(it.ty, Type::Array(_, TABLE_LENGTH));
        let to = self.variable(|it| is_table(it) && it.is_writable)?;
        let from = self.variable(|it| is_table(it) && it.name != to.name)?;
        let (name, count) = (self.name("map"), self.random.u32(LINEAR_END / 2..LINEAR_END));
        let share = if self.random.bool() { 1 } else { self.random.u32(1..=MOST_STRIDE) };
        let has_twin = self.has_twin;
        // Some loops only look independent: their gangs meet in the table, or their lanes look at one another.
        let share = (has_twin || !self.one_in(6)).then_some(share);
        let body = self.independent(|it| {
            it.scope.variables.retain(|variable| !is_table(variable));
            it.scope.variables.push(Variable { name: "from".into(), is_writable: false, share: None, ..from.clone() });
            it.counter("i", Number::INT, false, false);
            (it.scope.linear, it.scope.may_continue, it.scope.trips) = (vec!["i".into()], true, 4);
            let to = Variable { name: "to".into(), share, ..to.clone() };
            Node::block(if it.random.bool() { it.any_body(to) } else { it.short_body(to, &from, !has_twin) })
        });
        let head =
            format!("void {name}(uniform {}, uniform {}, uniform int n)", to.ty.declare("to"), from.ty.declare("from"));
        // What each lane carries from gang to gang depends on their order.
        let (leaf, _) = element_leaves(&Variable { name: "from".into(), ..from.clone() }).swap_remove(0);
        let [before, step, after] = match self.pick(&["", "if (i % 3 != 1) ", "if (i < 40) "]) {
            _ if has_twin || self.random.bool() => Default::default(),
            test => [
                "uint32 carried = 1;\n".into(),
                format!("{test}carried = carried * 3 + ({leaf} > 0 ? (uint32)i : 7u);\n"),
                "show(carried);\n".into(),
            ],
        };
        let end = if self.one_in(4) { count.to_string() } else { "n".into() };
        let text = format!("static noinline {head} {{\n{before}foreach (i = 0 ... {end}) {{\n{step}§}}\n{after}}}");
        let function = Node::statement(text, [body])
            .in_c(format!("{head} {{\nfor (int i = 0; i < n; ++i) {{\nprogramIndex = i % programCount;\n§}}\n}}"));
        Some((function, Node::statement(format!("{name}({}, {}, {count});", to.name, from.name), [])))
    }

    fn any_body(&mut self, to: Variable) -> Vec<Node> {
        self.budget = self.random.u32(1..=8);
        let mut body = self.several(1..=3, Self::declaration);
        self.scope.variables.extend(self.random.bool().then(|| to.clone()));
        while self.budget > 0 {
            body.push(self.statement());
        }
        body.extend(self.several(1..=3, |it| it.assignment_to(to.clone())));
        body
    }

    /// A few elements, perhaps summed in a loop and weighted: what is worth running several gangs at a time.
    fn short_body(&mut self, to: Variable, from: &Variable, may_cross_lanes: bool) -> Vec<Node> {
        let (leaf, number) = element_leaves(&Variable { name: "from".into(), ..from.clone() }).swap_remove(0);
        let stride = if self.random.bool() { 1 } else { self.random.u32(1..=MOST_STRIDE) };
        let element = |offset: &str| leaf.replace("[i]", &format!("[{stride} * i + {offset}]"));
        let (names, mut body) = (self.several(1..=3, |it| it.name("v")), Vec::new());
        for (offset, name) in names.iter().enumerate() {
            body.push(Node::fixed(format!("{number} {name} = {};\n", element(&offset.to_string())), []));
        }
        let first = &names[0];
        if may_cross_lanes && self.one_in(4) {
            body.push(Node::statement(format!("{first} = max({first}, broadcast({first}, 0));"), []));
        }
        if number.bits().is_none_or(|bits| bits > 16) || self.one_in(4) {
            let step = match number.bits() {
                Some(bits) => format!("({number})((uint{bits}){first} * 3 + (uint{bits}){})", element("k")),
                None => format!("({number}){} + {}", self.product(number, &format!("{first} * 0.5f")), element("k")),
            };
            let iterations = self.small(7, true, 0);
            body.push(Node::statement(format!("for (uniform int k = 0; k < §; ++k) {first} = {step};"), [iterations]));
        }
        self.scope.variables.clear();
        self.scope.variables.extend(names.iter().map(|name| Variable::local(name, Type::Number(number), false, false)));
        let (place, stored) = self.number_in(to.into(), false, 1);
        let value = match number.bits() {
            _ if place.part.gives_uniform() => self.value(stored, true),
            Some(..=16) => cast(self.weighted_sum(number, false, 0), Number::INT, stored),
            Some(_) => cast(Node::text(first), number, stored),
            None => cast(Node::text(number.clamped(first)), number, stored),
        };
        body.push(Node::statement("§ = §;", [place.node, value]));
        body
    }

    /// A function that packs some of its values at the start of a table, and a call that shows how many.
    pub(super) fn filter(&mut self) -> Option<(Node, Node)> {
        let of_ints = Type::Array(Rc::new(Type::Number(Number::INT)), TABLE_LENGTH);
        let to = self.variable(|it| it.is_writable && it.ty == of_ints).filter(|_| !self.has_twin)?.name;
        let (name, count) = (self.name("filter"), self.random.u32(..LINEAR_END));
        let parts = self.scoped(|it| {
            it.counter("i", Number::INT, false, false);
            it.scope.linear = vec!["i".into()];
            [it.condition(false, 1), if it.one_in(3) { Node::text("i") } else { it.value(Number::INT, false) }]
        });
        let step = format!("if (§) kept += packed_store_active(&{to}[kept], (varying int32)§);");
        let body = format!("uniform int kept = 0;\nforeach (i = 0 ... n) {{\n{step}\n}}\nreturn kept;");
        let function =
            Node::statement(format!("static noinline uniform int {name}(uniform int n) {{\n{body}\n}}"), parts);
        Some((function, Node::statement(format!("show({name}({count}));"), [])))
    }
}
