//! Cutting vectors into registers and joining them again. A scalar counts as a vector of one lane.

use abreast_ir::{InstKind, Op, Scalar, Type, Value};

use crate::emit::Emitter;

impl Emitter<'_, '_, '_> {
    pub fn lanes(&self, value: Value) -> u32 {
        self.ty(value).lanes
    }

    pub fn vector_bytes(&self, ty: Type) -> u32 {
        self.bytes_of(ty.scalar) * ty.lanes
    }

    /// A constant with `bits(lane)` in each lane.
    pub fn constant(&mut self, ty: Type, bits: impl Fn(u32) -> i64) -> Value {
        self.function.constant_lanes(ty, (0..ty.lanes).map(|lane| bits(lane) as u64))
    }

    pub fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.ty(vector);
        match self.function.as_lanes(vector) {
            _ if !ty.is_vector() => vector,
            Some(lanes) => self.function.constant(ty.with_lanes(1), lanes[lane as usize]),
            None => {
                let lane = self.int(Type::I32, lane.into());
                self.op(Op::Extract, &[vector, lane])
            }
        }
    }

    /// A vector of `lanes` scalars.
    pub fn build(&mut self, lanes: u32, mut scalar: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let first = scalar(self, 0);
        (1..lanes).fold(self.splat(first, lanes), |vector, lane| {
            let (value, lane) = (scalar(self, lane), self.int(Type::I32, lane.into()));
            self.op(Op::Insert, &[vector, lane, value])
        })
    }

    /// The lanes of one vector that `indices` name.
    pub fn pick(&mut self, vector: Value, indices: impl IntoIterator<Item = u32>) -> Value {
        let (ty, indices): (Type, Vec<u32>) = (self.ty(vector), indices.into_iter().collect());
        let count = indices.len() as u32;
        match (self.function.as_lanes(vector), &indices[..]) {
            _ if indices.iter().copied().eq(0..ty.lanes) => vector,
            (_, &[lane]) => self.lane(vector, lane),
            _ if !ty.is_vector() => self.splat(vector, count),
            (Some(bits), _) => {
                self.constant(ty.with_lanes(count), |lane| bits[(indices[lane as usize] % ty.lanes) as usize] as i64)
            }
            (None, _) => self.permute(vector, vector, &indices),
        }
    }

    pub fn slice(&mut self, vector: Value, start: u32, count: u32) -> Value {
        self.pick(vector, start..start + count)
    }

    pub fn halves(&mut self, vector: Value) -> [Value; 2] {
        let half = self.lanes(vector) / 2;
        [0, half].map(|start| self.slice(vector, start, half))
    }

    pub fn reverse(&mut self, vector: Value) -> Value {
        self.pick(vector, (0..self.lanes(vector)).rev())
    }

    /// The first `lanes` lanes, which are unspecified where the vector has none.
    pub fn fit(&mut self, vector: Value, lanes: u32) -> Value {
        let own = self.lanes(vector);
        self.pick(vector, (0..lanes).map(|lane| if lane < own { lane } else { InstKind::ANY_LANE }))
    }

    /// The vector over and over, up to `lanes` lanes.
    pub fn tile(&mut self, vector: Value, lanes: u32) -> Value {
        let own = self.lanes(vector);
        self.pick(vector, (0..lanes).map(|lane| lane % own))
    }

    /// Vectors of `lanes` lanes that hold `vector` between them.
    pub fn split(&mut self, vector: Value, lanes: u32) -> Vec<Value> {
        match self.lanes(vector) {
            own if own <= lanes => vec![self.fit(vector, lanes)],
            own => (0..own / lanes).map(|piece| self.slice(vector, piece * lanes, lanes)).collect(),
        }
    }

    /// One vector after another. None is longer than the one before it.
    pub fn concat(&mut self, pieces: &[Value]) -> Value {
        if let [only] = pieces {
            return *only;
        }
        let (low, high) = pieces.split_at(pieces.len().next_power_of_two() / 2);
        let (low, high) = (self.concat(low), self.concat(high));
        let indices: Vec<u32> = (0..self.lanes(low) + self.lanes(high)).collect();
        let high = self.fit(high, self.lanes(low));
        self.permute(low, high, &indices)
    }

    /// The same bits as lanes of another size.
    pub fn as_lanes_of(&mut self, vector: Value, scalar: Scalar) -> Value {
        let lanes = self.vector_bytes(self.ty(vector)) / self.bytes_of(scalar);
        self.reinterpret(vector, Type::vector(scalar, lanes))
    }

    /// The size of the least register that holds a `ty`, or else `widest`.
    pub fn register_for(&self, ty: Type, widest: u32) -> u32 {
        self.vector_bytes(ty).clamp(16, widest)
    }

    /// Does something lane by lane, a register of `bytes` at a time.
    pub fn by_register(
        &mut self,
        args: &[Value],
        bytes: u32,
        mut operation: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let ty = self.ty(args[0]);
        let lanes = bytes / self.bytes_of(ty.scalar);
        let pieces: Vec<Vec<Value>> = args.iter().map(|&arg| self.split(arg, lanes)).collect();
        let results: Vec<Value> = (0..pieces[0].len())
            .map(|index| operation(self, &pieces.iter().map(|arg| arg[index]).collect::<Vec<_>>()))
            .collect();
        let whole = self.concat(&results);
        self.fit(whole, ty.lanes)
    }
}
