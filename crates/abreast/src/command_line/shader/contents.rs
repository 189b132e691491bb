//! What a file holds: bytes, and for `.npy` and `.png` the array of numbers that they are.

use std::ops::{Deref, DerefMut};

use crate::shader::{Encoding, Format};
use half::f16;

const ALIGNMENT: usize = 64;
/// Bytes in one resource.
pub const MOST_BYTES: usize = 1 << 36;

/// Bytes that start on a cache line.
#[derive(Default)]
pub struct Memory {
    storage: Vec<u8>,
    start: usize,
}

impl Memory {
    pub fn zeroed(length: u128) -> Result<Memory, String> {
        let mut memory = Memory::with_room(length)?;
        memory.storage.resize(memory.start + length as usize, 0);
        Ok(memory)
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Memory, String> {
        let mut memory = Memory::with_room(bytes.len() as u128)?;
        memory.storage.extend_from_slice(bytes);
        Ok(memory)
    }

    fn with_room(length: u128) -> Result<Memory, String> {
        let mut storage = Vec::<u8>::new();
        if length > MOST_BYTES as u128 || storage.try_reserve_exact(length as usize + ALIGNMENT).is_err() {
            return Err(format!("there is no memory for {length} bytes"));
        }
        let start = storage.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        storage.resize(start, 0);
        Ok(Memory { storage, start })
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage[self.start..]
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..]
    }
}

/// The type of the numbers in an array. Integers are [`Encoding::Unsigned`] or [`Encoding::Signed`].
#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub encoding: Encoding,
    pub bytes: usize,
}

impl Number {
    pub const BYTE: Number = Number { encoding: Encoding::Unsigned, bytes: 1 };

    /// The type of a format's channels, unless they are packed.
    fn of(format: Format) -> Option<Number> {
        let encoding = match format.encoding {
            Encoding::Unorm | Encoding::Srgb => Encoding::Unsigned,
            Encoding::Snorm => Encoding::Signed,
            other => other,
        };
        format.channels[0].is_power_of_two().then_some(Number { encoding, bytes: format.channels[0] as usize / 8 })
    }

    /// What stands for 1 where integers are fractions.
    fn unit(self) -> f64 {
        match self.encoding {
            Encoding::Float => 1.0,
            encoding => (u64::MAX >> (64 - 8 * self.bytes + usize::from(encoding == Encoding::Signed))) as f64,
        }
    }

    fn read(self, bytes: &[u8]) -> f64 {
        let (bits, spare) = (bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), 64 - 8 * self.bytes);
        match (self.encoding, self.bytes) {
            (Encoding::Float, 2) => f16::from_bits(bits as u16).into(),
            (Encoding::Float, 4) => f32::from_bits(bits as u32).into(),
            (Encoding::Float, _) => f64::from_bits(bits),
            (Encoding::Signed, _) => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    }

    fn write(self, value: f64, bytes: &mut [u8]) {
        let bits = match (self.encoding, self.bytes) {
            (Encoding::Float, 2) => f16::from_f64(value).to_bits().into(),
            (Encoding::Float, 4) => (value as f32).to_bits().into(),
            (Encoding::Float, _) => value.to_bits(),
            (Encoding::Signed, _) => value.round().clamp(-self.unit() - 1.0, self.unit()) as i64 as u64,
            _ => value.round().min(self.unit()) as u64,
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..self.bytes]);
    }
}

#[derive(Clone)]
pub struct Shape {
    pub number: Number,
    /// Outermost first, as in NumPy. For an image: depth, height, width and perhaps channels.
    pub lengths: Vec<usize>,
}

#[derive(Default)]
pub struct Contents {
    pub bytes: Memory,
    /// None for raw bytes.
    pub shape: Option<Shape>,
    /// Whether its integers stand for themselves, and not for fractions, when they are converted.
    pub is_whole: bool,
    /// Whether its channels are red, green, blue and alpha, whatever their order in the image's format.
    pub is_picture: bool,
}

