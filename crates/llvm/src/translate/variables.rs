//! Global variables and their initial values.

use abreast_base::Diagnostic;
use abreast_ir::{Address, Global, GlobalData, Initialiser, Linkage, Mode};
use abreast_target::ObjectFormat;
use inkwell::module::Linkage as LlvmLinkage;
use inkwell::values::GlobalValue;

use super::{Part, Symbol, Translator};
use crate::builder::{Type, Value, address_of, int};
use crate::shared_variables::{is_shared, points_into_variant};

/// A stretch of a variable's initial value.
enum Piece<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    Pointer(Address),
}

impl<'a, 'c> Translator<'a, 'c> {
    pub(super) fn defines_global(&self, data: &GlobalData) -> bool {
        let is_own = match self.part {
            Part::Whole => true,
            Part::Variant => !is_shared(data),
            Part::SharedVariables => false,
        };
        is_own && data.initialiser.is_some() && self.has_variables()
    }

    /// Whether this object holds the initial value of a variable that the dispatcher's defines.
    pub(super) fn holds_initial_value(&self, data: &GlobalData) -> bool {
        self.part == Part::Variant
            && self.has_variables()
            && is_shared(data)
            && points_into_variant(data, self.unit.module)
    }

    fn has_variables(&self) -> bool {
        self.partition.is_none_or(|partition| partition.has_variables)
    }

