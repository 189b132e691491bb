//! Expressions and conditions. None has a side effect. One that is not asked to be uniform may still be.

use super::{Generator, Number, Type};
use crate::tree::{Node, Role};

const EDGES: [i64; 12] = [-1, 127, 128, -128, 255, 256, 32767, 65535, 0x7fff_ffff, -0x8000_0000, 0xffff_ffff, i64::MIN];

/// Converts a value. A float is first brought into the range of every integer.
pub fn cast(value: Node, from: Number, to: Number) -> Node {
    let template = match (from.bits(), to.bits()) {
        _ if from == to => "§".into(),
        (None, Some(_)) => format!("({to})(int32){}", from.clamped("§")),
        (None, None) if to == Number::Half => format!("({to})clamp(§, ({from})-1e4f, ({from})1e4f)"),
        (Some(16..), None) if to == Number::Half => format!("({to})((int32)(int16)§ >> 2)"),
        (Some(32..), None) => format!("({to})(int16)§"),
        _ => format!("({to})§"),
    };
    Node::new(Role::Expression(to), template, [value])
}

impl Generator {
    /// A value that may be kept in a variable.
    pub(super) fn value(&mut self, number: Number, uniform: bool) -> Node {
        let depth = self.random.u32(0..=3);
        let value = self.expression(number, uniform, depth);
        if number.bits().is_some() { value } else { Node::fixed(number.clamped("§"), [value]) }
    }

    /// An `int32` from 0 to `most`, which is one less than a power of two.
    pub(super) fn small(&mut self, most: u32, uniform: bool, depth: u32) -> Node {
        Node::fixed(format!("(§ & {most})"), [self.expression(Number::INT, uniform, depth)])
    }

