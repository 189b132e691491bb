//! Reads descriptors. What is the same for a whole dispatch is computed once, in the prologue, and becomes a parameter.
//!
//! ```text
//! %p = shader address 0, 0; %x = shader read 1, 0, 8    =>    fn @shader.invocation(%p: ptr noalias, %x: f32)
//! ```
//!
//! Memory that nothing may change becomes constant.

use abreast_interface::shader::Settings;
use abreast_ir::shader::{Shader, ShaderOp};
use abreast_ir::{
    Builder, Func, Function, Inst, InstKind, Layout, Linkage, MemType, Member, Mode, Module, Op, Param, Scalar,
    Signature, Step, Type, Value, Values, rewrite,
};
use rustc_hash::FxHashSet;

use crate::bindings::{Bindings, Sharing};
use crate::edit::{definitions, guarded, immediate, inherit_mode, result_types};
use crate::implicit_params::ImplicitParams;

/// Beyond so many parameters, constants are read where they are used.
const HOISTED_VALUES: usize = 256;

/// Where a descriptor lies.
#[derive(Clone, Copy)]
enum Descriptor {
    /// At this offset in the bindings.
    Fixed(u64),
    /// At this address. Unless it `exists`, it counts as one with no bytes or texels.
    Indexed { address: Value, exists: Value },
}

/// Something that follows from a descriptor.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// Where the descriptor itself is.
    Place,
    Address,
    Size,
    Field(u64),
    Count {
        first_end: u64,
        stride: u64,
        limit: u64,
    },
    /// A scalar in a buffer that is never written, or zero if it lies outside.
    Constant {
        offset: u64,
        scalar: Scalar,
    },
}

pub fn run(module: &mut Module, invocation: Func, bindings: &Bindings, settings: &Settings) {
    let (params, layout) = (ImplicitParams::new(module), module.layout());
    let mut lowering = Lowering { bindings, settings, layout, func: invocation, params, hoisted: FxHashSet::default() };
    for func in definitions(module) {
        let mut constant_addresses = FxHashSet::default();
        lowering.func = func;
        rewrite(&mut module.functions[func], |builder, inst| lowering.inst(builder, inst, &mut constant_addresses));
    }
    lowering.params.connect(module, |_, _, _, _| None);

    let (facts, results): (Vec<_>, Vec<Param>) = lowering.params.keys(invocation).into_iter().unzip();
    let results = results.into_iter().map(|it| Param::uniform(it.ty)).collect();
    let signature = Signature { params: vec![Param::uniform(Type::PTR)], results, ..Signature::default() };
    let mut prologue = Function::new(Shader::PROLOGUE, signature, Linkage::External);
    let builder = &mut Builder::define(&mut prologue);
    let compute = |(offset, fact): (u64, Fact)| {
        let descriptor = builder.add_bytes(builder.params()[0], offset as i64);
        compute(builder, layout, descriptor, fact)
    };
    let values: Values = facts.into_iter().map(compute).collect();
    builder.return_values(&values);
    module.functions.push(prologue);
}

struct Lowering<'a> {
    bindings: &'a Bindings,
    settings: &'a Settings,
    layout: Layout,
    func: Func,
    /// By the offset of a descriptor, and the fact.
    params: ImplicitParams<(u64, Fact)>,
    hoisted: FxHashSet<(u64, Fact)>,
}

