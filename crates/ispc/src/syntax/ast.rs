//! The syntax tree: a program as it was written, before names have meanings.

use std::rc::Rc;

use abreast_base::{Span, Symbol};
use rustc_hash::FxHashSet;

use crate::constant::Constant;
use crate::operator::{Binary, Unary};
use crate::types::Scalar;

#[derive(Debug, Default)]
pub struct Unit {
    pub items: Vec<Item>,
    /// Names in text that was skipped after a syntax error. They may well have been declared there.
    pub skipped_names: FxHashSet<Symbol>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub text: Symbol,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item {
    Declaration(Declaration),
    Function(Rc<Function>),
    Template(Vec<TemplateParameter>, Rc<Function>),
    /// `template <> int f<int>(int) { ... }`
    Specialisation(Rc<Function>),
    /// `template int f<int>(int);`
    Instantiation(Rc<Function>),
    /// `export { A, B };` puts types in the header.
    ExportedTypes(Vec<TypeName>),
}

#[derive(Debug)]
pub struct Function {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub body: Option<Vec<Statement>>,
}

#[derive(Clone, Debug)]
pub struct TemplateParameter {
    pub name: Name,
    /// The type of a parameter that stands for a value; none after `typename`.
    pub value_type: Option<Rc<Specifiers>>,
}

#[derive(Debug)]
pub enum TemplateArgument {
    Type(TypeName),
    Value(Expr),
}

#[derive(Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<(Declarator, Option<Initialiser>)>,
}

/// What comes before the declarators: `static const uniform float`.
#[derive(Debug)]
pub struct Specifiers {
    pub base: Base,
    /// The `3` of `float<3>`.
    pub vector_length: Option<Box<Expr>>,
    pub qualifiers: Qualifiers,
    pub soa_width: Option<Box<Expr>>,
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Base {
    Void,
    Scalar(Scalar),
    Named(Name),
    Struct { tag: Option<Name>, members: Option<Vec<Declaration>>, attributes: Vec<Attribute> },
    Enum { tag: Option<Name>, enumerators: Option<Vec<(Name, Option<Expr>)>> },
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub argument: Option<Expr>,
}

macro_rules! qualifiers {
    ($($name:ident $keyword:literal)*) => {
        /// A keyword that qualifies a type, a variable or a function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Qualifier { $($name,)* }

        impl Qualifier {
            pub fn from_keyword(word: &str) -> Option<Qualifier> {
                match word { $($keyword => Some(Qualifier::$name),)* _ => None }
            }

            pub fn keyword(self) -> &'static str {
                match self { $(Qualifier::$name => $keyword,)* }
            }
        }
    };
}

qualifiers! {
    Const "const"  Uniform "uniform"  Varying "varying"  Signed "signed"  Unsigned "unsigned"
    Typedef "typedef"  Static "static"  Extern "extern"  ExternC "extern \"C\""
    Export "export"  Task "task"  Inline "inline"  Noinline "noinline"  Unmasked "unmasked"
    Vectorcall "__vectorcall"  Regcall "__regcall"
}

impl Qualifier {
    pub const STORAGE: [Qualifier; 4] = [Qualifier::Typedef, Qualifier::Static, Qualifier::Extern, Qualifier::ExternC];

