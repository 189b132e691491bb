//! Names that a host language accepts.

/// The words of C and C++ that a shader may use as names.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const \
    consteval constexpr constinit continue decltype default delete do double else enum explicit export extern false float for \
    friend goto if inline int long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected \
    public register requires restrict return short signed sizeof static struct switch template this throw true try typedef \
    typeid typename typeof union unsigned using virtual void volatile while xor xor_eq NULL";

/// A C identifier that is as near to `name` as may be.
pub fn c_identifier(name: &str) -> String {
    let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    match name.chars().next() {
        None | Some('0'..='9') => format!("_{name}"),
        _ if KEYWORDS.split_whitespace().any(|keyword| keyword == name) => name + "_",
        _ => name,
    }
}

/// Functions of the C library that a shader may well be named after. Its own would take their place in a program.
const LIBRARY_FUNCTIONS: &str = "abort abs acos acosh asin asinh atan atan2 atanh bind cbrt ceil clock close cos cosh div erf \
    erfc exit exp exp2 expm1 floor fma fmax fmin fmod free frexp gamma hypot index ldexp lgamma link log log10 log1p log2 \
    malloc memcmp memcpy memmove memset modf open pow printf qsort rand random read remainder remove rint round select \
    signal sin sincos sinh sleep sqrt sync tan tanh time trunc wait write";

/// The name of the function of a shader whose file has this stem.
pub fn function_name(stem: &str) -> String {
    let name = c_identifier([".comp", ".frag"].iter().find_map(|stage| stem.strip_suffix(stage)).unwrap_or(stem));
    if LIBRARY_FUNCTIONS.split_whitespace().any(|taken| taken == name) { name + "_shader" } else { name }
}

/// A name that Rust has taken gets a `_` after it.
pub fn rust_identifier(name: &str) -> String {
    const TAKEN: &str = "_ Self Option Some None abstract as async await become box crate dyn f32 f64 final fn gen i16 i32 i64 i8 impl in let \
        loop macro match mod move mut override priv pub ref self super trait try type typeof u16 u32 u64 u8 unsafe \
        unsized use virtual where yield";
    if TAKEN.split(' ').any(|word| word == name) { format!("{name}_") } else { name.to_owned() }
}
