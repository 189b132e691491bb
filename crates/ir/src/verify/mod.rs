//! The verifier: the structure of modules, functions and regions here, and the types of instructions in `inst`.

mod inst;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Address, Form, Function, GlobalData, Inst, InstKind, MemKind, MemType, Module, Param, Region, Scalar, Signature,
    Type, Value, ValueDef, text,
};

type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

/// Gives the first fault in a module. The message's first line says what it is, and the rest shows where.
pub fn verify(module: &Module) -> Result<(), String> {
    ensure!(module.width.is_none_or(|it| it.is_power_of_two() && it <= 64), "the width is no power of two up to 64");
    ensure!(module.width.is_some() || module.form == Form::Lane, "gang form needs a width");
    ensure!(matches!(module.pointer_bytes, 4 | 8), "a pointer has 4 or 8 bytes");
    let mut names = FxHashSet::default();
    for name in module.functions.values().map(|it| &it.name).chain(module.globals.values().map(|it| &it.name)) {
        ensure!(names.insert(name), "@{name} is declared twice");
    }
    let mut memory = MemTypes::default();
    for global in module.globals.values() {
        verify_global(module, global, &mut memory).map_err(|cause| format!("in @{}: {cause}", global.name))?;
    }
    module.functions.values().try_for_each(|function| verify_with(module, function, &mut memory))
}

fn verify_with(module: &Module, function: &Function, memory: &mut MemTypes) -> Check {
    let mut verifier = Verifier {
        module,
        function,
        memory,
        visible: vec![false; function.value_count()],
        placed: vec![false; function.inst_count()],
        open: Vec::new(),
        current: None,
    };
    verifier.body().map_err(|cause| {
        format!("in @{}: {cause}\n{}", function.name, text::marked(Some(module), function, verifier.current))
    })
}

fn verify_global(module: &Module, global: &GlobalData, memory: &mut MemTypes) -> Check {
    memory.has_lanes(&global.ty)?;
    ensure!(global.align.is_power_of_two(), "the alignment {} is no power of two", global.align);
    let Some(initialiser) = &global.initialiser else { return Ok(()) };
    let size = global.ty.size(module.layout());
    ensure!(initialiser.bytes.len() as u64 <= size, "the initialiser is longer than the {size} bytes of the type");
    let mut end = 0;
    for relocation in &initialiser.relocations {
        ensure!(relocation.offset >= end, "relocations overlap or are out of order");
        end = relocation.offset.saturating_add(module.pointer_bytes.into());
        ensure!(end <= size, "a relocation lies beyond the end");
        let exists = match relocation.address {
            Address::Function(func) => module.functions.is_valid(func),
            Address::Global(global, _) => module.globals.is_valid(global),
        };
        ensure!(exists, "a relocation names nothing in the module");
    }
    Ok(())
}

/// The types of memory that are known to be sound, and whether each has lanes inside.
#[derive(Default)]
struct MemTypes(FxHashMap<MemType, bool>);

impl MemTypes {
    fn has_lanes(&mut self, ty: &MemType) -> Result<bool, String> {
        if let Some(&known) = self.0.get(ty) {
            return Ok(known);
        }
        let has_lanes = match ty.kind() {
            MemKind::Value(_) => return Ok(false),
            MemKind::Lanes(inner) => {
                ensure!(!self.has_lanes(inner)?, "a type has lanes inside lanes");
                true
            }
            MemKind::Array { element, .. } => self.has_lanes(element)?,
            MemKind::Struct { members, .. } => {
                members.iter().try_fold(false, |any, member| self.has_lanes(&member.ty).map(|has| any | has))?
            }
        };
        self.0.insert(ty.clone(), has_lanes);
        Ok(has_lanes)
    }
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    memory: &'a mut MemTypes,
    visible: Vec<bool>,
    placed: Vec<bool>,
    /// The constructs around the current instruction, outermost first.
    open: Vec<Inst>,
    current: Option<Inst>,
}