    pub const OF_FUNCTIONS: [Qualifier; 7] = [
        Qualifier::Export,
        Qualifier::Task,
        Qualifier::Inline,
        Qualifier::Noinline,
        Qualifier::Unmasked,
        Qualifier::Vectorcall,
        Qualifier::Regcall,
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers(u16);

impl Qualifiers {
    pub fn has(self, qualifier: Qualifier) -> bool {
        self.0 & 1 << qualifier as u16 != 0
    }

    pub fn insert(&mut self, qualifier: Qualifier) {
        self.0 |= 1 << qualifier as u16;
    }

    pub fn first_of(self, qualifiers: &[Qualifier]) -> Option<Qualifier> {
        qualifiers.iter().copied().find(|&qualifier| self.has(qualifier))
    }
}

#[derive(Debug, Default)]
pub struct Declarator {
    pub name: Option<Name>,
    /// The `<int>` of a specialisation's `f<int>`.
    pub template_arguments: Option<Vec<TemplateArgument>>,
    /// The steps from the specifiers' type to the declared one: `*a[2]` is a pointer, then an array.
    pub derived: Vec<Derived>,
    pub span: Span,
}

impl Declarator {
    /// The parameters, if this declares a function.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        match self.derived.last()? {
            Derived::Function(parameters) => Some(parameters),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum Derived {
    Pointer(Qualifiers),
    Reference,
    Array(Option<Expr>),
    Function(Vec<Parameter>),
}

#[derive(Debug)]
pub struct Parameter {
    pub ty: TypeName,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

impl TypeName {
    pub fn span(&self) -> Span {
        self.specifiers.span.to(self.declarator.span)
    }

    /// How much is spelled out beyond a bare name. Of two templates that fit a call, the one that says more wins.
    pub fn detail(&self) -> usize {
        let Specifiers { base, vector_length, qualifiers, .. } = &self.specifiers;
        let has_rate = qualifiers.has(Qualifier::Uniform) || qualifiers.has(Qualifier::Varying);
        let details = [!matches!(base, Base::Named(_)), vector_length.is_some(), has_rate];
        self.declarator.derived.len() + details.into_iter().filter(|&it| it).count()
    }
}

#[derive(Debug)]
pub enum Initialiser {
    Expr(Expr),
    List(Vec<Initialiser>, Span),
}

impl Initialiser {
    pub fn span(&self) -> Span {
        match self {
            Initialiser::Expr(expr) => expr.span,
            Initialiser::List(_, span) => *span,
        }
    }
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The longest chain of operators from here down, which bounds the recursion of every later phase.
    pub height: u32,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Constant, Scalar),
    Null,
    String(Vec<u8>),
    Name(Symbol, Option<Vec<TemplateArgument>>),
    /// `@llvm.name(arguments)`, without the `@`.
    Intrinsic(Symbol, Vec<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and its kin.
    Assign(Option<Binary>, Box<Expr>, Box<Expr>),
    /// `++` and `--`, as `Binary::Add` and `Binary::Subtract`.
    Step {
        operator: Binary,
        is_postfix: bool,
        operand: Box<Expr>,
    },
    Comma(Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    AddressOf(Box<Expr>),
    Deref(Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member {
        base: Box<Expr>,
        member: Name,
        is_arrow: bool,
    },
    Call(Box<Expr>, Vec<Expr>),
    /// The counts are in the order x, y, z.
    Launch {
        counts: Vec<Expr>,
        task: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Cast(Box<TypeName>, Box<Expr>),
    BitCast(Box<TypeName>, Box<Expr>),
    SizeOfType(Box<TypeName>),
    SizeOf(Box<Expr>),
    New(Box<New>),
}

#[derive(Debug)]
pub struct New {
    pub is_uniform: bool,
    pub ty: TypeName,
    pub count: Option<Expr>,
    pub initialiser: Option<Initialiser>,
}

/// What `#pragma unroll` and `#pragma nounroll` ask of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Never,
    Fully,
    Times(u32),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Expr(Expr),
    Declaration(Box<Declaration>),
    Block(Vec<Statement>),
    Labelled(Vec<Label>, Box<Statement>),
    If { condition: Expr, then: Box<Statement>, otherwise: Option<Box<Statement>>, is_coherent: bool },
    Switch(Expr, Box<Statement>),
    Loop(Box<Loop>),
    Foreach { dimensions: Vec<Dimension>, is_tiled: bool, unroll: Option<Unroll>, body: Box<Statement> },
    ForeachActive(Name, Box<Statement>),
    ForeachUnique(Name, Expr, Box<Statement>),
    Unmasked(Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    Goto(Name),
    Print(Vec<u8>, Vec<Expr>),
    Delete(Expr),
    Sync,
}

#[derive(Debug)]
pub enum Label {
    Named(Name),
    Case(Expr),
    Default(Span),
}

/// `for`, `while` and `do`.
#[derive(Debug)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub tests_first: bool,
    /// Whether it is a `cfor`, a `cwhile` or a `cdo`.
    pub is_coherent: bool,
    pub unroll: Option<Unroll>,
    pub body: Statement,
}

/// `name = start ... end`
#[derive(Debug)]
pub struct Dimension {
    pub name: Name,
    pub start: Expr,
    pub end: Expr,
}
