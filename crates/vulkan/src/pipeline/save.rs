//! Writes each shader that is dispatched into the folder that `ABREAST_VULKAN_SAVE` names, for `abreast explain`.

use std::fs;
use std::path::Path;

use abreast::shader::Interface;

use super::variant::Variant;

/// Gives `ID.spv`, and `ID.flags` with a flag on each line. A failure names the folder.
pub fn shader(variant: &Variant, interface: &Interface) -> Result<(), String> {
    let Some(folder) = std::env::var_os("ABREAST_VULKAN_SAVE") else { return Ok(()) };
    let (folder, recipe, options) = (Path::new(&folder), &variant.recipe, variant.options());
    let settings = &options.shader.settings;
    let mut flags = Vec::from_iter(settings.entry.iter().map(|name| format!("--entry-point={name}\n")));
    flags.extend(settings.constants.iter().map(|(id, value)| format!("--spec={id}={value}\n")));
    flags.extend(interface.sees_subgroups.then(|| format!("--width={}\n", options.targets[0].width)));
    flags.extend((!variant.late.overlaps).then(|| "--distinct-descriptors\n".into()));
    let formats = settings.resources.iter().filter_map(|(slot, it)| Some((slot, it.format?.name)));
    flags.extend(formats.map(|(slot, format)| format!("--format={slot}={format}\n")));
    let write = |extension, bytes: &[u8]| fs::write(folder.join(recipe.id()).with_extension(extension), bytes);
    fs::create_dir_all(folder)
        .and_then(|()| write("spv", recipe.source.bytes()))
        .and_then(|()| write("flags", flags.concat().as_bytes()))
        .map_err(|error| format!("cannot save a shader in `{}`: {error}", folder.display()))
}
