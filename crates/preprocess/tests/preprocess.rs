use abreast_base::{Diagnostics, SourceMap, limits};
use abreast_preprocess::{Options, Preprocessed, TokenKind, preprocess};

const HEADERS: &[(&str, &str)] = &[
    ("once.isph", "#pragma once\nonce"),
    ("guarded.isph", "#ifndef G\n#define G\nguarded\n#endif\n"),
    ("half-guarded.isph", "#ifndef H\n#define H\nfirst\n#endif\nalways"),
    ("itself.isph", "#include <itself.isph>\n"),
];

fn run(source: &str) -> (Preprocessed, SourceMap, Diagnostics) {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let file = sources.read("test.ispc", source.as_bytes()).unwrap();
    let options = Options { builtin_headers: HEADERS, ..Options::default() };
    let output = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
        let work = || preprocess(&[file], &options, &mut sources, &mut diagnostics);
        thread.spawn_scoped(scope, work).unwrap().join().unwrap()
    });
    (output, sources, diagnostics)
}

/// The tokens that come out, a space between each two.
#[track_caller]
fn tokens(source: &str) -> String {
    let (output, sources, diagnostics) = run(source);
    assert_eq!(diagnostics.render(&sources), "");
    let texts: Vec<&str> = output.tokens.iter().map(|token| token.text.as_str()).filter(|it| !it.is_empty()).collect();
    texts.join(" ")
}

#[track_caller]
fn assert_error(source: &str, expected: &str) {
    let (output, sources, diagnostics) = run(source);
    let text = diagnostics.render(&sources);
    assert!(diagnostics.has_errors() && text.contains(expected), "{text}");
    assert_eq!(output.tokens.last().unwrap().kind, TokenKind::End);
}

#[test]
fn tokens_of_ispc() {
    assert_eq!(tokens("#define N 8\n0...N"), "0 ... 8");
    assert_eq!(tokens("1.0d 1.5f16 2k 0b11 1d+3 0x1p-3 .5e-2f"), "1.0d 1.5f16 2k 0b11 1d+3 0x1p-3 .5e-2f");
    assert_eq!(tokens("0xe+1 1.0d+x a>>=b @llvm.fma.f32(x)"), "0xe + 1 1.0d + x a >>= b @llvm.fma.f32 ( x )");
}

#[test]
fn lines_are_spliced_anywhere() {
    assert_eq!(tokens("\u{feff}#def\\\r\nine A 1 \\ \n+\\\n= \"a\\\nb\" // c \\\n d\r\nA"), "1 += \"ab\"");
}

#[test]
fn a_macro_does_not_expand_within_itself() {
    assert_eq!(tokens("#define a b c\n#define b a d\na b"), "a d c b c d");
    assert_eq!(tokens("#define f(x) x + f(x)\n#define id(x) x\nid(id(f(1)))"), "1 + f ( 1 )");
    assert_eq!(tokens("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)"), "2 * 9 * g");
    assert_eq!(tokens("#define f(x) x\n#define open f(open\nopen)"), "open");
}

#[test]
fn a_name_without_parentheses_is_not_a_call() {
    assert_eq!(tokens("#define f(x) [x]\n#define g f\nf + g\n(1) f"), "f + [ 1 ] f");
}

