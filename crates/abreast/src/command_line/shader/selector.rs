//! How `--bind` and `--save` name memory: `RESOURCE[ELEMENT]@LEVEL`, or `RESOURCE[ELEMENT]+OFFSET`.

use std::fmt;
use std::str::FromStr;

use crate::shader::Settings;

use super::contents::Contents;
use crate::command_line::words::number;

#[derive(Clone, PartialEq)]
pub struct Selector {
    text: String,
    /// `SET.BINDING`, `push`, or a name in the shader.
    pub resource: String,
    /// Of an array of descriptors.
    pub element: u32,
    pub level: u32,
    /// Each steps to the memory whose buffer device address lies at that offset.
    pub offsets: Vec<usize>,
}

impl Selector {
    /// Tells the compiler what follows from binding a file here. `inputs` are all that are bound.
    pub fn describe(&self, inputs: &[(&Selector, Contents)], settings: &mut Settings) {
        let resource = settings.resources.entry(self.resource.clone()).or_default();
        resource.length = resource.length.max(Some(self.element.saturating_add(1)));
        resource.levels = resource.levels.max(Some(self.level.saturating_add(1)));
        // The elements and levels of an image tell its format only if they agree.
        resource.file_formats = [1, 2, 3].map(|dimensions| {
            let parts = inputs.iter().filter(|(other, _)| other.resource == self.resource);
            parts.map(|(_, contents)| contents.format(dimensions)).reduce(|a, b| a.filter(|_| a == b))?
        });
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Selector, String> {
        let mut steps = text.split('+');
        let (head, offsets) = (steps.next().unwrap_or(""), steps.map(number).collect::<Result<_, _>>()?);
        let (head, level) = head.split_once('@').unwrap_or((head, "0"));
        let (resource, element) = head.strip_suffix(']').and_then(|head| head.split_once('[')).unwrap_or((head, "0"));
        Ok(Selector {
            text: text.into(),
            resource: resource.into(),
            element: number(element)?,
            level: number(level)?,
            offsets,
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "`{}`", self.text)
    }
}
