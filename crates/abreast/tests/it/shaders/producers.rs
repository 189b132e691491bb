//! What compilers of shaders write, and what programs do with it, beyond the plain cases.

use super::{at_width, bytes_of, compute, dispatch, floats_of, glsl_text, load, words_of};
use crate::support::Folder;

#[test]
fn a_subgroup_barrier_keeps_a_subgroup_together() {
    let shader = "layout(local_size_x = 4, local_size_y = 2) in;
        layout(binding = 0) coherent buffer Data { uint data[]; };
        shared uint tile[8];
        void main() {
            uint i = gl_LocalInvocationIndex;
            PLACE = 100 + i;
            subgroupBarrier();
            i ^= 4;
            data[i ^ 4] = PLACE;
        }";
    for (place, flag) in [("data[8 + i]", ""), ("tile[i]", "--check")] {
        let folder = Folder::with(&[("a.comp", &glsl_text(&shader.replace("PLACE", place)))]);
        folder.write("in", [0; 64]);
        folder.run(&format!("abreast run a.comp --width 8 --groups 1 --bind data=in --save data=out {flag}"));
        assert_eq!(words_of(&folder.read("out"))[..8], [104, 105, 106, 107, 100, 101, 102, 103]);
    }
}

#[test]
fn a_volatile_load_is_made_each_time() {
    let wait = "void main() { while (FLAG == 0) {} }";
    let of_model = "#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) volatile buffer Data { uint flag; };\n#define FLAG flag\n";
    let of_reference = "layout(buffer_reference) volatile buffer Data { uint flag; };
        layout(push_constant) uniform Push { Data data; };\n#define FLAG data.flag\n";
    for declarations in [of_model, of_reference] {
        let folder = Folder::with(&[("a.comp", &glsl_text(&format!("{declarations}{wait}")))]);
        assert!(folder.run("abreast a.comp --emit-ir -o -").contains("fence"), "{declarations}");
    }
}

#[test]
fn sines_stay_within_one() {
    let shader = "layout(local_size_x = 4) in; layout(binding = 0) buffer Data { float x[]; };
        void main() { uint i = gl_LocalInvocationIndex; x[i] = i < 2 ? sin(x[i]) : cos(x[i]); }";
    let results =
        dispatch(&load(&compute(shader), &at_width(4)), [1; 3], &[&[3e9f32, 1e20, 3e9, 1e20].map(f32::to_bits)]);
    assert!(floats_of(&results[0]).iter().all(|it| it.abs() <= 1.0), "{results:?}");
}

#[test]
fn debug_information_changes_nothing() {
    let module = r#"OpCapability Shader
        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %data
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Data Block
        OpMemberDecorate %Data 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %Main = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %Data = OpTypeStruct %uint
        %Pointer = OpTypePointer StorageBuffer %Data
        %data = OpVariable %Pointer StorageBuffer
        %none = OpExtInst %void %debug DebugInfoNone
        %main = OpFunction %void None %Main
        %entry = OpLabel
        %declared = OpExtInst %void %debug DebugDeclare %none %data %none
        OpReturn
        %after = OpExtInst %void %debug DebugNoScope
        OpFunctionEnd"#;
    let explained = Folder::with(&[("a.s", module)]).run("spirv-as a.s -o a.spv && abreast explain a.spv");
    assert!(explained.contains("0.0: a buffer, read"), "{explained}");
}

#[test]
fn images_of_two_kinds_may_share_a_binding() {
    let shader = "layout(binding = 0) buffer Data { uint sum; };
        layout(binding = 1) uniform sampler2D reals[];
        layout(binding = 1) uniform usampler2D wholes[];
        void main() { sum = uint(255 * texelFetch(reals[0], ivec2(0), 0).g) + texelFetch(wholes[sum], ivec2(0), 0).r; }";
    let folder = Folder::with(&[("a.comp", &glsl_text(shader))]);
    folder.write("whole", bytes_of(&[1]));
    folder.write("real", [0, 255, 0, 0]);
    let bindings =
        "--format reals=rgba8 --format wholes=r32ui --bind sum=whole --bind 'reals[0]=real' --bind 'wholes[1]=whole'";
    folder.run(&format!("abreast run a.comp --groups 1 --size 1x1 {bindings} --save sum=out"));
    assert_eq!(words_of(&folder.read("out"))[0], 256);
    folder.fails("abreast a.comp --format hole=r32ui -o a.o", "no resource `hole`");
}

#[test]
fn a_function_takes_no_name_of_the_c_library() {
    let shader = "@compute @workgroup_size(1) fn main() {}";
    let folder = Folder::with(&[("tanh.comp.wgsl", shader), ("blur.x.wgsl", shader)]);
    assert!(folder.run("abreast tanh.comp.wgsl -h -").contains("void tanh_shader("));
    assert!(folder.run("abreast blur.x.wgsl -I '' '' -h -").contains("void blur_x("));
}

#[test]
fn a_binding_that_is_not_used_comes_back_as_it_was() {
    let shader = "@group(0) @binding(3) var<storage> x: u32; @compute @workgroup_size(1) fn main() {}";
    let folder = Folder::with(&[("a.wgsl", shader), ("in", "abcd")]);
    assert!(
        folder.run("abreast run a.wgsl --groups 1 --bind 0.3=in --save 0.3=out 2>&1").contains("does not use `0.3`")
    );
    assert_eq!(folder.text("out"), "abcd");
}

#[test]
fn an_array_of_other_numbers_gets_a_warning() {
    let shader = |ty| {
        format!(
            "@group(0) @binding(0) var<storage> x: array<{ty}>; @compute @workgroup_size(1) fn main() {{ let y = x[0]; }}"
        )
    };
    let folder = Folder::with(&[("whole.wgsl", &shader("u32")), ("real.wgsl", &shader("f32")), ("in", "abcd")]);
    assert_eq!(folder.run("abreast run whole.wgsl --groups 1 --bind x=in --save x=a.npy 2>&1"), "");
    let log = folder.run("abreast run real.wgsl --groups 1 --bind x=a.npy 2>&1");
    assert!(log.contains("holds 32-bit floats, and gets the bytes of 32-bit integers"), "{log}");
}
