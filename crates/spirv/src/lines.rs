//! From `OpLine` to places in sources.

use std::sync::Arc;

use abreast_base::{FileId, SourceFile, SourceMap, Span};
use rustc_hash::FxHashMap;

use crate::binary::Line;
use crate::index::Index;

/// For each string that names a source whose text we have, that source.
pub struct Lines(FxHashMap<u32, Arc<SourceFile>>);

impl Lines {
    /// A text that the module holds is added to `sources`, unless it is one of `known`.
    pub fn new(index: &Index, known: &[(String, FileId)], sources: &mut SourceMap) -> Lines {
        let mut files: FxHashMap<u32, FileId> = FxHashMap::default();
        for (&id, name) in &index.strings {
            files.extend(known.iter().find(|(known, _)| known == name).map(|&(_, file)| (id, file)));
        }
        for (id, text) in index.texts.iter().filter(|(_, text)| !text.is_empty()) {
            let name = index.strings.get(id).cloned().unwrap_or_default();
            files.entry(*id).or_insert_with(|| sources.add(name, without_preamble(text).to_owned()));
        }
        Lines(files.into_iter().map(|(id, file)| (id, sources.file(file).clone())).collect())
    }

    pub fn span(&self, line: Option<Line>) -> Span {
        line.and_then(|line| Some(self.0.get(&line.file)?.line_span(line.number as usize))).unwrap_or(Span::NONE)
    }
}

/// For old versions of SPIR-V, glslang records its options as comments before the text.
fn without_preamble(text: &str) -> &str {
    let rest = text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed"));
    rest.map_or(text, |(_, rest)| rest)
}
