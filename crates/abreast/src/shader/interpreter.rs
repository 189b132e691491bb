//! A dispatch in the interpreter, on copies of the descriptors' memory.

#![allow(unsafe_code, reason = "descriptors are known by their addresses")]

use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, ptr, slice};

use abreast_base::{SourceMap, Span};
use abreast_interpret::{Fault, Machine, Start};
use abreast_ir::Module;
use abreast_ir::shader::Shader;

use super::launch::{ENTRY, Extent, Grid, Launch};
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
    ///
    /// # Safety
    /// As for [`Kernel::run_on`](super::Kernel::run_on).
    pub unsafe fn run(
        &self,
        interface: &Interface,
        finished: &AtomicU64,
        resources: &[Vec<Extent>],
        grid: Grid,
    ) -> Result<(), Error> {
        let resolve = |fault: Fault| Error {
            diagnostics: vec![Diagnostic::resolve(&fault.diagnostic, &self.sources, self.colour)],
        };
        let (mut out, mut error) = (io::stdout(), io::stderr());
        let options = abreast_interpret::Options { check: self.check, ..Default::default() };
        let machine = &mut Machine::new(&self.module, options, &mut out, &mut error).map_err(resolve)?;

        let pixels = if let Grid::Pixels(extent) = grid { Some(extent) } else { None };
        // SAFETY: the caller vouches for each extent.
        let copies = unsafe { Copies::new(machine, resources.iter().flatten().copied().chain(pixels).collect()) }
            .map_err(resolve)?;
        let (mut extents, mut written) = (Vec::new(), Vec::from_iter(pixels));
        for (resource, own) in interface.resources.iter().zip(resources) {
            let name = resource.names.first().cloned().unwrap_or_else(|| resource.slot.to_string());
            extents.push(
                own.iter()
                    .map(|&it| copies.window(machine, &name, it))
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(resolve)?,
            );
            written.extend(own.iter().filter(|_| resource.is_written));
        }
        let grid =
            pixels.map_or(Ok(grid), |it| copies.window(machine, "pixels", it).map(Grid::Pixels)).map_err(resolve)?;
        let launch = Launch::new(interface, &extents, grid).map_err(|problem| Error::new(problem, self.colour))?;
        self.execute(machine, interface, finished, &launch, grid).map_err(resolve)?;
        for Extent { address, bytes, .. } in written.into_iter().filter(|it| it.bytes > 0) {
            let contents = machine.read(copies.address_of(address), bytes as u64).map_err(resolve)?;
            // SAFETY: the caller lets the shader write it.
            unsafe { ptr::with_exposed_provenance_mut::<u8>(address as usize).copy_from(contents.as_ptr(), bytes) };
        }
        Ok(())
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

/// For each run of extents that overlap, in their order: its address, and that of its copy.
struct Copies(Vec<(u64, u64)>);

impl Copies {
    /// # Safety
    /// Each extent is valid for reads.
    unsafe fn new(machine: &mut Machine, mut extents: Vec<Extent>) -> Result<Copies, Fault> {
        extents.sort_by_key(|it| it.address);
        let mut runs: Vec<(u64, Vec<u8>)> = Vec::new();
        for Extent { address, bytes, .. } in extents.into_iter().filter(|it| it.bytes > 0) {
            // SAFETY: the caller vouches for it.
            let own = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address as usize), bytes) };
            match runs.last_mut().filter(|(start, run)| address - start < run.len() as u64) {
                Some((start, run)) => run.extend(own.iter().skip(run.len() - (address - *start) as usize)),
                None => runs.push((address, own.into())),
            }
        }
        runs.into_iter()
            .map(|(start, run)| Ok((start, machine.allocate("memory", &run)?)))
            .collect::<Result<_, _>>()
            .map(Copies)
    }

    fn address_of(&self, address: u64) -> u64 {
        let (start, copy) = self.0[self.0.partition_point(|&(start, _)| start <= address) - 1];
        copy + (address - start)
    }

    fn window(&self, machine: &mut Machine, name: &str, extent: Extent) -> Result<Extent, Fault> {
        let address = match extent.bytes {
            0 => machine.allocate(name, &[]),
            bytes => machine.window(name, self.address_of(extent.address), bytes as u64),
        };
        Ok(Extent { address: address?, ..extent })
    }
}

fn allocate_words(machine: &mut Machine, name: &str, words: &[u64]) -> Result<u64, Fault> {
    machine.allocate(name, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}
