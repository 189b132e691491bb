//! Collects the packed stores of a loop in a buffer, where they need no mask, and writes that out in whole registers.
//!
//! ```text
//! loop { compress_store %p, %x, %on }
//!     =>    loop { if %p does not follow what the buffer holds, or it is full { flush }
//!                  store %buffer + %held, (compress %x, %on); %held += %count }
//!           flush
//! ```
//!
//! Before AVX-512 a masked store takes several times as long as the rest of such a loop, or has no instruction.
//!
//! Another access of the loop that may overlap is tested against what the buffer holds, and flushes it if need be.

use abreast_analysis::{Objects, Overlap};
use abreast_ir::{
    BranchHint, Builder, Function, Inst, InstKind, MemType, Op, Region, Scalar, Step, Type, Unroll, Value, Values,
};
use abreast_target::Feature;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::packed;
use super::skips::needless_tests;
use crate::emit::{Context, Emitter, UNALIGNED};
use crate::lanes::compress::{compress_slice, table_lanes};

/// The buffer is flushed once it holds more than this.
const BUFFER_BYTES: i64 = 2048;
/// Bounds the search, which compares each packed store with every access beside it.
const MOST_STORES: usize = 16;
/// With more accesses that may overlap than this, their tests would cost what the buffer saves.
const MOST_RIVALS: usize = 6;

/// A packed store that may wait until the end of a construct.
struct Scope {
    region: Region,
    construct: Inst,
    store: Inst,
    /// The accesses inside that may reach the same memory.
    rivals: Vec<Inst>,
}

/// The variables that stand between one packed store and its memory.
#[derive(Clone, Copy)]
struct Buffer {
    bytes: Value,
    size: i64,
    /// Holds where the first byte belongs.
    start: Value,
    /// Holds minus that address, so that the distance of another from it is one instruction.
    origin: Value,
    /// Holds the number of bytes.
    held: Value,
    /// Of what is stored.
    ty: Type,
}

pub fn buffer_packed_stores(context: &mut Context, function: &mut Function) {
    let mut stores: Vec<Inst> = function.all_insts().into_iter().filter(|&it| packed(function, it).is_some()).collect();
    if stores.is_empty() || context.options.exact_accesses {
        return;
    }
    if context.target.has(Feature::Avx512) {
        return drop_needless_tests(context, function, |_| true);
    }
    stores.truncate(MOST_STORES);
    let mut scopes = Vec::new();
    if let Some(body) = function.body {
        find_scopes(function, &Objects::of(function), body, &mut stores, &mut scopes);
    }
    drop_needless_tests(context, function, |inst| scopes.iter().any(|scope| scope.store == inst));
    let (mut buffers, mut flushes) = (FxHashMap::default(), FxHashMap::<Inst, Vec<Buffer>>::default());
    let mut tests = FxHashMap::<Inst, Vec<Buffer>>::default();
    // Backward, so that what follows a construct is final when its flush is tied to it.
    for Scope { region, construct, store, rivals } in scopes.into_iter().rev() {
        let position = function[region].insts.iter().position(|&it| it == construct).expect("it is in its region");
        let (ty, rest) = (function.ty(function[store].args[1]), function[region].insts.split_off(position));
        let buffer = Buffer::declare(&mut Builder::at_end(function, region), ty, context.layout.bytes(ty.scalar));

        flushes.entry(rest[1]).or_default().push(buffer);
        function[region].insts.extend(rest);
        buffers.insert(store, buffer);
        rivals.into_iter().for_each(|rival| tests.entry(rival).or_default().push(buffer));
    }
    if buffers.is_empty() {
        return;
    }
    context.rewrite(function, |emit, inst| {
        flushes.get(&inst).into_iter().flatten().for_each(|buffer| buffer.flush(emit));
        tests.get(&inst).into_iter().flatten().for_each(|buffer| buffer.make_way(emit, inst));
        let (buffer, [value, mask]) = (buffers.get(&inst)?, packed(emit.function, inst)?);
        buffer.append(emit, emit.function[inst].args[0], value, mask);
        Some(Values::new())
    });
}

fn drop_needless_tests(context: &mut Context, function: &mut Function, is_cheap: impl Fn(Inst) -> bool) {
    let is_cheap = |inst: Inst| match function[inst].results[..] {
        [loaded] => context.target.has_masked_access(context.layout.bytes(function.ty(loaded).scalar)),
        _ => is_cheap(inst),
    };
    let tests = FxHashSet::from_iter(needless_tests(function, is_cheap));
    context.rewrite(function, |_, inst| tests.contains(&inst).then(Values::new));
}

/// One that has no buffer.
pub fn store_packed(emit: &mut Emitter, inst: Inst) {
    let [address, value, mask] = [0, 1, 2].map(|index| emit.function[inst].args[index]);
    let (compressed, bits) = (emit.op(Op::Compress, &[value, mask]), emit.op(Op::Ballot, &[mask]));
    let count = emit.op(Op::PopCount, &[bits]);
    store_prefix(emit, address, compressed, count);
}

