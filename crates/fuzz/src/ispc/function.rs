//! Functions, and calls of them.

use super::types::{Signature, variability};
use super::{Function, Generator, Number, Type, Variable};
use crate::tree::{Node, Role};

/// No call is put where it would run more statements than this.
pub const MOST_COST: u32 = 2000;
const REFERENCE: &str = "&";
/// A recursive function calls itself once, at most this many levels deep.
const RECURSION_DEPTH: u32 = 3;

impl Signature {
    /// With these names, in order.
    fn parameters(&self, names: impl Iterator<Item = String>) -> String {
        let numbers = self.params.iter().map(|&(number, is_uniform)| format!("{} {number}", variability(is_uniform)));
        let pointer = self.pointer.map(|(number, kind)| format!("varying {number} {kind}"));
        numbers.chain(pointer).zip(names).map(|(ty, name)| format!("{ty} {name}")).collect::<Vec<_>>().join(", ")
    }
}

impl Generator {
    /// The first parameter is a varying `int32`.
    fn signature(&mut self) -> Signature {
        if let Some(last) = self.functions.last().cloned().filter(|_| self.one_in(3)) {
            return last.signature;
        }
        let params = [vec![(Number::INT, false)], self.several(0..=2, |it| (it.number(), it.one_in(3)))].concat();
        let kinds = ["* uniform", "* varying", REFERENCE];
        let pointer = (self.number(), self.pick(&kinds[..if self.has_twin { 2 } else { 3 }]));
        Signature { result: self.number(), params, pointer: self.random.bool().then_some(pointer) }
    }

    pub(super) fn function(&mut self) -> Node {
        let (name, signature) = (self.name("f"), self.signature());
        let names: Vec<String> = (0..=signature.params.len()).map(|_| self.name("a")).collect();
        (self.budget, self.cost) = (self.random.u32(2..=10), 1);
        let constant = self.one_in(5).then(|| self.name("N"));
        let body = self.scoped(|it| {
            if let Some(constant) = &constant {
                it.counter(constant, Number::INT, true, true);
            }
            it.function_body(constant.is_none().then_some(&name), &signature, &names)
        });
        let qualifier =
            self.pick(&["static ", "static ", "static inline ", "static noinline ", "static noinline ", ""]);
        let (result, parameters) = (signature.result, signature.parameters(names.into_iter()));
        let head = |first: &str| format!("{qualifier}varying {result} {name}({first}{parameters}) {{\n§}}");
        let function = match &constant {
            None => Node::statement(head(""), [body]),
            // Casts keep the type's own name, since one to a parameter would make its operand varying.
            Some(constant) => {
                let ty = self.name("T");
                let template =
                    Node::statement(format!("template <typename {ty}, int {constant}>\n{}", head("")), [body]);
                let generic = ["uniform", "varying"]
                    .iter()
                    .fold(template, |node, it| node.replaced(&format!("{it} {result} "), &format!("{it} {ty} ")));
                generic.in_c(format!("typedef {result} {ty};\n{}", head(&format!("int {constant}, "))))
            }
        };
        self.functions.push(Function { name, signature, is_template: constant.is_some(), cost: self.cost });
        function
    }

    /// A global whose initial value holds the address of a function. Calls of that function then go through it.
    pub(super) fn function_in_global(&mut self) -> Option<Node> {
        let index = self.random.choice(0..self.functions.len()).filter(|&it| !self.functions[it].is_template)?;
        let (global, Function { name, signature, .. }) = (self.name("c"), self.functions[index].clone());
        let (declarator, value, callee) = match self.random.bool() {
            true => (global.clone(), name, global),
            false => (format!("{global}[2]"), format!("{{ NULL, {name} }}"), format!("{global}[1]")),
        };
        self.functions[index].name = callee;
        let parameters = signature.parameters(std::iter::repeat(String::new()));
        Some(Node::statement(
            format!("varying {} (* uniform {declarator})({parameters}) = {value};", signature.result),
            [],
        ))
    }

