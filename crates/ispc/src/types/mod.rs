//! The types of ISPC.

mod display;
mod layout;
mod scalar;

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use abreast_base::{Span, Symbol};

pub use layout::{Layout, Layouts};
pub use scalar::Scalar;

/// The integer types whose size follows the target.
pub const POINTER_SIZED_NAMES: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];

/// How many values of a type a gang has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rate {
    /// Not written, and so left to the place of use. No expression has it.
    Unbound,
    Uniform,
    Varying,
    /// This many values, with each scalar stored as an array.
    Soa(u32),
}

impl Rate {
    pub fn varying_if(is_varying: bool) -> Rate {
        if is_varying { Rate::Varying } else { Rate::Uniform }
    }
}

/// An array has the rate and constness of its elements. `void`, references and functions are uniform.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub rate: Rate,
    pub is_const: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Enum(Identity<Enum>),
    Pointer(Rc<Type>),
    /// A pointer to one of the values in an `soa<>` block: the block's address and an index into it.
    Slice(Rc<Type>),
    Reference(Rc<Type>),
    Array(Rc<Type>, Option<u32>),
    /// A short vector.
    Vector(Scalar, u32),
    Struct(Identity<Struct>),
    Function(Rc<Signature>),
}

/// A shared definition that equals only itself.
#[derive(Debug)]
pub struct Identity<T>(Rc<T>);

impl<T> Identity<T> {
    pub fn new(definition: T) -> Identity<T> {
        Identity(Rc::new(definition))
    }
}

impl<T> Clone for Identity<T> {
    fn clone(&self) -> Self {
        Identity(self.0.clone())
    }
}

impl<T> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Identity<T> {}

impl<T> Hash for Identity<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

impl<T> std::ops::Deref for Identity<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Debug)]
pub struct Enum {
    /// The tag, or else the first `typedef` name.
    pub name: Cell<Option<Symbol>>,
    /// With the bits of each.
    pub enumerators: RefCell<Vec<(Symbol, u32)>>,
    /// Whether an enumerator is negative.
    pub is_signed: Cell<bool>,
}

impl Enum {
    pub fn scalar(&self) -> Scalar {
        Scalar::integer(4, self.is_signed.get())
    }

    /// Whether an integer type holds every enumerator.
    pub fn fits(&self, integer: Scalar) -> bool {
        let enumerators = self.enumerators.borrow();
        enumerators.iter().map(|&(_, bits)| self.scalar().wrap(bits.into())).all(|value| integer.wrap(value) == value)
    }
}

#[derive(Default)]
pub struct Struct {
    /// The tag, or else the first `typedef` name.
    pub name: Cell<Option<Symbol>>,
    /// None until the struct is defined.
    pub body: RefCell<Option<Rc<StructBody>>>,
}

#[derive(Debug, Default)]
pub struct StructBody {
    pub members: Vec<Member>,
    pub indices: rustc_hash::FxHashMap<Symbol, usize>,
    pub alignment: Option<u32>,
    /// How deeply arrays and structs nest within.
    pub depth: usize,
    /// The members at any depth, an array counting as one element. A copy takes code for each.
    pub leaves: usize,
    /// A member, at any depth, that is declared `const`.
    pub const_member: Option<Symbol>,
    /// A member, at any depth, that is declared `uniform`.
    pub uniform_member: Option<Symbol>,
    /// A member, at any depth, that points into `soa<>` data.
    pub slice_member: Option<Symbol>,
    /// A member, at any depth, that is declared `varying`.
    pub varying_member: Option<Symbol>,
}

#[derive(Debug)]
pub struct Member {
    pub name: Symbol,
    /// As declared: see [`Type::member`].
    pub ty: Type,
    pub span: Span,
}

impl Struct {
    pub fn body(&self) -> Option<Rc<StructBody>> {
        self.body.borrow().clone()
    }
}

/// Leaves out the members, which may lead back to the struct.
impl std::fmt::Debug for Struct {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "struct {:?}", self.name.get())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// Arrays have become pointers, and the outermost `const` is gone.
    pub parameters: Vec<Type>,
    pub result: Type,
    pub convention: Convention,
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convention {
    /// With the caller's mask.
    Masked,
    /// With every lane on, as C calls and is called.
    Unmasked,
    /// By `launch`.
    Task,
}

