//! Declarations and assignments.

use std::rc::Rc;

use super::expression::cast;
use super::place::Place;
use super::types::variability;
use super::{Generator, MOST_STRIDE, Number, TABLE_LENGTH, Type, Variable};
use crate::tree::{Node, Role};

const DEEPEST: u32 = 4;

impl Generator {
    pub(super) fn statement(&mut self) -> Node {
        self.budget = self.budget.saturating_sub(1);
        self.cost += self.scope.trips;
        let may_nest = self.scope.depth < DEEPEST && self.budget > 0;
        let statement = match self.random.u32(..32) {
            0..=2 => Some(self.declaration()),
            3 | 4 => self.pointer(),
            _ if self.one_in(4) && !self.vectors.is_empty() => self.vector_statement(),
            5 => self.random.choice(&self.structs).cloned().and_then(|ty| self.whole_assignment(ty)),
            6 | 7 => self.strided_group(),
            8..=10 => self.call(),
            11 if !self.has_twin => self.library_store(),
            26 => self.store_in_both_arms(),
            27 if !self.has_twin => self.unmasked_step(),
            30 if !self.has_twin => self.look_at_idle_lanes(),
            31 if !self.has_twin => self.launch(),
            12..=15 => self.guarded_exit(),
            16..=25 | 28 | 29 if may_nest => self.construct(),
            _ => None,
        };
        statement.unwrap_or_else(|| self.assignment())
    }

    pub(super) fn declaration(&mut self) -> Node {
        let element = self.element_type();
        let is_array = self.one_in(3) && element.leaves("").len() < 4;
        let ty = if is_array { Type::Array(Rc::new(element), self.random.u32(2..=5)) } else { element };
        self.declaration_of(ty)
    }

    pub(super) fn declaration_of(&mut self, ty: Type) -> Node {
        let (name, is_uniform) = (self.name("v"), self.one_in(4));
        let starts_uniform = is_uniform || self.one_in(4);
        let is_computed = matches!(ty, Type::Vector(..)) && self.random.bool();
        let whole = is_computed.then(|| self.whole_value(&ty, starts_uniform, 2)).flatten();
        let initialiser = whole.unwrap_or_else(|| self.initialiser(&ty, starts_uniform, true));
        let template = format!("{} {} = §;", variability(is_uniform), ty.declare(&name));
        let local = Variable::local(&name, ty, is_uniform, starts_uniform || self.scope.is_all_on);
        self.scope.variables.push(Variable { is_writable: !(is_uniform && self.has_twin), ..local });
        Node::statement(template, [initialiser])
    }

    pub(super) fn initialiser(&mut self, ty: &Type, uniform: bool, is_outermost: bool) -> Node {
        let parts = match ty {
            Type::Number(number) if is_outermost => return self.value(*number, uniform),
            Type::Number(number) => return self.expression(*number, uniform, 0),
            Type::Vector(number, length) => (0..*length).map(|_| self.expression(*number, uniform, 0)).collect(),
            Type::Array(element, length) => (0..*length).map(|_| self.initialiser(element, uniform, false)).collect(),
            Type::Struct(_, members) => members.iter().map(|member| self.initialiser(member, uniform, false)).collect(),
        };
        Node::fixed("{ § }", [Node::joined(Role::Fixed, ", ", parts)])
    }

    /// A pointer of any of the four kinds, to one element or to two, which may be moved at once.
    fn pointer(&mut self) -> Option<Node> {
        let is_counter = |it: &Variable| !it.is_writable && matches!(it.ty, Type::Number(_));
        let variable = self.variable(|it| it.share.is_none() && !is_counter(it))?;
        let spare = u32::from(matches!(variable.ty, Type::Array(_, 2..)) && self.random.bool());
        let Place { node, part } = self.part_of(variable.clone().into(), false, 2, spare);
        if matches!(part.ty, Type::Array(..)) {
            return None;
        }
        let (name, is_uniform) = (self.name("p"), part.has_uniform_address && self.random.bool());
        let declarator = part.ty.declare(&format!("* {} {name}", variability(is_uniform)));
        let mut statements =
            vec![Node::statement(format!("{} {declarator} = &§;", variability(part.is_uniform)), [node])];
        let other = self.part_of(variable.into(), is_uniform, 2, spare);
        if other.part.ty == part.ty && self.random.bool() {
            let condition = self.condition(is_uniform && self.has_twin, 1);
            statements.push(Node::statement(format!("if (§) {name} = &§;"), [condition, other.node]));
        }
        let (name, ty) =
            if spare == 1 { (name, Type::Array(Rc::new(part.ty), 2)) } else { (format!("(*{name})"), part.ty) };
        let is_whole = part.is_whole && (is_uniform || self.scope.is_all_on);
        self.scope.variables.push(Variable { name, ty, has_uniform_address: is_uniform, is_whole, ..part });
        Some(Node::block(statements))
    }

