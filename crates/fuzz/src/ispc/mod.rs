//! Well-defined ISPC programs. By construction, indices are in bounds, loops end, signed arithmetic does not overflow,
//! floats in variables are finite, and inactive lanes are read only where they were written.
//!
//! In a program with a twin the lanes are independent, and casts pin every type, so that the same text is also the C
//! program of one lane.

mod boundary;
mod control;
mod expression;
mod floats;
mod function;
mod globals;
mod nests;
mod overlap;
mod place;
mod statement;
mod table_loops;
mod tasks;
mod types;
mod vectors;

use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;

use crate::setup::Style;
use crate::tree::Node;
pub use boundary::host;
pub use types::Number;
use types::{Function, Type, Variable};

/// Room for an index up to [`LINEAR_END`] times [`MOST_STRIDE`], and an offset.
const TABLE_LENGTH: u32 = 320;
/// Above `programIndex` and every index of a `foreach`.
const LINEAR_END: u32 = 70;
const MOST_STRIDE: u32 = 4;

struct Generator {
    random: Rng,
    /// Also set for a while, for code whose lanes are to be independent.
    has_twin: bool,
    is_fused: bool,
    has_several_targets: bool,
    /// The calls of transcendental functions left to write. Each is much code.
    transcendentals: u32,
    names: u32,
    /// Few types, so that many casts change nothing.
    numbers: Vec<Number>,
    structs: Vec<Type>,
    vectors: Vec<Type>,
    functions: Vec<Function>,
    vector_functions: Vec<vectors::VectorFunction>,
    tasks: Vec<tasks::Task>,
    scope: Scope,
    /// The statements left to write in this function.
    budget: u32,
    /// The most statements that a call of this function runs so far.
    cost: u32,
}

/// What holds at a point of a function.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Indices that rise by one from lane to lane. The first chooses each lane's share of a table.
    linear: Vec<String>,
    is_all_on: bool,
    is_in_foreach: bool,
    /// Whether lanes note the paths that they take, in the global `trace`, and the gang its path, in `gang_trace`.
    is_traced: bool,
    may_break: bool,
    may_continue: bool,
    may_return: Option<Number>,
    depth: u32,
    /// The most times that a call runs this point.
    trips: u32,
}

