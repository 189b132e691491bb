//! A target in LLVM's terms, and the output of a finished module.

use std::ffi::CStr;
use std::ptr;
use std::sync::{Mutex, Once, PoisonError};

use abreast_base::{Diagnostic, Span};
use abreast_target::{Arch, Feature, Isa, Os, Target};
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::{support::LLVMParseCommandLineOptions, target as registry};
use inkwell::module::Module;
use inkwell::targets::{self, FileType, RelocMode, TargetMachine, TargetTriple};

use crate::guard::failure;
use crate::{CodeModel, OptLevel, Options, Output, Pic, features};

pub fn create(target: &Target, options: &Options) -> Result<TargetMachine, Diagnostic> {
    if options.code_model == CodeModel::Large && target.arch == Arch::Aarch64 && is_pic(target, options) {
        return Err(Diagnostic::error(Span::NONE, "AArch64 has no large code model for position-independent code"));
    }
    if options.code_model == CodeModel::Large && (target.arch == Arch::X86 || target.isa == Isa::Wasm) {
        let arch = if target.arch == Arch::X86 { "32-bit x86" } else { "WebAssembly" };
        return Err(Diagnostic::error(Span::NONE, format!("{arch} has no large code model")));
    }
    initialise();
    let triple = TargetTriple::create(&triple(target, options));
    let level = if options.opt_level == OptLevel::None { OptimizationLevel::None } else { OptimizationLevel::Default };
    let relocation = if is_pic(target, options) { RelocMode::PIC } else { RelocMode::Default };
    let code_model = match options.code_model {
        CodeModel::Small => targets::CodeModel::Small,
        CodeModel::Large => targets::CodeModel::Large,
    };
    let backend = targets::Target::from_triple(&triple).map_err(failure)?;
    with_syntax(options.intel_syntax, || {
        backend.create_target_machine(&triple, cpu(target), &feature_list(target), level, relocation, code_model)
    })
    .ok_or_else(|| failure(format!("there is no machine for {target}")))
}

pub fn emit(module: &Module, machine: &TargetMachine, output: Output) -> Result<Vec<u8>, Diagnostic> {
    let file_type = match output {
        Output::LlvmText | Output::Bitcode => return Ok(emit_ir(module, output)),
        Output::Object => FileType::Object,
        Output::Assembly | Output::CommentedAssembly => FileType::Assembly,
    };
    machine.set_asm_verbosity(output == Output::CommentedAssembly);
    Ok(machine.write_to_memory_buffer(module, file_type).map_err(failure)?.as_slice().to_vec())
}

/// Text if that is asked for, and otherwise bitcode.
pub fn emit_ir(module: &Module, output: Output) -> Vec<u8> {
    match output {
        Output::LlvmText => module.print_to_string().to_bytes().to_vec(),
        _ => module.write_bitcode_to_memory().as_slice().to_vec(),
    }
}

pub fn is_pic(target: &Target, options: &Options) -> bool {
    match target.os {
        Os::Windows => false,
        Os::MacOs | Os::Ios => true,
        Os::Web => options.pic != Pic::None,
        // On 64-bit processors it costs next to nothing, and links into any kind of program.
        Os::Linux | Os::Android | Os::FreeBsd => {
            options.pic != Pic::None || (target.pointer_bits() == 64 && options.code_model == CodeModel::Small)
        }
    }
}

fn triple(target: &Target, options: &Options) -> String {
    let is_apple = matches!(target.os, Os::MacOs | Os::Ios);
    let arch = match target.arch {
        Arch::X86 => "i686",
        Arch::X86_64 => "x86_64",
        Arch::Aarch64 if is_apple => "arm64",
        Arch::Aarch64 | Arch::Wasm32 | Arch::Wasm64 => target.arch.name(),
    };
    let (system, usual_version) = match target.os {
        Os::Linux => ("unknown-linux-gnu", ""),
        Os::Android => ("unknown-linux-android", ""),
        Os::FreeBsd => ("unknown-freebsd", ""),
        Os::Windows => ("pc-windows-msvc", ""),
        Os::MacOs => ("apple-macosx", if target.arch.is_x86() { "10.12" } else { "11.0" }),
        Os::Ios => ("apple-ios", "12.0"),
        // Its objects link with those for WASI too.
        Os::Web => ("unknown-unknown", ""),
    };
    let version = options.darwin_version_min.as_deref().filter(|_| is_apple).unwrap_or(usual_version);
    format!("{arch}-{system}{version}")
}

