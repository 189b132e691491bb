//! Interned strings.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// An interned string: one word to copy, compare and hash. It orders as its text does.
///
/// Each distinct spelling is stored once for the life of the process, so compilations on any thread share it.
#[derive(Clone, Copy, Eq)]
pub struct Symbol(&'static &'static str);

/// Enough that targets compiled in parallel seldom wait for each other.
const SHARDS: usize = 32;

static TABLE: [Mutex<FxHashMap<&str, Symbol>>; SHARDS] =
    [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; SHARDS];

impl Symbol {
    pub fn intern(text: &str) -> Symbol {
        let shard = (FxBuildHasher.hash_one(text) >> 32) as usize % SHARDS;
        let mut table = TABLE[shard].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&symbol) = table.get(text) {
            return symbol;
        }
        let text: &'static str = Box::leak(text.into());
        let symbol = Symbol(Box::leak(Box::new(text)));
        table.insert(text, symbol);
        symbol
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.0.cmp(other.0)
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.0)
    }
}
