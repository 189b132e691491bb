//! Limits on size and nesting, well above real programs. Past one, the compiler gives an error that names it.
//! docs/limits.md lists them for users.

/// Bytes in one source file.
pub const FILE_BYTES: usize = 64 << 20;
/// Bytes in all the source files of one compilation, so that a span fits 32 bits.
pub const SOURCE_BYTES: usize = 256 << 20;
/// Files open at once through `#include`.
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives obeyed in one compilation.
pub const INCLUDE_COUNT: usize = 100_000;
/// Macros being expanded within one another.
pub const MACRO_DEPTH: usize = 1_000;
/// Tokens that the preprocessor may read or make in one compilation.
pub const EXPANDED_TOKENS: usize = 10_000_000;
/// Bytes of text that `#` and `##` may make in one compilation.
pub const EXPANDED_BYTES: usize = 16 << 20;
/// Nesting of expressions and initialisers.
pub const EXPRESSION_DEPTH: usize = 1_000;
/// Nesting of statements.
pub const BLOCK_DEPTH: usize = 1_000;
/// Nesting of pointers, arrays and structs in one type.
pub const TYPE_DEPTH: usize = 256;
/// Templates being instantiated within one another.
pub const TEMPLATE_DEPTH: usize = 256;
/// The bytes of a variable that may have values other than zero at the start. They are held in memory.
pub const INITIALISED_BYTES: u64 = 128 << 20;
/// Dimensions of a `foreach`. Each is a loop for later phases to recurse through.
pub const FOREACH_DIMENSIONS: usize = 32;
/// Operators that may follow one another without parentheses, as in a long sum.
pub const CHAIN_LENGTH: u32 = 20 * EXPRESSION_DEPTH as u32;
/// Cases of a `switch`. Each is one more level of blocks for later phases to recurse through.
pub const CASES: usize = 10 * BLOCK_DEPTH;
/// Types named in one type: function pointers can double that number at each level of nesting.
pub const TYPE_WEIGHT: usize = 16 * TYPE_DEPTH;
/// Elements of a short vector, and the width of `soa<>`.
pub const VECTOR_LENGTH: u32 = 1024;
/// The alignment that an attribute may ask for.
pub const ALIGNMENT: u32 = 1 << 29;
/// Members of one struct, nested ones included.
pub const MEMBERS: usize = 1 << 16;
/// Instances of one template. Recursion that branches can pass this long before it is too deep.
pub const INSTANCES: usize = 20_000;
/// Bytes in one array or struct.
pub const OBJECT_BYTES: u64 = 1 << 40;
/// Errors reported in one run.
pub const ERRORS: usize = 100;
/// Bytes of stack on each thread that compiles: enough for the deepest nesting above, in a debug build.
pub const STACK_BYTES: usize = 512 << 20;
