//! The checked program: every name resolved, every conversion explicit, and every lvalue an address.

use std::rc::Rc;

use abreast_base::{Span, Symbol};
use cranelift_entity::{PrimaryMap, entity_impl};

use crate::builtin::Builtin;
use crate::constant::{Constant, Data};
use crate::ids::{FunctionId, GlobalId};
use crate::operator::{Binary, Unary};
use crate::syntax::ast::Unroll;
use crate::types::{Identity, Layouts, Scalar, Signature, Struct, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(u32);
entity_impl!(LocalId);

/// Names a block or a loop, within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Debug)]
pub struct Program {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub structs: Vec<Identity<Struct>>,
    /// The types of `export { ... };`.
    pub exported_types: Vec<Type>,
    pub layouts: Layouts,
    /// See [`crate::Compiled::counters`].
    pub counters: Vec<Span>,
}

impl Drop for Program {
    /// A struct that points to its own type is a cycle of counted references.
    fn drop(&mut self) {
        for definition in &self.structs {
            definition.body.take();
        }
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: Symbol,
    /// The name in the object. An exported function has this one for ISPC callers and `name` for C.
    pub symbol: String,
    pub span: Span,
    pub signature: Rc<Signature>,
    pub parameters: Vec<Parameter>,
    pub traits: Traits,
    /// Whether a definition has been seen. Its body may be waiting to be checked, or have errors.
    pub is_defined: bool,
    pub body: Option<Body>,
}

/// What the qualifiers and attributes of a function say.
#[derive(Clone, Debug, Default)]
pub struct Traits {
    pub is_internal: bool,
    /// An instance of a template that other files may make too, and then share its static variables with.
    pub is_common: bool,
    pub is_export: bool,
    /// An exported function that ISPC code cannot call.
    pub is_external_only: bool,
    pub is_extern_c: bool,
    pub is_unmangled: bool,
    pub is_vectorcall: bool,
    pub is_regcall: bool,
    pub is_library: bool,
    /// Always, never, or as the optimiser sees fit.
    pub inline: Option<bool>,
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<Symbol>,
    /// With any `const` that the signature leaves out.
    pub ty: Type,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Body {
    /// The parameters come first.
    pub locals: PrimaryMap<LocalId, Variable>,
    pub statements: Vec<Statement>,
    pub returns: usize,
    pub launches_tasks: bool,
}

#[derive(Debug)]
pub struct Variable {
    /// None for one that the compiler made.
    pub name: Option<Symbol>,
    pub ty: Type,
    pub alignment: Option<u32>,
    /// The value of a `const` scalar, if it is known at compile time.
    pub constant: Option<Expr>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Global {
    pub variable: Variable,
    pub symbol: String,
    pub is_internal: bool,
    /// A static variable of a common function.
    pub is_common: bool,
    /// None if another file defines it.
    pub data: Option<Data>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Never `const` at the top, a reference, or unbound.
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A number or a null pointer, the same in every lane.
    Constant(Constant),
    /// A uniform value for each lane.
    Lanes(Vec<Expr>),
    LaneIndex,
    /// `threadIndex` and the like, by position in [`TASK_VARIABLES`].
    TaskVariable(usize),
    /// The address of a variable or a function.
    Local(LocalId),
    Global(GlobalId),
    Function(FunctionId),
    /// The address of a fresh copy of a value.
    Temporary(Box<Expr>),
    /// The address of a member, from that of its struct.
    Member(Box<Expr>, usize),
    /// The address of an element, from that of its array or short vector.
    Element(Box<Expr>, Box<Expr>),
    Load(Box<Expr>),
    /// Stores a value at an address, and yields it.
    Store(Box<Expr>, Box<Expr>),
    /// `+=`, `++` and their kin. On numbers, the operation has the type of the operand.
    Update {
        operator: Binary,
        address: Box<Expr>,
        operand: Box<Expr>,
        yields_old: bool,
    },
    Convert(Box<Expr>),
    BitCast(Box<Expr>),
    Unary(Unary, Box<Expr>),
    /// The operands have one type, except that an integer may be added to or taken from a pointer.
    Binary(Binary, Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Comma(Box<Expr>, Box<Expr>),
    Swizzle(Box<Expr>, Vec<usize>),
    /// A reference is passed and returned as an address.
    Call(Box<Expr>, Vec<Expr>),
    Launch {
        counts: Box<[Expr; 3]>,
        task: Box<Expr>,
        arguments: Vec<Expr>,
    },
    New {
        count: Option<Box<Expr>>,
        initialiser: Option<Box<Initialiser>>,
    },
    Builtin(Builtin, Vec<Expr>),
}

/// In the order in which a task system passes them.
pub const TASK_VARIABLES: [&str; 10] = [
    "threadIndex",
    "threadCount",
    "taskIndex",
    "taskCount",
    "taskIndex0",
    "taskIndex1",
    "taskIndex2",
    "taskCount0",
    "taskCount1",
    "taskCount2",
];

#[derive(Clone, Debug)]
pub enum Initialiser {
    Value(Expr),
    /// The first members or elements. The rest are zero.
    List(Vec<Initialiser>),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Evaluate(Expr),
    /// Starts the life of a variable unless an earlier declaration has, and initialises it in all lanes.
    Declare(LocalId, Option<Initialiser>),
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        is_coherent: bool,
    },
    Block(Label, Vec<Statement>),
    /// Repeats until an exit.
    Loop(Label, Vec<Statement>, Option<Unroll>),
    /// Goes to the end of a block, or past a loop.
    Exit(Label),
    Unmasked(Vec<Statement>),
    Foreach(Box<Foreach>),
    ForeachActive(LocalId, Vec<Statement>),
    ForeachUnique(LocalId, Expr, Vec<Statement>),
    Return(Option<Expr>),
    /// The text around each argument.
    Print(Vec<Vec<u8>>, Vec<Expr>),
    Delete(Expr),
    Sync,
    /// Where a `case` or a `goto` leads. Neither this nor `Goto` outlasts the checking of its function.
    Anchor(Label),
    Goto(Label),
}

#[derive(Debug)]
pub struct Foreach {
    /// The outermost first.
    pub dimensions: Vec<Dimension>,
    pub is_tiled: bool,
    pub unroll: Option<Unroll>,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Dimension {
    pub variable: LocalId,
    pub range: Range,
}

#[derive(Debug)]
pub struct Range {
    pub start: Expr,
    pub end: Expr,
    /// If the bounds have 64 bits: what to say before stopping, should an index not fit 32.
    pub too_long: Option<Vec<u8>>,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr { kind, ty, span }
    }

    pub fn integer(value: impl Into<i128>, ty: Type, span: Span) -> Expr {
        Expr::new(ExprKind::Constant(Constant::Integer(value.into())), ty, span)
    }

    pub fn load(address: Expr) -> Expr {
        let (ty, span) = (address.pointee().clone(), address.span);
        Expr::new(ExprKind::Load(Box::new(address)), ty, span)
    }

    /// A comparison, or `&` or `|` of two truths.
    pub fn test(operator: Binary, left: Expr, right: Expr) -> Expr {
        let (ty, span) = (right.ty.with_component(Scalar::Bool), left.span);
        Expr::new(ExprKind::Binary(operator, Box::new(left), Box::new(right)), ty, span)
    }

    pub fn inverse(self) -> Expr {
        let (ty, span) = (self.ty.clone(), self.span);
        Expr::new(ExprKind::Unary(Unary::Not, Box::new(self)), ty, span)
    }

    /// The same value, which no longer counts as a literal when overloads are chosen.
    pub fn computed(self) -> Expr {
        let (ty, span) = (self.ty.clone(), self.span);
        if matches!(self.kind, ExprKind::Constant(_)) {
            Expr::new(ExprKind::Convert(Box::new(self)), ty, span)
        } else {
            self
        }
    }

    /// The type in memory at this address.
    pub fn pointee(&self) -> &Type {
        self.ty.pointee().expect("an address has a pointer type")
    }
}

impl Statement {
    /// For a declaration, one without its initialiser.
    pub fn bare_declaration(&self) -> Option<Statement> {
        let StatementKind::Declare(local, _) = self.kind else { return None };
        Some(StatementKind::Declare(local, None).at(self.span))
    }
}

impl StatementKind {
    pub fn at(self, span: Span) -> Statement {
        Statement { kind: self, span }
    }
}