    fn assignment(&mut self) -> Node {
        let Some(variable) = self.variable(|it| it.is_writable) else { return self.declaration() };
        self.assignment_to(variable)
    }

    fn store_in_both_arms(&mut self) -> Option<Node> {
        let variable = self.variable(|it| it.is_writable && !matches!(it.ty, Type::Number(_)))?;
        let (place, number) = self.number_in(variable.into(), false, 1);
        let arms = self.several(2..=2, |it| {
            it.scoped(|it| {
                it.scope.is_all_on = false;
                let mut arm =
                    vec![Node::statement("§ = §;", [place.node.clone(), it.value(number, place.part.gives_uniform())])];
                arm.extend(it.one_in(3).then(|| it.statement()));
                Node::block(arm)
            })
        });
        Some(Node::statement("if (§) {\n§} else {\n§}", [vec![self.condition(false, 1)], arms].concat()))
    }

    /// As programs write to save a blend. It leaves each lane as defined as it was.
    fn unmasked_step(&mut self) -> Option<Node> {
        let fits = |it: &Variable| it.is_writable && !it.is_uniform && it.has_uniform_address;
        let name = self.variable(|it| fits(it) && matches!(it.ty, Type::Number(it) if it.bits().is_some()))?.name;
        Some(Node::statement(format!("unmasked {{ {name} = ~{name} ^ ({name} >> 1); }}"), []))
    }

    /// Changes a variable in some lanes, and looks at it where those are off, or at the others where they are.
    fn look_at_idle_lanes(&mut self) -> Option<Node> {
        let fits = |it: &Variable| it.is_writable && it.is_whole && !it.is_uniform && it.has_uniform_address;
        let Variable { name, ty, .. } = self.variable(|it| fits(it) && matches!(it.ty, Type::Number(_)))?;
        let Type::Number(number) = ty else { return None };
        let (condition, value) = (self.condition(false, 1), self.value(number, false));
        let look = match self.random.u32(..4) {
            0 => format!("show((int64)rotate({name}, 1));"),
            1 => format!("{name} = rotate(max({name}, {name}), -1);"),
            2 => format!("show_all((int64){name});"),
            _ => format!("show(999 / ((int32){name} | 1));\nunmasked {{ show(999 / ((int32){name} | 1)); }}"),
        };
        let between = if self.random.bool() { "} else {\n" } else { "" };
        Some(Node::statement(format!("if (§) {{\n{name} = §;\n{between}{look}\n}}"), [condition, value]))
    }

    pub(super) fn assignment_to(&mut self, variable: Variable) -> Node {
        // Lanes that scatter into a uniform local see one another's values, and those of the twin do not.
        let is_common = self.has_twin && variable.is_uniform && variable.is_local && variable.share.is_none();
        let (place, number) = self.number_in(variable.into(), is_common, 2);
        let uniform = place.part.gives_uniform();
        if self.one_in(8) {
            return Node::statement("§ §;", [place.node, self.mixed_update(number, uniform)]);
        }
        let operator = match number {
            Number::Unsigned(_) => self.pick(&["=", "+=", "+=", "-=", "^=", "*= 3 +"]),
            Number::Signed(_) => self.pick(&["=", "=", "^=", "^=", "|="]),
            Number::Half | Number::Float | Number::Double => "=",
        };
        Node::statement(format!("§ {operator} §;"), [place.node, self.value(number, uniform)])
    }

