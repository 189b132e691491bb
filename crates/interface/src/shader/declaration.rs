//! What a shader itself says of its resources. With a host's settings, they give an [`super::Interface`].

use abreast_ir::Scalar;

use super::{DataType, Format, Slot};

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// Numbered as in the operations of the IR.
    pub resources: Vec<Declaration>,
    pub uses_addresses: bool,
    pub sees_subgroups: bool,
    /// Whether each access says for itself who must see it, as in Vulkan's memory model.
    pub has_memory_model: bool,
}

/// A variable. Several may be views of one resource.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub slot: Slot,
    /// The most fitting first.
    pub names: Vec<String>,
    pub kind: DeclaredKind,
    /// Of an array of descriptors; 0 if the host chooses it.
    pub length: Option<u32>,
    pub is_used: bool,
    pub is_written: bool,
    /// Whether other resources may reach its memory.
    pub is_aliased: bool,
    /// Whether none does.
    pub is_restrict: bool,
    /// Whether it must show what other workgroups store while they run.
    pub is_coherent: bool,
}

#[derive(Clone, Debug)]
pub enum DeclaredKind {
    Buffer(DataType),
    Image(ImageType),
    Sampler,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    /// The type of a texel's components, as the shader sees them.
    pub scalar: Scalar,
    pub signed: bool,
    /// The dimensions that are not layers, faces or samples.
    pub axes: usize,
    pub is_cube: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    pub format: Option<Format>,
}

impl ImageType {
    /// Whether its memory has one more dimension, for layers, faces and samples together.
    pub fn has_layers(&self) -> bool {
        self.is_arrayed || self.is_cube || self.is_multisampled
    }

    pub fn dimensions(&self) -> usize {
        self.axes + usize::from(self.has_layers())
    }
}