impl Verifier<'_> {
    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn body(&mut self) -> Check {
        let signature = &self.function.signature;
        self.signature(signature)?;
        self.function.body.map_or(Ok(()), |body| self.region(body, &param_types(&signature.params)))
    }

    fn signature(&self, signature: &Signature) -> Check {
        signature.params.iter().chain(&signature.results).try_for_each(|param| self.value_type(param.ty))?;
        if signature.takes_mask && self.module.form == Form::Gang {
            let has_mask = signature.params.last().is_some_and(|last| last.ty.scalar == Scalar::Bool);
            ensure!(has_mask, "the last parameter of a masked function is not a mask");
        }
        Ok(())
    }

    fn value_type(&self, ty: Type) -> Check {
        ensure!(ty.lanes == 1 || (ty.lanes > 1 && self.module.form == Form::Gang), "this form has no type {ty}");
        Ok(())
    }

    fn region(&mut self, region: Region, params: &[Type]) -> Check {
        let function = self.function;
        let data = &function[region];
        expect("the region's parameters", &self.types(&data.params), params)?;
        self.define(&data.params, &ValueDef::Param(region))?;
        ensure!(!data.insts.is_empty(), "a region has no terminator");
        for (position, &inst) in data.insts.iter().enumerate() {
            self.current = Some(inst);
            let is_last = position + 1 == data.insts.len();
            ensure!(
                function[inst].kind.is_terminator() == is_last,
                "a terminator comes last in a region, and only there"
            );
            self.inst(inst)?;
        }
        for value in data.params.iter().chain(data.insts.iter().flat_map(|&inst| &function[inst].results)) {
            self.visible[value.as_u32() as usize] = false;
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value], def: &ValueDef) -> Check {
        for &value in values {
            ensure!(self.function.def(value) == def, "a value is listed where it is not defined");
            self.value_type(self.function.ty(value))?;
            self.visible[value.as_u32() as usize] = true;
        }
        Ok(())
    }

    fn inst(&mut self, inst: Inst) -> Check {
        let function = self.function;
        let data = &function[inst];
        ensure!(!std::mem::replace(&mut self.placed[inst.as_u32() as usize], true), "an instruction is placed twice");
        for (index, &arg) in data.args.iter().enumerate() {
            let is_visible = self.visible[arg.as_u32() as usize] || function.is_constant(arg);
            ensure!(is_visible, "argument {index} is not in scope");
            self.value_type(function.ty(arg))?;
        }
        let (args, results) = (self.types(&data.args), self.types(&data.results));
        self.inst_types(data, &args, &results)?;
        let (regions, params): (usize, &[Type]) = match data.kind {
            InstKind::Block | InstKind::Unmasked => (1, &[]),
            InstKind::Loop(_) => (1, &args),
            InstKind::Foreach(_) => (1, &[Type::I32]),
            InstKind::If(_) => (2, &[]),
            _ => (0, &[]),
        };
        ensure!(data.regions.len() == regions, "there are {} regions, not {regions}", data.regions.len());
        self.open.push(inst);
        for &region in &data.regions {
            self.current = Some(inst);
            self.region(region, params)?;
        }
        self.open.pop();
        self.current = Some(inst);
        self.define(&data.results, &ValueDef::Result(inst))
    }

    /// The types that a terminator must hand on.
    fn terminator_types(&self, kind: &InstKind) -> Result<Vec<Type>, String> {
        let function = self.function;
        let is_foreach = |&inst: &Inst| matches!(function[inst].kind, InstKind::Foreach(_));
        match *kind {
            InstKind::Yield => {
                let construct = &function[*self.open.last().ok_or("a function's body cannot end in `yield`")?];
                let repeats = matches!(construct.kind, InstKind::Loop(_));
                Ok(self.types(if repeats { &construct.args } else { &construct.results }))
            }
            InstKind::Exit(label) => {
                let depth = self.open.iter().rposition(|&it| it == label).ok_or("the exit is not inside its target")?;
                let has_label = matches!(function[label].kind, InstKind::Block | InstKind::Loop(_));
                ensure!(has_label, "the exit's target is no block or loop");
                ensure!(!self.open[depth..].iter().any(is_foreach), "an exit leaves a foreach");
                Ok(self.types(&function[label].results))
            }
            InstKind::Return => {
                ensure!(!self.open.iter().any(is_foreach), "a return leaves a foreach");
                Ok(param_types(&function.signature.results))
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn param_types(params: &[Param]) -> Vec<Type> {
    params.iter().map(|param| param.ty).collect()
}

fn type_list(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

fn expect(what: &str, found: &[Type], expected: &[Type]) -> Check {
    ensure!(found == expected, "{what} are {}, not {}", type_list(found), type_list(expected));
    Ok(())
}