    pub(super) fn expression(&mut self, number: Number, uniform: bool, depth: u32) -> Node {
        let uniform = uniform || self.one_in(8);
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(number, uniform, 0) };
        let operation = match self.random.u32(..12) {
            0 | 1 => return self.leaf(number, uniform, depth),
            2 => {
                let from = if self.one_in(3) { self.pick(&Number::ALL) } else { self.number() };
                return cast(self.expression(from, uniform, depth), from, number);
            }
            3 if !self.has_twin => return self.across_lanes(number, uniform, depth),
            5 if number.bits().is_some() => {
                let from =
                    self.pick(&[Number::Unsigned(8), Number::Unsigned(8), Number::Signed(8), Number::Unsigned(16)]);
                self.weighted_sum(from, uniform, depth)
            }
            4 => {
                let operands = [
                    self.condition(uniform, depth),
                    self.expression(number, uniform, depth),
                    self.expression(number, uniform, depth),
                ];
                Node::fixed(
                    if matches!(number, Number::Signed(32..)) && self.one_in(3) {
                        "select(§, §, §)"
                    } else {
                        "(§ ? § : §)"
                    },
                    operands,
                )
            }
            _ => match number.bits() {
                Some(bits) => self.integer_operation(number, bits, uniform, depth),
                None => self.float_operation(number, uniform, depth),
            },
        };
        Node::new(Role::Expression(number), format!("({number})§"), [operation])
    }

    fn constant(&mut self, number: Number) -> Node {
        let value = match self.random.u32(..8) {
            0 => self.pick(&EDGES),
            1 => self.random.i64(..) >> self.random.u32(..60),
            2 => 1 << self.random.u32(..8),
            _ => self.random.i64(-2..12),
        };
        Node::new(Role::Expression(number), number.constant(value), [])
    }

    fn leaf(&mut self, number: Number, uniform: bool, depth: u32) -> Node {
        match self.random.u32(..10) {
            0 | 1 => self.constant(number),
            2 if !uniform => cast(Node::text(self.linear()), Number::INT, number),
            _ => {
                let prefers_scalars = depth == 0 && !self.one_in(4);
                let variable = self.variable(|it| {
                    (!uniform || (it.gives_uniform() && it.share.is_none()))
                        && (!prefers_scalars || matches!(it.ty, Type::Number(_)))
                });
                let Some(variable) = variable else { return self.constant(number) };
                let (place, from) = self.number_in(variable.into(), uniform, depth);
                cast(place.node, from, number)
            }
        }
    }

    fn integer_operation(&mut self, number: Number, bits: u32, uniform: bool, depth: u32) -> Node {
        let unsigned = Number::Unsigned(bits);
        let wrapping = if number == unsigned || bits < 32 { String::new() } else { format!("({unsigned})") };
        let is_signed = number != unsigned;
        let template = match self.random.u32(..16) {
            0..=4 => format!("({wrapping}§ {} {wrapping}§)", self.pick(&["+", "+", "-", "*"])),
            5..=7 => format!("(§ {} §)", self.pick(&["&", "|", "^", "^"])),
            8 => format!("({wrapping}§ << ({number})(§ & {}))", bits - 1),
            9 => format!("(§ >> ({number})(§ & {}))", bits - 1),
            10 => format!("{}(§, §)", self.pick(&["min", "max"])),
            11 => {
                let divisor = if is_signed && self.one_in(3) { "-2 - (§ & 63)" } else { "(§ & 63) + 1" };
                format!("(§ {} ({number})({divisor}))", self.pick(&["/", "%"]))
            }
            12 => format!(
                "(§ {} ({number}){})",
                self.pick(&["/", "%"]),
                self.pick(&[2, 3, 5, 7, 8, 10, 60, 64, 100, 127])
            ),
            13 => format!("((§ & 1023) * {} - (§ & 255))", self.random.i32(-9..10)),
            14 => return Node::fixed("§", [self.condition(uniform, depth)]),
            _ => {
                self.pick(&[format!("(-{wrapping}§)"), "(~§)".into(), "(§ >> 3)".into(), format!("({wrapping}§ << 2)")])
            }
        };
        self.with_operands(template, number, uniform, depth)
    }

    /// As in a filter of pixels, which may fit 16 bits or may not.
    pub(super) fn weighted_sum(&mut self, from: Number, uniform: bool, depth: u32) -> Node {
        let terms = self.several(1..=3, |it| format!("(int32)§ * {}", it.random.i32(-150..300) >> it.random.u32(..4)));
        let sum = format!("({} + {})", terms.join(" + "), self.pick(&[0, 1, 128, 32768]));
        let scaled = format!("({sum} {})", self.pick(&[">> 1", ">> 8", ">> 8", ">> 10", "/ 3", "& 0x1ff"]));
        let template = if self.random.bool() { scaled } else { format!("clamp({scaled}, 0, 255)") };
        self.with_operands(template, from, uniform, depth)
    }

    pub(super) fn with_operands(&mut self, template: String, number: Number, uniform: bool, depth: u32) -> Node {
        let operands: Vec<Node> = template.matches('§').map(|_| self.expression(number, uniform, depth)).collect();
        Node::fixed(template, operands)
    }

    fn across_lanes(&mut self, number: Number, uniform: bool, depth: u32) -> Node {
        // A gather leaves its idle lanes undefined.
        let whole = self
            .variable(|it| it.is_whole && it.has_uniform_address && !it.is_uniform && matches!(it.ty, Type::Number(_)));
        if let Some(variable) = whole.filter(|_| self.random.bool()) {
            let (Type::Number(from), name) = (&variable.ty, &variable.name) else { unreachable!("it is a number") };
            let lane = "§ & (programCount - 1)";
            let (template, uniform) = match if uniform { 0 } else { self.random.u32(..8) } {
                0 => (format!("extract({name}, {lane})"), true),
                1 => (format!("broadcast({name}, {lane})"), true),
                2 => (format!("rotate({name}, {lane})"), true),
                3 => (format!("shift({name}, (§ & 3) - 2)"), true),
                4 => (format!("insert({name}, {lane}, ({from})7)"), true),
                5 => (format!("shuffle({name}, (programIndex ^ §) & (programCount - 1))"), true),
                6 => (format!("shuffle({name}, {name}, § & (2 * programCount - 1))"), false),
                _ => (format!("shuffle({name}, {lane})"), false),
            };
            return cast(self.with_operands(template, Number::INT, uniform, depth), *from, number);
        }
        let from = self.pick(&[Number::Unsigned(32), Number::Unsigned(64)]);
        let scans = ["exclusive_scan_add", "exclusive_scan_or"];
        let function = if !uniform && self.one_in(3) {
            self.pick(&scans)
        } else {
            self.pick(&["reduce_add", "reduce_min", "reduce_max"])
        };
        let template = if self.one_in(5) {
            format!("({from})lanemask()")
        } else {
            format!("({from}){function}((varying {from})§)")
        };
        cast(self.with_operands(template, from, false, depth), from, number)
    }

    pub(super) fn condition(&mut self, uniform: bool, depth: u32) -> Node {
        let node = |template: &str, children: Vec<Node>| Node::new(Role::Condition, template, children);
        let (inner, most) = (depth.saturating_sub(1), self.pick(&[1, 1, 3, 7, 63]));
        match self.random.u32(..10) {
            0 | 1 if depth > 0 => {
                let (first, second) = (uniform || self.one_in(4), uniform || self.one_in(4));
                node(
                    self.pick(&["(§ && §)", "(§ || §)"]),
                    vec![self.condition(first, inner), self.condition(second, inner)],
                )
            }
            2 if depth > 0 => node("!§", vec![self.condition(uniform, inner)]),
            3 if depth > 0 && !self.has_twin => node(
                &format!("{}((varying bool)§)", self.pick(&["any", "all", "none"])),
                vec![self.condition(false, inner)],
            ),
            4 | 5 => node(&format!("(§ {} 0)", self.pick(&["==", "!="])), vec![self.small(most, uniform, depth)]),
            6 | 7 if !uniform => node(
                &format!("({} {} §)", self.linear(), self.pick(&["<", ">=", "==", "!="])),
                vec![self.small(most, true, inner)],
            ),
            _ => {
                let (number, operator) = (self.number(), self.pick(&["<", "<=", ">", ">=", "<", ">", "==", "!="]));
                node(
                    &format!("(§ {operator} §)"),
                    vec![self.expression(number, uniform, depth), self.expression(number, uniform, inner)],
                )
            }
        }
    }
}
