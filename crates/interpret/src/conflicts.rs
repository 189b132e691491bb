//! Finds conflicts between the lanes of an ISPC program, and between its tasks.
//!
//! Lanes run in lock-step and may pass values through memory, so only those that lose or miss an update count.

use std::collections::BTreeMap;

use abreast_base::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::races::AccessKind;
use crate::{Fault, FaultKind};

/// A load by several lanes.
struct Read {
    lanes: u64,
    span: Span,
    /// Whether the addresses were evenly spaced.
    is_linear: bool,
}

/// The store of one lane.
pub(crate) struct Write {
    pub lane: usize,
    pub address: u64,
    pub changes: bool,
}

struct TaskAccess {
    task: usize,
    lane: usize,
    kind: AccessKind,
    span: Span,
    /// How many atomic operations its task had done.
    atomics: usize,
}

/// The tasks that run until one `sync`.
#[derive(Default)]
struct Group {
    /// The atomic operations of each. The last is running.
    atomics: Vec<usize>,
    /// Whether that one has memory for its thread, which tasks on other threads would not share.
    is_exempt: bool,
    /// The last write, and the first read after it.
    accesses: BTreeMap<u64, [Option<TaskAccess>; 2]>,
}

#[derive(Default)]
pub(crate) struct Conflicts {
    /// The updates of uniform variables that seem meant to count lanes.
    counters: Vec<Span>,
    /// Since the last write of each address, and within this turn of a `foreach`.
    reads: FxHashMap<u64, Read>,
    written: FxHashSet<u64>,
    /// For each level of tasks.
    groups: Vec<Group>,
}

/// Past this, what the lanes have read is forgotten.
const MOST_READS: usize = 1 << 16;

fn conflict(message: String, span: Span, note: String) -> Fault {
    Fault::new(FaultKind::Race, message).with_note(span, note)
}

fn is_linear(places: &[(usize, u64)]) -> bool {
    let step = |pair: &[(usize, u64)]| (pair[1].1.wrapping_sub(pair[0].1) as i64, (pair[1].0 - pair[0].0) as i64);
    let Some((bytes, lanes)) = places.get(..2).map(step) else { return false };
    bytes != 0 && places.windows(2).map(step).all(|it| it.0.wrapping_mul(lanes) == bytes.wrapping_mul(it.1))
}

impl Conflicts {
    pub fn new(counters: Vec<Span>) -> Conflicts {
        Conflicts { counters, ..Conflicts::default() }
    }

    pub fn start_turn(&mut self) {
        self.reads.clear();
        self.written.clear();
    }

    /// Each lane comes with its address.
    pub fn read(&mut self, places: &[(usize, u64)], span: Span) {
        if self.reads.len() + self.written.len() > MOST_READS {
            self.start_turn();
        }
        let is_linear = is_linear(places);
        for &(lane, address) in places {
            let read = self.reads.entry(address).or_insert(Read { lanes: 0, span, is_linear });
            if read.lanes < 1 << lane {
                (read.span, read.is_linear) = (span, is_linear);
            }
            read.lanes |= 1 << lane;
        }
    }

    /// `accumulates` if each value is the sum or the product of an old one and another.
    pub fn write(&mut self, writes: &[Write], accumulates: bool, is_in_foreach: bool) -> Result<(), Fault> {
        let is_linear = is_linear(&writes.iter().map(|it| (it.lane, it.address)).collect::<Vec<_>>());
        for (position, &Write { lane, address, changes }) in writes.iter().enumerate() {
            let Some(read) = self.reads.get(&address).filter(|_| changes) else { continue };
            let has_read = |lane: usize| read.lanes >> lane & 1 != 0;
            let rival = writes[position + 1..].iter().find(|it| it.address == address && has_read(it.lane));
            if let Some(rival) = rival.filter(|_| accumulates && has_read(lane)) {
                let message = format!(
                    "conflict between lanes: lanes {lane} and {} update one element, and the update of lane {lane} is lost",
                    rival.lane
                );
                let fault = conflict(message, read.span, "both read the old value here".into());
                return Err(
                    fault.with_note(Span::NONE, "use `atomic_add_local`, or put the statement in `foreach_active`")
                );
            }
            let later = read.lanes >> lane >> 1;
            if is_in_foreach
                && is_linear
                && read.is_linear
                && later != 0
                && !self.written.contains(&address)
                && is_shift(&self.reads, writes, read, lane)
            {
                let reader = lane + 1 + later.trailing_zeros() as usize;
                let message = format!(
                    "conflict between lanes: lane {lane} stores what lane {reader} has already read, so the result depends on the gang's width"
                );
                return Err(conflict(message, read.span, format!("lane {reader} read the old value here")));
            }
        }
        for write in writes {
            self.reads.remove(&write.address);
            self.written.insert(write.address);
        }
        Ok(())
    }

