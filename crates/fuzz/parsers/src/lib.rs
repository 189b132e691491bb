//! What the fuzz targets share.

use abreast_base::{Diagnostics, SourceMap, limits};
use abreast_preprocess::{Options, Preprocessed};

/// Runs a parser on as much stack as the compiler gives it.
pub fn on_large_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        // The scope alone would let the thread go on ending while the next input runs.
        std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work).unwrap().join().unwrap();
    });
}

/// `None` for what is no text, and for what might name a file of this machine.
pub fn preprocess(
    bytes: &[u8],
    defines: Vec<(String, String)>,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    let file = sources.read("input.ispc", bytes).ok()?;
    let spliced = sources.file(file).text.replace(|it: char| it == '\\' || it.is_whitespace(), "");
    let options = Options { defines, include_dirs: Vec::new(), builtin_headers: abreast_ispc::BUILTIN_HEADERS };
    (!spliced.contains("include")).then(|| abreast_preprocess::preprocess(&[file], &options, sources, diagnostics))
}
