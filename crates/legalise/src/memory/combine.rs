//! Finds the strided accesses, gathers or scatters that reach members of the same records, and does them together:
//! loads at the first of them, and stores at the last.
//!
//! ```text
//! %x = strided_load offset 0 stride 8 %p, %on         %low = load %p
//! %y = strided_load offset 4 stride 8 %p, %on   =>    %high = load %p + 16
//!                                                     %x = permute 0 2 4 6 %low, %high
//!                                                     %y = permute 1 3 5 7 %low, %high
//! ```

use abreast_analysis::{Lattice, Objects};
use abreast_ir::{Choice, Function, Inst, InstKind, Layout, Region, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{LaneAccess, Spread};
use super::addresses::WINDOW_BYTES;
use super::group::{Group, Member};
use super::{fixed, private, records, strided, window};
use crate::emit::{Context, Emitter};

/// Bounds on the groups that may still grow and on their members, which keep the search linear.
const MOST_OPEN: usize = 16;
const MOST_MEMBERS: usize = 64;
/// Gathers and scatters further apart than this share nothing.
const RECORD_BYTES: u64 = 256;
/// Records up to this far apart are loaded whole. Of others, the parts that are needed much later are loaded then.
const DENSE_BYTES: u64 = 64;
const FAR_INSTS: usize = 200;

pub fn combine(context: &mut Context, function: &mut Function) {
    let Some(body) = function.body.filter(|_| !context.options.exact_accesses) else { return };
    context.rewrite(function, fixed::split_by_mask);
    let mut search = Search {
        function,
        objects: Objects::of(function),
        layout: context.layout,
        open: Vec::new(),
        position: 0,
        found: Vec::new(),
    };
    search.region(body);
    let found = search.found;
    if found.is_empty() {
        return;
    }
    let group_of: FxHashMap<Inst, &[Inst]> =
        found.iter().flat_map(|insts| insts.iter().map(|&inst| (inst, &insts[..]))).collect();
    let (mut loaded, widened) = (FxHashMap::default(), widened_values(function));
    context.rewrite(function, |emit, inst| {
        let insts = *group_of.get(&inst)?;
        let is_load = !emit.function[inst].results.is_empty();
        if inst == insts[if is_load { 0 } else { insts.len() - 1 }] {
            let is_widened = insts.iter().any(|&member| {
                let data = &emit.function[member];
                data.results.iter().chain(&data.args).any(|value| widened.contains(value))
            });
            loaded.extend(emit_together(emit, inst, insts, is_widened));
        }
        Some(loaded.remove(&inst).into_iter().collect::<Values>())
    });
}

/// The vectors of bytes and halves that are converted to or from lanes of 32 bits or more.
fn widened_values(function: &Function) -> FxHashSet<Value> {
    let insts = function.all_insts();
    let used: FxHashSet<Value> = insts.iter().flat_map(|&inst| function[inst].args.iter().copied()).collect();
    let conversion = |inst: Inst| {
        let result = *function[inst].results.first().filter(|result| used.contains(result))?;
        let Some((_, &[operand])) = function.as_op(result) else { return None };
        match [operand, result].map(|value| function.ty(value).scalar.bits()) {
            [8 | 16, 32 | 64] => Some(operand),
            [32 | 64, 8 | 16] => Some(result),
            _ => None,
        }
    };
    insts.into_iter().filter_map(conversion).collect()
}

/// Gives what each instruction loads. Only the `leader` is sure to have arguments that are up to date.
fn emit_together(emit: &mut Emitter, leader: Inst, insts: &[Inst], is_widened: bool) -> Vec<(Inst, Value)> {
    let access_of = |inst| LaneAccess::of(emit, inst).expect("a group holds accesses");
    let shared = access_of(leader);
    let mut accesses: Vec<(Inst, LaneAccess)> = insts.iter().map(|&inst| (inst, access_of(inst))).collect();
    accesses.sort_by_key(|(_, access)| access.offset);
    let element_bytes = emit.bytes_of(shared.ty.scalar);
    let record_bytes = if let Spread::Stride(stride) = shared.spread { stride.unsigned_abs() } else { RECORD_BYTES };

    let (mut rest, mut loaded) = (&accesses[..], Vec::new());
    while let [(_, LaneAccess { offset, ty, .. }), ..] = *rest {
        let distance = |access: &LaneAccess| access.offset.abs_diff(offset);
        let is_member =
            |bytes: u64| bytes < record_bytes.clamp(1, RECORD_BYTES) && bytes.is_multiple_of(element_bytes.into());
        let (record, later) = rest.split_at(rest.iter().take_while(|(_, access)| is_member(distance(access))).count());
        let index = |access: &LaneAccess| distance(access) as u32 / element_bytes;
        let member = |(inst, access): &(Inst, LaneAccess)| Member {
            span: emit.function[*inst].span,
            index: index(access),
            stored: access.stored.map(|value| emit.retype(value, ty.scalar)),
        };
        let mut members: Vec<Member> = record.iter().map(member).collect();
        members.dedup_by_key(|member| member.index);
        let group = Group {
            first: LaneAccess { offset, ty, stored: members[0].stored, ..shared },
            element_bytes,
            members,
            is_widened,
        };
        let values = access_group(emit, &group);
        for (inst, access) in record.iter().filter(|(_, access)| access.stored.is_none()) {
            let position = group.members.partition_point(|member| member.index < index(access));
            loaded.push((*inst, emit.retype(values[position], access.ty.scalar)));
        }
        rest = later;
    }
    loaded
}

fn access_group(emit: &mut Emitter, group: &Group) -> Vec<Value> {
    if let Some(whole) = private::unmask(emit, group, access_group) {
        access_group(emit, &whole)
    } else if let (Spread::Stride(stride), Some(values)) = (group.first.spread, strided::access(emit, group)) {
        group.remark(emit, Choice::StridedLoad(stride), Choice::StridedStore(stride));
        values
    } else if let Some(values) = fixed::access(emit, group) {
        group.remark(emit, Choice::Permuted, Choice::Permuted);
        values
    } else {
        window::load(emit, group).unwrap_or_else(|| records::access(emit, group))
    }
}

struct Search<'f> {
    function: &'f Function,
    objects: Objects,
    layout: Layout,
    /// The groups that later accesses may join.
    open: Vec<Open>,
    found: Vec<Vec<Inst>>,
    position: usize,
}

