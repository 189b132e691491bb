//! Short kernels whose pointers overlap. They mean what they say in source order, a gang at a time, and no two lanes
//! of one store meet.

use super::boundary::c_type;
use super::expression::cast;
use super::tasks::COUNTS;
use super::types::variability;
use super::{Generator, MOST_STRIDE, Number, TABLE_LENGTH, Type, Variable, element_leaves};
use crate::tree::Node;

/// How far into the table a pointer starts: less than a gang from another, or more.
const SHIFTS: [u32; 10] = [0, 0, 0, 0, 1, 1, 2, 4, 9, MOST_SHIFT];
const MOST_SHIFT: u32 = 20;
/// Enough for several interleaved gangs.
const MOST_COUNT: u32 = 150;

struct Kernel {
    number: Number,
    pointers: Vec<String>,
    stride: u32,
    /// Whether its loop is scalar.
    is_uniform: bool,
    /// The variables that hold what it loaded.
    loaded: Vec<String>,
    /// The elements that it has used, and may come back to.
    elements: Vec<String>,
}

impl Generator {
    /// A kernel, and a call that gives it parts of one table.
    pub(super) fn overlap(&mut self) -> Option<(Node, Node)> {
        let of_numbers = |ty: &Type| matches!(ty, Type::Array(it, TABLE_LENGTH) if matches!(**it, Type::Number(_)));
        let table = self.variable(|it| it.is_writable && of_numbers(&it.ty))?;
        let (name, number, table) = (self.name("overlap"), element_leaves(&table)[0].1, table.name);
        let qualifier = self.pick(&["export", "export", "static noinline", "noinline", "task", "task", "static"]);
        let (counts, tasks) = if qualifier == "task" { self.pick(&COUNTS) } else { ("", 1) };
        let (span, stride) = (TABLE_LENGTH / tasks, self.pick(&[1, 1, 1, 2, 3, MOST_STRIDE]));
        let most = ((span - MOST_SHIFT - MOST_STRIDE) / stride).min(MOST_COUNT);
        let params = self.several(2..=3, |it| it.name("p"));

        // Each task keeps to a part of the table.
        let moves = params.iter().filter(|_| tasks > 1).map(|it| format!("{it} += taskIndex * {span};\n"));
        let mut pointers = params.clone();
        pointers.extend((tasks == 1 && self.one_in(6)).then(|| table.clone()));
        let kernel =
            Kernel { number, pointers, stride, is_uniform: self.one_in(10), loaded: Vec::new(), elements: Vec::new() };
        let header = match self.one_in(8) {
            _ if kernel.is_uniform => "for (uniform int i = 0; i < n; ++i)",
            true => "for (int i = programIndex; i < n; i += programCount)",
            false => "foreach (i = 0 ... n)",
        };
        let body = format!("{}uniform int kept = 0;\n{header} {{\n§}}", moves.collect::<String>());
        let parameters: String = params.iter().map(|it| format!("uniform {number} {it}[], ")).collect();
        let function = format!("{qualifier} void {name}({parameters}uniform int n) {{\n{body}\n}}");
        let function = Node::statement(function, [self.independent(|it| it.accesses(kernel))]);

        let arguments: String = params.iter().map(|_| format!("{table} + {}, ", self.pick(&SHIFTS))).collect();
        let call = format!("{name}({arguments}{})", self.random.u32(most / 2..=most));
        Some(match qualifier {
            "export" => {
                let (host, call) = self.call_from_c(&format!("extern {} {table}[]; ", c_type(number)), &call);
                (Node::block(vec![function, host]), call)
            }
            "task" => (function, Node::statement(format!("launch{counts} {call};\nsync;"), [])),
            _ => (function, Node::statement(call + ";", [])),
        })
    }

    /// Loads and stores in any order, with a load first and a store last.
    fn accesses(&mut self, mut kernel: Kernel) -> Node {
        self.scope.variables.clear();
        self.scope.linear = vec!["i".into()];
        let mut may_pack = !kernel.is_uniform && self.one_in(3);
        let mut body = vec![self.load(&mut kernel)];
        for left in (0..=self.pick(&[0, 0, 1, 2, 3, 4, 6])).rev() {
            let is_last = left == 0;
            if !is_last && self.random.bool() {
                body.push(self.load(&mut kernel));
                continue;
            }
            let (value, number) = (self.combination(&kernel), kernel.number);
            let packs = may_pack && (is_last || self.random.bool());
            may_pack &= !packs;
            let store = match packs {
                true => {
                    format!("kept += packed_store_active(&{}[kept], (varying {number})§);", self.pick(&kernel.pointers))
                }
                false => format!("{} = §;", self.element(&mut kernel)),
            };
            body.push(match packs || self.one_in(6) {
                true => Node::statement(format!("if (§) {store}"), [self.condition(kernel.is_uniform, 0), value]),
                false => Node::statement(store, [value]),
            });
        }
        Node::block(body)
    }

    fn element(&mut self, kernel: &mut Kernel) -> String {
        if let Some(again) =
            self.random.choice(&kernel.elements).filter(|_| kernel.elements.len() > 1 && self.one_in(3))
        {
            return again.clone();
        }
        let (pointer, offset) = (self.pick(&kernel.pointers), self.random.u32(..=kernel.stride));
        let element = match self.random.u32(..12) {
            0 => format!("{pointer}[n - 1 - i]"),
            1 => format!("{pointer}[({})i + {offset}u]", self.pick(&["uint32", "size_t"])),
            2..=4 => format!("{pointer}[i]"),
            _ => format!("{pointer}[{} * i + {offset}]", kernel.stride),
        };
        kernel.elements.push(element.clone());
        element
    }

    fn load(&mut self, kernel: &mut Kernel) -> Node {
        let element = match self.one_in(8) {
            true => format!("{}[{}]", self.pick(&kernel.pointers), self.random.u32(..MOST_STRIDE)),
            false => self.element(kernel),
        };
        let (name, Kernel { number, is_uniform, .. }) = (self.name("v"), &*kernel);
        self.scope.variables.push(Variable::local(&name, Type::Number(*number), *is_uniform, false));
        let load = Node::statement(format!("{} {number} {name} = {element};", variability(*is_uniform)), []);
        kernel.loaded.push(name);
        load
    }

    /// Mostly of the last value that was loaded and another, so that no load is dead.
    fn combination(&mut self, Kernel { number, is_uniform, loaded, .. }: &Kernel) -> Node {
        let (last, other) = (&loaded[loaded.len() - 1], self.pick(loaded));
        match number.bits() {
            _ if self.one_in(8) => self.value(*number, *is_uniform),
            Some(..=16) if self.one_in(3) => cast(self.weighted_sum(*number, *is_uniform, 0), Number::INT, *number),
            Some(bits) => Node::text(format!("({number})((uint{bits}){last} * 5u + (uint{bits}){other} + 1u)")),
            None => Node::text(format!("({number})(({last} - {other} / ({number})2) / ({number})2 + ({number})1)")),
        }
    }
}
