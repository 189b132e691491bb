//! Shaders, each against a model in Rust.

mod ahead_of_time;
mod arithmetic;
mod barriers;
mod checked;
mod command_line;
mod glsl;
mod images;
mod invalid;
mod memory;
mod producers;
mod scaling;
mod sharing;
mod subgroups;
mod wgsl;

use abreast::shader::{Descriptor, Kernel, Slot, Width};
use abreast::{Options, Source, Target};

const EXTENSIONS: [&str; 14] = [
    "GL_KHR_shader_subgroup_arithmetic",
    "GL_KHR_shader_subgroup_ballot",
    "GL_KHR_shader_subgroup_clustered",
    "GL_KHR_shader_subgroup_quad",
    "GL_KHR_shader_subgroup_shuffle",
    "GL_KHR_shader_subgroup_shuffle_relative",
    "GL_KHR_shader_subgroup_vote",
    "GL_EXT_buffer_reference",
    "GL_EXT_integer_dot_product",
    "GL_EXT_nonuniform_qualifier",
    "GL_EXT_scalar_block_layout",
    "GL_EXT_shader_atomic_float",
    "GL_EXT_shader_atomic_int64",
    "GL_EXT_shader_explicit_arithmetic_types",
];

fn glsl_text(body: &str) -> String {
    let extensions: String = EXTENSIONS.iter().map(|name| format!("#extension {name} : require\n")).collect();
    let text = format!("#version 460\n{extensions}{body}");
    if let Some(folder) = std::env::var_os("ABREAST_SPIRV_CORPUS") {
        save_spirv(&text, folder.as_ref());
    }
    text
}

/// Seeds for `scripts/fuzz-parser`.
fn save_spirv(text: &str, folder: &std::path::Path) {
    let compile = |is_fragment| abreast_glsl::glslang::compile(text, is_fragment, 1024, &mut |_| None);
    if let Ok(words) = compile(!text.contains("local_size")).or_else(|_| compile(false)) {
        std::fs::write(folder.join(format!("{}.spv", words.len())), bytes_of(&words)).unwrap();
    }
}

fn compute(body: &str) -> Source {
    Source::text("test.comp", glsl_text(body))
}

fn for_target(target: Target) -> Options {
    let mut options = Options::default();
    options.targets.push(target);
    options.shader.width = Width::OfTarget;
    options
}

fn at_width(width: u32) -> Options {
    for_target(Target::host().with_width(width))
}

#[track_caller]
fn load(source: &Source, options: &Options) -> Kernel {
    abreast::shader::load(source, options).unwrap_or_else(|error| panic!("{error}"))
}

/// Puts descriptors, which are given in the order of their bindings, in the order of the kernel's resources.
fn by_binding<'a>(kernel: &Kernel, mut descriptors: Vec<Vec<Descriptor<'a>>>) -> Vec<Vec<Descriptor<'a>>> {
    let take = |slot| match slot {
        Slot::Binding { binding, .. } => descriptors.get_mut(binding as usize).map(std::mem::take).unwrap_or_default(),
        Slot::PushConstants => Vec::new(),
    };
    kernel.interface.resources.iter().map(|resource| resource.slot).map(take).collect()
}

/// Runs a shader whose bindings, from 0 up, are these buffers.
#[track_caller]
fn dispatch(kernel: &Kernel, groups: [u32; 3], buffers: &[&[u32]]) -> Vec<Vec<u32>> {
    let mut buffers: Vec<Vec<u8>> = buffers.iter().map(|words| bytes_of(words)).collect();
    let descriptors = buffers.iter_mut().map(|bytes| vec![Descriptor::Buffer(bytes)]).collect();
    kernel.dispatch(&mut by_binding(kernel, descriptors), groups).unwrap();
    buffers.iter().map(|bytes| words_of(bytes)).collect()
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn floats_of(words: &[u32]) -> Vec<f32> {
    words.iter().copied().map(f32::from_bits).collect()
}

/// The same numbers for the same seed.
fn noise(seed: u32) -> impl Iterator<Item = u32> {
    let states =
        std::iter::successors(Some(u64::from(seed)), |it| Some(it.wrapping_mul(6364136223846793005).wrapping_add(1)));
    states.skip(2).map(|state| (state >> 32) as u32)
}

/// Checks columns of results, each against the expression that made it.
#[track_caller]
fn assert_columns(results: &[u32], expressions: &[&str], model: impl Fn(usize, usize) -> Option<u32>) {
    for (position, &result) in results.iter().enumerate() {
        let (row, column) = (position / expressions.len(), position % expressions.len());
        assert_eq!(result, model(row, column).unwrap_or(result), "`{}` in invocation {row}", expressions[column]);
    }
}

/// Statements that store each expression to `results[i][column]`.
fn store_columns(expressions: &[&str]) -> String {
    expressions.iter().enumerate().map(|(column, it)| format!("results[i][{column}] = uint({it});\n")).collect()
}
