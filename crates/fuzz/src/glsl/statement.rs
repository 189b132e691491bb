//! Statements: stores, calls, barriers, branches, loops and exits.

use super::expression::converted;
use super::{FLOAT, Function, Generator, UINT, Variable};
use crate::tree::{Node, Role};

/// No loop is put where it would run more often than this.
const MOST_TRIPS: u32 = 64;

impl Generator {
    pub(super) fn statement(&mut self) -> Node {
        self.budget = self.budget.saturating_sub(1);
        let (has_room, is_together) = (self.budget > 0, self.scope.has_everyone);
        let chosen = match self.random.u32(..20) {
            _ if self.is_aliased && self.one_in(4) => Some(self.loads_around_stores()),
            _ if self.has_float_atomics && self.has_barriers && self.one_in(5) => Some(self.float_atomic()),
            0..=2 if has_room => Some(self.branch()),
            3..=5 if has_room && self.scope.trips * 4 <= MOST_TRIPS => Some(self.repetition()),
            6 if has_room => Some(self.switch()),
            7 | 8 => self.guarded_exit(),
            9..=11 if is_together && self.has_barriers => Some(self.exchange()),
            12 if is_together && self.is_whole && self.may_see_lanes() => {
                Some(Node::statement("trace += §;", [self.shuffle()]))
            }
            13 => self.random.choice(self.functions.clone()).and_then(|function| self.call_of(&function)),
            14 => Some(self.atomic()),
            15 | 16 => Some(self.store()),
            17 => Some(self.declaration()),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.assignment())
    }

    pub(super) fn declaration(&mut self) -> Node {
        let (name, ty) = (self.name("v"), self.any_type());
        let (template, count, ty, place) = match self.random.u32(..8) {
            0 => (format!("{0} {name}[4] = {0}[](§, §, §, §);", ty.0), 4, ty, format!("{name}[§]")),
            1 => (format!("uvec4 {name} = uvec2(§, §).yxxy;"), 2, UINT, format!("{name}[§]")),
            2 => (format!("Item {name} = items[§ % 999u];"), 1, UINT, format!("{name}.m1")),
            _ => (format!("{} {name} = §;", ty.0), 1, ty, name),
        };
        let values: Vec<Node> = (0..count).map(|_| self.value(ty, if count > 1 { 0 } else { 2 })).collect();
        self.declare(&place, ty);
        Node::statement(template, values)
    }

    fn assignment(&mut self) -> Node {
        match self.variable(|it| it.is_writable) {
            Some(variable) => Node::statement("§ = §;", [self.place(&variable), self.value(variable.ty, 2)]),
            None => self.declaration(),
        }
    }

    fn store(&mut self) -> Node {
        if self.one_in(5) {
            let parts = [self.index_source(), self.value(UINT, 1), self.value(UINT, 0), self.value(UINT, 1)];
            return Node::statement(format!("own_items[{}] = Item(§, §, §);", self.shares[2]), parts);
        }
        let (element, is_byte) = self.own_element();
        Node::statement(if is_byte { "§ = uint8_t(§);" } else { "§ = §;" }, [element, self.value(UINT, 2)])
    }

    /// The order of these makes no difference, as nothing reads their results.
    fn atomic(&mut self) -> Node {
        let choices = ["atomicAdd(sums", "atomicMax(highest", "atomicAdd(tally"];
        let start = self.pick(&choices[..2 + usize::from(self.has_barriers)]);
        Node::statement(format!("{start}[§ & 3u], §);"), [self.index_source(), self.value(UINT, 1)])
    }

    fn float_atomic(&mut self) -> Node {
        let start = self.pick(&["atomicMin(least", "atomicMax(most"]);
        let mut value = Node::fixed("§ - 300.0", [self.value(FLOAT, 1)]);
        if self.random.bool() {
            // A quiet NaN changes nothing.
            value = Node::fixed("§ ? uintBitsToFloat(0x7fc00000u) : §", [self.condition(0), value]);
        }
        Node::statement(format!("{start}[§ & 3u], §);"), [self.index_source(), value])
    }

    /// Accesses to neighbouring elements of the invocation's share, through either binding.
    fn loads_around_stores(&mut self) -> Node {
        let access = |_| {
            let index = self.shares[0].replace('§', &format!("{}u", self.random.u32(..4)));
            let element = format!("{}[{index}]", self.words());
            match self.random.bool() {
                true => Node::statement(format!("{element} = trace + §;"), [self.value(UINT, 0)]),
                false => Node::statement(format!("trace = trace * 5u + {element};"), []),
            }
        };
        Node::block((0..5).map(access).collect())
    }

    /// Shared memory is written only between two barriers, and read only elsewhere.
    fn exchange(&mut self) -> Node {
        let place = self.pick(&["local", "SIZE - 1u - local", "(local + given.z) % SIZE"]);
        let condition = if self.random.bool() { self.condition(1) } else { Node::text("true") };
        Node::statement(
            format!(
                "{{\nuint held = §;\nbool writes = §;\nbarrier();\nif (writes) tile[{place}] = held;\nbarrier();\n}}"
            ),
            [self.value(UINT, 2), condition],
        )
    }