pub fn program(random: Rng, style: Style) -> Node {
    let mut generator = Generator {
        random,
        has_twin: style.is_independent,
        is_fused: style.is_fused,
        has_several_targets: style.has_several_targets,
        // The interpreter always fuses the library's multiply-adds, and C has another library.
        transcendentals: if style.is_fused && !style.is_independent { 2 } else { 0 },
        names: 0,
        numbers: vec![Number::INT],
        structs: Vec::new(),
        vectors: Vec::new(),
        functions: Vec::new(),
        vector_functions: Vec::new(),
        tasks: Vec::new(),
        scope: Scope { linear: vec!["programIndex".into()], trips: 1, ..Scope::default() },
        budget: 0,
        cost: 0,
    };
    generator.program()
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, count: RangeInclusive<u32>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.u32(count)).map(|_| make(self)).collect()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn number(&mut self) -> Number {
        self.numbers[self.random.usize(..self.numbers.len())]
    }

    fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<&Variable> = self.scope.variables.iter().filter(|it| fits(it)).collect();
        self.random.choice(fitting).cloned()
    }

    /// What is declared or changed in the scope meanwhile is forgotten afterwards.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    /// For code in which no lane looks at another, and nothing prints.
    fn independent<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let has_twin = std::mem::replace(&mut self.has_twin, true);
        let made = self.scoped(make);
        self.has_twin = has_twin;
        made
    }

    fn program(&mut self) -> Node {
        let choices = if self.one_in(8) { &[Number::Unsigned(8), Number::Signed(8)] } else { &Number::ALL[..] };
        let numbers = self.several(1..=3, |it| it.pick(choices));
        self.numbers.extend(numbers);
        if self.is_fused {
            let float = self.pick(&[Number::Half, Number::Float, Number::Float, Number::Double]);
            self.numbers.push(float);
        }
        let mut items = vec![Node::text(include_str!("prelude.isph")).in_c(include_str!("twin.h"))];
        if self.one_in(4) {
            items.extend(self.vector_types());
        }
        items.extend(self.several(0..=2, Self::structure));
        let (mut fills, mut digests) = (Vec::new(), Vec::new());
        for index in 0..self.random.u32(2..=4) {
            let (table, declaration) = self.table(index > 0);
            fills.push(self.fill(&table));
            digests.extend(table.is_writable.then(|| digest(&table)));
            items.push(declaration);
        }
        items.extend(self.several(1..=2, Self::setting));
        items.extend(self.several(0..=1, Self::lookup_table));
        let mut called = [self.several(0..=1, Self::map), self.several(0..=1, Self::filter)].concat();
        if !self.has_twin {
            called.extend(self.several(0..=1, Self::overlap));
            called.extend(self.several(0..=1, Self::nest));
            called.push(self.exports_by_value());
        }
        let (functions, calls): (Vec<_>, Vec<_>) = called.into_iter().flatten().unzip();
        items.extend(functions);
        digests.splice(..0, calls);
        self.scope.is_traced = !self.one_in(4);
        items.extend(self.globals());
        if !self.has_twin && self.one_in(4) {
            items.push(self.task());
        }
        items.extend(self.several(1..=3, Self::function));
        if self.has_several_targets || self.one_in(8) {
            items.extend(self.function_in_global());
        }
        items.push(self.kernel());
        // A version for ISPC callers would never run, and would take a third of the time to compile.
        let head = "__attribute__((external_only)) export void run()";
        let run = Node::fixed(format!("{head} {{\n§kernel();\n§}}\n"), [Node::block(fills), Node::block(digests)]);
        items.push(run.in_c("int main(void) {\n§run_each_lane(kernel);\n§}"));
        Node::block(items)
    }

    fn structure(&mut self) -> Node {
        let (tag, common) = (self.name("S"), self.number());
        let is_mixed = self.random.bool();
        let members = self.several(1..=4, |it| match Type::Number(if is_mixed { it.number() } else { common }) {
            number if it.one_in(6) => Type::Array(Rc::new(number), 2),
            _ if it.one_in(8) && !it.structs.is_empty() => it.structs[0].clone(),
            _ if it.one_in(4) && !it.vectors.is_empty() => it.vectors[0].clone(),
            number => number,
        });
        let declarations: String =
            (0..).zip(&members).map(|(index, ty)| ty.declare(&format!("m{index}")) + "; ").collect();
        self.structs.push(Type::Struct(tag.clone(), members.into()));
        Node::statement(format!("struct {tag} {{ {declarations}}};"), [])
            .in_c(format!("typedef struct {{ {declarations}}} {tag};"))
    }

    fn element_type(&mut self) -> Type {
        let structure = self.random.choice([&self.structs[..], &self.vectors].concat());
        structure.filter(|_| self.one_in(3)).unwrap_or_else(|| Type::Number(self.number()))
    }

    fn table(&mut self, is_writable: bool) -> (Variable, Node) {
        let element = if is_writable { self.element_type() } else { Type::Number(self.number()) };
        let local = Variable::local(&self.name("t"), Type::Array(Rc::new(element), TABLE_LENGTH), true, true);
        let share = (self.has_twin && is_writable).then(|| self.random.u32(1..=MOST_STRIDE));
        let table = Variable { is_writable, is_local: false, share, ..local };
        self.scope.variables.push(table.clone());
        let declaration = Node::statement(format!("uniform {};", table.ty.declare(&table.name)), []);
        (table, declaration)
    }

    fn fill(&mut self, table: &Variable) -> Node {
        let fill = |(leaf, number): (String, Number)| {
            let hash = format!("(uint64)(i + 1) * {:#x}ull", self.random.u64(..) | 1);
            let shift = if number.bits().is_none() { 56 } else { self.pick(&[0, 29, 56, 61]) };
            format!("{leaf} = ({number})({hash} >> {shift});\n")
        };
        let body: String = element_leaves(table).into_iter().map(fill).collect();
        Node::statement(over_table(&body), [])
    }

    fn kernel(&mut self) -> Node {
        (self.scope.is_all_on, self.budget, self.cost) = (true, self.random.u32(4..=20), 0);
        let mut body = self.several(2..=5, Self::declaration);
        while self.budget > 0 {
            body.push(self.statement());
        }
        body.extend(self.launch());
        for function in self.functions.clone() {
            body.extend(self.call_of(&function));
        }
        body.push(Node::statement("show(trace);\nshow(gang_trace);\ntrace = 0;", []));
        // What is not shown is dead, which lets other optimisations in.
        for variable in self.scope.variables.clone() {
            if !matches!(variable.ty, Type::Array(_, TABLE_LENGTH)) && !self.one_in(5) {
                let leaves = variable.ty.leaves(&variable.name).into_iter().take(8);
                body.extend(
                    leaves.map(|(leaf, number)| Node::statement(format!("show({});", as_integer(&leaf, number)), [])),
                );
            }
        }
        Node::fixed("static void kernel() {\n§}\n", [Node::block(body)])
    }
}

/// The numbers in element `i` of a table.
fn element_leaves(table: &Variable) -> Vec<(String, Number)> {
    let Type::Array(element, _) = &table.ty else { unreachable!("a table is an array") };
    element.leaves(&format!("{}[i]", table.name))
}

fn as_integer(leaf: &str, number: Number) -> String {
    if number.bits().is_some() { format!("(int64){leaf}") } else { format!("(int64)intbits({leaf})") }
}

/// Scalar, which compiles much faster, and shares no fault with the vector code whose input or output it handles.
fn over_table(body: &str) -> String {
    format!("#pragma nounroll\nfor (uniform int i = 0; i < {TABLE_LENGTH}; ++i) {{\n{body}}}")
}

/// Prints a hash of a table.
fn digest(table: &Variable) -> Node {
    let step =
        |(leaf, number): (String, Number)| format!("hash = hash * 1000003 + (uint64){};\n", as_integer(&leaf, number));
    let steps: String = element_leaves(table).into_iter().map(step).collect();
    let block = |print: &str| format!("{{\nuniform uint64 hash = 0;\n{}\n{print};\n}}", over_table(&steps));
    Node::statement(block("print(\"%\\n\", hash)"), []).in_c(block("printf(\"%llu\\n\", (unsigned long long)hash)"))
}
