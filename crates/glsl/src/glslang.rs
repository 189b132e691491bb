//! The binding of glslang's C interface. The `glslang` crate's own wrapper cannot ask for `OpLine`s.

#![allow(unsafe_code, reason = "glslang is a foreign library")]

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang_sys as sys;

use crate::{comparisons, tokens};

pub struct Include<'a> {
    /// As written in the directive.
    pub name: &'a str,
    /// In quotes, not in angle brackets.
    pub is_local: bool,
    /// 1 in the main text.
    pub depth: usize,
}

/// Gives a name and a text.
pub type Resolver<'a> = &'a mut dyn FnMut(Include) -> Option<(String, String)>;

struct Includer<'a> {
    resolve: Resolver<'a>,
    /// What glslang has been handed.
    kept: Vec<(Box<sys::glsl_include_result_t>, [CString; 2])>,
}

/// Compiles a compute or fragment shader for Vulkan 1.3. A failure is glslang's log.
pub fn compile(text: &str, is_fragment: bool, most_invocations: i32, resolve: Resolver) -> Result<Vec<u32>, String> {
    glslang::Compiler::acquire().ok_or("glslang does not start")?;
    let (code, limits) = (for_c(text), resource_limits(most_invocations));
    let mut includer = Includer { resolve, kept: Vec::new() };
    let rules = sys::glslang_messages_t::SPV_RULES | sys::glslang_messages_t::VULKAN_RULES;
    let input = sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: if is_fragment { sys::glslang_stage_t::Fragment } else { sys::glslang_stage_t::Compute },
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_3,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_6,
        code: code.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: rules | sys::glslang_messages_t::CASCADING_ERRORS,
        // `ResourceLimits` is a transparent wrapper of this struct.
        resource: ptr::from_ref(&limits).cast(),
        callbacks: sys::glsl_include_callbacks_t {
            include_system: Some(include::<false>),
            include_local: Some(include::<true>),
            free_include_result: Some(keep),
        },
        callbacks_ctx: ptr::from_mut(&mut includer).cast(),
    };
    // SAFETY: all that `input` points to outlives the two objects, each of which is deleted once, after its last use.
    unsafe {
        let (shader, program) = (sys::glslang_shader_create(&input), sys::glslang_program_create());
        let words = generate(shader, program, &input);
        sys::glslang_program_delete(program);
        sys::glslang_shader_delete(shader);
        words
    }
}

/// # Safety
/// `shader` is new and made of `input`, and `program` is new.
unsafe fn generate(
    shader: *mut sys::glslang_shader_t,
    program: *mut sys::glslang_program_t,
    input: &sys::glslang_input_t,
) -> Result<Vec<u32>, String> {
    // SAFETY: each step follows the success of the one before; zeros are the default of every option; and the vector
    // has the size that glslang gives.
    unsafe {
        if sys::glslang_shader_preprocess(shader, input) == 0 {
            return Err(owned(sys::glslang_shader_get_info_log(shader)));
        }
        let preprocessed = owned(sys::glslang_shader_get_preprocessed_code(shader));
        let mended = mend(&preprocessed, |text| syntax_tree(text, input))?;
        sys::glslang_shader_set_preprocessed_code(shader, for_c(&mended).as_ptr());
        if sys::glslang_shader_parse(shader, input) == 0 {
            return Err(owned(sys::glslang_shader_get_info_log(shader)));
        }
        sys::glslang_program_add_shader(program, shader);
        if sys::glslang_program_link(program, input.messages.0) == 0 {
            return Err(owned(sys::glslang_program_get_info_log(program)));
        }
        let mut options =
            sys::glslang_spv_options_t { generate_debug_info: true, disable_optimizer: true, ..std::mem::zeroed() };
        sys::glslang_program_SPIRV_generate_with_options(program, input.stage, &mut options);
        let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
        sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
        Ok(words)
    }
}

/// Rewrites what glslang would get wrong in preprocessed text.
fn mend(text: &str, tree_of: impl FnOnce(&str) -> String) -> Result<String, String> {
    let mut tokens = tokens::split(text);
    tokens::part_numbers_from_swizzles(&mut tokens);
    comparisons::copy_operands(&mut tokens, tree_of)?;
    Ok(tokens::join(&tokens))
}

/// # Safety
/// All that `input` points to is alive.
unsafe fn syntax_tree(preprocessed: &str, input: &sys::glslang_input_t) -> String {
    let input = sys::glslang_input_t { messages: input.messages | sys::glslang_messages_t::AST, ..*input };
    // SAFETY: the shader copies the text, and is deleted after its log is copied.
    unsafe {
        let shader = sys::glslang_shader_create(&input);
        sys::glslang_shader_set_preprocessed_code(shader, for_c(preprocessed).as_ptr());
        sys::glslang_shader_parse(shader, &input);
        let tree = owned(sys::glslang_shader_get_info_debug_log(shader));
        sys::glslang_shader_delete(shader);
        tree
    }
}

/// # Safety
/// `text` is a C string.
unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: the caller says so.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

fn resource_limits(side: i32) -> ResourceLimits {
    let mut limits = DEFAULT_LIMITS;
    limits.set_max_compute_work_group_size_x(side);
    limits.set_max_compute_work_group_size_y(side);
    limits.set_max_compute_work_group_size_z(side);
    limits.set_max_samples(32);
    limits
}

/// A NUL would end the text early. As U+FFFD it is an error, unless it is in a comment.
fn for_c(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("no NUL is left")
}

unsafe extern "C" fn include<const IS_LOCAL: bool>(
    context: *mut c_void,
    name: *const c_char,
    _includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: glslang passes a C string, and the context that `compile` gave it, on the thread of that call.
    let (context, name) = unsafe { (&mut *context.cast::<Includer>(), owned(name)) };
    let Some((name, text)) = (context.resolve)(Include { name: &name, is_local: IS_LOCAL, depth }) else {
        return ptr::null_mut();
    };
    let [name, text] = [for_c(&name), for_c(&text)];
    let result = sys::glsl_include_result_t {
        header_name: name.as_ptr(),
        header_data: text.as_ptr(),
        header_length: text.count_bytes(),
    };
    &raw mut *context.kept.push_mut((Box::new(result), [name, text])).0
}

/// The includer frees its results when the compilation is over.
extern "C" fn keep(_: *mut c_void, _: *mut sys::glsl_include_result_t) -> i32 {
    0
}
