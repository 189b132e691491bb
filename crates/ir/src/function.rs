//! A function: its signature, and the arenas of its values, instructions and regions.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use abreast_base::Span;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Deref, Inst, InstKind, Op, Region, Signature, Step, Type, Value};

pub type Values = SmallVec<[Value; 4]>;

/// Constants belong to no region, and equal ones are the same [`Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ValueDef {
    Result(Inst),
    Param(Region),
    /// These bits, zero-extended, in every lane.
    Constant(u64),
    /// Gang form: a constant whose lanes differ.
    Lanes(Arc<[u64]>),
    /// Any bits will do. Never poison.
    Unspecified,
}

#[derive(Clone, Debug)]
pub struct InstData {
    pub kind: InstKind,
    pub args: Values,
    pub results: Values,
    pub regions: SmallVec<[Region; 2]>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub params: Values,
    /// The last, and only the last, is a terminator.
    pub insts: Vec<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// Visible to other objects.
    External,
    /// Visible, and other objects may define it too: the linker keeps one definition.
    Weak,
    /// Visible, and meant for the host program: what a dispatcher forwards to and a DLL exports.
    Exported,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Auto,
    /// The author wrote `inline`.
    Preferred,
    /// The language takes calls to cost nothing, as that of a shader does.
    Eager,
    Never,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol. A declaration whose name starts with `llvm.` is that intrinsic.
    pub name: String,
    /// The name in the source, where it differs.
    pub source_name: Option<String>,
    pub signature: Signature,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub span: Span,
    /// `None` for a declaration. Its parameters are the function's.
    pub body: Option<Region>,
    pub remarks: Vec<crate::Remark>,
    /// The arenas keep what passes have unlinked: only what the body reaches counts.
    values: PrimaryMap<Value, (Type, ValueDef)>,
    insts: PrimaryMap<Inst, InstData>,
    regions: PrimaryMap<Region, RegionData>,
    constants: FxHashMap<(Type, ValueDef), Value>,
}

impl Function {
    /// A declaration. [`crate::Builder::define`] gives it a body.
    pub fn new(name: impl Into<String>, signature: Signature, linkage: Linkage) -> Function {
        Function {
            name: name.into(),
            source_name: None,
            signature,
            linkage,
            inlining: Inlining::Auto,
            span: Span::NONE,
            body: None,
            remarks: Vec::new(),
            values: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            constants: FxHashMap::default(),
        }
    }

