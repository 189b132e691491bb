//! The capabilities and extensions that a module may declare.

use spirv::Capability::{self, *};
use spirv::Op;

use crate::Spirv;

#[rustfmt::skip]
const SUPPORTED: &[Capability] = &[
    Matrix, Shader, Float16, Float64, Int8, Int16, Int64, VulkanMemoryModel, VulkanMemoryModelDeviceScope,
    // Memory.
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageBuffer8BitAccess,
    UniformAndStorageBuffer8BitAccess, StoragePushConstant8, PhysicalStorageBufferAddresses,
    VariablePointersStorageBuffer, VariablePointers, WorkgroupMemoryExplicitLayoutKHR,
    WorkgroupMemoryExplicitLayout8BitAccessKHR, WorkgroupMemoryExplicitLayout16BitAccessKHR,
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
    CooperativeMatrixKHR,
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformRotateKHR,
    SubgroupBallotKHR, SubgroupVoteKHR,
    // Images.
    Sampled1D, Image1D, SampledBuffer, ImageBuffer, ImageCubeArray, ImageQuery, ImageGatherExtended,
    StorageImageExtendedFormats, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat, Int64ImageEXT,
    SampledCubeArray, StorageImageMultisample, ImageMSArray,
    // Fragments.
    DerivativeControl, DemoteToHelperInvocation, SampleRateShading,
];

/// Less their `SPV_` and their vendor.
const SUPPORTED_EXTENSIONS: &str = "16bit_storage 8bit_storage cooperative_matrix decorate_string demote_to_helper_invocation \
    descriptor_indexing expect_assume float_controls hlsl_functionality1 integer_dot_product maximal_reconvergence \
    no_integer_wrap_decoration non_semantic_info physical_storage_buffer relaxed_extended_instruction \
    replicated_composites shader_atomic_float16_add shader_atomic_float_add shader_atomic_float_min_max \
    shader_image_int64 storage_buffer_storage_class subgroup_rotate subgroup_uniform_control_flow subgroup_vote \
    terminate_invocation user_type variable_pointers vulkan_memory_model workgroup_memory_explicit_layout";

/// What a module declares and we lack. It is known even if the rest of the module cannot be read.
#[derive(Default)]
pub struct Requirements {
    capabilities: Vec<String>,
    extensions: Vec<String>,
}

impl Requirements {
    pub fn of(spirv: &Spirv) -> Requirements {
        let mut lacked = Requirements::default();
        for (opcode, operands) in spirv.raw_instructions().map_while(Result::ok) {
            match (Op::from_u32(opcode), operands.get(0)) {
                (Some(Op::Capability), Some(word)) => match Capability::from_u32(word) {
                    Some(capability) if SUPPORTED.contains(&capability) => {}
                    Some(capability) => lacked.capabilities.push(format!("`{capability:?}`")),
                    None => lacked.capabilities.push(word.to_string()),
                },
                (Some(Op::Extension), _) if !is_supported(&operands.string()) => {
                    lacked.extensions.push(format!("`{}`", operands.string().escape_debug()));
                }
                _ => {}
            }
        }
        lacked
    }

    /// The error of a module that has a capability which we lack.
    pub fn complaint(&self) -> Option<String> {
        let message = not_supported("capability", "capabilities", &self.capabilities)?;
        Some(if self.extensions.is_empty() {
            message
        } else {
            format!("{message}; the shader needs {}", self.extensions.join(", "))
        })
    }

    /// A likely cause of another error. An extension is no error in itself, as a module need not use it.
    pub fn hint(&self) -> Option<String> {
        not_supported("extension", "extensions", &self.extensions)
    }
}

fn is_supported(extension: &str) -> bool {
    let name = extension.splitn(3, '_').nth(2);
    extension == "SPV_KHR_shader_ballot" || SUPPORTED_EXTENSIONS.split_whitespace().any(|it| Some(it) == name)
}

fn not_supported(one: &str, several: &str, names: &[String]) -> Option<String> {
    match names {
        [] => None,
        [name] => Some(format!("the {one} {name} is not supported")),
        names => Some(format!("the {several} {} are not supported", names.join(", "))),
    }
}
