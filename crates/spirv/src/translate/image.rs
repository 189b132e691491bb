//! Images: their sizes, and their texels by whole coordinates.

use std::rc::Rc;

use abreast_ir::{Mode, Op as Ir, Value};
use spirv::{Dim, ImageOperands, Op};

use super::pack::{pack, unpack, words_of};
use super::pointer::{Buffer, Place, Pointer};
use super::prologue::Fact;
use super::sharing::Coherence;
use super::{Item, Operation, Outcome, Translator};
use crate::binary::Operands;
use crate::types::{ImageType, Kind, Type, bytes};
use crate::{Format, ResourceKind, Result, Sampler, invalid, unsupported};

/// An image, a sampler, or both.
#[derive(Clone)]
pub struct Handle {
    image: Option<Rc<Image>>,
    pub sampler: Sampler,
}

pub struct Image {
    pub ty: ImageType,
    pub format: Format,
    pub levels: u32,
    /// The dimensions that are not layers.
    pub axes: usize,
    base: Value,
    mode: Mode,
    is_written: bool,
    coherence: Coherence,
    /// Of the first level, with the layers last.
    sides: Vec<Value>,
}

impl Image {
    fn require_written(&self) -> Result<()> {
        if self.is_written { Ok(()) } else { Err(invalid("an image that is read-only is written")) }
    }
}

pub struct Level {
    /// How many texels the earlier levels have.
    start: Value,
    pub sides: Vec<Value>,
}

/// The optional operands of an instruction on an image.
#[derive(Default)]
pub struct Extras {
    pub level: Option<Value>,
    pub offset: Option<Rc<[Value]>>,
    coherence: Coherence,
}

