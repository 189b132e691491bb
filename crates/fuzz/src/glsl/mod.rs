//! Well-defined compute shaders. By construction, indices are in bounds, loops end, floats are small whole numbers, an
//! invocation writes only its own share of a buffer, and only the whole workgroup comes to a barrier.

mod expression;
mod statement;

use std::ops::Range;

use fastrand::Rng;

use crate::setup::Style;
use crate::tree::Node;

pub const GROUPS: [u32; 3] = [3, 2, 1];
pub const BUFFER_BYTES: usize = 1 << 15;
/// The bindings that hold [`input`], and those that start as zeros.
pub const INPUTS: Range<u32> = 0..3;
pub const OUTPUTS: Range<u32> = 3..7;
pub const PUSH: [u8; 16] = [3, 0, 0, 0, 0, 0, 0, 0, 29, 0, 0, 0, 1, 2, 3, 4];

const SIZES: [[u32; 2]; 10] = [[64, 1], [64, 1], [128, 1], [32, 2], [8, 8], [16, 4], [1, 1], [12, 1], [5, 3], [37, 2]];
/// The elements that each invocation has to itself, at most.
const SHARE: u32 = 4;
/// The variables that an invocation shows at its end, at most.
const SHOWN: usize = 8;

/// A type, as its name and its constant 1.
type Type = (&'static str, &'static str);
const UINT: Type = ("uint", "1u");
const FLOAT: Type = ("float", "1.0");
const HALF: Type = ("float16_t", "1.0hf");
const OTHER_TYPES: [Type; 8] = [
    ("int", "1"),
    FLOAT,
    HALF,
    ("uint8_t", "uint8_t(1)"),
    ("int16_t", "1s"),
    ("uint16_t", "1us"),
    ("int64_t", "1l"),
    ("uint64_t", "1ul"),
];

/// The same bytes every time.
pub fn input() -> Vec<u8> {
    (0..BUFFER_BYTES as u32).map(|at| (at.wrapping_mul(at).wrapping_mul(2654435761) >> 24) as u8).collect()
}

/// A C program that runs the shader, and writes its outputs one after another.
pub fn host() -> String {
    let [x, y, z] = GROUPS;
    format!(
        r#"#include <stdio.h>
#include "program.h"
#define BIND(name, memory) bindings.name.data = (void *)memory, bindings.name.size = sizeof memory
static _Alignas(16) uint8_t in[{BUFFER_BYTES}], out[4][{BUFFER_BYTES}], push[] = {{ {} }};
int main(void) {{
    for (uint32_t at = 0; at < sizeof in; at++) in[at] = at * at * 2654435761u >> 24;
    program_bindings bindings;
    BIND(push, push), BIND(words, in), BIND(bytes, in), BIND(items, in);
    BIND(own_words, out[0]), BIND(own_bytes, out[1]), BIND(own_items, out[2]), BIND(Totals, out[3]);
    BIND(same_words, out[0]);
    program(&bindings, (uint32_t[]){{ {x}, {y}, {z} }}, 0, -1);
    return fwrite(out, sizeof out, 1, stdout) != 1;
}}
"#,
        PUSH.map(|byte| byte.to_string()).join(", ")
    )
}

struct Generator {
    random: Rng,
    names: u32,
    types: Vec<Type>,
    /// Whether no subgroup is partial, at any width.
    is_whole: bool,
    /// Without these two, the compiler may join workgroups.
    has_barriers: bool,
    has_subgroups: bool,
    has_float_atomics: bool,
    /// Whether it reaches one buffer through two bindings.
    is_aliased: bool,
    /// For each buffer that invocations share out, the index of element `§` of one's share.
    shares: [String; 3],
    functions: Vec<Function>,
    scope: Scope,
    /// The statements left to write in this function.
    budget: u32,
}

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    /// The first is `inout`.
    params: Vec<Type>,
    needs_everyone: bool,
    has_subgroups: bool,
}

#[derive(Clone)]
struct Variable {
    /// An expression that names it. That of an array has a hole for an index below 4.
    name: String,
    ty: Type,
    is_writable: bool,
    /// Whether the whole workgroup agrees on it.
    is_uniform: bool,
}

/// What holds at a point of a function.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Whether the whole workgroup comes here together.
    has_everyone: bool,
    /// Vulkan leaves open which invocations run a case together.
    is_in_switch: bool,
    /// The exits that single invocations may take: none that would skip a barrier.
    may_break: bool,
    may_continue: bool,
    may_return: Option<Type>,
    /// The most times that a call runs this point.
    trips: u32,
}

