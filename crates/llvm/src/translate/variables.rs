//! Global variables and their initial values.

use abreast_base::Diagnostic;
use abreast_ir::{Address, Global, GlobalData, Initialiser, Linkage, Mode};
use inkwell::module::Linkage as LlvmLinkage;
use inkwell::values::GlobalValue;

use super::{Part, Symbol, Translator};
use crate::builder::{Type, Value, address_of, int};

/// A stretch of a variable's initial value.
enum Piece<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    Pointer(Address),
}

impl<'a, 'c> Translator<'a, 'c> {
    pub(super) fn defines_global(&self, data: &GlobalData) -> bool {
        data.initialiser.is_some()
            && (data.linkage == Linkage::Internal || self.part != Part::Variant)
            && self.slice.is_none_or(|slice| slice.has_variables)
    }

    pub(super) fn global(&mut self, global: Global) -> GlobalValue<'c> {
        if let Some(declared) = self.globals[global] {
            return declared;
        }
        let (module, data) = (self.builder.module, &self.unit.module.globals[global]);
        let types: Vec<_> = self.pieces(data).iter().map(|piece| self.piece_type(piece)).collect();
        let ty = self.builder.context.struct_type(&types, true);
        let is_visible = data.linkage != Linkage::Internal;
        let earlier = module.get_global(&data.name).filter(|_| is_visible);
        let declared = match earlier {
            Some(earlier) if !self.defines_global(data) => earlier,
            // Every slice must use one name, so it cannot make way for a symbol of the C library later.
            _ if !is_visible && self.slice.is_some() => module.add_global(ty, None, &format!("{}.local", data.name)),
            _ => module.add_global(ty, None, &data.name),
        };
        if let Some(earlier) = earlier.filter(|&earlier| earlier != declared) {
            // A variant in the same module has declared what is now defined.
            earlier.as_pointer_value().replace_all_uses_with(declared.as_pointer_value());
            earlier.set_name("");
            declared.set_name(&data.name);
        }
        declared.set_alignment(data.align);
        declared.set_constant(data.mode == Mode::Constant);
        if !is_visible {
            self.make_internal(declared);
        }
        if self.defines_global(data) {
            self.waiting.push(Symbol::Global(global));
        } else if !is_visible && data.mode == Mode::Constant && data.initialiser.is_some() {
            // Another slice holds it, and this one may still fold loads from it.
            declared.set_linkage(LlvmLinkage::AvailableExternally);
            self.waiting.push(Symbol::Global(global));
        }
        self.globals[global] = Some(declared);
        declared
    }

    pub(super) fn define_global(&mut self, global: Global) -> Result<(), Diagnostic> {
        let (declared, data) = (self.global(global), &self.unit.module.globals[global]);
        let values: Result<Vec<_>, _> = self.pieces(data).iter().map(|piece| self.piece_value(piece)).collect();
        declared.set_initializer(&self.builder.context.const_struct(&values?, true));
        if let Some(debug) = &mut self.debug {
            debug.describe_global(declared, data);
        }
        Ok(())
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
                builder.offset(self.global(global).as_pointer_value().into(), int(builder.int_type(64), offset), 1)
            }
        })
    }
}
