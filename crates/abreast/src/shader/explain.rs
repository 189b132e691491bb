//! What the front end made of a shader.

use abreast_ir::Module;

use super::{Width, front_end};
use crate::job::Job;

/// The shader in lane form, and a text with its resources and why each width won or lost.
pub fn explain(job: &mut Job) -> Option<(Module, String)> {
    let compiled = front_end::compile(job)?;
    let resources: String = compiled.interface.resources.iter().map(|resource| format!("  {resource}\n")).collect();
    let reason = match job.options.shader.width {
        Width::OfTarget => "as asked",
        Width::Cheapest => "the target's own, because the shader can see the size of its subgroups",
    };
    let choice =
        compiled.choice.map_or_else(|| format!("The width is {}, {reason}.\n", job.target.width), |it| it.to_string());
    Some((compiled.module, format!("{resources}\n{choice}")))
}
