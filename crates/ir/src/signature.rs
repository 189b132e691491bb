//! What a function takes and gives, and how.

use crate::{Record, Type};

/// How the C ABI widens a small integer or a `bool`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    #[default]
    None,
    Signed,
    Zero,
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub ty: Type,
    /// Lane form: passed as one value for each lane. Otherwise the first active lane's is passed.
    pub varying: bool,
    pub extension: Extension,
    /// What is written through this pointer during the call is reached through no other.
    pub no_alias: bool,
    /// This pointer stands for a struct that C passes by value.
    pub record: Option<Record>,
}

impl Param {
    pub fn uniform(ty: impl Into<Type>) -> Param {
        Param { ty: ty.into(), varying: false, extension: Extension::None, no_alias: false, record: None }
    }

    pub fn varying(ty: impl Into<Type>) -> Param {
        Param { varying: true, ..Param::uniform(ty) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    #[default]
    C,
    VectorCall,
    RegCall,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Param>,
    pub results: Vec<Param>,
    /// Runs under its caller's mask, in which some lane is on; otherwise it starts with all on. In gang form the mask
    /// is the last of `params`.
    pub takes_mask: bool,
    pub convention: Convention,
}
