//! Branches, loops and exits.

use super::types::variability;
use super::{Generator, LINEAR_END, Number, Type, Variable};
use crate::tree::{Node, Role};

/// No loop is put where it would run more often than this.
const MOST_TRIPS: u32 = 100;
/// The lanes that a loop over them is reckoned to visit.
const USUAL_WIDTH: u32 = 16;

impl Generator {
    /// The body of a construct, in which some lanes may be off.
    fn body(&mut self, prepare: impl FnOnce(&mut Self)) -> Node {
        self.scoped(|it| {
            it.scope.is_all_on = false;
            it.scope.depth += 1;
            prepare(it);
            let mut statements = Vec::from_iter(it.trace());
            statements.push(it.statement());
            while it.budget > 0 && !it.one_in(3) {
                statements.push(it.statement());
            }
            statements.extend(it.one_in(3).then(|| it.guarded_exit()).flatten());
            statements.extend(it.trace());
            Node::block(statements)
        })
    }

    fn trace(&mut self) -> Option<Node> {
        let trace = if !self.has_twin && self.one_in(3) { "gang_trace" } else { "trace" };
        let step = Node::statement(format!("{trace} = {trace} * 31 + {};", self.random.u32(1..100)), []);
        (self.scope.is_traced && self.random.bool()).then_some(step)
    }

