//! What an entry may call, and whether all of that can be checked.

use abreast_analysis::callees_first;
use abreast_ir::{Address, Func, Function, Inst, InstKind, Module, Op, Scalar, Signature, Span, Type};
use cranelift_entity::EntitySet;

/// Why a function has no checked entry.
pub struct Refusal {
    pub span: Span,
    /// It follows "it".
    pub reason: String,
}

/// The functions of others that a copy may call.
#[derive(Clone, Copy, PartialEq)]
pub enum Foreign {
    /// It takes and gives numbers, and comes back.
    Harmless,
    Allocate,
    Free,
    AllocateForTasks,
    Launch,
    Sync,
}

impl Foreign {
    pub fn of(function: &Function) -> Option<Foreign> {
        use Scalar::{I32, I64, Ptr};
        let Signature { params, results, .. } = &function.signature;
        let scalars: Vec<Scalar> = params.iter().chain(results).map(|it| it.ty.scalar).collect();
        Some(match (function.name.as_str(), &scalars[..]) {
            ("posix_memalign", [Ptr, I64, I64, I32]) | ("_aligned_malloc", [I64, I64, Ptr]) => Foreign::Allocate,
            ("free" | "_aligned_free", [Ptr]) => Foreign::Free,
            ("ISPCAlloc", [Ptr, I64, I32, Ptr]) => Foreign::AllocateForTasks,
            ("ISPCLaunch", [Ptr, Ptr, Ptr, I32, I32, I32]) => Foreign::Launch,
            ("ISPCSync", [Ptr]) => Foreign::Sync,
            _ if scalars.contains(&Ptr) || results.is_empty() => return None,
            ("sysconf" | "GetActiveProcessorCount", _) => Foreign::Harmless,
            (name, _) if name.starts_with("llvm.") || scalars.iter().all(|it| it.is_float()) => Foreign::Harmless,
            _ => return None,
        })
    }
}

pub struct Program {
    /// The definitions that a pointer may lead to.
    addressed: Vec<Func>,
    /// Whether a pointer may be stored in memory from `new`.
    pub heap_holds_pointers: bool,
}

impl Program {
    pub fn of(module: &Module) -> Program {
        let relocations = module.globals.values().flat_map(|it| &it.initialiser).flat_map(|it| &it.relocations);
        let in_data =
            relocations.filter_map(|it| if let Address::Function(func) = it.address { Some(func) } else { None });
        let (mut addressed, mut heap_holds_pointers): (Vec<_>, _) = (in_data.collect(), false);
        for function in callees_first(module).into_iter().map(|func| &module.functions[func]) {
            for data in function.all_insts().into_iter().map(|inst| &function[inst]) {
                match data.kind {
                    InstKind::FunctionAddress(func) => addressed.push(func),
                    InstKind::Store(_) if function.ty(data.args[1]) == Type::PTR => {
                        let root = function.root(data.args[0]);
                        let origin = function.def_inst(root).and_then(|it| foreign_callee(module, function, it));
                        heap_holds_pointers |= !function.is_local(root) && origin != Some(Foreign::AllocateForTasks);
                    }
                    _ => {}
                }
            }
        }
        addressed.retain(|&func| module.functions[func].body.is_some());
        addressed.sort();
        addressed.dedup();
        Program { addressed, heap_holds_pointers }
    }

    /// The definitions that an instruction may call or launch.
    pub fn callees(&self, module: &Module, function: &Function, inst: Inst) -> Vec<Func> {
        let data = &function[inst];
        let is_task = |it: &Signature| !it.takes_mask && it.params.len() == 11 && it.params[0].ty == Type::PTR;
        let among = |pointer, fits: &dyn Fn(&Signature) -> bool| {
            let named = function.def_inst(pointer).and_then(|it| match function[it].kind {
                InstKind::FunctionAddress(func) => Some(func),
                _ => None,
            });
            let is_possible =
                |&func: &Func| named.is_none_or(|it| it == func) && fits(&module.functions[func].signature);
            self.addressed.iter().copied().filter(is_possible).collect()
        };
        match &data.kind {
            &InstKind::Call(func) if module.functions[func].body.is_some() => vec![func],
            InstKind::CallIndirect(signature) => among(data.args[0], &|it| it == &**signature),
            _ if foreign_callee(module, function, inst) == Some(Foreign::Launch) => among(data.args[1], &is_task),
            _ => Vec::new(),
        }
    }

    pub fn check(&self, module: &Module, entry: Func) -> Result<(), Refusal> {
        if module.pointer_bytes != 8 {
            return Err(Refusal { span: Span::NONE, reason: "is compiled for pointers of 32 bits".into() });
        }
        let (mut seen, mut pending) = (EntitySet::new(), vec![entry]);
        while let Some(func) = pending.pop() {
            let function = &module.functions[func];
            for inst in if seen.insert(func) { function.all_insts() } else { Vec::new() } {
                let data = &function[inst];
                let reason = match data.kind {
                    InstKind::Op(Op::IntToPtr, _) => "makes a pointer from an integer".to_owned(),
                    InstKind::Call(callee) if module.functions[callee].body.is_none() => {
                        let callee = &module.functions[callee];
                        match Foreign::of(callee) {
                            Some(Foreign::AllocateForTasks) if !function.is_local(data.args[0]) => {}
                            Some(_) => {
                                pending.extend(self.callees(module, function, inst));
                                continue;
                            }
                            None => {}
                        }
                        format!(
                            "calls `{}`, which is defined elsewhere",
                            callee.source_name.as_ref().unwrap_or(&callee.name)
                        )
                    }
                    _ => {
                        pending.extend(self.callees(module, function, inst));
                        continue;
                    }
                };
                return Err(Refusal { span: data.span, reason });
            }
        }
        Ok(())
    }
}

pub fn foreign_callee(module: &Module, function: &Function, inst: Inst) -> Option<Foreign> {
    match function[inst].kind {
        InstKind::Call(callee) if module.functions[callee].body.is_none() => Foreign::of(&module.functions[callee]),
        _ => None,
    }
}

/// The variables in which the task system keeps track of a function's launches.
pub fn task_handles(module: &Module, function: &Function) -> Vec<abreast_ir::Value> {
    let allocates = |&inst: &Inst| foreign_callee(module, function, inst) == Some(Foreign::AllocateForTasks);
    let mut handles: Vec<_> =
        function.all_insts().into_iter().filter(allocates).map(|inst| function.root(function[inst].args[0])).collect();
    handles.sort();
    handles.dedup();
    handles
}