    /// It may call itself, if it has its name.
    fn function_body(&mut self, name: Option<&String>, signature: &Signature, names: &[String]) -> Node {
        for (index, &(number, is_uniform)) in signature.params.iter().enumerate() {
            let param = Variable::local(&names[index], Type::Number(number), is_uniform, is_uniform);
            self.scope.variables.push(Variable { is_writable: index > 0 && !(is_uniform && self.has_twin), ..param });
        }
        if let (Some((number, kind)), Some(last)) = (signature.pointer, names.last()) {
            let pointee = if kind == REFERENCE { last.clone() } else { format!("(*{last})") };
            let pointee = Variable::local(&pointee, Type::Number(number), false, false);
            self.scope.variables.push(Variable { has_uniform_address: kind != "* varying", ..pointee });
        }
        self.scope.may_return = Some(signature.result);
        let mut body = Vec::new();
        if !self.has_twin && self.one_in(if name.is_some() { 8 } else { 2 }) {
            body.push(self.global("static "));
        }
        while self.budget > 0 {
            body.push(self.statement());
        }
        if let Some(name) = name.filter(|_| self.one_in(5)) {
            let rest = names[1..].iter().take(signature.params.len() - usize::from(signature.pointer.is_none()));
            let args: String = rest.map(|name| format!(", {name}")).collect();
            let (level, result) = (format!("({} & {RECURSION_DEPTH})", names[0]), signature.result);
            let recursion = self.scoped(|it| it.keep(Node::text(format!("{name}({level} - 1{args})")), result));
            body.push(Node::statement(format!("if ({level} > 0) {{\n§}}"), [recursion]));
            self.cost *= RECURSION_DEPTH + 1;
        }
        body.push(Node::fixed("return §;\n", [self.value(signature.result, false)]));
        Node::block(body)
    }

    fn affordable(&self) -> Vec<Function> {
        self.functions.iter().filter(|it| it.cost * self.scope.trips <= MOST_COST).cloned().collect()
    }

    pub(super) fn call(&mut self) -> Option<Node> {
        let function = self.random.choice(self.affordable())?;
        self.call_of(&function)
    }

    /// Through a pointer, if another function has the same signature.
    pub(super) fn call_of(&mut self, Function { name, signature, is_template, cost }: &Function) -> Option<Node> {
        let mut args: Vec<Node> =
            signature.params.iter().map(|&(number, uniform)| self.value(number, uniform)).collect();
        if let Some((number, kind)) = signature.pointer {
            args.push(self.pointer_argument(number, kind)?);
        }
        self.cost += cost * self.scope.trips;
        let args = Node::joined(Role::Fixed, ", ", args);
        if *is_template {
            let constant = self.pick(&[3, 3, 3, 0, 17]);
            let call = Node::fixed(format!("{name}<{}, {constant}>(§)", signature.result), [args]);
            return Some(self.keep(call.in_c(format!("{name}({constant}, §)")), signature.result));
        }
        let is_alike = |it: &Function| it.signature == *signature && it.name != *name && !it.is_template;
        let Some(other) = self.affordable().into_iter().find(is_alike) else {
            return Some(self.keep(Node::fixed(format!("{name}(§)"), [args]), signature.result));
        };
        self.cost += other.cost * self.scope.trips;
        let (pointer, uniform) = (self.name("c"), self.one_in(3));
        let parameters = signature.parameters(std::iter::repeat(String::new()));
        let declaration =
            format!("varying {} (* {} {pointer})({parameters}) = {name};", signature.result, variability(uniform));
        let choice = Node::statement(format!("if (§) {pointer} = {};", other.name), [self.condition(uniform, 1)]);
        let call = self.keep(Node::fixed(format!("{pointer}(§)"), [args]), signature.result);
        Some(Node::block(vec![Node::statement(declaration, []), choice, call]))
    }

    fn pointer_argument(&mut self, number: Number, kind: &str) -> Option<Node> {
        let uniform = kind != "* varying";
        let variable = self.variable(|it| {
            let holds_number = it.ty.leaves("").iter().all(|leaf| leaf.1 == number);
            it.is_local && it.is_writable && !it.is_uniform && (it.has_uniform_address || !uniform) && holds_number
        })?;
        let (place, _) = self.number_in(variable.into(), uniform, 1);
        Some(Node::fixed(if kind == REFERENCE { "§" } else { "&§" }, [place.node]))
    }
}
