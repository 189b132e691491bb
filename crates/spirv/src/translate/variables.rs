//! Variables other than resources: those of an invocation or a workgroup, tables of constants, and system values.

use std::rc::Rc;

use abreast_ir::shader::SystemValue;
use abreast_ir::{Deref, GlobalData, Initialiser, Layout, MemKind, MemType, Mode, Op as Ir, Step, Value};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::pointer::{Place, Pointer};
use super::{Item, Operation, Translator};
use crate::binary::Instruction;
use crate::types::{Kind, Type, bytes};
use crate::usage::Writes;
use crate::{Result, invalid, limits, unsupported};

/// Keeps a gang's accesses within cache lines.
const SHARED_ALIGNMENT: u32 = 64;

impl Translator<'_> {
    pub(super) fn variable(&mut self, id: u32, Operation { ty, operands, .. }: Operation) -> Result<Item> {
        let Kind::Pointer { class, pointee } = ty.kind else { return Err(invalid("a variable is not a pointer")) };
        let ty = self.ty(pointee)?;
        let deref = match class {
            StorageClass::Function | StorageClass::Private => match self.table(id, &ty)? {
                Some(table) => return Ok(Item::Pointer(self.variable_pointer(ty, table))),
                None => self.local(&ty)?,
            },
            StorageClass::Workgroup => {
                let name =
                    format!("{}.{id}", Some(self.index.name(id)).filter(|it| !it.is_empty()).unwrap_or("shared"));
                let data = GlobalData::new(name, Mode::Shared, memory_type(&ty)?, SHARED_ALIGNMENT);
                let deref = self.variable_once(id, data)?;
                return Ok(Item::Pointer(self.variable_pointer(ty, deref)));
            }
            StorageClass::Input | StorageClass::Output => self.interface_variable(id, class, &ty)?,
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::UniformConstant
            | StorageClass::PushConstant => {
                return self.declare_resource(id, class, ty).map(Item::Pointer);
            }
            _ => return Err(unsupported(format!("the storage class `{class:?}`"))),
        };
        let pointer = self.variable_pointer(ty, deref);
        operands.get(1).map_or(Ok(()), |initialiser| self.store_item(&pointer, initialiser))?;
        Ok(Item::Pointer(pointer))
    }

    /// Adds to a message the name of the variable that it is about, or else that of its block.
    pub(super) fn in_variable(&self, id: u32, pointer_type: u32, message: String) -> String {
        let is_pointer = |it: &&Instruction| it.op == Op::TypePointer && it.operands.get(0) == Some(pointer_type);
        let pointee = self.index.declarations.iter().find(is_pointer).and_then(|it| it.operands.get(2));
        match [Some(id), pointee].into_iter().flatten().map(|id| self.index.name(id)).find(|name| !name.is_empty()) {
            Some(name) if !message.contains(&format!("`{name}`")) => format!("{message}, in the variable `{name}`"),
            _ => message,
        }
    }

    fn variable_pointer(&self, ty: Rc<Type>, deref: Value) -> Pointer {
        Pointer { ty, place: Place::Variable(deref), in_bounds: self.emit.bool(true) }
    }

    fn local(&self, ty: &Type) -> Result<Value> {
        Ok(self.emit.build().local(memory_type(ty)?.per_lane()))
    }

    fn global(&mut self, data: GlobalData) -> Value {
        let known = self.module.globals.iter().find(|(_, it)| it.name == data.name).map(|(global, _)| global);
        let global = known.unwrap_or_else(|| self.module.globals.push(data));
        self.emit.build().global(global, &self.module.globals[global])
    }

    /// The global that is named after `id`, which an earlier definition of that id may have made with another type.
    fn variable_once(&mut self, id: u32, data: GlobalData) -> Result<Value> {
        let (ty, deref) = (data.ty.clone(), self.global(data));
        let fits = self.emit.build().deref_of(deref).ty == ty;
        if fits { Ok(deref) } else { Err(invalid(format!("%{id} is defined twice"))) }
    }

    /// A table in place of an array that only ever holds one constant.
    fn table(&mut self, id: u32, ty: &Type) -> Result<Option<Value>> {
        let Writes::Only(source) = self.input.usage.writes(id) else { return Ok(None) };
        let Some(Item::Data(data)) = self.items.get(&source) else { return Ok(None) };
        let bits: Option<Vec<u64>> = data.scalars.iter().map(|&scalar| self.emit.as_bits(scalar)).collect();
        let Some(bits) = bits.filter(|_| data.ty.id == ty.id && ty.part_count() > 0 && self.is_declared(source)) else {
            return Ok(None);
        };
        let natural = ty.natural()?;
        let mut bytes = vec![0; natural.size as usize];
        lay_out(&natural.ty, &mut bits.into_iter(), &mut bytes);
        let table =
            GlobalData::new(format!("table.{source}"), Mode::Constant, natural.ty.clone(), natural.align as u32);
        let initialiser = Some(Initialiser { bytes, relocations: Vec::new() });
        self.variable_once(source, GlobalData { initialiser, ..table }).map(Some)
    }

    /// Whether an id is declared outside the functions, and so is the same in every call.
    fn is_declared(&self, id: u32) -> bool {
        let is_composite = |op| matches!(op, Op::ConstantComposite | Op::SpecConstantComposite);
        self.index.declarations.iter().any(|it| is_composite(it.op) && it.operands.get(1) == Some(id))
    }

    /// Clears the shared variables that have an initialiser, which can only be zeros.
    pub(super) fn finish_variables(&mut self) -> Result<()> {
        let cleared: Vec<u32> = (self.index.declarations.iter())
            .filter_map(|it| match (it.op, it.operands.0) {
                (Op::Variable, &[_, id, class, _]) if class == StorageClass::Workgroup as u32 => Some(id),
                _ => None,
            })
            .collect();
        if cleared.is_empty() || self.input.entry.model != ExecutionModel::GLCompute {
            return Ok(());
        }
        let (emit, index) = (self.emit, self.system_value(SystemValue::LocalIndex));
        let index = emit.load(index);
        let pointers = cleared.into_iter().map(|id| self.pointer(id)).collect::<Result<Vec<_>>>()?;
        for pointer in pointers {
            self.store_zeros(&Pointer { in_bounds: emit.op_int(Ir::Eq, index, 0), ..pointer })?;
        }
        emit.build().effect(Ir::Barrier, &[]);
        Ok(())
    }

    pub(super) fn system_value(&mut self, value: SystemValue) -> Value {
        self.global(value.declaration())
    }

    fn interface_variable(&mut self, id: u32, class: StorageClass, ty: &Rc<Type>) -> Result<Value> {
        let decoration = |decoration| self.index.decoration(id, decoration);
        let value = match (decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32), class) {
            // There is no depth buffer, and only one colour attachment.
            (Some(BuiltIn::FragDepth), _) => return self.local(ty),
            (Some(BuiltIn::FrontFacing), _) => return self.constant_input(ty, true),
            (Some(built_in), _) => {
                let value = system_value(built_in, class, self.input.entry.model);
                value.ok_or_else(|| unsupported(format!("in this stage, the built-in `{built_in:?}`")))?
            }
            (None, StorageClass::Input) => {
                let name = self.index.name(id);
                return Err(format!("the input `{name}` has no value, as there is no rasteriser; use `gl_FragCoord`"));
            }
            _ if decoration(Decoration::Location) != Some(0) || decoration(Decoration::Index) > Some(0) => {
                return self.local(ty);
            }
            _ if decoration(Decoration::Component) > Some(0) => {
                return Err(unsupported("an output with a `component`"));
            }
            _ => SystemValue::Colour,
        };
        self.require_model_of(value)?;
        self.sees_subgroups |= is_of_subgroups(value);
        let is_shaped = match (value.length(), &ty.kind) {
            (Some(most), Kind::Sequence { element, length, .. }) => element.as_scalar().is_some() && *length <= most,
            (Some(most), _) => ty.as_scalar().is_some() && (value == SystemValue::Colour || most == 1),
            (None, _) => ty.as_scalar().is_some(),
        };
        if !is_shaped || ty.component()? != value.scalar() || ty.natural.is_none() {
            return Err(unsupported(format!("this type of `{}`", self.index.name(id))));
        }
        let deref = self.system_value(value);
        let first = self.emit.i32(0);
        Ok(if ty.part_count() == 0 && value.length().is_some() { self.emit.element(deref, first) } else { deref })
    }

    fn constant_input(&self, ty: &Rc<Type>, value: bool) -> Result<Value> {
        let (value, variable) = (self.emit.bool(value), self.local(ty)?);
        self.store(&self.variable_pointer(ty.clone(), variable), &[value])?;
        Ok(variable)
    }

    fn require_model_of(&self, value: SystemValue) -> Result<()> {
        let is_for_fragments = matches!(value, SystemValue::Colour | SystemValue::Helper);
        if is_for_fragments && self.input.entry.model != ExecutionModel::Fragment {
            return Err(invalid("only a fragment shader has outputs and helper invocations"));
        }
        Ok(())
    }

    fn helper_flag(&mut self) -> Result<Value> {
        self.require_model_of(SystemValue::Helper)?;
        Ok(self.system_value(SystemValue::Helper))
    }

    pub(super) fn is_helper(&mut self) -> Result<Value> {
        let flag = self.helper_flag()?;
        Ok(self.emit.load(flag))
    }

    pub(super) fn demote(&mut self) -> Result<()> {
        let (flag, yes) = (self.helper_flag()?, self.emit.bool(true));
        self.emit.store(flag, yes);
        Ok(())
    }

    /// Whether a deref leads into a system value that is an input.
    pub(super) fn is_input(&self, deref: Value) -> bool {
        let builder = self.emit.build();
        let Deref { step: Step::Global(global), .. } = builder.deref_of(builder.function.root(deref)) else {
            return false;
        };
        SystemValue::of(&self.module.globals[*global])
            .is_some_and(|it| !matches!(it, SystemValue::Colour | SystemValue::SampleMask))
    }
}

