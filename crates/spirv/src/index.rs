//! A module sorted into its sections, with what is said about each id.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op};

use crate::binary::{Instruction, Operands};
use crate::{Result, invalid, unsupported};

/// An id, or a member of the struct with that id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject(pub u32, pub Option<u32>);

impl From<u32> for Subject {
    fn from(id: u32) -> Subject {
        Subject(id, None)
    }
}

pub struct EntryPoint {
    pub model: ExecutionModel,
    pub function: u32,
    pub name: String,
}

pub struct Function<'a> {
    pub parameters: Vec<u32>,
    /// The label of the first block.
    pub entry: Option<u32>,
    pub blocks: FxHashMap<u32, Block<'a>>,
}

#[derive(Clone, Copy)]
pub struct Block<'a> {
    /// What lies between the label and the merge instruction or the terminator.
    pub body: &'a [Instruction<'a>],
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
}

#[derive(Default)]
pub struct Index<'a> {
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<EntryPoint>,
    /// The function, the mode and its operands.
    pub modes: Vec<(u32, ExecutionMode, Operands<'a>)>,
    /// The texts of `OpString` and the names of extended instruction sets.
    pub strings: FxHashMap<u32, String>,
    /// Source texts, each with the string that names it.
    pub texts: Vec<(u32, String)>,
    /// Types, constants and variables.
    pub declarations: Vec<Instruction<'a>>,
    pub functions: FxHashMap<u32, Function<'a>>,
    /// Whether any memory is meant to be seen by other workgroups while they run.
    pub has_coherent_memory: bool,
    /// Then each access says so for itself.
    pub has_vulkan_model: bool,
    /// The values that are 64-bit integers.
    wide: FxHashSet<u32>,
    names: FxHashMap<Subject, String>,
    /// Each decoration with its first operand, or 0.
    decorations: FxHashMap<Subject, Vec<(Decoration, u32)>>,
}

