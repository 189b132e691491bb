//! SPIR-V to lane form.
//!
//! Composites become their scalars. Every call is replaced by its callee, so pointers and images are known while
//! translating and never become values. Nothing that is made can trap.

mod arithmetic;
mod atomic;
mod composite;
mod control;
mod declarations;
mod emit;
mod extended;
mod geometry;
mod image;
mod memory;
mod pack;
mod pointer;
mod printf;
mod prologue;
mod resources;
mod sample;
mod sharing;
mod subgroup;
mod variables;

use std::rc::Rc;

use abreast_base::{Diagnostic, SourceMap, Span};
use abreast_ir::shader::{Shader, Stage};
use abreast_ir::{Function, Linkage, Module, Region, Signature, Value};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use self::control::Frame;
use self::emit::Emitter;
pub use self::extended::MathRoutine;
use self::image::Handle;
use self::pointer::Pointer;
use self::prologue::Prologue;
use self::resources::Resources;
use crate::binary::{Instruction, Operands};
use crate::capabilities::Requirements;
use crate::index::{EntryPoint, Index};
use crate::lines::Lines;
use crate::types::{Kind, Type};
use crate::usage::{Usage, is_atomic};
use crate::{Format, Interface, Result, Settings, Slot, Spirv, invalid, limits, unsupported};

pub struct Translation {
    pub shader: Shader,
    pub interface: Interface,
    /// What the module declares, for the caller to link in.
    pub routines: Vec<MathRoutine>,
}

/// Translates one entry point. Source texts that the module holds are added to `sources`.
pub fn read(
    spirv: &Spirv,
    settings: &Settings,
    pointer_bytes: u32,
    sources: &mut SourceMap,
) -> std::result::Result<Translation, Diagnostic> {
    // A capability that we lack is reported where its first use stops the translation.
    let requirements = Requirements::of(spirv);
    match (read_entry_point(spirv, settings, pointer_bytes, sources), requirements.complaint()) {
        (Ok(translation), None) => Ok(translation),
        (Ok(_), Some(message)) => Err(Diagnostic::error(Span::NONE, message)),
        (Err(error), Some(message)) => Err(Diagnostic { message, ..error }),
        (Err(error), None) => Err(requirements.hint().into_iter().fold(error, Diagnostic::with_help)),
    }
}

fn read_entry_point(
    spirv: &Spirv,
    settings: &Settings,
    pointer_bytes: u32,
    sources: &mut SourceMap,
) -> std::result::Result<Translation, Diagnostic> {
    let nowhere = |message| Diagnostic::error(Span::NONE, message);
    let instructions = spirv.instructions().map_err(nowhere)?;
    let index = Index::new(&instructions).map_err(nowhere)?;
    let input = Input {
        entry: index.entry_point(settings.entry.as_deref()).map_err(nowhere)?,
        index: &index,
        usage: Usage::new(&instructions),
        lines: Lines::new(&index, &spirv.files, sources),
        settings,
        is_from_wgsl: spirv.is_from_wgsl,
        formats: &spirv.formats,
    };
    translate(&input, pointer_bytes)
}

fn translate(input: &Input, pointer_bytes: u32) -> std::result::Result<Translation, Diagnostic> {
    let declare =
        |name, takes_mask| Function::new(name, Signature { takes_mask, ..Signature::default() }, Linkage::External);
    let (mut invocation, mut prologue) = (declare(Shader::INVOCATION, true), declare(Shader::PROLOGUE, false));
    prologue.signature.params.push(abreast_ir::Param::uniform(abreast_ir::Type::PTR));
    let [emit, emit_prologue] =
        [&mut invocation, &mut prologue].map(|it| Emitter::new(it, input.settings.exposes_faults));
    let mut translator = Translator::new(input, &emit, &emit_prologue, pointer_bytes);
    let stage = translator.entry_point().map_err(|message| translator.diagnostic(message))?;
    let Translator { mut module, resources, routines, prologue: hoisted, top, sees_subgroups, .. } = translator;
    hoisted.finish();
    abreast_ir::scopes::repair_scopes(&mut invocation, &top);
    module.functions.extend([prologue, invocation]);
    let (resources, uses_addresses) = (resources.into_list(), input.index.uses_addresses());
    let interface = Interface { stage, resources, uses_addresses, sees_subgroups };
    Ok(Translation { shader: Shader { module, stage }, interface, routines })
}