    /// A compound operator and a right side of another type, in which ISPC and C both compute. The result fits `number`.
    fn mixed_update(&mut self, number: Number, uniform: bool) -> Node {
        let choices: &[&str] = match number.bits() {
            None => &["/= (double)(§ + 1) / 0.9f", "/= 1.3f", "/= (int8)(§ % 100 + 1)"],
            Some(64) => &["*= (double)§ / 512.0f", "/= (double)1.5f", "/= (int8)(§ % 100 + 1)"],
            Some(_) => &[
                "*= 0.5f",
                "*= (float)§ / 512.0f",
                "/= 2.5f",
                "+= (double)0.5f",
                "-= (double)0.5f",
                "/= 300",
                "/= 200 + §",
                "%= 200 + §",
                "/= (uint32)(§ + 1)",
                "/= (int64)(-2 - §)",
                "%= (int64)§ + 0x100000001ll",
            ],
        };
        let template = self.pick(choices);
        let operands: Vec<Node> = template.matches('§').map(|_| self.small(255, uniform, 1)).collect();
        Node::fixed(template, operands)
    }

    pub(super) fn whole_assignment(&mut self, ty: Type) -> Option<Node> {
        let to = self.place_of(&ty, false, true)?;
        let operator = match ty {
            Type::Vector(Number::Unsigned(_), _) => self.pick(&["=", "=", "+=", "^="]),
            _ => "=",
        };
        let value = self.whole_value(&ty, to.part.gives_uniform(), 2)?;
        Some(Node::statement(format!("§ {operator} §;"), [to.node, value]))
    }

    /// Loads and stores at neighbouring offsets of one stride, as in an array of structs.
    fn strided_group(&mut self) -> Option<Node> {
        let table = self.variable(
            |it| matches!(&it.ty, Type::Array(element, TABLE_LENGTH) if matches!(**element, Type::Number(_))),
        )?;
        let number = super::element_leaves(&table)[0].1;
        let stride = table.share.unwrap_or_else(|| self.random.u32(1..=MOST_STRIDE));
        let linear = if table.share.is_some() { self.scope.linear[0].clone() } else { self.linear() };
        let stores = table.is_writable && self.random.bool();
        let mut offsets: Vec<u32> = (0..stride + u32::from(!self.has_twin && self.one_in(3))).collect();
        self.random.shuffle(&mut offsets);
        let mut statements = Vec::new();
        for offset in offsets {
            let element = format!("{}[{stride} * {linear} + {offset}]", table.name);
            statements.push(match self.random.u32(..10) {
                0 => self.assignment(),
                roll if table.is_writable && stores == (roll > 1) => {
                    Node::statement(format!("{element} = §;"), [self.value(number, false)])
                }
                _ => self.keep(Node::text(element), number),
            });
        }
        Some(Node::block(statements))
    }

    /// Puts a varying value in a variable, where later statements may use it.
    pub(super) fn keep(&mut self, value: Node, from: Number) -> Node {
        let variable = self.variable(|it| it.is_writable && !it.is_uniform && matches!(it.ty, Type::Number(_)));
        if let Some(Variable { name, ty: Type::Number(to), .. }) = variable.filter(|_| !self.one_in(3)) {
            return Node::statement(format!("{name} = §;"), [cast(value, from, to)]);
        }
        let name = self.name("v");
        self.scope.variables.push(Variable::local(&name, Type::Number(from), false, self.scope.is_all_on));
        Node::statement(format!("{from} {name} = §;"), [value])
    }

    fn library_store(&mut self) -> Option<Node> {
        let of_ints = Type::Array(Rc::new(Type::Number(Number::INT)), TABLE_LENGTH);
        let table = self.variable(|it| it.is_writable && it.ty == of_ints)?.name;
        let (template, uniform) = match self.random.u32(..5) {
            3 => (format!("atomic_max_local(&{table}[(varying int32)§], (varying int32)§)"), false),
            4 => {
                let (name, parts) = (self.name("u"), [self.small(7, false, 1), self.value(Number::INT, false)]);
                let update = format!("foreach_active (lane) {table}[{name}] = {table}[{name}] / 2 ^ {name}_by;");
                return Some(Node::statement(format!("{{ int32 {name} = §, {name}_by = §; {update} }}"), parts));
            }
            0 => (format!("packed_store_active(&{table}[§], (varying int32)§)"), true),
            1 => (format!("atomic_xor_local(&{table}[§], (varying int32)§)"), self.random.bool()),
            _ => (format!("atomic_or_global(&{table}[(varying int32)§], (varying int32)§)"), false),
        };
        let call = Node::fixed(template, [self.small(7, uniform, 1), self.value(Number::INT, false)]);
        Some(self.keep(call, Number::INT))
    }
}
