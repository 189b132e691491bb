//! Replaces a load with the value that was last loaded from its place or stored there. LLVM cannot once the two have
//! different masks, or have become gathers.
//!
//! ```text
//! %x = load a[%i]; if %c { %y = load a[%i] }    =>    %x = load a[%i]; if %c { %y is %x }
//! ```

use abreast_ir::{Function, Inst, InstKind, Layout, Mode, Region, Replacements, Value};

use abreast_analysis::{IdleLanes, Objects, Shapes, lanes_are_apart};

/// How many places are remembered at once.
const REMEMBERED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Known {
    address: Value,
    value: Value,
}

pub fn run(function: &mut Function, shapes: &Shapes, idle: &IdleLanes, layout: Layout) -> bool {
    let Some(body) = function.body else { return false };
    let objects = Objects::of(function);
    let mut reuser =
        Reuser { function, objects, shapes, idle, layout, replacements: Replacements::default(), changed: false };
    reuser.region(body, &mut Vec::new());
    reuser.changed
}

struct Reuser<'a> {
    function: &'a mut Function,
    objects: Objects,
    shapes: &'a Shapes,
    idle: &'a IdleLanes,
    layout: Layout,
    replacements: Replacements,
    changed: bool,
}

impl Reuser<'_> {
    fn region(&mut self, region: Region, known: &mut Vec<Known>) {
        for inst in self.function[region].insts.clone() {
            self.replacements.apply(self.function, inst);
            self.forget_written(inst, known);
            let data = &self.function[inst];
            match (&data.kind, &data.args[..]) {
                (InstKind::Load(_), &[address]) => {
                    let value = data.results[0];
                    match known.iter().find(|it| it.address == address).filter(|_| !self.idle.reads(value)) {
                        Some(earlier) => {
                            self.replacements.insert(value, earlier.value);
                            self.changed = true;
                        }
                        None => known.push(Known { address, value }),
                    }
                }
                (InstKind::Store(_), &[address, value]) if self.is_each_lanes_own(address, value) => {
                    known.push(Known { address, value });
                }
                _ => self.construct(inst, known),
            }
            if known.len() > REMEMBERED {
                known.remove(0);
            }
        }
    }

    fn construct(&mut self, inst: Inst, known: &mut Vec<Known>) {
        let kind = self.function[inst].kind.clone();
        for inner in self.function[inst].regions.clone() {
            if matches!(kind, InstKind::Loop(_) | InstKind::Unmasked | InstKind::Foreach(_)) && !known.is_empty() {
                self.function.walk(inner, &mut |it| self.forget_written(it, known));
            }
            if matches!(kind, InstKind::Unmasked | InstKind::Foreach(_)) {
                // What was loaded under a mask says nothing of the lanes that are turned on.
                self.region(inner, &mut Vec::new());
            } else {
                let mut inside = known.clone();
                self.region(inner, &mut inside);
                known.retain(|it| inside.contains(it));
            }
        }
    }

    fn forget_written(&self, inst: Inst, known: &mut Vec<Known>) {
        let (function, data) = (&*self.function, &self.function[inst]);
        if data.kind.has_effect() && !data.kind.is_guard() {
            let is_constant = |address| function.as_deref(address).is_some_and(|(it, _)| it.mode == Mode::Constant);
            let is_store = matches!(data.kind, InstKind::Store(_));
            known.retain(|it| {
                is_constant(it.address) || (is_store && self.objects.are_apart(function, it.address, data.args[0]))
            });
        }
    }

    /// Whether a lane that loads from `address` gets the `value` that it stored, and not another lane's.
    fn is_each_lanes_own(&self, address: Value, value: Value) -> bool {
        let is_one_value = self.shapes.is_uniform(address) && self.shapes.is_uniform(value);
        is_one_value || lanes_are_apart(self.function, self.shapes, self.layout, address)
    }
}
