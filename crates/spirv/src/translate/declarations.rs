//! What comes before the functions: types, constants and execution modes.

use abreast_ir::shader::Stage;
use abreast_ir::{Scalar, Value};
use rustc_hash::FxHashSet;
use spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass};

use super::item::{Constant, Data, Item};
use super::{Operation, Translator};
use crate::binary::{Instruction, Operands};
use crate::index::Subject;
use crate::types::{Form, Kind, MatrixLayout, Member, Type};
use crate::{ImageType, Result, format, invalid, limits, unsupported};

impl<'a> Translator<'a> {
    pub(super) fn declarations(&mut self) -> Result<()> {
        self.find_specialised()?;
        let mut declared = FxHashSet::default();
        for &instruction in &self.index.declarations {
            self.visit(instruction)?;
            let is_type = format!("{:?}", instruction.op).starts_with("Type");
            let id = instruction.operands.word(usize::from(!is_type))?;
            if instruction.op != Op::TypeForwardPointer && !declared.insert(id) {
                return Err(invalid(format!("%{id} is defined twice")));
            }
            let item = if is_type { self.declare_type(id, instruction) } else { self.declare_value(id, instruction) };
            let item = match self.check_types().and(item) {
                Err(message) if self.index.has(id, Decoration::SpecId) => return Err(message),
                Err(message) if instruction.op == Op::Variable => {
                    Item::Failed(self.in_variable(id, instruction.operands.word(0)?, message).into())
                }
                item => item.unwrap_or_else(|message| Item::Failed(message.into())),
            };
            // What the emitter has not folded is undefined.
            let item = match item {
                Item::Data(Data { ty, scalars }) => Item::Constant(Constant {
                    ty,
                    bits: scalars.iter().map(|&it| self.emit.as_bits(it).unwrap_or(0)).collect(),
                }),
                item => item,
            };
            self.unit().items.insert(id, item);
        }
        self.current = None;
        self.choose_orders();
        Ok(())
    }

    /// A name stands for its id, and so for every constant that has that id.
    fn find_specialised(&mut self) -> Result<()> {
        for (key, text) in self.input.constants.iter().filter(|_| !self.input.is_from_wgsl) {
            let named = self.index.declarations.iter().filter_map(|it| it.operands.get(1));
            let mut named = named.filter(|&id| self.index.name(id) == key);
            let number =
                key.parse().ok().or_else(|| named.find_map(|id| self.index.decoration(id, Decoration::SpecId)));
            let number = number.ok_or_else(|| format!("the shader has no specialization constant `{key}`"))?;
            let other = self.unit().specialised.insert(number, (key.clone(), text.clone()));
            if let Some((other, _)) = other.filter(|(_, old)| old != text) {
                return Err(format!("`{other}` and `{key}` are one specialization constant, and are given two values"));
            }
        }
        Ok(())
    }

    fn declare_type(&mut self, id: u32, Instruction { op, operands, .. }: Instruction) -> Result<Item> {
        let operands = operands.skip(1);
        let array = Form::Array { stride: self.index.decoration(id, Decoration::ArrayStride) };
        let sequence = |form, length: Option<u64>| match self.ty(operands.word(0)?)? {
            _ if length == Some(0) => Err("an array has a length of 0".to_owned()),
            element => Ok(Kind::Sequence { form, element, length: length.unwrap_or(0) }),
        };
        let kind = match op {
            Op::TypeVoid | Op::TypeFunction => Kind::Void,
            Op::TypeBool => Kind::Scalar { scalar: Scalar::Bool, signed: false },
            Op::TypeInt | Op::TypeFloat => number_type(op, operands)?,
            Op::TypeVector | Op::TypeMatrix => {
                let (element, length) = (self.ty(operands.word(0)?)?, operands.word(1)?);
                let form = match (op, &element.kind, length) {
                    (Op::TypeVector, Kind::Scalar { .. }, 2..=4) => Form::Vector,
                    (Op::TypeMatrix, Kind::Sequence { form: Form::Vector, .. }, 2..=4) => Form::Matrix,
                    _ => return Err(invalid(format!("the type %{id} is no proper vector or matrix"))),
                };
                sequence(form, Some(length.into()))?
            }
            Op::TypeArray => sequence(array, Some(self.constant(operands.word(1)?)?))?,
            Op::TypeCooperativeMatrixKHR => self.matrix_type(operands)?,
            Op::TypeRuntimeArray => sequence(array, None)?,
            Op::TypeStruct => Kind::Struct(self.members(id, operands)?),
            Op::TypePointer | Op::TypeForwardPointer => Kind::Pointer {
                class: operands.choice(0, StorageClass::from_u32)?,
                pointee: operands.get(1).unwrap_or(0),
            },
            Op::TypeImage => Kind::Image(self.image_type(operands)?),
            Op::TypeSampledImage => match self.ty(operands.word(0)?)?.kind {
                Kind::Image(image) => Kind::Image(image),
                _ => return Err(invalid(format!("the type %{id} is not made from an image"))),
            },
            Op::TypeSampler => Kind::Sampler,
            _ => return Err(unsupported(format!("`Op{op:?}`"))),
        };
        Ok(Item::Type(Type::new(id, kind)?))
    }

