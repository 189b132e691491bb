//! What the compiler made of a shader.

use super::{Width, front_end};
use crate::threads::for_one_target;
use crate::{Error, Options, Source};

/// The resources of a shader, and why each width won or lost.
pub fn explain(source: &Source, options: &Options) -> Result<String, Error> {
    let (job, compiled) = for_one_target(source, options, front_end::compile)?;
    let resources: String = compiled.interface.resources.iter().map(|resource| format!("  {resource}\n")).collect();
    let reason = match options.shader.width {
        Width::OfTarget => "as asked",
        Width::Cheapest => "the target's own, because the shader can see the size of its subgroups",
    };
    let choice =
        compiled.choice.map_or_else(|| format!("The width is {}, {reason}.\n", job.target.width), |it| it.to_string());
    Ok(format!("{} for {}\n{resources}\n{choice}", source.path.display(), job.target))
}
