//! The kinds of instruction. Each lists its arguments in brackets.

use std::ops::BitOr;
use std::sync::Arc;

use crate::shader::ShaderOp;
use crate::{Conversion, DebugVariable, Func, Global, Inst, MemType, Mode, Op, Signature};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InstKind {
    /// A row of the table of operations. In gang form the operands that are per lane all have the same lane count.
    Op(Op, Flags),
    /// A pointer that knows what it points to. Gang form keeps only [`Step::Local`] and [`Step::Global`].
    Deref(Deref),
    FunctionAddress(Func),

    /// `[address]`. In lane form the address is a deref of a scalar or of `Lanes` of one. In gang form it is any scalar
    /// pointer, a vector is contiguous, and with `[address, mask]` inactive lanes touch no memory and give zero.
    Load(Access),
    /// `[address, value]`, or in gang form also `[address, value, mask]`. Where lanes collide the highest wins, so a
    /// store through a uniform address to gang memory happens once if any lane is active.
    Store(Access),
    /// `[address, value]`, or `[address, expected, value]` to compare and exchange; gives the old value. All but loads
    /// and stores are sequentially consistent. With `per_lane` (lane form only) each active lane does it, from the lowest up; otherwise the gang
    /// does it once.
    Atomic {
        op: AtomicOp,
        per_lane: bool,
    },

    /// `[arguments.., mask?]`. A gang calls once. Only gang form passes the mask, if the signature takes one.
    Call(Func),
    /// `[callee, arguments.., mask?]`, where the callee is uniform.
    CallIndirect(Arc<Signature>),
    /// `[values..]`, one for each piece that is no text. Gang form adds the mask last, if any piece is varying.
    Print(Arc<Print>),
    Shader(ShaderOp),

    /// Gang form: `[base, offsets, mask]`. Lane *i* loads from `base + scale * offsets[i]`. Offsets are signed `i32` or
    /// `i64`, and the product has 64 bits. Inactive lanes touch no memory, and give anything.
    Gather {
        scale: u32,
    },
    /// Gang form: `[base, offsets, value, mask]`, addressed as a gather, from the lowest lane up.
    Scatter {
        scale: u32,
    },
    /// Gang form, until accesses are combined: `[base, mask]`. As a gather, from `base + offset + i * stride` in lane *i*.
    /// Accesses that differ only by a constant have the same `base`.
    StridedLoad {
        offset: i64,
        stride: i64,
    },
    /// Gang form, until accesses are combined: `[base, value, mask]`, addressed as a strided load.
    StridedStore {
        offset: i64,
        stride: i64,
    },
    /// Gang form: `[scalar]` in every lane.
    Splat,
    /// Gang form: `[a, b]` of one vector type. Lane *i* of the result is lane `indices[i]` of `a` followed by `b`, or
    /// unspecified for [`InstKind::ANY_LANE`]. There may be any number of indices above one.
    Permute(Arc<[u32]>),
    /// Gang form: the bits of `[value]` as another type of the same size. A `bool` lane is one bit.
    Reinterpret,
    /// Gang form: a call to the LLVM intrinsic of this full name. Unless it is `pure`, it may read and write memory.
    Intrinsic {
        name: Arc<str>,
        pure: bool,
    },

    /// One region, run once. Its results come from its `yield` and from the exits that name it.
    Block,
    /// `[initial values..]` for the parameters of its one region, whose `yield` gives those of the next iteration.
    /// It ends only by exits; those that name it give its results. A source `continue` is an exit from a block inside.
    Loop(Unroll),
    /// `[condition]`. Two regions, `then` and `else`, whose `yield`s give the results. No exit names it.
    If(BranchHint),
    /// Lane form: one region, run with every lane on; its `yield` gives the results. No exit names it. An exit that
    /// leaves it ends the region for all the lanes that take it, and is taken further by those that were on before.
    Unmasked,
    /// Lane form: `[start, end]`, uniform `i32`. Runs its one region for `start..end`, a gang at a time, whatever the
    /// mask was: the region's one parameter is `first + lane`, and the lanes below `end` are on. No exit names or
    /// leaves it, and it has no results.
    Foreach(Gangs),

    /// `[values..]`: the end of a region that is no function's body.
    Yield,
    /// `[values..]`: go to the end of an enclosing block or loop, with its results.
    Exit(Inst),
    /// `[values..]`: leave the function.
    Return,
    /// No lane comes here.
    Unreachable,
}

impl InstKind {
    pub const ANY_LANE: u32 = u32::MAX;

    pub fn is_terminator(&self) -> bool {
        matches!(self, Self::Yield | Self::Exit(_) | Self::Return | Self::Unreachable)
    }

    /// Whether it loads or stores through its first argument, and does nothing else.
    pub fn is_access(&self) -> bool {
        self.is_store() || matches!(self, Self::Load(_) | Self::Gather { .. } | Self::StridedLoad { .. })
    }

    pub fn is_store(&self) -> bool {
        matches!(self, Self::Store(_) | Self::Scatter { .. } | Self::StridedStore { .. })
    }