    fn members(&self, id: u32, types: Operands) -> Result<Vec<Member>> {
        let member = |(position, &ty)| {
            let decoration = |decoration| self.index.decoration(Subject(id, Some(position)), decoration);
            let row_major = decoration(Decoration::RowMajor).is_some();
            let matrix = MatrixLayout { stride: decoration(Decoration::MatrixStride), row_major };
            Ok(Member { ty: self.ty(ty)?, offset: decoration(Decoration::Offset), matrix })
        };
        (0..).zip(types.0).map(member).collect()
    }

    fn image_type(&self, operands: Operands) -> Result<ImageType> {
        let [component, _, _, arrayed, multisampled, sampled] = operands.first()?;
        let Kind::Scalar { scalar: scalar @ (Scalar::F32 | Scalar::I32 | Scalar::I64), signed } =
            self.ty(component)?.kind
        else {
            return Err(unsupported("an image of components other than 32-bit floats, or 32- or 64-bit integers,"));
        };
        let dim = operands.choice(1, Dim::from_u32)?;
        let axes = match dim {
            Dim::Dim3D if arrayed != 0 => return Err(invalid("a 3D image has layers")),
            _ if multisampled != 0 && dim != Dim::Dim2D => return Err(invalid("only a 2D image has samples")),
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim2D | Dim::DimCube => 2,
            Dim::Dim3D => 3,
            _ => return Err(unsupported(format!("an image of `{dim:?}`"))),
        };
        Ok(ImageType {
            scalar,
            signed,
            axes,
            is_cube: dim == Dim::DimCube,
            is_arrayed: arrayed != 0,
            is_multisampled: multisampled != 0,
            is_storage: sampled == 2,
            format: format::declared(operands.choice(6, ImageFormat::from_u32)?),
        })
    }

