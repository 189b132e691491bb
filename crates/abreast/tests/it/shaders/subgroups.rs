//! Subgroup operations at every width and on every target, and what fixing the width removes.

use abreast::{Emit, Options, Target};
use abreast_target::Isa;

use super::{assert_columns, at_width, compute, dispatch, for_target, load, noise, store_columns};

/// One invocation's view of its subgroup: the values of the lanes that are active.
struct Subgroup {
    lane: usize,
    values: Vec<Option<u32>>,
}

impl Subgroup {
    fn active(&self, lanes: std::ops::Range<usize>) -> impl Iterator<Item = u32> {
        self.values[lanes].iter().flatten().copied()
    }

    fn all(&self) -> impl Iterator<Item = u32> {
        self.active(0..self.values.len())
    }

    fn at(&self, lane: usize) -> Option<u32> {
        *self.values.get(lane)?
    }

    fn ballot(&self) -> u64 {
        self.values.iter().rfold(0, |bits, value| bits << 1 | u64::from(value.is_some_and(|it| it > 500)))
    }
}

type Model = fn(&Subgroup) -> Option<u32>;

const CASES: &[(&str, Model)] = &[
    ("gl_SubgroupSize", |it| Some(it.values.len() as u32)),
    ("subgroupElect()", |it| Some((it.active(0..it.lane).count() == 0).into())),
    ("subgroupAdd(v)", |it| Some(it.all().sum())),
    ("subgroupExclusiveAdd(v)", |it| Some(it.active(0..it.lane).sum())),
    ("subgroupInclusiveMin(float(v))", |it| it.active(0..it.lane + 1).min()),
    ("subgroupClusteredMax(v, 4)", |it| it.active(it.lane & !3..(it.lane | 3) + 1).max()),
    ("subgroupXor(v > 500)", |it| Some(it.ballot().count_ones() & 1)),
    ("subgroupAll(v > 40)", |it| Some(it.all().all(|value| value > 40).into())),
    ("subgroupAllEqual(v % 3 != 0)", |_| Some(1)),
    ("subgroupBroadcastFirst(v)", |it| it.all().next()),
    ("subgroupBallot(v > 500).y", |it| Some((it.ballot() >> 32) as u32)),
    ("subgroupBallotExclusiveBitCount(subgroupBallot(v > 500))", |it| {
        Some((it.ballot() & ((1 << it.lane) - 1)).count_ones())
    }),
    ("gl_SubgroupGeMask.x ^ gl_SubgroupLeMask.y", |it| {
        Some((((1u128 << it.values.len()) - (1 << it.lane)) ^ ((2u128 << it.lane) - 1) >> 32) as u32)
    }),
    ("subgroupShuffle(v, v % gl_SubgroupSize)", |it| it.at(it.at(it.lane)? as usize % it.values.len())),
    ("subgroupShuffleDown(v, 3)", |it| it.at(it.lane + 3)),
    ("subgroupQuadSwapDiagonal(v)", |it| it.at(it.lane ^ 3)),
];

const INVOCATIONS: usize = 90;

fn source() -> abreast::Source {
    compute(&format!(
        "layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 0) buffer In {{ uint values[]; }};
        layout(binding = 1) buffer Out {{ uint results[][{}]; }};
        void main() {{ uint i = gl_LocalInvocationIndex, v = values[i]; if (v % 3 != 0) {{ {} }} }}",
        CASES.len(),
        store_columns(&expressions())
    ))
}

fn expressions() -> Vec<&'static str> {
    CASES.iter().map(|(text, _)| *text).collect()
}

fn check(target: Target) {
    let (values, width): (Vec<u32>, _) =
        (noise(4).map(|it| it % 1000).take(INVOCATIONS).collect(), target.width as usize);
    let results = dispatch(&load(&source(), &for_target(target)), [1; 3], &[&values, &[0; INVOCATIONS * CASES.len()]]);
    assert_columns(&results[1], &expressions(), |row, column| {
        let lanes =
            (row / width * width..).take(width).map(|at| values.get(at).copied().filter(|value| value % 3 != 0));
        let subgroup = Subgroup { lane: row % width, values: lanes.collect() };
        subgroup.at(subgroup.lane).map_or(Some(0), |_| CASES[column].1(&subgroup))
    });
}

#[test]
fn operations_cover_the_active_lanes_at_every_width() {
    abreast_target::WIDTHS.into_iter().for_each(|width| check(Target::host().with_width(width)));
}

/// A target that this machine cannot run is only compiled.
#[test]
fn operations_cover_the_active_lanes_on_every_target() {
    for (&isa, width) in Isa::ALL.iter().zip([64, 4, 32, 8, 16].into_iter().cycle()) {
        match Target::new(isa, width).unwrap() {
            target if target.runs_on_host() => check(target),
            target => assert!(!abreast::compile(&source(), &for_target(target)).unwrap().code.is_empty()),
        }
    }
}

fn lane_form(body: &str, width: u32) -> String {
    let mut options: Options = at_width(width);
    (options.dump_after, options.emit) = (vec!["workgroups".into()], Emit::Header);
    abreast::compile(&compute(body), &options).unwrap().report.dumps
}

#[test]
fn a_branch_on_the_subgroup_size_is_gone() {
    let body = "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { uint result; };
        void main() { if (gl_SubgroupSize == 8) result = 11111; else result = 22222; }";
    for (width, kept, gone) in [(8, "11111", "22222"), (16, "22222", "11111")] {
        let text = lane_form(body, width);
        assert!(text.contains(kept) && !text.contains(gone), "{text}");
    }
}

#[test]
fn a_barrier_of_one_gang_is_gone() {
    let body = "layout(local_size_x = 16) in;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint tile[16];
        void main() { uint i = gl_LocalInvocationIndex; tile[i] = data[i]; barrier(); data[i] = tile[15 - i]; }";
    for (width, phases) in [(8, 2), (16, 1)] {
        let text = lane_form(body, width);
        assert!(text.matches("foreach").count() == phases && !text.contains("barrier"), "{text}");
    }
}
