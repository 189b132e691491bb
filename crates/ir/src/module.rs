//! A unit of compilation: functions and global variables.

use abreast_base::Span;
use cranelift_entity::PrimaryMap;

use crate::{DebugType, DebugTypeData, DebugVariable, Func, Function, Global, Layout, Linkage, MemType, Mode};

/// See the crate's introduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Lane,
    Gang,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub form: Form,
    /// A power of two up to 64, or `None` while a shader's width is still a symbol.
    pub width: Option<u32>,
    pub pointer_bytes: u32,
    /// Names are unique among functions and globals together.
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub debug_types: PrimaryMap<DebugType, DebugTypeData>,
}

impl Module {
    /// An empty module in lane form.
    pub fn new(width: Option<u32>, pointer_bytes: u32) -> Module {
        Module {
            form: Form::Lane,
            width,
            pointer_bytes,
            functions: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            debug_types: PrimaryMap::new(),
        }
    }

    /// While the width is a symbol, sizes are those of a gang of one.
    pub fn layout(&self) -> Layout {
        Layout { width: self.width.unwrap_or(1), pointer_bytes: self.pointer_bytes }
    }

    pub fn find_function(&self, name: &str) -> Option<Func> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(func, _)| func)
    }
}

#[derive(Clone, Debug)]
pub struct GlobalData {
    pub name: String,
    pub mode: Mode,
    pub ty: MemType,
    /// In bytes; at least 1.
    pub align: u32,
    pub linkage: Linkage,
    /// `None` if it is defined elsewhere.
    pub initialiser: Option<Initialiser>,
    pub debug: Option<DebugVariable>,
    pub span: Span,
}

impl GlobalData {
    /// An internal variable that starts as zeros.
    pub fn new(name: impl Into<String>, mode: Mode, ty: MemType, align: u32) -> GlobalData {
        GlobalData {
            name: name.into(),
            mode,
            ty,
            align,
            linkage: Linkage::Internal,
            initialiser: Some(Initialiser::default()),
            debug: None,
            span: Span::NONE,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Initialiser {
    /// Little-endian. Whatever lies beyond them is zero.
    pub bytes: Vec<u8>,
    /// Pointers that the linker fills in, by rising offset.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    pub offset: u64,
    pub address: Address,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    Function(Func),
    /// A global, and an offset in bytes.
    Global(Global, i64),
}
