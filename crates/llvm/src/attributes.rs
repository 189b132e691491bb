//! What the target and the options ask of each function and of the module, and the hints on branches.

use abreast_ir::{Function, Unroll};
use abreast_target::{Arch, ObjectFormat, Os, Target};
use inkwell::attributes::AttributeLoc;
use inkwell::comdat::ComdatSelectionKind;
use inkwell::llvm_sys::core;
use inkwell::module::FlagBehavior;
use inkwell::values::{AsValueRef, FunctionValue, InstructionValue};

use crate::builder::Builder;
use crate::{OptLevel, Options, Pic, StackProtector, machine};

pub fn add_flags(builder: &Builder, function: FunctionValue, flags: &[&str]) {
    for flag in flags {
        function.add_attribute(AttributeLoc::Function, builder.flag(flag));
    }
}

fn add_text(builder: &Builder, function: FunctionValue, key: &str, value: &str) {
    function.add_attribute(AttributeLoc::Function, builder.context.create_string_attribute(key, value));
}

/// Each function names its own target, so that one module can hold several and LLVM text compiles as it stands.
pub fn set_target(builder: &Builder, function: FunctionValue, target: &Target) {
    add_text(builder, function, "target-cpu", machine::cpu(target));
    add_text(builder, function, "tune-cpu", machine::tuning(target));
    add_text(builder, function, "target-features", &machine::feature_list(target));
    if target.isa.is_x86() {
        // Left alone, LLVM splits 512-bit vectors in two on most processors.
        let bits = (target.register_bytes() * 8).to_string();
        add_text(builder, function, "prefer-vector-width", &bits);
        add_text(builder, function, "min-legal-vector-width", &bits);
    }
    add_flags(builder, function, &["nounwind"]);
    // Debuggers and profilers walk the stack by these tables, and 64-bit Windows requires them.
    const ASYNCHRONOUS: u64 = 2;
    function.add_attribute(AttributeLoc::Function, builder.attribute("uwtable", ASYNCHRONOUS));
}

pub fn configure_definition(builder: &Builder, function: FunctionValue, target: &Target, options: &Options) {
    set_target(builder, function, target);
    let flags = [
        (options.opt_level == OptLevel::Size, "optsize"),
        (options.sanitize_address, "sanitize_address"),
        (options.stack_protector == StackProtector::On, "ssp"),
        (options.stack_protector == StackProtector::Strong, "sspstrong"),
        (options.stack_protector == StackProtector::All, "sspreq"),
    ];
    add_flags(
        builder,
        function,
        &flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag)).collect::<Vec<_>>(),
    );
    if options.keep_frame_pointer || options.sanitize_address {
        add_text(builder, function, "frame-pointer", "all");
    } else if target.arch == Arch::Aarch64 && target.os != Os::Linux {
        // The ABIs of Apple and Windows on AArch64 keep a chain of frames.
        add_text(builder, function, "frame-pointer", "non-leaf");
    }
    if !matches!(target.os, Os::Windows | Os::Web) {
        // A large frame must not step over the page that guards the stack. On Windows, LLVM always calls `__chkstk`.
        add_text(builder, function, "probe-stack", "inline-asm");
    }
    if options.function_sections {
        give_own_section(builder, function, target.os.object_format());
    }
}

/// LLVM aligns the slots of spilled AVX registers only in a function that has a frame pointer. One that straddles two pages
/// makes a loop three times as slow.
pub fn align_spills(builder: &Builder, declared: FunctionValue, function: &Function, target: &Target) {
    let types = function.all_insts().into_iter().flat_map(|inst| &function[inst].results).map(|&it| function.ty(it));
    let registers: u32 = types.map(|ty| ty.lanes * ty.scalar.bits() / 256).sum();
    if target.register_bytes() > 16 && registers > 4 * target.register_count() {
        add_text(builder, declared, "frame-pointer", "all");
    }
}

fn give_own_section(builder: &Builder, function: FunctionValue, format: ObjectFormat) {
    let name = function.get_name().to_string_lossy();
    match format {
        ObjectFormat::Elf => function.set_section(Some(&format!(".text.{name}"))),
        ObjectFormat::Coff => {
            let comdat = builder.module.get_or_insert_comdat(&name);
            comdat.set_selection_kind(ComdatSelectionKind::NoDuplicates);
            function.as_global_value().set_comdat(comdat);
        }
        // Their linkers already split sections at each symbol.
        ObjectFormat::MachO | ObjectFormat::Wasm => {}
    }
}

pub fn configure_module(builder: &Builder, target: &Target, options: &Options) {
    builder.module.set_source_file_name(&options.source_name);
    if machine::is_pic(target, options) {
        set_module_flag(builder, "PIC Level", if options.pic == Pic::Small { 1 } else { 2 });
    }
    if target.os == Os::Windows && builder.module.get_function("fprintf").is_some() {
        // Microsoft's C library has `fprintf` as a symbol only in this library.
        let option = builder.context.metadata_string("/DEFAULTLIB:legacy_stdio_definitions.lib");
        let options = builder.context.metadata_node(&[option.into()]);
        builder.module.add_global_metadata("llvm.linker.options", &options).expect("a metadata node");
    }
}

pub fn set_module_flag(builder: &Builder, name: &str, value: u32) {
    builder.module.add_basic_value_flag(name, FlagBehavior::Warning, builder.i32(value));
}

pub fn weigh_branch<'c>(builder: &Builder<'c, '_>, branch: InstructionValue<'c>, is_likely_taken: bool) {
    let [taken, not_taken] =
        if is_likely_taken { [1000, 1] } else { [1, 1000] }.map(|weight| builder.i32(weight).into());
    builder.annotate(branch, "prof", &[builder.context.metadata_string("branch_weights").into(), taken, not_taken]);
}

/// Puts a loop's wish on the branch back to its start.
pub fn ask_to_unroll<'c>(builder: &Builder<'c, '_>, branch: InstructionValue<'c>, unroll: Unroll) {
    let context = builder.context;
    let text = |text| context.metadata_string(text).into();
    let wish = match unroll {
        Unroll::Auto => return,
        Unroll::Never => context.metadata_node(&[text("llvm.loop.unroll.disable")]),
        Unroll::Fully => context.metadata_node(&[text("llvm.loop.unroll.full")]),
        Unroll::By(count) => context.metadata_node(&[text("llvm.loop.unroll.count"), builder.i32(count).into()]),
    };
    let node = context.metadata_node(&[text("self"), wish.into()]);
    branch.set_metadata(node, context.get_kind_id("llvm.loop")).expect("a metadata node");
    // SAFETY: the node is live and has a first operand, where LLVM wants a loop's node to name itself.
    unsafe {
        core::LLVMReplaceMDNodeOperandWith(node.as_value_ref(), 0, core::LLVMValueAsMetadata(node.as_value_ref()))
    };
}