impl Type {
    pub const VOID: Type = Type::new(Kind::Void, Rate::Uniform);

    pub const fn new(kind: Kind, rate: Rate) -> Type {
        Type { kind, rate, is_const: false }
    }

    pub const fn uniform(scalar: Scalar) -> Type {
        Type::new(Kind::Scalar(scalar), Rate::Uniform)
    }

    pub const fn varying(scalar: Scalar) -> Type {
        Type::new(Kind::Scalar(scalar), Rate::Varying)
    }

    pub const fn unbound(scalar: Scalar) -> Type {
        Type::new(Kind::Scalar(scalar), Rate::Unbound)
    }

    /// The type of `T *`: a slice if `T` is an `soa<>` struct.
    pub fn pointer(self, rate: Rate) -> Type {
        match (&self.kind, self.rate) {
            (Kind::Struct(_), Rate::Soa(_)) => Type::new(Kind::Slice(Rc::new(self)), rate),
            _ => self.address(rate),
        }
    }

    /// The type of a plain address of this type.
    pub fn address(self, rate: Rate) -> Type {
        Type::new(Kind::Pointer(Rc::new(self)), rate)
    }

    pub fn array(self, length: Option<u32>) -> Type {
        Type { rate: self.rate, is_const: self.is_const, kind: Kind::Array(Rc::new(self), length) }
    }

    pub fn with_rate(&self, rate: Rate) -> Type {
        match &self.kind {
            Kind::Void | Kind::Reference(_) | Kind::Function(_) => self.clone(),
            Kind::Array(element, length) if self.rate != rate => element.with_rate(rate).array(*length),
            _ => Type { rate, ..self.clone() },
        }
    }

    pub fn with_const(&self, is_const: bool) -> Type {
        match &self.kind {
            Kind::Reference(_) | Kind::Function(_) => self.clone(),
            Kind::Array(element, length) if self.is_const != is_const => element.with_const(is_const).array(*length),
            _ => Type { is_const, ..self.clone() },
        }
    }

    /// Gives `rate` to a type that has none.
    pub fn bind(&self, rate: Rate) -> Type {
        if self.rate == Rate::Unbound { self.with_rate(rate) } else { self.clone() }
    }

    pub fn is_varying(&self) -> bool {
        self.rate == Rate::Varying
    }

    pub fn is_soa(&self) -> bool {
        matches!(self.rate, Rate::Soa(_))
    }

    pub fn is_void(&self) -> bool {
        self.kind == Kind::Void
    }

