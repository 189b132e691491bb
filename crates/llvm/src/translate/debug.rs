//! Debug information: lines, scopes, variables and their types.

use abreast_base::{Location, Span};
use abreast_ir::{self as ir, DebugMember, DebugType, DebugTypeData, DebugVariable, Encoding, GlobalData, Linkage};
use abreast_target::Os;
use inkwell::AddressSpace;
use inkwell::debug_info::{
    AsDIScope, DICompileUnit, DIFile, DIFlags, DIFlagsConstants, DILocation, DIScope, DIType, DWARFEmissionKind,
    DWARFSourceLanguage, DebugInfoBuilder, debug_metadata_version,
};
use inkwell::llvm_sys::debuginfo::LLVMDIBuilderInsertDeclareRecordAtEnd;
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};
use rustc_hash::FxHashMap;

use crate::attributes::set_module_flag;
use crate::builder::{Builder, Value};
use crate::{DebugInfo, OptLevel, Options, Unit};

pub struct Debug<'a, 'c> {
    builder: &'a Builder<'c, 'a>,
    unit: Unit<'a>,
    info: DebugInfoBuilder<'c>,
    compile_unit: DICompileUnit<'c>,
    directory: String,
    is_optimised: bool,
    /// `None` while a type is being described, which a pointer inside it may lead back to.
    types: FxHashMap<DebugType, Option<DIType<'c>>>,
    /// The scope of the function, and then one for each enclosing region.
    scopes: Vec<Scope<'a, 'c>>,
    /// Where the code being translated comes from.
    place: Location<'a>,
    /// The positions of the function's parameters that have been described.
    parameters: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Scope<'a, 'c> {
    file: &'a str,
    scope: DIScope<'c>,
    /// The latest scope inside this one for code from another file.
    visitor: Option<(&'a str, DIScope<'c>)>,
}

impl<'a, 'c> Debug<'a, 'c> {
    pub fn new(builder: &'a Builder<'c, 'a>, unit: Unit<'a>, options: &'a Options, wish: DebugInfo) -> Self {
        if builder.module.get_flag("Debug Info Version").is_none() {
            set_module_flag(builder, "Debug Info Version", debug_metadata_version());
            match (wish.dwarf_version, unit.target.os) {
                (None, Os::Windows) => set_module_flag(builder, "CodeView", 1),
                (version, _) => set_module_flag(builder, "Dwarf Version", version.unwrap_or(4)),
            }
        }
        let directory = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        let is_optimised = options.opt_level != OptLevel::None;
        let (file, producer) = (&options.source_name, concat!("abreast ", env!("CARGO_PKG_VERSION")));
        let (language, kind) = (DWARFSourceLanguage::C99, DWARFEmissionKind::Full);
        #[rustfmt::skip]
        let (info, compile_unit) = builder.module.create_debug_info_builder(
            true, language, file, &directory, producer, is_optimised, "", 0, "", kind, 0, false, false, "", "",
        );
        Debug {
            builder,
            unit,
            info,
            compile_unit,
            directory,
            is_optimised,
            types: FxHashMap::default(),
            scopes: Vec::new(),
            place: Location { file, line: 0, column: 0 },
            parameters: Vec::new(),
        }
    }

    pub fn finish(&self) {
        self.info.finalize();
    }

    pub fn begin_function(&mut self, declared: FunctionValue<'c>, function: &ir::Function) {
        self.place = self.unit.sources.location(function.span).unwrap_or(Location { line: 0, ..self.place });
        let (file, line) = (self.file(), self.place.line);
        let name = function.source_name.as_ref().unwrap_or(&function.name);
        let ty = self.info.create_subroutine_type(file, None, &[], DIFlags::ZERO);
        let (scope, is_local) = (file.as_debug_info_scope(), function.linkage == Linkage::Internal);
        let subprogram = self.info.create_function(
            scope,
            name,
            None,
            file,
            line,
            ty,
            is_local,
            true,
            line,
            DIFlags::ZERO,
            self.is_optimised,
        );
        declared.set_subprogram(subprogram);
        self.scopes = vec![Scope { file: self.place.file, scope: subprogram.as_debug_info_scope(), visitor: None }];
        self.parameters.clear();
    }

    pub fn enter_region(&mut self, is_body: bool) {
        let outer = *self.scopes.last().expect("the scope of a function");
        let inner = Scope { file: self.place.file, scope: self.block_in(outer.scope), visitor: None };
        self.scopes.push(if is_body { outer } else { inner });
    }

    pub fn leave_region(&mut self) {
        self.scopes.pop();
    }

    pub fn has_file(&self, span: Span) -> bool {
        self.unit.sources.file_of(span).is_some_and(|file| !self.unit.sources.file(file).name.starts_with("<stdlib"))
    }

    /// Code without a file on disk, such as the standard library's, counts as part of the line that came before.
    pub fn locate(&mut self, span: Span) {
        if let Some(place) = self.unit.sources.location(span).filter(|_| self.has_file(span)) {
            self.place = place;
        }
        let location = self.location();
        self.builder.inner.set_current_debug_location(location);
    }