impl Lowering<'_> {
    fn inst(&mut self, builder: &mut Builder, inst: Inst, constant_addresses: &mut FxHashSet<Value>) -> Option<Values> {
        inherit_mode(builder.function, inst);
        let args = builder.function[inst].args.clone();
        let op = match &mut builder.function[inst].kind {
            InstKind::Deref(deref) if deref.step == Step::Cast && constant_addresses.contains(&args[0]) => {
                deref.mode = Mode::Constant;
                return None;
            }
            InstKind::Shader(op) if *op != ShaderOp::Copy => *op,
            _ => return None,
        };
        let (_, _, sharing) = self.bindings.get(immediate(builder, args[0]));
        let descriptor = self.descriptor(builder, args[0], args[1]);
        let numbers: Vec<u64> = args[2..].iter().map(|&arg| immediate(builder, arg)).collect();
        let fact = match (op, &numbers[..]) {
            (ShaderOp::Address, _) => Fact::Address,
            (ShaderOp::Size, _) => Fact::Size,
            (ShaderOp::Field, &[offset]) => Fact::Field(offset),
            (ShaderOp::Count, &[first_end, stride, limit]) => Fact::Count { first_end, stride, limit },
            (ShaderOp::Read, offsets) => {
                let types = result_types(builder, inst);
                return Some(self.read(builder, descriptor, sharing, offsets, &types));
            }
            _ => unreachable!("an earlier pass has lowered {op:?}"),
        };
        let value = self.get(builder, descriptor, fact, sharing.is_unique);
        constant_addresses.extend((fact == Fact::Address && !sharing.may_change).then_some(value));
        Some([value][..].into())
    }

    fn descriptor(&mut self, builder: &mut Builder, resource: Value, element: Value) -> Descriptor {
        let (_, resource, _) = self.bindings.get(immediate(builder, resource));
        let (stride, length) = (resource.descriptor_bytes(self.layout.pointer_bytes), resource.length.unwrap_or(1));
        if let Some(element) = builder.function.as_bits(element).filter(|&it| it < length.into()) {
            return Descriptor::Fixed(resource.offset + element * stride);
        }
        let (exists, zero) = (builder.op_int(Op::ULt, element, length.into()), builder.int(Type::I32, 0));
        let element = builder.select(exists, element, zero);
        let element = builder.resize(element, Scalar::I64, false);
        let offset = builder.op_int(Op::Mul, element, stride as i64);
        let first = self.get(builder, Descriptor::Fixed(resource.offset), Fact::Place, false);
        Descriptor::Indexed { address: builder.op(Op::PtrAdd, &[first, offset]), exists }
    }

    fn get(&mut self, builder: &mut Builder, descriptor: Descriptor, fact: Fact, is_unique: bool) -> Value {
        let scalar = match fact {
            Fact::Place | Fact::Address => Scalar::Ptr,
            Fact::Size => Scalar::I64,
            Fact::Field(_) | Fact::Count { .. } => Scalar::I32,
            Fact::Constant { scalar, .. } => scalar,
        };
        match descriptor {
            Descriptor::Fixed(offset) => {
                self.hoisted.insert((offset, fact));
                let param = Param { no_alias: is_unique && fact == Fact::Address, ..Param::uniform(scalar) };
                self.params.get(self.func, builder.function, (offset, fact), param)
            }
            Descriptor::Indexed { address, exists } => {
                let (value, zero) = (compute(builder, self.layout, address, fact), builder.int(scalar, 0));
                if fact == Fact::Address { value } else { builder.select(exists, value, zero) }
            }
        }
    }

    fn read(
        &mut self,
        builder: &mut Builder,
        descriptor: Descriptor,
        Sharing { may_change, is_unique, .. }: Sharing,
        offsets: &[u64],
        types: &[Type],
    ) -> Values {
        let scalars = || offsets.iter().zip(types).map(|(&offset, ty)| (offset, ty.scalar));
        // What is read once a call is zero if it is out of bounds, which the checked mode must report.
        if !may_change
            && !self.settings.exposes_faults
            && matches!(descriptor, Descriptor::Fixed(_))
            && self.hoisted.len() + types.len() <= HOISTED_VALUES
        {
            return scalars()
                .map(|(offset, scalar)| self.get(builder, descriptor, Fact::Constant { offset, scalar }, false))
                .collect();
        }
        let end = scalars().map(|(offset, scalar)| offset + self.layout.bytes(scalar)).max().unwrap_or(0);
        let mut in_bounds = builder.bool(true);
        if !self.settings.unchecked {
            let (size, end) = (self.get(builder, descriptor, Fact::Size, false), builder.int(Type::I64, end as i64));
            in_bounds = builder.op(Op::ULe, &[end, size]);
        }
        let base = self.get(builder, descriptor, Fact::Address, is_unique);
        guarded(builder, in_bounds, types, |builder| {
            let members = scalars().map(|(offset, scalar)| Member { offset, ty: MemType::value(scalar) }).collect();
            let mode = if may_change { Mode::Buffer } else { Mode::Constant };
            let record = builder.cast(base, mode, MemType::structure(members, end));
            let derefs: Values = (0..types.len() as u32).map(|member| builder.member(record, member)).collect();
            derefs.into_iter().map(|deref| builder.load(deref)).collect()
        })
    }
}

fn compute(builder: &mut Builder, layout: Layout, descriptor: Value, fact: Fact) -> Value {
    let pointer_bytes = u64::from(layout.pointer_bytes);
    match fact {
        Fact::Place => descriptor,
        Fact::Address => load(builder, descriptor, 0, Scalar::Ptr),
        Fact::Size => {
            let size = load(builder, descriptor, pointer_bytes, layout.pointer_int());
            builder.resize(size, Scalar::I64, false)
        }
        Fact::Field(offset) => load(builder, descriptor, offset, Scalar::I32),
        Fact::Count { first_end, stride, limit } => {
            let steps = [(Op::Add, stride), (Op::USubSat, first_end), (Op::UDiv, stride), (Op::UMin, limit)];
            let size = compute(builder, layout, descriptor, Fact::Size);
            let count = steps.into_iter().fold(size, |value, (op, by)| builder.op_int(op, value, by as i64));
            builder.resize(count, Scalar::I32, false)
        }
        Fact::Constant { offset, scalar } => {
            let end = builder.int(Type::I64, (offset + layout.bytes(scalar)) as i64);
            let size = compute(builder, layout, descriptor, Fact::Size);
            let in_bounds = builder.op(Op::ULe, &[end, size]);
            guarded(builder, in_bounds, &[scalar.into()], |builder| {
                let address = compute(builder, layout, descriptor, Fact::Address);
                [load(builder, address, offset, scalar)][..].into()
            })[0]
        }
    }
}

fn load(builder: &mut Builder, base: Value, offset: u64, scalar: Scalar) -> Value {
    let address = builder.add_bytes(base, offset as i64);
    let deref = builder.cast(address, Mode::Constant, MemType::value(scalar));
    builder.load(deref)
}
