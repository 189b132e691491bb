//! The passes, and their order.

use abreast_ir::pass::Pass;

abreast_ir::passes! {
    /// Folds constants, applies algebraic rules, shares equal values and tidies control flow
    SIMPLIFY "simplify" Optional;
    /// Drops an `unmasked` whose extra lanes nothing can see
    NEEDLESS_UNMASKED "needless-unmasked" Optional Lane;
    /// Splits local structs and arrays into scalars
    SPLIT_AGGREGATES "split-aggregates" Optional Lane;
    /// Drops `unmasked` and `active` where all lanes are on
    DROP_MASKS "drop-masks" Optional Lane;
    /// Makes SSA values of local variables
    PROMOTE "promote" Optional;
    /// Removes what no effect depends on
    DEAD_CODE "dead-code" Optional;
    /// Copies callees into their callers
    INLINE "inline" Optional Lane;
    /// Removes the bounds checks that hold throughout a counted loop
    COUNTED_CHECKS "counted-checks" Optional Lane;
    /// Unrolls short counted loops
    UNROLL "unroll" Optional Lane;
    /// Makes constants of the internal variables that nothing writes
    CONSTANT_GLOBALS "constant-globals" Optional Lane;
    /// Tells an internal function what all its calls agree on
    COMMON_ARGUMENTS "common-arguments" Optional Lane;
    /// All that needs no width, callees first
    OPTIMISE "optimise" Stage Lane;
    /// Replaces a load with the value last loaded from its place or stored there
    REUSE_LOADS "reuse-loads" Optional Lane;
    /// Takes out of a divergent loop the loads that give the same in each turn
    INVARIANT_LOADS "invariant-loads" Optional Lane;
    /// Stores once after an `if` whose arms store to one place
    MERGE_STORES "merge-stores" Optional Lane;
    /// Drops the mask of a store that idle lanes never read
    UNMASK_STORES "unmask-stores" Optional Lane;
    /// Copies a `foreach` for a stride of 1, or for each span of a butterfly that is shorter than a gang
    SMALL_STRIDES "small-strides" Optional Lane;
    /// Runs several turns of a loop around a `foreach` at once, so that they share their loads
    JAM "jam" Optional Lane;
    /// Copies a `foreach` behind a test that its pointers do not overlap
    VERSION "version" Optional Lane;
    /// Chooses how many gangs of a `foreach` run at once
    INTERLEAVE "interleave" Optional Lane;
    /// Makes `i / 16` uniform and `i % 16` linear where the gangs start at multiples of their width
    ALIGNED_INDICES "aligned-indices" Optional Lane;
    /// Makes a shader's indices linear although they may wrap
    LINEAR_INDICES "linear-indices" Optional Lane;
    /// Copies code for the gangs whose indices are contiguous and whose branches agree
    SPECULATE "speculate" Optional Lane;
    /// Loads all of a short array in a record, and chooses the element in registers
    SELECT_ELEMENTS "select-elements" Optional Lane;
    /// Loads the members of a record at a varying address together
    JOIN_LOADS "join-loads" Optional Lane;
    /// Lets the last few lanes of a divergent loop finish in scalar code
    LAST_LANES "last-lanes" Optional Lane;
    /// All that uses the shapes at one width
    SPECIALISE "specialise" Stage Lane;
    /// Makes vectors and masks: from lane form to gang form
    WIDEN "widen" Stage Lane;
    /// Lets a gang that skips a branch skip what depends on it
    SKIP_FURTHER "skip-further" Optional Gang;
    /// Makes vectors of the scalar operations that end in neighbouring stores
    PACK "pack" Optional Gang;
    /// Takes loads out of a loop, behind a test that its stores do not reach them
    HOIST_LOADS "hoist-loads" Optional Gang;
    /// Cleans gang form
    TIDY "tidy" Stage Gang;
}

/// What is done to one function.
pub enum Step {
    Run(Pass),
    Do(&'static [Step]),
    /// Runs the passes, and if any changed something, the steps.
    If(&'static [Pass], &'static [Step]),
    /// The same, again and again, up to so many times.
    While(usize, Pass, &'static [Step]),
}

use Step::{Do, If, Run, While};

pub const CLEAN: &[Step] = &[Run(SIMPLIFY), Run(DEAD_CODE)];

const SCALARISE: &[Step] =
    &[If(&[SPLIT_AGGREGATES, DROP_MASKS, PROMOTE], &[Run(DEAD_CODE), Run(SIMPLIFY)]), Run(DEAD_CODE)];

const RESCALARISE: &[Step] = &[Run(SIMPLIFY), Do(SCALARISE)];

/// The count is how deep a nest of loops is unrolled.
const FLATTEN: &[Step] = &[Do(SCALARISE), If(&[COUNTED_CHECKS], RESCALARISE), While(4, UNROLL, RESCALARISE)];

/// Each scalarising frees the pointers and conditions that the next one needs.
pub const OPTIMISE_FUNCTION: &[Step] =
    &[Run(SIMPLIFY), Run(NEEDLESS_UNMASKED), Do(SCALARISE), If(&[INLINE], RESCALARISE), Do(FLATTEN)];

pub const AFTER_COMMON_ARGUMENTS: &[Step] = &[Run(SIMPLIFY), Do(FLATTEN)];

const ACCESSES: &[Step] =
    &[If(&[REUSE_LOADS], CLEAN), If(&[INVARIANT_LOADS], CLEAN), If(&[MERGE_STORES], CLEAN), Run(UNMASK_STORES)];

/// The count is how deep the copies for common gangs nest.
pub const SPECIALISE_FUNCTION: &[Step] = &[
    Do(ACCESSES),
    If(&[SMALL_STRIDES], CLEAN),
    If(&[JAM], CLEAN),
    If(&[VERSION], &[Do(CLEAN), Do(ACCESSES)]),
    Run(INTERLEAVE),
    While(3, ALIGNED_INDICES, CLEAN),
    If(&[LINEAR_INDICES], CLEAN),
    While(3, SPECULATE, &[Do(CLEAN), If(&[LINEAR_INDICES], CLEAN)]),
    If(&[SELECT_ELEMENTS], &[Do(CLEAN), If(&[REUSE_LOADS], CLEAN)]),
    If(&[JOIN_LOADS], CLEAN),
    If(&[LAST_LANES], CLEAN),
];

/// Simplifying first exposes the locals behind offsets of zero.
pub const TIDY_FUNCTION: &[Step] =
    &[Run(SIMPLIFY), Run(PROMOTE), Do(CLEAN), If(&[SKIP_FURTHER, PACK], CLEAN), If(&[HOIST_LOADS], CLEAN)];
