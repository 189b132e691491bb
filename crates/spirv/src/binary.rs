//! The binary form: a header, then instructions that each begin with their length and opcode.

use abreast_base::FileId;
use spirv::Op;

use crate::{Format, Result, Slot, invalid, unsupported};

const HEADER_WORDS: usize = 5;
const NEWEST_VERSION: u32 = 0x0001_0600;

/// A module that nothing has checked yet.
#[derive(Clone, Debug, Default)]
pub struct Spirv {
    pub words: Vec<u32>,
    /// The sources that its `OpLine`s may name, each with that name.
    pub files: Vec<(String, FileId)>,
    /// Then it is specialised already, and `OpKill` makes a helper of the invocation and goes on after its `if`.
    pub is_from_wgsl: bool,
    /// Those that the source declares and that SPIR-V has no name for.
    pub formats: Vec<(Slot, Format)>,
}

impl Spirv {
    /// Takes either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Spirv> {
        let decode = match bytes.first_chunk() {
            Some(&magic) if u32::from_le_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_le_bytes,
            Some(&magic) if u32::from_be_bytes(magic) == spirv::MAGIC_NUMBER => u32::from_be_bytes,
            _ => return Err(invalid("the file does not start with the magic number")),
        };
        let (words, []) = bytes.as_chunks() else { return Err(invalid("the file ends within a word")) };
        Ok(Spirv { words: words.iter().copied().map(decode).collect(), ..Spirv::default() })
    }

    /// The opcode and the operands of each instruction, up to the first whose length is wrong.
    pub(crate) fn raw_instructions(&self) -> impl Iterator<Item = Result<(u32, Operands<'_>)>> {
        let mut rest = self.words.get(HEADER_WORDS..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (first, position) = (*rest.first()?, self.words.len() - rest.len());
            let operands = rest.get(1..(first >> 16) as usize);
            rest = operands.map_or(&[], |operands| &rest[1 + operands.len()..]);
            let wrong = || invalid(format!("wrong length of the instruction at word {position}"));
            Some(operands.map(|operands| (first & 0xffff, Operands(operands))).ok_or_else(wrong))
        })
    }

    pub(crate) fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let header = self.words.get(..HEADER_WORDS).ok_or_else(|| invalid("the header is cut short"))?;
        if header[1] > NEWEST_VERSION {
            return Err(unsupported(format!("SPIR-V {}.{}", header[1] >> 16, (header[1] >> 8) & 0xff)));
        }
        let (mut instructions, mut line) = (Vec::new(), None);
        for instruction in self.raw_instructions() {
            let (opcode, Operands(words)) = instruction?;
            let op = Op::from_u32(opcode).ok_or_else(|| invalid(format!("unknown opcode {opcode}")))?;
            match (op, words) {
                (Op::Line, &[file, number, _]) => line = Some(Line { file, number }),
                (Op::NoLine, _) => line = None,
                (Op::Nop, _) => {}
                _ => instructions.push(Instruction { op, operands: Operands(words), line }),
            }
        }
        Ok(instructions)
    }
}

#[derive(Clone, Copy)]
pub struct Line {
    /// An `OpString`.
    pub file: u32,
    pub number: u32,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// With the result's type and id, if it has them.
    pub operands: Operands<'a>,
    pub line: Option<Line>,
}

#[derive(Clone, Copy)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    pub fn get(self, index: usize) -> Option<u32> {
        self.0.get(index).copied()
    }

    pub fn word(self, index: usize) -> Result<u32> {
        self.get(index).ok_or_else(|| invalid("too few operands"))
    }

    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.0.first_chunk().copied().ok_or_else(|| invalid("too few operands"))
    }

    pub fn skip(self, count: usize) -> Operands<'a> {
        Operands(self.0.get(count..).unwrap_or_default())
    }

    /// A word that is one of an enumeration.
    pub fn choice<T>(self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        decode(word).ok_or_else(|| invalid(format!("unknown enumerant {word}")))
    }

    /// The string that starts at the first word.
    pub fn string(self) -> String {
        let bytes: Vec<u8> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// A literal of one or two words.
    pub fn number(self) -> Result<u64> {
        Ok(u64::from(self.word(0)?) | u64::from(self.get(1).unwrap_or(0)) << 32)
    }
}
