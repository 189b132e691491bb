//! `abreast run SHADER`.

mod contents;
mod files;
pub mod flags;
mod npy;
mod png;
mod progress;
pub mod request;
mod resources;
mod selector;

use std::time::{Duration, Instant};

use crate::shader::{Kernel, Overlap, Slot, Stage};
use crate::{Interpretation, Options, Source};

use self::contents::{Contents, Memory};
use self::request::Request;
use self::resources::Resources;
use self::selector::Selector;
use crate::command_line::invocation::Invocation;
use crate::command_line::outputs::Outputs;
use crate::command_line::report::{self, Failure};

pub fn run(invocation: &Invocation, source: &Source, mut options: Options) -> Result<(), Failure> {
    let request = &invocation.shader;
    if invocation.interpretation.entry != Interpretation::default().entry {
        options.shader.settings.entry = Some(invocation.interpretation.entry.clone());
    }
    let mut inputs = Vec::new();
    for (selector, path) in &request.inputs {
        inputs.push((selector, files::read(path)?));
    }
    let settings = &mut options.shader.settings;
    inputs.iter().for_each(|(selector, _)| selector.describe(&inputs, settings));
    // Each file is read into memory of its own, and binding refuses to guess a format.
    (settings.overlap, settings.host_checks_formats) = (Overlap::None, true);
    settings.one_thread = rayon::current_num_threads() == 1;
    let kernel = match invocation.interpret {
        true => crate::shader::load_interpreted(source, &options, &invocation.interpretation)?,
        false => crate::shader::load(source, &options)?,
    };
    invocation.reporter.success(&kernel.report, invocation.time_passes);
    // A compiler drops the bindings that a shader does not use, and Vulkan lets a program fill them all the same.
    let is_spare = |(selector, _): &(&Selector, Contents)| {
        Slot::is_number(&selector.resource)
            && !kernel.interface.resources.iter().any(|it| it.is_called(&selector.resource))
    };
    let (spare, inputs): (Vec<_>, Vec<_>) = inputs.into_iter().partition(is_spare);
    let mut outputs = Outputs::default();
    let mut saves: Vec<_> = request.outputs.iter().collect();
    for (selector, contents) in spare {
        invocation.reporter.warning(&format!("the shader does not use {selector}"));
        for (_, path) in saves.extract_if(.., |(saved, _)| saved == selector) {
            outputs.add(path, files::encode(&contents, path)?);
        }
    }
    let mut resources = Resources::bind(&kernel.interface, inputs, saves.iter().copied(), request)?;
    resources.mismatches().for_each(|message| invocation.reporter.warning(&message));

    let time = match kernel.interface.stage {
        Stage::Compute { .. } => dispatch(&kernel, &mut resources, request)?,
        Stage::Fragment { .. } => draw(&kernel, &mut resources, request, &mut outputs)?,
    };
    for (selector, path) in saves {
        outputs.add(path, resources.encode(selector, path)?);
    }
    outputs.check_apart_from(&[source.path().to_owned()])?;
    outputs.commit()?;
    if request.repeats.is_some() {
        report::write(&format!("dispatch: {:.4} ms\n", (time.as_secs_f64() * 1e3).max(1e-4)));
    }
    Ok(())
}

fn dispatch(kernel: &Kernel, resources: &mut Resources, request: &Request) -> Result<Duration, Failure> {
    if request.image.is_some() {
        return Err("`--save-image` is for fragment shaders; save an image of this one with `--save`".into());
    }
    let groups = request.groups.ok_or("a compute shader needs `--groups X[,Y[,Z]]`")?;
    shortest(kernel, groups.map(f64::from).iter().product(), request, resources, |resources| {
        kernel.dispatch(&mut resources.descriptors(), groups)
    })
}

fn draw(
    kernel: &Kernel,
    resources: &mut Resources,
    request: &Request,
    outputs: &mut Outputs,
) -> Result<Duration, Failure> {
    let (Some([width, height, 1]), None) = (request.size, request.groups) else {
        return Err("a fragment shader needs `--size WxH`, and takes no `--groups`".into());
    };
    let mut pixels = Memory::zeroed(u128::from(width) * u128::from(height) * 4)?;
    let time = shortest(kernel, height.div_ceil(2).into(), request, resources, |resources| {
        kernel.draw(&mut resources.descriptors(), &mut pixels, [width, height])
    })?;
    if let Some(path) = &request.image {
        outputs.add(path, files::encode(&Contents::of_image(pixels, "rgba8".parse()?, &[width, height]), path)?);
    }
    Ok(time)
}

/// Runs `work` as often as asked, each time from the same inputs, and gives its least time.
/// It covers `units` workgroups or pairs of rows.
fn shortest(
    kernel: &Kernel,
    units: f64,
    request: &Request,
    resources: &mut Resources,
    mut work: impl FnMut(&mut Resources) -> Result<(), crate::Error> + Send,
) -> Result<Duration, Failure> {
    let repeats = request.repeats.unwrap_or(1);
    let snapshot = if repeats > 1 { resources.snapshot() } else { Vec::new() };
    let progress = || kernel.finished() as f64 / (units * f64::from(repeats));
    let timed = |least: Duration, _| {
        resources.restore(&snapshot);
        let start = Instant::now();
        work(resources).map(|()| start.elapsed().min(least))
    };
    // On a thread of the pool, no time goes to handing the work over.
    Ok(progress::shown(progress, || rayon::scope(|_| (0..repeats).try_fold(Duration::MAX, timed)))?)
}
