//! Short vectors as whole values. Their elements are places like those of an array.

use super::types::variability;
use super::{Generator, Number, Type, Variable};
use crate::tree::Node;

/// Right for every type and length. Each instance has its own `last`, and adding 0 leaves no -0 to tie with 0.
const GREATEST: &str = "template <typename T, int N>
static noinline varying T greatest(varying T<N> v) {
static uniform T last = 1;
varying T most = last;
for (uniform int k = 1; k < N; ++k) most = max(most, v[k]);
last = reduce_max(v[0] + (T)0);
return most;
}";

/// It takes two vectors and an `int32`, returns a vector, and has no side effect.
#[derive(Clone)]
pub struct VectorFunction {
    name: String,
    ty: Type,
    is_uniform: bool,
}

impl Generator {
    /// Chooses two types, so alike that one can be swizzled or converted to the other, and writes functions on them.
    pub(super) fn vector_types(&mut self) -> Vec<Node> {
        let (number, length) = (self.number(), self.pick(&[2, 3, 3, 4, 4, 5, 8]));
        let other = match self.random.bool() {
            true => Type::Vector(number, self.random.u32(2..=4)),
            false => Type::Vector(self.number(), length),
        };
        self.vectors = vec![Type::Vector(number, length), other];
        let mut items = self.several(0..=2, Self::vector_function);
        items.extend((!self.has_twin).then(|| Node::statement(GREATEST, [])));
        items
    }

    fn vector_function(&mut self) -> Node {
        let (name, ty, is_uniform) = (self.name("w"), self.pick(&self.vectors.clone()), self.random.bool());
        let params = [("a", ty.clone()), ("k", Type::Number(Number::INT)), ("b", ty.clone())];
        let params = params.map(|(name, ty)| Variable::local(name, ty, is_uniform, is_uniform));
        let parts = self.independent(|it| {
            it.scope.variables = params.to_vec();
            let (change, condition) = (it.assignment_to(params[0].clone()), it.condition(is_uniform, 1));
            [change, condition, it.whole_value(&ty, is_uniform, 2).expect("the parameters have this type")]
        });
        let qualifier = self.pick(&["static inline", "static noinline", if is_uniform { "export" } else { "" }]);
        let declare = |ty: &Type, name: &str| format!("{} {}", variability(is_uniform), ty.declare(name));
        let head = format!("{}({})", declare(&ty, &name), params.map(|it| declare(&it.ty, &it.name)).join(", "));
        self.vector_functions.push(VectorFunction { name, ty, is_uniform });
        Node::statement(format!("{qualifier} {head} {{\n§if (§) return a;\nreturn §;\n}}"), parts)
    }

    pub(super) fn vector_statement(&mut self) -> Option<Node> {
        let ty = self.random.choice(&self.vectors)?.clone();
        let statement = match (self.random.u32(..5), &ty) {
            (0, _) => None,
            (1, &Type::Vector(number, length)) if !self.has_twin => self.whole_value(&ty, false, 1).map(|value| {
                let arguments = if self.random.bool() { format!("<{number}, {length}>") } else { String::new() };
                self.keep(Node::fixed(format!("greatest{arguments}((varying {})§)", ty.declare("")), [value]), number)
            }),
            _ => self.whole_assignment(ty.clone()),
        };
        Some(statement.unwrap_or_else(|| self.declaration_of(ty)))
    }

    /// A vector or a struct that may be kept in a variable. `None` if no variable has one to start from.
    pub(super) fn whole_value(&mut self, ty: &Type, uniform: bool, depth: u32) -> Option<Node> {
        let computed = match *ty {
            Type::Vector(number, length) if depth > 0 => match self.random.u32(..8) {
                0 => self.swizzle(number, length, uniform, depth - 1),
                1 => self.conversion(number, length, uniform, depth - 1),
                2 | 3 => self.vector_call(ty, uniform, depth - 1),
                _ => self.vector_operation(ty, number, uniform, depth - 1),
            },
            _ => None,
        };
        computed.or_else(|| Some(self.place_of(ty, uniform, false)?.node))
    }

    /// No result overflows, and no float is larger than its operands.
    fn vector_operation(&mut self, ty: &Type, number: Number, uniform: bool, depth: u32) -> Option<Node> {
        let first = self.whole_value(ty, uniform, depth)?;
        if self.one_in(5) {
            return Some(Node::fixed("lesser(§, §)", [first, self.whole_value(ty, uniform, 0)?]));
        }
        let second = match self.one_in(4) {
            true => Node::fixed(format!("({number})§"), [self.value(number, uniform)]),
            false => self.whole_value(ty, uniform, depth)?,
        };
        let template = match number {
            Number::Signed(_) => self.pick(&["(§ ^ §)", "(§ | §)", "(§ & §)", "((§ ^ §) >> (T)2)", "((§ ^ §) / (T)3)"]),
            Number::Unsigned(_) => self.pick(&["(§ + §)", "(§ - §)", "(§ * §)", "(§ ^ §)", "((§ + §) % (T)7)"]),
            _ => self.pick(&["((§ + §) / (T)2)", "((-§ - §) / (T)3)"]),
        };
        Some(Node::fixed(template.replace('T', &number.to_string()), [first, second]))
    }

    fn swizzle(&mut self, number: Number, length: u32, uniform: bool, depth: u32) -> Option<Node> {
        let from = self.random.choice(&self.vectors)?.clone();
        let Type::Vector(from_number, from_length) = from else { return None };
        let value = (from_number == number && length <= 4).then(|| self.whole_value(&from, uniform, depth))??;
        // A vector in C is padded to a power of two.
        let indices: Vec<u32> =
            (0..length.next_power_of_two()).map(|_| self.random.u32(..from_length.min(4))).collect();
        let letters: String = indices[..length as usize].iter().map(|&it| ['x', 'y', 'z', 'w'][it as usize]).collect();
        let in_c: String = indices.iter().map(|index| format!(", {index}")).collect();
        Some(Node::fixed(format!("(§).{letters}"), [value]).in_c(format!("swizzle(§{in_c})")))
    }

    fn conversion(&mut self, number: Number, length: u32, uniform: bool, depth: u32) -> Option<Node> {
        let from = self.random.choice(&self.vectors)?.clone();
        let Type::Vector(from_number, from_length) = from else { return None };
        let is_in_range = match (from_number.bits(), number.bits()) {
            (Some(_), Some(_)) | (Some(8), None) => true,
            (None | Some(16), None) => number != Number::Half,
            _ => false,
        };
        let value = (is_in_range && from_length == length).then(|| self.whole_value(&from, uniform, depth))??;
        let to = Type::Vector(number, length).declare("");
        Some(Node::fixed(format!("(({to})§)"), [value]).in_c(format!("__builtin_convertvector(§, {to})")))
    }

    fn vector_call(&mut self, ty: &Type, uniform: bool, depth: u32) -> Option<Node> {
        let fitting = self.vector_functions.iter().filter(|it| it.ty == *ty && (it.is_uniform || !uniform));
        let VectorFunction { name, is_uniform, .. } = self.random.choice(fitting.collect::<Vec<_>>())?.clone();
        let arguments = [
            self.whole_value(ty, is_uniform, depth)?,
            self.small(63, is_uniform, 1),
            self.whole_value(ty, is_uniform, 0)?,
        ];
        Some(Node::fixed(format!("{name}(§, §, §)"), arguments))
    }
}