/// The processor whose instructions may be used besides those of [`feature_list`].
pub fn cpu(target: &Target) -> &'static str {
    match target.arch {
        Arch::X86 => "pentium4",
        Arch::X86_64 => "x86-64",
        Arch::Wasm32 | Arch::Wasm64 => "mvp",
        Arch::Aarch64 => target.cpu.map_or("generic", |cpu| cpu.name()),
    }
}

/// The processor for which instructions are chosen and scheduled.
pub fn tuning(target: &Target) -> &'static str {
    let usual = match target.isa {
        Isa::Neon | Isa::Sse2 | Isa::Sse41 | Isa::Sse42 => "generic",
        Isa::Wasm => "mvp",
        Isa::Avx => "sandybridge",
        Isa::Avx2 | Isa::Avx2Vnni => "x86-64-v3",
        Isa::Avx512Skx => "x86-64-v4",
        Isa::Avx512Icl => "icelake-server",
        Isa::Avx512Spr | Isa::Avx512Gnr | Isa::Avx10Nvl | Isa::Avx10Dmr => "sapphirerapids",
    };
    target.cpu.map_or(usual, |cpu| cpu.name())
}

pub fn feature_list(target: &Target) -> String {
    match target.isa {
        // LLVM uses the others only for their intrinsics.
        Isa::Neon => return "+neon,+crc,+aes,+sha2".to_owned(),
        // Without `atomics`, LLVM makes plain accesses of them, and no program with threads could link the object.
        Isa::Wasm => {
            return "+simd128,+atomics,+bulk-memory,+mutable-globals,+nontrapping-fptoint,+sign-ext".to_owned();
        }
        _ => {}
    }
    let names = features::flags(target.isa).map(|(name, ..)| name).filter(|name| !name.is_empty());
    // Legalisation leaves a gather only where it wants the instruction.
    let names = names.chain(target.has(Feature::Avx2).then_some("fast-gather"));
    names.map(|name| format!("+{name}")).collect::<Vec<_>>().join(",")
}

/// Sets LLVM up, once. It registers only the parts that are used, so that a static link leaves out the rest.
pub fn initialise() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: these take no arguments, and no other thread uses the registry before they return.
        unsafe {
            registry::LLVMInitializeX86TargetInfo();
            registry::LLVMInitializeX86Target();
            registry::LLVMInitializeX86TargetMC();
            registry::LLVMInitializeX86AsmPrinter();
            registry::LLVMInitializeX86AsmParser();
            registry::LLVMInitializeAArch64TargetInfo();
            registry::LLVMInitializeAArch64Target();
            registry::LLVMInitializeAArch64TargetMC();
            registry::LLVMInitializeAArch64AsmPrinter();
            registry::LLVMInitializeWebAssemblyTargetInfo();
            registry::LLVMInitializeWebAssemblyTarget();
            registry::LLVMInitializeWebAssemblyTargetMC();
            registry::LLVMInitializeWebAssemblyAsmPrinter();
        }
        // Left as they are, the machine combiner and the scheduler take quadratic time over a long block.
        set_process_options(&[
            c"-x86-machine-combiner=false",
            c"-aarch64-enable-mcr=false",
            c"-dag-maps-huge-region=200",
            // With fewer candidates it also strays less from the source's order, and spills less.
            c"-misched-limit=8",
        ]);
    });
}

/// No other thread may be reading or setting these options.
fn set_process_options(options: &[&'static CStr]) {
    let arguments: Vec<_> = [c"abreast"].iter().chain(options).map(|it| it.as_ptr()).collect();
    // SAFETY: the arguments are so many static C strings.
    unsafe { LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), ptr::null()) };
}

/// The syntax of x86 assembly is an option of the whole process, which LLVM reads when it creates a machine.
fn with_syntax<T>(intel: bool, create: impl FnOnce() -> T) -> T {
    static IS_INTEL: Mutex<bool> = Mutex::new(false);
    let mut is_intel = IS_INTEL.lock().unwrap_or_else(PoisonError::into_inner);
    if *is_intel != intel {
        set_process_options(&[if intel { c"-x86-asm-syntax=intel" } else { c"-x86-asm-syntax=att" }]);
        *is_intel = intel;
    }
    create()
}
