//! Expressions. None has a side effect.

use super::{FLOAT, Generator, HALF, Type, UINT, Variable};
use crate::tree::{Node, Role};

/// Every table that is only read has at least so many elements.
const TABLE_LENGTH: u32 = 2048;

fn term(ty: Type, template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
    Node::new(Role::Term(ty.1), template, children)
}

impl Generator {
    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Node {
        match self.random.u32(..10) {
            _ if depth == 0 => self.leaf(ty),
            0 => self.leaf(ty),
            1 => {
                let parts = [self.condition(depth - 1), self.value(ty, depth - 1), self.value(ty, depth - 1)];
                term(ty, "(§ ? § : §)", parts)
            }
            2 => {
                let from = self.any_type();
                converted(self.value(from, depth - 1), from, ty)
            }
            3 | 4 => converted(self.load(depth - 1), UINT, ty),
            5 if self.may_see_lanes() => converted(self.across_lanes(depth - 1), UINT, ty),
            _ => self.binary(ty, depth - 1),
        }
    }

    fn binary(&mut self, ty: Type, depth: u32) -> Node {
        let name = ty.0;
        let template = match self.random.u32(..10) {
            0 | 1 => self.pick(&["min(§, §)", "max(§, §)"]).to_owned(),
            _ if ty == FLOAT => self.pick(&["tame(§ + §)", "tame(§ - abs(§))", "tame(§ * §)"]).to_owned(),
            _ if ty == HALF => format!("tame_half(§ {} §)", self.pick(&["+", "-", "*"])),
            2 => format!("{name}(§ {} (uint(§) & 7u))", self.pick(&["<<", ">>"])),
            3 if name.starts_with('u') => format!("{name}(§ {} {name}(§ | {}))", self.pick(&["/", "%"]), ty.1),
            3 => format!("{name}(§ / {name}((uint(§) & 15u) + 1u))"),
            _ => format!("{name}(§ {} §)", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        };
        term(ty, template, [self.value(ty, depth), self.value(ty, depth)])
    }

    fn leaf(&mut self, ty: Type) -> Node {
        match (self.random.u32(..8), self.variable(|it| it.ty == ty)) {
            (0..=3, Some(variable)) => term(ty, "§", [self.place(&variable)]),
            (0 | 4, _) => converted(self.load(0), UINT, ty),
            (5, _) => converted(self.uniform(), UINT, ty),
            (1 | 6, _) => converted(Node::text(self.linear()), UINT, ty),
            _ if ty == FLOAT => term(ty, format!("{}.0", self.random.u32(..50)), []),
            _ if ty == HALF => term(ty, format!("{}.0hf", self.random.u32(..45)), []),
            _ => term(ty, format!("{}({}u)", ty.0, self.pick(&[0u32, 1, 2, 3, 7, 100, 255, 1 << 31, u32::MAX])), []),
        }
    }

    pub(super) fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<&Variable> = self.scope.variables.iter().filter(|it| fits(it)).collect();
        self.random.choice(fitting).cloned()
    }

    pub(super) fn place(&mut self, variable: &Variable) -> Node {
        let index = variable.name.contains('§').then(|| Node::fixed("§ & 3u", [self.index_source()]));
        Node::fixed(variable.name.clone(), Vec::from_iter(index))
    }

    pub(super) fn index_source(&mut self) -> Node {
        match self.random.u32(..3) {
            0 => Node::text(format!("{}u", self.random.u32(..4))),
            1 => self.uniform(),
            _ => self.leaf(UINT),
        }
    }