struct Open {
    members: Vec<(Inst, LaneAccess)>,
    /// The stores that come after the first member, or may move there. A load that joins would pass them.
    passed: Vec<LaneAccess>,
    /// The position of the first member.
    start: usize,
}

impl Search<'_> {
    fn region(&mut self, region: Region) {
        for &inst in &self.function[region].insts {
            let data = &self.function[inst];
            let access = LaneAccess::in_function(self.function, inst);
            self.position += 1;
            match (access.filter(|access| !matches!(access.spread, Spread::Contiguous(_))), &data.kind) {
                (Some(access), _) => {
                    self.close_where(|search, member| member.stored.is_some() && search.conflict(member, &access));
                    self.join(inst, access);
                }
                (_, InstKind::Load(_) | InstKind::Store(_)) => self.close_where(|search, member| {
                    let writes = member.stored.is_some() || data.results.is_empty();
                    writes && !search.objects.are_apart(search.function, member.base, data.args[0])
                }),
                (_, kind) if kind.has_effect() || kind.is_terminator() || !data.regions.is_empty() => {
                    self.close_where(|_, _| true);
                    data.regions.iter().for_each(|&inner| self.region(inner));
                }
                _ => {}
            }
        }
    }

    /// Closes each group with a member that may not move past the present instruction.
    fn close_where(&mut self, blocks: impl Fn(&Self, &LaneAccess) -> bool) {
        for group in std::mem::take(&mut self.open) {
            let is_full = group.members.len().max(group.passed.len()) >= MOST_MEMBERS;
            if is_full || group.members.iter().any(|(_, member)| blocks(self, member)) {
                self.close(group);
            } else {
                self.open.push(group);
            }
        }
    }

    fn close(&mut self, group: Open) {
        self.found.push(group.members.into_iter().map(|(inst, _)| inst).collect());
    }

    fn join(&mut self, inst: Inst, access: LaneAccess) {
        let key = |it: &LaneAccess| (it.base, it.spread, it.mask, it.stored.is_some(), self.layout.bytes(it.ty.scalar));
        let mut same = self.open.iter().position(|group| key(&group.members[0].1) == key(&access));
        if let Some(blocked) = same.take_if(|&mut it| {
            let is_blocked = self.open[it].passed.iter().any(|store| self.conflict(store, &access));
            access.stored.is_none() && (is_blocked || self.is_too_early(&self.open[it], &access))
        }) {
            let group = self.open.remove(blocked);
            self.close(group);
        }
        match same {
            Some(group) => self.open[group].members.push((inst, access)),
            None => {
                let pending = self.open.iter().flat_map(|group| &group.members).map(|&(_, member)| member);
                let passed = pending.filter(|member| member.stored.is_some() && access.stored.is_none()).collect();
                self.open.push(Open { members: vec![(inst, access)], passed, start: self.position });
            }
        }
        if access.stored.is_some() {
            let loads = self.open.iter_mut().filter(|group| group.members[0].1.stored.is_none());
            loads.for_each(|group| group.passed.push(access));
        }
        if self.open.len() > MOST_OPEN {
            let oldest = self.open.remove(0);
            self.close(oldest);
        }
    }

    /// Whether a load would be held in registers for long, and share nothing but its addresses with the group.
    fn is_too_early(&self, group: &Open, load: &LaneAccess) -> bool {
        let is_dense = matches!(load.spread, Spread::Stride(stride) if stride.unsigned_abs() <= DENSE_BYTES);
        let shares_window =
            |(_, member): &(Inst, LaneAccess)| member.offset.abs_diff(load.offset) < WINDOW_BYTES.into();

        self.position - group.start > FAR_INSTS && !is_dense && !shares_window(&group.members[0])
    }

    /// Whether the order of a store and a later access matters.
    fn conflict(&self, store: &LaneAccess, later: &LaneAccess) -> bool {
        let same_records = store.base == later.base && store.spread == later.spread;
        if same_records {
            self.overlap(store, later)
        } else {
            !self.objects.are_apart(self.function, store.base, later.base)
        }
    }

    /// Whether any lanes of two accesses with the same base and spread may meet.
    fn overlap(&self, a: &LaneAccess, b: &LaneAccess) -> bool {
        let spacing = match a.spread {
            Spread::Stride(stride) => stride.unsigned_abs(),
            Spread::Offsets(offsets, scale) => Lattice::of(self.function, offsets, scale).spacing(),
            Spread::Contiguous(_) => 1,
        };
        let ahead = (i128::from(b.offset) - i128::from(a.offset)).rem_euclid(spacing.max(1).into()) as u64;
        ahead < self.layout.bytes(a.ty.scalar) || spacing - ahead < self.layout.bytes(b.ty.scalar)
    }
}
