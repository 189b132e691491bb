//! Puts the loops over workgroups around the phases, and decides which invocations make up a gang.
//!
//! ```text
//! foreach %i in 0..256 { … }    =>    for each workgroup { for %y in 0..16 { foreach %x in 0..16 { … } } }
//! ```

use std::mem;

use abreast_ir::shader::Stage;
use abreast_ir::{Builder, Function, Inst, InstKind, Module, Op, Param, Scalar, Type, Unroll, Value, rewrite};
use rustc_hash::FxHashMap;

use crate::edit::{add_param, body};
use crate::fragment::Screen;
use crate::position::{EXACT, Position};
use crate::system_values;

#[derive(Clone, Copy)]
pub enum Schedule {
    /// A gang is part of one row of a workgroup, so y and z are uniform, and x is linear.
    Rows([u32; 3]),
    /// A gang is consecutive invocations of a workgroup, whatever rows they are in.
    Flat([u32; 3]),
    /// Invocations cannot tell who runs with them, so a gang is part of a row that goes on through the next workgroups.
    Joined([u32; 3]),
    /// A gang is part of a row of pixels, or with `quads` of a pair of rows.
    Pixels { screen: Screen, samples: u32, quads: bool },
}

impl Schedule {
    pub fn new(stage: Stage, screen: Option<Screen>, is_cooperative: bool, width: u32) -> Schedule {
        match stage {
            Stage::Fragment { samples } => Schedule::Pixels {
                screen: screen.expect("a fragment shader has a screen"),
                samples,
                quads: is_cooperative,
            },
            Stage::Compute { workgroup_size: size } if size[0].is_multiple_of(width) => Schedule::Rows(size),
            Stage::Compute { workgroup_size: size } if is_cooperative => Schedule::Flat(size),
            Stage::Compute { workgroup_size: size } => Schedule::Joined(size),
        }
    }

    fn size(&self) -> [u32; 3] {
        match *self {
            Schedule::Rows(size) | Schedule::Flat(size) | Schedule::Joined(size) => size,
            Schedule::Pixels { .. } => [1; 3],
        }
    }

    pub fn invocations(&self) -> u32 {
        self.size().iter().product()
    }

    /// The fraction of the lanes that hold an invocation.
    pub fn occupancy(&self, width: u32) -> f64 {
        match self {
            Schedule::Flat(_) => f64::from(self.invocations()) / f64::from(self.invocations().next_multiple_of(width)),
            _ => 1.0,
        }
    }
}

/// Adds the parameters of the grid and of the range. The body is uniform code around one `foreach` for each phase.
pub fn run(function: &mut Function, module: &Module, schedule: &Schedule) -> Result<(), String> {
    let body = body(function);
    let mut phases = mem::take(&mut function[body].insts);
    phases.pop();
    let groups = (!matches!(schedule, Schedule::Pixels { .. }))
        .then(|| [(); 3].map(|()| add_param(function, Param::uniform(Type::I32))));
    let [first, count] = [(); 2].map(|()| add_param(function, Param::uniform(Type::I64)));

    let mut builder = Builder::at_end(function, body);
    let mut outer = None;
    let mut place_phases = |builder: &mut Builder, group: [Value; 3], end: Value| {
        let marker = builder.open_block(&[]);
        phases.iter().for_each(|&inst| builder.append(inst));
        builder.close();
        outer = Some((marker, Scheduler { schedule: *schedule, groups, group, end }));
    };
    match (*schedule, groups) {
        (Schedule::Pixels { screen, .. }, _) => {
            let (one, rounded) = (builder.int(Type::I32, 1), builder.op_int(Op::Add, screen.height, 1));
            let pairs = builder.op_int(Op::LShr, rounded, 1);
            for_each_run(&mut builder, [one, pairs, one], [first, count], place_phases);
        }
        (Schedule::Joined(_), Some(groups)) => for_each_run(&mut builder, groups, [first, count], place_phases),
        (_, groups) => for_each_run(
            &mut builder,
            groups.expect("a dispatch has a size"),
            [first, count],
            |builder, [start, y, z], end| {
                let length = builder.op(Op::Sub, &[end, start]);
                builder.repeat(length, Unroll::Never, |builder, step| {
                    let x = builder.op_with(Op::Add, EXACT, &[start, step]);
                    place_phases(builder, [x, y, z], end);
                });
            },
        ),
    }
    builder.return_values(&[]);

    let (marker, scheduler) = outer.expect("the phases are placed");
    let mut positions = FxHashMap::default();
    rewrite(function, |builder, inst| {
        if inst == marker {
            positions.insert(inst, scheduler.position(builder, None, None));
        }
        matches!(builder.function[inst].kind, InstKind::Foreach(_)).then(|| {
            positions.extend([scheduler.phase(builder, inst)]);
            Default::default()
        })
    });
    system_values::run(function, module, |inst| positions.get(&inst).copied())
}

