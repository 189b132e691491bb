//! A dispatch in the interpreter, on copies of the descriptors' memory.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use abreast_base::{SourceMap, Span};
use abreast_interpret::{Fault, Machine, Start};
use abreast_ir::Module;
use abreast_ir::shader::Shader;

use super::launch::{Descriptor, ENTRY, Extent, Grid, Launch, Work};
use super::{Interface, Stage, front_end};
use crate::job::Job;
use crate::pipeline::module_after;
use crate::{Diagnostic, Error, Interpretation};

pub(super) struct Interpreter {
    /// As read, or else with the exported function that the passes give it.
    module: Module,
    width: u32,
    check: bool,
    sources: SourceMap,
    colour: bool,
}

impl Interpreter {
    pub fn new(job: &mut Job, how: &Interpretation) -> Option<(Interpreter, Interface)> {
        let (module, interface) = match how.after_pass.as_deref().filter(|&pass| pass != crate::passes::FRONT_END.name)
        {
            None => front_end::for_interpreter(job)?,
            Some(pass) => {
                let compiled = front_end::compile(job)?;
                let is_ready = pass == abreast_shader::WORKGROUPS.name;
                (if is_ready { compiled.module } else { module_after(job, compiled.module, pass)? }, compiled.interface)
            }
        };
        if interface.uses_addresses {
            job.diagnostics.error(Span::NONE, "a shader with buffer device addresses cannot be interpreted");
            return None;
        }
        let (sources, colour) = (job.sources.clone(), job.options.colour);
        Some((Interpreter { module, width: job.target.width, check: how.check, sources, colour }, interface))
    }

    /// Counts the workgroups in `finished`.
    pub fn run(
        &self,
        interface: &Interface,
        finished: &AtomicU64,
        resources: &mut [Vec<Descriptor>],
        mut work: Work,
    ) -> Result<(), Error> {
        let resolve = |fault: Fault| Error {
            diagnostics: vec![Diagnostic::resolve(&fault.diagnostic, &self.sources, self.colour)],
        };
        let (mut out, mut error) = (io::stdout(), io::stderr());
        let options = abreast_interpret::Options { check: self.check, ..Default::default() };
        let machine = &mut Machine::new(&self.module, options, &mut out, &mut error).map_err(resolve)?;

        let mut extents = Vec::new();
        for (resource, descriptors) in interface.resources.iter().zip(&mut *resources) {
            let name = resource.names.first().cloned().unwrap_or_else(|| resource.slot.to_string());
            let copies = descriptors.iter_mut().map(|descriptor| copy_in(machine, &name, descriptor));
            extents.push(copies.collect::<Result<Vec<_>, _>>().map_err(resolve)?);
        }
        let grid = match &mut work {
            Work::Workgroups(groups) => Grid::Workgroups(*groups),
            Work::Pixels(pixels) => Grid::Pixels(copy_in(machine, "pixels", pixels).map_err(resolve)?),
        };
        let launch = Launch::new(interface, &extents, grid).map_err(|problem| Error::new(problem, self.colour))?;
        self.execute(machine, interface, finished, &launch, grid).map_err(resolve)?;

        if let (Work::Pixels(pixels), Grid::Pixels(extent)) = (&mut work, grid) {
            copy_out(machine, pixels, extent).map_err(resolve)?;
        }
        let mut copies = resources.iter_mut().flatten().zip(extents.into_iter().flatten());
        copies.try_for_each(|(descriptor, extent)| copy_out(machine, descriptor, extent)).map_err(resolve)
    }

    fn execute(
        &self,
        machine: &mut Machine,
        interface: &Interface,
        finished: &AtomicU64,
        launch: &Launch,
        grid: Grid,
    ) -> Result<(), Fault> {
        let bindings = allocate_words(machine, "descriptors", &launch.bindings)?;
        if let Some(entry) = self.module.find_function(ENTRY) {
            let args = [bindings, allocate_words(machine, "grid", &launch.grid)?, 0, launch.total];
            return machine.call(entry, &args.map(|arg| vec![arg])).map(drop);
        }
        let [prologue, invocation] =
            [Shader::PROLOGUE, Shader::INVOCATION].map(|name| self.module.find_function(name).expect("it is a shader"));
        let mut args = machine.call(prologue, &[vec![bindings]])?;
        let (groups, invocations) = match (interface.stage, grid) {
            (Stage::Compute { workgroup_size }, Grid::Workgroups(groups)) => {
                (groups.map(u64::from), workgroup_size.map(u64::from).iter().product())
            }
            (_, Grid::Pixels(Extent { address, sides: Some([width, height, _]), .. })) => {
                args.extend([address, width.into(), height.into()].map(|arg| vec![arg]));
                ([1, launch.total, 1], 4 * u64::from(width.div_ceil(2)))
            }
            _ => unreachable!("the launch fits the stage"),
        };
        let width = u64::from(self.width);
        for number in 0..launch.total {
            let group = [number % groups[0], number / groups[0] % groups[1], number / groups[0] / groups[1]];
            let place: Vec<_> = groups.into_iter().chain(group).map(|arg| vec![arg]).collect();
            let gang = |first: u64| Start {
                args: [&args[..], &place, &[(first..first + width).collect()]].concat(),
                mask: u64::MAX >> (64 - width.min(invocations - first)),
            };
            let starts: Vec<Start> = (0..invocations).step_by(width as usize).map(gang).collect();
            machine
                .run_workgroup(invocation, &starts)
                .map_err(|it| it.with_values("workgroup", format!("{group:?}")))?;
            finished.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }
}

fn copy_in(machine: &mut Machine, name: &str, descriptor: &mut Descriptor) -> Result<Extent, Fault> {
    machine.allocate(name, descriptor.bytes()).map(|address| descriptor.extent_at(address))
}

fn copy_out(machine: &Machine, descriptor: &mut Descriptor, extent: Extent) -> Result<(), Fault> {
    machine.read(extent.address, extent.bytes as u64).map(|bytes| descriptor.bytes().copy_from_slice(&bytes))
}

fn allocate_words(machine: &mut Machine, name: &str, words: &[u64]) -> Result<u64, Fault> {
    machine.allocate(name, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}