    pub(super) fn global(&mut self, global: Global) -> Result<GlobalValue<'c>, Diagnostic> {
        if let Some(declared) = self.globals[global] {
            return Ok(declared);
        }
        let (module, data) = (self.builder.module, &self.unit.module.globals[global]);
        let is_visible = data.linkage != Linkage::Internal;
        // The variants in one module, and their dispatcher, meet in the visible variables.
        if let Some(earlier) = module.get_global(&data.name).filter(|_| is_visible && self.part != Part::Whole) {
            return Ok(earlier);
        }
        // Every partition must use one name, so it cannot make way for a symbol of the C library later.
        let suffix = if !is_visible && self.partition.is_some() { ".local" } else { "" };
        let declared = self.add_variable(&format!("{}{suffix}", data.name), self.value_type(data));
        declared.set_alignment(data.align);
        declared.set_constant(data.mode == Mode::Constant);
        if !is_visible {
            self.make_internal(declared);
        }
        if self.defines_global(data) {
            self.check_alignment(data)?;
            if data.linkage == Linkage::Weak {
                self.make_weak(declared);
            }
            self.waiting.push(Symbol::Global(global));
        } else if !is_visible && data.mode == Mode::Constant && data.initialiser.is_some() {
            // Another partition holds it, and this one may still fold loads from it.
            declared.set_linkage(LlvmLinkage::AvailableExternally);
            self.waiting.push(Symbol::Global(global));
        }
        self.globals[global] = Some(declared);
        Ok(declared)
    }

    fn add_variable(&self, name: &str, ty: Type<'c>) -> GlobalValue<'c> {
        self.builder.module.add_global(ty, None, name)
    }

    fn check_alignment(&self, data: &GlobalData) -> Result<(), Diagnostic> {
        let target = self.unit.target;
        let most = match target.os.object_format() {
            ObjectFormat::Elf | ObjectFormat::Wasm => return Ok(()),
            ObjectFormat::Coff => 8192,
            // Its linker aligns nothing to more than a page.
            ObjectFormat::MachO if target.arch.is_x86() => 4096,
            ObjectFormat::MachO => 16384,
        };
        if data.align <= most {
            return Ok(());
        }
        let message = format!("on {}, a global or static variable can be aligned to at most {most} bytes", target.os);
        Err(Diagnostic::error(data.span, message).with_help(format!("this one asks for {}", data.align)))
    }

    pub(super) fn define_global(&mut self, global: Global) -> Result<(), Diagnostic> {
        let declared = self.global(global)?;
        self.describe(declared, global);
        self.initialise(declared, global)
    }

    fn describe(&mut self, declared: GlobalValue<'c>, global: Global) {
        if let Some(debug) = &mut self.debug {
            debug.describe_global(declared, &self.unit.module.globals[global]);
        }
    }

    /// Gives `variable` the initial value of `global`.
    pub fn initialise(&mut self, variable: GlobalValue<'c>, global: Global) -> Result<(), Diagnostic> {
        let pieces = self.pieces(&self.unit.module.globals[global]);
        let values: Result<Vec<_>, _> = pieces.iter().map(|piece| self.piece_value(piece)).collect();
        variable.set_initializer(&self.builder.context.const_struct(&values?, true));
        Ok(())
    }

    /// A variable that all targets share. Unless it starts as zeros, it waits for [`Translator::initialise`].
    pub fn declare_shared(&mut self, global: Global, starts_as_zeros: bool) -> Result<GlobalValue<'c>, Diagnostic> {
        let data = &self.unit.module.globals[global];
        self.check_alignment(data)?;
        let earlier = self.builder.module.get_global(&data.name);
        earlier.inspect(|earlier| earlier.set_name(""));
        let zeros = self.builder.bytes_type(data.ty.size(self.unit.module.layout()));
        let declared = self.add_variable(&data.name, if starts_as_zeros { zeros } else { self.value_type(data) });
        if starts_as_zeros {
            declared.set_initializer(&zeros.const_zero());
        }
        earlier.inspect(|earlier| earlier.as_pointer_value().replace_all_uses_with(declared.as_pointer_value()));
        self.describe(declared, global);
        Ok(declared)
    }

    /// A constant with this target's initial value of a shared variable.
    pub fn initial_value(&mut self, global: Global) -> Result<GlobalValue<'c>, Diagnostic> {
        let data = &self.unit.module.globals[global];
        let name = format!("{}.initial_{}", data.name, self.unit.target.suffix());
        if let Some(earlier) = self.builder.module.get_global(&name) {
            return Ok(earlier);
        }
        let value = self.add_variable(&name, self.value_type(data));
        value.set_constant(true);
        let is_in_variant = points_into_variant(data, self.unit.module);
        if !is_in_variant {
            value.set_linkage(LlvmLinkage::Internal);
        }
        if is_in_variant == (self.part == Part::Variant) {
            self.initialise(value, global)?;
        }
        Ok(value)
    }

    fn value_type(&self, data: &'a GlobalData) -> Type<'c> {
        let types: Vec<_> = self.pieces(data).iter().map(|piece| self.piece_type(piece)).collect();
        self.builder.context.struct_type(&types, true).into()
    }

    fn pieces(&self, data: &'a GlobalData) -> Vec<Piece<'a>> {
        let layout = self.unit.module.layout();
        let size = data.ty.size(layout);
        let Some(Initialiser { bytes, relocations }) = &data.initialiser else { return vec![Piece::Zeros(size)] };
        let plain = |start: u64, end: u64| {
            let given = &bytes[bytes.len().min(start as usize)..bytes.len().min(end as usize)];
            [Piece::Bytes(given), Piece::Zeros(end.saturating_sub(start + given.len() as u64))]
        };
        let (mut pieces, mut done) = (Vec::new(), 0);
        for relocation in relocations {
            pieces.extend(plain(done, relocation.offset));
            pieces.push(Piece::Pointer(relocation.address));
            done = relocation.offset + u64::from(layout.pointer_bytes);
        }
        pieces.extend(plain(done, size.max(done)));
        pieces.retain(|piece| !matches!(piece, Piece::Bytes([]) | Piece::Zeros(0)));
        pieces
    }

    fn piece_type(&self, piece: &Piece) -> Type<'c> {
        match *piece {
            Piece::Bytes(bytes) => self.builder.bytes_type(bytes.len() as u64),
            Piece::Zeros(count) => self.builder.bytes_type(count),
            Piece::Pointer(_) => self.builder.pointer_type(),
        }
    }

    fn piece_value(&mut self, piece: &Piece) -> Result<Value<'c>, Diagnostic> {
        let builder = self.builder;
        Ok(match *piece {
            Piece::Bytes(bytes) => builder.context.const_string(bytes, false).into(),
            Piece::Zeros(_) => self.piece_type(piece).const_zero(),
            Piece::Pointer(Address::Function(func)) => address_of(self.function(func)?),
            Piece::Pointer(Address::Global(global, offset)) => {
                // The builder folds constants, and so adds no instruction.
                builder.offset(self.global(global)?.as_pointer_value().into(), int(builder.int_type(64), offset), 1)
            }
        })
    }
}