    pub(super) fn call_of(&mut self, function: &Function) -> Option<Node> {
        let may_call = (self.scope.has_everyone || !function.needs_everyone)
            && !(self.scope.is_in_switch && function.has_subgroups)
            && self.scope.trips <= 8;
        let changed = self.variable(|it| may_call && it.is_writable && it.ty == function.params[0])?;
        let mut arguments = vec![self.place(&changed)];
        arguments.extend(function.params[1..].iter().map(|&ty| self.value(ty, 1)));
        let call = Node::fixed(format!("{}(§)", function.name), [Node::joined(Role::Fixed, ", ", arguments)]);
        let result = self.name("r");
        let statement = format!("uint {result} = §;\ntrace = trace * 3u + {result};");
        Some(Node::statement(statement, [Node::fixed("§", [converted(call, function.result, UINT)])]))
    }

    fn body(&mut self, prepare: impl FnOnce(&mut Self)) -> Node {
        self.scoped(|it| {
            prepare(it);
            let mut statements = vec![it.statement()];
            while it.budget > 0 && !it.one_in(3) {
                statements.push(it.statement());
            }
            statements.extend(it.one_in(3).then(|| it.guarded_exit()).flatten());
            statements.push(Node::statement(format!("trace = trace * 31u + {}u;", it.random.u32(1..100)), []));
            Node::block(statements)
        })
    }

    fn guarded_exit(&mut self) -> Option<Node> {
        let exits = [self.scope.may_break.then_some("break;"), self.scope.may_continue.then_some("continue;")];
        let exit = self.random.choice(exits.into_iter().flatten().collect::<Vec<_>>());
        let exit = match self.scope.may_return.filter(|_| exit.is_none() || self.one_in(3)) {
            Some(ty) => Node::statement("return §;", [self.value(ty, 1)]),
            None => Node::statement(exit?, []),
        };
        let before = if self.one_in(3) { self.store() } else { Node::text("") };
        Some(Node::statement("if (§) {\n§§}", [self.condition(1), before, exit]))
    }

    fn branch(&mut self) -> Node {
        let is_uniform = self.one_in(3);
        let condition = if is_uniform { self.uniform_condition() } else { self.condition(2) };
        let side = |it: &mut Self| it.body(|it| it.scope.has_everyone &= is_uniform);
        match self.random.bool() {
            true => Node::statement("if (§) {\n§}", [condition, side(self)]),
            false => Node::statement("if (§) {\n§} else {\n§}", [condition, side(self), side(self)]),
        }
    }

    fn repetition(&mut self) -> Node {
        let (k, is_uniform) = (self.name("k"), self.random.bool());
        let bound = match self.random.u32(..3) {
            0 => Node::text(format!("{}u", self.random.u32(1..=4))),
            _ => Node::fixed("(§ & 3u)", [if is_uniform { self.uniform() } else { self.value(UINT, 1) }]),
        };
        let keeps_everyone = self.scope.has_everyone && is_uniform && !self.one_in(3);
        let body = self.body(|it| {
            it.scope.variables.push(Variable {
                name: k.clone(),
                ty: UINT,
                is_writable: false,
                is_uniform: keeps_everyone,
            });
            (it.scope.may_break, it.scope.may_continue) = (!keeps_everyone, !keeps_everyone);
            (it.scope.has_everyone, it.scope.trips) = (keeps_everyone, it.scope.trips * 4);
        });
        match self.random.u32(..5) {
            0 => Node::statement(format!("uint {k} = 0u;\ndo {{\n§}} while (++{k} < §);"), [body, bound]),
            1 => Node::statement(format!("uint {k} = 0u;\nfor (;;) {{\nif (++{k} > §) break;\n§}}"), [bound, body]),
            _ => Node::statement(format!("for (uint {k} = 0u; {k} < §; ++{k}) {{\n§}}"), [bound, body]),
        }
    }

    fn switch(&mut self) -> Node {
        let selector = Node::fixed("§ & 3u", [if self.one_in(3) { self.uniform() } else { self.value(UINT, 1) }]);
        let mut labels = ["case 0u", "case 1u", "case 2u", "case 3u", "default"];
        self.random.shuffle(&mut labels);
        let count = self.random.usize(1..=3);
        let case = |label: &&str| {
            let body = self
                .body(|it| (it.scope.may_break, it.scope.is_in_switch, it.scope.has_everyone) = (true, true, false));
            Node::statement(format!("{label}: {{\n§}}{}", if self.one_in(3) { "" } else { " break;" }), [body])
        };
        let cases = Node::joined(Role::Fixed, "", labels[..count].iter().map(case).collect());
        Node::statement("switch (§) {\n§}", [selector, cases])
    }
}
