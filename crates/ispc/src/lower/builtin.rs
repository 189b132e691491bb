//! Builtins.

use abreast_ir::{self as ir, Access, BranchHint, InstKind, Op, Param, PrintPiece, Stream, Value, Values};
use smallvec::smallvec;

use super::function::Lowering;
use crate::builtin::Builtin;
use crate::tree::Expr;
use crate::types::Type;

impl Lowering<'_, '_> {
    pub fn builtin(&mut self, builtin: &Builtin, arguments: &[Expr], ty: &Type) -> Values {
        let mut values = self.scalars(arguments);
        if matches!(builtin, Builtin::Atomic(_) | Builtin::StreamLoad | Builtin::StreamStore) {
            values[0] = self.pointing_to(values[0], arguments[0].pointee()).deref;
        }
        let streaming = Access { streaming: true, ..Access::default() };
        match builtin {
            Builtin::Row(op) if ty.is_void() => self.ir.effect(*op, &values),
            Builtin::Row(op) => return smallvec![self.ir.op(*op, &values)],
            Builtin::Atomic(op) => return smallvec![self.ir.atomic(*op, ty.is_varying(), values[0], &values[1..])],
            Builtin::StreamLoad => return smallvec![self.ir.load_with(values[0], streaming)],
            Builtin::StreamStore => self.ir.store_with(values[0], values[1], streaming),
            Builtin::Rare => return values,
            Builtin::Assert(message) => self.assert(values[0], message),
            Builtin::Intrinsic(name) => {
                let param = |ty: &Type| Some(Param { varying: ty.is_varying(), ..Param::uniform(ty.ir()?) });
                let params = arguments.iter().filter_map(|argument| param(&argument.ty)).collect();
                let signature =
                    ir::Signature { params, results: param(ty).into_iter().collect(), ..ir::Signature::default() };
                return self.call_external(name, signature, &values);
            }
        }
        Values::new()
    }

    pub fn assert(&mut self, condition: Value, message: &[u8]) {
        let has_failed = self.ir.op(Op::Not, &[condition]);
        self.ir.open_if(has_failed, BranchHint::Rare, &[]);
        let print = ir::Print { stream: Stream::Error, pieces: vec![PrintPiece::Text(message.to_vec())] };
        self.ir.inst(InstKind::Print(print.into()), &[], &[]);
        self.ir.effect(Op::Abort, &[]);
        self.ir.close();
    }
}