#[test]
fn pasting_and_stringifying() {
    assert_eq!(tokens("#define t(a,b,c) x a##b##c\nt(1,2,3) t(,4,) t(5,,6) t(,,)"), "x 123 x 4 x 56 x");
    assert_eq!(tokens("#define s(x) #x\ns( a  +\n\"b\\n\" ) s()"), r#""a + \"b\\n\"" """#);
    assert_eq!(tokens("#define A 1\n#define A2 3\n#define c(x) x##2 x\nc(A)"), "3 1");
    assert_error("#define c(a,b) a##b\nc(+,x)", "pasting `+` and `x`");
}

#[test]
fn variadic_macros() {
    assert_eq!(
        tokens("#define E\n#define f(a,...) a __VA_OPT__(,) __VA_ARGS__;\nf(1) f(1,E) f(1,2,3)"),
        "1 ; 1 ; 1 , 2 , 3 ;"
    );
    assert_eq!(tokens("#define f(a,rest...) (a,##rest)\nf(1) f(1,2)"), "( 1 ) ( 1 , 2 )");
    assert_eq!(tokens("#define f(...) a##__VA_OPT__(b c) #__VA_OPT__(d)\nf() f(1)"), r#"a "" ab c "d""#);
}

#[test]
fn conditions_use_64_bits() {
    let truths = [
        "-1 < 0 && -1 > 0u",
        "(1 << 40) / 1024 == 0x40000000",
        "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
        "1 || 1 / 0",
        "0 ? 1 / 0 : 010 == 8",
        "'\\n' == 10 && 'a' == 97",
        "defined __LINE__ && !defined(X) && !X",
        "__has_include(<once.isph>) && !__has_include(\"missing\")",
    ];
    for truth in truths {
        assert_eq!(tokens(&format!("#if {truth}\nyes\n#else\nno\n#endif")), "yes", "{truth}");
    }
    assert_error("#if 1 / 0\n#endif", "divides by zero");
}

#[test]
fn skipped_groups_may_hold_anything() {
    assert_eq!(
        tokens("#if 0\ndon't\n#if (\n#else\n#endif\n/*\n#endif\n*/\n#elif 1\na\n#elif (\n#else\nb\n#endif"),
        "a"
    );
}

#[test]
fn headers_are_read_again_unless_they_say_otherwise() {
    let twice = |name| tokens(&format!("#define NAME <{name}.isph>\n#include NAME\n#include \"{name}.isph\""));
    assert_eq!([twice("once"), twice("guarded"), twice("half-guarded")], ["once", "guarded", "first always always"]);
}

#[test]
fn pragmas_are_passed_on() {
    assert_eq!(tokens("#define N 4\n#pragma unroll N\n_Pragma(\"other N\") x"), "#pragma unroll 4 #pragma other N x");
    assert_eq!(tokens("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA"), "A 1");
}

#[test]
fn line_directives_move_diagnostics() {
    assert_eq!(tokens("__LINE__\n#line 40 \"other\"\n\n__LINE__ __FILE__"), "1 41 \"other\"");
    assert_eq!(tokens("\r__LINE__\r\n__LINE__\r#line 9\r\n__LINE__"), "2 3 9");
    assert_error("# 7 \"other\"\n#error no good", "other:7:2");
}

#[test]
fn text_reads_back_as_the_same_tokens() {
    let source = "#define n -\n#define f(x) x\n-n f(a)f(b) f(/)*\n_Pragma(\"unroll\") c\n#line 90\nd";
    let (output, sources, _) = run(source);
    assert_eq!(tokens(&output.text(&sources, false)), tokens(source));
    assert_eq!(output.definitions(), "#define f(x) x\n#define n -\n");
}

#[test]
fn mistakes_are_named() {
    assert_error("#if 1\n", "has no `#endif`");
    assert_error("#else\n", "has no `#if`");
    assert_error("/* open", "no closing `*/`");
    assert_error("#define f(a) a\nf(1,2)", "takes 1 arguments, not 2");
    assert_error("#define f(a) a\nf(1", "no closing `)`");
    assert_error("#define f(a) #b", "must be followed by a parameter");
    assert_error("#include \"missing\"", "cannot find the file `missing`");
}

#[test]
fn limits_are_named() {
    assert_error("#include <itself.isph>", "limit of 200 files");
    assert_error(&format!("#define f(x) x\n{}{}", "f(".repeat(1100), ")".repeat(1100)), "limit of 1000 levels");
    assert_error(&"_Pragma(".repeat(1100), "limit of 1000 levels");
    assert_error(&format!("#if {}\n#endif", "(".repeat(1100)), "limit of 1000 levels");
    assert_error(&format!("#define f(x) {}\nf(f(f(f(1))))", "x ".repeat(100)), "limit of 10000000 tokens");
}
