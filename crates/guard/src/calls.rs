//! Calls in a copy: of other copies, of the host's heap, and of the task system.

use std::mem::offset_of;

use abreast_ir::{
    Access, BranchHint, Builder, Form, Func, Inst, InstKind, MemType, Mode, Op, Scalar, Type, Value, Values,
};
use abreast_runtime::checked::{self, Cause, Context};

use crate::arithmetic::{op, op_int};
use crate::entries::TASK_HEADER;
use crate::extents::{Extent, Instrumenter};
use crate::host::{self, field};
use crate::reach::{Foreign, foreign_callee};
use crate::shadows;

/// What the task system's own frames may take between a `sync` and a task.
const LAUNCH_BYTES: i64 = 16 << 10;

fn poll(out: &mut Builder) {
    host::poll(out, Form::Lane, host::context(out), host::leave);
}

/// Opens a block that takes an instruction's place, and so keeps its results.
fn replace(out: &mut Builder, inst: Inst, body: impl FnOnce(&mut Builder)) {
    let region = out.function.new_region(&[]);
    let data = &mut out.function[inst];
    (data.kind, data.args, data.regions) = (InstKind::Block, Values::new(), [region].into_iter().collect());
    out.append(inst);
    let span = out.span;
    let mut inner = Builder::at_end(out.function, region);
    inner.span = span;
    body(&mut inner);
}

impl Instrumenter<'_, '_> {
    pub fn call(&mut self, out: &mut Builder, inst: Inst) {
        let (module, args) = (&*self.guard.host.module, out.function[inst].args.clone());
        let callees = self.guard.program.callees(module, out.function, inst);
        match foreign_callee(module, out.function, inst) {
            None => self.call_copies(out, inst, &callees),
            Some(Foreign::Harmless) => out.append(inst),
            Some(Foreign::Allocate) => self.allocate(out, inst, &args),
            Some(Foreign::Free) => {
                host::call(out, offset_of!(Context, release), &args, &[]);
                poll(out);
            }
            Some(Foreign::AllocateForTasks) => self.allocate_for_tasks(out, inst, &args),
            Some(Foreign::Launch) => self.launch(out, inst, &args, &callees),
            Some(Foreign::Sync) => {
                out.append(inst);
                // Leaving syncs what is still in a handle.
                for &handle in &self.handles {
                    let (launched, null) = (out.load(handle), out.int(Type::PTR, 0));
                    let is_done = out.op(Op::Eq, &[launched, args[0]]);
                    let left = out.select(is_done, null, launched);
                    out.store(handle, left);
                }
                poll(out);
            }
        }
    }

    /// A pointer keeps the address of the original, and is compared with those that it may have.
    fn call_copies(&mut self, out: &mut Builder, inst: Inst, callees: &[Func]) {
        let data = out.function[inst].clone();
        let (pointer, args) = data.args.split_at(usize::from(matches!(data.kind, InstKind::CallIndirect(_))));
        let extents = self.extents_of(out, args);
        self.add_extents(out.function, &data.results, |function| function.add_result(inst, Type::I64));
        replace(out, inst, |out| {
            for &callee in callees {
                let is_callee = pointer.first().map(|&pointer| points_to(out, pointer, callee));
                is_callee.inspect(|&it| out.open_if(it, BranchHint::None, &[]));
                let ((copy, signature), stack) = (self.guard.copy_of(callee), out.load(self.stack));
                let own = [host::context(out), self.guard.take_frame(out, stack, callee)];
                let results = out.call(copy, &signature, &[&own, args, &extents].concat());
                poll(out);
                out.exit(inst, &results);
                is_callee.inspect(|_| _ = out.close());
            }
            self.guard.host.fail(out, Cause::Call, &[]);
            let zeros: Values =
                out.function[inst].results.clone().into_iter().map(|it| out.int(out.ty(it), 0)).collect();
            out.yield_values(&zeros);
        });
    }

