//! Well-defined ISPC programs. By construction, indices are in bounds, loops end, signed arithmetic does not overflow,
//! floats stay finite, and inactive lanes are read only where they were written.
//!
//! In a program with a twin the lanes are independent, and casts pin every type, so that the same text is also the C
//! program of one lane.

mod control;
mod expression;
mod function;
mod place;
mod statement;
mod table_loops;
mod types;

use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;

use crate::tree::Node;
pub use types::Number;
use types::{Function, Type, Variable};

/// Room for an index up to [`LINEAR_END`] times [`MOST_STRIDE`], and an offset.
const TABLE_LENGTH: u32 = 320;
/// Above `programIndex` and every index of a `foreach`.
const LINEAR_END: u32 = 70;
const MOST_STRIDE: u32 = 4;

/// A value goes through memory, since printing it would read its inactive lanes and so keep optimisations off it.
const SHOW: &str = r#"uniform int64 shown[programCount];
static noinline void print_shown() { print("%\n", shown[programIndex]); }
static inline void show(int64 value) { shown[programIndex] = value; print_shown(); }
static unmasked void show_all(int64 value) { show(value); }
"#;

struct Generator {
    random: Rng,
    has_twin: bool,
    names: u32,
    /// Few types, so that many casts change nothing.
    numbers: Vec<Number>,
    structs: Vec<Type>,
    functions: Vec<Function>,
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

pub fn program(random: Rng, has_twin: bool) -> Node {
    let scope = Scope { linear: vec!["programIndex".into()], trips: 1, ..Scope::default() };
    let (numbers, structs, functions) = (vec![Number::INT], Vec::new(), Vec::new());
    Generator { random, has_twin, names: 0, numbers, structs, functions, scope, budget: 0, cost: 0 }.program()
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

    fn program(&mut self) -> Node {
        let choices = if self.one_in(8) { &[Number::Unsigned(8), Number::Signed(8)] } else { &Number::ALL[..] };
        let numbers = self.several(1..=3, |it| it.pick(choices));
        self.numbers.extend(numbers);
        let mut items = vec![Node::text(SHOW).in_c(include_str!("twin.h"))];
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
        let loops = [self.several(0..=1, Self::map), self.several(0..=1, Self::filter)].concat();
        let (loops, calls): (Vec<_>, Vec<_>) = loops.into_iter().flatten().unzip();
        items.extend(loops);
        digests.splice(..0, calls);
        self.scope.is_traced = !self.one_in(4);
        items.push(Node::statement("uint32 trace;\nuniform uint32 gang_trace;", []));
        if !self.has_twin {
            items.extend(self.several(0..=2, Self::global));
        }
        items.extend(self.several(1..=3, Self::function));
        items.push(self.kernel());
        let run = Node::fixed("export void run() {\n§kernel();\n§}\n", [Node::block(fills), Node::block(digests)]);
        items.push(run.in_c("int main(void) {\n§run_each_lane(kernel);\n§}"));
        Node::block(items)
    }

    fn structure(&mut self) -> Node {
        let (tag, common) = (self.name("S"), self.number());
        let is_mixed = self.random.bool();
        let members = self.several(1..=4, |it| match Type::Number(if is_mixed { it.number() } else { common }) {
            number if it.one_in(6) => Type::Array(Rc::new(number), 2),
            _ if it.one_in(8) && !it.structs.is_empty() => it.structs[0].clone(),
            number => number,
        });
        let declarations: String =
            (0..).zip(&members).map(|(index, ty)| ty.declare(&format!("m{index}")) + "; ").collect();
        self.structs.push(Type::Struct(tag.clone(), members.into()));
        Node::statement(format!("struct {tag} {{ {declarations}}};"), [])
            .in_c(format!("typedef struct {{ {declarations}}} {tag};"))
    }

    fn element_type(&mut self) -> Type {
        let structure = self.random.choice(&self.structs).cloned();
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
        over_table("", &body, "", "")
    }

    /// A uniform number that the compiler cannot know.
    fn setting(&mut self) -> Node {
        let local = Variable::local(&self.name("u"), Type::Number(Number::INT), true, true);
        let declaration = format!("uniform int32 {} = {};", local.name, self.random.i32(-3..40));
        self.scope.variables.push(Variable { is_local: false, is_writable: false, ..local });
        Node::statement(declaration, [])
    }

    /// Small enough to be held in registers.
    fn lookup_table(&mut self) -> Node {
        let (number, length) = (self.number(), self.pick(&[2, 3, 4, 8, 13, 16, 32, 64]));
        let local = Variable::local(&self.name("s"), Type::Array(Rc::new(Type::Number(number)), length), true, true);
        let entries: Vec<String> = (0..length).map(|_| number.constant(self.random.i64(-300..300))).collect();
        let declaration = format!("static uniform {} = {{ {} }};", local.ty.declare(&local.name), entries.join(", "));
        self.scope.variables.push(Variable { is_local: false, is_writable: false, ..local });
        Node::statement(declaration, [])
    }

    fn global(&mut self) -> Node {
        let local = Variable::local(&self.name("g"), Type::Number(self.number()), self.random.bool(), true);
        let declaration = format!("{} {} = 3;", types::variability(local.is_uniform), local.ty.declare(&local.name));
        self.scope.variables.push(Variable { is_local: false, ..local });
        Node::statement(declaration, [])
    }

    fn kernel(&mut self) -> Node {
        (self.scope.is_all_on, self.budget, self.cost) = (true, self.random.u32(4..=20), 0);
        let mut body = self.several(2..=5, Self::declaration);
        while self.budget > 0 {
            body.push(self.statement());
        }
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
    if number.bits().is_some() { format!("(int64){leaf}") } else { format!("(int64)({leaf} * 1024)") }
}

fn over_table(before: &str, body: &str, after: &str, after_in_c: &str) -> Node {
    Node::statement(format!("{{\n{before}foreach (i = 0 ... {TABLE_LENGTH}) {{\n{body}}}\n{after}}}"), [])
        .in_c(format!("{{\n{before}for (int i = 0; i < {TABLE_LENGTH}; ++i) {{\n{body}}}\n{after_in_c}}}"))
}

/// Prints a sum over a table, which does not depend on the order of its terms.
fn digest(table: &Variable) -> Node {
    let term = |(index, (leaf, number)): (u32, (String, Number))| {
        format!("sum += (uint64){} * (uint64)(2 * i + {});\n", as_integer(&leaf, number), 1000 * index + 1)
    };
    let body: String = (0..).zip(element_leaves(table)).map(term).collect();
    over_table(
        "uint64 sum = 0;\n",
        &body,
        "print(\"%\\n\", reduce_add(sum));\n",
        "printf(\"%llu\\n\", (unsigned long long)sum);\n",
    )
}
