//! The intermediate representation. Internal to abreast: neither the types nor the text form are stable.
//!
//! A [`Function`] is SSA code in nested [`Region`]s. A value is visible from its definition to the end of its region,
//! and leaves a region only as an argument of a terminator. The IR has two [`Form`]s.
//!
//! **Lane form** is the code of one lane, and is what front ends make. Every value is a scalar, and no instruction
//! names a mask. A gang runs it in lock-step: a region runs under the mask of the lanes that enter it, `then` before
//! `else`, and is skipped if none does. Lanes that exit wait at the end of their target, and go on together. Whether a
//! value is uniform is inferred, never declared; what is declared is whether *memory* holds one element per lane or
//! per gang (see [`MemType`]). Pure operations compute every lane. Those that may trap, loads, calls and the results of
//! constructs leave inactive lanes unspecified, except that a load of lane memory through a uniform address reads every lane.
//!
//! **Gang form** is the code of a whole gang, and is what widening makes. Values are scalars or vectors, every branch
//! is on a scalar, and masks are ordinary vectors of `bool`.

mod builder;
mod conversion;
mod debug;
mod entities;
mod function;
mod inst;
pub mod matrix;
mod memory;
mod module;
pub mod ops;
pub mod pass;
mod record;
mod remark;
mod rewrite;
pub mod scopes;
pub mod shader;
mod signature;
mod text;
mod types;
mod verify;

pub use abreast_base::Span;
pub use builder::Builder;
pub use conversion::Conversion;
pub use debug::{DebugMember, DebugType, DebugTypeData, DebugVariable, Encoding};
pub use entities::{Func, Global, Inst, Region, Value};
pub use function::{Function, Inlining, InstData, Linkage, RegionData, ValueDef, Values};
pub use inst::{
    Access, AtomicOp, BranchHint, Deref, Fill, Flags, Gangs, InstKind, Local, Print, PrintAs, PrintPiece, Step, Stream,
    Unroll,
};
pub use memory::{Layout, MemKind, MemType, Member, Mode};
pub use module::{Address, Form, GlobalData, Initialiser, Module, Relocation};
pub use ops::Op;
pub use record::Record;
pub use remark::{Choice, Remark};
pub use rewrite::{Replacements, rewrite};
pub use signature::{Convention, Extension, Param, Signature};
pub use text::{ParseError, parse};
pub use types::{Scalar, Type};
pub use verify::verify;
