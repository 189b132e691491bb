//! Global variables other than the tables.

use std::rc::Rc;

use super::types::variability;
use super::{Generator, Number, Type, Variable};
use crate::tree::Node;

impl Generator {
    /// A uniform number that the compiler cannot know.
    pub(super) fn setting(&mut self) -> Node {
        let local = Variable::local(&self.name("u"), Type::Number(Number::INT), true, true);
        let declaration = format!("uniform int32 {} = {};", local.name, self.random.i32(-3..40));
        self.scope.variables.push(Variable { is_local: false, is_writable: false, ..local });
        Node::statement(declaration, [])
    }

    /// Small enough to be held in registers.
    pub(super) fn lookup_table(&mut self) -> Node {
        let (number, length) = (self.number(), self.pick(&[2, 3, 4, 8, 13, 16, 32, 64]));
        let local = Variable::local(&self.name("s"), Type::Array(Rc::new(Type::Number(number)), length), true, true);
        let entries: Vec<String> = (0..length).map(|_| number.constant(self.random.i64(-300..300))).collect();
        let storage = self.pick(&["static ", "static ", "static ", ""]);
        let declaration = format!("{storage}uniform {} = {{ {} }};", local.ty.declare(&local.name), entries.join(", "));
        self.scope.variables.push(Variable { is_local: false, is_writable: false, ..local });
        Node::statement(declaration, [])
    }

    pub(super) fn globals(&mut self) -> Vec<Node> {
        // What several targets share must have one size.
        let storage = if self.has_several_targets { "static " } else { "" };
        let mut items = vec![Node::statement(format!("{storage}uint32 trace;\nuniform uint32 gang_trace;"), [])];
        let rarity = if self.has_several_targets { 2 } else { 8 };
        items.extend(self.one_in(rarity).then(|| self.varying_constant()));
        if !self.has_twin {
            items.extend(self.several(0..=2, |it| it.global(storage)));
            items.extend(self.one_in(rarity).then(|| self.pointer_to_static()));
        }
        items
    }

    pub(super) fn global(&mut self, storage: &str) -> Node {
        let local = Variable::local(&self.name("g"), Type::Number(self.number()), self.random.bool(), true);
        let declaration = format!("{storage}{} {} = 3;", variability(local.is_uniform), local.ty.declare(&local.name));
        self.scope.variables.push(Variable { is_local: false, ..local });
        Node::statement(declaration, [])
    }

    fn varying_constant(&mut self) -> Node {
        let (name, number) = (self.name("K"), self.number());
        self.counter(&name, number, false, true);
        Node::statement(format!("const {number} {name} = {};", number.constant(self.random.i64(-300..300))), [])
    }

    /// A `static` array, and a global that starts as the address of one of its elements.
    fn pointer_to_static(&mut self) -> Node {
        let (array, pointer, number) = (self.name("s"), self.name("q"), self.number());
        let names = [
            (array.clone(), Type::Array(Rc::new(Type::Number(number)), 3)),
            (format!("(*{pointer})"), Type::Number(number)),
        ];
        let variables = names.map(|(name, ty)| Variable { is_local: false, ..Variable::local(&name, ty, true, true) });
        self.scope.variables.extend(variables);
        let target = format!("static uniform {number} {array}[3] = {{ 1, 2, 3 }};");
        Node::statement(
            format!("{target}\nuniform {number} * uniform {pointer} = &{array}[{}];", self.random.u32(..3)),
            [],
        )
    }
}
