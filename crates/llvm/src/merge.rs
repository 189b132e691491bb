//! Joins the 64-bit ELF objects of a module's partitions into one, as `ld -r` would. Hidden symbols become local.

use object::build::elf::{Builder as Object, Header, Relocation, Section, SectionData, SectionId, Symbol, SymbolId};
use object::build::{Id, Result};
use object::elf;
use rustc_hash::FxHashMap;

pub fn merge(objects: &[Vec<u8>]) -> Result<Vec<u8>> {
    let parts = objects.iter().map(|object| Object::read64(object.as_slice())).collect::<Result<Vec<_>>>()?;
    let mut merged = Merged::new(&parts[0]);
    parts.iter().for_each(|part| merged.add(part));
    let mut bytes = Vec::new();
    merged.object.write(&mut bytes)?;
    Ok(bytes)
}

struct Merged<'d> {
    object: Object<'d>,
    symbol_table: SectionId,
    /// By name, as are the symbols.
    sections: FxHashMap<Vec<u8>, SectionId>,
    /// The symbols that the parts share: global ones, and those of sections and of the source file.
    symbols: FxHashMap<(SymbolKind, Vec<u8>), SymbolId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SymbolKind {
    Global,
    Section,
    File,
}

/// Where each section of a part went, and at what offset.
type Places = FxHashMap<usize, (SectionId, u64)>;

impl<'d> Merged<'d> {
    fn new(model: &Object) -> Merged<'d> {
        let mut object = Object::new(model.endian, true);
        object.header = Header { ..model.header };
        let mut table = |name: &'static str, sh_type, data, sh_link_section| {
            let section = object.sections.add();
            (section.name, section.sh_type, section.data) = (name.into(), sh_type, data);
            (section.sh_link_section, section.sh_addralign) = (sh_link_section, 8);
            section.id()
        };
        table(".shstrtab", elf::SHT_STRTAB, SectionData::SectionString, None);
        let names = table(".strtab", elf::SHT_STRTAB, SectionData::String, None);
        let symbol_table = table(".symtab", elf::SHT_SYMTAB, SectionData::Symbol, Some(names));
        Merged { object, symbol_table, sections: FxHashMap::default(), symbols: FxHashMap::default() }
    }

    fn add(&mut self, part: &Object<'d>) {
        let places: Places = part.sections.iter().filter_map(|it| Some((it.id().index(), self.append(it)?))).collect();
        let symbols: FxHashMap<_, _> =
            part.symbols.iter().map(|it| (it.id().index(), self.symbol(it, &places))).collect();
        for section in &part.sections {
            let (SectionData::Relocation(relocations), Some(patched)) = (&section.data, section.sh_info_section) else {
                continue;
            };
            let (patched, start) = places[&patched.index()];
            let moved = relocations.iter().map(|relocation| {
                let (symbol, shift) = relocation.symbol.map(|symbol| symbols[&symbol.index()]).unzip();
                let r_addend = relocation.r_addend + shift.unwrap_or(0) as i64;
                Relocation { r_offset: relocation.r_offset + start, symbol, r_addend, ..*relocation }
            });
            let symbol_table = self.symbol_table;
            let merged = self.section_like(section, SectionData::Relocation(Vec::new()));
            (merged.sh_link_section, merged.sh_info_section) = (Some(symbol_table), Some(patched));
            if let SectionData::Relocation(all) = &mut merged.data {
                all.extend(moved);
            }
        }
    }

    /// The section with the name of `model`, which starts as `empty` if it is new.
    fn section_like(&mut self, model: &Section<'d>, empty: SectionData<'d>) -> &mut Section<'d> {
        let id = *self.sections.entry(model.name.to_vec()).or_insert_with(|| {
            let section = self.object.sections.add();
            (section.name, section.data) = (model.name.clone(), empty);
            (section.sh_type, section.sh_flags, section.sh_entsize) = (model.sh_type, model.sh_flags, model.sh_entsize);
            section.id()
        });
        let section = self.object.sections.get_mut(id);
        section.sh_addralign = section.sh_addralign.max(model.sh_addralign);
        section
    }

    /// Appends a section of code or data to the one of its name.
    fn append(&mut self, section: &Section<'d>) -> Option<(SectionId, u64)> {
        let (empty, bytes, zeros) = match &section.data {
            SectionData::Data(bytes) => (SectionData::Data(Vec::new().into()), &bytes[..], 0),
            &SectionData::UninitializedData(size) => (SectionData::UninitializedData(0), &[][..], size),
            _ => return None,
        };
        let merged = self.section_like(section, empty);
        let aligned = |size: u64| size.next_multiple_of(section.sh_addralign.max(1));
        let start = match &mut merged.data {
            SectionData::Data(all) => {
                let start = aligned(all.len() as u64);
                all.to_mut().resize(start as usize, 0);
                all.to_mut().extend(bytes);
                start
            }
            SectionData::UninitializedData(size) => {
                *size = aligned(*size) + zeros;
                *size - zeros
            }
            _ => return None,
        };
        Some((merged.id(), start))
    }

    /// The merged symbol, and what a reference to it must add: the symbol of a section stays at its start.
    fn symbol(&mut self, symbol: &Symbol<'d>, places: &Places) -> (SymbolId, u64) {
        let (section, start) = symbol.section.map(|section| places[&section.index()]).unzip();
        let key = match (symbol.st_type(), section) {
            (elf::STT_SECTION, Some(section)) => Some((SymbolKind::Section, &self.object.sections.get(section).name)),
            (elf::STT_FILE, _) => Some((SymbolKind::File, &symbol.name)),
            _ => (symbol.st_bind() != elf::STB_LOCAL).then_some((SymbolKind::Global, &symbol.name)),
        };
        let key = key.map(|(kind, name)| (kind, name.to_vec()));
        let known = key.as_ref().and_then(|key| self.symbols.get(key).copied());
        let id = known.unwrap_or_else(|| self.object.symbols.add().id());
        self.symbols.extend(key.map(|key| (key, id)));

        let start = start.unwrap_or(0);
        let shift = if symbol.st_type() == elf::STT_SECTION { start } else { 0 };
        if known.is_none() || section.is_some() {
            let merged = self.object.symbols.get_mut(id);
            (merged.name, merged.section, merged.st_shndx) = (symbol.name.clone(), section, symbol.st_shndx);
            (merged.st_value, merged.st_size) = (symbol.st_value + start - shift, symbol.st_size);
            let is_hidden = symbol.st_other.visibility() == elf::STV_HIDDEN;
            merged.set_st_info(if is_hidden { elf::STB_LOCAL } else { symbol.st_bind() }, symbol.st_type());
        }
        (id, shift)
    }
}
