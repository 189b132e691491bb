//! What is wrong with a shader gives an error that says so.

use abreast::{Emit, Source};

use crate::support::Folder;

use super::{at_width, bytes_of, compute, glsl_text, noise};

#[track_caller]
fn fails(source: &Source, wanted: &str) -> Option<u32> {
    let error = abreast::compile(source, &at_width(8)).unwrap_err();
    assert!(error.to_string().contains(wanted), "{error}");
    error.diagnostics[0].place.as_ref().map(|place| place.line)
}

#[test]
fn errors_name_their_cause_and_line() {
    let undeclared = "\u{feff}// A comment.\r\n#version 450\r\nvoid main() {\r\n    missing = 1;\r\n}";
    assert_eq!(fails(&Source::text("a.comp", undeclared), "`missing`: undeclared identifier"), Some(4));
    assert_eq!(
        fails(&Source::text("a.wgsl", "@compute @workgroup_size(1)\nfn main() { missing = 1; }"), "missing"),
        Some(2)
    );
    let clock = "#extension GL_ARB_shader_clock : require\nshared uvec2 now; void main() { now = clock2x32ARB(); }";
    assert_eq!(fails(&compute(clock), "the capability `ShaderClockKHR` is not supported"), Some(17));
    let varying =
        "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 colour; void main() { colour = tint; }";
    fails(&Source::text("a.frag", glsl_text(varying)), "the input `tint` has no value");
    fails(&compute("shared float tile[1 << 20]; void main() { tile[0] = 1; }"), "limit of 1024 KiB");
    fails(&Source::text("a.spv", "#version 450"), "magic number");
}

#[test]
fn errors_name_the_variable_or_the_extension() {
    let mut options = at_width(8);
    options.emit = Emit::Header;
    options.shader.settings.constants.insert("COUNT".into(), "0".into());
    for shader in
        ["shared float tile[COUNT]; void main() { tile[0] = 1; }", "void main() { float tile[COUNT]; tile[0] = 1; }"]
    {
        let source = compute(&format!("layout(constant_id = 0) const int COUNT = 1; {shader}"));
        let error = abreast::compile(&source, &options).unwrap_err().to_string();
        assert!(error.contains("an array has a length of 0, in the variable `tile`"), "{error}");
    }
    let newer = "#extension GL_EXT_abort : require\nvoid main() { abortEXT(\"stop\"); }";
    fails(&compute(newer), "`SPV_KHR_abort`");
}

#[test]
fn a_built_in_cannot_be_a_struct() {
    let module = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id
        OpExecutionMode %main LocalSize 1 1 1
        OpName %id "id"
        OpDecorate %id BuiltIn GlobalInvocationId
        %void = OpTypeVoid
        %Main = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %pair = OpTypeVector %uint 2
        %Id = OpTypeStruct %uint %pair
        %IdPointer = OpTypePointer Input %Id
        %Pointer = OpTypePointer Input %uint
        %id = OpVariable %IdPointer Input
        %main = OpFunction %void None %Main
        %entry = OpLabel
        %z = OpAccessChain %Pointer %id %one %one
        OpReturn
        OpFunctionEnd"#;
    let folder = Folder::with(&[("a.s", module)]);
    folder.run("spirv-as a.s -o a.spv");
    folder.fails("abreast a.spv -o a.o", "this type of `id` is not supported");
}

#[test]
fn an_id_is_defined_once() {
    let shader = "shared uint one; shared uint many[4]; void main() { many[gl_LocalInvocationIndex] = one; }";
    let mut words = abreast_glsl::glslang::compile(&glsl_text(shader), false, 64, &mut |_| None).unwrap();
    let (variable, workgroup) = (4 << 16 | 59, 4);
    let ids: Vec<usize> =
        (2..words.len() - 1).filter(|&at| words[at - 2] == variable && words[at + 1] == workgroup).collect();
    words[ids[1]] = words[ids[0]];
    fails(&Source::text("twice.spv", bytes_of(&words)), "is defined twice");
}

const VICTIM: &str = "layout(local_size_x = 12) in;
    layout(constant_id = 0) const int COUNT = 3;
    struct Item { vec3 place; mat2 turn; };
    layout(binding = 0) buffer Items { uint total; Item items[]; };
    layout(binding = 1) uniform sampler2D picture;
    layout(binding = 2, rgba8) uniform image2D canvas;
    layout(binding = 3) uniform samplerCubeShadow shade;
    layout(binding = 4) buffer Page { float words[70]; };
    shared float tile[COUNT * 4];
    float pick(inout uint n) { switch (n++) { case 0: return 1; case 1: n = 4; default: return float[](1, 2, 3)[n]; } }
    void main() {
        uint i = gl_GlobalInvocationID.x;
        for (int k = 0; k < COUNT && items[i].place.x > 0; k++) { tile[i] = pick(i); barrier(); }
        vec2 at = inverse(items[i].turn) * normalize(items[i].place).xy;
        imageStore(canvas, ivec2(at), textureLod(picture, at, 0) * subgroupInclusiveAdd(tile[3]));
        float own[70] = words;
        own[i] = textureGather(shade, items[i].place, own[3]).x;
        words = own;
        atomicMax(total, packHalf2x16(at) % i);
    }";

/// With debug assertions, the IR of each that is taken is verified too.
#[test]
fn no_damaged_module_causes_a_panic() {
    let words = abreast_glsl::glslang::compile(&glsl_text(VICTIM), false, 64, &mut |_| None).unwrap();
    let count = std::env::var("ABREAST_SHADER_PROGRAMS").map_or(300, |count| count.parse::<usize>().unwrap() * 50);
    let (mut options, mut noise) = (at_width(4), noise(9));
    options.emit = Emit::Header;
    let is_refused = |_: &usize| {
        let (mut damaged, [place, kind, value]) = (words.clone(), [(); 3].map(|()| noise.next().unwrap()));
        let word = &mut damaged[place as usize % words.len()];
        *word = [value % words[3], word.wrapping_add(value % 5).wrapping_sub(2), *word ^ 1 << (value % 32), 0]
            [kind as usize % 4];
        abreast::compile(&Source::text("damaged.spv", bytes_of(&damaged)), &options).is_err()
    };
    assert!((count / 3..count).contains(&(0..count).filter(is_refused).count()));
}
