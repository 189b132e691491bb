//! The functions that a program may declare and not define: memory, the math library and the task system.

use abreast_base::Span;
use abreast_ir::{Func, Function, InstKind, Scalar, Stream};

use crate::datum::{Cell, Data, Datum, Mask, first_lane};
use crate::memory::Origin;
use crate::{Fault, FaultKind, Machine};

/// Each level of tasks takes a few frames of the interpreter's own stack.
const TASK_DEPTH: usize = 200;

pub(crate) fn unavailable(name: &str) -> Fault {
    Fault::new(
        FaultKind::Unsupported,
        format!("`{name}` is not defined in the program, and the interpreter does not provide it"),
    )
}

impl Machine<'_> {
    pub(crate) fn call_library(
        &mut self,
        callee: &Function,
        args: &[Datum],
        mask: Mask,
        span: Span,
    ) -> Result<Option<Datum>, Fault> {
        let (name, signature) = (callee.name.as_str(), &callee.signature);
        let result = signature.results.first().map(|result| result.ty.scalar);
        if let Some(scalar) =
            result.filter(|it| it.is_float() && signature.params.iter().all(|param| param.ty.scalar == *it))
        {
            return math(name, scalar, args).map(Some).ok_or_else(|| unavailable(name));
        }
        for (arg, param) in args.iter().zip(&signature.params) {
            self.observe(arg, param.ty.scalar, mask, &format!("is passed to `{name}`"))?;
        }
        let args: Vec<u64> = args.iter().map(|arg| arg.at(first_lane(mask)).bits).collect();
        let bits = self.c_function(name, &args, span)?;
        Ok(result.map(|scalar| Datum::known(bits & scalar.all_ones())))
    }

    fn c_function(&mut self, name: &str, args: &[u64], span: Span) -> Result<u64, Fault> {
        match (name, args) {
            ("malloc" | "_aligned_malloc", &[size, ..]) | ("aligned_alloc", &[_, size]) => {
                self.on_heap(size, false, span)
            }
            ("calloc", &[count, size]) => self.on_heap(count.saturating_mul(size), true, span),
            ("posix_memalign", &[result, _, size]) => {
                let address = self.on_heap(size, false, span)?;
                self.memory.write(result, Scalar::Ptr, Cell::known(address)).map(|()| 0)
            }
            ("free" | "_aligned_free", &[address]) => self.free(address).map(|()| 0),
            ("memcpy" | "memmove", &[to, from, size]) => self.memory.copy(to, from, size).map(|()| to),
            ("memset", &[to, byte, size]) => self.memory.fill(to, Cell::known(byte), size).map(|()| to),
            ("putchar", &[byte]) => self.emit(Stream::Out, &[byte as u8]).map(|()| byte),
            ("abort", []) => Err(Fault::new(FaultKind::Abort, "the program aborted")),
            // The only question that programs ask is the number of processors.
            ("sysconf", [_]) => Ok(1),
            ("ISPCAlloc", &[handle, size, _]) => self.task_allocate(handle, size, span),
            ("ISPCLaunch", &[_, task, arguments, count0, count1, count2]) => {
                self.launch(task, arguments, [count0, count1, count2]).map(|()| 0)
            }
            ("ISPCSync", &[handle]) => self.sync(handle).map(|()| 0),
            _ => Err(unavailable(name)),
        }
    }

    fn on_heap(&mut self, size: u64, zeroed: bool, span: Span) -> Result<u64, Fault> {
        let address = self.memory.allocate(Origin::Heap(span), size, zeroed)?;
        self.conflicts.iter_mut().for_each(|it| it.forget(address, size));
        Ok(address)
    }

    /// Whether a task looks at `threadIndex`, which is always 0 here. Its body takes the ten variables last.
    fn uses_thread_index(&self, task: Func) -> bool {
        let wrapper = &self.module.functions[task];
        wrapper.all_insts().into_iter().any(|inst| {
            let InstKind::Call(callee) = wrapper[inst].kind else { return false };
            let body = &self.module.functions[callee];
            let index = body.body.and_then(|it| body[it].params.iter().rev().nth(9));
            index.is_some_and(|index| body.all_insts().into_iter().any(|it| body[it].args.contains(index)))
        })
    }

    fn free(&mut self, address: u64) -> Result<(), Fault> {
        match self.memory.origin(address) {
            Some(Origin::Heap(_)) => self.memory.release(address),
            _ if address == 0 => {}
            _ => return Err(Fault::new(FaultKind::Undefined, "memory is freed twice, or was never allocated")),
        }
        Ok(())
    }

    /// A handle is a list of what to free at the sync. Each link holds the next link and an allocation.
    fn task_allocate(&mut self, handle: u64, size: u64, span: Span) -> Result<u64, Fault> {
        let next = self.memory.read(handle, Scalar::Ptr)?;
        let link = self.memory.allocate(Origin::Heap(span), 16, false)?;
        let allocation = self.on_heap(size, false, span)?;
        self.memory.write(link, Scalar::Ptr, next)?;
        self.memory.write(link + 8, Scalar::Ptr, Cell::known(allocation))?;
        self.memory.write(handle, Scalar::Ptr, Cell::known(link)).map(|()| allocation)
    }

    fn sync(&mut self, mut link: u64) -> Result<(), Fault> {
        self.conflicts.iter_mut().for_each(|it| it.sync(self.task_depth));
        while link != 0 {
            let (next, allocation) = (self.memory.read(link, Scalar::Ptr)?, self.memory.read(link + 8, Scalar::Ptr)?);
            self.free(allocation.bits)?;
            self.free(std::mem::replace(&mut link, next.bits))?;
        }
        Ok(())
    }

    /// Runs the tasks at once and in order, as one thread.
    fn launch(&mut self, task: u64, arguments: u64, counts: [u64; 3]) -> Result<(), Fault> {
        let Some(&Origin::Function(task)) = self.memory.origin(task) else {
            return Err(Fault::new(FaultKind::Undefined, "a launch through a pointer to no function"));
        };
        if self.task_depth == TASK_DEPTH {
            return Err(Fault::new(FaultKind::Limit, format!("tasks are nested more than {TASK_DEPTH} deep")));
        }
        let [count0, count1, count2] = counts.map(|count| Scalar::I32.signed(count).max(0) as u64);
        let count = (count0 * count1).saturating_mul(count2).min(i32::MAX as u64);
        let is_exempt = self.uses_thread_index(task);
        self.task_depth += 1;
        for index in 0..count {
            self.conflicts.iter_mut().for_each(|it| it.start_task(self.task_depth - 1, is_exempt));
            let (index0, index1, index2) = (index % count0, index / count0 % count1, index / count0 / count1);
            let args = [arguments, 0, 1, index, count, index0, index1, index2, count0, count1, count2];
            self.call_with(task, Data::from_iter(args.map(Datum::known)))?;
        }
        self.task_depth -= 1;
        Ok(())
    }
}

