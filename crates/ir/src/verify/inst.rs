//! The types of each kind of instruction.

use super::{Check, Verifier, ensure, expect, param_types, type_list};
use crate::{
    Access, AtomicOp, Deref, Form, InstData, InstKind, MemKind, Mode, Op, Print, PrintAs, PrintPiece, Scalar,
    Signature, Step, Type, Value,
};

impl Verifier<'_> {
    pub(super) fn inst_types(&mut self, data: &InstData, args: &[Type], results: &[Type]) -> Check {
        let exactly = |expected_args: &[Type], expected_results: &[Type]| {
            expect("the arguments", args, expected_args)?;
            expect("the results", results, expected_results)
        };
        ensure!(only_form(&data.kind).is_none_or(|form| form == self.module.form), "this form has no such instruction");
        match &data.kind {
            InstKind::Op(op, _) if op.is_on_matrices() => {
                let code = data.args.last().and_then(|&last| self.function.as_bits(last));
                let is_known = |code| match op {
                    Op::MultiplyMatrices => crate::matrix::Product::from_code(code).is_some(),
                    _ => crate::matrix::Transfer::from_code(code).is_some(),
                };
                ensure!(code.is_some_and(is_known), "the last argument is no shape of matrices");
                operation(*op, args, results)
            }
            InstKind::Op(op, _) => operation(*op, args, results),
            InstKind::Deref(deref) => {
                expect("the results", results, &[Type::PTR])?;
                self.deref(deref, &data.args, args)
            }
            InstKind::FunctionAddress(func) => {
                ensure!(self.module.functions.is_valid(*func), "the module has no such function");
                exactly(&[], &[Type::PTR])
            }
            InstKind::Load(access) => {
                let ty = self.accessed(*access, &data.args, results.first())?;
                exactly(&self.with_mask(&[Type::PTR], ty, args), &[ty])
            }
            InstKind::Store(access) => {
                let ty = self.accessed(*access, &data.args, args.get(1))?;
                exactly(&self.with_mask(&[Type::PTR, ty], ty, args), &[])
            }
            InstKind::Atomic { op, .. } => {
                let ty = atomic_type(*op, results)?;
                exactly(&[Type::PTR, ty, ty][..if *op == AtomicOp::CompareExchange { 3 } else { 2 }], &[ty])
            }
            InstKind::Call(func) => {
                let callee = self.module.functions.get(*func).ok_or("the module has no such function")?;
                call(&callee.signature, args, results)
            }
            InstKind::CallIndirect(signature) => {
                self.signature(signature)?;
                ensure!(args.first() == Some(&Type::PTR), "the callee is no pointer");
                call(signature, &args[1..], results)
            }
            InstKind::Print(print) => expect("the results", results, &[]).and_then(|()| self.print(print, args)),
            InstKind::Shader(_) => {
                ensure!(self.module.width.is_none(), "a shader's operation is left in a module that has a width");
                Ok(())
            }
            InstKind::Gather { scale } => {
                let ty = one_result(results)?;
                exactly(&[Type::PTR, offsets(*scale, ty, args)?, mask_for(ty)], &[ty])
            }
            InstKind::Scatter { scale } => {
                let ty = *args.get(2).ok_or("there is no value to store")?;
                exactly(&[Type::PTR, offsets(*scale, ty, args)?, ty, mask_for(ty)], &[])
            }
            InstKind::StridedLoad { .. } => exactly(&[Type::PTR, mask_for(one_result(results)?)], results),
            InstKind::StridedStore { .. } => {
                let ty = *args.get(1).ok_or("there is no value to store")?;
                exactly(&[Type::PTR, ty, mask_for(ty)], &[])
            }
            InstKind::Splat => exactly(&[one_result(results)?.with_lanes(1)], results),
            InstKind::Permute(indices) => {
                let ty = *args.first().ok_or("there is nothing to permute")?;
                ensure!(ty.is_vector() && indices.len() > 1, "a permute takes and gives vectors");
                let in_range = |&index: &u32| index == InstKind::ANY_LANE || index / 2 < ty.lanes;
                ensure!(indices.iter().all(in_range), "an index is out of range");
                exactly(&[ty, ty], &[ty.with_lanes(indices.len() as u32)])
            }
            InstKind::Reinterpret => {
                let to = one_result(results)?;
                ensure!(matches!(args, [from] if self.bits(*from) == self.bits(to)), "the sizes differ");
                Ok(())
            }
            InstKind::Intrinsic { .. } | InstKind::Loop(_) => Ok(()),
            InstKind::Block | InstKind::Unmasked => exactly(&[], results),
            InstKind::If(_) => exactly(&[Type::BOOL], results),
            InstKind::Foreach(_) => exactly(&[Type::I32; 2], &[]),
            InstKind::Yield | InstKind::Exit(_) | InstKind::Return | InstKind::Unreachable => {
                exactly(&self.terminator_types(&data.kind)?, &[])
            }
        }
    }

    fn bits(&self, ty: Type) -> u64 {
        let each = if ty.scalar == Scalar::Ptr { self.module.pointer_bytes * 8 } else { ty.scalar.bits() };
        u64::from(each) * u64::from(ty.lanes)
    }

    fn deref_of(&self, pointer: Option<&Value>) -> Result<&Deref, String> {
        Ok(pointer.and_then(|&it| self.function.as_deref(it)).ok_or("the first argument is no deref")?.0)
    }

    fn deref(&mut self, deref: &Deref, values: &[Value], args: &[Type]) -> Check {
        self.memory.has_lanes(&deref.ty)?;
        let index = if args.get(1) == Some(&Type::I64) { Type::I64 } else { Type::I32 };
        let (expected_args, mode, ty): (&[Type], _, _) = match &deref.step {
            Step::Local(local) => {
                alignment(local.align)?;
                (&[], Mode::Local, Some(deref.ty.clone()))
            }
            Step::Global(global) => {
                let global = self.module.globals.get(*global).ok_or("the module has no such global")?;
                (&[], global.mode, Some(global.ty.clone()))
            }
            Step::Cast => (&[Type::PTR], deref.mode, Some(deref.ty.clone())),
            Step::Member(member) => {
                let Deref { mode, ty, .. } = self.deref_of(values.first())?;
                ensure!(matches!(ty.lane_kind(), MemKind::Struct { .. }), "the parent is no struct");
                (&[Type::PTR], *mode, ty.part(*member))
            }
            Step::Element => {
                let Deref { mode, ty, .. } = self.deref_of(values.first())?;
                ensure!(matches!(ty.lane_kind(), MemKind::Array { .. }), "the parent is no array");
                (&[Type::PTR, index], *mode, ty.part(0))
            }
            Step::Offset => {
                let Deref { mode, ty, .. } = self.deref_of(values.first())?;
                (&[Type::PTR, index], *mode, Some(ty.clone()))
            }
        };
        ensure!(deref.mode == mode, "the mode is {:?}, not {mode:?}", deref.mode);
        ensure!(ty.as_ref() == Some(&deref.ty), "the pointee's type does not follow from the parent or the variable");
        expect("the arguments", args, expected_args)
    }

    /// The type that a load or a store must move.
    fn accessed(&self, access: Access, values: &[Value], moved: Option<&Type>) -> Result<Type, String> {
        alignment(access.align)?;
        match self.module.form {
            Form::Lane => self.deref_of(values.first())?.ty.as_value().ok_or("an aggregate is accessed".into()),
            Form::Gang => moved.copied().ok_or("no value is moved".into()),
        }
    }

    /// The arguments of a load or a store of `ty`, which in gang form may end in a mask.
    fn with_mask(&self, unmasked: &[Type], ty: Type, args: &[Type]) -> Vec<Type> {
        let has_mask = self.module.form == Form::Gang && args.len() > unmasked.len();
        unmasked.iter().copied().chain(has_mask.then(|| mask_for(ty))).collect()
    }

    fn print(&self, print: &Print, args: &[Type]) -> Check {
        let is_gang = self.module.form == Form::Gang;
        let width = if is_gang { self.module.layout().width } else { 1 };
        let (mut rest, mut needs_mask) = (args, false);
        for piece in &print.pieces {
            let PrintPiece::Value { print_as, varying } = *piece else { continue };
            let ty = rest.split_off_first().ok_or("there are too few values to print")?;
            let fits = match print_as {
                PrintAs::Bool => ty.scalar == Scalar::Bool,
                PrintAs::Signed | PrintAs::Unsigned => ty.scalar.is_int(),
                PrintAs::Float => ty.scalar.is_float(),
                PrintAs::Pointer => ty.scalar == Scalar::Ptr,
                PrintAs::Converted(conversion) => ty.scalar == conversion.scalar() && !varying,
            };
            ensure!(fits && ty.lanes == if varying { width } else { 1 }, "{ty} does not fit its piece");
            needs_mask |= varying && is_gang;
        }
        expect("the arguments after the values", rest, needs_mask.then_some(Type::BOOL.with_lanes(width)).as_slice())
    }
}

