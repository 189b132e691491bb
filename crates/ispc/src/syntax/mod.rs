//! From preprocessed tokens to the syntax tree. Knows which names are types and templates, and nothing else of meaning.

pub mod ast;
mod declaration;
mod expression;
mod literal;
mod parser;
mod statement;
mod token;

pub use parser::parse;