pub fn program(mut random: Rng, style: Style) -> Node {
    let [x, y] = SIZES[random.usize(..SIZES.len())];
    let mut generator = Generator {
        names: 0,
        types: vec![UINT, UINT, OTHER_TYPES[random.usize(..2)], OTHER_TYPES[random.usize(..OTHER_TYPES.len())]],
        is_whole: (x * y).is_multiple_of(64),
        has_barriers: random.u8(..3) > 0,
        has_subgroups: random.u8(..3) > 0,
        has_float_atomics: random.u8(..3) == 0,
        is_aliased: style.is_aliased,
        shares: [SHARE, SHARE, 2].map(|most| share(&mut random, most)),
        functions: Vec::new(),
        scope: Scope::default(),
        budget: 0,
        random,
    };
    let prelude = include_str!("prelude.glsl").replace("SIZE_X", &x.to_string()).replace("SIZE_Y", &y.to_string());
    let mut items = vec![Node::text(prelude.replace("GROUP_COUNT", &GROUPS.iter().product::<u32>().to_string()))];
    items.extend((0..generator.random.u32(..=2)).map(|_| generator.function()));
    items.push(generator.main());
    Node::block(items)
}

fn share(random: &mut Rng, most: u32) -> String {
    let count = random.u32(1..=most);
    match random.u8(..3) {
        0 => format!("own * {count}u + § % {count}u"),
        1 => format!("§ % {count}u * ALL + own"),
        _ => format!("(ALL - 1u - own) * {count}u + § % {count}u"),
    }
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, name: &str, ty: Type) {
        self.scope.variables.push(Variable { name: name.into(), ty, is_writable: true, is_uniform: false });
    }

    /// What is declared or changed in the scope meanwhile is forgotten afterwards.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    fn statements(&mut self, budget: u32) -> Vec<Node> {
        self.budget = budget;
        let mut body: Vec<Node> = (0..self.random.u32(1..=3)).map(|_| self.declaration()).collect();
        while self.budget > 0 {
            body.push(self.statement());
        }
        body
    }

    fn function(&mut self) -> Node {
        let (name, result, needs_everyone) = (self.name("f"), self.any_type(), self.has_barriers && self.one_in(3));
        let params: Vec<Type> = (0..self.random.u32(1..=3)).map(|_| self.any_type()).collect();
        let may_return = (!needs_everyone).then_some(result);
        let is_in_switch = self.one_in(3);
        self.scope = Scope { has_everyone: needs_everyone, is_in_switch, may_return, trips: 8, ..Scope::default() };
        let declared = (0..).zip(&params).map(|(index, &ty)| {
            self.declare(&format!("p{index}"), ty);
            format!("{} p{index}", ty.0)
        });
        let head = format!("{} {name}(inout {})", result.0, declared.collect::<Vec<_>>().join(", "));
        let budget = self.random.u32(2..=7);
        let parts = [Node::block(self.statements(budget)), self.value(result, 2)];
        self.functions.push(Function { name, result, params, needs_everyone, has_subgroups: !is_in_switch });
        Node::statement(format!("{head} {{\n§return §;\n}}"), parts)
    }

    fn main(&mut self) -> Node {
        self.scope = Scope { has_everyone: true, trips: 1, ..Scope::default() };
        let budget = self.random.u32(4..=16);
        let mut body = self.statements(budget);
        for function in self.functions.clone() {
            body.extend(self.call_of(&function));
        }
        let variables = self.scope.variables.clone().into_iter().map(|it| it.name.replace('§', "1"));
        for (index, name) in ["trace".into()].into_iter().chain(variables).take(SHOWN).enumerate() {
            body.push(Node::statement(format!("shown[{index}u * ALL + own] = uint(int64_t({name}) * 3 >> 1);"), []));
        }
        let (mut start, mut end) = (String::new(), String::new());
        if self.has_barriers {
            start += "tile[local] = words[own];\nfor (uint k = local; k < 4u; k += SIZE) tally[k] = 0u;\n";
            end += "barrier();\natomicAdd(sums[local % 4u], tally[local % 4u]);\n";
            if self.has_float_atomics {
                start += "for (uint k = local; k < 4u; k += SIZE) least[k] = 500.0, most[k] = -500.0;\n";
                end += "atomicAdd(sums[local % 4u], uint(int(least[local % 4u] * 3.0 + most[local % 4u])));\n";
            }
            start += "barrier();\n";
        }
        Node::fixed(format!("void main() {{\n{start}§{end}}}\n"), [Node::block(body)])
    }
}