/// Stores the lanes below an `i64`.
fn store_prefix(emit: &mut Emitter, address: Value, vector: Value, count: Value) {
    let (count, ty) = (emit.convert(Op::Trunc, count, Scalar::I32), emit.ty(vector).with_scalar(Scalar::I32));
    let bounds = [emit.constant(ty, i64::from), emit.splat(count, ty.lanes)];
    let prefix = emit.op(Op::SLt, &bounds);
    emit.inst(InstKind::Store(UNALIGNED), &[address, vector, prefix], &[]);
}

/// Finds for each store the outermost construct at whose end it may take place.
fn find_scopes(
    function: &Function,
    objects: &Objects,
    region: Region,
    stores: &mut Vec<Inst>,
    scopes: &mut Vec<Scope>,
) {
    for &construct in function[region].insts.iter().filter(|&&it| !function[it].regions.is_empty()) {
        let mut inside = FxHashSet::from_iter([construct]);
        function[construct].regions.iter().for_each(|&it| function.walk(it, &mut |inst| _ = inside.insert(inst)));
        if !stores.iter().any(|store| inside.contains(store)) {
            continue;
        }
        stores.retain(|&store| {
            let rivals =
                is_in_loop(function, &inside, store).then(|| rivals(function, objects, &inside, store)).flatten();
            rivals.map(|rivals| scopes.push(Scope { region, construct, store, rivals })).is_none()
        });
        function[construct].regions.iter().for_each(|&inner| find_scopes(function, objects, inner, stores, scopes));
    }
}

fn is_in_loop(function: &Function, inside: &FxHashSet<Inst>, store: Inst) -> bool {
    let mut loops = inside.iter().filter(|&&inst| matches!(function[inst].kind, InstKind::Loop(_)));
    loops.any(|&inst| {
        let mut found = false;
        function.walk(function[inst].regions[0], &mut |it| found |= it == store);
        found
    })
}

/// The accesses of a construct that could notice that a store is late. `None` if anything else could, or if it can be
/// left other than by its end.
fn rivals(function: &Function, objects: &Objects, inside: &FxHashSet<Inst>, store: Inst) -> Option<Vec<Inst>> {
    let is_apart = |pointer| objects.overlap(function, function[store].args[0], pointer) == Overlap::Never;
    let is_access = |inst: Inst| function[inst].kind.is_access() || packed(function, inst).is_some();
    // A checked call that fails need not leave its results whole.
    let aborts = |&&region: &&Region| {
        let kinds = Vec::from_iter(function[region].insts.iter().map(|&it| &function[it].kind));
        kinds.windows(2).any(|it| matches!(it, [InstKind::CallIndirect(_), InstKind::Op(Op::Abort, _)]))
    };
    let last_words =
        inside.iter().flat_map(|&inst| &function[inst].regions).filter(aborts).flat_map(|&it| &function[it].insts);
    let (last_words, mut rivals) = (FxHashSet::from_iter(last_words.copied()), Vec::new());
    let is_harmless = |&inst: &Inst| match &function[inst].kind {
        _ if last_words.contains(&inst) && !function[inst].kind.is_store() => true,
        _ if is_access(inst) && (inst == store || is_apart(function[inst].args[0])) => true,
        InstKind::Gather { .. } | InstKind::Scatter { .. } => false,
        _ if is_access(inst) => {
            rivals.push(inst);
            true
        }
        // The memory must still be there at the end.
        InstKind::Deref(deref) if matches!(deref.step, Step::Local(_)) => is_apart(function.result(inst)),
        InstKind::Exit(target) => inside.contains(target),
        kind => *kind != InstKind::Return && !kind.has_effect(),
    };
    (inside.iter().all(is_harmless) && rivals.len() <= MOST_RIVALS).then_some(rivals)
}

impl Buffer {
    fn declare(builder: &mut Builder, ty: Type, element_bytes: u64) -> Buffer {
        let size = BUFFER_BYTES as u64 + 2 * element_bytes * u64::from(ty.lanes);
        let bytes = builder.local(MemType::array(MemType::value(Type::I8), size, 1));
        let [start, origin, held] = [Type::PTR, Type::I64, Type::I64].map(|ty| {
            let (variable, zero) = (builder.local(MemType::value(ty)), builder.int(ty, 0));
            builder.store_with(variable, zero, UNALIGNED);
            variable
        });
        Buffer { bytes, size: size as i64, start, origin, held, ty }
    }

