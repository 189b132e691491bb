//! Loops over rows around a `foreach` with a sum in it, as in a product of matrices. The matrices may overlap.

use super::{Generator, TABLE_LENGTH, Type, element_leaves};
use crate::tree::Node;

const MOST_ROWS: u32 = 9;
const MOST_COLUMNS: u32 = 19;

impl Generator {
    /// A kernel, and a call that gives it parts of one table.
    pub(super) fn nest(&mut self) -> Option<(Node, Node)> {
        let of_numbers = |ty: &Type| matches!(ty, Type::Array(it, TABLE_LENGTH) if matches!(**it, Type::Number(_)));
        let table = self.variable(|it| it.is_writable && of_numbers(&it.ty))?;
        let (name, number, table) = (self.name("nest"), element_leaves(&table)[0].1, table.name);
        let own = self.pick(&["a[r * depth + k]", "a[r * depth + k]", "a[k * rows + r]", "a[r * n + i]", "a[r]"]);
        let shared = self.pick(&["b[k * n + i]", "b[k * n + i]", "b[k + i]", "b[2 * i + k]", "b[n - 1 - i + k]"]);
        let step = match number.bits() {
            Some(bits) => {
                format!("s = ({number})((uint{bits})s * 3u + (uint{bits}){own} * 5u + (uint{bits}){shared});")
            }
            None => format!("s = ({number})((s - {own}) / ({number})4 + {shared} / ({number})4);"),
        };
        let mut sometimes = |choices: &[&'static str]| if self.one_in(3) { self.pick(choices) } else { "" };
        let before =
            sometimes(&["if (i % 3 == 1) continue;", "if (r == 2) continue;", "if ((r + i) % 5 == 0) continue;"]);
        let within = sometimes(&[
            "if (k == r) continue;",
            "if (k > r) break;",
            "if (k == 3) break;",
            "if (i > k)",
            "if (r & 1)",
        ]);
        let after = sometimes(&["if (i != r)", "if (r > 1)", "if (s > 1)"]);
        let place =
            self.pick(&["c[r * n + i]", "c[r * n + i]", "c[i * rows + r]", "c[r + i]", "c[(rows - 1 - r) * n + i]"]);
        let (start, first) = (self.pick(&["0", "1", place]), self.pick(&[0, 0, 1]));
        let parameters = ["a", "b", "c"].map(|it| format!("uniform {number} {it}[]")).join(", ");
        let function = format!(
            "static noinline unmasked void {name}({parameters}, uniform int rows, uniform int n, uniform int depth) {{
for (uniform int r = {first}; r < rows; ++r)\nforeach (i = 0 ... n) {{\n{before}\n{number} s = {start};
for (uniform int k = 0; k < depth; ++k) {{ {within} {step} }}\n{after} {place} = s;\n}}\n}}"
        );
        let room = TABLE_LENGTH - MOST_ROWS * MOST_COLUMNS;
        let pointers = [0, room / 2, room]
            .map(|apart| format!("{table} + {}", if self.one_in(4) { self.random.u32(..room) } else { apart }));
        let sizes = [MOST_ROWS, MOST_COLUMNS, MOST_ROWS].map(|most| self.random.u32(most / 3..=most).to_string());
        let call = format!("{name}({}, {});", pointers.join(", "), sizes.join(", "));
        Some((Node::statement(function, []), Node::statement(call, [])))
    }
}
