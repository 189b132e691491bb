//! Joining outputs that are in LLVM's IR.

use abreast_llvm::Output;

use crate::{Emit, Error, Options};

/// Joins files of LLVM's bitcode or text, each a name and its bytes, into one. That is text if [`Options::emit`] is
/// [`Emit::LlvmText`], and otherwise bitcode.
pub fn link(inputs: &[(String, Vec<u8>)], options: &Options) -> Result<Vec<u8>, Error> {
    let form = if options.emit == Emit::LlvmText { Output::LlvmText } else { Output::Bitcode };
    abreast_jit::delay_forks(|| abreast_llvm::link(inputs, form)).map_err(|it| Error::new(it.message, options.colour))
}
