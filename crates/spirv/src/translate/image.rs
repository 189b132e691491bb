//! The instructions on images, brought to the few forms that the IR has for them.

use abreast_ir::shader::ShaderOp;
use abreast_ir::{Op as Ir, Scalar, Value};
use spirv::{ImageOperands, Op};

use super::coherence::Coherence;
use super::item::{Handle, Item};
use super::place::{Buffer, Memory, Place, Pointer};
use super::{Operation, Outcome, Translator};
use crate::binary::Operands;
use crate::types::{Kind, Placed, Type, bytes};
use crate::{DeclaredKind, ImageType, Result, invalid, unsupported};

struct Image {
    ty: ImageType,
    resource: usize,
    element: Value,
    sampler: (usize, Value),
}

/// The optional operands of an instruction on an image.
#[derive(Default)]
struct Extras {
    level: Option<Value>,
    /// For each axis; in a gather, perhaps for each axis of each of four texels.
    offsets: Vec<Value>,
    sample: Option<Value>,
    coherence: Coherence,
}

impl Translator<'_> {
    pub(super) fn handle(&self, pointer: &Pointer) -> Result<Handle> {
        let (resource, element) = self.descriptor(pointer)?;
        Ok(Handle {
            image: matches!(pointer.ty.kind, Kind::Image(_)).then_some((resource, element)),
            sampler: (resource, element),
        })
    }

    fn handle_of(&self, id: u32) -> Result<Handle> {
        match self.item(id)? {
            Item::Handle(handle) => Ok(handle),
            _ => Err(invalid(format!("%{id} is not an image or a sampler"))),
        }
    }

    fn image_in(&self, Handle { image, sampler }: Handle) -> Result<Image> {
        match image.map(|(resource, element)| (self.unit().resources[resource].kind.clone(), resource, element)) {
            Some((DeclaredKind::Image(ty), resource, element)) => Ok(Image { ty, resource, element, sampler }),
            _ => Err(invalid("an operand is not an image")),
        }
    }

    fn on_image(&self, op: ShaderOp, image: &Image, args: &[Value], results: &[Scalar]) -> Vec<Value> {
        self.on_resource(op, image.resource, image.element, args, results)
    }

    fn require_written(&self, image: &Image) -> Result<()> {
        let is_written = self.unit().resources[image.resource].is_written;
        if is_written { Ok(()) } else { Err(invalid("an image that is read-only is written")) }
    }

    pub(super) fn derive_from_image(&self, Operation { op, ty, operands }: Operation) -> Result<Item> {
        if op == Op::ImageTexelPointer {
            return self.texel_pointer(ty, operands).map(Item::Pointer);
        }
        let sampler = self.handle_of(operands.word(usize::from(op == Op::SampledImage))?)?.sampler;
        Ok(Item::Handle(Handle { sampler, ..self.handle_of(operands.word(0)?)? }))
    }

    fn texel_pointer(&self, pointer_type: &Type, operands: Operands) -> Result<Pointer> {
        let [variable, coordinate, sample] = operands.first()?;
        let image = self.image_in(self.handle(&self.pointer(variable)?)?)?;
        let Kind::Pointer { pointee, .. } = pointer_type.kind else { return Err(invalid("the result is no pointer")) };
        let ty = Some(self.ty(pointee)?).filter(|ty| ty.as_scalar() == Some(image.ty.scalar));
        let ty = ty.ok_or_else(|| invalid("a texel pointer has another type than its image"))?;
        self.require_written(&image)?;
        let place =
            self.texel(&image, coordinate, &Extras { sample: Some(self.scalar(sample)?), ..Extras::default() })?;
        let found = self.on_image(ShaderOp::TexelAddress, &image, &place, &[Scalar::Ptr, Scalar::I64, Scalar::Bool]);
        let start = Buffer::new(Memory::At(found[0]), Placed::new(ty.clone()));
        let buffer = Buffer { indices: vec![(found[1], bytes(image.ty.scalar))], ..start };
        Ok(Pointer { ty, type_id: pointer_type.id, place: Place::Buffer(buffer), in_bounds: found[2] })
    }

    pub(super) fn image(&mut self, operation: Operation) -> Outcome {
        let (emit, Operation { op, ty, operands }) = (self.emit, operation);
        let image = || self.image_in(self.handle_of(operands.word(0)?)?);
        let query = |op, args: &[Value], count| {
            let (results, scalar) = (self.on_image(op, &image()?, args, &vec![Scalar::I32; count]), ty.component()?);
            Result::Ok(results.into_iter().map(|it| emit.resize(it, scalar, false)).collect::<Vec<_>>())
        };
        let mut components = match op {
            Op::ImageRead | Op::ImageFetch => {
                let (image, extras) = (image()?, self.extras(operands.skip(2))?);
                let place = self.texel(&image, operands.word(1)?, &extras)?;
                self.before_load(self.coherence_of(image.resource).max(extras.coherence));
                self.on_image(ShaderOp::ImageRead, &image, &place, &[image.ty.scalar; 4])
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let (ty, level) = (image()?.ty, operands.get(1).map(|id| self.scalar(id)).transpose()?);
                query(ShaderOp::ImageSize, &[self.whole_or_zero(level)], ty.axes + usize::from(ty.is_arrayed))?
            }
            Op::ImageQueryLevels => query(ShaderOp::ImageLevels, &[], 1)?,
            Op::ImageQuerySamples => query(ShaderOp::ImageSamples, &[], 1)?,
            Op::ImageGather | Op::ImageDrefGather => self.sample(&image()?, op, operands)?,
            _ if (Op::ImageSampleImplicitLod as u32..=Op::ImageSampleProjDrefExplicitLod as u32)
                .contains(&(op as u32)) =>
            {
                self.sample(&image()?, op, operands)?
            }
            _ => return Ok(None),
        };
        components.truncate(operation.scalar_count());
        Ok(Some(components))
    }

    pub(super) fn image_write(&self, operands: Operands) -> Result<()> {
        let (emit, [image, coordinate, texel]) = (self.emit, operands.first()?);
        let (image, texel) = (self.image_in(self.handle_of(image)?)?, self.scalars(texel)?);
        self.require_written(&image)?;
        let place = self.texel(&image, coordinate, &self.extras(operands.skip(3))?)?;
        let channel =
            |at: usize| texel.get(at).map_or(emit.constant(image.ty.scalar, 0), |&it| emit.expect(it, image.ty.scalar));
        self.on_image(ShaderOp::ImageWrite, &image, &[&place[..], &[0, 1, 2, 3].map(channel)].concat(), &[]);
        Ok(())
    }

    fn whole_or_zero(&self, value: Option<Value>) -> Value {
        value.map_or(self.emit.i32(0), |value| self.emit.saturate_to_i32(value))
    }

    /// The level, three coordinates and the sample.
    fn texel(&self, image: &Image, coordinate: u32, extras: &Extras) -> Result<[Value; 5]> {
        let (coordinate, count) =
            (self.scalars(coordinate)?, image.ty.axes + usize::from(image.ty.is_arrayed || image.ty.is_cube));
        let coordinate = coordinate.get(..count).ok_or_else(|| invalid("too few coordinates"))?;
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let at = self.whole_or_zero(coordinate.get(axis).copied());
            extras.offsets.get(axis).map_or(at, |&by| self.emit.op(Ir::Add, &[self.emit.saturate_to_i32(by), at]))
        });
        Ok([self.whole_or_zero(extras.level), x, y, z, self.whole_or_zero(extras.sample)])
    }

    fn sample(&self, image: &Image, op: Op, operands: Operands) -> Result<Vec<Value>> {
        use Op::{
            ImageSampleProjDrefExplicitLod as ProjDrefExplicit, ImageSampleProjDrefImplicitLod as ProjDrefImplicit,
        };
        let (emit, ty) = (self.emit, image.ty);
        let gathers = matches!(op, Op::ImageGather | Op::ImageDrefGather);
        let projects = matches!(
            op,
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod | ProjDrefImplicit | ProjDrefExplicit
        );
        let compares = matches!(
            op,
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageDrefGather
                | ProjDrefImplicit
                | ProjDrefExplicit
        );
        if ty.is_multisampled || (gathers && ty.axes != 2) || (compares && ty.scalar != Scalar::F32) {
            return Err(invalid("such an image cannot be sampled so"));
        }
        let (coordinate, count) = (self.scalars(operands.word(1)?)?, ty.axes + usize::from(ty.is_cube));
        if coordinate.len() < count + usize::from(ty.is_arrayed || projects) {
            return Err(invalid("too few coordinates"));
        }
        let float =
            |value: Option<Value>| value.map_or(emit.constant(Scalar::F32, 0), |it| emit.expect(it, Scalar::F32));
        let projected = |value| if projects { emit.fdiv(value, coordinate[count]) } else { value };
        let [u, v, w] = [0, 1, 2].map(|axis| float((axis < count).then(|| projected(coordinate[axis]))));
        let layer = float(ty.is_arrayed.then(|| coordinate[count]));
        let reference =
            compares.then(|| self.scalar(operands.word(2)?)).transpose()?.map(|it| float(Some(projected(it))));
        let extras = self.extras(operands.skip(if gathers || compares { 3 } else { 2 }))?;
        let (kind, level) = match (op, extras.level) {
            (Op::ImageDrefGather, _) => (ShaderOp::Gather, emit.i32(0)),
            (Op::ImageGather, _) => match self.constant(operands.word(2)?)? {
                component @ 0..4 => (ShaderOp::Gather, emit.i32(component as i64)),
                _ => return Err(invalid("a texel has four components")),
            },
            (_, Some(level)) => (ShaderOp::Sample, float(Some(level))),
            (_, None) => (ShaderOp::SampleImplicit, float(None)),
        };
        let moved_by = |offsets: &[Value]| {
            let [x, y, z] = [0, 1, 2].map(|axis| self.whole_or_zero(offsets.get(axis).copied()));
            let args = [emit.i32(image.sampler.0 as i64), image.sampler.1, u, v, w, layer, x, y, z, level];
            self.on_image(kind, image, &[&args[..], reference.as_slice()].concat(), &[ty.scalar; 4])
        };
        // With four offsets, each gives the texel at its own lowest corner.
        let has_four = gathers && extras.offsets.len() == 8;
        Ok(if has_four {
            extras.offsets.chunks(2).map(|it| moved_by(it)[3]).collect()
        } else {
            moved_by(&extras.offsets)
        })
    }

    fn extras(&self, operands: Operands) -> Result<Extras> {
        let flags = ImageOperands::from_bits_truncate(operands.get(0).unwrap_or(0));
        let coherence = Coherence::new(
            flags.contains(ImageOperands::MAKE_TEXEL_VISIBLE),
            flags.contains(ImageOperands::VOLATILE_TEXEL),
        );
        let (mut extras, mut rest) = (Extras { coherence, ..Extras::default() }, operands.skip(1));
        for (name, flag) in flags.iter_names() {
            let words = match flag {
                ImageOperands::LOD => {
                    extras.level = Some(self.scalar(rest.word(0)?)?);
                    1
                }
                ImageOperands::CONST_OFFSET
                | ImageOperands::OFFSET
                | ImageOperands::CONST_OFFSETS
                | ImageOperands::OFFSETS => {
                    extras.offsets = self.scalars(rest.word(0)?)?.to_vec();
                    1
                }
                ImageOperands::SAMPLE => {
                    extras.sample = Some(self.scalar(rest.word(0)?)?);
                    1
                }
                // These only steer an implicit level, which is allowed where there is no other to choose.
                ImageOperands::BIAS => 1,
                ImageOperands::GRAD => 2,
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => 1,
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => 0,
                _ => return Err(unsupported(format!("the image operand `{name}`"))),
            };
            rest = rest.skip(words);
        }
        Ok(extras)
    }
}