/// The one form that has this kind of instruction, unless both do.
fn only_form(kind: &InstKind) -> Option<Form> {
    match kind {
        InstKind::Op(Op::LaneIndex | Op::Width | Op::Active, _)
        | InstKind::Deref(Deref { step: Step::Member(_) | Step::Element | Step::Offset | Step::Cast, .. })
        | InstKind::Atomic { per_lane: true, .. }
        | InstKind::Unmasked
        | InstKind::Foreach(_) => Some(Form::Lane),
        InstKind::Gather { .. }
        | InstKind::Scatter { .. }
        | InstKind::StridedLoad { .. }
        | InstKind::StridedStore { .. }
        | InstKind::Splat
        | InstKind::Permute(_)
        | InstKind::Reinterpret
        | InstKind::Intrinsic { .. } => Some(Form::Gang),
        _ => None,
    }
}

fn operation(op: Op, args: &[Type], results: &[Type]) -> Check {
    let row = op.row();
    let scalars: Vec<Scalar> = args.iter().map(|ty| ty.scalar).collect();
    let result_lanes =
        row.lane_count(args).map(|lanes| if row.result.is_some_and(|it| it.is_per_lane()) { lanes } else { 1 });
    let fits = results.len() <= 1
        && row.accepts(&scalars, results.first().map(|ty| ty.scalar))
        && result_lanes == Some(results.first().map_or(1, |ty| ty.lanes));
    ensure!(fits, "`{}` has no signature {} -> {}", row.name, type_list(args), type_list(results));
    ensure!(
        !row.has_effect() || op == Op::CompressStore || !args.iter().any(|ty| ty.is_vector()),
        "`{}` takes scalars",
        row.name
    );
    Ok(())
}