    /// `posix_memalign` stores the block, and `_aligned_malloc` gives it.
    fn allocate(&mut self, out: &mut Builder, inst: Inst, args: &[Value]) {
        let (size, alignment) = if let &[_, alignment, size] = args { (size, alignment) } else { (args[0], args[1]) };
        let has_shadow = self.guard.program.heap_holds_pointers;
        let request = [size, alignment, out.int(Type::I64, has_shadow.into())];
        let block = host::call(out, offset_of!(Context, allocate), &request, &[Type::PTR])[0];
        poll(out);
        let mut extent = shadows::extent_before_shadow(out, block, size);
        if !has_shadow {
            extent = Extent { tag: out.int(Type::I64, checked::VARIABLE), ..extent };
        }
        let mut result = block;
        if let &[place, _, _] = args {
            let (slot, bytes, of) = (
                out.cast(place, Mode::Generic, MemType::value(Type::PTR)),
                out.int(Type::I64, 8),
                self.extent(out, place),
            );
            self.check(out, place, bytes, true);
            out.store(slot, block);
            shadows::store(out, (slot, of), (block, extent), Access::default());
            result = out.int(Type::I32, 0);
        }
        self.set_extent(out.function.result(inst), extent);
        replace(out, inst, |out| out.yield_values(&[result]));
    }

    /// The arguments of a launch get a header before them, and a shadow after them.
    fn allocate_for_tasks(&mut self, out: &mut Builder, inst: Inst, args: &[Value]) {
        let (size, alignment) = (args[1], out.function.as_int(args[2]).unwrap_or(0).max(32));
        let plane = shadows::plane_bytes(out, size);
        let planes = op_int(out, Op::Mul, plane, 4);
        let request = [args[0], op_int(out, Op::Add, planes, alignment), out.int(Type::I32, alignment)];
        let start = out.value(out.function[inst].kind.clone(), &request, Type::PTR);
        let block = out.add_bytes(start, alignment);
        let shadow = out.op(Op::PtrAdd, &[block, plane]);
        shadows::clear(out, shadow, size);
        for (offset, value) in [(TASK_HEADER[0], host::context(out)), (TASK_HEADER[2], size)] {
            let place = field(out, block, offset, out.ty(value));
            out.store(place, value);
        }
        self.set_extent(out.function.result(inst), shadows::extent_before_shadow(out, block, size));
        replace(out, inst, |out| out.yield_values(&[block]));
    }

    fn launch(&mut self, out: &mut Builder, inst: Inst, args: &[Value], tasks: &[Func]) {
        let (null, stack) = (out.int(Type::PTR, 0), out.load(self.stack));
        let (mut entry, mut left) = (null, stack);
        let stack = out.op_int(Op::Sub, stack, LAUNCH_BYTES);
        for &task in tasks {
            let address = out.value(InstKind::FunctionAddress(self.guard.task_entry(task)), &[], Type::PTR);
            let (is_task, own) = (points_to(out, args[1], task), self.guard.take_frame(out, stack, task));
            (entry, left) =
                (op(out, Op::Select, &[is_task, address, entry]), op(out, Op::Select, &[is_task, own, left]));
        }
        let number = out.convert(Op::PtrToInt, entry, Scalar::I64);
        let is_unknown = out.op_int(Op::Eq, number, 0);
        self.guard.host.fail_if(out, is_unknown, Cause::Call, &[]);
        let place = field(out, args[2], TASK_HEADER[1], Type::I64);
        out.store(place, left);
        out.function[inst].args[1] = entry;
        out.append(inst);
    }
}

/// It names the original only where it must, since that keeps the original in the program.
fn points_to(out: &mut Builder, pointer: Value, func: Func) -> Value {
    if out.function.def_inst(pointer).is_some_and(|it| out.function[it].kind == InstKind::FunctionAddress(func)) {
        return out.bool(true);
    }
    let address = out.value(InstKind::FunctionAddress(func), &[], Type::PTR);
    out.op(Op::Eq, &[pointer, address])
}