impl Translator<'_> {
    pub(super) fn handle(&self, resource: usize, index: Option<Value>, ty: &Type) -> Result<Handle> {
        let (descriptor, declared) = (self.descriptor(resource, index)?, &self.resources.list[resource]);
        let image = match (&ty.kind, &declared.resource.kind) {
            (&Kind::Image(ty), &ResourceKind::Image { format, dimensions, has_layers, levels }) => {
                Some(Rc::new(Image {
                    ty,
                    format,
                    levels,
                    axes: (dimensions - u32::from(has_layers)) as usize,
                    base: self.prologue.get(descriptor, declared.address()),
                    mode: declared.mode(),
                    is_written: declared.resource.is_written,
                    coherence: declared.coherence,
                    sides: (0..dimensions).map(|axis| self.prologue.get(descriptor, Fact::Side(axis))).collect(),
                }))
            }
            _ => None,
        };
        Ok(Handle { image, sampler: declared.sampler })
    }

    pub(super) fn handle_of(&self, id: u32) -> Result<&Handle> {
        match self.item(id)? {
            Item::Handle(handle) => Ok(handle),
            _ => Err(invalid(format!("%{id} is not an image or a sampler"))),
        }
    }

    pub(super) fn image_of(&self, id: u32) -> Result<Rc<Image>> {
        self.handle_of(id)?.image.clone().ok_or_else(|| invalid(format!("%{id} is not an image")))
    }

    pub(super) fn derive_from_image(&self, Operation { op, ty, operands }: Operation) -> Result<Item> {
        if op == Op::ImageTexelPointer {
            return self.texel_pointer(ty, operands).map(Item::Pointer);
        }
        let sampler = self.handle_of(operands.word(usize::from(op == Op::SampledImage))?)?.sampler;
        Ok(Item::Handle(Handle { image: Some(self.image_of(operands.word(0)?)?), sampler }))
    }

    fn texel_pointer(&self, ty: &Type, operands: Operands) -> Result<Pointer> {
        let variable = self.pointer(operands.word(0)?)?;
        let (Place::Resource { resource, index }, &Kind::Pointer { pointee, .. }) = (&variable.place, &ty.kind) else {
            return Err(invalid("a texel pointer is not made from an image"));
        };
        let (image, ty) = (self.handle(*resource, *index, &variable.ty)?.image, self.ty(pointee)?);
        let image = image.filter(|image| ty.as_scalar().is_some_and(|scalar| image.format.channels == [scalar.bits()]));
        let image = image.ok_or("an atomic needs an image with one channel of its own size")?;
        image.require_written()?;
        let (index, in_bounds) = self.locate(&image, operands.word(1)?, &Extras::default())?;
        let buffer = Buffer {
            indices: vec![(index, image.format.texel_bytes().into())],
            ..Buffer::at(image.base, image.mode, &ty)
        };
        Ok(Pointer { ty, place: Place::Buffer(buffer), in_bounds })
    }

    pub(super) fn image(&mut self, operation: Operation) -> Outcome {
        let (emit, Operation { op, ty, operands }) = (self.emit, operation);
        let image = || self.image_of(operands.word(0)?);
        let mut components = match op {
            Op::ImageRead | Op::ImageFetch => {
                let (image, extras) = (image()?, self.extras(operands.skip(2))?);
                let (index, in_bounds) = self.locate(&image, operands.word(1)?, &extras)?;
                self.before_load(image.coherence.max(extras.coherence));
                self.texel(&image, index, in_bounds)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let (image, level) = (image()?, operands.get(1).map(|id| self.scalar(id)).transpose()?);
                let mut sides = self.level(&image, level).sides;
                if image.ty.dim == Dim::DimCube {
                    sides[2] = emit.op_int(Ir::UDiv, sides[2], 6);
                }
                let scalar = ty.component()?;
                sides.into_iter().map(|side| emit.resize(side, scalar, false)).collect()
            }
            Op::ImageQueryLevels => vec![emit.constant(ty.component()?, image()?.levels.into())],
            Op::ImageSampleExplicitLod | Op::ImageSampleImplicitLod | Op::ImageGather => self.sample(operation)?,
            _ => return Ok(None),
        };
        components.truncate(operation.scalar_count());
        Ok(Some(components))
    }

    pub(super) fn image_write(&self, operands: Operands) -> Result<()> {
        let (emit, [image, coordinate, texel]) = (self.emit, operands.first()?);
        let (image, texel) = (self.image_of(image)?, self.scalars(texel)?);
        image.require_written()?;
        let (index, in_bounds) = self.locate(&image, coordinate, &self.extras(operands.skip(3))?)?;
        let channel =
            |at: usize| texel.get(at).map_or(emit.constant(image.ty.scalar, 0), |&it| emit.expect(it, image.ty.scalar));
        let words = pack(emit, image.format, &image.format.order().map(channel));
        emit.guarded(in_bounds, &[], || {
            self.word_derefs(&image, index).into_iter().zip(words).for_each(|(deref, word)| emit.store(deref, word));
            Vec::new()
        });
        Ok(())
    }

    pub(super) fn extras(&self, operands: Operands) -> Result<Extras> {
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
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    extras.offset = Some(self.scalars(rest.word(0)?)?);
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

    /// A level that the image lacks has no texels.
    pub(super) fn level(&self, image: &Image, number: Option<Value>) -> Level {
        let emit = self.emit;
        let mut level = Level { start: emit.i32(0), sides: image.sides.clone() };
        let Some(number) = number.map(|number| emit.saturate_to_i32(number)) else { return level };
        for earlier in 0..image.levels {
            let is_later = emit.op(Ir::ULt, &[emit.i32(earlier.into()), number]);
            let end = emit.op(Ir::Add, &[level.start, emit.reduce(Ir::Mul, level.sides.iter().copied())]);
            if earlier + 1 == image.levels {
                level.sides.iter_mut().for_each(|side| *side = emit.select(is_later, emit.i32(0), *side));
                break;
            }
            level.start = emit.select(is_later, end, level.start);
            for side in &mut level.sides[..image.axes] {
                let halved = emit.op(Ir::UMax, &[emit.op_int(Ir::LShr, *side, 1), emit.op_int(Ir::UMin, *side, 1)]);
                *side = emit.select(is_later, halved, *side);
            }
        }
        level
    }

    /// The index of the texel at whole coordinates, and whether there is one.
    fn locate(&self, image: &Image, coordinate: u32, extras: &Extras) -> Result<(Value, Value)> {
        let (emit, level) = (self.emit, self.level(image, extras.level));
        let coordinate = self.scalars(coordinate)?;
        let coordinate = coordinate.get(..level.sides.len()).ok_or_else(|| invalid("too few coordinates"))?;
        let position: Vec<Value> = (0..).zip(coordinate).map(|(axis, &it)| self.offset_by(extras, axis, it)).collect();
        let in_bounds = position.iter().zip(&level.sides).map(|(&at, &side)| self.is_below(at, side));
        Ok((self.texel_index(&level, &position), emit.reduce(Ir::And, in_bounds)))
    }

    pub(super) fn offset_by(&self, extras: &Extras, axis: usize, position: Value) -> Value {
        let offset = extras.offset.iter().filter_map(|offset| offset.get(axis).copied());
        self.emit.reduce(Ir::Add, offset.chain([position]).map(|it| self.emit.saturate_to_i32(it)))
    }

    /// An image has fewer than 2³¹ texels, so nothing overflows for a position within it.
    pub(super) fn texel_index(&self, level: &Level, position: &[Value]) -> Value {
        let emit = self.emit;
        let step = |outer, (&at, &side)| emit.op(Ir::Add, &[emit.op(Ir::Mul, &[outer, side]), at]);
        let (&last, inner) = position.split_last().expect("an image has a dimension");
        let index = inner.iter().zip(&level.sides).rfold(last, step);
        self.checked_index(if level.start == emit.i32(0) { index } else { emit.op(Ir::Add, &[level.start, index]) })
    }

    fn word_derefs(&self, image: &Image, index: Value) -> Vec<Value> {
        let (word, count) = words_of(image.format);
        let words: Vec<_> = (0..count).map(|at| (u64::from(at) * bytes(word), word)).collect();
        self.derefs_at(image.base, image.mode, &[(index, image.format.texel_bytes().into())], &words)
    }

    /// All four components. Those that the format lacks are 0, or 1 for alpha.
    pub(super) fn texel(&self, image: &Image, index: Value, in_bounds: Value) -> Vec<Value> {
        let (emit, scalar, (word, count)) = (self.emit, image.ty.scalar, words_of(image.format));
        let words = emit.guarded(in_bounds, &vec![word; count as usize], || {
            self.word_derefs(image, index).into_iter().map(|deref| emit.load(deref)).collect()
        });
        let mut components = unpack(emit, image.format, &words, scalar);
        let one = if scalar.is_float() { scalar.encode_float(1.0) } else { 1 };
        components.extend([0, 0, 0, one][components.len()..].iter().map(|&bits| emit.constant(scalar, bits)));
        image.format.order().map(|at| components[at]).to_vec()
    }
}
