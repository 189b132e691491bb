//! What operations take on each family of CPU. Only the cost model and the legaliser read this.
//!
//! *Work* is counted in simple vector instructions, such as an integer sum, and *latency* in cycles. The figures are
//! rounded from the makers' guides, for the widest registers in common use.

use crate::{Isa, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Haswell to Cascade Lake.
    Skylake,
    /// Ice Lake and later.
    IceLake,
    /// Zen to Zen 3.
    Zen2,
    /// Zen 4 and later.
    Zen4,
    Neoverse,
    Apple,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub work: f32,
    pub latency: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// The simple vector instructions that start in a cycle.
    pub pipes: u32,
    pub float: Timing,
    /// Of 32-bit integers.
    pub multiply: Timing,
    pub divide: Timing,
    pub square_root: Timing,
    pub load: Timing,
    /// The work of a load and of a store under a mask, where there is an instruction for them.
    pub masked_access: [f32; 2],
    /// The work for each lane of the gather and of the scatter instruction; none where scalar accesses are faster.
    pub gather_lane: Option<f32>,
    pub scatter_lane: Option<f32>,
    /// The work of a branch on a mask, counting its share of mispredictions, and of a call.
    pub branch: f32,
    pub call: u32,
    /// The cycles of waiting across which a core finds other work by itself.
    pub window: u32,
    /// The instructions that a loop may have without being slower to fetch.
    pub loop_size: u32,
}

const fn takes(work: f32, latency: u32) -> Timing {
    Timing { work, latency }
}

/// For code that must run well on any CPU with its instruction set.
const BLEND: Timings = Timings {
    pipes: 3,
    float: takes(1.0, 4),
    multiply: takes(2.0, 5),
    divide: takes(10.0, 12),
    square_root: takes(12.0, 12),
    load: takes(1.0, 5),
    masked_access: [2.0, 4.0],
    // It is a little slower than scalar loads on Zen 5, and several times slower on Intel's older processors with the
    // microcode against Downfall.
    gather_lane: None,
    scatter_lane: Some(3.0),
    branch: 12.0,
    call: 12,
    window: 100,
    loop_size: 320,
};

/// Code for AVX-VNNI mostly runs on Alder Lake, Sapphire Rapids and their successors.
const BLEND_FROM_VNNI: Timings = Timings { gather_lane: Some(1.5), ..BLEND };

impl Family {
    const fn timings(self) -> &'static Timings {
        match self {
            Family::Skylake => {
                &const {
                    Timings {
                        multiply: takes(3.0, 10),
                        divide: takes(15.0, 11),
                        square_root: takes(18.0, 12),
                        masked_access: [2.0, 3.0],
                        window: 80,
                        ..BLEND
                    }
                }
            }
            Family::IceLake => {
                &const {
                    Timings {
                        multiply: takes(3.0, 10),
                        divide: takes(15.0, 11),
                        square_root: takes(18.0, 12),
                        masked_access: [2.0, 3.0],
                        window: 120,
                        ..BLEND_FROM_VNNI
                    }
                }
            }
            Family::Zen2 => {
                &const {
                    Timings {
                        pipes: 4,
                        multiply: takes(2.0, 4),
                        square_root: takes(20.0, 14),
                        masked_access: [2.0, 18.0],
                        ..BLEND
                    }
                }
            }
            Family::Zen4 => {
                &const { Timings { pipes: 4, multiply: takes(2.0, 3), square_root: takes(18.0, 15), ..BLEND } }
            }
            Family::Neoverse => {
                &const {
                    Timings { pipes: 4, multiply: takes(2.0, 4), divide: takes(14.0, 10), load: takes(1.0, 6), ..BLEND }
                }
            }
            Family::Apple => {
                &const {
                    Timings {
                        pipes: 4,
                        multiply: takes(1.0, 3),
                        divide: takes(4.0, 8),
                        square_root: takes(8.0, 10),
                        window: 160,
                        ..BLEND
                    }
                }
            }
        }
    }
}

impl Target {
    pub fn timings(&self) -> &'static Timings {
        match self.family {
            Some(family) => family.timings(),
            None if self.isa.includes(Isa::Avx2Vnni) => &BLEND_FROM_VNNI,
            None => &BLEND,
        }
    }
}