fn is_of_subgroups(value: SystemValue) -> bool {
    use SystemValue::*;
    matches!(value, SubgroupSize | SubgroupCount | SubgroupId | Lane | EqMask | GeMask | GtMask | LeMask | LtMask)
}

fn memory_type(ty: &Type) -> Result<MemType> {
    let natural = ty.natural()?;
    if natural.size > limits::VARIABLE_BYTES {
        return Err(format!("a variable passes the limit of {} KiB", limits::VARIABLE_BYTES >> 10));
    }
    Ok(natural.ty.clone())
}

fn lay_out(ty: &MemType, scalars: &mut impl Iterator<Item = u64>, memory: &mut [u8]) {
    let count = match ty.kind() {
        MemKind::Value(value) => {
            let size = bytes(value.scalar) as usize;
            return memory[..size].copy_from_slice(&scalars.next().unwrap_or(0).to_le_bytes()[..size]);
        }
        MemKind::Array { length, .. } => *length as u32,
        MemKind::Struct { members, .. } => members.len() as u32,
        MemKind::Lanes(_) => unreachable!("a table is the same for every lane"),
    };
    for (index, part) in (0..count).filter_map(|index| Some((index, ty.part(index)?))) {
        lay_out(&part, scalars, &mut memory[ty.offset_of(index, Layout { width: 1, pointer_bytes: 8 }) as usize..]);
    }
}

