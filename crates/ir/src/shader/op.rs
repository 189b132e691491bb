//! The operations of a shader that are lowered from what its host knows.

/// What a shader does whose code depends on its host. Only a module with no width yet holds them.
///
/// From `Address` on, the arguments begin with a resource, as a constant that counts those declared, and an `i32` that
/// chooses the element of an array of descriptors. An element that does not exist has no bytes or texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderOp {
    /// `[index, count]`: whether the index is from 0 up to the count.
    InBounds,
    /// `[to, from, is_valid]`: copies an aggregate, or clears `to` unless `is_valid`. The derefs have one structure, but
    /// may differ in layout, and one may have an `i32` where the other has a `bool`. They are the same or apart.
    Copy,
    /// Where a buffer or an image starts.
    Address,
    /// The bytes of a buffer, as an `i64`.
    Size,
    /// `[.., first_end, stride, limit]`, all constants: how many elements of an array lie within a buffer, as an `i32`.
    Count,
    /// `[.., first_end, stride, limit, index]`: whether the index is from 0 up to that count.
    Holds,
    /// `[.., offsets..]`, all constants: the scalars that lie there in a buffer, or zeros.
    Read,
    /// `[.., offset]`, a constant: the `i32` that lies there in the descriptor itself, such as an image's width.
    Field,
    /// `[.., level]`: the sides of an image as a shader sees them.
    ImageSize,
    ImageLevels,
    ImageSamples,
    /// `[.., level, x, y, z, sample]`: the four components of a texel.
    ImageRead,
    /// The same, followed by the four components.
    ImageWrite,
    /// As `ImageRead`. Gives the address of an array of texels, the index in it, and whether there is such a texel.
    TexelAddress,
    /// `[.., sampler, its element, u, v, w, layer, three offsets, level, reference?]`: four components, or with a
    /// reference the result of the comparison in the first.
    Sample,
    /// The same, for a level that follows from derivatives.
    SampleImplicit,
    /// The same, with a constant component in place of the level. Gives it from each of four texels.
    Gather,
}
