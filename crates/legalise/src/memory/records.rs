//! Records that lie anywhere: neighbouring members as one short access by each lane, and a transpose.

use abreast_ir::{Choice, Scalar, Type, Value};

use super::access::LaneAccess;
use super::addresses::{Addresses, WINDOW_BYTES};
use super::group::{Group, Member};
use super::strided::{carrier, field, join_members, pack};
use super::{gather, tables};
use crate::emit::{Emitter, int_of_bytes};
use crate::lanes::network::{Network, Pick, Wanted};

/// Loads or stores every member, and gives what is loaded.
pub fn access(emit: &mut Emitter, group: &Group) -> Vec<Value> {
    let (mut rest, mut loaded) = (&group.members[..], Vec::new());
    while let [first, ..] = *rest {
        let count = (2..=rest.len()).rev().find(|&count| is_window(group, &rest[..count])).unwrap_or(1);
        let members = rest[..count].iter().map(|&member| Member { index: member.index - first.index, ..member });
        let window = Group { first: group.access(first).with_offsets(emit), members: members.collect(), ..*group };
        emit.span = first.span;
        if count > 1 {
            window.remark(emit, Choice::RecordGather, Choice::RecordScatter);
        }
        let values = match (window.extent() * window.element_bytes, first.stored) {
            _ if count == 1 => window.first.emit(emit).into_iter().collect(),
            (8, None) if has_two_blocks(emit, &window) => load_pairs(emit, &window),
            (bytes @ ..=8, None) => load_packed(emit, &window, bytes),
            (_, None) => load_transposed(emit, &window),
            (bytes, Some(_)) => {
                if bytes <= 8 {
                    store_packed(emit, &window, bytes)
                } else {
                    store_transposed(emit, &window)
                }
                Vec::new()
            }
        };
        loaded.extend(values.into_iter().map(|value| emit.retype(value, group.first.ty.scalar)));
        rest = &rest[count..];
    }
    loaded
}

/// Whether one access can reach these members. A load may take in the gaps between them, a store may not.
fn is_window(group: &Group, members: &[Member]) -> bool {
    let extent = members[members.len() - 1].index - members[0].index + 1;
    let bytes = extent * group.element_bytes;
    let fits = if group.element_bytes >= 4 { bytes <= WINDOW_BYTES } else { matches!(bytes, 2 | 4 | 8) };
    fits && (group.first.stored.is_none() || extent == members.len() as u32)
}

/// Whether pairs of words go by scalar loads into registers whose halves are slow to cross.
fn has_two_blocks(emit: &Emitter, window: &Group) -> bool {
    let is_table = tables::variable_bytes(emit, window.first.base).is_some_and(|bytes| bytes <= 64);
    let fills_registers = window.element_bytes == 4 && window.first.ty.lanes >= 8 && emit.register_bytes() == 32;
    fills_registers && !is_table && !gather::gathers_natively(emit, &window.first)
}

/// Loads the pairs in the order in which a shuffle within each block puts them right.
fn load_pairs(emit: &mut Emitter, window: &Group) -> Vec<Value> {
    let (addresses, lanes) = (Addresses::to_load(emit, &window.first, 8), window.first.ty.lanes);
    let mut registers = Vec::new();
    for first in (0..lanes).step_by(8) {
        let [a, b] = [[0, 1, 4, 5], [2, 3, 6, 7]].map(|order| {
            let pairs = emit.build(4, |emit, at| {
                let address = addresses.of(emit, first + order[at as usize]);
                emit.load_at(address, 0, Type::F64)
            });
            emit.as_lanes_of(pairs, Scalar::F32)
        });
        registers
            .push([0, 1].map(|index| emit.permute(a, b, &[0, 2, 8, 10, 4, 6, 12, 14].map(|it| it + index))).to_vec());
    }
    let members = join_members(emit, &registers, lanes);
    members.into_iter().map(|member| addresses.loaded(emit, window.first.mask, member)).collect()
}

