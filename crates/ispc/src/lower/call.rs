//! Calls.

use abreast_ir::{self as ir, Func, InstKind, Linkage, Param, Value, Values};

use super::function::Lowering;
use super::operand::{Lanes, Operand};
use super::types::{Entry, returns_in_memory};
use crate::ids::FunctionId;
use crate::tree::{Expr, ExprKind};
use crate::types::{Signature, Type};

/// The function that a call reaches, with the signature that the caller believes in.
pub struct Callee {
    target: Target,
    signature: ir::Signature,
}

enum Target {
    Direct(Func),
    Indirect(Value),
}

impl Lowering<'_, '_> {
    pub fn call(&mut self, callee: &Expr, arguments: &[Expr], ty: &Type) -> Operand {
        let signature = callee.pointee().signature().expect("the checker saw a function");
        let lowered = match callee.kind {
            ExprKind::Function(id) => self.callee(id, Entry::Ispc),
            _ => Callee {
                target: Target::Indirect(self.scalar(callee)),
                signature: self.unit.signature(signature, Entry::Ispc),
            },
        };
        let arguments = self.arguments(arguments);
        match lowered.target {
            Target::Indirect(pointers) if callee.ty.is_varying() => self.call_each(pointers, signature, &arguments, ty),
            _ => self.call_once(&lowered, signature, &arguments),
        }
    }

    pub fn callee(&mut self, id: FunctionId, entry: Entry) -> Callee {
        let signature = self.unit.signature_of(&self.unit.program.functions[id], entry);
        Callee { target: Target::Direct(self.unit.function(id, entry)), signature }
    }

    /// Copies each aggregate at once, since a later argument may change it.
    pub fn arguments(&mut self, arguments: &[Expr]) -> Vec<Operand> {
        let evaluated = arguments.iter().map(|argument| match self.operand(argument) {
            Operand::Parts(values) => Operand::Parts(values),
            aggregate => Operand::Fresh(self.copied(&aggregate, &argument.ty)),
        });
        evaluated.collect()
    }

    pub fn call_once(&mut self, callee: &Callee, signature: &Signature, arguments: &[Operand]) -> Operand {
        let result = returns_in_memory(&signature.result).then(|| self.temporary(&signature.result));
        let mut values: Values = result.iter().map(|result| result.deref).collect();
        for (argument, ty) in arguments.iter().zip(&signature.parameters) {
            let is_record = callee.signature.params.get(values.len()).is_some_and(|param| param.record.is_some());
            match argument {
                Operand::Parts(parts) if !is_record => values.extend_from_slice(parts),
                aggregate => values.push(self.copied(aggregate, ty).deref),
            }
        }
        let results = self.emit_call(callee, &values);
        match result {
            Some(result) if result.ty.is_aggregate() => Operand::Fresh(result),
            Some(result) => self.load(result),
            None => Operand::Parts(results),
        }
    }

    /// Calls each function that an active lane points to, with those lanes on.
    fn call_each(&mut self, pointers: Value, signature: &Signature, arguments: &[Operand], ty: &Type) -> Operand {
        let result = (!ty.is_void()).then(|| self.temporary(ty));
        let shared = arguments.iter().map(|argument| match argument {
            Operand::Fresh(address) => Operand::Memory(address.clone()),
            other => other.clone(),
        });
        let shared: Vec<Operand> = shared.collect();
        self.for_each_value(pointers, None, |this, pointer| {
            let callee =
                Callee { target: Target::Indirect(pointer), signature: this.unit.signature(signature, Entry::Ispc) };
            let value = this.call_once(&callee, signature, &shared);
            if let Some(result) = &result {
                this.store(result, &value, Lanes::Active);
            }
        });
        result.map_or(Operand::Parts(Values::new()), |result| self.load(result))
    }

    fn emit_call(&mut self, Callee { target, signature }: &Callee, arguments: &[Value]) -> Values {
        let pointer = match *target {
            Target::Direct(func) if self.unit.module.functions[func].signature == *signature => {
                return self.ir.call(func, signature, arguments);
            }
            Target::Direct(func) => self.ir.value(InstKind::FunctionAddress(func), &[], ir::Type::PTR),
            Target::Indirect(pointer) => pointer,
        };
        self.ir.call_indirect(pointer, signature, arguments)
    }

    pub fn call_external(&mut self, name: &str, signature: ir::Signature, arguments: &[Value]) -> Values {
        let func = self.unit.declare(name.to_owned(), signature.clone(), Linkage::External);
        self.emit_call(&Callee { target: Target::Direct(func), signature }, arguments)
    }

    /// Calls a function of the C library or of the task system, whose parameters have the arguments' types.
    pub fn call_c(&mut self, name: &str, arguments: &[Value], results: &[ir::Type]) -> Values {
        let params = arguments.iter().map(|&argument| Param::uniform(self.ir.ty(argument))).collect();
        let results = results.iter().copied().map(Param::uniform).collect();
        self.call_external(name, ir::Signature { params, results, ..ir::Signature::default() }, arguments)
    }
}
