//! Control flow under masks.

use abreast_base::Span;
use abreast_ir::{Function, Inst, InstData, InstKind, Op, Param, Scalar, Signature, Step};

use crate::datum::{Data, Datum, Mask, all_on, first_lane};
use crate::gang::{Frame, Gang, Pause, Pending, Scope};
use crate::memory::Origin;
use crate::{Fault, FaultKind, Machine};

const CALL_DEPTH: usize = 100_000;

impl<'a> Machine<'a> {
    /// Runs a gang until it returns or comes to a barrier.
    pub(crate) fn resume(&mut self, gang: &mut Gang<'a>) -> Result<Pause, Fault> {
        loop {
            if let Some(pause) = self.step(gang).map_err(|fault| self.locate(fault, gang))? {
                return Ok(pause);
            }
        }
    }

    fn step(&mut self, gang: &mut Gang<'a>) -> Result<Option<Pause>, Fault> {
        let frame = gang.frame();
        let (function, scope) = (frame.function, frame.scope());
        let inst = function[scope.region].insts[scope.next];
        scope.next += 1;
        frame.current = Some(inst);
        self.steps += 1;
        if self.options.steps.is_some_and(|limit| self.steps > limit) {
            return Err(Fault::new(FaultKind::Limit, "the program ran for too many steps"));
        }
        let data = &function[inst];
        let mut args: Data = data.args.iter().map(|&arg| frame.get(arg)).collect();
        match &data.kind {
            InstKind::Op(Op::Barrier, _) => return Ok(Some(Pause::Barrier)),
            InstKind::Call(callee) => self.enter(gang, &self.module.functions[*callee], args)?,
            InstKind::CallIndirect(signature) => {
                let callee = self.callee(&args.remove(0), signature, frame.mask)?;
                self.enter(gang, callee, args)?;
            }
            kind if kind.is_terminator() => return self.terminate(gang, kind, args),
            _ if !data.regions.is_empty() => self.construct(frame, inst, args)?,
            _ => {
                let result = self.execute(frame, data, &args)?;
                frame.set(&data.results, result);
            }
        }
        Ok(None)
    }

    /// An instruction that stays within its region.
    fn execute(&mut self, frame: &mut Frame, data: &InstData, args: &[Datum]) -> Result<Option<Datum>, Fault> {
        match &data.kind {
            InstKind::Deref(deref) if matches!(deref.step, Step::Local(_)) => {
                let size = deref.ty.size(self.layout);
                self.allocate_in(frame.scope(), size, data.span).map(Some)
            }
            InstKind::Op(Op::StackAlloc, _) => {
                let size = args[0].at(first_lane(frame.mask)).bits;
                self.allocate_in(&mut frame.scopes[0], size, data.span).map(Some)
            }
            InstKind::Op(op, _) => self.operation(frame, *op, data, args),
            InstKind::FunctionAddress(func) => Ok(Some(Datum::known(self.functions[*func]))),
            InstKind::Print(print) => self.print(frame, print, &data.args, args).map(|()| None),
            InstKind::Splat | InstKind::Permute(_) | InstKind::Reinterpret => {
                Ok(Some(crate::operation::rearrange(frame, data, args)))
            }
            InstKind::Intrinsic { name, .. } => Err(crate::library::unavailable(name)),
            _ => self.access(frame, data, args),
        }
    }

    fn allocate_in(&mut self, scope: &mut Scope, size: u64, span: Span) -> Result<Datum, Fault> {
        let address = self.memory.allocate(Origin::Local(span), size, false)?;
        scope.locals.push(address);
        self.conflicts.iter_mut().for_each(|it| it.forget(address, size));
        Ok(Datum::known(address))
    }

    fn construct(&mut self, frame: &mut Frame, inst: Inst, args: Data) -> Result<(), Fault> {
        let (data, mask) = (&frame.function[inst], frame.mask);
        let region = data.regions[0];
        match data.kind {
            InstKind::If(_) => {
                self.observe(&args[0], Scalar::Bool, mask, "decides a branch")?;
                let taken = args[0].true_lanes(mask);
                frame.open(Some(inst), region, Pending::Else(data.regions[1], mask & !taken));
                frame.mask = taken;
                if taken == 0 {
                    frame.start_pending(self.width);
                }
            }
            InstKind::Foreach(_) => {
                args.iter().try_for_each(|bound| self.observe(bound, Scalar::I32, mask, "bounds a loop"))?;
                let [first, end] = [0, 1].map(|index| Scalar::I32.signed(args[index].at(first_lane(mask)).bits));
                if first < end {
                    self.conflicts.iter_mut().for_each(|it| it.start_turn());
                    frame.open(Some(inst), region, Pending::Indices { first, end });
                    frame.scope().arrived = mask;
                    frame.start_pending(self.width);
                }
            }
            _ => {
                frame.open(Some(inst), region, Pending::Nothing);
                frame.set(&frame.function[region].params, args);
                if data.kind == InstKind::Unmasked {
                    frame.mask = all_on(self.width);
                }
            }
        }
        Ok(())
    }