/// Leaves the loops to the caller. Adds as parameters the size of a dispatch, the workgroup, and each lane's index in it.
pub fn for_one_gang(function: &mut Function, module: &Module, schedule: Schedule) -> Result<(), String> {
    let mut add_vector = || [(); 3].map(|()| add_param(function, Param::uniform(Type::I32)));
    let (groups, group) = (add_vector(), add_vector());
    let (index, body) = (add_param(function, Param::varying(Type::I32)), body(function));
    let rest = mem::take(&mut function[body].insts);
    let scheduler = Scheduler { schedule, groups: Some(groups), group, end: group[0] };
    let position = scheduler.position(&mut Builder::at_end(function, body), None, Some(index));
    function[body].insts.extend(rest);
    system_values::run(function, module, |_| Some(position))
}

/// Splits a range of workgroups where y or z changes. `run` gets the first of each part, and the x past its last.
fn for_each_run(
    builder: &mut Builder,
    groups: [Value; 3],
    [first, count]: [Value; 2],
    run: impl FnOnce(&mut Builder, [Value; 3], Value),
) {
    let [width, height, depth] = groups.map(|side| builder.resize(side, Scalar::I64, false));
    let area = builder.op(Op::Mul, &[width, height]);
    let (total, end) = (builder.op(Op::Mul, &[area, depth]), builder.op(Op::UAddSat, &[first, count]));
    let end = builder.op(Op::UMin, &[total, end]);

    let label = builder.open_loop(Unroll::Never, &[first], &[]);
    let next = builder.params()[0];
    let is_done = builder.op(Op::ULe, &[end, next]);
    builder.exit_if(is_done, label, &[]);
    let (x, row) = (builder.op(Op::URem, &[next, width]), builder.op(Op::UDiv, &[next, width]));
    let (y, z) = (builder.op(Op::URem, &[row, height]), builder.op(Op::UDiv, &[row, height]));
    let (left_in_row, left) = (builder.op(Op::Sub, &[width, x]), builder.op(Op::Sub, &[end, next]));
    let length = builder.op(Op::UMin, &[left_in_row, left]);
    let [x, y, z, past] = [x, y, z, builder.op(Op::Add, &[x, length])].map(|it| builder.resize(it, Scalar::I32, false));
    run(builder, [x, y, z], past);
    let next = builder.op(Op::Add, &[next, length]);
    builder.yield_values(&[next]);
    builder.close();
}

struct Scheduler {
    schedule: Schedule,
    groups: Option<[Value; 3]>,
    /// The workgroup; if workgroups are joined, the first of them.
    group: [Value; 3],
    /// The x past the last of the workgroups that are joined.
    end: Value,
}

