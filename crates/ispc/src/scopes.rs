//! Names in nested scopes.

use abreast_base::Symbol;
use rustc_hash::FxHashMap;

/// A look-up takes the same time at any depth.
#[derive(Debug)]
pub struct Scopes<T> {
    /// The meanings of each name with their depths, the innermost last.
    meanings: FxHashMap<Symbol, Vec<(usize, T)>>,
    /// The names of each open scope but the outermost.
    open: Vec<Vec<Symbol>>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Scopes { meanings: FxHashMap::default(), open: Vec::new() }
    }
}

impl<T> Scopes<T> {
    pub fn enter(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn leave(&mut self) {
        for name in self.open.pop().unwrap_or_default() {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Gives `name` a meaning in the innermost scope, in place of any that it has there.
    pub fn insert(&mut self, name: Symbol, meaning: T) {
        let depth = self.open.len();
        let meanings = self.meanings.entry(name).or_default();
        if meanings.pop_if(|(at, _)| *at == depth).is_none()
            && let Some(names) = self.open.last_mut()
        {
            names.push(name);
        }
        meanings.push((depth, meaning));
    }

    /// Gives `name` a meaning in the outermost scope, unless it has one in sight.
    pub fn insert_if_unknown(&mut self, name: Symbol, meaning: T) {
        let meanings = self.meanings.entry(name).or_default();
        if meanings.is_empty() {
            meanings.push((0, meaning));
        }
    }

    pub fn get(&self, name: Symbol) -> Option<&T> {
        self.meanings.get(&name)?.last().map(|(_, meaning)| meaning)
    }

    pub fn get_innermost(&self, name: Symbol) -> Option<&T> {
        self.meanings.get(&name)?.last().filter(|(depth, _)| *depth == self.open.len()).map(|(_, meaning)| meaning)
    }

    /// The names in sight, in no fixed order.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        self.meanings.iter().filter(|(_, meanings)| !meanings.is_empty()).map(|(&name, _)| name)
    }
}
