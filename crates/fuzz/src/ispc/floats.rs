//! Arithmetic on floats, and the math library, in forms whose every bit is defined. Estimates are left out for that.

use super::{Generator, Number};
use crate::tree::Node;

/// In these, `T` is the type. Arguments mostly stay where results are interesting.
const EXACT: [&str; 8] = [
    "sqrt((T)abs(§))",
    "floor(§)",
    "ceil(§)",
    "trunc(§)",
    "round(§)",
    "abs(§)",
    "rcp((T)((T)abs(§) + (T)1))",
    "fmod(§, (T)((T)abs(§) + (T)0.75f))",
];
const TRANSCENDENTAL: [&str; 18] = [
    "sin(§)",
    "cos(§)",
    "tan(§)",
    "asin(§ / (T)100)",
    "acos(§ / (T)100)",
    "atan(§)",
    "atan2(§, §)",
    "sinh(§ / (T)30)",
    "cosh(§ / (T)30)",
    "tanh(§ / (T)30)",
    "exp(§ / (T)30)",
    "expm1(§ / (T)30)",
    "log(abs(§))",
    "log1p(§)",
    "pow(abs(§), § / (T)100)",
    "cbrt((float)§)",
    "erf(§ / (T)100)",
    "erfc(§ / (T)100)",
];

impl Generator {
    pub(super) fn float_operation(&mut self, number: Number, uniform: bool, depth: u32) -> Node {
        let template = match self.random.u32(..14) {
            _ if self.transcendentals > 0 && self.one_in(4) => {
                self.transcendentals -= 1;
                self.pick(&TRANSCENDENTAL).into()
            }
            0 | 1 => {
                let operands =
                    [self.expression(number, uniform, depth), self.expression(Number::Signed(8), uniform, depth)];
                return Node::fixed(self.product(number, &format!("§ * ({number})§")), operands);
            }
            // The product is exact, so fusing changes nothing.
            2 if number != Number::Half => {
                let operands =
                    [Number::Signed(8), Number::Signed(16), number].map(|it| self.expression(it, uniform, depth));
                return Node::fixed(format!("(({number})§ * ({number})§ + §)"), operands);
            }
            3 if self.one_in(3) => {
                return Node::fixed(
                    "ldexp(§, § - 4)",
                    [self.expression(number, uniform, depth), self.small(7, uniform, depth)],
                );
            }
            4 | 5 => self.pick(&EXACT).into(),
            6 => self.product(number, "§ * 0.3f"),
            _ => {
                self.pick(&["(§ + §)", "(§ - §)", "(§ / 3.0f)", "(§ / 4.0f)", "(- §)", "min(§, §)", "max(§, §)"]).into()
            }
        };
        self.with_operands(template.replace('T', &number.to_string()), number, uniform, depth)
    }

    /// A product that is rounded even where it might be fused with a sum.
    pub(super) fn product(&self, number: Number, product: &str) -> String {
        if self.is_fused { format!("min(({number})({product}), ({number})6e4f)") } else { format!("({product})") }
    }
}
