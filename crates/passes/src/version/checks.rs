//! The tests that the accesses of a `foreach` through different pointers do not overlap.

use std::ops::Range;

use abreast_analysis::{Term, range};
use abreast_ir::{Builder, Inst, Op, Scalar, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Access, Accesses};
use super::extents::{Extents, Interval};

/// A root with more groups than this is tested as one extent.
const MOST_GROUPS: usize = 4;
const MOST_TESTS: usize = 96;
/// The most lanes that run at once.
const MOST_LANES: i64 = 64;

/// Accesses through one root.
struct Group<'a> {
    accesses: Vec<&'a Access>,
    /// The bytes from the root that they reach in the whole loop.
    extent: Interval,
    stream: Option<Stream>,
}

/// Accesses that move through memory with the index, at constant distances from one another.
struct Stream {
    /// The bytes from the root at index 0.
    offset: Value,
    stride: i64,
    window: Range<i64>,
}

pub struct Checks<'a> {
    pub extents: Extents<'a>,
    accesses: &'a Accesses<'a>,
    addresses: FxHashMap<Value, Value>,
}

impl<'a> Checks<'a> {
    pub fn new(extents: Extents<'a>, accesses: &'a Accesses<'a>) -> Checks<'a> {
        Checks { extents, accesses, addresses: FxHashMap::default() }
    }

    fn access(&self, inst: Inst) -> &'a Access {
        self.accesses.all.iter().find(|access| access.inst == inst).expect("it is in the loop")
    }

    /// Whether a test can show that no store of the loop changes what a load reads.
    pub fn can_protect(&mut self, out: &mut Builder, load: Inst) -> bool {
        let (rivals, load): (Vec<&Access>, _) = (self.accesses.rivals(out.function, load).collect(), self.access(load));
        self.extents.is_invariant(load.address)
            && self.extent(out, load).is_some()
            && rivals.into_iter().all(|store| store.root != load.root && self.extent(out, store).is_some())
    }

    /// The roots all of whose accesses have an extent, and that may overlap another such.
    pub fn bounded_roots(&mut self, out: &mut Builder) -> Vec<Value> {
        let all = &self.accesses.all;
        let unbounded: FxHashSet<Value> =
            all.iter().filter(|it| self.extent(out, it).is_none()).map(|it| it.root).collect();
        let bounded = || all.iter().filter(|access| !unbounded.contains(&access.root));
        let has_rival = |access: &&Access| bounded().any(|other| self.are_rivals(out, access, other));
        let mut roots: Vec<Value> = bounded().filter(has_rival).map(|access| access.root).collect();
        roots.sort();
        roots.dedup();
        roots
    }

    fn are_rivals(&self, out: &Builder, a: &Access, b: &Access) -> bool {
        a.root != b.root
            && (a.is_store || b.is_store)
            && !self.accesses.objects.are_apart(out.function, a.address, b.address)
    }

    /// Whether the `hoisted` loads give one value, and the `roots` may be restricted. `None` if that takes too many tests.
    pub fn build(&mut self, out: &mut Builder, hoisted: &[Inst], roots: &[Value]) -> Option<Value> {
        let mut wanted: Vec<&Access> = self.accesses.all.iter().filter(|it| roots.contains(&it.root)).collect();
        // What is read ahead must not change until the loop reads it.
        let early = [hoisted, &self.extents.inspected].concat();
        for &load in &early {
            wanted.extend(self.accesses.rivals(out.function, load).chain([self.access(load)]));
        }
        wanted.sort_by_key(|access| access.position);
        wanted.dedup_by_key(|access| access.inst);
        let groups = self.groups(out, &wanted)?;
        let mut tests = Vec::new();
        for (position, a) in groups.iter().enumerate() {
            for b in &groups[..position] {
                let pairs = || a.accesses.iter().flat_map(|&a| b.accesses.iter().map(move |&b| (a, b)));
                let is_early = |(a, b): (&Access, &Access)| early.contains(&a.inst) || early.contains(&b.inst);
                let matters = |(a, b): (&Access, &Access)| {
                    (is_early((a, b)) || roots.contains(&a.root) && roots.contains(&b.root))
                        && self.are_rivals(out, a, b)
                };
                if pairs().any(matters) {
                    let may_be_same = pairs().all(|(a, b)| may_share_records(out, a, b));
                    let lanes = if pairs().any(is_early) { i64::from(u32::MAX) } else { MOST_LANES };
                    tests.push(self.apart(out, a, b, lanes, may_be_same));
                }
            }
        }
        let always = Some(out.bool(true)).filter(|_| tests.len() <= MOST_TESTS)?;
        Some(tests.into_iter().fold(always, |all, test| self.extents.op(out, Op::And, [all, test])))
    }