    /// A struct or an array: a value that lives in memory.
    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Struct(_) | Kind::Array(..))
    }

    /// The scalar that this is, or that an enum is stored as.
    pub fn scalar(&self) -> Option<Scalar> {
        match &self.kind {
            Kind::Scalar(scalar) => Some(*scalar),
            Kind::Enum(definition) => Some(definition.scalar()),
            _ => None,
        }
    }

    /// Like [`Type::scalar`], and also the element of a short vector.
    pub fn component(&self) -> Option<Scalar> {
        if let Kind::Vector(scalar, _) = self.kind { Some(scalar) } else { self.scalar() }
    }

    /// A scalar, or a short vector if this is one, of this type's rate.
    pub fn with_component(&self, scalar: Scalar) -> Type {
        let kind =
            if let Kind::Vector(_, length) = self.kind { Kind::Vector(scalar, length) } else { Kind::Scalar(scalar) };
        Type::new(kind, self.rate)
    }

    pub fn pointee(&self) -> Option<&Type> {
        match &self.kind {
            Kind::Pointer(pointee) | Kind::Slice(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// What a reference refers to; any other type is itself.
    pub fn referent(&self) -> &Type {
        if let Kind::Reference(referent) = &self.kind { referent } else { self }
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.kind, Kind::Reference(_))
    }

    /// The type without any array dimensions.
    pub fn innermost(&self) -> &Type {
        if let Kind::Array(element, _) = &self.kind { element.innermost() } else { self }
    }

    pub fn signature(&self) -> Option<&Rc<Signature>> {
        if let Kind::Function(signature) = &self.kind { Some(signature) } else { None }
    }

    pub fn body(&self) -> Option<Rc<StructBody>> {
        if let Kind::Struct(definition) = &self.kind { definition.body() } else { None }
    }

    /// The type that a member has in a struct of this rate and constness.
    pub fn member(&self, member: &Member) -> Type {
        let ty = member.ty.bind(self.rate);
        if self.is_const { ty.with_const(true) } else { ty }
    }

    /// The types of a struct's members.
    pub fn members(&self) -> Vec<Type> {
        self.body().map_or_else(Vec::new, |body| body.members.iter().map(|member| self.member(member)).collect())
    }

    /// The element of an array, of a short vector, or of a scalar in `soa<>` data.
    pub fn element(&self) -> Option<Type> {
        match &self.kind {
            Kind::Array(element, _) => Some((**element).clone()),
            Kind::Vector(scalar, _) => Some(Type { kind: Kind::Scalar(*scalar), ..self.clone() }),
            Kind::Scalar(_) | Kind::Enum(_) | Kind::Pointer(_) if self.is_soa() => Some(self.with_rate(Rate::Uniform)),
            _ => None,
        }
    }

    /// The number of members or elements; none for other types and for arrays of unknown size.
    pub fn length(&self) -> Option<u32> {
        match (&self.kind, self.rate) {
            (Kind::Array(_, length), _) => *length,
            (Kind::Vector(_, length), _) => Some(*length),
            (Kind::Scalar(_) | Kind::Enum(_) | Kind::Pointer(_), Rate::Soa(width)) => Some(width),
            _ => self.body().map(|body| body.members.len() as u32),
        }
    }

    /// The type of a member or an element, by position.
    pub fn part(&self, index: usize) -> Option<Type> {
        self.element().or_else(|| Some(self.member(self.body()?.members.get(index)?)))
    }

    /// Whether values of the type have a size.
    pub fn is_complete(&self) -> bool {
        match &self.kind {
            Kind::Void | Kind::Function(_) => false,
            Kind::Array(element, length) => length.is_some() && element.is_complete(),
            Kind::Struct(definition) => definition.body.borrow().is_some(),
            _ => true,
        }
    }

    /// Equality that overlooks `const` at every level.
    pub fn matches(&self, other: &Type) -> bool {
        self.rate == other.rate
            && match (&self.kind, &other.kind) {
                (Kind::Pointer(ours), Kind::Pointer(theirs))
                | (Kind::Slice(ours), Kind::Slice(theirs))
                | (Kind::Reference(ours), Kind::Reference(theirs)) => ours.matches(theirs),
                (Kind::Array(ours, length), Kind::Array(theirs, other)) => length == other && ours.matches(theirs),
                (Kind::Function(ours), Kind::Function(theirs)) => {
                    (ours.convention, ours.parameters.len()) == (theirs.convention, theirs.parameters.len())
                        && ours.result.matches(&theirs.result)
                        && ours.parameters.iter().zip(&theirs.parameters).all(|(ours, theirs)| ours.matches(theirs))
                }
                (ours, theirs) => ours == theirs,
            }
    }

    /// Whether any part of a value of this type is varying.
    pub fn has_lanes(&self) -> bool {
        self.is_varying() || self.innermost().body().is_some_and(|body| body.varying_member.is_some())
    }

    /// Whether this type, or that of a member or an element at any depth, passes `test`.
    pub fn holds(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.element().into_iter().chain(self.members()).any(|part| part.holds(test))
    }

    /// How deeply pointers, references and arrays nest.
    pub fn depth(&self) -> usize {
        match &self.kind {
            Kind::Pointer(inner) | Kind::Slice(inner) | Kind::Reference(inner) | Kind::Array(inner, _) => {
                1 + inner.depth()
            }
            _ => 1,
        }
    }

    /// The number of types named in this one, structs counting as one, if that is at most `limit`.
    pub fn weight(&self, limit: usize) -> Option<usize> {
        let limit = limit.checked_sub(1)?;
        let within = match &self.kind {
            Kind::Pointer(inner) | Kind::Slice(inner) | Kind::Reference(inner) | Kind::Array(inner, _) => {
                inner.weight(limit)?
            }
            Kind::Function(signature) => (signature.parameters.iter().chain([&signature.result]))
                .try_fold(0, |sum, ty| Some(sum + ty.weight(limit - sum)?))?,
            _ => 0,
        };
        Some(within + 1)
    }
}
