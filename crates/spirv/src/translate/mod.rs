//! SPIR-V to lane form.
//!
//! Small composites become their scalars, and large ones stay in memory. What depends on the host becomes a
//! [`ShaderOp`](abreast_ir::shader::ShaderOp). No access is made without the test of its bounds.

mod aggregate;
mod arithmetic;
mod atomic;
mod coherence;
mod composite;
mod control;
mod declarations;
mod emit;
mod extended;
mod function;
mod geometry;
mod image;
mod item;
mod matrix;
mod memory;
mod pack;
mod place;
mod pointer;
mod printf;
mod resources;
mod subgroup;
mod switch;
mod variable_pointer;
mod variables;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use abreast_base::{Diagnostic, SourceMap, Span};
use abreast_ir::shader::Shader;
use abreast_ir::{Function, Linkage, Module, Signature, Value};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op};

use self::coherence::Coherence;
use self::control::Control;
use self::emit::Emitter;
pub use self::extended::MathRoutine;
use self::function::Instances;
use self::item::Item;
use self::variable_pointer::Pointees;
use self::variables::Globals;
use crate::binary::{Instruction, Operands};
use crate::calls::Calls;
use crate::capabilities::Requirements;
use crate::index::{EntryPoint, Index};
use crate::lines::Lines;
use crate::types::Type;
use crate::usage::{Usage, is_atomic};
use crate::{Declaration, Declarations, Format, Result, Slot, Spirv, invalid, limits, unsupported};

pub struct Translation {
    pub shader: Shader,
    pub declarations: Declarations,
    /// What the module declares, for the caller to link in.
    pub routines: Vec<MathRoutine>,
}

/// What makes one program of a module. Types depend on it, so it cannot wait for a pass.
#[derive(Clone, Copy)]
pub struct Specialisation<'a> {
    /// Without one: `main`, or the only one.
    pub entry: Option<&'a str>,
    /// The values of specialization constants as text, each by its id or its name.
    pub constants: &'a BTreeMap<String, String>,
    /// Of a subgroup, which only cooperative matrices need to know.
    pub width: u32,
    /// What `NumWorkgroups` gives, in place of the size of the dispatch.
    pub workgroup_count: Option<[u32; 3]>,
}

/// Translates one entry point. Source texts that the module holds are added to `sources`.
pub fn read(
    spirv: &Spirv,
    specialisation: Specialisation,
    pointer_bytes: u32,
    sources: &mut SourceMap,
) -> std::result::Result<Translation, Diagnostic> {
    // A capability that we lack is reported where its first use stops the translation.
    let requirements = Requirements::of(spirv);
    match (read_entry_point(spirv, specialisation, pointer_bytes, sources), requirements.complaint()) {
        (Ok(translation), None) => Ok(translation),
        (Ok(_), Some(message)) => Err(Diagnostic::error(Span::NONE, message)),
        (Err(error), Some(message)) => Err(Diagnostic { message, ..error }),
        (Err(error), None) => Err(requirements.hint().into_iter().fold(error, Diagnostic::with_help)),
    }
}

fn read_entry_point(
    spirv: &Spirv,
    specialisation: Specialisation,
    pointer_bytes: u32,
    sources: &mut SourceMap,
) -> std::result::Result<Translation, Diagnostic> {
    let nowhere = |message| Diagnostic::error(Span::NONE, message);
    let instructions = spirv.instructions().map_err(nowhere)?;
    let index = Index::new(&instructions).map_err(nowhere)?;
    let entry = index.entry_point(specialisation.entry).map_err(nowhere)?;
    let input = Input {
        entry,
        index: &index,
        usage: Usage::new(&instructions),
        calls: Calls::new(&index, entry.function).map_err(|message| nowhere(index.with_names(&message)))?,
        lines: Lines::new(&index, &spirv.files, sources),
        constants: specialisation.constants,
        width: specialisation.width,
        workgroup_count: specialisation.workgroup_count,
        is_from_wgsl: spirv.is_from_wgsl,
        formats: &spirv.formats,
    };
    translate(&input, pointer_bytes)
}

