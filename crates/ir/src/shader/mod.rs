//! What ties a shader's variables to the world outside.

mod op;

pub use op::ShaderOp;

use crate::{GlobalData, Linkage, MemType, Mode, Module, Scalar};

/// A shader as its reader hands it on: a module in lane form, with no width yet, that may hold [`ShaderOp`]s.
///
/// [`Shader::INVOCATION`] is the code of one invocation. No function is recursive, and one without a body is a math
/// routine. An invocation's own variables are locals, or globals of [`Mode::Global`].
///
/// Lowering adds [`Shader::PROLOGUE`], which takes the address of the bindings and gives the invocation's arguments,
/// all that is the same for a whole dispatch: addresses, counts of elements, push constants.
#[derive(Clone, Debug)]
pub struct Shader {
    pub module: Module,
    pub stage: Stage,
}

impl Shader {
    pub const PROLOGUE: &str = "shader.prologue";
    pub const INVOCATION: &str = "shader.invocation";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute { workgroup_size: [u32; 3] },
    Fragment { samples: u32 },
}

/// What a global of [`crate::Mode::SystemValue`] stands for. The global has the value's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemValue {
    WorkgroupCount,
    WorkgroupId,
    LocalId,
    LocalIndex,
    GlobalId,
    SubgroupSize,
    SubgroupCount,
    SubgroupId,
    Lane,
    EqMask,
    GeMask,
    GtMask,
    LeMask,
    LtMask,
    FragCoord,
    SampleMaskIn,
    /// An output.
    SampleMask,
    /// An output.
    Colour,
    /// Whether a fragment only feeds derivatives. Discarding stores `true`.
    Helper,
}

/// The value, its name, its scalar, and its length if it is an array.
const SYSTEM_VALUES: [(SystemValue, &str, Scalar, Option<u64>); 19] = [
    (SystemValue::WorkgroupCount, "workgroup_count", Scalar::I32, Some(3)),
    (SystemValue::WorkgroupId, "workgroup_id", Scalar::I32, Some(3)),
    (SystemValue::LocalId, "local_id", Scalar::I32, Some(3)),
    (SystemValue::LocalIndex, "local_index", Scalar::I32, None),
    (SystemValue::GlobalId, "global_id", Scalar::I32, Some(3)),
    (SystemValue::SubgroupSize, "subgroup_size", Scalar::I32, None),
    (SystemValue::SubgroupCount, "subgroup_count", Scalar::I32, None),
    (SystemValue::SubgroupId, "subgroup_id", Scalar::I32, None),
    (SystemValue::Lane, "lane", Scalar::I32, None),
    (SystemValue::EqMask, "eq_mask", Scalar::I32, Some(4)),
    (SystemValue::GeMask, "ge_mask", Scalar::I32, Some(4)),
    (SystemValue::GtMask, "gt_mask", Scalar::I32, Some(4)),
    (SystemValue::LeMask, "le_mask", Scalar::I32, Some(4)),
    (SystemValue::LtMask, "lt_mask", Scalar::I32, Some(4)),
    (SystemValue::FragCoord, "frag_coord", Scalar::F32, Some(4)),
    (SystemValue::SampleMaskIn, "sample_mask_in", Scalar::I32, Some(1)),
    (SystemValue::SampleMask, "sample_mask", Scalar::I32, Some(1)),
    (SystemValue::Colour, "colour", Scalar::F32, Some(4)),
    (SystemValue::Helper, "helper", Scalar::Bool, None),
];

impl SystemValue {
    pub fn name(self) -> &'static str {
        SYSTEM_VALUES[self as usize].1
    }

    pub fn scalar(self) -> Scalar {
        SYSTEM_VALUES[self as usize].2
    }

    /// The number of elements, if it is a vector or an array.
    pub fn length(self) -> Option<u64> {
        SYSTEM_VALUES[self as usize].3
    }

    pub fn of(global: &GlobalData) -> Option<SystemValue> {
        let row = SYSTEM_VALUES.iter().find(|row| global.mode == Mode::SystemValue && row.1 == global.name);
        row.map(|row| row.0)
    }

    pub fn is_same_in_workgroup(self) -> bool {
        matches!(self, Self::WorkgroupCount | Self::WorkgroupId | Self::SubgroupSize | Self::SubgroupCount)
    }

    pub fn declaration(self) -> GlobalData {
        let (scalar, bytes) = (MemType::value(self.scalar()), self.scalar().bits().div_ceil(8));
        let ty = self.length().map_or(scalar.clone(), |length| MemType::array(scalar, length, bytes.into()));
        let ty = if self.is_same_in_workgroup() { ty } else { ty.per_lane() };
        GlobalData {
            initialiser: None,
            linkage: Linkage::External,
            ..GlobalData::new(self.name(), Mode::SystemValue, ty, bytes)
        }
    }
}
