use crate::{parse, verify};

const GANG_FORM: &str = "module gang width 4 pointer 4

exported fn @f(%0: ptr, %1: boolx4) -> (i8x16) masked {
  %2: i32x4 = gather scale 4 %0, <0, -1, 5, 2>:i32x4, %1
  scatter scale 1 %0, 7:i64x4, %2, <1, 0, 0, 1>:boolx4
  %3: f32x4 = strided_load offset -8 stride 12 %0, 1:boolx4
  strided_store offset 0 stride -4 %0, %3, %1
  %4: f32x2 = permute [7, ?] %3, %3
  %5: ptrx4 = splat %0
  %6: i8x16 = reinterpret %5
  %7: f32x4 = intrinsic @llvm.x86.sse.rcp.ps pure %3
  return %6
}
";

#[test]
fn text_parses_back_to_itself() {
    for text in [include_str!("every_form.ir"), GANG_FORM] {
        let module = parse(text).unwrap();
        verify(&module).unwrap();
        assert_eq!(module.to_string(), text);
        assert_eq!(parse(&format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))).unwrap().to_string(), text);
    }
}

#[test]
fn no_prefix_of_a_module_panics() {
    let text = include_str!("every_form.ir");
    let refused = (0..text.len()).filter(|&end| !parse(&text[..end]).is_ok_and(|module| verify(&module).is_ok()));
    assert!(refused.count() > text.len() * 9 / 10);
}

fn in_function(form: &str, body: &str) -> String {
    format!("module {form} width 4 pointer 8\nfn @f(%x: i32, %p: ptr) {{\n{}\nreturn\n}}", body.replace("; ", "\n"))
}

#[test]
fn syntax_errors_give_line_and_cause() {
    for (body, expected) in [
        ("%y: i32 = add %x, %z", "line 3: expected a defined value, found `%z`"),
        ("fence; %x: i32 = not %x", "line 4: `%x` is defined twice"),
        ("%y: i8 = not 256:i8", "line 3: the constant is no i8"),
        ("%y: i33 = not %x", "line 3: expected a type, found `i33`"),
        ("call @g", "line 3: `@g` is not declared"),
        ("exit ^out", "line 3: expected a defined label, found `^out`"),
        ("print [\"open]", "line 3: expected a string, found `\"open]`"),
    ] {
        assert_eq!(parse(&in_function("lane", body)).unwrap_err().to_string(), expected);
    }
}

#[test]
fn nesting_is_limited() {
    let cause = |body: String| {
        let thread = std::thread::Builder::new().stack_size(abreast_base::limits::STACK_BYTES);
        thread.spawn(move || parse(&in_function("lane", &body)).unwrap_err().cause).unwrap().join().unwrap()
    };
    assert!(cause("unmasked {\n".repeat(100_000)).starts_with("regions are nested more than"));
    assert!(cause(format!("%v = var -> local {}", "[1 x ".repeat(100_000))).starts_with("types are nested more than"));
}

#[test]
fn the_verifier_names_each_fault() {
    for (form, body, expected) in [
        ("lane", "%y: i32 = add %x, 1:i64", "`add` has no signature (i32, i64) -> (i32)"),
        ("lane", "%y: f32 = ldexp 1.0:f32, 1.0:f32", "`ldexp` has no signature"),
        ("lane", "block ^0 {; %y: i32 = not %x; }; %z: i32 = not %y", "argument 0 is not in scope"),
        ("lane", "%y: i32 = block ^0 {; yield %y; }", "argument 0 is not in scope"),
        ("lane", "return; fence", "a terminator comes last"),
        ("lane", "block ^0 {; }; if true {; exit ^0; }", "the exit is not inside its target"),
        ("lane", "block ^0 {; exit ^0 %x; }", "the arguments are (i32), not ()"),
        ("lane", "loop ^0 (%i: i32) from %x {; }", "the arguments are (), not (i32)"),
        ("lane", "foreach (%i: i32) from %x, %x {; return; }", "a return leaves a foreach"),
        ("lane", "%y: i32 = load %p", "the first argument is no deref"),
        ("lane", "%v = var -> local i8; store %v, %x", "the arguments are (ptr, i32), not (ptr, i8)"),
        ("lane", "%v = var -> local i8; %e = element %v, %x -> local i8", "the parent is no array"),
        ("lane", "%v = var -> local i8; %e = offset %v, %x -> shared i8", "the mode is Shared, not Local"),
        ("lane", "%v = var -> local lanes<[2 x lanes<i8> by 4]>", "lanes inside lanes"),
        ("lane", "call @f %x", "the arguments are (i32), not (i32, ptr)"),
        ("lane", "%y: i32x4 = not 0:i32x4", "this form has no type i32x4"),
        ("gang", "%y: bool = active", "this form has no such instruction"),
        ("gang", "%y: i32x4 = load %p, 1:boolx8", "not (ptr, boolx4)"),
        ("gang", "%y: i32x2 = permute [0, 8] 0:i32x4, 0:i32x4", "an index is out of range"),
        ("gang", "%y: i8 = reinterpret 0:boolx4", "the sizes differ"),
    ] {
        let message = verify(&parse(&in_function(form, body)).unwrap()).unwrap_err();
        assert!(message.lines().next().unwrap().contains(expected) && message.contains("// <-- here"), "{message}");
    }
}