struct Input<'a> {
    index: &'a Index<'a>,
    entry: &'a EntryPoint,
    usage: Usage,
    lines: Lines,
    settings: &'a Settings,
    is_from_wgsl: bool,
    formats: &'a [(Slot, Format)],
}

/// What an id stands for.
#[derive(Clone)]
enum Item {
    Type(Rc<Type>),
    Data(Data),
    /// A value of zeros, which may be too large to spell out.
    Zeros(Rc<Type>),
    Pointer(Pointer),
    Handle(Handle),
    /// A declaration that failed with this message, which matters only if it is used.
    Failed(Rc<str>),
}

#[derive(Clone)]
struct Data {
    ty: Rc<Type>,
    scalars: Rc<[Value]>,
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

struct Translator<'a> {
    input: &'a Input<'a>,
    index: &'a Index<'a>,
    emit: &'a Emitter<'a>,
    prologue: Prologue<'a>,
    /// The body of the invocation's function.
    top: Region,
    module: Module,
    items: FxHashMap<u32, Item>,
    resources: Resources,
    routines: Vec<MathRoutine>,
    /// The calls being translated, outermost first.
    frames: Vec<Frame<'a>>,
    /// The key and the text of each of [`Settings::constants`], by its `SpecId`.
    specialised: FxHashMap<u32, (&'a str, &'a str)>,
    sees_subgroups: bool,
    current: Option<Instruction<'a>>,
    /// Counts toward [`limits::INSTRUCTIONS`].
    work: usize,
    depth: usize,
    /// How many loops are around the current instruction.
    loops: usize,
}