/// From the order of a picture to that of a format, or back. Only formats of four bytes have another.
pub fn reorder_colours(texels: &mut [u8], format: Format) {
    let order = format.order();
    texels.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| *texel = order.map(|at| texel[at]));
}

impl Contents {
    /// `sides` has the width first. A packed texel is one number.
    pub fn of_image(bytes: Memory, format: Format, sides: &[u32]) -> Contents {
        let mut lengths: Vec<usize> = sides.iter().rev().map(|&side| side as usize).collect();
        let number = Number::of(format);
        lengths.extend(Some(format.channels.len()).filter(|&channels| channels > 1 && number.is_some()));
        let number = number.unwrap_or(Number { bytes: format.texel_bytes() as usize, ..Number::BYTE });
        Contents { bytes, shape: Some(Shape { number, lengths }), is_whole: format.is_integer(), is_picture: false }
    }

    /// Its width, height and depth, and its channels, as an image of so many dimensions.
    pub fn as_image(&self, dimensions: usize) -> Option<([u32; 3], usize)> {
        let (sides, channels) = match &self.shape.as_ref()?.lengths[..] {
            sides if sides.len() == dimensions => (sides, 1),
            [sides @ .., channels @ 1..=4] if sides.len() == dimensions => (sides, *channels),
            [1, width, channels @ 1..=4] if dimensions == 1 => (std::slice::from_ref(width), *channels),
            _ => return None,
        };
        let sides: Vec<u32> = sides.iter().rev().map(|&side| side.try_into().ok()).collect::<Option<_>>()?;
        Some(([0, 1, 2].map(|axis| sides.get(axis).copied().unwrap_or(1)), channels))
    }

    /// The format that is nearest to it, as an image of so many dimensions.
    pub fn format(&self, dimensions: usize) -> Option<Format> {
        let ((_, channels), number) = (self.as_image(dimensions)?, self.shape.as_ref()?.number);
        let channels = vec![(8 * number.bytes as u32).min(32); channels.next_power_of_two()];
        Format::find(&channels, number.encoding)
    }

    /// Its texels, which have so many `channels`, in a format.
    pub fn texels(&self, channels: usize, format: Format) -> Result<Memory, String> {
        match (Number::of(format), &self.shape) {
            (Some(number), _) => {
                let mut texels = self.convert(channels, number, format.channels.len(), format.is_integer())?;
                if self.is_picture {
                    reorder_colours(&mut texels, format);
                }
                Ok(texels)
            }
            (None, Some(shape)) if shape.number.bytes * channels == format.texel_bytes() as usize && channels == 1 => {
                Memory::copy_of(&self.bytes)
            }
            _ => {
                Err(format!("texels of the format `{}` must come packed, as raw bytes or one number each", format.name))
            }
        }
    }

    /// Channels that it lacks are 0, or 1 for alpha.
    pub fn convert(&self, own_channels: usize, to: Number, channels: usize, is_whole: bool) -> Result<Memory, String> {
        let from = self.shape.as_ref().map_or(Number::BYTE, |shape| shape.number);
        if (from, own_channels) == (to, channels) {
            return Memory::copy_of(&self.bytes);
        }
        let (own_unit, unit) = if is_whole { (1.0, 1.0) } else { (from.unit(), to.unit()) };
        let texels = self.bytes.chunks_exact(own_channels * from.bytes);
        let mut converted = Memory::zeroed(texels.len() as u128 * (channels * to.bytes) as u128)?;
        for (old, new) in texels.zip(converted.chunks_exact_mut(channels * to.bytes)) {
            let values = old.chunks_exact(from.bytes).map(|bytes| from.read(bytes) / own_unit);
            let values = values.chain([0.0, 0.0, 0.0, 1.0].into_iter().skip(own_channels));
            values.zip(new.chunks_exact_mut(to.bytes)).for_each(|(value, bytes)| to.write(value * unit, bytes));
        }
        Ok(converted)
    }
}