/// A function of C's math library, by that name or by LLVM's, in each lane.
fn math(name: &str, scalar: Scalar, args: &[Datum]) -> Option<Datum> {
    let name = match name.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split('.').next()?,
        None if scalar == Scalar::F32 => name.strip_suffix('f')?,
        None => name,
    };
    let in_lane = |lane: usize| {
        let operands: Vec<f64> = args.iter().map(|arg| scalar.decode_float(arg.at(lane).bits)).collect();
        let is_known = args.iter().all(|arg| arg.at(lane).unknown == 0);
        let bits = scalar.encode_float(math_value(name, &operands).ok_or(())?);
        Ok::<_, ()>(Cell { bits, unknown: if is_known { 0 } else { scalar.all_ones() } })
    };
    Datum::try_from_fn(crate::datum::cell_count(args), in_lane).ok()
}

fn math_value(name: &str, operands: &[f64]) -> Option<f64> {
    macro_rules! functions {
        ($($unary:ident)*; $($binary:ident)*) => {
            match (name, operands) {
                $((stringify!($unary), &[x]) => Some(libm::$unary(x)),)*
                $((stringify!($binary), &[x, y]) => Some(libm::$binary(x, y)),)*
                _ => None,
            }
        };
    }
    functions! {
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p sqrt cbrt
        erf erfc tgamma lgamma floor ceil trunc round rint fabs;
        pow atan2 hypot fmod remainder fmin fmax copysign
    }
}
