//! Where the results of constructs and the parameters of loops come from.

use abreast_ir::{Function, Inst, InstKind, Region, Value, ValueDef};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Joins {
    /// The yields and exits that give each construct its results.
    edges: SecondaryMap<Inst, SmallVec<[Inst; 2]>>,
    parent: SecondaryMap<Inst, PackedOption<Inst>>,
    owner: SecondaryMap<Region, PackedOption<Inst>>,
    inst_count: usize,
}

impl Joins {
    pub fn of(function: &Function) -> Joins {
        let mut joins = Joins { inst_count: function.inst_count(), ..Joins::default() };
        for inst in function.all_insts() {
            for &region in &function[inst].regions {
                joins.owner[region] = inst.into();
                for &inner in &function[region].insts {
                    joins.parent[inner] = inst.into();
                }
            }
            match (&function[inst].kind, joins.parent(inst)) {
                (&InstKind::Exit(target), _) => joins.edges[target].push(inst),
                (InstKind::Yield, Some(parent)) if !matches!(function[parent].kind, InstKind::Loop(_)) => {
                    joins.edges[parent].push(inst);
                }
                _ => {}
            }
        }
        joins
    }

    /// Whether the instruction was there when this was made.
    pub fn knows(&self, inst: Inst) -> bool {
        inst.index() < self.inst_count
    }

    pub fn edges(&self, construct: Inst) -> &[Inst] {
        &self.edges[construct]
    }

    /// The construct that directly holds an instruction.
    pub fn parent(&self, inst: Inst) -> Option<Inst> {
        self.parent[inst].expand()
    }

    /// The construct that a region belongs to.
    pub fn owner(&self, region: Region) -> Option<Inst> {
        self.owner[region].expand()
    }

    /// The values that may become `value`, if it is the result of a construct or the parameter of a loop.
    pub fn sources(&self, function: &Function, value: Value) -> SmallVec<[Value; 4]> {
        let (siblings, edges): (_, SmallVec<[Inst; 2]>) = match *function.def(value) {
            ValueDef::Result(inst) => (&function[inst].results, self.edges(inst).into()),
            ValueDef::Param(region) => match self.owner(region) {
                Some(owner) if matches!(function[owner].kind, InstKind::Loop(_)) => {
                    let again = Some(function.terminator(region)).filter(|&it| function[it].kind == InstKind::Yield);
                    (&function[region].params, [owner].into_iter().chain(again).collect())
                }
                _ => return SmallVec::new(),
            },
            _ => return SmallVec::new(),
        };
        // Values are numbered as they are made, so siblings are in order.
        let position = siblings.binary_search(&value).ok();
        position.into_iter().flat_map(|position| edges.iter().map(move |&edge| function[edge].args[position])).collect()
    }
}