    /// The same function without its body.
    pub fn declaration(&self) -> Function {
        Function {
            source_name: self.source_name.clone(),
            inlining: self.inlining,
            span: self.span,
            ..Function::new(&self.name, self.signature.clone(), self.linkage)
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn def(&self, value: Value) -> &ValueDef {
        &self.values[value].1
    }

    /// Bounds for tables indexed by id.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The only result of an instruction.
    pub fn result(&self, inst: Inst) -> Value {
        self[inst].results[0]
    }

    pub fn terminator(&self, region: Region) -> Inst {
        *self[region].insts.last().expect("a finished region ends in a terminator")
    }

    pub fn def_inst(&self, value: Value) -> Option<Inst> {
        match self.def(value) {
            ValueDef::Result(inst) => Some(*inst),
            _ => None,
        }
    }

    /// Whether `value` is a constant of any kind.
    pub fn is_constant(&self, value: Value) -> bool {
        !matches!(self.def(value), ValueDef::Result(_) | ValueDef::Param(_))
    }

    /// The bits of a constant that is the same in every lane.
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        match self.def(value) {
            ValueDef::Constant(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The same, as a signed number.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.as_bits(value).map(|bits| self.ty(value).scalar.signed(bits))
    }

    /// The bits of each lane of a constant.
    pub fn as_lanes(&self, value: Value) -> Option<Vec<u64>> {
        match self.def(value) {
            ValueDef::Constant(bits) => Some(vec![*bits; self.ty(value).lanes as usize]),
            ValueDef::Lanes(lanes) => Some(lanes.to_vec()),
            _ => None,
        }
    }

    /// The operation that gives `value`, with its operands.
    pub fn as_op(&self, value: Value) -> Option<(Op, &[Value])> {
        let data = &self[self.def_inst(value)?];
        match data.kind {
            InstKind::Op(op, _) => Some((op, &data.args)),
            _ => None,
        }
    }

    /// The deref that gives `value`, with its arguments.
    pub fn as_deref(&self, value: Value) -> Option<(&Deref, &[Value])> {
        let data = &self[self.def_inst(value)?];
        match &data.kind {
            InstKind::Deref(deref) => Some((deref, &data.args)),
            _ => None,
        }
    }

    /// Where a chain of derefs and pointer additions starts: a variable's deref, or a pointer from elsewhere.
    pub fn root(&self, mut pointer: Value) -> Value {
        loop {
            pointer = match (self.as_deref(pointer), self.as_op(pointer)) {
                (Some((_, [parent, ..])), _) | (_, Some((Op::PtrAdd, [parent, _]))) => *parent,
                _ => return pointer,
            };
        }
    }

    /// Whether `value` is the deref that declares a local variable.
    pub fn is_local(&self, value: Value) -> bool {
        self.as_deref(value).is_some_and(|(deref, _)| matches!(deref.step, Step::Local(_)))
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, ValueDef::Constant(bits & ty.scalar.all_ones()))
    }

    /// A constant with the bits of each of its `ty.lanes` lanes.
    pub fn constant_lanes(&mut self, ty: Type, lanes: impl IntoIterator<Item = u64>) -> Value {
        let lanes: Arc<[u64]> = lanes.into_iter().map(|bits| bits & ty.scalar.all_ones()).collect();
        debug_assert_eq!(lanes.len(), ty.lanes as usize);
        let same = lanes.iter().all(|&bits| bits == lanes[0]);
        self.intern(ty, if same { ValueDef::Constant(lanes[0]) } else { ValueDef::Lanes(lanes) })
    }

    pub fn unspecified(&mut self, ty: Type) -> Value {
        self.intern(ty, ValueDef::Unspecified)
    }

    /// This function's copy of a constant of another.
    pub fn import_constant(&mut self, from: &Function, constant: Value) -> Value {
        debug_assert!(from.is_constant(constant));
        self.intern(from.ty(constant), from.def(constant).clone())
    }

    fn intern(&mut self, ty: Type, def: ValueDef) -> Value {
        *self.constants.entry((ty, def)).or_insert_with_key(|key| self.values.push(key.clone()))
    }

    /// An instruction that is in no region yet.
    pub fn new_inst(&mut self, kind: InstKind, args: &[Value], results: &[Type], span: Span) -> Inst {
        let inst = self.insts.next_key();
        let results = results.iter().map(|&ty| self.values.push((ty, ValueDef::Result(inst)))).collect();
        self.insts.push(InstData { kind, args: Values::from_slice(args), results, regions: SmallVec::new(), span })
    }

    pub fn new_region(&mut self, params: &[Type]) -> Region {
        let region = self.regions.push(RegionData::default());
        for &ty in params {
            self.add_param(region, ty);
        }
        region
    }

    pub fn add_result(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.values.push((ty, ValueDef::Result(inst)));
        self[inst].results.push(value);
        value
    }

    pub fn add_param(&mut self, region: Region, ty: Type) -> Value {
        let value = self.values.push((ty, ValueDef::Param(region)));
        self[region].params.push(value);
        value
    }

    /// Visits the instructions of a region in order, each construct before what it holds.
    pub fn walk(&self, region: Region, visit: &mut impl FnMut(Inst)) {
        for &inst in &self[region].insts {
            visit(inst);
            for &inner in &self[inst].regions {
                self.walk(inner, visit);
            }
        }
    }

    /// The instructions of the body, in the order of [`Function::walk`].
    pub fn all_insts(&self) -> Vec<Inst> {
        let mut insts = Vec::new();
        if let Some(body) = self.body {
            self.walk(body, &mut |inst| insts.push(inst));
        }
        insts
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Index<Region> for Function {
    type Output = RegionData;

    fn index(&self, region: Region) -> &RegionData {
        &self.regions[region]
    }
}

impl IndexMut<Region> for Function {
    fn index_mut(&mut self, region: Region) -> &mut RegionData {
        &mut self.regions[region]
    }
}
