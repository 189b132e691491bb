//! Tasks, `launch` and `sync`, over the three functions that the host program defines.
//!
//! A launch fills a block with the mask, as a bit for each lane, and the arguments. A task takes them from there.

use abreast_ir::{self as ir, BranchHint, MemType, Mode, Op, Value, Values};

use super::function::Lowering;
use super::operand::{Address, Lanes, Operand};
use super::types::{Entry, body_signature};
use crate::ids::FunctionId;
use crate::tree::Expr;
use crate::types::{Layout, Scalar, Type};

const MASK: Type = Type::uniform(Scalar::Uint64);

impl Lowering<'_, '_> {
    /// The types in the block with their offsets, and the layout of the whole.
    fn block_layout(&self, parameters: &[Type]) -> (Vec<(Type, u64)>, Layout) {
        let mut whole = Layout { size: 0, alignment: 16 };
        let fields = [MASK].into_iter().chain(parameters.iter().cloned()).map(|ty| {
            let layout = self.unit.program.layouts.of(&ty);
            let offset = whole.size.next_multiple_of(layout.alignment.into());
            whole = Layout { size: offset + layout.size, alignment: whole.alignment.max(layout.alignment) };
            (ty, offset)
        });
        (fields.collect(), whole)
    }

    fn block_fields(&mut self, block: Value, parameters: &[Type]) -> Vec<Address> {
        let (fields, whole) = self.block_layout(parameters);
        let members = fields.iter().map(|(ty, offset)| ir::Member { offset: *offset, ty: self.unit.memory_type(ty) });
        let ty = MemType::structure(members.collect(), whole.size);
        let block = self.ir.cast(block, Mode::Generic, ty);
        (0..).zip(&fields).map(|(index, (ty, _))| Address::new(self.ir.member(block, index), ty)).collect()
    }

    /// The function that the task system calls.
    pub fn task(&mut self, id: FunctionId) -> Values {
        let params = self.ir.params();
        let fields = self.block_fields(params[0], &self.function.signature.parameters);
        let mut arguments: Vec<Operand> = fields[1..].iter().map(|field| self.load(field.clone())).collect();
        arguments.extend(params[1..].chunks(1).map(|variable| Operand::Parts(variable.into())));
        let body = self.callee(id, Entry::TaskBody);
        let is_on = self.is_lane_in(fields[0].deref);
        self.ir.open_if(is_on, BranchHint::Coherent, &[]);
        self.call_once(&body, &body_signature(&self.function.signature), &arguments);
        self.ir.close()
    }

    fn is_lane_in(&mut self, mask: Value) -> Value {
        let bits = self.ir.load(mask);
        let scalar = if self.unit.options.target.width > 32 { ir::Scalar::I64 } else { ir::Scalar::I32 };
        let lane = self.ir.op(Op::LaneIndex, &[]);
        let (one, lane) = (self.ir.int(scalar, 1), self.ir.resize(lane, scalar, false));
        let operands = [self.ir.op(Op::Shl, &[one, lane]), self.ir.resize(bits, scalar, false)];
        let own = self.ir.op(Op::And, &operands);
        self.ir.op_int(Op::Ne, own, 0)
    }

    /// Tasks may use any variable of the function until it returns, so all live that long.
    pub fn prepare_launches(&mut self) {
        for local in self.body.locals.keys() {
            self.declare(local);
        }
        let (handle, null) = (self.ir.local(MemType::value(ir::Type::PTR)), self.ir.int(ir::Type::PTR, 0));
        self.ir.store(handle, null);
        self.task_handle = Some(handle);
    }

    pub fn launch(&mut self, counts: &[Expr; 3], task: &Expr, arguments: &[Expr]) -> Values {
        let handle = self.task_handle.expect("the checker noted this launch");
        let parameters = &task.pointee().signature().expect("the checker saw a task").parameters;
        let (counts, task, arguments) = (self.scalars(counts), self.scalar(task), self.arguments(arguments));
        let Layout { size, alignment } = self.block_layout(parameters).1;
        let request = [handle, self.ir.int(ir::Type::I64, size as i64), self.ir.int(ir::Type::I32, alignment.into())];
        let block = self.call_c("ISPCAlloc", &request, &[ir::Type::PTR])[0];
        let active = self.ir.op(Op::Active, &[]);
        let mask = Operand::Parts(Values::from_slice(&[self.ir.op(Op::Ballot, &[active])]));
        for (field, value) in self.block_fields(block, parameters).iter().zip([&mask].into_iter().chain(&arguments)) {
            self.store(field, value, Lanes::All);
        }
        self.call_c("ISPCLaunch", &[&[handle, task, block], &counts[..]].concat(), &[])
    }

    pub fn sync(&mut self) {
        let Some(handle) = self.task_handle else { return };
        let (launched, null) = (self.ir.load(handle), self.ir.int(ir::Type::PTR, 0));
        let has_launched = self.ir.op(Op::Ne, &[launched, null]);
        self.ir.open_if(has_launched, BranchHint::None, &[]);
        self.call_c("ISPCSync", &[launched], &[]);
        self.ir.store(handle, null);
        self.ir.close();
    }
}