    fn groups(&mut self, out: &mut Builder, accesses: &[&'a Access]) -> Option<Vec<Group<'a>>> {
        let mut roots: Vec<Value> = accesses.iter().map(|access| access.root).collect();
        roots.sort();
        roots.dedup();
        let mut groups = Vec::new();
        for root in roots {
            let mut own: Vec<&Access> = accesses.iter().copied().filter(|access| access.root == root).collect();
            own.sort_by(|a, b| a.offset.terms.cmp(&b.offset.terms));
            let mut parts = Vec::<Group>::new();
            for alike in own.chunk_by(|a, b| a.offset.terms == b.offset.terms) {
                let window =
                    alike.iter().map(|it| it.bytes.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
                let extent = self.extent_of(out, &alike[0].offset.terms, &window)?;
                let stream = self.stream(out, &alike[0].offset.terms, window);
                // Where the whole of an extent is tested, a stream within it needs no test of its own.
                match parts.iter_mut().find(|it| it.extent == extent && (it.stream.is_none() || stream.is_none())) {
                    Some(part) => {
                        part.accesses.extend(alike);
                        part.stream = None;
                    }
                    None => parts.push(Group { accesses: alike.to_vec(), extent, stream }),
                }
            }
            if parts.len() > MOST_GROUPS {
                let mut seen = FxHashSet::default();
                let extents = parts.iter().map(|part| part.extent).filter(|&extent| seen.insert(extent));
                let extent = extents.reduce(|a, b| self.extents.hull(out, a, b))?;
                parts = vec![Group { accesses: own, extent, stream: None }];
            }
            groups.extend(parts);
        }
        Some(groups)
    }

    pub fn extent(&mut self, out: &mut Builder, access: &Access) -> Option<Interval> {
        // To take the address of a local variable would keep it in memory.
        (self.extents.is_invariant(access.root) && !out.function.is_local(access.root)).then_some(())?;
        self.extent_of(out, &access.offset.terms, &access.bytes)
    }

    /// The first byte, and the one after the last.
    fn extent_of(&mut self, out: &mut Builder, terms: &[Term], window: &Range<i64>) -> Option<Interval> {
        let Interval { least, most, valid } = self.extents.of_terms(out, terms)?;
        let [least, most] =
            [(least, window.start), (most, window.end)].map(|(end, by)| self.extents.op_int(out, Op::Add, end, by));
        Some(Interval { least, most, valid })
    }

    fn stream(&mut self, out: &mut Builder, terms: &[Term], window: Range<i64>) -> Option<Stream> {
        let foreach = &out.function[self.accesses.foreach];
        let (index, is_natural) =
            (out.function[foreach.regions[0]].params[0], range(out.function, foreach.args[0]).is_natural());
        let (fixed, moving): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|term| self.extents.is_invariant(term.value));
        let [Term { value, signed, factor: stride }] = moving[..] else { return None };
        let offset = self.extents.of_terms(out, &fixed).filter(|_| value == index && (signed || is_natural))?.least;
        Some(Stream { offset, stride, window })
    }

    pub fn address(&mut self, out: &mut Builder, root: Value) -> Value {
        let pointer = self.extents.outside(out, root);
        *self.addresses.entry(root).or_insert_with(|| out.convert(Op::PtrToInt, pointer, Scalar::I64))
    }

    fn apart(&mut self, out: &mut Builder, a: &Group, b: &Group, lanes: i64, may_be_same: bool) -> Value {
        let roots = [b, a].map(|group| self.address(out, group.accesses[0].root));
        let distance = self.extents.op(out, Op::Sub, roots);
        if let (Some(a), Some(b)) = (&a.stream, &b.stream)
            && a.stride == b.stride
        {
            return self.streams_apart(out, [a, b], distance, lanes, may_be_same);
        }
        let extents = &mut self.extents;
        let [least, most] = [b.extent.least, b.extent.most].map(|end| extents.op(out, Op::Add, [distance, end]));
        let sides = [[a.extent.most, least], [most, a.extent.least]].map(|ends| extents.op(out, Op::SLe, ends));
        let both = [extents.op(out, Op::Or, sides), extents.op(out, Op::And, [a.extent.valid, b.extent.valid])];
        extents.op(out, Op::And, both)
    }

    /// Streams that move together need only be further apart than so many `lanes` reach, or else be one.
    fn streams_apart(
        &mut self,
        out: &mut Builder,
        [a, b]: [&Stream; 2],
        roots: Value,
        lanes: i64,
        may_be_same: bool,
    ) -> Value {
        let extents = &mut self.extents;
        let offsets = extents.op(out, Op::Sub, [b.offset, a.offset]);
        let distance = extents.op(out, Op::Add, [roots, offsets]);
        let index = out.function[out.function[self.accesses.foreach].regions[0]].params[0];
        let indices = extents.of_terms(out, &[Term { value: index, signed: true, factor: 1 }]).expect("it has bounds");
        let steps = extents.op(out, Op::Sub, [indices.most, indices.least]);
        let steps = extents.op_int(out, Op::SMin, steps, lanes - 1);
        let reach = extents.op_int(out, Op::Mul, steps, a.stride.abs());
        // They meet if the distance, so shifted, is below the sum of their lengths.
        let (shift, lengths) =
            (b.window.end - a.window.start - 1, a.window.end - a.window.start + b.window.end - b.window.start - 1);
        let shift = extents.op_int(out, Op::Add, reach, shift);
        let twice = extents.op_int(out, Op::Mul, reach, 2);
        let ends = [extents.op_int(out, Op::Add, twice, lengths), extents.op(out, Op::Add, [distance, shift])];
        let is_far = extents.op(out, Op::ULe, ends);
        let record = a.window.end.max(b.window.end) - a.window.start.min(b.window.start);
        if !may_be_same || record > a.stride.abs() {
            return is_far;
        }
        let zero = out.int(Type::I64, 0);
        let is_same = extents.op(out, Op::Eq, [distance, zero]);
        extents.op(out, Op::Or, [is_far, is_same])
    }
}

/// Whether a lane that makes both accesses to one record never touches a byte after it has stored it.
fn may_share_records(out: &Builder, a: &Access, b: &Access) -> bool {
    let (first, second) = if a.position < b.position { (a, b) } else { (b, a) };
    let meet = a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end;
    let repeat = a.is_in_loop(out.function) && b.is_in_loop(out.function);
    !meet || !first.is_store && !second.is_store || !repeat && (!first.is_store || a.excludes(b))
}