    fn append(self, emit: &mut Emitter, address: Value, value: Value, mask: Value) {
        let (distance, held) = (self.distance(emit, address), emit.load_at(self.held, 0, Type::I64));
        let (is_elsewhere, has_room) = (emit.op(Op::Ne, &[distance, held]), emit.op_int(Op::ULe, held, BUFFER_BYTES));
        let is_full = emit.op(Op::Not, &[has_room]);
        let must_flush = emit.op(Op::Or, &[is_elsewhere, is_full]);
        emit.when(must_flush, BranchHint::Rare, |emit| {
            self.flush(emit);
            let nothing = emit.int(Type::I64, 0);
            let start = emit.convert(Op::PtrToInt, address, Scalar::I64);
            let origin = emit.op(Op::Sub, &[nothing, start]);
            emit.store_at(self.start, 0, address);
            emit.store_at(self.origin, 0, origin);
            emit.store_at(self.held, 0, nothing);
        });
        let mut held = emit.load_at(self.held, 0, Type::I64);
        let lanes = table_lanes(emit, self.ty.scalar).min(self.ty.lanes);
        for first in (0..self.ty.lanes).step_by(lanes as usize) {
            let mask = emit.slice(mask, first, lanes);
            let (packed, end) = (compress_slice(emit, value, first, mask), emit.op(Op::PtrAdd, &[self.bytes, held]));
            emit.store_at(end, 0, packed);
            let bits = emit.op(Op::Ballot, &[mask]);
            let (count, size) = (emit.op(Op::PopCount, &[bits]), emit.bytes_of(self.ty.scalar));
            let added = emit.op_int(Op::Mul, count, size.into());
            held = emit.op(Op::Add, &[held, added]);
        }
        emit.store_at(self.held, 0, held);
    }

    /// Empties the buffer if it holds any of the bytes that an access may reach.
    fn make_way(self, emit: &mut Emitter, access: Inst) {
        let data = emit.function[access].clone();
        let ty = emit.ty(data.results.first().copied().unwrap_or_else(|| data.args[1]));
        let element = i64::from(emit.bytes_of(ty.scalar));
        let (offset, stride) = match data.kind {
            InstKind::StridedLoad { offset, stride } | InstKind::StridedStore { offset, stride } => (offset, stride),
            _ => (0, element),
        };
        let span = stride * i64::from(ty.lanes - 1);
        let (first, reach) = (self.distance(emit, data.args[0]), span.abs() + element - 1);
        let last = emit.op_int(Op::Add, first, offset + span.max(0) + element - 1);
        // Most accesses are beyond all that the buffer could hold, which a constant tells.
        let is_near = emit.op_int(Op::ULt, last, self.size + reach);
        emit.when(is_near, BranchHint::Rare, |emit| {
            let held = emit.load_at(self.held, 0, Type::I64);
            let end = emit.op_int(Op::Add, held, reach);
            let meets = emit.op(Op::ULt, &[last, end]);
            emit.when(meets, BranchHint::None, |emit| {
                self.flush(emit);
                let nothing = emit.int(Type::I64, 0);
                emit.store_at(self.held, 0, nothing);
            });
        });
    }

    /// How many bytes an address is past where the first byte belongs.
    fn distance(self, emit: &mut Emitter, address: Value) -> Value {
        let terms = [emit.convert(Op::PtrToInt, address, Scalar::I64), emit.load_at(self.origin, 0, Type::I64)];
        emit.op(Op::Add, &terms)
    }

    /// Copies whole vectors, of which the last overlaps the one before, or else the few lanes that there are.
    fn flush(self, emit: &mut Emitter) {
        let (start, held) = (emit.load_at(self.start, 0, Type::PTR), emit.load_at(self.held, 0, Type::I64));
        let (zero, step) = (emit.int(Type::I64, 0), i64::from(emit.vector_bytes(self.ty)));
        let copy = |emit: &mut Emitter, offset: Value| {
            let [from, to] = [self.bytes, start].map(|pointer| emit.op(Op::PtrAdd, &[pointer, offset]));
            let vector = emit.load_at(from, 0, self.ty);
            emit.store_at(to, 0, vector);
        };
        let last = emit.op_int(Op::Sub, held, step);
        let has_vector = emit.op(Op::SLe, &[zero, last]);
        emit.open_if(has_vector, BranchHint::None, &[]);
        let label = emit.open_loop(Unroll::Never, &[zero], &[]);
        let done = emit.params()[0];
        let is_done = emit.op(Op::SLe, &[last, done]);
        emit.exit_if(is_done, label, &[]);
        copy(emit, done);
        let done = emit.op_int(Op::Add, done, step);
        emit.yield_values(&[done]);
        emit.close();
        copy(emit, last);
        emit.open_else();
        let has_lanes = emit.op(Op::Ne, &[held, zero]);
        emit.when(has_lanes, BranchHint::None, |emit| {
            let size = emit.bytes_of(self.ty.scalar);
            let (vector, count) =
                (emit.load_at(self.bytes, 0, self.ty), emit.op_int(Op::LShr, held, size.ilog2().into()));
            store_prefix(emit, start, vector, count);
        });
        emit.close();
    }
}