    pub fn describe_local(&mut self, slot: Value<'c>, variable: &DebugVariable) {
        let (name, ty, file, line) = (&variable.name, self.ty(variable.ty), self.file(), self.place.line);
        let mut location = self.location();
        // The parameters of inlined functions are plain variables of their caller.
        let is_own = |position: &u32| self.scopes.len() == 2 && !self.parameters.contains(position);
        let function_scope = self.scopes[0].scope;
        let described = match variable.parameter.filter(is_own) {
            Some(position) => {
                self.parameters.push(position);
                location = self.info.create_debug_location(self.builder.context, line, 0, function_scope, None);
                self.info.create_parameter_variable(function_scope, name, position, file, line, ty, true, DIFlags::ZERO)
            }
            None => {
                let scope = self.scopes[self.scopes.len() - 1].scope;
                self.info.create_auto_variable(scope, name, file, line, ty, true, DIFlags::ZERO, 0)
            }
        };
        // SAFETY: every operand is live and of the kind that LLVM asks for. `inkwell`'s own form of this call takes the
        // record that it gives for an instruction.
        unsafe {
            LLVMDIBuilderInsertDeclareRecordAtEnd(
                self.info.as_mut_ptr(),
                slot.as_value_ref(),
                described.as_mut_ptr(),
                self.info.create_expression(Vec::new()).as_mut_ptr(),
                location.as_mut_ptr(),
                self.builder.current_block().as_mut_ptr(),
            );
        }
    }

    pub fn describe_global(&mut self, declared: GlobalValue<'c>, data: &GlobalData) {
        let (Some(variable), Some(place)) = (&data.debug, self.unit.sources.location(data.span)) else { return };
        self.place = place;
        let (scope, ty) = (self.compile_unit.as_debug_info_scope(), self.ty(variable.ty));
        let (name, is_local) = (&variable.name, data.linkage == Linkage::Internal);
        let expression = self.info.create_global_variable_expression(
            scope,
            name,
            "",
            self.file(),
            place.line,
            ty,
            is_local,
            None,
            None,
            0,
        );
        let context = self.builder.context;
        declared.set_metadata(expression.as_metadata_value(context), context.get_kind_id("dbg"));
    }

    fn file(&self) -> DIFile<'c> {
        self.info.create_file(self.place.file, &self.directory)
    }

    fn block_in(&self, outer: DIScope<'c>) -> DIScope<'c> {
        self.info.create_lexical_block(outer, self.file(), self.place.line, self.place.column).as_debug_info_scope()
    }

    fn location(&mut self) -> DILocation<'c> {
        let (last, Location { file, line, column }) = (self.scopes.len() - 1, self.place);
        let scope = match self.scopes[last] {
            own if own.file == file => own.scope,
            Scope { visitor: Some((visitor_file, scope)), .. } if visitor_file == file => scope,
            own => {
                let scope = self.block_in(own.scope);
                self.scopes[last].visitor = Some((file, scope));
                scope
            }
        };
        self.info.create_debug_location(self.builder.context, line, column, scope, None)
    }

    fn ty(&mut self, id: DebugType) -> DIType<'c> {
        let data = &self.unit.module.debug_types[id];
        match (self.types.get(&id), data) {
            (Some(Some(known)), _) => return *known,
            (Some(None), DebugTypeData::Struct { name, .. }) => return self.structure(name, 0, DIFlags::FWD_DECL, &[]),
            _ => self.types.insert(id, None),
        };
        let described = self.new_type(data);
        self.types.insert(id, Some(described));
        described
    }

    fn new_type(&mut self, data: &DebugTypeData) -> DIType<'c> {
        match data {
            DebugTypeData::Base { name, bytes, encoding } => self.base(name, *bytes, *encoding),
            DebugTypeData::Pointer(pointee) => {
                let pointee = match pointee {
                    Some(pointee) => self.ty(*pointee),
                    None => self.base("void", 1, Encoding::Unsigned),
                };
                let bits = self.unit.target.pointer_bits().into();
                self.info.create_pointer_type("", pointee, bits, 0, AddressSpace::default()).as_type()
            }
            DebugTypeData::Array { element, length, bytes } | DebugTypeData::Vector { element, length, bytes } => {
                let (element, range) = (self.ty(*element), 0..*length as i64);
                self.info.create_array_type(element, bytes * 8, 0, &[range]).as_type()
            }
            DebugTypeData::Struct { name, bytes, members } => self.structure(name, *bytes, DIFlags::ZERO, members),
            DebugTypeData::Enum { name, bytes, enumerators } => {
                let values: Vec<_> =
                    enumerators.iter().map(|(name, value)| self.info.create_enumerator(name, *value, false)).collect();
                let (scope, integer) =
                    (self.compile_unit.as_debug_info_scope(), self.base("int", *bytes, Encoding::Signed));
                self.info.create_enumeration_type(scope, name, self.file(), 0, bytes * 8, 0, &values, integer).as_type()
            }
        }
    }

    fn base(&self, name: &str, bytes: u64, encoding: Encoding) -> DIType<'c> {
        // DWARF's `DW_ATE_*` codes.
        let code = match encoding {
            Encoding::Bool => 2,
            Encoding::Float => 4,
            Encoding::Signed => 5,
            Encoding::Unsigned => 7,
        };
        self.info.create_basic_type(name, bytes * 8, code, DIFlags::ZERO).expect("a type with a name").as_type()
    }

    fn structure(&mut self, name: &str, bytes: u64, flags: DIFlags, members: &[DebugMember]) -> DIType<'c> {
        let (scope, file) = (self.compile_unit.as_debug_info_scope(), self.file());
        let describe = |member: &DebugMember| {
            let (ty, offset) = (self.ty(member.ty), member.offset * 8);
            let bits = ty.get_size_in_bits();
            self.info.create_member_type(scope, &member.name, file, 0, bits, 0, offset, DIFlags::ZERO, ty).as_type()
        };
        let members: Vec<_> = members.iter().map(describe).collect();
        self.info.create_struct_type(scope, name, file, 0, bytes * 8, 0, flags, None, &members, 0, None, "").as_type()
    }
}