/// A window as a gather of one wider element.
fn load_packed(emit: &mut Emitter, window: &Group, bytes: u32) -> Vec<Value> {
    let ty = window.first.ty;
    let packed = LaneAccess { ty: ty.with_scalar(packed_scalar(window, bytes)), ..window.first }.load(emit);
    if window.element_bytes < 4 {
        return window
            .members
            .iter()
            .map(|it| field(emit, packed, it.index, int_of_bytes(window.element_bytes)))
            .collect();
    }
    let pairs = emit.as_lanes_of(packed, carrier(emit, ty.scalar));
    [0, 1].map(|index| emit.pick(pairs, (0..ty.lanes).map(|lane| 2 * lane + index))).into()
}

fn store_packed(emit: &mut Emitter, window: &Group, bytes: u32) {
    let (ty, members) = (window.first.ty.with_scalar(packed_scalar(window, bytes)), window.stored());
    let packed = if window.element_bytes < 4 {
        pack(emit, &members)
    } else {
        let [a, b] = [members[0], members[1]].map(|member| emit.retype(member, Scalar::F32));
        let pairs = emit.permute(a, b, &(0..ty.lanes).flat_map(|lane| [lane, ty.lanes + lane]).collect::<Vec<_>>());
        emit.reinterpret(pairs, ty)
    };
    LaneAccess { ty, stored: Some(packed), ..window.first }.emit(emit);
}

/// A pair of words moves as a double, which goes straight between memory and either half of a register.
fn packed_scalar(window: &Group, bytes: u32) -> Scalar {
    if window.element_bytes == 4 { Scalar::F64 } else { int_of_bytes(bytes) }
}

/// How windows are laid out in registers: one in each block.
struct Square {
    network: Network,
    blocks: u32,
    scalar: Scalar,
}

impl Square {
    fn of(emit: &Emitter, window: &Group) -> Square {
        let ty = window.first.ty;
        Square {
            network: Network { block_lanes: WINDOW_BYTES / window.element_bytes, shuffles_any_two: false },
            blocks: emit.register_for(ty, emit.register_bytes()) / WINDOW_BYTES,
            scalar: carrier(emit, ty.scalar),
        }
    }

    /// One result for each of `lanes`, with that lane of each of the sources.
    fn transposed(sources: usize, lanes: impl Iterator<Item = u32>) -> Vec<Wanted> {
        lanes.map(|lane| (0..sources).map(|source| Some(Pick { source, lane })).collect()).collect()
    }
}

fn load_transposed(emit: &mut Emitter, window: &Group) -> Vec<Value> {
    let Square { network, blocks, scalar } = Square::of(emit, window);
    let (side, lanes) = (network.block_lanes, window.first.ty.lanes);
    let addresses = Addresses::to_load(emit, &window.first, window.extent() * window.element_bytes);
    let wanted = Square::transposed(side as usize, window.members.iter().map(|member| member.index));
    let mut registers = Vec::new();
    for first in (0..lanes).step_by((side * blocks) as usize) {
        let load_row = |row| {
            let load = |block| {
                let address = addresses.of(emit, first + block * side + row);
                let record = emit.load_at(address, 0, Type::vector(scalar, window.extent()));
                emit.fit(record, side)
            };
            let records: Vec<Value> = (0..blocks).map(load).collect();
            emit.concat(&records)
        };
        let rows: Vec<Value> = (0..side).map(load_row).collect();
        registers.push(network.route(emit, &rows, &wanted));
    }
    let members = join_members(emit, &registers, lanes);
    members.into_iter().map(|member| addresses.loaded(emit, window.first.mask, member)).collect()
}

fn store_transposed(emit: &mut Emitter, window: &Group) {
    let Square { network, blocks, scalar } = Square::of(emit, window);
    let side = network.block_lanes;
    let addresses = Addresses::to_store(emit, &window.first, WINDOW_BYTES);
    let wanted = Square::transposed(window.members.len(), 0..side);
    let split = |member| {
        let member = emit.retype(member, scalar);
        let member = addresses.stored(emit, member);
        emit.split(member, side * blocks)
    };
    let members: Vec<Vec<Value>> = window.stored().into_iter().map(split).collect();
    for register in 0..members[0].len() {
        let rows = network.route(emit, &members.iter().map(|member| member[register]).collect::<Vec<_>>(), &wanted);
        for lane in 0..side * blocks {
            let record = emit.slice(rows[(lane % side) as usize], lane - lane % side, window.extent());
            let address = addresses.of(emit, register as u32 * side * blocks + lane);
            emit.store_at(address, 0, record);
        }
    }
}
