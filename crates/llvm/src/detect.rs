//! Generates the code that finds out which instruction sets the running machine supports.

use abreast_target::{Isa, Os};
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;

use crate::builder::{Builder, Type, Value, result};
use crate::features::{self, AVX10_EBX, BASIC_ECX, OSXSAVE, Word, ZMM_STATE};

/// Reads each word of the processor once, in straight-line order.
pub struct Detector<'a, 'c, 'm> {
    builder: &'a Builder<'c, 'm>,
    os: Os,
    words: Vec<(Word, Value<'c>)>,
}

impl<'a, 'c, 'm> Detector<'a, 'c, 'm> {
    pub fn new(builder: &'a Builder<'c, 'm>, os: Os) -> Self {
        Detector { builder, os, words: Vec::new() }
    }

    /// Whether both the processor and the operating system support `isa`.
    pub fn supports(&mut self, isa: Isa) -> Value<'c> {
        let builder = self.builder;
        let mut needs: Vec<(Word, u32)> = Vec::new();
        for (_, word, bits) in features::flags(isa) {
            match needs.iter_mut().find(|(known, _)| *known == word) {
                Some((_, known_bits)) => *known_bits |= bits,
                None => needs.push((word, bits)),
            }
        }
        let mut tests: Vec<_> = needs.into_iter().map(|(word, bits)| self.has(word, bits)).collect();
        if isa.includes(Isa::Avx10Nvl) {
            let version = builder.binary(Opcode::And, self.word(AVX10_EBX), builder.i32(0xff));
            tests.push(builder.compare(IntPredicate::UGE, version, builder.i32(2)));
        }
        tests.into_iter().fold(builder.bool(true), |all, test| builder.binary(Opcode::And, all, test))
    }

    fn has(&mut self, word: Word, bits: u32) -> Value<'c> {
        // macOS saves the AVX-512 registers only from their first use on.
        let bits = if (self.os, word) == (Os::MacOs, Word::SavedState) { bits & !ZMM_STATE } else { bits };
        let (value, bits) = (self.word(word), self.builder.i32(bits));
        self.builder.compare(IntPredicate::EQ, self.builder.binary(Opcode::And, value, bits), bits)
    }

    /// The value of a word, or zero on a processor that lacks it.
    fn word(&mut self, word: Word) -> Value<'c> {
        if let Some(&(_, value)) = self.words.iter().find(|(known, _)| *known == word) {
            return value;
        }
        let builder = self.builder;
        let value = match word {
            Word::SavedState => builder.when(self.has(BASIC_ECX, OSXSAVE), || self.xgetbv(), builder.i32(0)),
            Word::Cpuid { leaf, subleaf, register } => {
                let first_leaf = leaf & 0x8000_0000;
                let read = builder.field(self.cpuid(leaf, subleaf), register);
                if leaf == first_leaf {
                    read
                } else {
                    let last_leaf = self.word(Word::Cpuid { leaf: first_leaf, subleaf: 0, register: 0 });
                    let exists = builder.compare(IntPredicate::UGE, last_leaf, builder.i32(leaf));
                    builder.select(exists, read, builder.i32(0))
                }
            }
        };
        self.words.push((word, value));
        value
    }

    fn cpuid(&self, leaf: u32, subleaf: u32) -> Value<'c> {
        self.assembly("cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", 4, &[leaf, subleaf])
    }

    fn xgetbv(&self) -> Value<'c> {
        self.builder.field(self.assembly("xgetbv", "={ax},={dx},{cx}", 2, &[0]), 0)
    }

    /// Runs an instruction on 32-bit registers, and gives its results as a record.
    fn assembly(&self, instruction: &str, constraints: &str, results: usize, inputs: &[u32]) -> Value<'c> {
        let builder = self.builder;
        let words = |count| vec![builder.int_type(32); count];
        let record: Type = builder.context.struct_type(&words(results), false).into();
        let ty = builder.function_type(&words(inputs.len()), Some(record));
        let code =
            builder.context.create_inline_asm(ty, instruction.into(), constraints.into(), true, false, None, false);
        let inputs: Vec<_> = inputs.iter().map(|&input| builder.i32(input)).collect();
        result(builder.call_pointer(ty, code.into(), &inputs))
    }
}
