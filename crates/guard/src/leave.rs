//! The ways out of a copy, which are made last: before that they would hold back the passes on loops.

use abreast_ir::{
    BranchHint, Builder, Form, Func, Function, Inst, InstKind, Module, Op, Region, Signature, Span, Type, Value, Values,
};

use crate::reach::task_handles;
use crate::{MARK, host};

/// What is known in lane form, and needed to finish the module.
#[derive(Default)]
pub struct Exits {
    /// Those of the loops that no counter of 32 bits ends.
    pub(crate) endless_loops: Vec<Span>,
    pub(crate) entries: Vec<String>,
}

/// What a function must wait for before it returns, since tasks use its variables.
struct Launches {
    handles: Vec<Value>,
    sync: Option<(Func, Signature)>,
}

impl Exits {
    /// Makes a `return` of each mark of leaving, and lets the host stop the loops that may take long.
    pub fn finish(&self, module: &mut Module) {
        let sync = module.find_function("ISPCSync").map(|func| (func, module.functions[func].signature.clone()));
        for func in module.functions.keys() {
            let function = &module.functions[func];
            if let Some(body) =
                function.body.filter(|_| function.name.contains(MARK) || self.entries.contains(&function.name))
            {
                let launches = Launches { handles: task_handles(module, function), sync: sync.clone() };
                self.region(&mut module.functions[func], body, false, &launches);
            }
        }
    }

    fn region(&self, function: &mut Function, region: Region, polls: bool, launches: &Launches) {
        let insts = std::mem::take(&mut function[region].insts);
        let mut out = Builder::at_end(function, region);
        if polls {
            let context = host::context(&out);
            host::poll(&mut out, Form::Gang, context, |out| leave(out, launches));
        }
        for inst in insts {
            out.span = out.function[inst].span;
            if matches!(out.function[inst].kind, InstKind::Op(Op::Abort, _)) {
                return leave(&mut out, launches);
            }
            out.append(inst);
            let polls = self.may_take_long(out.function, inst);
            out.function[inst]
                .regions
                .clone()
                .into_iter()
                .for_each(|it| self.region(out.function, it, polls, launches));
        }
    }

    fn may_take_long(&self, function: &Function, inst: Inst) -> bool {
        let data = &function[inst];
        matches!(data.kind, InstKind::Loop(_))
            && (self.endless_loops.contains(&data.span) || holds_loop(function, data.regions[0]))
    }
}

/// Those that the compiler makes for rare cases do not count.
fn holds_loop(function: &Function, region: Region) -> bool {
    function[region].insts.iter().any(|&inst| match function[inst].kind {
        InstKind::Loop(_) => true,
        InstKind::If(BranchHint::Rare) => holds_loop(function, function[inst].regions[1]),
        _ => function[inst].regions.iter().any(|&inner| holds_loop(function, inner)),
    })
}

fn leave(out: &mut Builder, launches: &Launches) {
    for (&handle, (sync, signature)) in launches.handles.iter().zip(launches.sync.iter().cycle()) {
        let launched = out.value(InstKind::Load(Default::default()), &[handle], Type::PTR);
        let has_launched = out.op_int(Op::Ne, launched, 0);
        out.open_if(has_launched, BranchHint::None, &[]);
        out.call(*sync, signature, &[launched]);
        out.close();
    }
    let zeros: Values = out.function.signature.results.clone().iter().map(|it| out.int(it.ty, 0)).collect();
    out.return_values(&zeros);
}
