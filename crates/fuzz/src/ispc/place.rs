//! Parts of variables, and the indices that choose them.

use super::{Generator, LINEAR_END, MOST_STRIDE, Number, TABLE_LENGTH, Type, Variable};
use crate::tree::Node;

/// An expression that names a part of a variable, and what is known of that part.
#[derive(Clone)]
pub struct Place {
    pub node: Node,
    pub part: Variable,
}

impl From<Variable> for Place {
    fn from(part: Variable) -> Place {
        Place { node: Node::text(&part.name), part }
    }
}

/// An index, and whether its type is uniform.
type Index = (Node, bool);

impl Generator {
    /// Usually the innermost index that rises by one from lane to lane.
    pub(super) fn linear(&mut self) -> String {
        let count = self.scope.linear.len();
        let choice = if self.one_in(4) { self.random.usize(..count) } else { count - 1 };
        self.scope.linear[choice].clone()
    }

    /// An element or a member, with `spare` elements after it. A number is its own only part.
    pub(super) fn part_of(&mut self, place: Place, uniform: bool, depth: u32, spare: u32) -> Place {
        let Place { node, part } = place;
        match part.ty.clone() {
            Type::Number(_) => Place { node, part },
            Type::Struct(_, members) => {
                let index = self.random.usize(..members.len());
                Place {
                    node: Node::fixed(format!("§.m{index}"), [node]),
                    part: Variable { ty: members[index].clone(), ..part },
                }
            }
            Type::Vector(number, length) if self.random.bool() => {
                let (index, names) = (self.random.usize(..length.min(4) as usize), self.pick(&["xyzw", "rgba"]));
                Place {
                    node: Node::fixed(format!("§.{}", &names[index..=index]), [node]).in_c(format!("§[{index}]")),
                    part: Variable { ty: Type::Number(number), ..part },
                }
            }
            Type::Vector(number, length) => {
                let part = Variable { ty: Type::Array(Type::Number(number).into(), length), ..part };
                self.part_of(Place { node, part }, uniform, depth, spare)
            }
            Type::Array(element, length) => {
                let (index, is_uniform) = match part.share {
                    Some(share) => (
                        Node::fixed(
                            format!("{share} * {} + §", self.scope.linear[0]),
                            [self.index(share, false, depth).0],
                        ),
                        false,
                    ),
                    None if length == TABLE_LENGTH && !uniform && !self.one_in(5) => (self.table_index(depth), false),
                    None => self.index(length - spare, uniform, depth),
                };
                let has_uniform_address = part.has_uniform_address && is_uniform;
                let part = Variable { ty: (*element).clone(), has_uniform_address, share: None, ..part };
                Place { node: Node::fixed("§[§]", [node, index]), part }
            }
        }
    }

    pub(super) fn number_in(&mut self, mut place: Place, uniform: bool, depth: u32) -> (Place, Number) {
        loop {
            match place.part.ty {
                Type::Number(number) => return (place, number),
                _ => place = self.part_of(place, uniform, depth, 0),
            }
        }
    }

    /// A variable of a struct or vector type, or such a part of one.
    pub(super) fn place_of(&mut self, ty: &Type, uniform: bool, to_write: bool) -> Option<Place> {
        let is_uniform = |it: &Variable| it.gives_uniform() && it.share.is_none();
        let fits = |it: &Variable| it.ty.holds(ty) && (!uniform || is_uniform(it)) && (!to_write || it.is_writable);
        let mut place = Place::from(self.variable(fits)?);
        while place.part.ty != *ty {
            let part = self.part_of(place.clone(), uniform, 2, 0);
            if part.part.ty.holds(ty) {
                place = part;
            }
        }
        Some(place)
    }

    fn index(&mut self, length: u32, uniform: bool, depth: u32) -> Index {
        if depth == 0 || length == 1 || self.one_in(3) {
            return (Node::text(self.random.u32(..length).to_string()), true);
        }
        let uniform = uniform || self.one_in(3);
        let int = self.pick(&["int32", "int32", "int32", "uint32", "size_t"]);
        let int = if uniform { int.into() } else { format!("varying {int}") };
        let template = match self.random.u32(..3) {
            0 => format!("({int})((uint32)§ % {length})"),
            1 => format!("({int})clamp(§, 0, {})", length - 1),
            _ => format!("({int})(§ & {})", (1 << length.ilog2()) - 1),
        };
        (Node::fixed(template, [self.expression(Number::INT, uniform, depth - 1)]), uniform)
    }

    /// A varying index that leaves an element to spare.
    fn table_index(&mut self, depth: u32) -> Node {
        let (linear, stride) = (self.linear(), self.random.u32(1..=MOST_STRIDE));
        let template = match self.random.u32(..15) {
            _ if self.one_in(6) => return self.bounded_index(&linear, depth.saturating_sub(1)),
            _ if self.one_in(6) => {
                let ways =
                    ["/ 16", "% 16", "% 4", "/ 4", ">> 2", "^ 5", "^ 24", "| 2", "& 57", "/ 24", "% 24", "% 32 / 4"];
                let index = format!("({}){linear}", self.pick(&["int32", "uint32"]));
                format!("{} * ({index} {}) + §", stride.min(2), self.pick(&ways))
            }
            0..=2 => format!("{linear} + §"),
            3 | 4 => format!("{stride} * {linear} + §"),
            5 => format!("{} - {stride} * {linear} + §", stride * LINEAR_END),
            6 => format!("clamp({linear} + § - 8, 0, {})", self.random.u32(3..40)),
            7 => format!("{}({linear} + §, {})", self.pick(&["min", "max"]), self.random.u32(3..40)),
            8 => format!("(uint8)({stride} * {linear} + § + 230)"),
            9 => format!("(int8)({linear} + § + 105) + 128"),
            10 => format!("({linear} + §) {}", self.pick(&["& 15", "& 31", "% 12", "/ 2", ">> 1", "^ 1"])),
            11 => format!("((uint32){linear} + (uint32)§ + 0xffffffecu) {}", self.pick(&["% 300u", ">> 24", "& 255u"])),
            12 => format!("({}){linear} + §", self.pick(&["int64", "uint64", "uint32", "int16", "ptrdiff_t"])),
            13 => format!("{stride}u * ({0}){linear} + ({0})§", self.pick(&["uint32", "size_t"])),
            _ => format!("(varying int32)(§ + {linear} * {linear} % 7)"),
        };
        let offset = if depth == 0 || self.random.bool() {
            Node::text(self.random.u32(..4).to_string())
        } else {
            self.small(31, true, depth - 1)
        };
        Node::fixed(template, [offset])
    }

    /// An index that is linear in most gangs, up to a bound that is not known.
    fn bounded_index(&mut self, linear: &str, depth: u32) -> Node {
        let template = match self.random.u32(..4) {
            0 => format!("clamp({linear} + § - 2, 0, §)"),
            1 => format!("min({linear} + §, §)"),
            2 => format!("({linear} + §) % (§ + 1)"),
            _ => format!("({linear} >= § ? {linear} : §)"),
        };
        Node::fixed(template, [self.small(7, true, depth), self.small(63, true, depth)])
    }
}