fn system_value(built_in: BuiltIn, class: StorageClass, model: ExecutionModel) -> Option<SystemValue> {
    use ExecutionModel::{Fragment, GLCompute};
    Some(match (built_in, model) {
        (BuiltIn::NumWorkgroups, GLCompute) => SystemValue::WorkgroupCount,
        (BuiltIn::WorkgroupId, GLCompute) => SystemValue::WorkgroupId,
        (BuiltIn::LocalInvocationId, GLCompute) => SystemValue::LocalId,
        (BuiltIn::LocalInvocationIndex, GLCompute) => SystemValue::LocalIndex,
        (BuiltIn::GlobalInvocationId, GLCompute) => SystemValue::GlobalId,
        (BuiltIn::NumSubgroups, GLCompute) => SystemValue::SubgroupCount,
        (BuiltIn::SubgroupId, GLCompute) => SystemValue::SubgroupId,
        (BuiltIn::SubgroupSize, _) => SystemValue::SubgroupSize,
        (BuiltIn::SubgroupLocalInvocationId, _) => SystemValue::Lane,
        (BuiltIn::SubgroupEqMask, _) => SystemValue::EqMask,
        (BuiltIn::SubgroupGeMask, _) => SystemValue::GeMask,
        (BuiltIn::SubgroupGtMask, _) => SystemValue::GtMask,
        (BuiltIn::SubgroupLeMask, _) => SystemValue::LeMask,
        (BuiltIn::SubgroupLtMask, _) => SystemValue::LtMask,
        (BuiltIn::FragCoord, Fragment) => SystemValue::FragCoord,
        (BuiltIn::HelperInvocation, Fragment) => SystemValue::Helper,
        (BuiltIn::SampleMask, Fragment) if class == StorageClass::Input => SystemValue::SampleMaskIn,
        (BuiltIn::SampleMask, Fragment) => SystemValue::SampleMask,
        _ => return None,
    })
}