fn call(signature: &Signature, args: &[Type], results: &[Type]) -> Check {
    expect("the arguments", args, &param_types(&signature.params))?;
    expect("the results", results, &param_types(&signature.results))
}

fn atomic_type(op: AtomicOp, results: &[Type]) -> Result<Type, String> {
    let ty = one_result(results)?;
    let fits = match op {
        AtomicOp::Exchange | AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange => ty.scalar != Scalar::Bool,
        AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMin | AtomicOp::FMax => ty.scalar.is_float(),
        _ => ty.scalar.is_int(),
    };
    ensure!(fits && !ty.is_vector(), "there is no such atomic operation on {ty}");
    Ok(ty)
}

/// The type that the offsets of a gather or a scatter of `ty` must have.
fn offsets(scale: u32, ty: Type, args: &[Type]) -> Result<Type, String> {
    ensure!(scale > 0, "the scale is 0");
    let is_wide = args.get(1).is_some_and(|offsets| offsets.scalar == Scalar::I64);
    Ok(ty.with_scalar(if is_wide { Scalar::I64 } else { Scalar::I32 }))
}

fn one_result(results: &[Type]) -> Result<Type, String> {
    ensure!(results.len() == 1, "there are {} results, not one", results.len());
    Ok(results[0])
}

fn mask_for(ty: Type) -> Type {
    ty.with_scalar(Scalar::Bool)
}

fn alignment(bytes: u32) -> Check {
    ensure!(bytes == 0 || bytes.is_power_of_two(), "the alignment {bytes} is no power of two");
    Ok(())
}