    /// Something below 1,000 that mostly rises by one from lane to lane.
    fn linear(&mut self) -> &'static str {
        self.pick(&["own", "own", "local", "column", "gl_LocalInvocationID.x", "gl_GlobalInvocationID.y"])
    }

    /// A `uint` on which the whole workgroup agrees.
    pub(super) fn uniform(&mut self) -> Node {
        let fixed = self.pick(&["given.x", "given.y", "given.z", "group", "words[group]", "(given.w >> group)"]);
        let counter = self.variable(|it| it.is_uniform).filter(|_| self.random.bool());
        term(UINT, counter.map_or(fixed.into(), |it| it.name), [])
    }

    fn table_index(&mut self, depth: u32) -> Node {
        let (linear, stride, offset) = (self.linear(), self.random.u32(1..=2), self.random.u32(..5));
        match self.random.u32(..7) {
            0 => Node::text(format!("{linear} * {stride}u + {offset}u")),
            1 => Node::fixed(format!("{linear} + (§ & 63u)"), [self.uniform()]),
            2 => Node::text(format!("{}u - {linear}", TABLE_LENGTH - 1 - offset)),
            3 => Node::text(format!("clamp(int({linear}) - {offset}, 0, int(given.z) * {stride})")),
            4 => Node::text(format!("({linear} - {offset}u) {}", self.pick(&["& 31u", "% 100u", "% given.z"]))),
            5 => Node::fixed("§ & 255u", [self.uniform()]),
            _ => Node::fixed(format!("§ % {TABLE_LENGTH}u"), [self.value(UINT, depth)]),
        }
    }

    /// An element of the invocation's share of a buffer. Its type is `uint`, but for the bytes.
    pub(super) fn own_element(&mut self) -> (Node, bool) {
        let (buffer, member) = (self.random.usize(..3), self.random.u32(..3));
        let index = Node::fixed(self.shares[buffer].clone(), [self.index_source()]);
        let template = [format!("{}[§]", self.words()), "own_bytes[§]".into(), format!("own_items[§].m{member}")];
        (Node::fixed(template[buffer].clone(), [index]), buffer == 1)
    }

    /// A name of the buffer of words that invocations share out.
    pub(super) fn words(&mut self) -> &'static str {
        if self.is_aliased && self.random.bool() { "same_words" } else { "own_words" }
    }

    fn load(&mut self, depth: u32) -> Node {
        match self.random.u32(..8) {
            0 if depth > 0 => term(UINT, "uint(§)", [self.own_element().0]),
            1 | 2 if self.has_barriers => term(UINT, "tile[(§) % SIZE]", [self.table_index(depth)]),
            3 => term(UINT, "uint(bytes[§])", [self.table_index(depth)]),
            4 | 5 => term(UINT, format!("items[§].m{}", self.random.u32(..3)), [self.table_index(depth)]),
            _ => term(UINT, "words[§]", [self.table_index(depth)]),
        }
    }

    pub(super) fn may_see_lanes(&self) -> bool {
        self.has_subgroups && !self.scope.is_in_switch
    }

    fn across_lanes(&mut self, depth: u32) -> Node {
        let (operation, value) =
            (self.pick(&["Add", "Min", "Max", "Xor", "Or", "And", "Mul"]), self.value(UINT, depth));
        match self.random.u32(..8) {
            0 => term(
                UINT,
                self.pick(&["subgroupBallot(§).x", "subgroupBallotBitCount(subgroupBallot(§))"]),
                [self.condition(depth)],
            ),
            1 => term(UINT, "subgroupBroadcastFirst(§)", [value]),
            2 => term(UINT, format!("subgroupClustered{operation}(§, {})", self.pick(&[2, 4])), [value]),
            3 => term(UINT, self.pick(&["gl_SubgroupInvocationID", "gl_SubgroupID", "gl_SubgroupSize"]), []),
            _ => term(UINT, format!("subgroup{}{operation}(§)", self.pick(&["", "Inclusive", "Exclusive"])), [value]),
        }
    }

    /// To be evaluated where every lane is on.
    pub(super) fn shuffle(&mut self) -> Node {
        let template = self.pick(&["subgroupShuffle(§, § % gl_SubgroupSize)", "subgroupShuffleXor(§, § & 3u)"]);
        let lane = if template.contains("Xor") { self.uniform() } else { self.value(UINT, 1) };
        term(UINT, template, [self.value(UINT, 1), lane])
    }

    pub(super) fn condition(&mut self, depth: u32) -> Node {
        let condition = |template: String, children: Vec<Node>| Node::new(Role::Condition, template, children);
        match self.random.u32(..10) {
            0 | 1 if depth > 0 => {
                let template = self.pick(&["(§ && §)", "(§ || §)", "(!§ != §)"]).into();
                condition(template, vec![self.condition(depth - 1), self.condition(depth - 1)])
            }
            2 if depth > 0 && self.may_see_lanes() => {
                let template = self.pick(&["subgroupAny(§)", "subgroupAll(§)", "(subgroupElect() || §)"]).into();
                condition(template, vec![self.condition(depth - 1)])
            }
            3 => self.uniform_condition(),
            4 => condition(format!("({} < given.z + {}u)", self.linear(), self.random.u32(..200)), vec![]),
            5 | 6 => condition(format!("((§ & {}u) != 0u)", self.pick(&[1, 3, 4, 7])), vec![self.value(UINT, depth)]),
            _ => {
                let (ty, relation) = (self.any_type(), self.pick(&["<", "<=", ">", ">=", "!=", "=="]));
                condition(format!("(§ {relation} §)"), vec![self.value(ty, depth), self.value(ty, depth)])
            }
        }
    }

    pub(super) fn uniform_condition(&mut self) -> Node {
        Node::fixed(format!("((§ & {}u) != 0u)", self.pick(&[1, 2, 3])), [self.uniform()])
    }
}

pub(super) fn converted(value: Node, from: Type, to: Type) -> Node {
    match (from, to) {
        _ if from == to => value,
        (HALF, FLOAT) => term(to, "float(§)", [value]),
        (FLOAT, HALF) => term(to, "tame_half(float16_t(§))", [value]),
        (_, FLOAT) => term(to, "float(uint(§) & 1023u)", [value]),
        (_, HALF) => term(to, "float16_t(uint(§) & 31u)", [value]),
        (FLOAT | HALF, _) => term(to, format!("{}(int(§))", to.0), [value]),
        _ => term(to, format!("{}(§)", to.0), [value]),
    }
}
