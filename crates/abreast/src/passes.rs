//! The registry of passes: every crate's table in one, and what the options ask of them.

use abreast_ir::pass::{Pass, Role};

use crate::Options;

pub(crate) const FRONT_END: Pass =
    Pass { name: "front-end", summary: "Makes lane form of the source", form: None, role: Role::Stage };

/// In the order of their first runs.
fn registry() -> impl Iterator<Item = &'static Pass> {
    #[cfg(feature = "shaders")]
    let [of_shaders, last] = [abreast_shader::PASSES, abreast_shader::heap::PASSES];
    #[cfg(not(feature = "shaders"))]
    let [of_shaders, last] = [&[][..]; 2];
    [&[FRONT_END], crate::entries::PASSES, of_shaders, abreast_passes::PASSES, abreast_legalise::PASSES, last]
        .into_iter()
        .flatten()
}

pub(crate) fn find(name: &str) -> Option<&'static Pass> {
    registry().find(|pass| pass.name == name)
}

/// The names of the passes and of the stages that group them, in the order of their first runs.
pub fn pass_names() -> Vec<&'static str> {
    registry().map(|pass| pass.name).collect()
}

/// A line for each pass and stage, with what it does.
pub fn pass_list() -> String {
    let line = |pass: &Pass| {
        format!("{:24}{}\n", format!("{}{}", if pass.role == Role::Stage { "" } else { "  " }, pass.name), pass.summary)
    };
    registry().map(line).collect()
}

/// Whether the options name passes as they should.
pub(crate) fn check_names(options: &Options) -> Result<(), String> {
    let dumped = options.dump_after.iter().filter(|&name| name != "all");
    if let Some(name) = dumped.chain(&options.skip_passes).chain(&options.only_passes).find(|name| find(name).is_none())
    {
        return Err(format!("there is no pass `{name}`; choose from {}", pass_names().join(", ")));
    }
    match options.skip_passes.iter().find(|name| find(name).is_some_and(|pass| pass.role != Role::Optional)) {
        Some(name) => Err(format!("`{name}` cannot be skipped")),
        None => Ok(()),
    }
}
