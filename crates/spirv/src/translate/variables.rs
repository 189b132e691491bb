//! Variables other than resources: those of an invocation or a workgroup, tables of constants, and system values.

use std::rc::Rc;

use abreast_ir::shader::SystemValue;
use abreast_ir::{
    Deref, Global, GlobalData, Initialiser, Layout, MemKind, MemType, Mode, Op as Ir, Scalar, Step, Value,
};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};

use super::item::{Constant, Home, Item, Variable};
use super::place::{Buffer, Memory, Place, Pointer};
use super::{Operation, Translator};
use crate::binary::Instruction;
use crate::types::{Kind, Placed, Type, bytes};
use crate::usage::Writes;
use crate::{Result, invalid, limits, unsupported};

/// Keeps a gang's accesses within cache lines.
const SHARED_ALIGNMENT: u32 = 64;

/// The globals that are made once, however often they are asked for.
#[derive(Default)]
pub struct Globals {
    tables: FxHashMap<Constant, Global>,
    system_values: FxHashMap<SystemValue, Global>,
    /// The memory that all shared blocks are views of.
    pub blocks: Option<Global>,
}

impl Translator<'_> {
    pub(super) fn local_variable(&self, id: u32, Operation { ty, operands, .. }: Operation) -> Result<Item> {
        let Kind::Pointer { class: StorageClass::Function, pointee } = ty.kind else {
            return Err(invalid("a variable in a function is no pointer of the class `Function`"));
        };
        let pointee = self.ty(pointee)?;
        let deref =
            self.table_for(id, &pointee)?.map_or_else(|| self.local(&pointee), |table| Ok(self.global(table)))?;
        let pointer = Pointer { type_id: ty.id, ..self.variable_pointer(&pointee, deref) };
        operands.get(1).map_or(Ok(()), |initialiser| self.store_item(&pointer, &self.item(initialiser)?))?;
        Ok(Item::Pointer(pointer))
    }

    pub(super) fn global_variable(&self, id: u32, Operation { ty, .. }: Operation) -> Result<Variable> {
        let Kind::Pointer { class, pointee } = ty.kind else { return Err(invalid("a variable is not a pointer")) };
        let (type_id, ty) = (ty.id, self.ty(pointee)?);
        let home = match class {
            StorageClass::Private => {
                self.table_for(id, &ty)?.map_or_else(|| self.private(id, &ty), |it| Ok(Home::Global(it)))?
            }
            StorageClass::Workgroup => self.shared(id, &ty)?,
            StorageClass::Input | StorageClass::Output => self.interface_variable(id, class, &ty)?,
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::UniformConstant
            | StorageClass::PushConstant => self.declare_resource(id, class, &ty)?,
            _ => return Err(unsupported(format!("the storage class `{class:?}`"))),
        };
        Ok(Variable { ty, type_id, home })
    }

    pub(super) fn pointer_to(&self, Variable { ty, type_id, home }: Variable) -> Pointer {
        let emit = self.emit;
        let place = match home {
            Home::Global(global) => Place::Variable(self.global(global)),
            Home::FirstElement(global) => Place::Variable(emit.element(self.global(global), emit.i32(0))),
            Home::Bytes(global, placed) => Place::Buffer(Buffer::new(Memory::Shared(global), placed)),
            Home::Resource { resource, is_array } => {
                Place::Resource { resource, element: (!is_array).then(|| emit.i32(0)) }
            }
        };
        Pointer { ty, type_id, place, in_bounds: emit.bool(true) }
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

    pub(super) fn local(&self, ty: &Type) -> Result<Value> {
        Ok(self.emit.local(memory_type(ty)?))
    }

    pub(super) fn global(&self, global: Global) -> Value {
        self.emit.build().global(global, &self.unit().module.globals[global])
    }

    fn new_global(&self, id: u32, mode: Mode, ty: MemType, align: u32) -> Global {
        let name = Some(self.index.name(id)).filter(|it| !it.is_empty()).unwrap_or("variable");
        self.unit().module.globals.push(GlobalData::new(format!("{name}.{id}"), mode, ty, align))
    }

    fn private(&self, id: u32, ty: &Type) -> Result<Home> {
        Ok(Home::Global(self.new_global(id, Mode::Global, memory_type(ty)?.per_lane(), 1)))
    }

    fn shared(&self, id: u32, ty: &Rc<Type>) -> Result<Home> {
        if ty.has_matrix {
            return Err(invalid("a cooperative matrix is in shared memory"));
        }
        if !self.index.has(ty.id, Decoration::Block) {
            let global = self.new_global(id, Mode::Shared, memory_type(ty)?, SHARED_ALIGNMENT);
            let has_offsets = self.index.has_capability(Capability::VariablePointers);
            return Ok(if has_offsets {
                Home::Bytes(global, Placed::natural(ty.clone()))
            } else {
                Home::Global(global)
            });
        }
        let (placed, known) = (Placed::new(ty.clone()), self.unit().globals.blocks);
        let (size, bytes) = (check_size(placed.extent()?)?, |size| MemType::array(MemType::value(Scalar::I8), size, 1));
        let global = known.unwrap_or_else(|| self.new_global(id, Mode::Shared, bytes(1), SHARED_ALIGNMENT));
        let unit = &mut *self.unit();
        unit.module.globals[global].ty = bytes(size.max(unit.module.globals[global].ty.size(unit.module.layout())));
        unit.globals.blocks = Some(global);
        Ok(Home::Bytes(global, placed))
    }

    /// A table in place of an array that only ever holds one constant.
    fn table_for(&self, id: u32, ty: &Type) -> Result<Option<Global>> {
        let Writes::Only(source) = self.input.usage.writes(id) else { return Ok(None) };
        let Some(Item::Constant(constant)) = self.unit().items.get(&source).cloned() else { return Ok(None) };
        (*constant.ty == *ty && ty.part_count() > 0 && !ty.has_matrix).then(|| self.table(&constant)).transpose()
    }

    pub(super) fn table(&self, constant: &Constant) -> Result<Global> {
        let (ty, natural, unit) = (memory_type(&constant.ty)?, constant.ty.natural()?, &mut *self.unit());
        unit.work += constant.bits.len() / 64;
        let name = format!("shader.table_{}", unit.globals.tables.len());
        Ok(*unit.globals.tables.entry(constant.clone()).or_insert_with(|| {
            let mut bytes = vec![0; natural.size as usize];
            lay_out(&ty, &mut constant.bits.iter().copied(), &mut bytes);
            let initialiser = Some(Initialiser { bytes, relocations: Vec::new() });
            let table = GlobalData::new(name, Mode::Constant, ty, natural.align as u32);
            unit.module.globals.push(GlobalData { initialiser, ..table })
        }))
    }

    /// Stores the initial values of the variables outside the functions. One invocation does so for shared memory.
    pub(super) fn initialise_variables(&mut self) -> Result<()> {
        let (emit, mut is_first) = (self.emit, None);
        for &instruction in self.index.declarations.iter().filter(|it| it.op == Op::Variable) {
            self.visit(instruction)?;
            let &[_, id, class, initialiser] = instruction.operands.0 else { continue };
            let Ok(mut pointer) = self.pointer(id) else { continue };
            match (StorageClass::from_u32(class), self.input.entry.model) {
                (Some(StorageClass::Workgroup), ExecutionModel::GLCompute) => {
                    let index = || emit.load(self.global(self.system_value(SystemValue::LocalIndex)));
                    pointer.in_bounds = *is_first.get_or_insert_with(|| emit.op_int(Ir::Eq, index(), 0));
                }
                (Some(StorageClass::Private | StorageClass::Output), _) => {}
                _ => continue,
            }
            self.store_item(&pointer, &self.item(initialiser)?)?;
        }
        if is_first.is_some() {
            emit.build().effect(Ir::Barrier, &[]);
        }
        Ok(())
    }

    fn system_value(&self, value: SystemValue) -> Global {
        let unit = &mut *self.unit();
        *unit.globals.system_values.entry(value).or_insert_with(|| unit.module.globals.push(value.declaration()))
    }

    fn interface_variable(&self, id: u32, class: StorageClass, ty: &Rc<Type>) -> Result<Home> {
        let decoration = |decoration| self.index.decoration(id, decoration);
        let value = match (decoration(Decoration::BuiltIn).and_then(BuiltIn::from_u32), class) {
            // There is no depth buffer, and only one colour attachment.
            (Some(BuiltIn::FragDepth), _) => return self.private(id, ty),
            (Some(BuiltIn::FrontFacing), _) => {
                return self.table(&Constant { ty: ty.clone(), bits: [1].into() }).map(Home::Global);
            }
            (Some(BuiltIn::NumWorkgroups), _) if let Some(count) = self.input.workgroup_count => {
                return self.table(&Constant { ty: ty.clone(), bits: count.map(u64::from).into() }).map(Home::Global);
            }
            (Some(built_in), _) => {
                let value = system_value(built_in, class, self.input.entry.model);
                value.ok_or_else(|| unsupported(format!("in this stage, the built-in `{built_in:?}`")))?
            }
            (None, StorageClass::Input) => {
                let name = self.index.name(id);
                return Err(format!("the input `{name}` has no value, as there is no rasteriser; use `gl_FragCoord`"));
            }
            _ if decoration(Decoration::Location) != Some(0) || decoration(Decoration::Index) > Some(0) => {
                return self.private(id, ty);
            }
            _ if decoration(Decoration::Component) > Some(0) => {
                return Err(unsupported("an output with a `component`"));
            }
            _ => SystemValue::Colour,
        };
        self.require_model_of(value)?;
        self.unit().sees_subgroups |= is_of_subgroups(value);
        let is_shaped = match (value.length(), &ty.kind) {
            (Some(most), Kind::Sequence { element, length, .. }) => element.as_scalar().is_some() && *length <= most,
            (Some(most), _) => ty.as_scalar().is_some() && (value == SystemValue::Colour || most == 1),
            (None, _) => ty.as_scalar().is_some(),
        };
        if !is_shaped || ty.component()? != value.scalar() || ty.natural.is_none() {
            return Err(unsupported(format!("this type of `{}`", self.index.name(id))));
        }
        let is_element = ty.part_count() == 0 && value.length().is_some();
        Ok(if is_element { Home::FirstElement } else { Home::Global }(self.system_value(value)))
    }

    fn require_model_of(&self, value: SystemValue) -> Result<()> {
        let is_for_fragments = matches!(value, SystemValue::Colour | SystemValue::Helper);
        if is_for_fragments && self.input.entry.model != ExecutionModel::Fragment {
            return Err(invalid("only a fragment shader has outputs and helper invocations"));
        }
        Ok(())
    }

    fn helper_flag(&self) -> Result<Value> {
        self.require_model_of(SystemValue::Helper)?;
        Ok(self.global(self.system_value(SystemValue::Helper)))
    }

    pub(super) fn is_helper(&self) -> Result<Value> {
        let flag = self.helper_flag()?;
        Ok(self.emit.load(flag))
    }

    pub(super) fn demote(&self) -> Result<()> {
        let (flag, yes) = (self.helper_flag()?, self.emit.bool(true));
        self.emit.store(flag, yes);
        Ok(())
    }

    /// Whether a deref leads into a system value that is an input.
    pub(super) fn is_input(&self, deref: Value) -> bool {
        let builder = self.emit.build();
        let Some((Deref { step: Step::Global(global), .. }, _)) =
            builder.function.as_deref(builder.function.root(deref))
        else {
            return false;
        };
        SystemValue::of(&self.unit().module.globals[*global])
            .is_some_and(|it| !matches!(it, SystemValue::Colour | SystemValue::SampleMask))
    }
}

fn is_of_subgroups(value: SystemValue) -> bool {
    use SystemValue::*;
    matches!(value, SubgroupSize | SubgroupCount | SubgroupId | Lane | EqMask | GeMask | GtMask | LeMask | LtMask)
}

fn memory_type(ty: &Type) -> Result<MemType> {
    let natural = ty.natural()?;
    check_size(natural.size).map(|_| natural.ty.clone())
}

fn check_size(bytes: u64) -> Result<u64> {
    if bytes > limits::VARIABLE_BYTES {
        return Err(format!("a variable passes the limit of {} KiB", limits::VARIABLE_BYTES >> 10));
    }
    Ok(bytes)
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