fn translate(input: &Input, pointer_bytes: u32) -> std::result::Result<Translation, Diagnostic> {
    let unit = RefCell::new(Unit::new(pointer_bytes));
    let mut scratch = Function::new("", Signature::default(), Linkage::Internal);
    let stage = define(input, &unit, &mut scratch, |it| it.declarations().and_then(|()| it.stage()))?;
    function::define_all(input, &unit)?;
    let Unit { mut module, mut resources, routines, pointees, sees_subgroups, .. } = unit.into_inner();
    let sees_subgroups = sees_subgroups || input.index.has_capability(Capability::CooperativeMatrixKHR);
    pointees.finish(&mut module, &mut resources);
    let declarations = Declarations {
        resources,
        uses_addresses: input.index.has_capability(Capability::PhysicalStorageBufferAddresses),
        sees_subgroups,
        has_memory_model: input.index.has_vulkan_model,
    };
    Ok(Translation { shader: Shader { module, stage }, declarations, routines })
}

/// Gives a function the body that `work` builds.
fn define<T>(
    input: &Input,
    unit: &RefCell<Unit>,
    function: &mut Function,
    work: impl FnOnce(&mut Translator) -> Result<T>,
) -> std::result::Result<T, Diagnostic> {
    let emit = &Emitter::new(function);
    let (items, control) = Default::default();
    let mut translator = Translator { input, index: input.index, unit, emit, items, control, current: None };
    let result = work(&mut translator).map_err(|message| translator.diagnostic(message))?;
    emit.finish();
    unit.borrow_mut().work += emit.build().function.inst_count();
    Ok(result)
}

struct Input<'a> {
    index: &'a Index<'a>,
    entry: &'a EntryPoint,
    usage: Usage,
    calls: Calls,
    lines: Lines,
    constants: &'a BTreeMap<String, String>,
    width: u32,
    workgroup_count: Option<[u32; 3]>,
    is_from_wgsl: bool,
    formats: &'a [(Slot, Format)],
}

/// What the functions of a module share.
struct Unit {
    module: Module,
    /// Those that are declared outside the functions. None holds a value of the IR.
    items: FxHashMap<u32, Item>,
    globals: Globals,
    resources: Vec<Declaration>,
    /// Of each binding.
    coherence: FxHashMap<Slot, Coherence>,
    instances: Instances,
    pointees: Pointees,
    routines: Vec<MathRoutine>,
    /// The key and the text of each of [`Specialisation::constants`], by its `SpecId`.
    specialised: FxHashMap<u32, (String, String)>,
    sees_subgroups: bool,

    orders: matrix::Orders,
    /// Counts toward [`limits::INSTRUCTIONS`].
    work: usize,
}

impl Unit {
    fn new(pointer_bytes: u32) -> Unit {
        let (items, globals, resources, coherence, instances, pointees, routines, specialised) = Default::default();
        let (module, sees_subgroups, work) = (Module::new(None, pointer_bytes), false, 0);
        Unit {
            module,
            items,
            globals,
            resources,
            coherence,
            instances,
            pointees,
            routines,
            specialised,
            sees_subgroups,

            orders: Default::default(),
            work,
        }
    }
}

/// An instruction that gives a value.
#[derive(Clone, Copy)]
struct Operation<'a> {
    op: Op,
    ty: &'a Rc<Type>,
    /// Those after the result's type and id.
    operands: Operands<'a>,
}

impl Operation<'_> {
    fn scalar_count(&self) -> usize {
        self.ty.scalar_count as usize
    }
}

/// What a family of instructions gives for an operation: its scalars, or `None` if it is another family's.
type Outcome = Result<Option<Vec<Value>>>;

/// The translation of one function.
struct Translator<'a> {
    input: &'a Input<'a>,
    index: &'a Index<'a>,
    unit: &'a RefCell<Unit>,
    emit: &'a Emitter<'a>,
    items: FxHashMap<u32, Item>,
    control: Control<'a>,
    current: Option<Instruction<'a>>,
}