    fn terminate(&mut self, gang: &mut Gang<'a>, kind: &InstKind, args: Data) -> Result<Option<Pause>, Fault> {
        let frame = gang.frame();
        let innermost = frame.scopes.len() - 1;
        match (kind, frame.kind_of(&frame.scopes[innermost])) {
            (InstKind::Yield, Some(InstKind::Loop(_))) => {
                self.release_locals(frame);
                frame.scope().next = 0;
                frame.set(&frame.function[frame.scopes[innermost].region].params, args);
                return Ok(None);
            }
            (InstKind::Yield, Some(InstKind::Foreach(_))) => self.conflicts.iter_mut().for_each(|it| it.start_turn()),
            (InstKind::Yield, _) => frame.arrive(innermost, args, self.width),
            (InstKind::Exit(label), _) => {
                let depth = frame.scopes.iter().rposition(|scope| scope.construct == Some(*label));
                frame.arrive(depth.expect("an exit is inside its target"), args, self.width);
            }
            (InstKind::Return, _) => frame.arrive(0, args, self.width),
            _ => {
                return Err(
                    Fault::new(FaultKind::Undefined, "unreachable code is reached").in_lane(first_lane(frame.mask))
                );
            }
        }
        let Some(results) = self.end_region(frame) else { return Ok(None) };
        gang.frames.pop();
        let Some(caller) = gang.frames.last_mut() else { return Ok(Some(Pause::Returned(results))) };
        caller.set(&caller.function[caller.current.expect("the caller is at its call")].results, results);
        Ok(None)
    }

    fn release_locals(&mut self, frame: &mut Frame) {
        frame.scope().locals.drain(..).for_each(|address| self.memory.release(address));
    }

    /// Goes outward to the first place where lanes wait. Gives the function's results if that is its end.
    fn end_region(&mut self, frame: &mut Frame) -> Option<Data> {
        loop {
            self.release_locals(frame);
            if frame.start_pending(self.width) {
                return None;
            }
            let Scope { construct, arrived, results, .. } = frame.scopes.pop().expect("the function is running");
            match construct {
                None => return Some(passed(&frame.function.signature.results, results, arrived)),
                Some(_) if arrived == 0 => {}
                Some(construct) => {
                    frame.mask = arrived;
                    frame.set(&frame.function[construct].results, results);
                    return None;
                }
            }
        }
    }

    fn callee(&self, pointer: &Datum, signature: &Signature, mask: Mask) -> Result<&'a Function, Fault> {
        self.observe(&pointer.first(mask), Scalar::Ptr, mask, "is called")?;
        let (lane, module) = (first_lane(mask), self.module);
        let same = |a: &[Param], b: &[Param]| {
            a.iter().map(|it| (it.ty, it.varying)).eq(b.iter().map(|it| (it.ty, it.varying)))
        };
        let message = match self.memory.origin(pointer.at(lane).bits) {
            Some(&Origin::Function(func)) => {
                let callee = &module.functions[func];
                if same(&callee.signature.params, &signature.params)
                    && same(&callee.signature.results, &signature.results)
                {
                    return Ok(callee);
                }
                format!("`{}` is called through a pointer of another type", callee.name)
            }
            _ => format!("a call through {:#x}, which is no function", pointer.at(lane).bits),
        };
        Err(Fault::new(FaultKind::Undefined, message).in_lane(lane))
    }

    fn enter(&mut self, gang: &mut Gang<'a>, callee: &'a Function, args: Data) -> Result<(), Fault> {
        if gang.frames.len() == CALL_DEPTH {
            return Err(Fault::new(FaultKind::Limit, format!("calls are nested more than {CALL_DEPTH} deep")));
        }
        let caller = gang.frame();
        let args = passed(&callee.signature.params, args, caller.mask);
        if callee.body.is_some() {
            let mask = if callee.signature.takes_mask { caller.mask } else { all_on(self.width) };
            gang.frames.push(Frame::new(callee, args, mask));
        } else {
            let call = &caller.function[caller.current.expect("the caller is at its call")];
            let result = self.call_library(callee, &args, caller.mask, call.span)?;
            caller.set(&call.results, result);
        }
        Ok(())
    }
}

/// Arguments or results as they cross a call: for those that are not varying, the first active lane's.
fn passed(params: &[Param], mut data: Data, mask: Mask) -> Data {
    for (param, datum) in params.iter().zip(&mut data) {
        if !param.varying && !param.ty.is_vector() {
            *datum = datum.first(mask);
        }
    }
    data
}