impl Scheduler {
    /// Builds the loops that stand for a `foreach`. Gives the block that holds its body, and the position in there.
    fn phase(&self, builder: &mut Builder, foreach: Inst) -> (Inst, Position) {
        let [width, height, depth] = self.schedule.size().map(i64::from);
        let int = |builder: &mut Builder, value| builder.int(Type::I32, value);
        let (rows, start, end) = match self.schedule {
            Schedule::Rows(_) => (height * depth, int(builder, 0), int(builder, width)),
            Schedule::Flat(_) => (1, int(builder, 0), int(builder, width * height * depth)),
            Schedule::Joined(_) => {
                (height * depth, scaled(builder, self.group[0], width), scaled(builder, self.end, width))
            }
            Schedule::Pixels { screen, quads: false, .. } => (2, int(builder, 0), screen.width),
            Schedule::Pixels { screen, quads: true, .. } => {
                let rounded = builder.op_int(Op::Add, screen.width, 1);
                let even = builder.op_int(Op::And, rounded, !1);
                (1, int(builder, 0), scaled(builder, even, 2))
            }
        };
        let mut placed = None;
        let mut place = |builder: &mut Builder, row| {
            let index = builder.open_foreach(start, end, Unroll::Never);
            let position = self.position(builder, Some(row), Some(index));
            let (block, region) = (builder.open_block(&[]), builder.region());
            let old = builder.function[foreach].regions[0];
            builder.function[region].insts = mem::take(&mut builder.function[old].insts);
            builder.close();
            builder.close();
            placed = Some((block, position));
        };
        let (count, only) = (int(builder, rows), int(builder, 0));
        if rows == 1 {
            place(builder, only)
        } else {
            builder.repeat(count, Unroll::Never, place)
        }
        placed.expect("the body is placed")
    }

    /// Between phases there is no row or index, and only what is the same for the workgroup has a meaning.
    fn position(&self, builder: &mut Builder, row: Option<Value>, index: Option<Value>) -> Position {
        let (size, zero) = (self.schedule.size(), builder.int(Type::I32, 0));
        let (row, index, [width, height, depth]) = (row.unwrap_or(zero), index.unwrap_or(zero), size.map(i64::from));
        let mut group = self.group;
        let (row, x) = match self.schedule {
            Schedule::Flat(_) if height * depth > 1 => divide(builder, index, width),
            Schedule::Joined(_) => {
                let (group_x, x) = divide(builder, index, width);
                group[0] = group_x;
                (row, x)
            }
            _ => (row, index),
        };
        let (z, y) = if depth == 1 { (zero, row) } else { divide(builder, row, height) };
        let local = [x, y, z];
        let mut global = [0, 1, 2].map(|axis| offset(builder, group[axis], size[axis].into(), local[axis]));
        let (mut local_index, mut samples) = (offset(builder, row, width, x), 1);
        match self.schedule {
            Schedule::Rows(_) => {}
            Schedule::Flat(_) => local_index = index,
            Schedule::Joined(_) => global[0] = index,
            Schedule::Pixels { quads, samples: count, .. } => {
                let (x, y) = if quads { in_quads(builder, index) } else { (index, row) };
                (global, samples) = ([x, offset(builder, group[1], 2, y), zero], count);
            }
        }
        Position { size, samples, groups: self.groups, group, local, local_index, global }
    }
}

/// The column and the row, 0 or 1, of a lane among quads.
fn in_quads(builder: &mut Builder, index: Value) -> (Value, Value) {
    let (pair, right) = divide(builder, index, 2);
    let (quad, lower) = divide(builder, pair, 2);
    (offset(builder, quad, 2, right), lower)
}

fn scaled(builder: &mut Builder, value: Value, factor: i64) -> Value {
    let factor = builder.int(Type::I32, factor);
    builder.op_with(Op::Mul, EXACT, &[value, factor])
}

/// `outer * side + inner`
fn offset(builder: &mut Builder, outer: Value, side: i64, inner: Value) -> Value {
    let start = scaled(builder, outer, side);
    builder.op_with(Op::Add, EXACT, &[start, inner])
}

fn divide(builder: &mut Builder, value: Value, by: i64) -> (Value, Value) {
    (builder.op_int(Op::UDiv, value, by), builder.op_int(Op::URem, value, by))
}