impl<'a> Index<'a> {
    pub fn new(mut instructions: &'a [Instruction<'a>]) -> Result<Index<'a>> {
        let mut index = Index { wide: wide_integers(instructions), ..Index::default() };
        while let [first, rest @ ..] = instructions {
            instructions = rest;
            if first.op == Op::Function {
                let end = rest.iter().position(|it| it.op == Op::FunctionEnd);
                let end = end.ok_or_else(|| invalid("a function has no end"))?;
                index.functions.insert(first.operands.word(1)?, Function::new(&rest[..end])?);
                instructions = &rest[end + 1..];
            } else {
                index.add(*first).map_err(|error| format!("{error}, in `Op{:?}`", first.op))?;
            }
        }
        Ok(index)
    }

    fn add(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let operands = instruction.operands;
        let member = || operands.first().map(|[id, member]| Subject(id, Some(member)));
        match instruction.op {
            Op::Capability => self.capabilities.push(operands.word(0)?),
            Op::MemoryModel => {
                self.has_vulkan_model = operands.word(1)? == spirv::MemoryModel::Vulkan as u32;
                self.has_coherent_memory |= self.has_vulkan_model;
            }
            Op::EntryPoint => self.entry_points.push(EntryPoint {
                model: operands.choice(0, ExecutionModel::from_u32)?,
                function: operands.word(1)?,
                name: operands.skip(2).string(),
            }),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.push((operands.word(0)?, operands.choice(1, ExecutionMode::from_u32)?, operands.skip(2)));
            }
            Op::String | Op::ExtInstImport => drop(self.strings.insert(operands.word(0)?, operands.skip(1).string())),
            Op::Source => self.texts.extend(operands.get(2).map(|file| (file, operands.skip(3).string()))),
            Op::SourceContinued => self.texts.last_mut().into_iter().for_each(|(_, text)| *text += &operands.string()),
            Op::Name => drop(self.names.insert(operands.word(0)?.into(), operands.skip(1).string())),
            Op::MemberName => drop(self.names.insert(member()?, operands.skip(2).string())),
            Op::Decorate => self.decorate(operands.word(0)?.into(), operands.skip(1))?,
            Op::MemberDecorate => self.decorate(member()?, operands.skip(2))?,
            Op::GroupDecorate => {
                self.copy_decorations(operands.word(0)?, operands.skip(1).0.iter().map(|&id| id.into()));
            }
            Op::GroupMemberDecorate => {
                let members = operands.skip(1).0.as_chunks().0.iter().map(|&[id, member]| Subject(id, Some(member)));
                self.copy_decorations(operands.word(0)?, members);
            }
            Op::Extension | Op::SourceExtension | Op::ModuleProcessed | Op::DecorationGroup | Op::DecorateId => {}
            Op::DecorateString | Op::MemberDecorateString => {}
            _ => self.declarations.push(instruction),
        }
        Ok(())
    }

    fn decorate(&mut self, subject: Subject, operands: Operands) -> Result<()> {
        let decoration = operands.choice(0, Decoration::from_u32)?;
        self.has_coherent_memory |= matches!(decoration, Decoration::Coherent | Decoration::Volatile);
        self.set_decoration(subject, decoration, operands.get(1).unwrap_or(0));
        Ok(())
    }

    fn set_decoration(&mut self, subject: Subject, decoration: Decoration, operand: u32) {
        if !self.has(subject, decoration) {
            self.decorations.entry(subject).or_default().push((decoration, operand));
        }
    }

    fn copy_decorations(&mut self, group: u32, subjects: impl Iterator<Item = Subject>) {
        let decorations = self.decorations.get(&group.into()).cloned().unwrap_or_default();
        for subject in subjects {
            decorations.iter().for_each(|&(decoration, operand)| self.set_decoration(subject, decoration, operand));
        }
    }

    /// The first operand of a decoration.
    pub fn decoration(&self, subject: impl Into<Subject>, wanted: Decoration) -> Option<u32> {
        self.decorations.get(&subject.into())?.iter().find(|(it, _)| *it == wanted).map(|&(_, operand)| operand)
    }

    pub fn has(&self, subject: impl Into<Subject>, decoration: Decoration) -> bool {
        self.decoration(subject, decoration).is_some()
    }

    /// Empty if the module does not say.
    pub fn name(&self, subject: impl Into<Subject>) -> &str {
        self.names.get(&subject.into()).map_or("", String::as_str)
    }

    /// A message in which each `%ID` that has a name is that name.
    pub fn with_names(&self, message: &str) -> String {
        let mut parts = message.split('%');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| {
            let (digits, rest) = part.split_at(part.find(|it: char| !it.is_ascii_digit()).unwrap_or(part.len()));
            // glslang adds the parameters to the name of a function.
            match digits.parse::<u32>().ok().and_then(|id| self.name(id).split('(').next()) {
                Some("") | None => format!("{text}%{part}"),
                Some(name) => format!("{text}`{name}`{rest}"),
            }
        })
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    /// The literal and the label of each case of an `OpSwitch`.
    pub fn cases(&self, operands: Operands) -> Result<Vec<(u64, u32)>> {
        let words = if self.wide.contains(&operands.word(0)?) { 2 } else { 1 };
        let case = |case: &[u32]| Ok((Operands(&case[..words]).number()?, case[words]));
        operands.skip(2).0.chunks_exact(words + 1).map(case).collect()
    }

    /// The entry point with this name. Without one: `main`, or else the only one that we can run.
    pub fn entry_point(&self, name: Option<&str>) -> Result<&EntryPoint> {
        let can_run = |entry: &&EntryPoint| matches!(entry.model, ExecutionModel::GLCompute | ExecutionModel::Fragment);
        let named = || self.entry_points.iter().filter(|entry| name.is_none_or(|name| entry.name == name));
        let listed = || self.entry_points.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ");
        match (&named().filter(can_run).collect::<Vec<_>>()[..], named().next(), name) {
            ([only], ..) => Ok(only),
            ([], Some(other), _) => Err(unsupported(format!("the execution model `{:?}`", other.model))),
            ([], None, Some(name)) => Err(format!("there is no entry point `{name}`; the shader has {}", listed())),
            ([], None, None) => Err("the shader has no entry point".into()),
            (several, ..) => (several.iter().copied().find(|entry| entry.name == name.unwrap_or("main")))
                .ok_or_else(|| format!("choose an entry point with `--entry-point`: {}", listed())),
        }
    }
}

fn wide_integers(instructions: &[Instruction]) -> FxHashSet<u32> {
    let (mut types, mut values) = (FxHashSet::default(), FxHashSet::default());
    for instruction in instructions {
        match (instruction.op, instruction.operands.0) {
            (Op::TypeInt, &[id, 64, _]) => _ = types.insert(id),
            (_, &[ty, id, ..]) if types.contains(&ty) => _ = values.insert(id),
            _ => {}
        }
    }
    values
}

impl<'a> Function<'a> {
    fn new(instructions: &'a [Instruction<'a>]) -> Result<Function<'a>> {
        let mut function = Function { parameters: Vec::new(), entry: None, blocks: FxHashMap::default() };
        for chunk in instructions.chunk_by(|_, next| next.op != Op::Label) {
            if chunk[0].op == Op::Label {
                let label = chunk[0].operands.word(0)?;
                function.entry.get_or_insert(label);
                function.blocks.insert(label, Block::new(&chunk[1..])?);
            } else {
                let parameters = chunk.iter().filter(|it| it.op == Op::FunctionParameter);
                function.parameters = parameters.map(|it| it.operands.word(1)).collect::<Result<_>>()?;
            }
        }
        Ok(function)
    }
}

impl<'a> Block<'a> {
    fn new(instructions: &'a [Instruction<'a>]) -> Result<Block<'a>> {
        // Debug information may follow the terminator.
        let last = instructions.iter().rposition(|it| !matches!(it.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR));
        match &instructions[..last.map_or(0, |last| last + 1)] {
            [body @ .., merge, last] if matches!(merge.op, Op::SelectionMerge | Op::LoopMerge) => {
                Ok(Block { body, merge: Some(*merge), terminator: *last })
            }
            [body @ .., last] => Ok(Block { body, merge: None, terminator: *last }),
            [] => Err(invalid("a block is empty")),
        }
    }
}
