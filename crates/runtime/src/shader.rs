//! What the bindings of a shader call: its descriptors, and the limits within which its bounds checks hold.

use std::ffi::c_void;
use std::fmt;

/// The texels of an image: row after row, slice after slice and level after level, with no gaps.
#[derive(Clone, Copy, Debug)]
pub struct Image<Texels> {
    /// A slice of channels, or of whole texels for a packed format.
    pub texels: Texels,
    /// The width, the height and the depth. Those that the image lacks are 1.
    pub size: [u32; 3],
}

/// Why a shader cannot run on what it is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// What a shader has compiled in about an image.
#[derive(Clone, Copy, Debug)]
pub struct ImageLayout {
    /// Layers count as one.
    pub dimensions: u32,
    /// Whether the last dimension counts layers.
    pub has_layers: bool,
    /// At least 1.
    pub levels: u32,
    /// The size of a texel.
    pub texel_bytes: u32,
}

impl ImageLayout {
    /// The width, height and depth of one level. Layers are not halved.
    pub fn level_sides(self, sides: [u32; 3], level: u32) -> [u32; 3] {
        let axes = (self.dimensions - u32::from(self.has_layers)) as usize;
        [0, 1, 2].map(|axis| if axis < axes { (sides[axis] >> level).max(sides[axis].min(1)) } else { sides[axis] })
    }

    /// Fails unless so many bytes hold an image with these sides.
    pub fn check(self, sides: [u32; 3], bytes: usize) -> Result<(), Error> {
        let texels_of =
            |level| self.level_sides(sides, level).map(u128::from)[..self.dimensions as usize].iter().product::<u128>();
        let texels: u128 = (0..self.levels).map(texels_of).sum();
        if texels >= 1 << 31 || sides.iter().any(|&side| side >= 1 << 30) {
            return Err(Error("an image must have fewer than 2^31 texels, and fewer than 2^30 along a side".into()));
        }
        if texels * u128::from(self.texel_bytes) > bytes as u128 {
            return Err(Error(format!("{bytes} bytes do not hold {texels} texels of {} bytes", self.texel_bytes)));
        }
        Ok(())
    }
}

/// The number of workgroups in a dispatch.
pub fn count_workgroups(groups: [u32; 3], workgroup_size: [u32; 3]) -> Result<u64, Error> {
    if groups.iter().zip(workgroup_size).any(|(&count, size)| u64::from(count) * u64::from(size) >= 1 << 31) {
        return Err(Error("a dispatch must have fewer than 2^31 invocations along each axis".into()));
    }
    let total = u64::try_from(groups.map(u128::from).iter().product::<u128>()).ok().filter(|&total| total < 1 << 62);
    total.ok_or_else(|| Error("a dispatch must have fewer than 2^62 workgroups".into()))
}

/// The number of pairs of rows that a fragment shader draws into so many bytes.
pub fn count_row_pairs([width, height]: [u32; 2], bytes: usize) -> Result<u64, Error> {
    let count = u64::from(width) * u64::from(height);
    if count >= 1 << 29 || width.max(height) >= 1 << 29 || bytes as u64 != 4 * count {
        return Err(Error("an image to draw must have fewer than 2^29 pixels, of four bytes each".into()));
    }
    Ok(height.div_ceil(2).into())
}

/// The descriptor of a buffer, as compiled code reads it.
#[repr(C)]
pub struct RawBuffer {
    data: *const c_void,
    size: usize,
}

impl RawBuffer {
    /// Fails unless `data` has the alignment.
    pub fn new(data: *const c_void, size: usize, alignment: usize) -> Result<RawBuffer, Error> {
        if size > 0 && !data.addr().is_multiple_of(alignment) {
            return Err(Error(format!("a buffer must be aligned to {alignment} bytes")));
        }
        Ok(RawBuffer { data, size })
    }
}

/// The descriptor of an image, as compiled code reads it.
#[repr(C)]
pub struct RawImage {
    data: *const c_void,
    size: [u32; 3],
}

impl RawImage {
    /// Fails unless `bytes` hold the image.
    pub fn new(data: *const c_void, bytes: usize, size: [u32; 3], layout: ImageLayout) -> Result<RawImage, Error> {
        layout.check(size, bytes).map(|()| RawImage { data, size })
    }
}

// SAFETY: a descriptor gives no access to what it points to. Passing it to a shader is what is unsafe.
unsafe impl Sync for RawBuffer {}
// SAFETY: as for a buffer.
unsafe impl Sync for RawImage {}
