//! Constant rearrangements of many registers, as few shuffles of two: transposes, and interleaving either way.
//!
//! A register is a row of equal blocks, and the same thing happens in each. With blocks of 16 bytes no shuffle crosses
//! the halves of an AVX register, which would be slow.

use abreast_ir::{InstKind, Value};

use crate::emit::Emitter;

/// A lane of a block of one of the sources.
#[derive(Clone, Copy)]
pub struct Pick {
    pub source: usize,
    pub lane: u32,
}

/// The first lanes of a block of a result. The others, and those that are `None`, are unspecified.
pub type Wanted = Vec<Option<Pick>>;

#[derive(Clone, Copy)]
pub struct Network {
    pub block_lanes: u32,
    /// Whether one instruction makes any shuffle of two registers. Otherwise blends are much the cheapest.
    pub shuffles_any_two: bool,
}

impl Network {
    /// A register for each of `wanted`.
    pub fn route(self, emit: &mut Emitter, sources: &[Value], wanted: &[Wanted]) -> Vec<Value> {
        let prefers_blends = sources.len() > 2 && !self.shuffles_any_two;
        if prefers_blends && wanted.iter().all(|picks| distinct(picks.iter().flatten().map(|pick| pick.lane))) {
            wanted.iter().map(|picks| self.blend_then_permute(emit, sources, picks)).collect()
        } else if prefers_blends && (0..sources.len()).all(|source| distinct(uses(wanted, source).map(|(at, _)| at))) {
            self.permute_then_blend(emit, sources, wanted)
        } else if sources.len() > 2 {
            self.by_halves(emit, sources, wanted)
        } else {
            let pair = [sources[0], sources[sources.len() - 1]];
            wanted.iter().map(|picks| self.shuffle(emit, pair, picks)).collect()
        }
    }

    fn blend_then_permute(self, emit: &mut Emitter, sources: &[Value], picks: &Wanted) -> Value {
        let blended = self.blend(emit, sources, picks.iter().flatten().map(|pick| (pick.lane, pick.source)));
        let picks = picks.iter().map(|pick| pick.map(|pick| Pick { source: 0, ..pick })).collect();
        self.shuffle(emit, [blended; 2], &picks)
    }

    fn permute_then_blend(self, emit: &mut Emitter, sources: &[Value], wanted: &[Wanted]) -> Vec<Value> {
        let permute = |(index, &source): (usize, &Value)| {
            let mut picks = vec![None; self.block_lanes as usize];
            uses(wanted, index).for_each(|(at, lane)| picks[at as usize] = Some(Pick { source: 0, lane }));
            self.shuffle(emit, [source; 2], &picks)
        };
        let permuted: Vec<Value> = sources.iter().enumerate().map(permute).collect();
        let blend = |picks: &Wanted| {
            self.blend(emit, &permuted, (0..).zip(picks).filter_map(|(at, pick)| Some((at, (*pick)?.source))))
        };
        wanted.iter().map(blend).collect()
    }

    /// Takes each of some lanes from the same lane of a source.
    fn blend(self, emit: &mut Emitter, sources: &[Value], lanes: impl Iterator<Item = (u32, usize)>) -> Value {
        let lanes: Vec<(u32, usize)> = lanes.collect();
        let mut picks = vec![None; self.block_lanes as usize];
        let mut blended = None;
        for (index, &source) in sources.iter().enumerate() {
            picks.iter_mut().flatten().for_each(|pick: &mut Pick| pick.source = 0);
            let own: Vec<u32> = lanes.iter().filter(|&&(_, from)| from == index).map(|&(lane, _)| lane).collect();
            own.iter().for_each(|&lane| picks[lane as usize] = Some(Pick { source: 1, lane }));
            if !own.is_empty() {
                blended = Some(blended.map_or(source, |so_far| self.shuffle(emit, [so_far, source], &picks)));
            }
        }
        blended.unwrap_or(sources[0])
    }

    /// Packs what the results want of each half of the sources into few registers, and joins one of each.
    fn by_halves(self, emit: &mut Emitter, sources: &[Value], wanted: &[Wanted]) -> Vec<Value> {
        let middle = sources.len().next_power_of_two() / 2;
        let mut joins: Vec<([Value; 2], Wanted)> = wanted.iter().map(|it| ([sources[0]; 2], it.clone())).collect();
        for (side, half) in [0..middle, middle..sources.len()].into_iter().enumerate() {
            let mut packs: Vec<Wanted> = vec![Vec::new()];
            let mut pack_of = Vec::new();
            for (picks, (_, join)) in wanted.iter().zip(&mut joins) {
                let own =
                    || (0..).zip(picks).filter_map(|(at, &it)| Some((at, it.filter(|it| half.contains(&it.source))?)));
                if packs[packs.len() - 1].len() + own().count() > self.block_lanes as usize {
                    packs.push(Vec::new());
                }
                pack_of.push(packs.len() - 1);
                let pack = packs.last_mut().expect("there is a pack");
                for (at, Pick { source, lane }) in own() {
                    join[at] =
                        Some(Pick { source: side, lane: if half.len() == 1 { lane } else { pack.len() as u32 } });
                    pack.push(Some(Pick { source: source - half.start, lane }));
                }
            }
            let packed = match sources[half] {
                [only] => vec![only; packs.len()],
                ref several => self.route(emit, several, &packs),
            };
            joins.iter_mut().zip(pack_of).for_each(|((pair, _), pack)| pair[side] = packed[pack]);
        }
        joins.iter().map(|(pair, picks)| self.shuffle(emit, *pair, picks)).collect()
    }

    fn shuffle(self, emit: &mut Emitter, [a, b]: [Value; 2], picks: &Wanted) -> Value {
        let lanes = emit.lanes(a);
        let index = |at: u32| match picks.get((at % self.block_lanes) as usize) {
            Some(Some(pick)) => pick.source as u32 * lanes + at - at % self.block_lanes + pick.lane,
            _ => InstKind::ANY_LANE,
        };
        emit.permute(a, b, &(0..lanes).map(index).collect::<Vec<_>>())
    }
}

/// Each position in a result that a source fills, with the lane that fills it.
fn uses(wanted: &[Wanted], source: usize) -> impl Iterator<Item = (u32, u32)> {
    let picks = wanted.iter().flat_map(|picks| (0..).zip(picks));
    picks.filter_map(move |(at, pick)| pick.filter(|pick| pick.source == source).map(|pick| (at, pick.lane)))
}

/// Whether no lane of a block comes twice.
fn distinct(mut lanes: impl Iterator<Item = u32>) -> bool {
    lanes.try_fold(0u64, |seen, lane| (seen >> lane & 1 == 0).then_some(seen | 1 << lane)).is_some()
}