    fn coherent(&mut self) -> &'static str {
        if self.one_in(6) { "c" } else { "" }
    }

    fn branch_condition(&mut self) -> Node {
        let (uniform, depth) = (self.one_in(5), self.random.u32(0..=2));
        self.condition(uniform, depth)
    }

    fn exit(&mut self) -> Option<Node> {
        let exits = [self.scope.may_break.then_some("break;"), self.scope.may_continue.then_some("continue;")];
        let exit = self.random.choice(exits.into_iter().flatten().collect::<Vec<_>>());
        match self.scope.may_return.filter(|_| exit.is_none() || self.one_in(3)) {
            Some(number) => Some(Node::statement("return §;", [self.value(number, false)])),
            None => exit.map(|exit| Node::statement(exit, [])),
        }
    }

    pub(super) fn guarded_exit(&mut self) -> Option<Node> {
        let exit = self.exit()?;
        let before = if self.budget > 0 && self.one_in(3) { self.body(|_| {}) } else { Node::text("") };
        Some(Node::statement(format!("{}if (§) {{\n§§}}", self.coherent()), [self.branch_condition(), before, exit]))
    }

    pub(super) fn construct(&mut self) -> Option<Node> {
        let may_loop = |trips: u32| self.scope.trips * trips <= MOST_TRIPS;
        let (may_loop, may_visit_lanes) = (may_loop(4), may_loop(USUAL_WIDTH) && !self.has_twin);
        match self.random.u32(..16) {
            0..=4 if may_loop => Some(self.repetition()),
            12 if self.scope.trips * USUAL_WIDTH <= MOST_TRIPS => Some(self.loop_by_gangs()),
            5 | 6 => Some(self.switch()),
            7..=9 if may_visit_lanes && !self.scope.is_in_foreach => Some(self.foreach()),
            10 if may_visit_lanes => Some(self.foreach_lane()),
            11 if !self.has_twin => Some(self.unmasked()),
            _ => Some(self.branch()),
        }
    }

    fn branch(&mut self) -> Node {
        let (keyword, condition, then) = (self.coherent(), self.branch_condition(), self.body(|_| {}));
        if self.random.bool() {
            return Node::statement(format!("{keyword}if (§) {{\n§}}"), [condition, then]);
        }
        let exit = self.exit().filter(|_| self.one_in(4)).unwrap_or(Node::text(""));
        Node::statement(format!("{keyword}if (§) {{\n§}} else {{\n§§}}"), [condition, then, self.body(|_| {}), exit])
    }

    /// Declares an index that the body may read.
    pub(super) fn counter(&mut self, name: &str, number: Number, is_uniform: bool, is_whole: bool) {
        self.scope
            .variables
            .push(Variable { is_writable: false, ..Variable::local(name, Type::Number(number), is_uniform, is_whole) });
    }

    fn repetition(&mut self) -> Node {
        let (k, is_uniform, c) = (self.name("k"), self.random.bool(), self.coherent());
        let bound = match self.random.u32(..4) {
            0 => Node::text(self.random.u32(1..=4).to_string()),
            choice => Node::fixed(self.pick(&["§", "§ + 1"]), [self.small(3, choice == 1, 1)]),
        };
        let body = self.body(|it| {
            it.counter(&k, Number::INT, is_uniform, true);
            (it.scope.may_break, it.scope.may_continue, it.scope.trips) = (true, true, it.scope.trips * 4);
        });
        let start = format!("{} int {k} = 0;", variability(is_uniform));
        match self.random.u32(..6) {
            0 => Node::statement(
                format!("{start}\n{c}while ({k}++ < § && §) {{\n§}}"),
                [bound, self.branch_condition(), body],
            ),
            1 => Node::statement(format!("{start}\n{c}do {{\n§}} while (++{k} < §);"), [body, bound]),
            2 => Node::statement(format!("{start}\nfor (;;) {{\nif (++{k} > §) break;\n§}}"), [bound, body]),
            _ => Node::statement(format!("{c}for ({start} {k} < §; ++{k}) {{\n§}}"), [bound, body]),
        }
    }

    /// What programs write in place of a `foreach`.
    fn loop_by_gangs(&mut self) -> Node {
        let (k, start, end) = (self.name("k"), self.linear(), self.small(31, true, 1));
        let body = self.body(|it| {
            it.counter(&k, Number::INT, false, false);
            it.scope.linear.push(k.clone());
            (it.scope.may_break, it.scope.may_continue, it.scope.trips) = (true, true, it.scope.trips * USUAL_WIDTH);
        });
        Node::statement(format!("for (int {k} = {start}; {k} < § + 9; {k} += programCount) {{\n§}}"), [end, body])
    }

    fn switch(&mut self) -> Node {
        let uniform = self.one_in(3);
        let selector = self.small(3, uniform, 1);
        let mut labels = ["case 0", "case 1", "case 2", "case 3", "default"];
        self.random.shuffle(&mut labels);
        let count = self.random.usize(1..=4);
        let case = |label: &&str| {
            let body = self.body(|it| it.scope.may_break = true);
            Node::statement(format!("{label}: {{\n§}}{}", if self.one_in(3) { "" } else { " break;" }), [body])
        };
        let cases = Node::joined(Role::Fixed, "", labels[..count].iter().map(case).collect());
        Node::statement("switch (§) {\n§}", [selector, cases])
    }

    /// Lanes that were off run again, so what they never defined goes out of sight.
    fn turn_all_on(&mut self) {
        self.scope.variables.retain(|it| it.is_whole);
        self.scope.linear.truncate(1);
    }

    fn forbid_exits(&mut self) {
        (self.scope.may_break, self.scope.may_continue, self.scope.may_return) = (false, false, None);
    }

    fn unmasked(&mut self) -> Node {
        let body = self.body(|it| {
            it.turn_all_on();
            if it.random.bool() {
                it.forbid_exits();
                it.scope.is_all_on = true;
            }
        });
        Node::statement("unmasked {\n§}", [body])
    }

    fn foreach(&mut self) -> Node {
        let (i, j, keyword) =
            (self.name("i"), self.name("j"), self.pick(&["foreach", "foreach", "foreach", "foreach_tiled"]));
        let has_rows = self.one_in(4);
        let start = if self.random.bool() { Node::text("0") } else { self.small(3, true, 0) };
        let end = match self.random.u32(..3) {
            0 => Node::text(self.pick(&[1, 4, 7, 8, 16, 33, 64, LINEAR_END - 1]).to_string()),
            _ => Node::fixed(format!("§ + {}", self.random.u32(..LINEAR_END - 31)), [self.small(31, true, 1)]),
        };
        let body = self.body(|it| {
            it.turn_all_on();
            it.forbid_exits();
            it.counter(&i, Number::INT, false, false);
            if has_rows {
                it.counter(&j, Number::INT, false, false);
            }
            it.scope.linear.push(i.clone());
            (it.scope.may_continue, it.scope.is_in_foreach, it.scope.trips) =
                (true, true, it.scope.trips * USUAL_WIDTH);
        });
        let rows = if has_rows { format!("{j} = 0 ... {}, ", self.random.u32(1..=3)) } else { String::new() };
        Node::statement(format!("{keyword} ({rows}{i} = § ... §) {{\n§}}"), [start, end, body])
    }

    fn foreach_lane(&mut self) -> Node {
        let name = self.name("l");
        let (header, number) = match self.random.bool() {
            true => (Node::text(format!("foreach_active ({name})")), Number::Signed(64)),
            false => (
                Node::fixed(format!("foreach_unique ({name} in (varying int32)§)"), [self.small(7, false, 1)]),
                Number::INT,
            ),
        };
        let body = self.body(|it| {
            it.counter(&name, number, true, true);
            it.forbid_exits();
            it.scope.may_continue = true;
            it.scope.trips *= USUAL_WIDTH;
        });
        Node::statement("§ {\n§}", [header, body])
    }
}
