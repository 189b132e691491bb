//! The choices that shape generated code, apart from the target.

#[derive(Clone, Debug)]
pub struct Options {
    pub opt_level: OptLevel,
    pub pic: Pic,
    pub code_model: CodeModel,
    pub function_sections: bool,
    pub keep_frame_pointer: bool,
    pub stack_protector: StackProtector,
    pub debug_info: Option<DebugInfo>,
    /// On Windows, exports every visible function from the DLL.
    pub dllexport: bool,
    /// The least version of macOS or iOS, such as `11.0`, in place of the usual one. Empty to name none.
    pub darwin_version_min: Option<String>,
    pub intel_syntax: bool,
    /// Lets a multiplication and an addition become one fused instruction.
    pub contract: bool,
    pub unroll_loops: bool,
    pub fast_math: FastMath,
    /// Flushes subnormal numbers to zero for the duration of each call from C.
    pub reset_ftz_daz: bool,
    pub sanitize_address: bool,
    /// The name of the main source file, for the object's symbol table and debug information.
    pub source_name: String,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            opt_level: OptLevel::Speed,
            pic: Pic::None,
            code_model: CodeModel::Small,
            function_sections: false,
            keep_frame_pointer: false,
            stack_protector: StackProtector::None,
            debug_info: None,
            dllexport: false,
            darwin_version_min: None,
            intel_syntax: false,
            contract: true,
            unroll_loops: true,
            fast_math: FastMath::Off,
            reset_ftz_daz: false,
            sanitize_address: false,
            source_name: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Object,
    Assembly,
    /// With LLVM's notes, such as those on spills.
    CommentedAssembly,
    LlvmText,
    Bitcode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptLevel {
    None,
    Size,
    Speed,
}

/// Position-independent code, by the size of the global offset table that it allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pic {
    None,
    Small,
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeModel {
    Small,
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackProtector {
    None,
    /// Functions with large arrays.
    On,
    /// Functions with any array, or that take the address of a variable.
    Strong,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// Without a version, Windows gets CodeView and the others their usual DWARF.
    pub dwarf_version: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastMath {
    Off,
    /// Division may become multiplication by a reciprocal.
    Legacy,
    /// Also reassociates, and ignores the sign of zero.
    Balanced,
    /// Also assumes that there is no NaN and no infinity.
    Aggressive,
}