    fn declare_value(&mut self, id: u32, Instruction { op, operands, .. }: Instruction) -> Result<Item> {
        let (ty, operands) = (&self.ty(operands.word(0)?)?, operands.skip(2));
        let operation = |op, operands| Operation { op, ty, operands };
        let bits = match op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => operands.number()?,
            Op::ConstantNull | Op::Undef => return Ok(Item::Zeros(ty.clone())),
            Op::Variable => return self.global_variable(id, operation(op, operands)).map(Item::Variable),
            _ => {
                let operation = match op {
                    Op::ConstantComposite | Op::SpecConstantComposite => operation(Op::CompositeConstruct, operands),
                    Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                        operation(Op::CompositeConstructReplicateEXT, operands)
                    }
                    Op::SpecConstantOp => operation(operands.choice(0, Op::from_u32)?, operands.skip(1)),
                    _ => return Err(unsupported(format!("`Op{op:?}` outside a function"))),
                };
                if operation.op == Op::CooperativeMatrixLengthKHR
                    && let Some(length) = self.cooperative(operation)?
                {
                    return Ok(length);
                }
                // The emitter folds what it is given constants for.
                let scalars = self.by_family(id, operation)?;
                return self.data_item(ty, scalars);
            }
        };
        let value = self.specialise(id, ty)?.unwrap_or(self.emit.constant(ty.component()?, bits));
        self.data_item(ty, vec![value])
    }

    /// The value that is given to a specialization constant.
    fn specialise(&self, id: u32, ty: &Type) -> Result<Option<Value>> {
        let number = self.index.decoration(id, Decoration::SpecId);
        let Some((key, text)) = number.and_then(|it| self.unit().specialised.get(&it).cloned()) else {
            return Ok(None);
        };
        let scalar = ty.component()?;
        let wrong =
            || format!("the specialization constant `{key}` is of type {}, which `{text}` does not fit", scalar.name());
        Ok(Some(self.emit.constant(scalar, parse_constant(&text, scalar).ok_or_else(wrong)?)))
    }

    pub(super) fn stage(&self) -> Result<Stage> {
        let entry = self.input.entry;
        let mut size = None;
        for &(_, mode, operands) in self.index.modes.iter().filter(|(function, ..)| *function == entry.function) {
            match mode {
                ExecutionMode::LocalSize => size = Some(operands.first::<3>()?.map(u64::from).to_vec()),
                ExecutionMode::LocalSizeId => {
                    size = Some(operands.first::<3>()?.iter().map(|&id| self.constant(id)).collect::<Result<_>>()?);
                }
                _ if is_harmless(mode) => {}
                _ => return Err(unsupported(format!("the execution mode `{mode:?}`"))),
            }
        }
        if entry.model == ExecutionModel::Fragment {
            return Ok(Stage::Fragment { samples: 1 });
        }
        let size = self.built_in_size()?.or(size).ok_or_else(|| invalid("the workgroup has no size"))?;
        let invocations = size.iter().fold(1u64, |product, &side| product.saturating_mul(side));
        if !(1..=limits::WORKGROUP_INVOCATIONS).contains(&invocations) {
            return Err(format!(
                "a workgroup has 1 to {} invocations, not {invocations}",
                limits::WORKGROUP_INVOCATIONS
            ));
        }
        Ok(Stage::Compute { workgroup_size: [0, 1, 2].map(|axis| size[axis] as u32) })
    }

    /// A constant that is decorated as the workgroup's size overrides the execution mode.
    fn built_in_size(&self) -> Result<Option<Vec<u64>>> {
        let is_size = |&id: &u32| self.index.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let constants = self
            .index
            .declarations
            .iter()
            .filter(|it| matches!(it.op, Op::ConstantComposite | Op::SpecConstantComposite));
        let Some(id) = constants.filter_map(|it| it.operands.get(1)).find(is_size) else { return Ok(None) };
        Ok(self.sized(id, 3)?.iter().map(|&side| self.emit.as_bits(side)).collect())
    }
}

/// Whether a mode asks for what we do anyway, or concerns what we lack a use for, such as depth.
fn is_harmless(mode: ExecutionMode) -> bool {
    use ExecutionMode::*;
    let for_fragments = [OriginUpperLeft, EarlyFragmentTests, DepthReplacing, DepthGreater, DepthLess, DepthUnchanged];
    let for_floats = [DenormPreserve, SignedZeroInfNanPreserve, RoundingModeRTE];
    for_fragments.contains(&mode)
        || for_floats.contains(&mode)
        || matches!(mode, MaximallyReconvergesKHR | SubgroupUniformControlFlowKHR)
}

fn number_type(op: Op, operands: Operands) -> Result<Kind> {
    let (scalar, signed) = match (op, operands.0) {
        (Op::TypeInt, &[bits, signed]) => (Scalar::int_of_bits(bits), signed != 0),
        (Op::TypeFloat, &[bits]) => (Scalar::ALL.into_iter().find(|it| it.is_float() && it.bits() == bits), true),
        _ => (None, false),
    };
    Ok(Kind::Scalar { scalar: scalar.ok_or_else(|| unsupported(format!("`Op{op:?}` with {:?}", operands.0)))?, signed })
}

fn parse_constant(text: &str, scalar: Scalar) -> Option<u64> {
    // As Vulkan gives them: a `bool` is true unless it is zero.
    if let Some(digits) = text.strip_prefix("bits:") {
        let bits = u64::from_str_radix(digits, 16).ok()?;
        return Some(if scalar == Scalar::Bool { (bits != 0).into() } else { bits & scalar.all_ones() });
    }
    if scalar.is_float() {
        return text.parse().ok().map(|value| scalar.encode_float(value));
    }
    let value = match (text, text.strip_prefix("0x")) {
        ("true" | "false", _) if scalar == Scalar::Bool => i128::from(text == "true"),
        (_, Some(digits)) => i128::from_str_radix(digits, 16).ok()?,
        _ => text.parse().ok()?,
    };
    (-i128::from(scalar.sign_bit())..=scalar.all_ones().into()).contains(&value).then_some(value as u64)
}