impl<'a> Translator<'a> {
    /// No other method may be called while the result lives.
    fn unit(&self) -> RefMut<'a, Unit> {
        self.unit.borrow_mut()
    }

    fn diagnostic(&self, message: String) -> Diagnostic {
        let mut message = self.index.with_names(&message);
        let Some(Instruction { op, line, .. }) = self.current else { return Diagnostic::error(Span::NONE, message) };
        if message.starts_with(&invalid("")) {
            message += &format!(", in `Op{op:?}`");
        }
        let error = Diagnostic::error(self.input.lines.span(line), message);
        match line.and_then(|line| Some((self.index.strings.get(&line.file)?, line.number))) {
            Some((file, number)) if error.span == Span::NONE => {
                error.with_help(format!("the source is {file}:{number}"))
            }
            None if !self.function_name().is_empty() => {
                error.with_help(format!("it is in the function `{}`", self.function_name()))
            }
            _ => error,
        }
    }

    /// Makes `instruction` the one that errors and new IR belong to.
    fn visit(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.current = Some(instruction);
        let (mut builder, mut unit) = (self.emit.build(), self.unit());
        builder.span = self.input.lines.span(instruction.line);
        unit.work += 1;
        if unit.work + builder.function.inst_count() > limits::INSTRUCTIONS {
            return Err(format!("the shader passes the limit of {} instructions", limits::INSTRUCTIONS));
        }
        Ok(())
    }

    fn check_types(&self) -> Result<()> {
        if self.emit.has_mismatch.take() { Err(invalid("an operand has the wrong type")) } else { Ok(()) }
    }

    /// Any instruction of a function but those that shape its control flow.
    fn instruction(&mut self, instruction: Instruction<'a>) -> Result<()> {
        self.visit(instruction)?;
        let Instruction { op, operands, .. } = instruction;
        match op {
            Op::Store => self.store_item(&self.pointer(operands.word(0)?)?, &self.item(operands.word(1)?)?)?,
            Op::CopyMemory => self.copy_memory(operands)?,
            Op::AtomicStore => self.atomic_store(operands)?,
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(op, operands)?,
            Op::CooperativeMatrixStoreKHR => self.store_matrix(operands)?,
            Op::ImageWrite => self.image_write(operands)?,
            Op::DemoteToHelperInvocation => self.demote()?,
            Op::AssumeTrueKHR => {}
            Op::ExtInst if self.instruction_set(operands) == printf::INSTRUCTION_SET => {
                self.printf(operands.skip(4))?
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.instruction_set(operands).starts_with("NonSemantic.") => {}
            _ => {
                let typed = operands.first().ok().filter(|[ty, _]| self.is_type(*ty));
                let [ty, id] = typed.ok_or_else(|| unsupported(format!("this use of `Op{op:?}`")))?;
                self.emit.contracts.set(!self.index.has(id, Decoration::NoContraction));
                let item = self
                    .ty(ty)
                    .and_then(|ty| self.operation(id, Operation { op, ty: &ty, operands: operands.skip(2) }));
                let item = item.map_err(|it| if op == Op::Variable { self.in_variable(id, ty, it) } else { it })?;
                self.items.insert(id, item);
            }
        }
        self.check_types()
    }

    fn operation(&mut self, id: u32, operation: Operation) -> Result<Item> {
        let Operation { op, ty, operands } = operation;
        let scalars = match op {
            Op::Undef => return Ok(Item::Zeros(ty.clone())),
            Op::CopyObject | Op::ExpectKHR => return self.item(operands.word(0)?),
            Op::Variable => return self.local_variable(id, operation),
            Op::Load => return self.load_item(operation),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                return self.access_chain(operation);
            }
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => return self.derive_from_image(operation),
            Op::Phi => return self.phi(id, ty),
            Op::FunctionCall => return self.call(operation),
            _ if let Some(item) = self.cooperative(operation)? => return Ok(item),
            _ if let Some(item) = self.aggregate(id, operation)? => return Ok(item),
            Op::ArrayLength => vec![self.array_length(operands)?],
            Op::PtrDiff => vec![self.pointer_difference(operation)?],
            Op::ExtInst => self.extended(operation)?,
            Op::IsHelperInvocationEXT => vec![self.is_helper()?],
            _ if is_atomic(op) => vec![self.atomic(operation)?],
            _ => self.by_family(id, operation)?,
        };
        self.data_item(ty, scalars)
    }

    fn by_family(&mut self, id: u32, operation: Operation) -> Result<Vec<Value>> {
        if self.index.decoration(id, Decoration::FPRoundingMode).is_some_and(|mode| mode != 0) {
            return Err(unsupported("a rounding mode other than `RTE`"));
        }
        let families = [Self::arithmetic, Self::composite, Self::linear_algebra, Self::subgroup, Self::image];
        let scalars = families.iter().find_map(|family| family(self, operation).transpose());
        scalars.unwrap_or_else(|| Err(unsupported(format!("`Op{:?}`", operation.op))))
    }
}
