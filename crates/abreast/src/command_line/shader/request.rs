//! What the arguments say about a shader, beyond the options of its compilation.

use std::path::PathBuf;

use super::selector::Selector;

#[derive(Default)]
pub struct Request {
    /// The name of a flag that was given and that only shaders take.
    pub flag: Option<&'static str>,
    pub width: Option<u32>,
    pub groups: Option<[u32; 3]>,
    pub size: Option<[u32; 3]>,
    pub inputs: Vec<(Selector, PathBuf)>,
    pub outputs: Vec<(Selector, PathBuf)>,
    pub image: Option<PathBuf>,
    pub repeats: Option<u32>,
}