impl<'a> Translator<'a> {
    fn new(input: &'a Input, emit: &'a Emitter<'a>, prologue: &'a Emitter<'a>, pointer_bytes: u32) -> Translator<'a> {
        let top = emit.build().region();
        Translator {
            input,
            index: input.index,
            emit,
            prologue: Prologue::new(prologue, emit, pointer_bytes),
            top,
            module: Module::new(None, pointer_bytes),
            items: FxHashMap::default(),
            resources: Resources::default(),
            routines: Vec::new(),
            frames: Vec::new(),
            specialised: FxHashMap::default(),
            sees_subgroups: false,
            current: None,
            work: 0,
            depth: 0,
            loops: 0,
        }
    }

    fn entry_point(&mut self) -> Result<Stage> {
        self.declarations()?;
        let stage = self.stage()?;
        self.call(self.input.entry.function, Vec::new(), &[])?;
        self.emit.build().return_values(&[]);
        Ok(stage)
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
        self.work += 1;
        let mut builder = self.emit.build();
        builder.span = self.input.lines.span(instruction.line);
        if self.work + builder.function.inst_count() > limits::INSTRUCTIONS {
            return Err(format!(
                "with its calls inlined, the shader passes the limit of {} instructions",
                limits::INSTRUCTIONS
            ));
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
            Op::Store => self.store_item(&self.pointer(operands.word(0)?)?, operands.word(1)?)?,
            Op::CopyMemory => self.copy_memory(operands)?,
            Op::AtomicStore => self.atomic_store(operands)?,
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(op, operands)?,
            Op::ImageWrite => self.image_write(operands)?,
            Op::DemoteToHelperInvocation => self.demote()?,
            Op::AssumeTrueKHR => {}
            Op::ExtInst if self.instruction_set(operands) == printf::INSTRUCTION_SET => {
                self.printf(operands.skip(4))?
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.instruction_set(operands).starts_with("NonSemantic.") => {}
            _ => {
                let typed = operands
                    .first()
                    .ok()
                    .filter(|[ty, _]| matches!(self.items.get(ty), Some(Item::Type(_) | Item::Failed(_))));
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
            Op::CopyObject | Op::ExpectKHR => return self.item(operands.word(0)?).cloned(),
            Op::Variable => return self.variable(id, operation),
            Op::Load => return self.load_item(operation),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => return self.access_chain(operation),
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => return self.derive_from_image(operation),
            Op::ArrayLength => vec![self.array_length(operands)?],
            Op::Phi => self.phi(id, ty)?,
            Op::FunctionCall => self.function_call(operation)?,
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

    fn data_item(&mut self, ty: &Rc<Type>, scalars: Vec<Value>) -> Result<Item> {
        self.check_fit(ty, &scalars)?;
        self.work += scalars.len() / 4;
        Ok(Item::Data(Data { ty: ty.clone(), scalars: scalars.into() }))
    }

    fn check_fit(&self, ty: &Type, scalars: &[Value]) -> Result<()> {
        self.check_types()?;
        let fits = scalars.iter().map(|&value| self.emit.scalar(value)).eq(ty.scalars()?);
        if fits { Ok(()) } else { Err(invalid(format!("a value does not have the type %{}", ty.id))) }
    }

    fn item(&self, id: u32) -> Result<&Item> {
        match self.items.get(&id) {
            Some(Item::Failed(message)) => Err(message.to_string()),
            Some(item) => Ok(item),
            None => Err(invalid(format!("%{id} is used but not defined"))),
        }
    }

    fn ty(&self, id: u32) -> Result<Rc<Type>> {
        match self.item(id)? {
            Item::Type(ty) => Ok(ty.clone()),
            _ => Err(invalid(format!("%{id} is not a type"))),
        }
    }

    fn data(&self, id: u32) -> Result<Data> {
        match self.item(id)? {
            Item::Data(data) => Ok(data.clone()),
            Item::Zeros(ty) => Ok(Data { ty: ty.clone(), scalars: self.emit.zeros(&ty.scalars()?).into() }),
            Item::Pointer(pointer) if let Some(address) = self.address_of(pointer) => {
                let kind = Kind::Pointer { class: spirv::StorageClass::PhysicalStorageBuffer, pointee: pointer.ty.id };
                Ok(Data { ty: Type::new(0, kind)?, scalars: [address].into() })
            }
            Item::Pointer(_) | Item::Handle(_) => {
                Err(unsupported("a pointer or an image that is chosen at run time (`VariablePointers`)"))
            }
            _ => Err(invalid(format!("%{id} is not a value"))),
        }
    }

    /// The scalars of a value, of which there must be some.
    fn scalars(&self, id: u32) -> Result<Rc<[Value]>> {
        Some(self.data(id)?.scalars).filter(|it| !it.is_empty()).ok_or_else(|| invalid(format!("%{id} is empty")))
    }

    fn sized(&self, id: u32, count: usize) -> Result<Rc<[Value]>> {
        let scalars = Some(self.scalars(id)?).filter(|it| it.len() == count);
        scalars.ok_or_else(|| invalid(format!("%{id} should have {count} components")))
    }

    fn scalar(&self, id: u32) -> Result<Value> {
        Ok(self.sized(id, 1)?[0])
    }

    fn constant(&self, id: u32) -> Result<u64> {
        self.emit.as_bits(self.scalar(id)?).ok_or_else(|| invalid(format!("%{id} is not a constant")))
    }

    /// Applies `each` to the first components of `N` operands, then to the second, and so on. A scalar is repeated.
    fn map<const N: usize>(&self, operands: Operands, each: impl FnMut([Value; N]) -> Value) -> Result<Vec<Value>> {
        let operands = operands.first::<N>()?.iter().map(|&id| self.scalars(id)).collect::<Result<Vec<_>>>()?;
        let count = operands.iter().map(|it| it.len()).max().unwrap_or(0);
        if operands.iter().any(|it| it.len() != count && it.len() != 1) {
            return Err(invalid("the operands differ in size"));
        }
        let components = |at: usize| std::array::from_fn(|operand| operands[operand][at % operands[operand].len()]);
        Ok((0..count).map(components).map(each).collect())
    }
}
