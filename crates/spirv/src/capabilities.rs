//! The capabilities that a module may declare.

use spirv::Capability::{self, *};

#[rustfmt::skip]
const SUPPORTED: &[Capability] = &[
    Matrix, Shader, Float16, Float64, Int8, Int16, Int64, VulkanMemoryModel, VulkanMemoryModelDeviceScope,
    // Memory.
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageBuffer8BitAccess,
    UniformAndStorageBuffer8BitAccess, StoragePushConstant8, PhysicalStorageBufferAddresses,
    VariablePointersStorageBuffer, VariablePointers,
    // Arrays of descriptors.
    UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayDynamicIndexing,
    ShaderNonUniform, RuntimeDescriptorArray, UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
    StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
    UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing,
    // Atomics.
    Int64Atomics, AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT, AtomicFloat16MinMaxEXT,
    AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT,
    // Arithmetic.
    DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked, DenormPreserve,
    SignedZeroInfNanPreserve, RoundingModeRTE, ExpectAssumeKHR, ReplicatedCompositesEXT,
    // Subgroups.
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformRotateKHR,
    SubgroupBallotKHR, SubgroupVoteKHR,
    // Images.
    Sampled1D, Image1D, SampledBuffer, ImageBuffer, ImageCubeArray, ImageQuery, ImageGatherExtended,
    StorageImageExtendedFormats, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat, Int64ImageEXT,
    // Fragments.
    DerivativeControl, DemoteToHelperInvocation, SampleRateShading,
];

/// A message that names those of `declared` that we lack.
pub fn complaint(declared: &[u32]) -> Option<String> {
    let describe = |&word: &u32| match Capability::from_u32(word) {
        Some(capability) if SUPPORTED.contains(&capability) => None,
        Some(capability) => Some(format!("`{capability:?}`")),
        None => Some(word.to_string()),
    };
    match &declared.iter().filter_map(describe).collect::<Vec<_>>()[..] {
        [] => None,
        [name] => Some(format!("the capability {name} is not supported")),
        names => Some(format!("the capabilities {} are not supported", names.join(", "))),
    }
}