    /// Whether it may end a checked call, and does nothing else. What follows it must not move before it.
    pub fn is_guard(&self) -> bool {
        matches!(self, Self::Op(op, _) if op.is_guard())
    }

    /// Whether the results depend on the arguments alone, and nothing else happens. It may still trap.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Op(op, _) => op.row().is_pure(),
            Self::Deref(deref) => !matches!(deref.step, Step::Local(_)),
            Self::FunctionAddress(_) | Self::Splat | Self::Permute(_) | Self::Reinterpret => true,
            Self::Intrinsic { pure, .. } => *pure,
            _ => false,
        }
    }

    /// Whether the instruction must stay although its results are unused. Says nothing of its regions.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Op(op, _) => op.row().has_effect(),
            Self::Intrinsic { pure, .. } => !pure,
            Self::Store(_) | Self::Scatter { .. } | Self::StridedStore { .. } | Self::Atomic { .. } => true,
            Self::Call(_) | Self::CallIndirect(_) | Self::Print(_) => true,
            Self::Shader(op) => matches!(op, ShaderOp::Copy | ShaderOp::ImageWrite),
            _ => false,
        }
    }
}

/// What an operation may assume or do beyond its row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Signed overflow does not happen in an active lane.
    pub const NO_SIGNED_WRAP: Flags = Flags(1);
    /// Unsigned overflow does not happen in an active lane.
    pub const NO_UNSIGNED_WRAP: Flags = Flags(2);
    /// Neither kind of overflow happens in an active lane.
    pub const NO_WRAP: Flags = Flags(3);
    /// May be fused with its neighbours into a multiply-add.
    pub const CONTRACT: Flags = Flags(4);
    /// May be reassociated, or replaced by a multiplication with a reciprocal.
    pub const FAST: Flags = Flags(8);
    /// In gang form: signed overflow may happen, but not so as to change where an active lane accesses memory.
    pub const EXACT_IF_ACTIVE: Flags = Flags(16);

    pub fn has(self, flags: Flags) -> bool {
        self.0 & flags.0 == flags.0
    }

    /// What is left for an operation that runs in lanes or at times that the source did not ask for.
    pub fn without_promises(self) -> Flags {
        self.common(Flags::CONTRACT | Flags::FAST)
    }

    /// The flags that both have.
    pub fn common(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deref {
    pub step: Step,
    pub mode: Mode,
    /// The pointee. A pointer to lane memory, uniform or varying, addresses the whole of it.
    pub ty: MemType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Declares a variable with unspecified contents, which lives until its region ends.
    Local(Local),
    Global(Global),
    /// `[parent]`, a deref of a struct.
    Member(u32),
    /// `[parent, index]`: a deref of an array, and a signed `i32` or `i64`.
    Element,
    /// `[parent, index]`: pointer arithmetic, in units of the parent's pointee, which is this one's too.
    Offset,
    /// `[pointer]`, seen as a pointer to `ty`.
    Cast,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Local {
    /// The least alignment in bytes. In lane form, 0 leaves it to widening.
    pub align: u32,
    pub debug: Option<Arc<DebugVariable>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of the address in bytes, or 0 for that of one scalar.
    pub align: u32,
    /// Bypass the caches where the target can.
    pub streaming: bool,
    /// Lane form: a store to lane memory, through a uniform address, that writes inactive lanes too. Front ends set it
    /// on the initialisers of variables, parameters included.
    pub all_lanes: bool,
    /// The next scalar is the padding of the same short vector, which may be read and overwritten with this one.
    pub padded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMin,
    FMax,
    Exchange,
    /// Only reads, and acquires. The operand gives the type.
    Load,
    /// Only writes, and releases. What it gives is unspecified.
    Store,
    /// Compares bits, for floats too.
    CompareExchange,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BranchHint {
    #[default]
    None,
    /// The lanes usually agree: a copy for "all on" pays.
    Coherent,
    /// `then` is seldom entered.
    Rare,
    /// `else` is seldom entered.
    Likely,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unroll {
    #[default]
    Auto,
    Never,
    Fully,
    By(u32),
}

/// How the gangs of a `foreach` are to be run. None of it changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gangs {
    pub unroll: Unroll,
    /// How many run at once, as one wider vector: a power of two.
    pub interleaved: u32,
    pub fill: Fill,
}

impl Gangs {
    pub fn new(unroll: Unroll) -> Gangs {
        Gangs { unroll, interleaved: 1, fill: Fill::Any }
    }
}

/// What is known of the length of a `foreach`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    Any,
    /// It is a multiple of the lanes that run at once.
    Whole,
    /// It is what another loop leaves over, and so deserves only a masked body.
    Remainder,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Print {
    pub stream: Stream,
    pub pieces: Vec<PrintPiece>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Out,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PrintPiece {
    Text(Vec<u8>),
    /// The next argument. A varying one prints as `[0,1,((2)),3]`, with inactive lanes in double parentheses.
    Value {
        print_as: PrintAs,
        varying: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrintAs {
    Bool,
    Signed,
    Unsigned,
    Float,
    Pointer,
    /// Only for a uniform value.
    Converted(Conversion),
}