    /// A store to a uniform variable by these lanes.
    pub fn write_once(&self, mask: u64, span: Span) -> Result<(), Fault> {
        if mask.count_ones() < 2 || !self.counters.iter().any(|it| it.start <= span.start && span.end <= it.end) {
            return Ok(());
        }
        let (first, second) = (mask.trailing_zeros(), (mask & (mask - 1)).trailing_zeros());
        let message = format!(
            "conflict between lanes: lanes {first} and {second} both come here, and the `uniform` changes only once"
        );
        Err(Fault::new(FaultKind::Race, message))
    }

    /// `depth` is that of the launching function, 0 outside any task.
    pub fn start_task(&mut self, depth: usize, is_exempt: bool) {
        self.groups.resize_with(depth + 1, Group::default);
        self.groups[depth].atomics.push(0);
        self.groups[depth].is_exempt = is_exempt;
        self.start_turn();
    }

    pub fn sync(&mut self, depth: usize) {
        self.groups.truncate(depth);
    }

    /// For new memory, which may be where another task's was.
    pub fn forget(&mut self, address: u64, size: u64) {
        for group in &mut self.groups {
            group.accesses.extract_if(address..address + size, |_, _| true).for_each(drop);
        }
    }

    /// An access by a task at this depth. Two tasks that both use atomic operations in between may hold a lock.
    pub fn note(&mut self, depth: usize, address: u64, lane: usize, kind: AccessKind, span: Span) -> Result<(), Fault> {
        for Group { atomics, accesses, .. } in self.groups.iter_mut().take(depth).filter(|it| !it.is_exempt) {
            let Some(task) = atomics.len().checked_sub(1) else { continue };
            if kind == AccessKind::Atomic {
                atomics[task] += 1;
                continue;
            }
            let [write, read] = accesses.entry(address).or_default();
            let is_rival = |it: &&TaskAccess| {
                it.task != task && it.kind != kind && (atomics[task] == 0 || atomics[it.task] == it.atomics)
            };
            if let Some(other) = write.iter().chain(read.iter()).find(is_rival) {
                let (this, that) = (kind.name(), other.kind.name());
                let message = format!(
                    "race between tasks: nothing orders this {this} by task {task} and a {that} by task {}",
                    other.task
                );
                return Err(conflict(
                    message,
                    other.span,
                    format!("the {that}, in lane {} of task {}", other.lane, other.task),
                ));
            }
            let own = TaskAccess { task, lane, kind, span, atomics: atomics[task] };
            if kind == AccessKind::Read { _ = read.get_or_insert(own) } else { (*write, *read) = (Some(own), None) }
        }
        Ok(())
    }
}

/// Whether the lanes read in the direction in which they write. A reversal within a gang is the same at any width.
fn is_shift(reads: &FxHashMap<u64, Read>, writes: &[Write], read: &Read, lane: usize) -> bool {
    let distance = |read: &Read, lane: usize| 63 - i64::from(read.lanes.leading_zeros()) - lane as i64;
    let others =
        writes.iter().filter_map(|it| Some((reads.get(&it.address).filter(|it| it.span == read.span)?, it.lane)));
    others.into_iter().all(|(other, writer)| distance(other, writer) == distance(read, lane))
}
